//! What a receiver asks of the sender through its reply, as Standard Webhooks reads it.

use axum::http::StatusCode;
use jiff::fmt::rfc2822;
use jiff::{SignedDuration, Timestamp};

use crate::clients::outbound::PostReply;

/// The rest for a receiver that is overloaded and names no time.
const DEFAULT_REST: SignedDuration = SignedDuration::from_secs(5);
/// A longer `Retry-After` is cut to this, which is the longest delay between two retries.
pub(super) const MAX_REST: SignedDuration = SignedDuration::from_hours(24);

/// A reason to send a webhook no further message for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wish {
    /// The receiver wants no more messages at all.
    Stop,
    RestUntil(Timestamp),
}

/// Returns what the reply asks for, if anything.
pub(super) fn read(reply: &PostReply, now: Timestamp) -> Option<Wish> {
    if reply.status.is_success() {
        return None;
    }
    if reply.status == StatusCode::GONE {
        return Some(Wish::Stop);
    }
    let is_overloaded = matches!(
        reply.status,
        StatusCode::TOO_MANY_REQUESTS | StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT
    );
    let named_rest = reply
        .retry_after
        .as_deref()
        .and_then(|value| parse_retry_after(value, now));
    let rest = named_rest.or(is_overloaded.then_some(DEFAULT_REST))?;
    Some(Wish::RestUntil(
        now + rest.clamp(SignedDuration::ZERO, MAX_REST),
    ))
}

fn parse_retry_after(value: &str, now: Timestamp) -> Option<SignedDuration> {
    if let Ok(seconds) = value.parse() {
        return Some(SignedDuration::from_secs(seconds));
    }
    let time = rfc2822::parse(value).ok()?.timestamp();
    Some(time.duration_since(now))
}
