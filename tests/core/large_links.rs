//! Very large links are read a few at a time, and none is skipped or repeated for it.

use duan_core::links;
use duan_core::model::links::{Filter, LinkId};
use duan_core::store::{OpenMode, Store};
use duan_core::transfer::backup;
use duan_core::transfer::export::{self, ExportScope, Format};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::support::database::{Database, Engine, on_both_databases};
use crate::support::{App, column, link_route, slug, text};

on_both_databases!(
    pages_of_large_links_end_early_and_lose_none,
    a_page_of_large_edits_ends_early,
    a_selection_that_is_too_large_is_refused
);

const LINKS: usize = 7;
/// An export reads about 4 MiB of links at a time, so each chunk stays below this size.
const MAX_CHUNK_BYTES: usize = 5 << 20;

/// Creates a link of almost a megabyte, by splitting its traffic among 30 very long URLs.
async fn add_large_link(app: &App, slug: &str) -> Value {
    let variant =
        json!({"url": format!("https://example.com/{}", "a".repeat(30_000)), "weight": 1});
    app.create(json!({"url": "https://example.com/", "slug": slug, "split": vec![variant; 30]}))
        .await
}

/// Creates [`LINKS`] large links, and returns their slugs, newest first.
async fn add_large_links(app: &App) -> Vec<String> {
    let mut slugs = Vec::new();
    for number in 0..LINKS {
        let link = add_large_link(app, &format!("large{number}")).await;
        slugs.insert(0, slug(&link).to_owned());
    }
    slugs
}

/// Follows a list's cursors to its end, and returns the slugs on each page.
async fn slugs_by_page(app: &App, list: &str) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = app.get(&format!("{list}&cursor={cursor}")).await;
        pages.push(
            column(&page, "slug")
                .into_iter()
                .map(str::to_owned)
                .collect(),
        );
        match page["next"].as_str() {
            Some(next) => next.clone_into(&mut cursor),
            None => return pages,
        }
    }
}

async fn pages_of_large_links_end_early_and_lose_none(app: App) {
    let slugs = add_large_links(&app).await;
    let admin = app.admin().await;
    for (caller, list) in [
        (&app, "/links?"),
        (&app, "/links?sort=clicks&limit=1000"),
        (&admin, "/admin/links?q=large"),
    ] {
        let pages = slugs_by_page(caller, list).await;
        assert!(pages.len() > 1, "{list}");
        assert_eq!(pages.concat(), slugs, "{list}");
    }

    let owner = ExportScope::Workspace(app.user.actor());
    let pieces = export::stream_chunks(
        app.duan.clone(),
        owner,
        Filter::default().parse().unwrap(),
        Format::Json,
    )
    .await
    .unwrap();
    let pieces: Vec<Vec<u8>> = pieces.try_collect().await.unwrap();
    assert!(pieces.iter().all(|piece| piece.len() < MAX_CHUNK_BYTES));
    let file: Value = serde_json::from_slice(&pieces.concat()).unwrap();
    let exported: Vec<&str> = file["links"].as_array().unwrap().iter().map(slug).collect();
    assert_eq!(exported, slugs);

    let path = app.database.folder.path().join("backup");
    backup::back_up(&app.duan, &path).await.unwrap();
    let restored = Database::create(app.database.engine).await;
    let store = Store::open(&restored.url.parse().unwrap(), OpenMode::CreateOrUpgrade)
        .await
        .unwrap();
    backup::verify(&path, app.duan.config.clone())
        .await
        .unwrap()
        .restore_into(&store)
        .await
        .unwrap();
    assert_eq!(
        restored.query_number("SELECT COUNT(*) FROM links").await,
        LINKS as i64
    );

    let deleted = app
        .api_request("DELETE", "/links?all=true", "")
        .await
        .expect_status(200);
    assert_eq!(deleted["matched"], LINKS);
    assert!(app.slugs("").await.is_empty());
}

async fn a_page_of_large_edits_ends_early(app: App) {
    let link = add_large_link(&app, "large").await;
    for title in ["1", "2", "3"] {
        app.edit(&link, json!({"title": title})).await;
    }
    let history = format!("{}/history", link_route(&link));
    let first = app.get(&history).await;
    let cursor = text(&first["next"]);
    let second = app.get(&format!("{history}?cursor={cursor}")).await;
    let edits = [&first, &second]
        .into_iter()
        .flat_map(|page| page["items"].as_array().unwrap());
    let titles: Vec<&str> = edits
        .map(|edit| edit["changes"][0]["to"].as_str().unwrap())
        .collect();
    assert_eq!(titles, ["3", "2", "1"]);
    assert!(second["next"].is_null());
}

async fn a_selection_that_is_too_large_is_refused(app: App) {
    let mut ids: Vec<LinkId> = Vec::new();
    for slug in ["a", "b", "c"] {
        ids.push(text(&app.create_link(slug).await["id"]).parse().unwrap());
    }
    // Making 36 real links of a megabyte would be slow.
    let twelve_megabytes = match app.database.engine {
        Engine::Sqlite => "hex(zeroblob(6000000))",
        Engine::Postgres => "repeat('0', 12000000)",
    };
    app.database
        .execute(&format!("UPDATE links SET url = url || {twelve_megabytes}"))
        .await;

    let actor = app.user.actor();
    let two_links = links::find_many(&app.duan, actor, &ids[..2]).await.unwrap();
    assert_eq!(two_links.len(), 2);
    let all_three = links::find_many(&app.duan, actor, &ids).await;
    assert_eq!(all_three.err().unwrap().field(), Some("links"));
    let deletion = links::delete(&app.duan, actor, &ids).await;
    assert_eq!(deletion.unwrap_err().field(), Some("links"));
}
