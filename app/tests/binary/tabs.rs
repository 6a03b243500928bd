//! Each browser tab stays in its workspace, whatever other tabs do, because every URL of the
//! dashboard names its workspace. tabs.txt lists all routes that act in one.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use crate::repeats::{dashboard_routes, post_encoded, rows};
use crate::support::database::on_both_databases;
use crate::support::services::NameServer;
use crate::support::{Browser, Page, Site, wait_until};

on_both_databases!(
    every_route_acts_in_the_workspace_that_it_names,
    the_account_and_the_way_out_outlast_a_workspace,
    a_selection_with_a_moved_link_is_refused_whole,
    a_notice_waits_for_its_own_tab,
);

/// The routes that begin with one of these prefixes are about no workspace.
const PREFIXES_WITHOUT_WORKSPACE: &str = "
    /-/healthy /-/ready /-/metrics /-/assets/ /-/api-docs /-/shared /-/setup /-/login /-/logout
    /-/signup /-/join /-/forgot /-/reset /-/report /-/admin /-/workspaces /-/settings/password
    /-/settings/keys /-/settings/logins /-/settings/two-factor /-/settings/shortcuts
    /-/settings/provider /-/domain-check /-/event /-/track.js /-/unsubscribe";

/// Tells whether a route, written as a method and a path, acts in a workspace.
fn acts_in_a_workspace(route: &str) -> bool {
    let (_method, path) = route.split_once(' ').unwrap();
    !["/-/", "/-/settings"].contains(&path)
        && !PREFIXES_WITHOUT_WORKSPACE
            .split_whitespace()
            .any(|prefix| path.starts_with(prefix))
}

/// Creates a workspace, which becomes the session's current one.
fn create_workspace(browser: &Browser, name: &str) {
    browser.submit("/-/workspaces", &[("intent", "create"), ("name", name)]);
}

/// Returns the name in the page's workspace switcher.
fn shown_workspace(page: &Page) -> &str {
    let button = page.between("popovertarget=\"switcher\"", "</button>");
    let (_, from_name) = button.split_once("class=\"one-line\">").unwrap();
    from_name.split('<').next().unwrap()
}

/// Asserts that the page shows workspace 2, "Team A", and that all its forms and links stay there.
fn assert_stays_in_team_a(page: &Page, route: &str) {
    assert_eq!(shown_workspace(page), "Team A", "{route}");
    for form in page.forms() {
        let names_workspace =
            form.contains("workspace=2") || form.contains("name=\"workspace\" value=\"2\"");
        assert!(
            names_workspace || form.contains("/-/logout"),
            "{route}: {form}"
        );
    }
    for attribute in [" href=\"", " src=\"", " formaction=\""] {
        for url in page
            .html
            .split(attribute)
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap())
        {
            if url.starts_with("/-/") && !url.starts_with("/-/assets/") {
                assert!(url.contains("workspace=2"), "{route}: {url}");
                assert_eq!(url.matches('?').count(), 1, "{route}: {url}");
            }
        }
    }
}

/// Counts everything that workspace 3, "Team B", has, so that an action that lands there shows.
const TEAM_B_CHECKSUM: &str = "
    SELECT CAST(
        (SELECT COUNT(*) FROM links WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM webhooks WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM shares WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM campaigns WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM imports WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM yourls_tokens WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM link_jobs WHERE workspace_id = 3)
        + (SELECT COUNT(*) FROM workspaces WHERE id = 3 AND (checks_links OR tracks_conversions))
        + (SELECT COUNT(qr_style) + COUNT(default_domain_id) FROM workspaces WHERE id = 3)
    AS BIGINT)";

async fn every_route_acts_in_the_workspace_that_it_names(site: Site) {
    // Links and the webhook point here, so that checking them reaches no other host.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let local_origin = format!("http://{}", listener.local_addr().unwrap());
    let dns = NameServer::start();
    let flags = [
        "--outbound",
        "public",
        "--outbound-allow",
        "127.0.0.1",
        "--dns-server",
        &dns.address,
    ];
    site.add_owner()
        .database
        .execute(r#"INSERT INTO settings VALUES ('policy', '{"workspace_domains": true}')"#)
        .await;
    let server = site.serve(&flags);
    let browser = server.signed_in();
    // The tab shows workspace 2, the session points at workspace 3, and workspace 4 is deleted.
    for (name, slug) in [("Team A", "mark-a"), ("Team B", "mark-b")] {
        create_workspace(&browser, name);
        browser.submit(
            "/-/links",
            &[
                ("url", &format!("{local_origin}/{slug}")),
                ("slug", slug),
                ("tags", "print"),
            ],
        );
    }
    browser.submit("/-/stats/share?tag=print", &[]);
    create_workspace(&browser, "Gone");
    browser.submit("/-/workspaces/4", &[("intent", "delete")]);
    browser.submit("/-/workspaces", &[("intent", "switch"), ("subject", "3")]);
    dns.prove(&browser, 2, "go.test");
    browser.get("/mark-a");
    wait_until("the click is counted", || site.clicks() == 1);

    let team_b_before = site.database.query_number(TEAM_B_CHECKSUM).await;
    let mut covered = BTreeSet::new();
    for row in rows(include_str!("tabs.txt")) {
        let [method, route, fields, expected] = row[..] else {
            panic!("{row:?}")
        };
        covered.insert(format!("{method} {}", route.split('?').next().unwrap()));
        let mut path = route
            .replace("{file}", "clicks.csv")
            .replace("{domain}", "2");
        for name in ["{id}", "{webhook}", "{import}", "{job}", "{campaign}"] {
            path = path.replace(name, "1");
        }
        path.push(if path.contains('?') { '&' } else { '?' });
        let last_edit = site
            .database
            .query_number("SELECT COALESCE(MAX(id), 0) FROM link_edits")
            .await;
        let fields = fields
            .trim_start_matches('-')
            .replace("{site}", &local_origin)
            .replace("{edit}", &last_edit.to_string());
        let request = |workspace: &str| match method {
            "GET" => browser.get(&format!("{path}workspace={workspace}&{fields}")),
            _ => post_encoded(&browser, &format!("{path}workspace={workspace}"), &fields),
        };

        let refused = request("4");
        assert!(
            refused.status == 404 && refused.html.contains("you are not in"),
            "{route}: {refused:?}"
        );

        let text = if route.ends_with("/live") {
            browser
                .events(&format!("{path}workspace=2"))
                .next()
                .unwrap()
        } else {
            let response = request("2");
            let page = if method == "POST" || response.status == 303 {
                browser.follow(&response)
            } else {
                response
            };
            if page.header("content-type").starts_with("text/html") {
                assert_stays_in_team_a(&page, route);
            }
            page.html
        };
        assert!(
            text.contains(&expected.replace('_', " ")) && !text.contains("mark-b"),
            "{route}: {text}"
        );
        assert_eq!(
            site.database.query_number(TEAM_B_CHECKSUM).await,
            team_b_before,
            "{route}"
        );
    }
    assert_eq!(shown_workspace(&browser.get("/-/links")), "Team B");

    // The table lists every route that acts in a workspace, and no other.
    let mut routes = dashboard_routes(&site);
    routes.retain(|route| acts_in_a_workspace(route));
    assert_eq!(&routes ^ &covered, BTreeSet::new());
}

async fn the_account_and_the_way_out_outlast_a_workspace(site: Site) {
    site.add_admin();
    let server = site.serve(&[]);
    let browser = server.signed_in();
    create_workspace(&browser, "Team A");
    let tab = browser.get("/-/settings");
    let keys_tab = browser.get("/-/settings/keys");
    browser.submit("/-/workspaces/2", &[("intent", "delete")]);

    for path in [
        "/-/settings",
        "/-/settings/two-factor",
        "/-/workspaces",
        "/-/admin/users",
    ] {
        assert_eq!(
            browser.get(&format!("{path}?workspace=2")).status,
            200,
            "{path}"
        );
    }
    assert!(
        browser
            .submit(&tab.action("/-/settings"), &[("time_zone", "UTC")])
            .html
            .contains("Saved")
    );
    assert_eq!(
        browser
            .post(&keys_tab.action("/-/settings/keys"), &[])
            .status,
        404,
        "a key goes to no other workspace"
    );
    let switched = browser.submit(
        &tab.action("/-/workspaces"),
        &[("intent", "switch"), ("subject", "1")],
    );
    assert_eq!(
        (switched.status, shown_workspace(&switched)),
        (200, "Personal")
    );
    browser.submit(&tab.action("/-/logout"), &[]);
    assert!(!browser.is_signed_in());
}

async fn a_selection_with_a_moved_link_is_refused_whole(site: Site) {
    let server = site
        .add_owner()
        .add_link("stays")
        .add_link("moves")
        .serve(&[]);
    let browser = server.signed_in();
    create_workspace(&browser, "Team A");
    browser.submit("/-/links/move", &[("id", "2"), ("workspace", "2")]);

    let before = site.output("link list");
    for action in ["expire", "bring-back", "tags", "move", "delete"] {
        for ids in ["id=1&id=2", "id=2&id=1"] {
            let response = post_encoded(
                &browser,
                &format!("/-/links/{action}?workspace=1"),
                &format!("{ids}&workspace=2"),
            );
            assert!(
                response.status == 422 && response.html.contains("moved or deleted"),
                "{action}: {response:?}"
            );
        }
    }
    assert_eq!(site.output("link list"), before);
    assert_eq!(
        shown_workspace(&browser.get("/-/links/2?workspace=1")),
        "Team A"
    );
}

async fn a_notice_waits_for_its_own_tab(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let create_key = || {
        browser.post(
            &browser.get("/-/settings/keys").action("/-/settings/keys"),
            &[],
        )
    };
    let first_response = create_key();
    let second_response = create_key();
    for path in ["/-/settings", "/-/links?q=a"] {
        assert!(
            !browser.get(path).html.contains("class=\"secret\""),
            "{path}"
        );
    }
    assert_ne!(
        browser.follow(&first_response).secret(),
        browser.follow(&second_response).secret()
    );
    assert!(
        !browser
            .follow(&first_response)
            .html
            .contains("class=\"secret\"")
    );
}

/// Lists the files in a folder and in all folders beneath it.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn pages_write_their_forms_through_the_two_components() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = [
        files_in(&root.join("src")),
        files_in(&root.join("islands/src")),
    ]
    .concat();
    files.retain(|path| fs::read_to_string(path).unwrap().contains("<form"));
    files.sort();
    // The password and confirmation forms that visitors get are no part of the dashboard.
    assert_eq!(
        files,
        ["src/components/forms.rs", "src/pages/visitors.rs"].map(|file| root.join(file))
    );
}
