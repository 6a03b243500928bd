//! Tests the decision for each kind of client against combinations of link features.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::*;
use crate::model::links::{LinkId, RedirectStatus};

const NOW: &str = "2030-01-01T00:00:00Z";
const FEATURES: [&str; 11] = [
    "scheduled",
    "expired",
    "cap",
    "spent",
    "fallback",
    "password",
    "confirm",
    "card",
    "rule",
    "split",
    "query",
];
/// The kinds of request. Those that start with "passed" have passed the link's gate.
const CLIENTS: [&str; 9] = [
    "person",
    "iphone",
    "passed",
    "previewer",
    "program",
    "passed-program",
    "prefetch",
    "office",
    "passed-again",
];

/// Each row has a link's features and then the expected outcome for each of [`CLIENTS`].
const EXPECTED_OUTCOMES: &str = "
    none                  | main+cached main+cached main+cached main+cached main+cached
                            main+cached 425 page:main main+cached;
    query                 | main?a=1+cached main?a=1+cached main?a=1+cached main?a=1+cached
                            main?a=1+cached main?a=1+cached 425 page:main?a=1 main?a=1+cached;
    card                  | main+cached main+cached main+cached card:main main+cached
                            main+cached 425 page:main main+cached;
    rule                  | main store main main main main 425 page:main main;
    rule split query card | side?a=1 store?a=1 side?a=1 card:side side?a=1 side?a=1 425
                            page:side?a=1 side?a=1;
    password              | gate gate main gate gate main 425 gate main;
    password card split   | gate gate side card: gate side 425 gate side;
    cap                   | main main main gate gate main 425 gate main;
    cap card rule         | main store main card: gate main 425 gate main;
    cap confirm           | gate gate main gate gate main 425 gate main;
    spent card            | UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp main;
    spent fallback query  | late late late late late late late late main?a=1;
    spent disabled        | Disabled Disabled Disabled Disabled Disabled Disabled Disabled
                            Disabled Disabled;
    expired password      | Expired Expired Expired Expired Expired Expired Expired Expired
                            Expired;
    expired fallback rule | late late late late late late late late late;
    scheduled fallback    | NotStarted NotStarted NotStarted NotStarted NotStarted NotStarted
                            NotStarted NotStarted NotStarted;";

/// Builds the JSON of the link options that the features need.
fn options_json(features: &[&str]) -> Map<String, Value> {
    let mut options = Map::new();
    for feature in features {
        let (name, value) = match *feature {
            "scheduled" => ("starts_at", json!("2030-01-01T00:00:01Z")),
            "cap" | "spent" => ("max_clicks", json!(1)),
            "fallback" => ("expired_url", json!("late")),
            "password" => ("password_hash", json!("hash")),
            "confirm" => ("confirm", json!(true)),
            "card" => ("preview", json!({"title": "Card"})),
            "rule" => (
                "rules",
                json!([{"when": {"system": ["ios"]}, "url": "store"}]),
            ),
            "split" => (
                "split",
                json!([{"url": "paused", "weight": 0}, {"url": "side", "weight": 1}]),
            ),
            "query" => ("forward_query", json!(true)),
            _ => continue,
        };
        options.insert(name.to_owned(), value);
    }
    options
}

/// Builds a link with the features. Its redirect is permanent, so that outcomes show where caching
/// is allowed.
fn link_with(features: &[&str]) -> Target {
    let options = options_json(features);
    let options = if options.is_empty() {
        None
    } else {
        Some(Arc::new(serde_json::from_value(options.into()).unwrap()))
    };
    Target {
        link: LinkId(1),
        location: HeaderValue::from_static("main"),
        status: RedirectStatus::Permanent,
        expires_at: features.contains(&"expired").then(|| NOW.parse().unwrap()),
        options,
        uses: features.contains(&"spent").into(),
        is_disabled: features.contains(&"disabled"),
    }
}

fn request_from(client: &str) -> RequestFacts<'static> {
    let kind = match client {
        "previewer" => ClientKind::PreviewBot,
        "program" | "passed-program" => ClientKind::OtherBot,
        "office" => ClientKind::Office,
        _ => ClientKind::Person,
    };
    RequestFacts {
        client: kind,
        is_prefetch: client == "prefetch",
        has_passed_gate: client.starts_with("passed"),
        is_repeat: client == "passed-again",
        extra_path: "",
        visitor: Visitor {
            system: if client == "iphone" { "iOS" } else { "" },
            query: "a=1",
            ..Visitor::default()
        },
    }
}

/// Describes the decision in the notation of [`EXPECTED_OUTCOMES`].
fn outcome(features: &[&str], client: &str) -> String {
    let link = link_with(features);
    match decide(&link, &request_from(client), NOW.parse().unwrap()) {
        Decision::Redirect(Redirection {
            location,
            cache_seconds,
            ..
        }) => {
            let suffix = if cache_seconds.is_some() {
                "+cached"
            } else {
                ""
            };
            format!("{}{suffix}", location.to_str().unwrap())
        }
        Decision::Fallback(location) => location.to_str().unwrap().to_owned(),
        Decision::DeclinePrefetch => "425".to_owned(),
        Decision::Gate => "gate".to_owned(),
        Decision::HandOver(location) => format!("page:{}", location.to_str().unwrap()),
        Decision::Card { destination, .. } => format!("card:{}", destination.unwrap_or_default()),
        Decision::Notice(notice) => format!("{notice:?}"),
    }
}

#[test]
fn each_client_gets_what_the_table_says() {
    for row in EXPECTED_OUTCOMES.split_terminator(';') {
        let (features, expected) = row.split_once('|').unwrap();
        let features: Vec<&str> = features.split_whitespace().collect();
        let expected: Vec<&str> = expected.split_whitespace().collect();
        let actual = CLIENTS.map(|client| outcome(&features, client));
        assert_eq!(expected, actual, "{features:?}");
    }
}

#[test]
fn no_combination_leaks_a_destination_or_caches_a_choice() {
    // Each bit of `combination` switches one feature on.
    for combination in 0..(1 << FEATURES.len()) {
        let features: Vec<&str> = FEATURES
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| combination & (1 << bit) != 0)
            .map(|(_, feature)| feature)
            .collect();
        let has_any = |names: &[&str]| names.iter().any(|name| features.contains(name));
        for client in CLIENTS {
            let outcome = outcome(&features, client);
            let is_kept_out = has_any(&["scheduled", "expired"])
                || (has_any(&["spent"]) && client != "passed-again")
                || client == "prefetch"
                || (has_any(&["password", "confirm"]) && !client.starts_with("passed"))
                || (has_any(&["cap"]) && ["previewer", "program", "office"].contains(&client));
            let reveals_destination = ["main", "store", "side"]
                .iter()
                .any(|destination| outcome.contains(destination));
            assert_eq!(
                reveals_destination, !is_kept_out,
                "{features:?} {client}: {outcome}"
            );

            let must_not_be_cached = has_any(&["password", "confirm", "cap", "rule", "split"]);
            assert!(
                !(must_not_be_cached && outcome.ends_with("cached")),
                "{features:?}"
            );
        }
    }
}
