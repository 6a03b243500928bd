//! Importing with `update`, which makes a row change the link that it stands for.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::{Connection, Executor, PgConnection};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, PASSWORD, import_counts, link_route, remarks, start, text};

on_both_databases!(
    an_export_that_does_not_explain_a_block_expires_nothing,
    overlong_notes_are_cut_and_keep_their_link,
    an_update_finds_a_link_on_the_workspaces_domain_even_once_that_is_closed,
    an_export_of_a_blocked_link_does_not_expire_it,
    a_column_of_notes_never_becomes_the_title,
    a_mended_row_is_offered_as_an_update_and_then_edits_its_link,
    only_the_columns_that_are_present_change,
    an_edited_export_changes_only_what_was_edited,
    an_update_is_checked_like_an_edit,
    an_update_adds_slugs_and_takes_none_away,
    a_mended_row_without_a_slug_makes_no_second_link,
    an_export_without_its_settings_adds_no_clicks,
    a_column_for_one_rule_or_part_of_the_card_leaves_the_others,
    what_a_spreadsheet_respells_stays,
    a_copied_row_does_not_redirect_its_original,
    a_row_without_a_slug_is_followed_through_each_mending
);

/// Previews an update, makes it, checks that the two agree, and returns the report.
async fn update(app: &App, file: impl AsRef<[u8]>) -> Value {
    let before = app.get("/export.json").await;
    let preview = app
        .try_import("update=true&dry_run=true", &file)
        .await
        .expect_status(200);
    assert_eq!(app.get("/export.json").await, before);
    let report = app
        .try_import("update=true", &file)
        .await
        .expect_status(200);
    for field in ["created", "updated", "unchanged", "failed", "notes"] {
        assert_eq!(preview[field], report[field], "{field}");
    }
    report
}

async fn history(app: &App, slug: &str) -> Value {
    let route = format!("{}/history", link_route(&app.find(slug).await));
    app.get(&route).await["items"].clone()
}

async fn a_mended_row_is_offered_as_an_update_and_then_edits_its_link(app: App) {
    app.import("slug,url,title\na,example.com/tpyo,A\nb,example.com/b,Tpyo\nc,example.com/c,C")
        .await;
    app.visit("a").await;
    let mended = "slug,url,title\n\
                  a,example.com/typo,A\n\
                  b,example.com/b,Typo\n\
                  c,example.com/c,C\n\
                  d,example.com/d";
    let report = app
        .try_import("dry_run=true", mended)
        .await
        .expect_status(200);
    assert_eq!(import_counts(&report), [1, 2, 1]);
    assert_eq!(report["updatable"], 2);
    assert!(
        remarks(&report["notes"]).starts_with("3: The link is here already with other details")
    );

    let report = update(&app, mended).await;
    assert_eq!(import_counts(&report), [1, 1, 0]);
    assert_eq!(report["updated"], 2);
    assert_eq!(app.visit("a").await.location(), "https://example.com/typo");
    assert_eq!(app.counts(&app.find("a").await).await, (2, 0));
    assert_eq!(
        history(&app, "b").await[0]["changes"],
        json!([{"field": "title", "from": "Tpyo", "to": "Typo"}])
    );
    assert_eq!(update(&app, mended).await["updated"], 0);
    assert_eq!(history(&app, "c").await, json!([]));
}

async fn only_the_columns_that_are_present_change(app: App) {
    app.create(json!({
        "url": "example.com/a",
        "slug": "a",
        "title": "Old",
        "tags": ["print"],
        "password": PASSWORD,
        "max_clicks": 5,
        "expires_at": "2031-01-01T00:00:00Z",
    }))
    .await;
    let file = "Slug,Title,Expires\na,New,\nunknown,Other,";
    app.try_import("", file)
        .await
        .expect_invalid_field("columns");
    assert_eq!(import_counts(&update(&app, file).await), [0, 0, 1]);
    assert_eq!(
        app.fields_by_slug("url title tags has_password max_clicks expires_at")
            .await,
        json!({"a": ["https://example.com/a", "New", ["print"], true, 5, null]})
    );

    for (state, status) in [("disabled", "expired"), ("active", "active")] {
        let report = update(&app, format!("Slug,Status\na,{state}")).await;
        assert!(remarks(&report["notes"]).contains("redirect"), "{report}");
        assert_eq!(app.find("a").await["status"], status);
    }
    update(
        &app,
        r#"{"short_url": "https://short.example/a", "qr_style": {}, "confirm": true}"#,
    )
    .await;
    assert_eq!(
        app.fields_by_slug("confirm has_password max_clicks").await,
        json!({"a": [true, true, 5]})
    );
}

async fn an_edited_export_changes_only_what_was_edited(app: App) {
    app.create(json!({
        "url": "https://old.example/a",
        "slug": "a",
        "title": "=1+1",
        "tags": ["x;y"],
        "aliases": ["b"],
        "password": PASSWORD,
        "redirect_status": 307,
        "preview": {"title": "Card"},
        "rules": [{"when": {"system": ["ios"]}, "url": "https://example.com/ios"}],
    }))
    .await;
    let ended = app.create_link("ended").await;
    app.api_request("POST", &format!("{}/expire", link_route(&ended)), "")
        .await
        .expect_status(200);
    for (format, from, to) in [
        ("csv", "old.example", "new.example"),
        ("json", "new.example", "newer.example"),
    ] {
        let export = app
            .api_request("GET", &format!("/export.{format}"), "")
            .await;
        assert_eq!(import_counts(&update(&app, export.text()).await), [0, 2, 0]);
        assert_eq!(
            update(&app, export.text().replace(from, to)).await["updated"],
            1
        );
        assert_eq!(
            history(&app, "a").await[0]["changes"],
            json!([{
                "field": "url",
                "from": format!("https://{from}/a"),
                "to": format!("https://{to}/a"),
            }])
        );
    }

    // The status in the export still says "expired", and must not undo the new expiry.
    let export = app.api_request("GET", "/export.csv", "").await;
    let now = "2029-06-01T12:00:00Z";
    update(
        &app,
        export
            .text()
            .replace(&format!("{now},{now}"), &format!("{now},2030-01-01")),
    )
    .await;
    assert_eq!(app.visit("ended").await.status, 302);
}

async fn an_update_is_checked_like_an_edit(app: App) {
    app.stranger().await.create_link("theirs").await;
    for slug in ["a", "b", "c", "d"] {
        app.create_link(slug).await;
    }
    let report = update(
        &app,
        "slug,url\n\
         theirs,example.com/mine\n\
         a,short.example/b\n\
         b,short.example/a\n\
         c,htp://example.com/\n\
         D,example.com/other\n\
         d,example.com/first\n\
         d,example.com/second\n\
         c,",
    )
    .await;
    assert_eq!(report["updated"], 2, "{report}");
    assert_eq!(report["failed_count"], 6, "{report}");
    for (slug, path) in [("theirs", ""), ("b", ""), ("c", ""), ("d", "first")] {
        assert_eq!(
            app.visit(slug).await.location(),
            format!("https://example.com/{path}")
        );
    }

    // Turning the chain round is no loop, although it would be one beside the stored links.
    let report = update(&app, "slug,url\na,example.com/\nb,short.example/a").await;
    assert_eq!(report["updated"], 2, "{report}");
}

async fn an_update_adds_slugs_and_takes_none_away(app: App) {
    app.create(json!({"url": "example.com", "slug": "a", "aliases": ["007"]}))
        .await;
    let report = update(&app, "slug,url,aliases\na,example.com/new,b").await;
    assert!(
        remarks(&report["notes"]).contains("goes on answering to “007”"),
        "{report}"
    );
    assert_eq!(
        history(&app, "a").await[0]["changes"][1]["to"],
        json!(["007", "b"])
    );

    update(&app, "slug,url\n007,example.com/newer").await;
    assert_eq!(
        app.fields_by_slug("url").await,
        json!({"a": ["https://example.com/newer"]})
    );
}

async fn a_mended_row_without_a_slug_makes_no_second_link(app: App) {
    app.import("url,title\nexample.com/a,Tpyo\nexample.com/b,B")
        .await;
    let mended = "url,title\nexample.com/a,Typo\nexample.com/b,B";
    let report = app.import(mended).await;
    assert_eq!(import_counts(&report), [0, 1, 1]);
    assert_eq!(report["updatable"], 1);
    assert_eq!(update(&app, mended).await["updated"], 1);
    assert_eq!(import_counts(&app.import(mended).await), [0, 2, 0]);
    assert_eq!(app.slugs("q=Typo").await.len(), 1);

    // A row that has failed made no link, so the one to its destination is another row's.
    let report = update(
        &app,
        "url,title,import_error\nexample.com/b,Flyer,It failed",
    )
    .await;
    assert_eq!(import_counts(&report), [1, 0, 0]);

    // A link that was made by hand may have been shared, and is not the row's to change.
    app.create(json!({"url": "example.com/shared"})).await;
    let report = update(&app, "url,expires\nexample.com/shared,2029-07-01").await;
    assert_eq!(import_counts(&report), [1, 0, 0]);
    assert!(remarks(&report["notes"]).contains("same destination"));
}

async fn an_export_without_its_settings_adds_no_clicks(app: App) {
    app.import("slug,url,clicks\na,example.com,10").await;
    app.visit("a").await;
    update(&app, "slug,url,title,clicks\na,example.com,Edited,11").await;
    app.import("short_url,url,clicks\nhttps://short.example/a,example.com,11")
        .await;
    assert_eq!(app.counts(&app.find("a").await).await, (11, 0));
}

async fn a_column_for_one_rule_or_part_of_the_card_leaves_the_others(app: App) {
    let rule = |when: Value, path: &str| {
        json!({
            "when": when,
            "url": format!("https://example.com/{path}"),
        })
    };
    let french = rule(json!({"language": ["fr"]}), "fr");
    let android = rule(json!({"system": ["android"]}), "android");
    let ios = |path: &str| rule(json!({"system": ["ios"]}), path);
    let card = |description: &str| {
        json!({
            "title": "Card",
            "description": description,
            "image": "https://example.com/a.png",
        })
    };
    app.create(json!({
        "url": "example.com",
        "slug": "a",
        "rules": [french, ios("old"), android],
        "preview": card("Old"),
    }))
    .await;
    update(&app, "Slug,ios_url,card_description\na,example.com/new,New").await;
    assert_eq!(
        app.fields_by_slug("rules preview").await,
        json!({"a": [[french, ios("new"), android], card("New")]})
    );
}

async fn what_a_spreadsheet_respells_stays(app: App) {
    app.create(json!({
        "url": "example.com",
        "slug": "true",
        "title": "50%",
        "external_id": "00123",
        "aliases": ["0099"],
    }))
    .await;
    let file = "short_url,url,slug,title,external_id,aliases\n\
                https://short.example/true,example.com,TRUE,50.00%,123,99";
    let report = update(&app, file).await;
    assert_eq!(import_counts(&report), [0, 1, 0]);
    assert!(
        remarks(&report["notes"]).contains("“00123” stays"),
        "{report}"
    );
    assert_eq!(history(&app, "true").await, json!([]));
}

async fn a_copied_row_does_not_redirect_its_original(app: App) {
    app.create_link("a").await;
    let report = update(
        &app,
        "short_url,url,slug\nhttps://short.example/a,example.com/new,b",
    )
    .await;
    assert_eq!(import_counts(&report), [0, 0, 1]);
    assert_eq!(app.visit("a").await.location(), "https://example.com/");
}

async fn a_row_without_a_slug_is_followed_through_each_mending(app: App) {
    let file = |cells: &str| format!("URL,Title,Status\nexample.com/a,{cells}");
    app.import(file(",active")).await;
    for cells in ["First,active", ",active", "Second,disabled"] {
        assert_eq!(update(&app, file(cells)).await["updated"], 1, "{cells}");
    }
    let with_another_row = file("Second,disabled\nexample.com/a,Third,active");
    assert_eq!(
        import_counts(&app.import(with_another_row).await),
        [1, 1, 0]
    );
    assert_eq!(app.slugs("status=active").await.len(), 1);

    // A database may hold links whose date without a time was read as the start of its day.
    let dated =
        |date: &str| format!("URL,Title,Expires\nexample.com/b,A,{date}\nexample.com/b,B,{date}");
    app.import(dated("2030-01-01 00:00")).await;
    assert_eq!(
        import_counts(&app.import(dated("2030-01-01")).await),
        [0, 2, 0]
    );
}

/// Compaction changes links' totals while it holds its lock. An update that took a link's totals
/// before that lock would deadlock with it.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_update_that_adds_limits_waits_for_compaction_before_it_locks_totals() {
    let app = start(Engine::Postgres).await;
    app.import("slug,url\nolder,example.com\nnewer,example.com")
        .await;
    let mut counting = PgConnection::connect(&app.database.url).await.unwrap();
    let lock_compaction =
        "BEGIN; SELECT pg_advisory_xact_lock(hashtext('compaction' || current_schema()))";
    counting.execute(lock_compaction).await.unwrap();

    let count_clicks = async {
        let is_awaited = "SELECT EXISTS (
            SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))
        )";
        while !sqlx::query_scalar::<_, bool>(is_awaited)
            .fetch_one(&mut counting)
            .await
            .unwrap()
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let lock_all = "SELECT 1 FROM link_counts FOR UPDATE NOWAIT; COMMIT";
        counting.execute(lock_all).await.unwrap();
    };
    let importing = app.try_import("update=true", "slug,max_clicks\nnewer,5\nolder,5");
    let both = async { tokio::join!(importing, count_clicks) };
    let (response, ()) = tokio::time::timeout(Duration::from_secs(60), both)
        .await
        .unwrap();
    assert_eq!(response.expect_status(200)["updated"], 2);
}

async fn a_column_of_notes_never_becomes_the_title(app: App) {
    app.create(json!({"url": "example.com", "slug": "a", "title": "Menu"}))
        .await;

    update(&app, "Slug,Notes\na,pays late").await;
    app.import("URL,Slug,备注\nexample.com/b,b,内部").await;

    assert_eq!(
        app.fields_by_slug("title notes").await,
        json!({"a": ["Menu", "pays late"], "b": [null, "内部"]})
    );
}

async fn an_export_of_a_blocked_link_does_not_expire_it(app: App) {
    let admin = app.admin().await;
    app.create(json!({"url": "bad.example/1", "slug": "a"}))
        .await;
    for format in ["csv", "json"] {
        admin
            .set_policy(json!({"blocked_hosts": ["bad.example"]}))
            .await;
        let export = app
            .api_request("GET", &format!("/export.{format}"), "")
            .await;

        update(&app, export.text().replace("bad.example", "good.example")).await;
        assert_eq!(app.visit("a").await.location(), "https://good.example/1");

        admin.set_policy(json!({"blocked_hosts": []})).await;
        update(&app, export.text()).await;
        assert_eq!(app.visit("a").await.location(), "https://bad.example/1");

        if format == "json" {
            update(&app, export.text().replace("\"disabled\"", "\"off\"")).await;
            assert_eq!(app.find("a").await["status"], "expired");
        }
    }
}

async fn an_update_finds_a_link_on_the_workspaces_domain_even_once_that_is_closed(app: App) {
    let app = app.admin().await;
    let domain = app
        .api_request("POST", "/admin/domains", json!({"host": "go.example"}))
        .await
        .expect_status(201);
    app.create_link("both").await;
    let workspace = format!("/workspaces/{}", app.user.personal_workspace);
    app.api_request("PATCH", &workspace, json!({"default_domain": "go.example"}))
        .await
        .expect_status(200);
    app.create_link("both").await;
    let menu = app.create_link("menu").await;
    let domain_route = format!("/admin/domains/{}", text(&domain["id"]));
    app.api_request("PATCH", &domain_route, json!({"workspaces": []}))
        .await
        .expect_status(200);

    let file =
        "Slug,URL\nmenu,example.com/new\nboth,example.com/new\nhttps://go.example/more,example.com";
    let report = update(&app, file).await;

    assert_eq!(
        app.get(&link_route(&menu)).await["url"],
        "https://example.com/new"
    );
    assert_eq!(report["created"], 0);
    let failures = remarks(&report["failed"]);
    assert!(
        failures.starts_with("3: Slug: “both” is a link on both go.example"),
        "{failures}"
    );
    assert!(failures.contains("\n4: "), "{failures}");
    let put = app
        .api_request(
            "PUT",
            "/links",
            json!({"slug": "menu", "url": "example.com/put"}),
        )
        .await;
    assert_eq!(put.expect_status(200)["id"], menu["id"]);
}

async fn overlong_notes_are_cut_and_keep_their_link(app: App) {
    let report = app
        .import(format!(
            "URL,Slug,Comment\nexample.com,a,{}",
            "x".repeat(2500)
        ))
        .await;

    assert_eq!(app.find("a").await["notes"], "x".repeat(2000));
    assert_eq!(
        remarks(&report["notes"]),
        "2: Its notes are cut to 2000 characters."
    );
}

async fn an_export_that_does_not_explain_a_block_expires_nothing(app: App) {
    let admin = app.admin().await;
    app.create(json!({"url": "bad.example/1", "slug": "a"}))
        .await;
    // This is how 0.1.0 exports a link whose host is blocked.
    let export = |host: &str, status: &str| {
        format!(
            "short_url,url,status,bots,slug,expires_at,external_id,settings\n\
             https://short.example/a,https://{host}/1,{status},0,a,,,"
        )
    };
    admin
        .set_policy(json!({"blocked_hosts": ["bad.example"]}))
        .await;
    update(&app, export("good.example", "disabled")).await;
    assert_eq!(app.visit("a").await.location(), "https://good.example/1");

    admin.set_policy(json!({"blocked_hosts": []})).await;
    let report = update(&app, export("bad.example", "disabled")).await;
    assert!(report.to_string().contains("was blocked"), "{report}");
    assert_eq!(app.visit("a").await.location(), "https://good.example/1");

    update(&app, export("bad.example", "")).await;
    assert_eq!(app.visit("a").await.location(), "https://bad.example/1");
    update(&app, export("bad.example", "off")).await;
    assert_eq!(app.find("a").await["status"], "expired");
    update(&app, export("bad.example", "disabled")).await;
    assert_eq!(app.find("a").await["status"], "expired");
}
