//! A shared report shows only what its settings allow, to those who have its password, until it ends.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{Browser, Page, Server, Site, wait_until};

on_both_databases!(
    a_report_shows_titles_and_revenue_only_if_chosen,
    a_share_from_before_settings_shows_clicks_alone,
    a_password_and_an_end_close_a_report,
    two_people_change_a_report_without_undoing_each_other,
);

/// The query that names each subject which can be shared, and the page that then has its URL.
const SUBJECTS: [(&str, &str); 3] = [
    ("campaign=1", "/-/campaigns/1/report"),
    ("tag=client", "/-/stats?tag=client"),
    ("", "/-/stats"),
];

/// Starts a server with a campaign whose one link has a title, a tag, a click and a sale.
fn serve_a_sale(site: &Site) -> Server {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let client = server.browser();
    let call = |method: &str, route: &str, body: serde_json::Value| {
        let response = client.call_api(&key, method, &format!("/api/v1{route}"), &body.to_string());
        assert!(response.status < 300, "{response:?}");
    };
    let channels = json!([{"source": "wechat", "slug": "w"}]);
    call(
        "POST",
        "/campaigns",
        json!({
            "name": "Spring",
            "url": "example.com/hidden-place",
            "channels": channels,
            "track_conversions": true,
        }),
    );
    call(
        "PATCH",
        "/links/1",
        json!({"title": "Hidden note", "tags": ["client"]}),
    );
    let visit = client.get("/w");
    let click_id = visit.header("location").rsplit('=').next().unwrap();
    call(
        "POST",
        "/conversions",
        json!({"click_id": click_id, "event": "<b>order</b>", "amount": 123_456, "currency": "EUR"}),
    );
    wait_until("the click is counted", || site.clicks() == 1);
    server
}

/// Shares a subject, and returns the path of its report.
fn share(owner: &Browser, (query, page): (&str, &str)) -> String {
    assert_eq!(
        owner.post(&format!("/-/stats/share?{query}"), &[]).status,
        303
    );
    format!("/-/shared/{}", owner.get(page).between("/-/shared/", "\""))
}

fn open_settings(owner: &Browser, query: &str) -> OpenForm {
    OpenForm::at(owner, &format!("/-/stats/report?{query}"), "shows_revenue")
}

/// Returns the report as every metric shows it.
fn all_views(client: &Browser, path: &str) -> String {
    ["clicks", "conversions", "revenue"]
        .map(|metric| client.get(&format!("{path}?metric={metric}")).html)
        .concat()
}

async fn a_report_shows_titles_and_revenue_only_if_chosen(site: Site) {
    let server = serve_a_sale(&site);
    let owner = server.signed_in();
    let client = server.browser();
    for subject in SUBJECTS {
        let path = share(&owner, subject);
        let html = all_views(&client, &path);
        for shown in ["WeChat", "&lt;b&gt;order", "100.0%"] {
            assert!(html.contains(shown), "{subject:?} lacks {shown}");
        }
        for secret in [
            "hidden-place",
            "Hidden note",
            "1,234",
            "EUR",
            "<b>order",
            ".csv",
        ] {
            assert!(!html.contains(secret), "{subject:?} shows {secret}");
        }

        open_settings(&owner, subject.0)
            .fill(&[
                ("name", "For Acme"),
                ("shows_titles", "true"),
                ("shows_revenue", "true"),
            ])
            .save();
        let html = all_views(&client, &path);
        assert!(
            html.contains("For Acme")
                && html.contains("1,234.56 EUR")
                && !html.contains("hidden-place")
        );
        // A campaign's links go by their channels.
        assert_eq!(html.contains("Hidden note"), subject.0 != "campaign=1");
    }
}

async fn a_share_from_before_settings_shows_clicks_alone(site: Site) {
    let server = serve_a_sale(&site);
    let path = share(&server.signed_in(), SUBJECTS[1]);
    site.database
        .execute("UPDATE shares SET settings = NULL")
        .await;
    let client = server.browser();
    let html = all_views(&client, &path);
    for secret in [
        "WeChat",
        "wechat",
        "Spring",
        "spring",
        "order&lt;",
        "Conversions",
        "EUR",
        "Hidden note",
    ] {
        assert!(!html.contains(secret), "{secret}");
    }
    // A filter would tell whether a guess is right.
    for query in ["utm_source=guess", "campaign=2", "links=2"] {
        assert_eq!(
            client
                .get(&format!("{path}?{query}"))
                .between("class=\"figure\">", "<"),
            "1",
            "{query}"
        );
    }
}

async fn a_password_and_an_end_close_a_report(site: Site) {
    let server = serve_a_sale(&site);
    let owner = server.signed_in();
    let client = server.browser();
    let path = share(&owner, SUBJECTS[0]);
    let set = |name: &str, value: &str| open_settings(&owner, SUBJECTS[0].0).fill(&[(name, value)]);
    let unlock = |password: &str| client.post(&path, &[("password", password)]);
    let is_open = |page: Page| page.html.contains("Spring");

    set("password", "first secret").save();
    assert!(!is_open(client.get(&path)));
    unlock("a wrong guess").error_at("password");
    assert!(is_open(client.follow(&unlock("first secret"))));
    set("ends_at", "2999-01-01T00:00").save();
    assert!(
        is_open(client.get(&path)),
        "another setting leaves the password alone"
    );
    assert!(!is_open(server.browser().get(&path)));

    set("password", "second secret").save();
    assert!(
        !is_open(client.get(&path)),
        "a new password locks out who had the old"
    );
    set("remove_password", "true").save();
    assert!(is_open(server.browser().get(&path)));

    set("ends_at", "2020-01-01T00:00")
        .send()
        .error_at("ends_at");
    site.database
        .execute("UPDATE shares SET settings = REPLACE(settings, '2999', '2020')")
        .await;
    let ended = client.get(&path);
    assert!(ended.status == 404 && !is_open(ended));
}

async fn two_people_change_a_report_without_undoing_each_other(site: Site) {
    let server = serve_a_sale(&site);
    let owner = server.signed_in();
    let path = share(&owner, SUBJECTS[0]);
    let open = || open_settings(&owner, SUBJECTS[0].0);
    open().fill(&[("shows_revenue", "true")]).save();

    let [first, second, third] = [open(), open(), open()];
    first.fill(&[("shows_revenue", "")]).save();
    second.fill(&[("name", "For Acme")]).save();
    let html = server.browser().get(&path).html;
    assert!(html.contains("For Acme") && !html.contains("EUR"));
    assert_eq!(
        third.fill(&[("name", "Other")]).conflict_at("name").stored,
        "For Acme"
    );
}
