//! Importing the exports of other link shorteners. `import_counts` returns an import's counts of
//! links as `[created, unchanged, refused]`.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, gzip, import_counts, ranking, read_test_data, start, text};

on_both_databases!(
    each_source_is_recognised_and_read,
    #[ignore = "needs DUAN_TEST_DATA"]
    a_real_yourls_dump_resolves_with_its_history,
    #[ignore = "needs DUAN_TEST_DATA"]
    real_kutt_and_chhoto_lists_resolve,
    a_newer_dump_adds_only_what_is_new
);

/// A response of Shlink's API that lists one link.
const SHLINK_JSON: &str = r#"{"shortUrls": {
    "data": [{
        "shortCode": "s2",
        "longUrl": "https://example.com/",
        "dateCreated": "2024-03-02T00:00:00+00:00",
        "tags": ["a"],
        "meta": {"validSince": "2024-03-02T00:00:00+00:00", "validUntil": null, "maxVisits": 50},
        "visitsSummary": {"total": 9, "nonBots": 7, "bots": 2}
    }],
    "pagination": {"currentPage": 1}
}}"#;

/// An export of Sink with one link. Its times are Unix seconds.
const SINK_JSON: &str = r#"{"links": [{
    "url": "https://example.com/",
    "slug": "k1",
    "createdAt": 1709337600,
    "updatedAt": 1709337600,
    "expiration": 1893456000
}]}"#;

/// A response of Bitly's API that lists one link, which also has a custom slug.
const BITLY_JSON: &str = r#"{"links": [{
    "link": "https://bit.test/b3",
    "long_url": "https://example.com/",
    "custom_bitlinks": ["https://go.test/own"],
    "created_at": "2024-03-02T00:00:00+0000"
}]}"#;

async fn each_source_is_recognised_and_read(app: App) {
    let day = "2024-03-02T00:00:00Z";
    let sources = [
        (
            "yourls",
            "keyword,url,title,timestamp,ip,clicks\n\
             y1,https://example.com/,T,2024-03-02 00:00:00,192.0.2.1,5",
            json!({"slug": "y1", "title": "T", "created_at": day, "clicks": 5}),
        ),
        (
            "yourls",
            "source,target,hits\n/y2/,https://example.com/,6",
            json!({"slug": "y2", "clicks": 6}),
        ),
        (
            "sheet",
            "https://example.com/,y3,T\nhttps://example.com/,y4",
            json!({"slug": "y3", "title": "T"}),
        ),
        (
            "shlink",
            "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n\
             2024-03-02T01:00:00+01:00,,%E6%98%A5,https://s.test/%E6%98%A5,\
             https://example.com/,,a|b,7",
            json!({"slug": "春", "tags": ["a", "b"], "created_at": day, "clicks": 7}),
        ),
        (
            "shlink",
            SHLINK_JSON,
            json!({"slug": "s2", "starts_at": day, "max_clicks": 50, "clicks": 7, "bots": 2}),
        ),
        (
            "dub",
            "Short link,Destination URL,Clicks,Created at,Tags,Title\n\
             https://dub.test/d1,https://example.com/,8,2024-03-02T00:00:00.000Z,\"a, b c\",'=1+1",
            json!({"slug": "d1", "tags": ["a", "b c"], "title": "=1+1", "clicks": 8}),
        ),
        (
            "sink",
            SINK_JSON,
            json!({"slug": "k1", "created_at": day, "expires_at": "2030-01-01T00:00:00Z"}),
        ),
        (
            "bitly",
            "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n\
             bit.test/3aB,bit.test/Sale,03/02/2024,T,https://example.com/,\"1,204\",Active",
            json!({"slug": "Sale", "aliases": ["3aB"], "created_at": day, "clicks": 1204}),
        ),
        (
            "bitly",
            "Bitlink,Custom Bitlink,Long URL,Engagements Max History (1/1/20 - 1/1/24)\n\
             https://bit.test/b2,,https://example.com/,3",
            json!({"slug": "b2", "aliases": [], "clicks": 3}),
        ),
        (
            "bitly",
            BITLY_JSON,
            json!({"slug": "own", "aliases": ["b3"], "created_at": day}),
        ),
        (
            "rebrandly",
            "slashtag,destination,shortUrl,createdAt\n\
             r1,https://example.com/,rb.test/r1,2024-03-02",
            json!({"slug": "r1", "created_at": day}),
        ),
        (
            "short.io",
            "shortURL,originalURL,path,title,clicks,createdAt\n\
             https://io.test/i1,https://example.com/,i1,T,4,2024-03-02",
            json!({"slug": "i1", "clicks": 4}),
        ),
        (
            "sheet",
            "长网址,短码,标题\nhttps://example.com/,菜单,春节",
            json!({"slug": "菜单", "title": "春节"}),
        ),
    ];
    for (source, file, expected) in sources {
        let report = app.import(file).await;
        assert_eq!(text(&report["source"]), source, "{file}");
        assert_eq!(report["failed"], json!([]), "{file}");
        let link = app.find(text(&expected["slug"])).await;
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(link[name], *value, "{file}");
        }
        assert_eq!(
            app.visit(text(&expected["slug"])).await.location(),
            "https://example.com/"
        );
        let [created, _, _] = import_counts(&report);
        assert_eq!(
            import_counts(&app.import(file).await),
            [0, created, 0],
            "{file}"
        );
    }
    assert_eq!(app.visit("3aB").await.location(), "https://example.com/");
}

async fn a_real_yourls_dump_resolves_with_its_history(app: App) {
    let dump = read_test_data("exports/yourls-dump.sql");
    let app = app.admin().await;
    let report = app.import(&dump).await;
    assert_eq!(import_counts(&report), [34, 0, 0], "{report}");
    assert_eq!(report["clicks"], 60, "{report}");
    let before = app.fields_by_slug("url title clicks bots created_at").await;
    let url_column = 0;
    let title_column = 1;
    assert_eq!(
        before["Promo"],
        json!([
            "https://example.com/upper",
            "Differs from promo only by case",
            1234,
            0,
            "2019-03-04T05:06:07Z"
        ])
    );
    assert_eq!(before["back"][title_column], r"C:\path\new \ end\");
    assert_eq!(
        before["tuple"][title_column],
        "looks like SQL'),('x','y'); -- /* c */"
    );
    assert_eq!(before["null"][title_column], "NULL");
    assert_eq!(before["spring-sale"][title_column], Value::Null);
    let promo = app.stats(&app.find("promo").await, "").await;
    assert_eq!(
        promo["clicks"].as_i64().unwrap() + promo["bots"].as_i64().unwrap(),
        26
    );
    assert!(
        promo["bots"] != 0 && ranking(&promo["referrers"]).contains("news.example.org"),
        "{promo}"
    );
    assert!(app.find("port").await["import_note"].is_string());
    assert!(app.find("promo").await["import_note"].is_null());

    let again = app.import(gzip(dump.as_bytes())).await;
    assert_eq!(import_counts(&again), [0, 34, 0]);
    assert_eq!(again["clicks"], 0);
    assert_eq!(
        app.fields_by_slug("url title clicks bots created_at").await,
        before
    );
    for (slug, row) in before.as_object().unwrap() {
        assert_eq!(app.visit(slug).await.location(), row[url_column]);
    }
    for (slug, url) in [
        ("promo", "https://example.com/promo"),
        ("port", "https://user:pw@example.com:8443/x"),
        ("ftp", "ftp://files.example.com/a.zip"),
        ("plus", "https://example.com/s?q=a+b%2Bc"),
        ("007", "https://example.com/zeros"),
    ] {
        assert_eq!(before[slug][url_column], url);
    }
}

async fn real_kutt_and_chhoto_lists_resolve(app: App) {
    let app = app.admin().await;
    let other = start(app.database.engine).await.admin().await;
    for (app, name, rows_pointer, slug_field, url_field) in [
        (&app, "kutt", "/data", "address", "target"),
        (&other, "chhoto", "", "shortlink", "longlink"),
    ] {
        app.set_time("2026-12-25T05:30:00Z");
        let file = read_test_data(&format!("exports/{name}-list.json"));
        let report = app.import(&file).await;
        let original = serde_json::from_str::<Value>(&file).unwrap();
        let rows = original.pointer(rows_pointer).unwrap().as_array().unwrap();
        assert_eq!(text(&report["source"]), name, "{report}");
        assert_eq!(
            import_counts(&report),
            [rows.len() as i64, 0, 0],
            "{report}"
        );
        for row in rows {
            let response = app.visit(text(&row[slug_field])).await;
            if row["password"] == true {
                assert_eq!(response.status, 410);
            } else {
                assert_eq!(
                    response.location(),
                    url::Url::parse(text(&row[url_field])).unwrap().as_str()
                );
            }
        }
    }
    // Kutt's list leaves passwords out, so such a link is disabled until its password is edited.
    let password_protected = app.find("edge-pw").await;
    assert_eq!(password_protected["status"], "disabled");
    assert_eq!(
        app.edit(&password_protected, json!({"title": "Still"}))
            .await["status"],
        "disabled"
    );
    assert_eq!(
        app.edit(&password_protected, json!({"password": null}))
            .await["status"],
        "active"
    );
}

/// Builds a YOURLS dump with the link `a`, whose counter is `clicks` and whose click log has one
/// entry for each user agent. `more_links` is appended to the `VALUES` of the links table.
fn yourls_dump(clicks: i64, agents: &[&str], more_links: &str) -> String {
    let mut log = String::new();
    for (id, agent) in (1..).zip(agents) {
        log += &format!(
            "INSERT INTO `s_log` \
             VALUES ({id},'2024-03-0{id} 10:00:00','a','direct','{agent}','192.0.2.1','DE');\n"
        );
    }
    format!(
        "{log}INSERT INTO s_url (url, keyword, clicks) \
         VALUES ('https://example.com/', 'a', {clicks}){more_links};"
    )
}

async fn a_newer_dump_adds_only_what_is_new(app: App) {
    app.import(yourls_dump(10, &[BROWSER, "Twitterbot/1.0"], ""))
        .await;
    let link = app.find("a").await;
    let stats = app.stats(&link, "interval=month").await;
    // Of the counter's 10 visits, the log dates one person and one bot. The other 8 have no date.
    assert_eq!(stats["clicks"], 9);
    assert_eq!(stats["bots"], 1);
    assert_eq!(stats["imported_clicks"], 8);
    let series = stats["series"].as_array().unwrap();
    let dated_clicks: i64 = series
        .iter()
        .map(|point| point["clicks"].as_i64().unwrap())
        .sum();
    assert_eq!(dated_clicks, 1);
    let march = app
        .stats(&link, "from=2024-03-01T00:00:00Z&to=2024-04-01T00:00:00Z")
        .await;
    assert_eq!(march["clicks"], 1);
    assert_eq!(ranking(&march["countries"]), "DE 1");

    app.visit("a").await;
    let newer = yourls_dump(
        13,
        &[BROWSER, "Twitterbot/1.0", BROWSER],
        ", ('https://example.com/b', 'b', 2)",
    );
    let report = app.import(&newer).await;
    assert_eq!(import_counts(&report), [1, 1, 0]);
    assert_eq!(report["clicks"], 1);
    assert_eq!(app.counts(&link).await, (13, 1));
    app.import(yourls_dump(10, &[BROWSER, "Twitterbot/1.0"], ""))
        .await;
    app.import(&newer).await;
    assert_eq!(app.counts(&link).await, (13, 1));
    assert_eq!(app.get("/stats").await["clicks"], 15);
}
