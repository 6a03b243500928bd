//! Exporting links as CSV and JSON, and importing those files again.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, PASSWORD, import_counts, link_route, remarks, start};

on_both_databases!(
    a_link_that_was_blocked_works_where_it_is_not,
    an_export_imports_back_to_the_same_links,
    an_export_holds_what_matches_and_no_formula
);

/// The fields of a link that must survive an export and an import.
const FIELDS: &str = "short_url url title tags external_id status clicks bots created_at \
                      expires_at redirect_status aliases starts_at max_clicks has_password \
                      confirm expired_url forward_query forward_path preview rules split";

async fn an_export_imports_back_to_the_same_links(app: App) {
    let full_link = app
        .create(json!({
            "url": "https://example.com/a%20b?c=1,2",
            "slug": "春节",
            "title": "=1+1, \"quoted\"",
            "tags": ["a b", "c;d|e"],
            "external_id": "-7",
            "aliases": ["007", "spring"],
            "expires_at": "2031-01-01T00:00:00Z",
            "starts_at": "2029-01-01T00:00:00Z",
            "redirect_status": 307,
            "expired_url": "https://example.com/over",
            "forward_query": true,
            "forward_path": true,
            "preview": {"title": "Card"},
            "rules": [{"when": {"system": ["ios"]}, "url": "https://example.com/ios"}],
            "split": [
                {"url": "https://example.com/x", "weight": 1},
                {"url": "https://example.com/y", "weight": 3},
            ],
        }))
        .await;
    app.api_request(
        "PUT",
        &format!("{}/qr", link_route(&full_link)),
        json!({"margin": 6}),
    )
    .await
    .expect_status(200);
    app.create(
        json!({"url": "example.com/gate", "slug": "gate", "password": PASSWORD, "title": "'Tis"}),
    )
    .await;
    app.create(json!({"url": "example.com/once", "slug": "once", "max_clicks": 1}))
        .await;
    app.create(json!({"url": "mailto:team@example.com"})).await;
    let expired = app.create_link("1e5").await;
    app.api_request("POST", &format!("{}/expire", link_route(&expired)), "")
        .await
        .expect_status(200);
    app.import(
        "keyword,url,clicks,timestamp\npromo,example.com/lower,5\nPromo,example.com/upper,0",
    )
    .await;
    for slug in ["spring", "spring", "once", "promo"] {
        app.visit(slug).await;
    }
    app.visit_with("/spring", &[("user-agent", "Twitterbot/1.0")])
        .await;
    assert_eq!(app.counts(&full_link).await, (2, 1));

    for format in ["csv", "json"] {
        let file = app
            .api_request("GET", &format!("/export.{format}"), "")
            .await
            .body;
        let other = start(app.database.engine).await;
        // A tally counts the links that were created, unchanged and refused.
        assert_eq!(import_counts(&other.import(&file).await), [7, 0, 0]);
        assert_eq!(import_counts(&app.import(&file).await), [0, 7, 0]);
        assert_eq!(
            other.fields_by_slug(FIELDS).await,
            app.fields_by_slug(FIELDS).await,
            "{format}"
        );
        assert_eq!(app.counts(&full_link).await, (2, 1));
        let imported = other.find("春节").await;
        let qr_code = other.get(&format!("{}/qr", link_route(&imported))).await;
        assert_eq!(qr_code["style"]["margin"], 6);
        let form_headers = [
            ("content-type", "application/x-www-form-urlencoded"),
            ("user-agent", BROWSER),
        ];
        assert_eq!(
            other
                .send("POST", "/gate", &form_headers, "password=correct+horse")
                .await
                .header("location"),
            "https://example.com/gate"
        );
        assert_eq!(
            other.visit("PROMO").await.location(),
            "https://example.com/lower"
        );
    }
}

async fn an_export_holds_what_matches_and_no_formula(app: App) {
    for (slug, title) in [("a", "=1+1"), ("b", "+1"), ("c", "-1"), ("d", "@SUM(1)")] {
        app.create(json!({
            "url": "example.com",
            "slug": slug,
            "title": title,
            "tags": ["=tag"],
            "external_id": title,
        }))
        .await;
    }
    app.create_link("untagged").await;
    app.stranger()
        .await
        .create(json!({"url": "example.com", "tags": ["=tag"]}))
        .await;
    let file = app.api_request("GET", "/export.csv?tag=%3Dtag", "").await;
    assert!(file.text().starts_with("\u{FEFF}short_url,url,"));
    assert!(file.header("content-disposition").starts_with("attachment"));
    let rows: Vec<_> = csv::Reader::from_reader(&file.body[..])
        .into_records()
        .map(Result::unwrap)
        .collect();
    let title_column = 2;
    let titles: Vec<&str> = rows.iter().map(|row| &row[title_column]).collect();
    // The leading apostrophe keeps a spreadsheet from running a cell as a formula.
    assert_eq!(titles, ["'@SUM(1)", "'-1", "'+1", "'=1+1"]);
    assert!(
        rows.iter()
            .flatten()
            .all(|cell| !cell.starts_with(['=', '+', '-', '@']))
    );
    assert_eq!(app.get("/export.json?q=nothing").await["links"], json!([]));
}

async fn a_link_that_was_blocked_works_where_it_is_not(app: App) {
    // The first row is as 0.1.0 exports a blocked link, and the second as later releases do.
    let export = r#"short_url,url,status,bots,slug,external_id,settings
https://short.example/old,https://example.com/old,disabled,0,old,,
https://short.example/new,https://example.com/new,disabled,0,new,,"{""blocked"":true}"
https://short.example/ban,https://example.com/ban,disabled,0,ban,,"{""disabled_reason"":""Spam""}"
https://short.example/off,https://example.com/off,off,0,off,,
"#;
    let report = app.import(export).await;
    assert_eq!(import_counts(&report), [4, 0, 0], "{report}");
    assert_eq!(
        remarks(&report["notes"])
            .matches("not blocked here")
            .count(),
        2,
        "{report}"
    );
    assert_eq!(app.visit("old").await.location(), "https://example.com/old");
    assert_eq!(app.visit("new").await.location(), "https://example.com/new");
    assert_eq!(app.find("ban").await["status"], "disabled");
    assert_eq!(app.find("off").await["status"], "expired");
    assert_eq!(import_counts(&app.import(export).await), [0, 4, 0]);

    // Without the settings, the status may be all that is left of an admin's ban.
    let trimmed = "short_url,url,status,bots,slug,external_id\n\
                   https://short.example/cut,https://example.com/cut,disabled,0,cut,";
    app.import(trimmed).await;
    assert_eq!(app.find("cut").await["status"], "expired");
}
