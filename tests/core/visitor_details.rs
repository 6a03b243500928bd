//! What a click records about its visitor: browser or bot from the user agent, and the location.

use std::fs;

use duan_core::model::clicks::Agent;

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, ranking, read_test_data, test_data_path};

on_both_databases!(
    #[ignore = "needs DUAN_TEST_DATA"]
    places_are_those_of_the_geoip_file,
    #[ignore = "needs DUAN_TEST_DATA"]
    a_geoip_file_is_read_again_and_may_be_missing_or_corrupt,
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
            assert_eq!(stats["countries"][0]["name"], country, "{row}");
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
    // Each step replaces the file and adds one visit from Great Britain. A file that cannot be
    // opened leaves the one before it in use.
    for (content, countries) in [
        (None, "unknown 1"),
        (Some(&b"not a database"[..]), "unknown 2"),
        (Some(&good), "unknown 2, GB 1"),
        (Some(&good[..1000]), "GB 2, unknown 2"),
        (Some(&half_overwritten), "unknown 3, GB 2"),
    ] {
        if let Some(bytes) = content {
            fs::write(&path, bytes).unwrap();
        }
        let headers = [("x-forwarded-for", "81.2.69.142")];
        assert_eq!(app.visit_with("/a", &headers).await.status, 302);
        assert_eq!(ranking(&app.stats(&link, "").await["countries"]), countries);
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
