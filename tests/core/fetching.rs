//! Fetching the titles of destination pages, from sites that the tests serve on loopback.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect, Response};
use duan_core::clients::outbound::{Client, FetchError, OutboundPolicy};
use duan_core::links::{fetch_pages, site_icons};
use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8};
use image::ImageFormat;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    a_title_is_right_or_empty_and_never_holds_up_creation,
    a_fetched_title_is_replaced_by_the_next,
    a_sites_icon_is_kept_for_the_workspace_that_fetched_it,
);

const CHINESE_TITLE: &str = "春节促销：全场商品八折优惠，欢迎大家前来选购";

/// A page whose title needs unescaping and follows a decoy, and which has Open Graph tags.
const CARD_PAGE: &str = concat!(
    "<script>'<title>No</title>'</script>",
    "<TITLE>\n Tom &amp;\n <b>Jerry </TITLE>",
    "<meta property=og:title content=Card>",
    "<meta property=og:image content=/a.png>",
);

/// A page that names its encoding only in a `<meta>` tag.
const GBK_PAGE: &str = concat!(
    "<meta http-equiv=Content-Type content='text/html; charset=gb2312'>",
    "<title>春节</title>",
);

/// A page whose title cannot be read in the wrong encoding, and whose description can.
const MISLABELLED_PAGE: &str = "<title>春节</title><meta property=og:description content=Seen>";

/// A page that prefers an icon which cannot be decoded.
const ICON_PAGE: &str = "<link rel=icon href=icon.svg><link rel='Shortcut Icon' href=icon.ico>";

/// Serves the test site. An unknown path redirects to its query string, or else in a loop.
async fn serve_page(request: Request) -> Response {
    match request.uri().path() {
        "/shift-jis" => html_response(
            "text/html; charset=Shift_JIS",
            SHIFT_JIS,
            "<title>日本語</title>",
        ),
        "/gbk" => html_response("text/html", GBK, GBK_PAGE),
        "/unlabelled" => {
            html_response("text/html", GBK, &format!("<title>{CHINESE_TITLE}</title>"))
        }
        "/mislabelled" => html_response("text/html; charset=utf-8", GBK, MISLABELLED_PAGE),
        "/card" => html_response("text/html", UTF_8, CARD_PAGE),
        "/with-icon" => html_response("text/html", UTF_8, ICON_PAGE),
        "/icon.ico" => icon_file().into_response(),
        "/binary" => ([("content-type", "application/zip")], endless_body()).into_response(),
        "/endless" => endless_body().into_response(),
        "/silent" => std::future::pending().await,
        _ => Redirect::temporary(request.uri().query().unwrap_or("/round")).into_response(),
    }
}

/// Responds with `html` in `encoding`, whatever `content_type` claims.
fn html_response(content_type: &'static str, encoding: &'static Encoding, html: &str) -> Response {
    let (bytes, _, _) = encoding.encode(html);
    ([("content-type", content_type)], bytes.into_owned()).into_response()
}

fn icon_file() -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbaImage::new(64, 64);
    pixels.write_to(&mut file, ImageFormat::Ico).unwrap();
    file.into_inner()
}

/// Returns an endless body of NUL bytes.
fn endless_body() -> Body {
    let chunk: Result<&[u8], Infallible> = Ok(&[0; 4096]);
    Body::from_stream(futures_util::stream::repeat(chunk))
}

/// A running test site.
struct Site {
    origin: String,
    requests: Arc<AtomicUsize>,
}

impl Site {
    /// Serves the test pages on a free port of `ip_address`.
    async fn start(ip_address: &str) -> Self {
        let listener = TcpListener::bind((ip_address, 0)).await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        let router = Router::new().fallback(move |request| {
            counter.fetch_add(1, Ordering::SeqCst);
            serve_page(request)
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { origin, requests }
    }

    fn request_count(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

/// Polls the link until `field` has the expected value. The caller sets the timeout.
async fn wait_for_field(app: &App, link: &Value, field: &str, expected: &Value) {
    while app.get(&link_route(link)).await[field] != *expected {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Returns an outbound policy that allows 127.0.0.1, but no other private or loopback IP address.
fn allow_only_127_0_0_1() -> OutboundPolicy {
    OutboundPolicy::Public {
        extra_networks: vec!["127.0.0.1/32".parse().unwrap()],
    }
}

async fn a_title_is_right_or_empty_and_never_holds_up_creation(app: App) {
    let app = app.with_outbound_requests().await;
    let origin = Site::start("127.0.0.1").await.origin;
    let not_fetched = app
        .create(json!({"url": format!("{origin}/card?unasked")}))
        .await;
    let with_own_title = app
        .create(json!({"url": format!("{origin}/card"), "title": "Mine", "fetch_title": true}))
        .await;
    let fetching = |path: &str| json!({"url": format!("{origin}/{path}"), "fetch_title": true});
    // These come first in the queue, and must hold up no other.
    for path in ["silent", "binary", "endless", "round"] {
        app.create(fetching(path)).await;
    }
    let mislabelled = app.create(fetching("mislabelled")).await;
    let mut expected_titles = Vec::new();
    for (path, title) in [
        ("shift-jis", json!("日本語")),
        ("gbk", json!("春节")),
        ("unlabelled", json!(CHINESE_TITLE)),
        ("moved?/card", json!("Tom & <b>Jerry")),
    ] {
        let link = app.create(fetching(path)).await;
        expected_titles.push((link, title));
    }
    // The fetching task starts only here, so creating the links cannot have waited for it.
    tokio::spawn(fetch_pages(app.duan.clone()));
    let card = json!({"title": "Card", "description": null, "image": format!("{origin}/a.png")});
    let all_arrive = async {
        for (link, title) in expected_titles.iter().rev() {
            wait_for_field(&app, link, "title", title).await;
        }
        // The card shows that the page was fetched, which must leave the user's own title alone.
        wait_for_field(&app, &with_own_title, "fetched_preview", &card).await;
        wait_for_field(&app, &with_own_title, "title", &json!("Mine")).await;
        let untitled = json!({"title": null, "description": "Seen", "image": null});
        wait_for_field(&app, &mislabelled, "fetched_preview", &untitled).await;
        assert_eq!(
            app.get(&link_route(&mislabelled)).await["title"],
            Value::Null
        );
    };
    tokio::time::timeout(Duration::from_secs(60), all_arrive)
        .await
        .unwrap();
    assert_eq!(
        app.get(&link_route(&not_fetched)).await["title"],
        Value::Null
    );
    assert_eq!(app.slugs("q=jerry").await.len(), 1);
    // A fetched title does not keep a link from being reused.
    app.api_request("POST", "/links", json!({"url": format!("{origin}/gbk")}))
        .await
        .expect_status(200);
}

async fn a_fetched_title_is_replaced_by_the_next(app: App) {
    let app = app.with_outbound_requests().await;
    tokio::spawn(fetch_pages(app.duan.clone()));
    let origin = Site::start("127.0.0.1").await.origin;
    let fetching = |path: &str| json!({"url": format!("{origin}/{path}"), "fetch_title": true});
    let steps = async {
        let link = app.create(fetching("gbk")).await;
        wait_for_field(&app, &link, "title", &json!("春节")).await;
        app.edit(&link, fetching("shift-jis")).await;
        wait_for_field(&app, &link, "title", &json!("日本語")).await;

        app.edit(&link, json!({"title": "Mine"})).await;
        app.edit(&link, fetching("gbk")).await;
        let card = json!({"title": "春节", "description": null, "image": null});
        wait_for_field(&app, &link, "fetched_preview", &card).await;
        assert_eq!(app.get(&link_route(&link)).await["title"], "Mine");
    };
    tokio::time::timeout(Duration::from_secs(60), steps)
        .await
        .unwrap();
}

async fn a_sites_icon_is_kept_for_the_workspace_that_fetched_it(app: App) {
    let app = app.with_outbound_requests().await;
    tokio::spawn(fetch_pages(app.duan.clone()));
    let origin = Site::start("127.0.0.1").await.origin;
    app.create(json!({"url": format!("{origin}/with-icon"), "fetch_title": true}))
        .await;
    let arrival = async {
        loop {
            match site_icons::find(&app.duan, app.user.actor(), "127.0.0.1").await {
                Ok(icon) => return icon,
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    let icon = tokio::time::timeout(Duration::from_secs(60), arrival)
        .await
        .unwrap();

    let pixels = image::load_from_memory_with_format(&icon.data, ImageFormat::Png).unwrap();
    assert_eq!(pixels.width(), 40);
    let stranger = app.stranger().await.user.actor();
    assert!(
        site_icons::find(&app.duan, stranger, "127.0.0.1")
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_download_ends_at_a_wrong_type_a_loop_or_its_limit() {
    let origin = Site::start("127.0.0.1").await.origin;
    let client = Client::new(allow_only_127_0_0_1());
    let get = async |path| client.get(&format!("{origin}/{path}"), "html", 100).await;

    assert!(matches!(get("binary").await, Err(FetchError::WrongType)));
    assert!(get("round").await.is_err());
    assert_eq!(get("endless").await.unwrap().body.len(), 100);
}

#[tokio::test]
async fn no_request_reaches_an_ip_address_that_is_not_allowed() {
    let allowed = Site::start("127.0.0.1").await;
    let forbidden = Site::start("127.0.0.2").await;
    let max_bytes = 100;
    let client = Client::new(allow_only_127_0_0_1());
    let allowed_url = format!("{}/moved?/card", allowed.origin);
    assert!(client.get(&allowed_url, "html", max_bytes).await.is_ok());

    let forbidden_url = format!("{}/card", forbidden.origin);
    let redirecting_url = format!("{}/moved?{forbidden_url}", allowed.origin);
    for url in [forbidden_url, redirecting_url] {
        assert!(client.get(&url, "html", max_bytes).await.is_err());
    }

    // A host name that resolves to a forbidden IP address is refused too.
    let named = Site::start("127.0.0.1").await;
    let named_url = format!("{}/card", named.origin.replace("127.0.0.1", "localhost"));
    let only_public = OutboundPolicy::Public {
        extra_networks: Vec::new(),
    };
    for policy in [OutboundPolicy::Off, only_public] {
        let client = Client::new(policy);
        assert!(client.get(&named_url, "html", max_bytes).await.is_err());
    }
    assert_eq!(forbidden.request_count(), 0);
    assert_eq!(named.request_count(), 0);
}
