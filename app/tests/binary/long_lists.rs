//! Pages that list members or workspaces stay short, and still reach every one.

use crate::support::Site;
use crate::support::database::on_both_databases;

on_both_databases!(
    members_and_invitations_come_in_pages,
    a_domain_finds_workspaces_and_keeps_its_ticks
);

async fn members_and_invitations_come_in_pages(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let browser = server.signed_in();
    let team = browser
        .call_api(&key, "POST", "/api/v1/workspaces", r#"{"name": "Team"}"#)
        .id();
    for number in 100..160 {
        let guest = format!(r#"{{"email": "guest{number}@example.com"}}"#);
        let route = format!("/api/v1/workspaces/{team}/invitations");
        assert_eq!(browser.call_api(&key, "POST", &route, &guest).status, 201);
    }
    // The members are inserted directly, because each real account would cost a password hash.
    site.database
        .execute(&format!(
            "INSERT INTO workspaces (id, created_at) SELECT 1000 + id, 0 FROM invitations;
             INSERT INTO users (email, is_verified, is_admin, personal_workspace_id, created_at)
             SELECT replace(email, 'guest', 'member'), TRUE, FALSE, 1000 + id, 0 FROM invitations;
             INSERT INTO members (workspace_id, user_id, role)
             SELECT {team}, id, 'viewer' FROM users WHERE email LIKE 'member%'"
        ))
        .await;

    let first = browser.get(&format!("/-/workspaces/{team}"));
    assert!(first.html.contains("member149@") && !first.html.contains("member150@"));
    assert!(first.html.contains("guest110@") && !first.html.contains("guest109@"));
    let next_page = |parameter: &str| {
        let cursor = first
            .between(&format!("{parameter}="), "\"")
            .split('&')
            .next()
            .unwrap();
        browser
            .get(&format!("/-/workspaces/{team}?{parameter}={cursor}"))
            .html
    };
    let members = next_page("cursor");
    assert!(members.contains("member150@") && !members.contains("member149@"));
    let invitations = next_page("invited");
    assert!(invitations.contains("guest109@") && !invitations.contains("guest110@"));

    // The link to the first page appears only under the list that is on a later page.
    let links_to_first_page = |html: &str| {
        let (members, invitations) = html.split_once("<h2>Invite").unwrap();
        [members, invitations].map(|part| part.contains("First page"))
    };
    assert_eq!(links_to_first_page(&first.html), [false, false]);
    assert_eq!(links_to_first_page(&members), [true, false]);
    assert_eq!(links_to_first_page(&invitations), [false, true]);
}

async fn a_domain_finds_workspaces_and_keeps_its_ticks(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let browser = server.signed_in();
    let teams: Vec<String> = (100..160)
        .map(|number| format!(r#"{{"name": "Team{number}"}}"#))
        .map(|team| {
            browser
                .call_api(&key, "POST", "/api/v1/workspaces", &team)
                .id()
        })
        .collect();
    let first_team = teams.first().unwrap().as_str();
    let last_team = teams.last().unwrap().as_str();
    let route = "/-/admin/domains/1";
    // The workspace switcher lists the names too, but without their owner.
    let is_offered = |html: &str, name: &str| html.contains(&format!("{name} (owner@"));

    let first = browser.get(route).html;
    assert!(is_offered(&first, "Team149") && !is_offered(&first, "Team150"));

    let ticked = [
        ("intent", "save"),
        ("is_limited", "true"),
        ("workspaces", first_team),
    ];
    for button in ["search", "enter"] {
        let found = browser
            .post(
                route,
                &[&ticked[..], &[("button", button), ("q", "team159")]].concat(),
            )
            .html;
        assert!(is_offered(&found, "Team100") && is_offered(&found, "Team159"));
        assert!(!is_offered(&found, "Team101"));
    }
    let stored = || {
        browser
            .call_api(&key, "GET", "/api/v1/admin/domains/1", "")
            .html
    };
    assert!(stored().contains(r#""workspaces":null"#));

    let saved = browser.submit(
        route,
        &[
            &ticked[..],
            &[
                ("workspaces", last_team),
                ("button", "enter"),
                ("q", "team159"),
                ("searched", "team159"),
            ],
        ]
        .concat(),
    );
    assert!(is_offered(&saved.html, "Team159"));
    assert!(stored().contains(&format!(r#""workspaces":["{first_team}","{last_team}"]"#)));
}
