//! When a member is removed, the webhooks and shared statistics that they created are paused until
//! an owner keeps or deletes them, and their live statistics end.

use crate::support::database::on_both_databases;
use crate::support::{PASSWORD, Site};

on_both_databases!(
    an_owner_is_warned_then_notified_and_keeps_or_deletes,
    a_removed_members_live_counts_end
);

/// The text of the notice that an owner sees while anything is paused.
const NOTICE: &str = "Keep or delete them";

async fn an_owner_is_warned_then_notified_and_keeps_or_deletes(site: Site) {
    let key = site.add_admin();
    site.output("user add member@example.com --password-stdin");
    let server = site.serve(&[]);
    let owner = server.signed_in();
    let client = server.browser();
    let team = owner
        .call_api(&key, "POST", "/api/v1/workspaces", r#"{"name": "Team"}"#)
        .id();
    // User 2, the member, has shared the statistics of two tags and created a webhook.
    let setup_sql = format!(
        r#"INSERT INTO members VALUES ({team}, 2, 'owner');
        INSERT INTO shares (token, workspace_id, tag, tag_key, created_by)
            VALUES ('first', {team}, 'spring', 'spring', 2),
                ('second', {team}, '<b>', '<b>', 2);
        INSERT INTO webhooks (workspace_id, url, secret, events, created_by)
            VALUES ({team}, 'https://hooks.example/private-path', '', '["clicks"]', 2);"#
    );
    site.database.execute(&setup_sql).await;
    let team_page = format!("/-/workspaces/{team}");
    let list = format!("{team_page}/paused");

    for page in [owner.get(&team_page), owner.get("/-/admin/users/2")] {
        let warning = page.between("These will pause", "</ul>");
        for named in ["hooks.example", "the tag spring", "the tag &lt;b&gt;"] {
            assert!(warning.contains(named), "{warning}");
        }
        assert!(!page.html.contains(NOTICE));
    }
    assert!(!owner.get("/-/admin/users/2").html.contains("private-path"));
    assert_eq!(client.get("/-/shared/first").status, 200);

    let page = owner.submit(&team_page, &[("intent", "remove"), ("subject", "2")]);
    assert!(page.html.contains(NOTICE) && page.html.contains(&list));
    assert_eq!(client.get("/-/shared/first").status, 404);
    let page = owner.get(&list);
    assert_eq!(
        page.html.matches("Was kept by member@example.com").count(),
        3
    );
    assert!(!page.html.contains(NOTICE) && !page.html.contains("<b>"));

    owner.submit(&list, &[("intent", "keep-share"), ("subject", "first")]);
    owner.submit(&list, &[("intent", "delete-share"), ("subject", "second")]);
    assert!(owner.get("/-/workspaces").html.contains(NOTICE));
    let page = owner.submit(&list, &[("intent", "keep-webhook"), ("subject", "1")]);
    assert!(page.html.contains("Nothing is paused."));
    assert!(!owner.get("/-/workspaces").html.contains(NOTICE));
    assert_eq!(client.get("/-/shared/first").status, 200);
    assert_eq!(client.get("/-/shared/second").status, 404);
    assert_eq!(
        site.database
            .query_number("SELECT created_by FROM webhooks WHERE NOT is_paused")
            .await,
        1
    );
}

async fn a_removed_members_live_counts_end(site: Site) {
    let key = site.add_admin();
    site.output("user add member@example.com --password-stdin");
    let server = site.serve(&[]);
    let client = server.browser();
    let team = client
        .call_api(&key, "POST", "/api/v1/workspaces", r#"{"name": "Team"}"#)
        .id();
    let link = r#"{"url": "example.com", "slug": "menu"}"#;
    let route = format!("/api/v1/links?workspace={team}");
    assert_eq!(client.call_api(&key, "POST", &route, link).status, 201);
    site.database
        .execute(&format!("INSERT INTO members VALUES ({team}, 2, 'viewer')"))
        .await;
    let member = server.browser();
    member.sign_in("member@example.com", PASSWORD);
    let mut events = member.events(&format!("/-/stats/live?workspace={team}"));
    assert!(events.next().unwrap().contains(r#""clicks":0"#));

    let membership = format!("/api/v1/workspaces/{team}/members/2");
    assert_eq!(client.call_api(&key, "DELETE", &membership, "").status, 204);
    assert_eq!(client.get("/menu").status, 302);

    assert_eq!(events.next(), None);
}
