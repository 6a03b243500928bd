//! A form that is sent twice acts once. Each form's action carries a `once` token, under which the
//! server stores its response in `form_answers` and replays it. repeats.txt lists all forms.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use totp_rs::{Builder, Secret};

use crate::support::database::{Engine, on_both_databases};
use crate::support::services::NameServer;
use crate::support::{Browser, OWNER, PASSWORD, Page, Site};

on_both_databases!(
    every_form_acts_once,
    repeats_that_overlap_on_two_nodes_get_one_response,
    a_request_that_the_browser_aborts_runs_to_its_end,
    only_the_same_fields_sent_soon_are_a_repeat,
    a_form_acts_again_once_its_outcome_was_undone,
    a_response_is_encrypted_and_goes_to_no_other_session,
    refused_forms_and_strangers_leave_no_rows,
    a_form_that_cannot_be_recorded_comes_back_with_its_input,
);

const KEYS: &str = "/-/settings/keys";
const COUNT_KEYS: &str = "SELECT COUNT(*) FROM api_keys";
const COUNT_STORED_RESPONSES: &str = "SELECT COUNT(*) FROM form_answers";
/// The tables to which forms add rows, or from which they delete them.
const TABLES: &str = "links link_edits shares api_keys logins users workspaces members \
                      invitations password_resets webhooks imports domains reports audit_log \
                      link_jobs campaigns";

/// Returns the routes of the dashboard's pages and forms.
pub fn dashboard_routes(site: &Site) -> BTreeSet<String> {
    site.routes()
        .into_iter()
        .filter(|route| route.contains(" /-/"))
        .collect()
}

/// Splits each row of a text table into words, skipping empty lines and comments.
pub fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_whitespace().collect())
}

/// Posts fields that are written as a query string, or uploads the content after `file=`.
pub fn post_encoded(browser: &Browser, url: &str, fields: &str) -> Page {
    match fields.strip_prefix("file=") {
        Some(content) => browser.post_multipart(url, &[("file", content)]),
        None => browser.send("POST", url, &[], fields),
    }
}

/// Returns the code that an authenticator app would show after scanning this user's QR code.
pub fn pairing_code(browser: &Browser) -> String {
    let secret = Secret::try_from_base32(browser.get("/-/settings/two-factor").secret()).unwrap();
    let app = Builder::new().with_secret(secret).build().unwrap();
    app.generate(jiff::Timestamp::now().as_second() as u64)
        .to_string()
}

/// The parts of a response that a repeat of its form must get too.
#[derive(Debug, PartialEq)]
struct Replayed<'a> {
    status: u16,
    location: &'a str,
    cookies: Vec<&'a str>,
}

fn replayed_parts(response: &Page) -> Replayed<'_> {
    Replayed {
        status: response.status,
        location: response.header("location"),
        cookies: response.cookies(),
    }
}

/// Returns a number that changes with the size of any of [`TABLES`]. Each table has its own weight,
/// so that a row more in one and a row less in another do not cancel out.
async fn table_size_checksum(site: &Site) -> i64 {
    let terms: Vec<String> = (1..)
        .zip(TABLES.split_whitespace())
        .map(|(position, table): (i64, &str)| {
            format!("{} * (SELECT COUNT(*) FROM {table})", position.pow(4))
        })
        .collect();
    site.database
        .query_number(&format!("SELECT CAST({} AS BIGINT)", terms.join(" + ")))
        .await
}

/// Builds a form's action from its route, with the ids that the table's earlier rows have created
/// and this `once` token.
fn form_url(route: &str, token: &str) -> String {
    let ids = [
        ("{id}", "1"),
        ("{webhook}", "1"),
        ("{import}", "1"),
        ("{job}", "1"),
        ("{campaign}", "1"),
        ("{workspace}", "2"),
        ("{user}", "2"),
        ("settings/domains/{domain}", "settings/domains/3"),
        ("{domain}", "2"),
    ];
    let mut path = route.to_owned();
    for (placeholder, id) in ids {
        path = path.replace(placeholder, id);
    }
    let separator = if path.contains('?') { '&' } else { '?' };
    format!("{path}{separator}once={token}")
}

async fn every_form_acts_once(site: Site) {
    // Links, the webhook and the mail server all point here, and nothing is ever sent.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    let mail_flags = format!(
        "--data-dir second --outbound services --smtp-url smtp://{host} --mail-from {OWNER}"
    );
    let second_node = site.serve(&mail_flags.split(' ').collect::<Vec<_>>());
    let dns = NameServer::start();
    let node = site.serve(&[
        "--outbound",
        "public",
        "--outbound-allow",
        "127.0.0.1",
        "--dns-server",
        &dns.address,
    ]);
    let setup_token = node.wait_for_setup_token();

    let mut browsers: HashMap<&str, Browser> = HashMap::new();
    let mut last_secret = String::new();
    let mut last_share = String::new();
    // These posts can be repeated to the same effect and do not redirect, so the table leaves them out.
    let mut covered: BTreeSet<String> = [
        "/-/login/resume",
        "/-/settings/provider",
        "/-/unsubscribe",
        "/-/event",
    ]
    .map(|route| format!("POST {route}"))
    .into();
    for (number, row) in rows(include_str!("repeats.txt")).enumerate() {
        let [who, route, ref rest @ ..] = row[..] else {
            panic!("{row:?}")
        };
        covered.insert(format!("POST {}", route.split('?').next().unwrap()));
        // Only the second node is set up to send mail, which a password reset needs.
        let origin = if route == "/-/forgot" {
            &second_node.origin
        } else {
            &node.origin
        };
        let browser = browsers.entry(who).or_insert_with(|| Browser::new(origin));
        *browser = browser.at(origin);

        let url = form_url(
            &route.replace("/shared/{token}", &format!("/shared/{last_share}")),
            &format!("{number:03}abcdefghijklmnopqrstuvwxyz"),
        );
        // `{ticket}` and `{recovery}` come from the last secret that a page showed: a link with a
        // token, or a list of recovery codes. `{code}` is an authenticator's code.
        let mut fields = rest
            .first()
            .unwrap_or(&"")
            .replace("{site}", &format!("http://{host}"))
            .replace("{setup}", &setup_token)
            .replace("{ticket}", last_secret.rsplit("token=").next().unwrap())
            .replace("{recovery}", last_secret.lines().next().unwrap_or_default());
        if fields.contains("{code}") {
            fields = fields.replace("{code}", &pairing_code(browser));
        }
        if route == "/-/settings/domains?workspace=1" {
            dns.prove(browser, 1, "own.test");
        }

        let with_old_cookies = browser.at(&second_node.origin);
        let first = post_encoded(browser, &url, &fields);
        assert_eq!(first.status, 303, "{route}: {}", first.html);
        let sizes = table_size_checksum(&site).await;
        for repeater in [&with_old_cookies, &*browser] {
            let repeat = post_encoded(repeater, &url, &fields);
            assert_eq!(replayed_parts(&repeat), replayed_parts(&first), "{route}");
        }
        assert_eq!(
            table_size_checksum(&site).await,
            sizes,
            "{route} acted again"
        );

        let page = browser.follow(&first);
        assert_eq!(
            page.status,
            200,
            "{route} leads to {}",
            first.header("location")
        );
        if page.html.contains("class=\"secret\"") {
            last_secret = page.secret().to_owned();
        }
        if route.ends_with("/share") {
            last_share = page.between("/-/shared/", "\"").to_owned();
        }
    }
    // The table lists every form, and no other.
    let mut forms = dashboard_routes(&site);
    forms.retain(|route| route.starts_with("POST"));
    assert_eq!(&forms ^ &covered, BTreeSet::new());
}

async fn repeats_that_overlap_on_two_nodes_get_one_response(site: Site) {
    let nodes = [
        site.add_owner().serve(&[]),
        site.serve(&["--data-dir", "second"]),
    ];
    let browser = nodes[0].signed_in();
    let action = &browser.get(KEYS).action(KEYS);
    let responses: Vec<Page> = thread::scope(|scope| {
        let tabs = nodes
            .iter()
            .cycle()
            .take(6)
            .map(|node| browser.at(&node.origin));
        let posts: Vec<_> = tabs
            .map(|tab| scope.spawn(move || tab.post(action, &[("name", "Script")])))
            .collect();
        posts.into_iter().map(|post| post.join().unwrap()).collect()
    });
    let first = responses.first().unwrap();
    assert_eq!(first.status, 303);
    for response in &responses {
        assert_eq!(replayed_parts(response), replayed_parts(first));
    }
    assert_eq!(site.database.query_number(COUNT_KEYS).await, 1);
}

async fn a_request_that_the_browser_aborts_runs_to_its_end(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let action = browser.get("/-/settings").action("/-/settings/password");
    let fields = "current_password=correct+horse&new_password=another+horse";

    let host = server.origin.trim_start_matches("http://");
    let mut connection = TcpStream::connect(host).unwrap();
    let headers = format!(
        "host: {host}\r\ncookie: {}\r\ncontent-length: {}",
        browser.cookie_header(),
        fields.len()
    );
    connection
        .write_all(format!("POST {action} HTTP/1.1\r\n{headers}\r\n\r\n{fields}").as_bytes())
        .unwrap();
    // The connection is dropped as soon as the request has claimed its row.
    let claimed = async {
        while site.database.query_number(COUNT_STORED_RESPONSES).await == 0 {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), claimed)
        .await
        .unwrap();
    drop(connection);

    let page = browser.follow(&post_encoded(&browser, &action, fields));
    assert!(
        page.status == 200 && page.html.contains("toast success"),
        "{page:?}"
    );
    assert_eq!(server.browser().sign_in(OWNER, "another horse").status, 303);
}

async fn only_the_same_fields_sent_soon_are_a_repeat(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let action = browser.get(KEYS).action(KEYS);
    let create = |name: &str| {
        browser
            .submit(&action, &[("name", name)])
            .secret()
            .to_owned()
    };
    let first = create("One");
    assert_ne!(create("Two"), first);
    assert_eq!(create("One"), first);

    // A response is stored for ten minutes.
    let pass_five_minutes = "UPDATE form_answers SET expires_at = expires_at - 301";
    site.database.execute(pass_five_minutes).await;
    assert_eq!(create("One"), first);
    site.database.execute(pass_five_minutes).await;
    assert_ne!(create("One"), first);
    assert_eq!(site.database.query_number(COUNT_KEYS).await, 3);
    assert_eq!(
        site.database.query_number(COUNT_STORED_RESPONSES).await,
        1,
        "old responses are deleted"
    );

    let upload = browser.get("/-/import").action("/-/import");
    let upload_location = |content: &str| {
        let response = browser.post_multipart(&upload, &[("file", content)]);
        assert_eq!(response.status, 303, "{}", response.html);
        response.header("location").to_owned()
    };
    let first = upload_location("example.com/1");
    assert_eq!(upload_location("example.com/1"), first);
    assert_ne!(upload_location("example.com/2"), first);
}

async fn a_form_acts_again_once_its_outcome_was_undone(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let expired = "SELECT COUNT(expires_at) FROM links";
    let expire = browser.get("/-/links").action("/-/links/expire");

    let undo = browser
        .submit(&expire, &[("id", "1")])
        .action("/-/links/unexpire");
    browser.submit(&undo, &[("id", "1")]);
    assert_eq!(site.database.query_number(expired).await, 0);
    browser.submit(&expire, &[("id", "1")]);
    assert_eq!(site.database.query_number(expired).await, 1);
}

async fn a_response_is_encrypted_and_goes_to_no_other_session(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let action = browser.get(KEYS).action(KEYS);
    let key = browser.submit(&action, &[]).secret().to_owned();

    let readable = match site.database.engine {
        Engine::Sqlite => "instr(answer, CAST('duan_flash' AS BLOB)) > 0",
        Engine::Postgres => "position('duan_flash'::bytea IN answer) > 0",
    };
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(answer) FROM form_answers")
            .await,
        1
    );
    assert_eq!(
        site.database
            .query_number(&format!("{COUNT_STORED_RESPONSES} WHERE {readable}"))
            .await,
        0
    );

    let stranger = server.browser().post(&action, &[]);
    assert!(stranger.status == 403 && !stranger.cookies().concat().contains("duan_flash"));
    assert_ne!(server.signed_in().submit(&action, &[]).secret(), key);
}

async fn refused_forms_and_strangers_leave_no_rows(site: Site) {
    let server = site.add_owner().add_link("taken").serve(&[]);
    let stranger = server.browser();
    for path in [
        "/-/login",
        "/-/join",
        "/-/logout",
        "/-/links",
        "/-/import",
        "/-/shared/a",
        "/-/nothing",
    ] {
        stranger.post(
            &format!("{path}?once=abcdef"),
            &[("email", OWNER), ("password", "a guess")],
        );
    }
    let browser = server.signed_in();
    let action = browser.get("/-/links").action("/-/links");
    let fields = [("url", "example.com"), ("slug", "taken")];
    browser.post(&action, &fields).error_at("slug");
    assert_eq!(site.database.query_number(COUNT_STORED_RESPONSES).await, 0);

    browser.submit("/-/links/delete", &[("id", "1")]);
    assert_eq!(browser.post(&action, &fields).status, 303);

    // Signing in does not depend on the table.
    site.database.execute("DROP TABLE form_answers").await;
    let action = stranger.get("/-/login").action("/-/login");
    assert_eq!(
        stranger
            .submit(&action, &[("email", OWNER), ("password", PASSWORD)])
            .status,
        200
    );
}

async fn a_form_that_cannot_be_recorded_comes_back_with_its_input(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let action = browser.get(KEYS).action(KEYS);
    site.database
        .execute("ALTER TABLE form_answers RENAME TO away")
        .await;
    let page = browser.post(&action, &[("name", "Script")]);
    assert!(
        page.status >= 500 && page.html.contains("role=\"alert\""),
        "{page:?}"
    );
    assert_eq!(site.database.query_number(COUNT_KEYS).await, 0);

    site.database
        .execute("ALTER TABLE away RENAME TO form_answers")
        .await;
    browser.submit(&page.action(KEYS), &[("name", page.value("name"))]);
    assert_eq!(
        site.database
            .query_number(&format!("{COUNT_KEYS} WHERE name = 'Script'"))
            .await,
        1
    );
}
