//! ETags for links, with which a change can require that nobody else has edited the link.

use super::{Link, Version};
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::{Error, Result, message};

/// How many bytes of the SHA-256 hash an ETag keeps.
const ETAG_BYTES: usize = 16;

impl Link {
    /// Returns a hash of everything that an edit can change. Clicks do not alter it.
    pub fn etag(&self) -> String {
        let version = Version::from_link(self).with_sorted_aliases();
        let state = serde_json::json!([self.id.0, self.workspace.0, version]);
        let hash = secret::sha256(state.to_string());
        secret::hex(&hash[..ETAG_BYTES])
    }
}

/// What must be true of a link for a change to it to go ahead.
#[derive(Clone, Debug, Default)]
pub enum Precondition {
    /// The change goes ahead in any case.
    #[default]
    None,
    /// The link's [`Link::etag`] must be one of these.
    Matches(Vec<String>),
}

impl Precondition {
    /// Returns a precondition that holds until somebody edits `link`.
    pub fn unchanged(link: &Link) -> Self {
        Self::Matches(vec![link.etag()])
    }

    /// Fails if the precondition does not hold.
    ///
    /// The caller must have locked the link, or it could change right after the check.
    pub(crate) fn check(&self, link: &Link) -> Result<()> {
        match self {
            Self::Matches(etags) if !etags.contains(&link.etag()) => Err(Error::refused(
                RefusalKind::Stale,
                message!("link-changed-meanwhile"),
            )),
            _ => Ok(()),
        }
    }
}
