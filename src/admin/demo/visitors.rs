//! Makes up the visitor behind a demo click: their location, device, browser and referrer.
//!
//! Each table lists its most frequent entry first.

use fastrand::Rng;

use crate::clicks::enrich::source_name;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::click::{DIRECT, bot_values};
use crate::model::clicks::visitors::VisitorId;
use crate::model::links::LinkId;

struct Place {
    country: &'static str,
    language: &'static str,
    cities: [&'static str; 3],
}

const fn place(country: &'static str, language: &'static str, cities: [&'static str; 3]) -> Place {
    Place {
        country,
        language,
        cities,
    }
}

struct Client {
    device: &'static str,
    browser: &'static str,
    system: &'static str,
}

const fn client(device: &'static str, browser: &'static str, system: &'static str) -> Client {
    Client {
        device,
        browser,
        system,
    }
}

const REFERRERS: [&str; 9] = [
    DIRECT,
    "t.co",
    "www.google.com",
    "l.facebook.com",
    "www.linkedin.com",
    "mail.google.com",
    "weibo.com",
    "www.reddit.com",
    "bsky.app",
];
const PLACES: [Place; 14] = [
    place("US", "en", ["New York", "Los Angeles", "Chicago"]),
    place("CN", "zh", ["Shanghai", "Beijing", "Shenzhen"]),
    place("DE", "de", ["Berlin", "Munich", "Hamburg"]),
    place("IN", "en", ["Bengaluru", "Mumbai", "Delhi"]),
    place("GB", "en", ["London", "Manchester", "Leeds"]),
    place("BR", "pt", ["São Paulo", "Rio de Janeiro", "Recife"]),
    place("JP", "ja", ["Tokyo", "Osaka", "Nagoya"]),
    place("FR", "fr", ["Paris", "Lyon", "Lille"]),
    place("CA", "en", ["Toronto", "Montreal", "Calgary"]),
    place("AU", "en", ["Sydney", "Melbourne", "Perth"]),
    place("ES", "es", ["Madrid", "Barcelona", "Seville"]),
    place("ID", "id", ["Jakarta", "Surabaya", "Bandung"]),
    place("NG", "en", ["Lagos", "Abuja", "Kano"]),
    place("MX", "es", ["Mexico City", "Puebla", "León"]),
];
const CLIENTS: [Client; 10] = [
    client("mobile", "Safari", "iOS"),
    client("mobile", "Chrome", "Android"),
    client("desktop", "Chrome", "Windows"),
    client("desktop", "Safari", "macOS"),
    client("mobile", "WeChat", "Android"),
    client("desktop", "Edge", "Windows"),
    client("mobile", "Instagram", "iOS"),
    client("desktop", "Firefox", "Linux"),
    client("tablet", "Safari", "iOS"),
    client("mobile", "Samsung Internet", "Android"),
];
const BOTS: [&str; 6] = [
    "Facebook",
    "Twitterbot",
    "Slackbot-LinkExpanding",
    "Googlebot",
    "WhatsApp",
    "curl",
];
/// The browsers in [`CLIENTS`] that are part of an app, which then counts as the click's source.
const IN_APP_BROWSERS: [&str; 2] = ["WeChat", "Instagram"];

/// The number of small sites, and of small towns. Real statistics have many that are seen rarely.
const LONG_TAIL: usize = 5000;
const BOT_ONE_IN: u8 = 10;
const SMALL_TOWN_ONE_IN: u8 = 5;
const SMALL_SITE_ONE_IN: u8 = 20;
const RETURNING_VISITOR_ONE_IN: u8 = 5;
/// A returning visitor is looked for among this many earlier clicks.
const MAX_EARLIER_CLICKS: usize = 1000;

/// Makes up a click on `link` at the Unix time `second`, by a person or sometimes by a bot.
pub(super) fn random_click(
    random: &mut Rng,
    interner: &mut Interner,
    link: LinkId,
    second: i64,
) -> EnrichedClick {
    let is_bot = one_in(random, BOT_ONE_IN);
    if is_bot {
        let name = BOTS[skewed_index(random, BOTS.len())];
        return EnrichedClick::new(link, second, is_bot, bot_values(interner.intern(name)));
    }
    let place = &PLACES[skewed_index(random, PLACES.len())];
    let city = random_city(random, place);
    let referrer = random_referrer(random);
    let client = &CLIENTS[skewed_index(random, CLIENTS.len())];

    let is_direct = referrer == DIRECT;
    let referrer_host = (!is_direct).then_some(referrer.as_str());
    let app = IN_APP_BROWSERS
        .contains(&client.browser)
        .then_some(client.browser);
    // Half of the direct visits from phones are scans of a QR code.
    let is_scan = is_direct && client.device == "mobile" && random.bool();

    // The values are in the order of `Dimension`.
    let values = [
        source_name(referrer_host, app),
        &referrer,
        place.country,
        &city,
        client.device,
        client.browser,
        client.system,
        place.language,
        "", // A person's click has no bot name.
        "", // Only links with rules or a split record a destination.
        "", // The three UTM values are for the campaign to set.
        "",
        "",
    ];
    let symbols = values.map(|value| interner.intern(value));
    EnrichedClick {
        is_scan,
        visitor: Some(VisitorId::from_hash(random.u64(..))),
        ..EnrichedClick::new(link, second, is_bot, symbols)
    }
}

/// Sometimes turns a person's click into one by the visitor of an earlier click on the same link.
pub(super) fn maybe_returning(
    random: &mut Rng,
    click: EnrichedClick,
    earlier: &[EnrichedClick],
) -> EnrichedClick {
    if click.is_bot || earlier.is_empty() || !one_in(random, RETURNING_VISITOR_ONE_IN) {
        return click;
    }
    let start = random.usize(..earlier.len());
    let mut candidates = earlier[start..].iter().take(MAX_EARLIER_CLICKS);
    match candidates.find(|other| other.link == click.link && !other.is_bot) {
        Some(other) => EnrichedClick {
            second: click.second,
            ..*other
        },
        None => click,
    }
}

fn random_city(random: &mut Rng, place: &Place) -> String {
    let country = place.country;
    if one_in(random, SMALL_TOWN_ONE_IN) {
        let number = skewed_index(random, LONG_TAIL / PLACES.len()) + 1;
        format!("Demo town {number}, {country}")
    } else {
        let city = place.cities[skewed_index(random, place.cities.len())];
        format!("{city}, {country}")
    }
}

fn random_referrer(random: &mut Rng) -> String {
    if one_in(random, SMALL_SITE_ONE_IN) {
        let number = skewed_index(random, LONG_TAIL) + 1;
        format!("blog{number}.example")
    } else {
        REFERRERS[skewed_index(random, REFERRERS.len())].to_owned()
    }
}

/// Returns true with a probability of one in `odds`.
fn one_in(random: &mut Rng, odds: u8) -> bool {
    random.u8(..odds) == 0
}

/// Draws an index below `count` from a log-uniform distribution, so lower ones are more likely.
pub(super) fn skewed_index(random: &mut Rng, count: usize) -> usize {
    let rank = (count as f64 + 1.0).powf(random.f64()) as usize;
    (rank - 1).min(count - 1)
}
