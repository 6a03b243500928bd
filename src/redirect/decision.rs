//! Decides how to respond to a visit, as a pure function of the link, the request and the time.
//!
//! A link's *gate* is the form that asks for a password or a confirmation before the redirect. Its
//! *cap* is the maximum number of clicks that it allows.

use axum::http::HeaderValue;
use jiff::Timestamp;

use super::Notice;
use super::client::ClientKind;
use crate::model::conversions::split_test::{TestKey, TestVisitor};
use crate::model::links::destination::is_web_url;
use crate::model::links::options::{Card, ChosenDestination, Visitor, forwarding};
use crate::model::links::{DestinationSource, Options, Status, Target};

/// How long a browser may cache a 301 or 308. During that time it does not see edits to the link,
/// and its visits are not counted.
pub const PERMANENT_LIFETIME_SECONDS: i64 = 300;

/// Everything about a request that the decision depends on.
///
/// For a link without options, `visitor` is ignored and `client` matters only if it is Office.
#[derive(Clone, Debug, Default)]
pub(super) struct RequestFacts<'a> {
    pub client: ClientKind,
    pub is_prefetch: bool,
    /// Whether the request posts the gate's form, or sends data to a link that has no gate. The
    /// caller checks the password before it acts on a redirect.
    pub has_passed_gate: bool,
    /// Whether the same form was accepted a moment ago, so that the cap does not apply to it again.
    pub is_repeat: bool,
    /// The part of the path after the slug, which is appended to the destination.
    pub extra_path: &'a str,
    /// What the link's routing rules are matched against.
    pub visitor: Visitor<'a>,
}

/// Where a visit is sent.
#[derive(Debug, PartialEq)]
pub(super) struct Redirection<'a> {
    /// The destination, which has no click id yet.
    pub location: HeaderValue,
    /// How long the browser may cache the redirect, if at all.
    pub cache_seconds: Option<i64>,
    /// The destination that a rule or a split chose, without the forwarded path and query.
    /// It is `None` if the link has neither rules nor a split.
    pub routed_to: Option<&'a str>,
    /// Whether the destination gets a click id.
    pub is_tracked: bool,
    pub test_visitor: Option<TestVisitor>,
}

/// How to respond to a visit.
#[derive(Debug, PartialEq)]
pub(super) enum Decision<'a> {
    /// Redirect to the destination, and count a click.
    Redirect(Redirection<'a>),
    /// Redirect to the fallback URL of a link that is expired or used up. No click is counted.
    Fallback(HeaderValue),
    /// Refuse a prefetch. A browser that had prefetched the redirect would send no request when
    /// the person really clicks.
    DeclinePrefetch,
    /// Show the gate's form. A capped link also shows it to bots, so that they use up no clicks,
    /// while a person who is mistaken for a bot can still continue.
    Gate,
    /// Show Microsoft Office a page instead of the redirect, so that it opens the short link itself
    /// in the browser. No click is counted.
    HandOver(HeaderValue),
    /// Show the link's preview card to a bot that builds link previews.
    Card {
        card: &'a Card,
        /// Where the link leads, or `None` if a gate or a cap keeps that secret.
        destination: Option<&'a str>,
    },
    /// Show a page that says why there is no redirect.
    Notice(Notice),
}

/// Decides how the link `target` responds to a request at the time `now`.
pub(super) fn decide<'a>(target: &'a Target, facts: &RequestFacts, now: Timestamp) -> Decision<'a> {
    let options = target.options.as_deref();
    let status = if facts.is_repeat {
        target.status_ignoring_cap(now)
    } else {
        target.status_at(now)
    };
    if let Some(decision) = decide_if_inactive(status, options) {
        return decision;
    }
    if facts.is_prefetch {
        return Decision::DeclinePrefetch;
    }
    let cache_seconds = browser_cache_seconds(target, now);
    match options {
        Some(options) => decide_with_options(target, options, facts, cache_seconds),
        None => {
            let redirection = Redirection {
                location: target.location.clone(),
                cache_seconds,
                routed_to: None,
                is_tracked: false,
                test_visitor: None,
            };
            redirect_or_hand_over(facts, redirection)
        }
    }
}

/// Returns the fallback redirect or the notice for an inactive link, and `None` for an active one.
pub(super) fn decide_if_inactive(
    status: Status,
    options: Option<&Options>,
) -> Option<Decision<'static>> {
    let notice = match status {
        Status::Active => return None,
        Status::Scheduled => return Some(Decision::Notice(Notice::NotStarted)),
        Status::Disabled => return Some(Decision::Notice(Notice::Disabled)),
        Status::Trashed => return Some(Decision::Notice(Notice::Deleted)),
        Status::Expired => Notice::Expired,
        Status::UsedUp => Notice::UsedUp,
    };
    let fallback_url = options.and_then(|options| options.expired_url.as_deref());
    match fallback_url.map(HeaderValue::try_from) {
        Some(Ok(location)) => Some(Decision::Fallback(location)),
        _ => Some(Decision::Notice(notice)),
    }
}

/// Returns how long a browser may cache the redirect. Only a permanent redirect is cached, and
/// never beyond the link's expiry.
fn browser_cache_seconds(target: &Target, now: Timestamp) -> Option<i64> {
    if !target.status.is_permanent() {
        return None;
    }
    let Some(expires_at) = target.expires_at else {
        return Some(PERMANENT_LIFETIME_SECONDS);
    };
    // One second is subtracted because part of the current second has already passed.
    let seconds_until_expiry = expires_at.as_second() - now.as_second() - 1;
    Some(seconds_until_expiry.min(PERMANENT_LIFETIME_SECONDS))
}

/// Applies an active link's options: routing, the preview card, the gate and forwarding.
fn decide_with_options<'a>(
    target: &'a Target,
    options: &'a Options,
    facts: &RequestFacts,
    cache_seconds: Option<i64>,
) -> Decision<'a> {
    let main_destination = target.location.to_str().unwrap_or_default();
    let chosen = options.choose_destination(main_destination, &facts.visitor);
    let destination = chosen.url;

    if !facts.has_passed_gate {
        if let Some(card) = &options.preview
            && facts.client == ClientKind::PreviewBot
        {
            let may_reveal_destination = !options.hides_destination();
            return Decision::Card {
                card,
                destination: may_reveal_destination.then_some(destination),
            };
        }
        let is_bot_at_cap = options.max_clicks.is_some() && facts.client != ClientKind::Person;
        if options.has_gate() || is_bot_at_cap {
            return Decision::Gate;
        }
    }

    let Some(location) = forwarded_location(target, options, chosen, facts) else {
        return Decision::Notice(Notice::NotFound);
    };
    // A cached redirect would bypass the gate, the cap and the routing on the next visit, and would
    // repeat its click id.
    let is_cacheable =
        !options.hides_destination() && !options.has_rules_or_split() && !options.track_conversions;
    let is_tracked =
        options.track_conversions && facts.client == ClientKind::Person && is_web_url(destination);
    let test_visitor = match chosen.source {
        DestinationSource::Split(side) if is_tracked => {
            TestKey::of(options).map(|test| TestVisitor {
                test,
                bucket: facts.visitor.split_bucket,
                side: side as u8,
            })
        }
        _ => None,
    };
    let redirection = Redirection {
        location,
        cache_seconds: cache_seconds.filter(|_| is_cacheable),
        routed_to: options.has_rules_or_split().then_some(destination),
        is_tracked,
        test_visitor,
    };
    redirect_or_hand_over(facts, redirection)
}

/// Returns the destination with the path and the query that the link forwards.
fn forwarded_location(
    target: &Target,
    options: &Options,
    chosen: ChosenDestination,
    facts: &RequestFacts,
) -> Option<HeaderValue> {
    if chosen.source == DestinationSource::Main
        && facts.extra_path.is_empty()
        && !options.forward_query
    {
        return Some(target.location.clone());
    }
    let mut location = forwarding::with_path(chosen.url, facts.extra_path);
    if options.forward_query {
        location = forwarding::with_query(&location, facts.visitor.query);
    }
    HeaderValue::try_from(location).ok()
}

/// Redirects, unless the client is Microsoft Office, which gets a page instead.
fn redirect_or_hand_over<'a>(facts: &RequestFacts, redirection: Redirection<'a>) -> Decision<'a> {
    if facts.client == ClientKind::Office && !facts.has_passed_gate {
        return Decision::HandOver(redirection.location);
    }
    Decision::Redirect(redirection)
}

#[cfg(test)]
mod tests;
