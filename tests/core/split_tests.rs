//! A/B tests: who is counted, the verdict, and ending a test. The method's error rates are simulated
//! beside its code.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    a_visitor_counts_once_and_a_change_begins_anew,
    a_winner_is_named_and_its_result_is_kept,
);

const SIDE_A: &str = "https://example.com/a";
const SIDE_B: &str = "https://example.com/b";

fn split(weight_of_a: i64) -> Value {
    json!([{"url": SIDE_A, "weight": weight_of_a}, {"url": SIDE_B, "weight": 1}])
}

async fn start_test(app: App) -> (App, Value) {
    let app = app
        .behind_a_proxy(|config| config.rate_limits = false)
        .await;
    let link = app
        .create(json!({
            "url": "example.com",
            "slug": "a",
            "split": split(1),
            "track_conversions": true,
        }))
        .await;
    (app, link)
}

/// Visits as the visitor with this number, and returns the index of their side and their click id.
async fn visit(app: &App, visitor: usize) -> (usize, String) {
    let response = app
        .visit_with(
            "/a",
            &[("x-forwarded-for", &format!("203.0.113.{visitor}"))],
        )
        .await;
    (
        usize::from(response.location().starts_with(SIDE_B)),
        response.click_id(),
    )
}

async fn convert(app: &App, click_id: &str) {
    app.api_request(
        "POST",
        "/conversions",
        json!({"click_id": click_id, "event": "sale"}),
    )
    .await
    .expect_status(201);
}

async fn read_test(app: &App, link: &Value) -> Value {
    app.count_clicks().await;
    app.get(&format!("{}/test", link_route(link))).await
}

fn sum(test: &Value, field: &str) -> i64 {
    test["sides"]
        .as_array()
        .unwrap()
        .iter()
        .map(|side| side[field].as_i64().unwrap())
        .sum()
}

async fn a_visitor_counts_once_and_a_change_begins_anew(app: App) {
    let (app, link) = start_test(app).await;
    for day in ["2029-06-01", "2029-06-05"] {
        app.set_time(&format!("{day}T13:00:00Z"));
        for visitor in [1, 1, 2, 3] {
            let (_, click_id) = visit(&app, visitor).await;
            if visitor == 1 {
                convert(&app, &click_id).await;
            }
        }
        app.visit_with("/a", &[("user-agent", "curl/8")]).await;
    }
    let (_, early_click) = visit(&app, 2).await;
    app.edit(&link, json!({"title": "This changes no side"}))
        .await;
    let test = read_test(&app, &link).await;
    assert_eq!((sum(&test, "visitors"), sum(&test, "converted")), (3, 1));
    assert_eq!(
        (&test["verdict"], &test["winner"]),
        (&json!("too_early"), &Value::Null)
    );

    // Changing back does not bring back the earlier test either.
    for (minute, weight) in [(10, 3), (20, 1)] {
        app.set_time(&format!("2029-06-05T13:{minute}:00Z"));
        app.edit(&link, json!({"split": split(weight)})).await;
        convert(&app, &early_click).await;
        for visitor in [1, 2] {
            visit(&app, visitor).await;
        }
        let test = read_test(&app, &link).await;
        assert_eq!(
            (sum(&test, "visitors"), sum(&test, "converted")),
            (2, 0),
            "weight {weight}"
        );
    }

    app.edit(&link, json!({"track_conversions": false})).await;
    let kept = read_test(&app, &link).await;
    assert_eq!((sum(&kept, "visitors"), &kept["chosen"]), (2, &Value::Null));
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM ended_tests")
            .await,
        3
    );
}

async fn a_winner_is_named_and_its_result_is_kept(app: App) {
    let (app, link) = start_test(app).await;
    let mut visitors = [0, 0];
    for visitor in 0..80 {
        let (side, click_id) = visit(&app, visitor).await;
        visitors[side] += 1;
        if side == 1 {
            convert(&app, &click_id).await;
        }
    }
    let test = read_test(&app, &link).await;
    assert_eq!(
        (&test["verdict"], &test["winner"]),
        (&json!("winner"), &json!(SIDE_B))
    );
    assert_eq!(
        json!([test["sides"][0]["visitors"], test["sides"][1]["converted"]]),
        json!(visitors)
    );
    assert!(test["sides"][0]["interval"][1].as_f64() < test["sides"][1]["interval"][0].as_f64());

    let (_, late_click) = visit(&app, 0).await;
    let end = format!("{}/test/end", link_route(&link));
    app.api_request("POST", &end, json!({"url": "https://example.com/c"}))
        .await
        .expect_invalid_field("url");
    app.api_request("POST", &end, json!({"url": SIDE_B}))
        .await
        .expect_status(200);
    app.api_request("POST", &end, json!({"url": SIDE_A}))
        .await
        .expect_status(409);
    for visitor in 0..20 {
        assert_eq!(visit(&app, visitor).await.0, 1);
    }
    let kept = read_test(&app, &link).await;
    assert_eq!(
        (&kept["sides"], &kept["chosen"]),
        (&test["sides"], &json!(SIDE_B))
    );
    convert(&app, &late_click).await;
    let numbers_of_visitors =
        "SELECT (SELECT COUNT(*) FROM test_visitors) + COUNT(visitor) FROM conversions";
    assert_eq!(app.database.query_number(numbers_of_visitors).await, 0);
}
