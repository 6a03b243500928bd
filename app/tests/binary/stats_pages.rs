//! The statistics pages, and the secret URL that shares them with someone who has no account.

use crate::support::database::on_both_databases;
use crate::support::{OWNER, PASSWORD, Site, wait_until};

on_both_databases!(
    a_shared_url_reveals_nothing_else_and_can_be_revoked,
    what_visitors_send_stays_text,
    a_long_list_ends_with_the_rest,
    a_mistyped_range_is_shown_at_its_field,
);

async fn a_shared_url_reveals_nothing_else_and_can_be_revoked(site: Site) {
    let server = site.add_owner().add_link("unshared").serve(&[]);
    let owner = server.signed_in();
    let client = server.browser();
    let fields = [
        ("url", "example.com/hidden-place"),
        ("slug", "poster"),
        ("title", "Hidden note"),
        ("tags", "client, hidden-tag"),
    ];
    owner.submit("/-/links", &fields);
    for path in ["/poster", "/poster", "/unshared"] {
        client.get(path);
    }
    wait_until("the clicks are counted", || site.clicks() == 3);

    for (stats_path, query) in [("/-/links/2/stats", ""), ("/-/stats", "?tag=client")] {
        let sharing = owner.post(&format!("{stats_path}/share{query}"), &[]);
        let page = owner.get(sharing.header("location").trim_end_matches("#sharing"));
        let shared_url = format!("/-/shared/{}", page.between("/-/shared/", "\""));
        let shared = client.get(&format!("{shared_url}?tag=&period=all"));
        assert_eq!(shared.between("class=\"figure\">", "<"), "2");
        assert_eq!(shared.header("x-robots-tag"), "noindex");
        let narrowed = client.get(&format!(
            "{shared_url}?from=2020-01-01T10:00:00Z&to=2020-01-01T10:00:01Z"
        ));
        assert_eq!(
            [narrowed.value("from"), narrowed.value("to")],
            ["2020-01-01"; 2]
        );
        owner.submit(
            "/-/settings",
            &[("language", ""), ("time_zone", "Asia/Kathmandu")],
        );
        assert!(
            client
                .get(&shared_url)
                .html
                .contains("Times are in Asia/Kathmandu")
        );
        for secret in [
            "hidden-place",
            "Hidden note",
            "hidden-tag",
            "unshared",
            OWNER,
            "/-/links",
            ".csv",
        ] {
            assert!(!shared.html.contains(secret), "{secret}");
        }
        assert_eq!(
            client
                .post(&format!("{stats_path}/unshare{query}"), &[])
                .header("location"),
            "/-/login"
        );
        assert_eq!(client.get(&shared_url).status, 200);
        owner.post(&format!("{stats_path}/unshare{query}"), &[]);
        assert_eq!(client.get(&shared_url).status, 404);
    }

    site.output("user add stranger@example.com --password-stdin");
    client.sign_in("stranger@example.com", PASSWORD);
    for part in ["share", "unshare", "erase"] {
        assert_eq!(
            client.post(&format!("/-/links/2/stats/{part}"), &[]).status,
            404
        );
    }
    for part in ["live", "clicks.csv"] {
        assert_eq!(client.get(&format!("/-/links/2/stats/{part}")).status, 404);
    }
    assert!(
        owner
            .submit("/-/links/2/stats/erase", &[])
            .html
            .contains("The statistics are erased.")
    );
    assert_eq!(site.clicks(), 1);
}

async fn what_visitors_send_stays_text(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let owner = server.signed_in();
    owner.send("GET", "/a", &[("user-agent", "a<marquee>bot")], "");
    wait_until("the visit is counted", || {
        owner
            .get("/-/links/1?metric=bots")
            .html
            .contains("a&lt;marquee&gt;bot")
    });
    for path in [
        "/-/links/1?metric=bots",
        "/-/stats?bot=a%3Cmarquee%3Ebot",
        "/-/stats?tag=%3Cmarquee%3E",
    ] {
        let page = owner.get(path);
        assert!(
            page.status == 200 && !page.html.contains("<marquee"),
            "{path}"
        );
    }
    assert!(
        owner
            .get("/-/stats/bot_names.csv")
            .html
            .starts_with("\u{FEFF}bot,visits\r\n")
    );
}

async fn a_mistyped_range_is_shown_at_its_field(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let page = server
        .signed_in()
        .get("/-/links/1?country=DE&from=2030-01-02&to=2030-01-01");
    assert!(page.error_at("to").contains("ends before it starts"));
    assert_eq!(
        (page.value("from"), page.value("country")),
        ("2030-01-02", "DE")
    );
}

async fn a_long_list_ends_with_the_rest(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let visitor = server.browser();
    for number in 0..42 {
        let referrer = format!("https://site{number}.example/");
        visitor.send("GET", "/a", &[("referer", &referrer)], "");
    }
    wait_until("the clicks are counted", || site.clicks() == 42);
    let page = server.signed_in().get("/-/stats");
    let panel = page.between("id=\"referrers\"", "</section>");
    let (_, last_row) = panel.rsplit_once("<li>").unwrap();
    assert!(
        last_row.contains("Other") && last_row.contains(">12<"),
        "{last_row}"
    );
}
