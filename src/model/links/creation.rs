//! Types that the operations which create links take and return.

use super::{Link, LinkContent};
use crate::model::secret;
use crate::model::site::DomainId;

/// The most links that one operation creates or changes.
pub const MAX_BATCH: usize = 1000;

/// Identifies one new link within a request that has an idempotency key, so that a retry of the
/// request does not create the link again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IdempotencyRecord {
    /// The id under which the request and its idempotency key are stored.
    pub request_id: i64,
    /// The link's position among the links that the request creates.
    pub position: i64,
}

/// The outcome of creating one link.
#[derive(Clone, Debug)]
pub struct CreatedLink {
    pub link: Link,
    /// Whether an existing link was returned instead of a new one.
    pub reused: bool,
}

/// Identifies a reusable link within a workspace.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct UrlKey {
    pub domain: DomainId,
    pub url_hash: Vec<u8>,
}

impl UrlKey {
    /// Hashes a link's destination. A link that tracks conversions is reused only for another such.
    pub(crate) fn hash_of(content: &LinkContent) -> Vec<u8> {
        Self::hash(
            content.destination.as_str(),
            content.options.track_conversions,
        )
    }

    /// Whether this is the key of a link that is reused whenever `url` is shortened.
    pub(crate) fn is_of_plain_link(&self, url: &str) -> bool {
        [false, true]
            .iter()
            .any(|is_tracked| self.url_hash == Self::hash(url, *is_tracked))
    }

    fn hash(url: &str, is_tracked: bool) -> Vec<u8> {
        if is_tracked {
            secret::sha256(format!("tracked {url}"))
        } else {
            secret::sha256(url)
        }
    }

    /// Returns the key of the link's current destination.
    pub(crate) fn from_link(link: &Link) -> Self {
        Self {
            domain: link.domain,
            url_hash: Self::hash_of(&link.content),
        }
    }
}
