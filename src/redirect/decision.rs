//! What to answer a visitor: a pure function of the link, the request and the time.

use jiff::Timestamp;

use super::{Notice, SlugEntry, Target};
use crate::links::Status;

/// How long a browser may keep a 301 or 308. Until then it sees no edit and is not counted.
pub const PERMANENT_LIFETIME_SECONDS: i64 = 300;

#[derive(Debug)]
pub(super) enum Decision {
    Redirect {
        target: Target,
        cache_seconds: Option<i64>,
    },
    /// A browser that kept a prefetched redirect would not ask again when the person clicks.
    DeclinePrefetch,
    Show(Notice),
}

pub(super) fn decide(entry: Option<SlugEntry>, is_prefetch: bool, now: Timestamp) -> Decision {
    let Some(entry) = entry else { return Decision::Show(Notice::NotFound) };
    let Some(target) = entry.target else { return Decision::Show(Notice::Deleted) };
    if Status::at(now, target.expires_at) == Status::Expired {
        return Decision::Show(Notice::Expired);
    }
    if is_prefetch {
        return Decision::DeclinePrefetch;
    }
    // Less one, for the part of this second that has already gone.
    let until_expiry = target.expires_at.map_or(i64::MAX, |expiry| expiry.as_second() - now.as_second() - 1);
    let cache_seconds = target.status.is_permanent().then_some(until_expiry.min(PERMANENT_LIFETIME_SECONDS));
    Decision::Redirect { target, cache_seconds }
}
