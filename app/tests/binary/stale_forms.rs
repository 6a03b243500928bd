//! Saving a settings form that was left open undoes nothing that was saved meanwhile. Changes to
//! different fields merge, and two changes to one field are shown as a conflict.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{Browser, Server, Site};

on_both_databases!(
    the_policy_merges_by_field_and_by_entry,
    a_domains_settings_merge,
    a_role_or_a_name_that_was_left_alone_is_not_written,
    preferences_merge,
    a_qr_style_merges_and_does_not_conflict_with_its_own_download,
    the_tags_of_a_selection_are_only_added_and_removed,
);

/// A signed-in admin with an API key, on a server with one link, `menu`.
struct Admin {
    _server: Server,
    browser: Browser,
    key: String,
}

impl Admin {
    fn start(site: &Site) -> Self {
        let key = site.add_admin();
        let server = site.add_link("menu").serve(&[]);
        Self {
            browser: server.signed_in(),
            _server: server,
            key,
        }
    }

    /// Opens the form at `path` that has this field.
    #[track_caller]
    fn open(&self, path: &str, field: &str) -> OpenForm {
        OpenForm::at(&self.browser, path, &format!("name=\"{field}\""))
    }

    /// Sends a request that must succeed to a route under `/api/v1`, and parses the response.
    #[track_caller]
    fn call_api(&self, method: &str, route: &str, body: Value) -> Value {
        let response = self.browser.call_api(
            &self.key,
            method,
            &format!("/api/v1{route}"),
            &body.to_string(),
        );
        assert!(response.status < 300, "{}", response.html);
        serde_json::from_str(&response.html).unwrap()
    }

    /// Reads a route under `/api/v1`.
    #[track_caller]
    fn get(&self, route: &str) -> Value {
        self.call_api("GET", route, Value::Null)
    }
}

async fn the_policy_merges_by_field_and_by_entry(site: Site) {
    let admin = Admin::start(&site);
    let change = |fields: Value| admin.call_api("PATCH", "/admin/policy", fields);
    let open = || admin.open("/-/admin/policy", "blocked_hosts");
    change(json!({"blocked_hosts": ["kept.example", "old.example"], "provider_sign_up": true}));
    let form = open().fill(&[
        ("blocked_hosts", "kept.example\r\nmine.example"),
        ("max_links", "5"),
    ]);
    change(json!({
        "blocked_hosts": ["kept.example", "old.example", "theirs.example"],
        "max_links": 7,
        "sign_up": "open",
    }));

    let conflict = form.conflict_at("max_links");
    assert_eq!(conflict.stored, "7");
    assert_eq!(conflict.typed, "5");
    assert_eq!(admin.get("/admin/policy")["max_links"], 7);
    conflict.form.save();
    let policy = admin.get("/admin/policy");
    assert_eq!(
        policy["blocked_hosts"],
        json!(["kept.example", "mine.example", "theirs.example"])
    );
    assert_eq!(policy["max_links"], 5);
    assert_eq!(policy["sign_up"], "open");
    assert_eq!(policy["provider_sign_up"], true);

    // Together, these two removals would allow every host.
    change(json!({"allowed_hosts": ["a.example", "b.example"]}));
    let form = open().fill(&[("allowed_hosts", "a.example")]);
    change(json!({"allowed_hosts": ["b.example"]}));
    let conflict = form.conflict_at("allowed_hosts");
    assert_eq!(conflict.stored, "b.example");
    assert_eq!(conflict.typed, "a.example");
}

async fn a_domains_settings_merge(site: Site) {
    let admin = Admin::start(&site);
    for name in ["Second", "Third"] {
        admin.call_api("POST", "/workspaces", json!({"name": name}));
    }
    let settings = json!({"host": "go.example", "asset_links": "[\n1\n]", "workspaces": ["1"]});
    let created = admin.call_api("POST", "/admin/domains", settings);
    let route = format!("/admin/domains/{}", created["id"].as_str().unwrap());
    let form = admin.open(&format!("/-{route}"), "home_url");
    let theirs = json!({
        "not_found_url": "https://example.com/404",
        "asset_links": "[2]",
        "workspaces": ["1", "2"],
    });
    admin.call_api("PATCH", &route, theirs);

    form.fill(&[
        ("home_url", "https://example.com/home"),
        ("workspaces", "3"),
    ])
    .save();
    let domain = admin.call_api("PATCH", &route, json!({}));
    assert_eq!(domain["home_url"], "https://example.com/home");
    assert_eq!(domain["not_found_url"], "https://example.com/404");
    assert_eq!(domain["asset_links"], "[2]");
    assert_eq!(domain["workspaces"], json!(["2", "3"]));
}

async fn a_role_or_a_name_that_was_left_alone_is_not_written(site: Site) {
    let admin = Admin::start(&site);
    site.output("user add other@example.com --admin --password-stdin");
    let form = admin.open("/-/admin/users/2", "role");
    admin.call_api("PATCH", "/admin/users/2", json!({"role": "user"}));
    form.save();
    assert_eq!(admin.open("/-/admin/users/2", "role").value("role"), "user");
    admin
        .open("/-/admin/users/2", "role")
        .fill(&[("role", "admin")])
        .save();
    assert_eq!(
        admin.open("/-/admin/users/2", "role").value("role"),
        "admin"
    );

    let team = admin.call_api("POST", "/workspaces", json!({"name": "Team"}))["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let membership =
        format!("INSERT INTO members (workspace_id, user_id, role) VALUES ({team}, 2, 'editor')");
    site.database.execute(&membership).await;
    let route = format!("/workspaces/{team}");
    let page = format!("/-{route}");
    let role = || OpenForm::at(&admin.browser, &page, "of other@example.com");
    let general = format!("/-/settings/workspace?workspace={team}");
    let name = || OpenForm::at(&admin.browser, &general, "value=\"rename\"");
    let same_role = role();
    let new_role = role();
    let same_name = name();
    let new_name = name();
    admin.call_api(
        "PATCH",
        &format!("{route}/members/2"),
        json!({"role": "viewer"}),
    );
    admin.call_api("PATCH", &route, json!({"name": "Theirs"}));

    same_role.save();
    same_name.save();
    let role_conflict = new_role.fill(&[("role", "owner")]).conflict_at("role");
    assert_eq!(role_conflict.stored, "Viewer");
    assert_eq!(role_conflict.typed, "Owner");
    let name_conflict = new_name.fill(&[("name", "Mine")]).conflict_at("name");
    assert_eq!(name_conflict.stored, "Theirs");
    assert_eq!(name_conflict.typed, "Mine");
    role_conflict.form.save();
    name_conflict.form.save();
    assert_eq!(
        [role().value("role"), name().value("name")],
        ["owner", "Mine"]
    );
}

async fn preferences_merge(site: Site) {
    let admin = Admin::start(&site);
    let open = || admin.open("/-/settings", "time_zone");
    let first = open();
    let second = open();
    let third = open();
    first.fill(&[("time_zone", "Asia/Hong_Kong")]).save();
    second.fill(&[("language", "en")]).save();
    let conflict = third
        .fill(&[("time_zone", "America/Lima")])
        .conflict_at("time_zone");
    assert_eq!(conflict.stored, "Asia/Hong Kong");
    assert_eq!(conflict.typed, "America/Lima");
    conflict.form.save();
    assert_eq!(
        [open().value("language"), open().value("time_zone")],
        ["en", "America/Lima"]
    );
}

async fn a_qr_style_merges_and_does_not_conflict_with_its_own_download(site: Site) {
    let admin = Admin::start(&site);
    let open = || admin.open("/-/links/1/qr", "margin");
    let style = || admin.get("/links/1/qr")["style"].clone();
    let first = open();
    let second = open();
    admin.call_api("PUT", "/links/1/qr", json!({"margin": 6, "smallest": true}));
    first.fill(&[("shape", "rounded")]).save();
    let conflict = second.fill(&[("margin", "5")]).conflict_at("margin");
    assert_eq!(conflict.stored, "6");
    assert_eq!(conflict.typed, "5");
    let merged = style();
    assert_eq!(
        json!([merged["margin"], merged["smallest"], merged["shape"]]),
        json!([6, true, "rounded"])
    );

    // Each download saves the style while the page stays open. The last one goes back to the margin
    // that the page first showed.
    let mut form = open().fill(&[("intent", "svg")]);
    let page = form.value("page").to_owned();
    let first_shown = form.value("shown").to_owned();
    for margin in [7, 8, 6] {
        form = form.fill(&[("page", &page), ("margin", &margin.to_string())]);
        assert_eq!(form.send().header("content-type"), "image/svg+xml");
        assert_eq!(style()["margin"], margin);

        // A download from another tab of the same browser comes in between.
        form = form.fill(&[
            ("page", &margin.to_string()),
            ("shown", open().value("shown")),
        ]);
        assert_eq!(form.send().status, 200);
        form = form.fill(&[("shown", &first_shown)]);
    }
}

async fn the_tags_of_a_selection_are_only_added_and_removed(site: Site) {
    let admin = Admin::start(&site);
    admin.call_api("PATCH", "/links/1", json!({"tags": ["old"]}));
    let form = admin.open("/-/links/tags?id=1", "remove_tags");
    admin.call_api("PATCH", "/links/1", json!({"tags": ["old", "theirs"]}));
    form.fill(&[("tags", "mine"), ("remove_tags", "old")])
        .save();
    assert_eq!(admin.get("/links/1")["tags"], json!(["theirs", "mine"]));
}
