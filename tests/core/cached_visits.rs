//! Visits to cached links without options, which take a shortcut through the server.

use serde_json::json;

use crate::support::App;
use crate::support::database::on_both_databases;

on_both_databases!(
    a_cached_link_answers_and_counts_as_it_did_at_its_first_visit,
    a_visit_that_is_never_answered_is_not_counted,
);

async fn a_cached_link_answers_and_counts_as_it_did_at_its_first_visit(app: App) {
    let fields = json!({"url": "example.com", "slug": "a", "redirect_status": 301});
    let link = app.create(fields).await;
    for header in [
        ("cookie", "secret=1"),
        ("location", "https://other.example/"),
        ("sec-purpose", "prefetch"),
        ("user-agent", "Microsoft Office Word 2014"),
    ] {
        let node = app.other_node(|_| ()).await;
        let first = node.visit_with("/a", &[header]).await;
        let cached = node.visit_with("/a", &[header]).await;
        assert_eq!(cached.status, first.status, "{header:?}");
        assert_eq!(cached.headers, first.headers, "{header:?}");
        node.count_clicks().await;
    }
    // Neither a prefetch nor Office is redirected.
    assert_eq!(app.counts(&link).await, (4, 0));
}

async fn a_visit_that_is_never_answered_is_not_counted(app: App) {
    let link = app.create_link("a").await;
    app.visit("a").await;
    app.abandon_visit("/a");
    app.visit("a").await;
    assert_eq!(app.counts(&link).await, (2, 0));
}
