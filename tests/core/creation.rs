//! Creating links: reuse of an existing link for the same URL, concurrent requests, and bulk
//! requests.

use std::collections::HashSet;

use duan_core::links::{self, NewLink};
use duan_core::model::accounts::Actor;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, START, link_route, slug};

on_both_databases!(
    a_link_has_the_documented_fields,
    a_plain_request_reuses_the_plain_link_of_its_workspace,
    a_link_that_was_touched_is_not_reused,
    racing_creations_give_one_link_for_each_url,
    one_of_many_racing_for_a_slug_gets_it,
    a_refused_creation_fails_no_other_in_its_batch,
    a_workspace_that_is_deleted_during_a_bulk_call_fails_only_its_own_links,
    bulk_answers_each_link_in_order,
    bulk_calls_in_opposite_orders_both_finish,
);

async fn a_link_has_the_documented_fields(app: App) {
    let mut link = app
        .create(json!({
            "url": "https://example.com/",
            "slug": "a",
            "title": " Two\nlines ",
            "tags": ["Print", " print", "", "春"],
            "expires_at": "2030-01-01T00:00:00Z",
            "redirect_status": 307,
        }))
        .await;
    // Only the response to a creation has the field `reused`.
    let reused = link.as_object_mut().unwrap().remove("reused");
    assert_eq!(reused, Some(json!(false)));
    let expected = json!({
        "id": link["id"].as_str().unwrap(),
        "slug": "a",
        "short_url": "https://short.example/a",
        "url": "https://example.com/",
        "title": "Two lines",
        "tags": ["Print", "春"],
        "status": "active",
        "clicks": 0,
        "bots": 0,
        "created_at": START,
        "expires_at": "2030-01-01T00:00:00Z",
        "redirect_status": 307,
        "aliases": [],
        "starts_at": null,
        "max_clicks": null,
        "has_password": false,
        "notes": null, "archived": false, "last_clicked_at": null, "trashed_at": null, "created_by": "1",
        "confirm": false,
        "expired_url": null,
        "forward_query": false,
        "forward_path": false,
        "preview": null,
        "workspace": app.user.personal_workspace,
        "domain": "short.example",
        "disabled_reason": null,
        "external_id": null,
        "broken": false,
        "import_note": null,
        "fetched_preview": null,
        "campaign": null,
        "track_conversions": false,
        "rules": [],
        "split": [],
    });
    assert_eq!(link, expected);
    assert_eq!(app.get(&link_route(&link)).await, expected);
}

async fn a_plain_request_reuses_the_plain_link_of_its_workspace(app: App) {
    let url = "https://example.com/page";
    let mut ids = HashSet::new();
    for (field, value) in [
        ("title", json!("T")),
        ("tags", json!(["t"])),
        ("slug", json!("s")),
        ("expires_at", json!("2031-01-01T00:00:00Z")),
        ("redirect_status", json!(301)),
        ("reuse", json!(false)),
    ] {
        let link = app.create(json!({"url": url, field: value})).await;
        ids.insert(link["id"].clone());
    }
    let plain = app.create(json!({"url": url})).await;
    assert!(!ids.contains(&plain["id"]));

    let again = app
        .api_request("POST", "/links", json!({"url": " example.com/page"}))
        .await
        .expect_status(200);
    assert_eq!(again["id"], plain["id"]);
    assert_eq!(again["reused"], true);
    app.create(json!({"url": url, "title": "Not plain"})).await;
    assert_ne!(
        app.stranger().await.create(json!({"url": url})).await["slug"],
        plain["slug"]
    );
}

async fn a_link_that_was_touched_is_not_reused(app: App) {
    let plain = json!({"url": "https://example.com/page"});
    for (method, action, body) in [
        ("PATCH", "", r#"{"title": "T"}"#),
        ("POST", "/expire", ""),
        ("DELETE", "", ""),
    ] {
        let link = app.create(plain.clone()).await;
        app.edit(&link, json!({"url": link["url"]})).await;
        app.api_request("POST", "/links", &plain)
            .await
            .expect_status(200);
        let response = app
            .api_request(method, &(link_route(&link) + action), body)
            .await;
        assert!(response.status < 300);
    }
    app.create(plain).await;
}

async fn racing_creations_give_one_link_for_each_url(app: App) {
    let different = app
        .concurrently(20, async |app, index| {
            app.create(json!({"url": format!("example.com/{index}")}))
                .await
        })
        .await;
    assert_eq!(different.iter().map(slug).collect::<HashSet<_>>().len(), 20);

    let nodes = [app.clone(), app.other_node(|_| ()).await];
    let requests = app.concurrently(20, |_, index| {
        let node = nodes[index % 2].clone();
        async move {
            node.api_request("POST", "/links", json!({"url": "example.com/same"}))
                .await
        }
    });
    let responses = requests.await;
    let created = responses.iter().filter(|response| response.status == 201);
    assert_eq!(created.count(), 1);
    let slugs: HashSet<Value> = responses
        .iter()
        .map(|response| response.expect_status(response.status)["slug"].clone())
        .collect();
    assert_eq!(slugs.len(), 1);
    assert_eq!(app.get("/stats").await["links"], 21);
}

async fn one_of_many_racing_for_a_slug_gets_it(app: App) {
    let statuses = app.concurrently(12, async |app, index| {
        let slug = ["menu", "Menu", "MENU"][index % 3];
        app.api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": slug}),
        )
        .await
        .status
    });
    let mut statuses = statuses.await;
    statuses.sort();
    assert_eq!(statuses, [[201].as_slice(), &[409; 11]].concat());
    assert_eq!(app.get("/stats").await["links"], 1);
}

async fn bulk_answers_each_link_in_order(app: App) {
    let links = json!([
        {"url": "example.com/a"},
        {"url": "nonsense"},
        {"url": "example.com/a"},
        {"url": "example.com/b", "slug": "b"},
        {"url": "example.com/c", "slug": "B"},
        {"url": "example.com/d", "colour": "red"},
        7,
        {"url": "example.com/e"},
    ]);
    let outcomes = app
        .api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let path_or_error_code = |item: &Value| {
        item["url"]
            .as_str()
            .or(item["error"]["code"].as_str())
            .unwrap()
            .replace("https://example.com/", "")
    };
    let items = outcomes["items"].as_array().unwrap();
    let expected = [
        "a",
        "invalid_field",
        "a",
        "b",
        "slug_taken",
        "unknown_field",
        "invalid_field",
        "e",
    ];
    assert_eq!(
        items.iter().map(path_or_error_code).collect::<Vec<_>>(),
        expected
    );
    let original = &items[0];
    let duplicate = &items[2];
    assert_eq!(duplicate["id"], original["id"]);
    assert_eq!(duplicate["reused"], true);

    let too_many = json!({"links": vec![json!({"url": "example.com"}); 1001]});
    assert!(
        app.api_request("POST", "/links/bulk", too_many)
            .await
            .expect_invalid_field("links")
            .contains("1000")
    );
    assert_eq!(app.get("/stats").await["links"], 3);
}

async fn bulk_calls_in_opposite_orders_both_finish(app: App) {
    app.concurrently(2, async |app, caller| {
        let numbers = (0..100).map(|number| if caller == 0 { number } else { 99 - number });
        let links: Vec<_> = numbers
            .map(|number| json!({"url": format!("example.com/{number}")}))
            .collect();
        app.api_request("POST", "/links/bulk", json!({"links": links}))
            .await
            .expect_status(200)
    })
    .await;
    assert_eq!(app.get("/stats").await["links"], 100);
}

async fn a_refused_creation_fails_no_other_in_its_batch(app: App) {
    let team = app.team(&[]).await;
    let in_deleted_team = Actor {
        workspace: team.parse().unwrap(),
        ..app.user.actor()
    };
    app.api_request("DELETE", &format!("/workspaces/{team}"), "")
        .await
        .expect_status(204);

    let actors = [in_deleted_team, app.user.actor()].repeat(20);
    let creations = actors.iter().enumerate().map(|(number, actor)| {
        let request = NewLink {
            url: format!("example.com/{number}"),
            ..NewLink::default()
        };
        links::create(&app.duan, *actor, request)
    });
    for (actor, outcome) in actors.iter().zip(join_all(creations).await) {
        if *actor == in_deleted_team {
            assert_eq!(outcome.unwrap_err().field(), Some("workspace"));
        } else {
            outcome.unwrap();
        }
    }
}

async fn a_workspace_that_is_deleted_during_a_bulk_call_fails_only_its_own_links(app: App) {
    let team = app.team(&[]).await;
    let own = app.user.actor();
    // This actor entered the team before it was deleted.
    let in_team = Actor {
        workspace: team.parse().unwrap(),
        ..own
    };
    app.api_request("DELETE", &format!("/workspaces/{team}"), "")
        .await
        .expect_status(204);

    let request = |workspace| {
        Ok(NewLink {
            url: "example.com".into(),
            workspace: Some(workspace),
            ..NewLink::default()
        })
    };
    let requests = vec![request(own.workspace), request(in_team.workspace)];
    let outcomes = links::create_many(&app.duan, in_team, requests)
        .await
        .unwrap();

    let [Ok(created), Err(refusal)] = &outcomes[..] else {
        panic!("{outcomes:?}");
    };
    assert_eq!(created.link.workspace, own.workspace);
    assert_eq!(refusal.field(), Some("workspace"));
}
