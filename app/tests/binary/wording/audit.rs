//! The audit log's page translates what entries store, and finds them by the words that it shows.

use super::{assert_lacks, assert_shows, choose_language};
use crate::support::database::on_both_databases;
use crate::support::{Browser, OWNER, Server, Site};

on_both_databases!(
    details_are_translated_but_not_what_people_typed,
    the_search_finds_the_words_on_the_screen,
);

const LOG: &str = "/-/admin/audit";

/// A server whose log has entries of several kinds, and the admin who made them.
struct Scene {
    _server: Server,
    admin: Browser,
    key: String,
}

fn fill_log(site: &Site) -> Scene {
    let key = site.add_admin();
    let server = site.add_link("poster").serve(&[]);
    let admin = server.signed_in();
    let call = |method: &str, path: &str, body: &str| {
        let response = admin.call_api(&key, method, &format!("/api/v1{path}"), body);
        assert!(response.status < 300, "{response:?}");
        response
    };
    call(
        "PATCH",
        "/admin/policy",
        r#"{"sign_up": "open", "blocked_hosts": ["坏.example"], "max_links": 5}"#,
    );
    let team = call("POST", "/workspaces", r#"{"name": "viewer"}"#).id();
    call(
        "POST",
        &format!("/workspaces/{team}/invitations"),
        r#"{"email": "guest@example.com", "role": "editor"}"#,
    );
    admin.submit("/-/admin/domains", &[("host", "短.example")]);
    admin.submit(
        "/-/admin/links/1",
        &[("intent", "disable"), ("reason", "Malware")],
    );
    Scene {
        _server: server,
        admin,
        key,
    }
}

async fn details_are_translated_but_not_what_people_typed(site: Site) {
    let scene = fill_log(&site);
    let admin = &scene.admin;
    choose_language(admin, "zh-CN");
    let page = admin.get(LOG);
    assert_shows(
        &page,
        &[
            "密码, 127.0.0.1",
            "命令行, 管理员",
            "完全权限",
            "谁可以获得账号: 关闭 → 开放; 屏蔽的主机: +坏.example; 链接总数: 未设置 → 5",
            "viewer: 编辑者",
            "添加域名 短.example",
            "恶意软件",
        ],
    );
    assert_lacks(&page, &["password", "sign_up", "xn--"]);

    let json = admin
        .call_api(&scene.key, "GET", "/api/v1/admin/audit", "")
        .html;
    for stored in [
        "password, 127.0.0.1",
        "sign_up: closed → open",
        "viewer: editor",
    ] {
        assert!(json.contains(stored), "no {stored} in {json}");
    }
}

async fn the_search_finds_the_words_on_the_screen(site: Site) {
    let scene = fill_log(&site);
    let actions_found = |search: &str| -> Vec<String> {
        let query = serde_html_form::to_string([("q", search)]).unwrap();
        let page = scene.admin.get(&format!("{LOG}?{query}"));
        assert_eq!(page.status, 200, "{search}");
        page.between("id=\"results\"", "</main>")
            .split("<strong>")
            .skip(1)
            .map(|rest| rest.split('<').next().unwrap().to_owned())
            .collect()
    };
    for (search, action) in [
        ("changed the POLICY", "Changed the policy"),
        ("更改策略", "Changed the policy"),
        ("Blocked hosts: +坏.example", "Changed the policy"),
        ("blocked_hosts", "Changed the policy"),
        (&format!("登录 {OWNER}"), "Signed in"),
        ("命令行", "Added a user"),
        ("编辑者", "Invited"),
        ("短.example", "Added a domain"),
        ("恶意软件", "Disabled"),
    ] {
        assert_eq!(actions_found(search), [action], "{search}");
    }
    assert!(actions_found("登录 guest@example.com").is_empty());
    // Nearly every label has these letters, which makes the longest query.
    assert!(!actions_found(&"e n ".repeat(100)).is_empty());
}
