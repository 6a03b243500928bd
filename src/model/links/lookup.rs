//! Matching the slug in a request against the stored slugs. Every redirect does this.
//!
//! A lookup fetches all stored slugs that have the same *key* as the requested one (see
//! [`slug::key`]), on any domain. [`RequestedSlug::choose`] then picks one of them.

use std::sync::Arc;

use axum::http::HeaderValue;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::{LinkId, Options, RedirectStatus, Status, slug};
use crate::model::accounts::WorkspaceId;
use crate::model::site::{DomainId, Policy};

/// The length of a percent-encoded emoji: four bytes, each written as `%XX`.
const MAX_ESCAPED_CHARACTER_BYTES: usize = 12;
/// Room for the punctuation or text that a chat app may append to a link.
const MAX_APPENDED_BYTES: usize = 200;
/// A path that is longer than this cannot match any slug.
const MAX_ROUTE_BYTES: usize =
    slug::MAX_CHARACTERS * MAX_ESCAPED_CHARACTER_BYTES + MAX_APPENDED_BYTES;

/// The memory that a link's options are estimated to take, in addition to their contents.
const OPTIONS_OVERHEAD_BYTES: usize = 1000;
/// The memory that the options' contents are estimated to take for each byte of their JSON.
const HEAP_BYTES_PER_JSON_BYTE: usize = 2;

/// A stored slug, with what is needed to redirect its visitors.
#[derive(Clone, Debug, PartialEq)]
pub struct SlugEntry {
    pub domain: DomainId,
    pub slug: Box<str>,
    /// Whether this slug also matches all other spellings of its key, such as other letter cases.
    /// At most one slug on a domain claims each key.
    pub claims_key: bool,
    pub workspace: WorkspaceId,
    /// The slug's link, or `None` if that was deleted.
    pub target: Option<Target>,
}

impl SlugEntry {
    /// Marks the slug's link as disabled if the site's policy forbids it.
    pub(crate) fn apply_policy(&mut self, policy: &Policy) {
        if let Some(target) = &mut self.target {
            let destination = target.location.to_str().unwrap_or_default();
            target.is_disabled |= policy.blocks_link(destination, target.options.as_deref());
        }
    }
}

/// What a redirect needs to know about a link.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub link: LinkId,
    /// The main destination, ready to be sent as the `Location` header.
    pub location: HeaderValue,
    pub status: RedirectStatus,
    pub expires_at: Option<Timestamp>,
    /// The link's options, or `None` if it has none.
    pub options: Option<Arc<Options>>,
    /// The clicks counted against the link's cap, as of the link's last change. The click that
    /// reaches the cap counts as a change, so a cached copy does learn that the link is used up.
    pub uses: i64,
    /// Whether an admin or the site's policy has disabled the link.
    pub is_disabled: bool,
}

impl Target {
    /// Returns the link's status at the time `now`.
    pub(crate) fn status_at(&self, now: Timestamp) -> Status {
        self.status_with_uses(self.uses, now)
    }

    /// Returns the status without regard to the click cap, for a visitor who was already counted.
    pub(crate) fn status_ignoring_cap(&self, now: Timestamp) -> Status {
        self.status_with_uses(0, now)
    }

    fn status_with_uses(&self, uses: i64, now: Timestamp) -> Status {
        if self.is_disabled {
            Status::Disabled
        } else {
            Status::at(now, self.expires_at, self.options.as_deref(), uses)
        }
    }

    /// Whether the link allows only a limited number of clicks.
    pub(crate) fn has_cap(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.max_clicks.is_some())
    }

    /// Whether a visitor must first submit a password or press a confirm button.
    pub(crate) fn has_gate(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.has_gate())
    }

    /// Whether the part of a request's path after the slug is added to the destination.
    pub fn forwards_path(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.forward_path)
    }

    /// Estimates the heap memory that the target holds, for the cache's size limit.
    pub(crate) fn heap_bytes(&self) -> usize {
        let Some(options) = self.options.as_deref() else {
            return self.location.len();
        };
        let json_bytes = serde_json::to_vec(options).map_or(0, |json| json.len());
        self.location.len() + OPTIONS_OVERHEAD_BYTES + HEAP_BYTES_PER_JSON_BYTE * json_bytes
    }
}

/// The slug that a request asks for, which may or may not exist.
#[derive(Clone)]
pub struct RequestedSlug {
    domain: DomainId,
    /// The slug as it was requested, percent-decoded and in Unicode NFC.
    text: String,
    key: String,
}

impl RequestedSlug {
    /// Decodes a route such as `/caf%C3%A9`. Returns `None` if no slug could match it.
    pub fn new(domain: DomainId, route: &str) -> Option<Self> {
        if !route.starts_with('/') || route.len() > MAX_ROUTE_BYTES {
            return None;
        }
        // No slug starts with a slash, so `//menu` can only mean `menu`.
        let escaped = route.trim_start_matches('/');
        let decoded = percent_decode_str(escaped).decode_utf8().ok()?;
        let text = if decoded.is_ascii() {
            decoded.into_owned()
        } else {
            decoded.nfc().collect()
        };
        Self::from_text(domain, text)
    }

    /// Wraps `text`, which must be decoded and in NFC. Returns `None` if its key is empty.
    pub(crate) fn from_text(domain: DomainId, text: String) -> Option<Self> {
        let key = slug::key(&text);
        if key.is_empty() {
            return None;
        }
        Some(Self { domain, text, key })
    }

    /// Returns the key under which the candidates for this slug are looked up.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Returns the slug without the punctuation and spaces that a chat app may have appended.
    pub fn without_trailing_noise(&self) -> &str {
        slug::without_trailing_noise(&self.text)
    }

    /// Whether the request spells `slug` exactly, so that no other slug can be a better match.
    pub(crate) fn is_exactly(&self, slug: &str) -> bool {
        self.text == slug
    }

    /// Picks the entry that the request means from `entries`, the stored slugs that have its key.
    ///
    /// Only entries on the request's domain count. An exact match wins, then a match without the
    /// trailing punctuation, and then the entry that matches any letter case.
    pub fn choose<'a>(&self, entries: &'a [SlugEntry]) -> Option<&'a SlugEntry> {
        let on_domain = || entries.iter().filter(|entry| entry.domain == self.domain);
        let find_exact = |text: &str| on_domain().find(|entry| *entry.slug == *text);
        find_exact(&self.text)
            .or_else(|| find_exact(self.without_trailing_noise()))
            .or_else(|| on_domain().find(|entry| entry.claims_key))
    }
}

/// A slug that visitors have requested but no link has, with the number of those requests.
pub struct UnknownSlug {
    pub domain: DomainId,
    pub slug: String,
    pub visits: i64,
}
