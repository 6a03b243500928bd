//! What a click records about its visitor: browser or bot from the user agent, and the location.

use std::fs;

use duan_core::model::clicks::Agent;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, ranking, read_test_data, test_data_path};

on_both_databases!(
    #[ignore = "needs DUAN_TEST_DATA"]
    places_are_those_of_the_geoip_file,
    #[ignore = "needs DUAN_TEST_DATA"]
    a_geoip_file_is_read_again_and_may_be_missing_or_corrupt,
    countries_need_no_set_up,
    a_flat_geoip_file_works_and_one_of_unknown_shape_is_reported,
    only_a_trusted_proxy_names_the_country,
);

/// Returns the fraction of these user agents that are classified as bots.
fn share_of_bots<'a>(agents: impl Iterator<Item = &'a str>) -> f64 {
    let verdicts: Vec<bool> = agents
        .map(|agent| matches!(Agent::classify(agent), Agent::Bot { .. }))
        .collect();
    verdicts.iter().filter(|is_bot| **is_bot).count() as f64 / verdicts.len() as f64
}

#[test]
#[ignore = "needs DUAN_TEST_DATA"]
fn known_bots_and_known_browsers_are_told_apart() {
    let bots = read_test_data("bots.txt");
    let people = read_test_data("people.tsv");
    let caught = share_of_bots(bots.lines());
    let mistaken = share_of_bots(
        people
            .lines()
            .skip(1)
            .map(|row| row.split('\t').next().unwrap()),
    );
    println!(
        "taken for bots: {:.1}% of bots, {:.1}% of people",
        100.0 * caught,
        100.0 * mistaken
    );
    assert!(caught >= 0.97 && mistaken <= 0.02);
}

#[test]
fn in_app_browsers_are_people_named_by_their_app() {
    for (ending, app) in [
        (
            "MicroMessenger/8.0.50(0x18003237) NetType/WIFI Language/zh_CN",
            "WeChat",
        ),
        ("Weibo (iPhone15,2__weibo__14.6.0__iphone__os18.0)", "Weibo"),
        ("QQ/9.0.75.614 V1_IPH_SQ_9.0.75_1_APP_A", "QQ"),
        ("aweme_30.8.0 JsSdk/2.0 ByteLocale/zh", "Douyin"),
        (
            "musical_ly_35.5.0 JsSdk/2.0 BytedanceWebview/d8a21c6",
            "TikTok",
        ),
        (
            "Instagram 340.0.2.25.93 (iPhone15,2; iOS 18_0; en_US)",
            "Instagram",
        ),
        (
            "[FBAN/FBIOS;FBAV/470.0.0.40.97;FBDV/iPhone15,2]",
            "Facebook",
        ),
        ("[LinkedInApp]/9.30.1", "LinkedIn"),
        ("Line/14.10.0", "Line"),
    ] {
        let expected = Agent::Person {
            device: "mobile",
            browser: app,
            system: "iOS",
            is_app: true,
        };
        assert_eq!(Agent::classify(&format!("{IPHONE} {ending}")), expected);
    }
}

#[test]
fn bots_are_named_without_their_version() {
    for (agent, name) in [
        (
            "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
            "Googlebot",
        ),
        (
            &format!("{IPHONE} facebookexternalhit/1.1 Facebot Twitterbot/1.0"),
            "iMessage",
        ),
        (
            "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
            "Slackbot-LinkExpanding",
        ),
        ("WhatsApp/2.23.20.0 A", "WhatsApp"),
        ("", "unknown"),
    ] {
        assert_eq!(
            Agent::classify(agent),
            Agent::Bot {
                name: name.to_owned()
            }
        );
    }
}

async fn places_are_those_of_the_geoip_file(app: App) {
    // These are columns of the expected data. It also has a column of countries for each file.
    const IP_ADDRESS_COLUMN: usize = 0;
    const CITY_COLUMN: usize = 3;
    let expected = read_test_data("geoip-expected.tsv");
    let without_file = app.behind_a_proxy(|_| ()).await;
    for (file, country_column, has_cities) in [
        ("GeoLite2-City-Test.mmdb", 2, true),
        ("GeoLite2-Country-Test.mmdb", 6, false),
    ] {
        let app = app
            .behind_a_proxy(|config| config.geoip = Some(test_data_path(file)))
            .await;
        for (index, row) in expected.lines().skip(1).enumerate() {
            let cells: Vec<&str> = row
                .split('\t')
                .map(|cell| if cell.is_empty() { "unknown" } else { cell })
                .collect();
            let slug = format!("{country_column}-{index}");
            let link = app.create_link(&slug).await;
            let headers = [("x-forwarded-for", cells[IP_ADDRESS_COLUMN])];
            app.visit_with(&format!("/{slug}"), &headers).await;
            let stats = app.stats(&link, "").await;
            let country = cells[country_column];
            let city = if has_cities {
                cells[CITY_COLUMN]
            } else {
                "unknown"
            };
            if country == "unknown" {
                // Where the file knows nothing, the answer is that of a server without it.
                without_file.visit_with(&format!("/{slug}"), &headers).await;
                let countries = &without_file.stats(&link, "").await["countries"];
                assert_eq!(countries[0]["clicks"], 2, "{row}");
            } else {
                assert_eq!(stats["countries"][0]["name"], country, "{row}");
            }
            assert_eq!(stats["cities"][0]["name"], city, "{row}");
        }
    }
}

async fn a_geoip_file_is_read_again_and_may_be_missing_or_corrupt(app: App) {
    let good = fs::read(test_data_path("GeoLite2-City-Test.mmdb")).unwrap();
    let path = app.database.folder.path().join("places.mmdb");
    let app = app
        .behind_a_proxy(|config| config.geoip = Some(path.clone()))
        .await;
    let link = app.create_link("a").await;
    let half_overwritten = [&vec![0xFF; good.len() / 2], &good[good.len() / 2..], b" "].concat();
    // Each step replaces the file and adds one visit from London. A file that cannot be used leaves
    // the one before it in use.
    for (content, cities) in [
        (None, "unknown 1"),
        (Some(&b"not a database"[..]), "unknown 2"),
        (Some(&good), "unknown 2, London 1"),
        (Some(&good[..1000]), "London 2, unknown 2"),
        (Some(&half_overwritten), "London 3, unknown 2"),
    ] {
        if let Some(bytes) = content {
            fs::write(&path, bytes).unwrap();
        }
        let headers = [("x-forwarded-for", "81.2.69.142")];
        assert_eq!(app.visit_with("/a", &headers).await.status, 302);
        assert_eq!(ranking(&app.stats(&link, "").await["cities"]), cities);
    }
}

async fn only_a_trusted_proxy_names_the_country(app: App) {
    let link = app.create_link("a").await;
    let exposed = app
        .other_node(|config| config.country_header = "cf-ipcountry".parse().ok())
        .await;
    let proxied = exposed.behind_a_proxy(|_| ()).await;
    for (node, country) in [
        (&proxied, "de"),
        (&proxied, "XX"),
        (&proxied, "Germany"),
        (&exposed, "FR"),
    ] {
        node.visit_with("/a", &[("cf-ipcountry", country)]).await;
        node.count_clicks().await;
    }
    assert_eq!(
        ranking(&app.stats(&link, "").await["countries"]),
        "unknown 3, DE 1"
    );
}

async fn countries_need_no_set_up(app: App) {
    let app = app
        .behind_a_proxy(|config| config.country_header = "cf-ipcountry".parse().ok())
        .await;
    let rules = json!([{"when": {"country": ["DE"]}, "url": "example.com/de"}]);
    let link = app
        .create(json!({"url": "example.com/all", "slug": "a", "rules": rules}))
        .await;
    // These are the networks of a university in Munich and of one in Tokyo.
    for (address, header, page) in [
        ("129.187.1.1", "", "de"),
        ("::ffff:129.187.1.1", "XX", "de"),
        ("2001:4ca0::1", "", "de"),
        ("129.187.1.1", "FR", "all"),
        ("133.11.1.1", "", "all"),
        ("10.0.0.1", "", "all"),
        ("0.0.0.1", "", "all"),
    ] {
        let visit = app
            .visit_with(
                "/a",
                &[("x-forwarded-for", address), ("cf-ipcountry", header)],
            )
            .await;
        assert_eq!(
            visit.location(),
            format!("https://example.com/{page}"),
            "{address}"
        );
    }
    assert_eq!(
        ranking(&app.stats(&link, "").await["countries"]),
        "DE 3, unknown 2, FR 1, JP 1"
    );
}

/// Builds an .mmdb file that has one record, of these texts, for the lower half of IPv4.
fn flat_geoip_file(database_type: &str, record: &[(&str, &str)]) -> Vec<u8> {
    // A value's first byte has its type in the upper three bits, and its length in the others.
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |entries: Vec<(&str, Vec<u8>)>| {
        let mut bytes = vec![0xE0 | entries.len() as u8];
        for (key, value) in entries {
            bytes.extend(text(key));
            bytes.extend(value);
        }
        bytes
    };
    let metadata = map(vec![
        ("node_count", vec![0xC1, 1]),
        ("record_size", vec![0xA1, 24]),
        ("ip_version", vec![0xA1, 4]),
        ("binary_format_major_version", vec![0xA1, 2]),
        ("binary_format_minor_version", vec![0xA0]),
        ("build_epoch", vec![0x01, 0x02, 1]),
        ("database_type", text(database_type)),
        ("languages", vec![0x00, 0x04]),
        ("description", map(Vec::new())),
    ]);
    // The only node's left branch points at the record, and its right one at nothing.
    let tree = [0, 0, 17, 0, 0, 1];
    let data = map(record
        .iter()
        .map(|(key, value)| (*key, text(value)))
        .collect());
    [
        &tree[..],
        &[0; 16],
        &data,
        b"\xAB\xCD\xEFMaxMind.com",
        &metadata,
    ]
    .concat()
}

async fn a_flat_geoip_file_works_and_one_of_unknown_shape_is_reported(app: App) {
    for (slug, record, country, city) in [
        (
            "code",
            &[("country_code", "NZ"), ("city", "")][..],
            "NZ",
            "unknown",
        ),
        (
            "named",
            &[("country", "New Zealand"), ("country_code", "NZ")],
            "NZ",
            "unknown",
        ),
        (
            "DBIP-city",
            &[("country", "NZ"), ("city", "Nelson")],
            "NZ",
            "Nelson",
        ),
        (
            "networks",
            &[("organization", "Example")],
            "unknown",
            "unknown",
        ),
    ] {
        let path = app.database.folder.path().join("places.mmdb");
        fs::write(&path, flat_geoip_file(slug, record)).unwrap();
        let node = app.other_node(|config| config.geoip = Some(path)).await;
        let link = node.create_link(slug).await;
        node.visit(slug).await;
        let stats = node.stats(&link, "").await;
        assert_eq!(stats["countries"][0]["name"], country, "{slug}");
        assert_eq!(stats["cities"][0]["name"], city, "{slug}");
        let geoip = &node.duan.clicks.geoip;
        assert_eq!(
            geoip
                .error()
                .is_some_and(|error| error.contains("name no country")),
            country == "unknown",
            "{slug}"
        );
        assert_eq!(geoip.is_from_db_ip(), slug.starts_with("DBIP"));
    }
}
