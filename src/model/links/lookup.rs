//! Which of the stored slugs a request means.

use std::sync::Arc;

use axum::http::HeaderValue;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::{LinkId, Options, RedirectStatus, Status, slug};
use crate::model::accounts::WorkspaceId;
use crate::model::site::DomainId;

/// Room for the longest slug in escaped emoji, and for what a chat adds to it.
const MAX_ROUTE_BYTES: usize = slug::MAX_CHARACTERS * 12 + 200;

#[derive(Clone, Debug)]
pub struct SlugEntry {
    pub domain: DomainId,
    pub slug: Box<str>,
    pub claims_key: bool,
    pub workspace: WorkspaceId,
    /// `None` if its link was deleted.
    pub target: Option<Target>,
}

/// What a redirect needs to know about a link.
#[derive(Clone, Debug)]
pub struct Target {
    pub link: LinkId,
    pub location: HeaderValue,
    pub status: RedirectStatus,
    pub expires_at: Option<Timestamp>,
    /// `None` for a plain link.
    pub options: Option<Arc<Options>>,
    /// As of the last change, which the click that uses a link up is.
    pub uses: i64,
    /// By an admin, or by the policy.
    pub is_disabled: bool,
}

impl Target {
    pub(crate) fn status_at(&self, now: Timestamp) -> Status {
        self.status_with(self.uses, now)
    }

    /// The status for a visitor who has spent a use already, and so needs no other.
    pub(crate) fn status_despite_cap(&self, now: Timestamp) -> Status {
        self.status_with(0, now)
    }

    fn status_with(&self, uses: i64, now: Timestamp) -> Status {
        if self.is_disabled {
            Status::Disabled
        } else {
            Status::at(now, self.expires_at, self.options.as_deref(), uses)
        }
    }

    pub(crate) fn has_cap(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.max_clicks.is_some())
    }

    pub(crate) fn has_gate(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.has_gate())
    }

    pub fn forwards_path(&self) -> bool {
        self.options
            .as_ref()
            .is_some_and(|options| options.forward_path)
    }

    /// Roughly, beyond its own size.
    pub(crate) fn heap_bytes(&self) -> usize {
        let as_json = |options: &Arc<Options>| {
            1000 + 2 * serde_json::to_vec(&**options).map_or(0, |json| json.len())
        };
        self.location.len() + self.options.as_ref().map_or(0, as_json)
    }
}

#[derive(Clone)]
pub struct RequestedSlug {
    domain: DomainId,
    text: String,
    key: String,
}

impl RequestedSlug {
    /// Reads a route such as `/caf%C3%A9`. `None` if no slug could match it.
    pub fn new(domain: DomainId, route: &str) -> Option<Self> {
        let escaped = route
            .strip_prefix('/')
            .filter(|_| route.len() <= MAX_ROUTE_BYTES)?;
        // No slug starts with a slash, so `//menu` can only mean `menu`.
        let decoded = percent_decode_str(escaped.trim_start_matches('/'))
            .decode_utf8()
            .ok()?;
        let text = if decoded.is_ascii() {
            decoded.into_owned()
        } else {
            decoded.nfc().collect()
        };
        Self::from_text(domain, text)
    }

    /// `text` must be decoded, and in NFC.
    pub(crate) fn from_text(domain: DomainId, text: String) -> Option<Self> {
        let key = slug::key(&text);
        (!key.is_empty()).then_some(Self { domain, text, key })
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn without_noise(&self) -> &str {
        slug::without_trailing_noise(&self.text)
    }

    /// Among its domain's slugs with this key: the exact one, else the one without trailing noise, else
    /// the one that answers to any letter case.
    pub fn choose<'a>(&self, entries: &'a [SlugEntry]) -> Option<&'a SlugEntry> {
        let here = || entries.iter().filter(|entry| entry.domain == self.domain);
        let spelled = |text: &str| here().find(|entry| *entry.slug == *text);
        (spelled(&self.text))
            .or_else(|| spelled(self.without_noise()))
            .or_else(|| here().find(|entry| entry.claims_key))
    }
}

pub struct UnknownSlug {
    pub domain: DomainId,
    pub slug: String,
    pub visits: i64,
}
