//! What to answer a visitor: a pure function of the link, the request and the time.

use axum::http::HeaderValue;
use jiff::Timestamp;

use super::Notice;
use super::client::Client;
use crate::model::links::options::{Card, Visitor, forwarding};
use crate::model::links::{Options, Status, Target};

/// How long a browser may keep a 301 or 308. Until then it sees no edit and is not counted.
pub const PERMANENT_LIFETIME_SECONDS: i64 = 300;

/// Of `client` and `visitor`, a plain link needs only to know whether the client is Office.
#[derive(Clone, Debug, Default)]
pub(super) struct Ask<'a> {
    pub client: Client,
    pub is_prefetch: bool,
    /// The form was posted, with the right password if there is one. Or data was sent to a link without a gate.
    pub has_passed_gate: bool,
    /// The same form has just got through, so the visitor needs no further use of a cap.
    pub is_repeat: bool,
    /// Of the path, beneath the slug.
    pub rest: &'a str,
    pub visitor: Visitor<'a>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Decision<'a> {
    Redirect {
        location: HeaderValue,
        cache_seconds: Option<i64>,
        /// The destination that rules or a split chose, before anything was forwarded to it.
        chosen: Option<&'a str>,
    },
    /// To the address for those who come too late. It is no click.
    FallBack(HeaderValue),
    /// A browser that kept a prefetched redirect would not ask again when the person clicks.
    DeclinePrefetch,
    /// The link's form. At a cap it also stands before bots, so that a person taken for one can go on.
    Gate,
    /// A page in place of the redirect, so that Office opens the short link in the browser. It is no click.
    HandOver(HeaderValue),
    Card {
        card: &'a Card,
        onward: Option<&'a str>,
    },
    Show(Notice),
}

pub(super) fn decide<'a>(target: &'a Target, ask: &Ask, now: Timestamp) -> Decision<'a> {
    let options = target.options.as_deref();
    let status = if ask.is_repeat {
        target.status_despite_cap(now)
    } else {
        target.status_at(now)
    };
    if let Some(closed) = closed(status, options) {
        return closed;
    }
    if ask.is_prefetch {
        return Decision::DeclinePrefetch;
    }
    // Less one, for the part of this second that has already gone.
    let until_expiry = target
        .expires_at
        .map_or(i64::MAX, |expiry| expiry.as_second() - now.as_second() - 1);
    let cache_seconds = target
        .status
        .is_permanent()
        .then_some(until_expiry.min(PERMANENT_LIFETIME_SECONDS));
    let lead_to = |location: HeaderValue, cache_seconds: Option<i64>, chosen: Option<&'a str>| {
        if ask.client == Client::Office && !ask.has_passed_gate {
            Decision::HandOver(location)
        } else {
            Decision::Redirect {
                location,
                cache_seconds,
                chosen,
            }
        }
    };
    let Some(options) = options else {
        return lead_to(target.location.clone(), cache_seconds, None);
    };

    let (_, destination) =
        options.route(target.location.to_str().unwrap_or_default(), &ask.visitor);
    if !ask.has_passed_gate {
        if let Some(card) = &options.preview
            && ask.client == Client::Previewer
        {
            return Decision::Card {
                card,
                onward: (!options.is_secretive()).then_some(destination),
            };
        }
        if options.has_gate() || (options.max_clicks.is_some() && ask.client != Client::Person) {
            return Decision::Gate;
        }
    }
    let mut location = forwarding::with_path(destination, ask.rest);
    if options.forward_query {
        location = forwarding::with_query(&location, ask.visitor.query);
    }
    let cache_seconds = cache_seconds.filter(|_| !options.is_secretive() && !options.has_routes());
    let chosen = options.has_routes().then_some(destination);
    match location.try_into() {
        Ok(location) => lead_to(location, cache_seconds, chosen),
        Err(_) => Decision::Show(Notice::NotFound),
    }
}

/// The answer of a link that does not work now. `None` if it does.
pub(super) fn closed(status: Status, options: Option<&Options>) -> Option<Decision<'static>> {
    let notice = match status {
        Status::Active => return None,
        Status::Scheduled => return Some(Decision::Show(Notice::NotStarted)),
        Status::Disabled => return Some(Decision::Show(Notice::Disabled)),
        Status::Expired => Notice::Expired,
        Status::UsedUp => Notice::UsedUp,
    };
    let fallback = options.and_then(|options| options.expired_url.as_deref()?.try_into().ok());
    Some(fallback.map_or(Decision::Show(notice), Decision::FallBack))
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::*;
    use crate::model::links::LinkId;
    use crate::model::links::RedirectStatus;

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
    const ASKERS: [&str; 9] = [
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

    /// A link that is permanent, so that it shows where caching is allowed.
    fn link(features: &[&str]) -> Target {
        let field = |feature: &&str| match *feature {
            "scheduled" => Some(("starts_at", json!("2030-01-01T00:00:01Z"))),
            "cap" | "spent" => Some(("max_clicks", json!(1))),
            "fallback" => Some(("expired_url", json!("late"))),
            "password" => Some(("password_hash", json!("hash"))),
            "confirm" => Some(("confirm", json!(true))),
            "card" => Some(("preview", json!({"title": "Card"}))),
            "rule" => Some((
                "rules",
                json!([{"when": {"system": ["ios"]}, "url": "store"}]),
            )),
            "split" => Some((
                "split",
                json!([{"url": "paused", "weight": 0}, {"url": "side", "weight": 1}]),
            )),
            "query" => Some(("forward_query", json!(true))),
            _ => None,
        };
        let options: Map<String, Value> = features
            .iter()
            .filter_map(field)
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        Target {
            link: LinkId(1),
            location: HeaderValue::from_static("main"),
            status: RedirectStatus::Permanent,
            expires_at: features.contains(&"expired").then(|| NOW.parse().unwrap()),
            options: (!options.is_empty()).then(|| {
                serde_json::from_value::<Options>(options.into())
                    .unwrap()
                    .into()
            }),
            uses: features.contains(&"spent").into(),
            is_disabled: features.contains(&"disabled"),
        }
    }

    fn outcome(features: &[&str], asker: &str) -> String {
        let client = match asker {
            "previewer" => Client::Previewer,
            "program" | "passed-program" => Client::Program,
            "office" => Client::Office,
            _ => Client::Person,
        };
        let visitor = Visitor {
            system: if asker == "iphone" { "iOS" } else { "" },
            query: "a=1",
            ..Visitor::default()
        };
        let ask = Ask {
            client,
            is_prefetch: asker == "prefetch",
            has_passed_gate: asker.starts_with("passed"),
            is_repeat: asker == "passed-again",
            rest: "",
            visitor,
        };
        match decide(&link(features), &ask, NOW.parse().unwrap()) {
            Decision::Redirect {
                location,
                cache_seconds,
                ..
            } => {
                format!(
                    "{}{}",
                    location.to_str().unwrap(),
                    cache_seconds.map_or("", |_| "+cached")
                )
            }
            Decision::FallBack(location) => location.to_str().unwrap().to_owned(),
            Decision::DeclinePrefetch => "425".to_owned(),
            Decision::Gate => "gate".to_owned(),
            Decision::HandOver(location) => format!("page:{}", location.to_str().unwrap()),
            Decision::Card { onward, .. } => format!("card:{}", onward.unwrap_or_default()),
            Decision::Show(notice) => format!("{notice:?}"),
        }
    }

    #[test]
    fn each_asker_gets_what_the_table_says() {
        let table = "
            none                  | main+cached main+cached main+cached main+cached main+cached main+cached 425 page:main main+cached
            query                 | main?a=1+cached main?a=1+cached main?a=1+cached main?a=1+cached main?a=1+cached main?a=1+cached 425 page:main?a=1 main?a=1+cached
            card                  | main+cached main+cached main+cached card:main main+cached main+cached 425 page:main main+cached
            rule                  | main store main main main main 425 page:main main
            rule split query card | side?a=1 store?a=1 side?a=1 card:side side?a=1 side?a=1 425 page:side?a=1 side?a=1
            password              | gate gate main gate gate main 425 gate main
            password card split   | gate gate side card: gate side 425 gate side
            cap                   | main main main gate gate main 425 gate main
            cap card rule         | main store main card: gate main 425 gate main
            cap confirm           | gate gate main gate gate main 425 gate main
            spent card            | UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp UsedUp main
            spent fallback query  | late late late late late late late late main?a=1
            spent disabled        | Disabled Disabled Disabled Disabled Disabled Disabled Disabled Disabled Disabled
            expired password      | Expired Expired Expired Expired Expired Expired Expired Expired Expired
            expired fallback rule | late late late late late late late late late
            scheduled fallback    | NotStarted NotStarted NotStarted NotStarted NotStarted NotStarted NotStarted NotStarted NotStarted";
        for (features, expected) in table.trim().lines().map(|row| row.split_once('|').unwrap()) {
            let features = Vec::from_iter(features.split_whitespace());
            assert_eq!(
                ASKERS.map(|asker| outcome(&features, asker)).join(" "),
                expected.trim(),
                "{features:?}"
            );
        }
    }

    #[test]
    fn no_combination_leaks_a_destination_or_caches_a_choice() {
        for bits in 0..1 << FEATURES.len() {
            let features: Vec<&str> = (0..)
                .zip(FEATURES)
                .filter(|(bit, _)| bits >> bit & 1 == 1)
                .map(|(_, feature)| feature)
                .collect();
            let has = |names: &[&str]| names.iter().any(|name| features.contains(name));
            for asker in ASKERS {
                let outcome = outcome(&features, asker);
                let is_kept_out = has(&["scheduled", "expired"])
                    || (has(&["spent"]) && asker != "passed-again")
                    || asker == "prefetch"
                    || (has(&["password", "confirm"]) && !asker.starts_with("passed"))
                    || (has(&["cap"]) && ["previewer", "program", "office"].contains(&asker));
                let tells = ["main", "store", "side"]
                    .iter()
                    .any(|destination| outcome.contains(destination));
                assert_eq!(tells, !is_kept_out, "{features:?} {asker}: {outcome}");
                assert!(
                    !(outcome.ends_with("cached")
                        && has(&["password", "confirm", "cap", "rule", "split"])),
                    "{features:?}"
                );
            }
        }
    }
}
