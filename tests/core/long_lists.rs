//! The lists of members, invitations and workspaces come whole, or in pages that add up to the
//! whole.

use serde_json::{Value, json};

use crate::support::App;
use crate::support::database::on_both_databases;

on_both_databases!(pages_add_up_to_the_whole_list);

/// Reads a list to its end, two items at a time, and returns all items.
async fn in_pages_of_two(app: &App, route: &str) -> Vec<Value> {
    let mut items = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = app.get(&format!("{route}?limit=2&cursor={cursor}")).await;
        let on_page = page["items"].as_array().unwrap();
        assert!(matches!(on_page.len(), 1 | 2), "{page}");
        items.extend(on_page.iter().cloned());
        let Some(next) = page["next"].as_str() else {
            return items;
        };
        cursor = next.to_owned();
    }
}

async fn pages_add_up_to_the_whole_list(app: App) {
    let admin = app.admin().await;
    let stranger = app.stranger().await;
    let team = admin.team(&[(&stranger, "viewer"), (&app, "editor")]).await;
    app.team(&[]).await;
    let invitations = format!("/workspaces/{team}/invitations");
    for number in 0..5 {
        let guest = json!({"email": format!("guest{number}@example.com")});
        admin
            .api_request("POST", &invitations, &guest)
            .await
            .expect_status(201);
        admin
            .api_request("POST", "/admin/users", &guest)
            .await
            .expect_status(201);
    }

    let members = format!("/workspaces/{team}/members");
    for (route, count) in [
        (&*members, 3),
        (&invitations, 5),
        ("/admin/invitations", 5),
        ("/admin/workspaces", 5),
    ] {
        let whole = admin.get(route).await;
        assert_eq!(whole["items"].as_array().unwrap().len(), count, "{route}");
        assert_eq!(whole["next"], Value::Null);
        assert_eq!(
            whole["items"],
            json!(in_pages_of_two(&admin, route).await),
            "{route}"
        );
        admin
            .api_request("GET", &format!("{route}?limit=0"), "")
            .await
            .expect_invalid_field("limit");
    }
    admin
        .api_request("GET", "/admin/workspaces?cursor=x", "")
        .await
        .expect_invalid_field("cursor");
}
