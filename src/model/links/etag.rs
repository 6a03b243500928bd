//! Telling whether a link has changed since someone read it.

use super::{Link, Version};
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::{Error, Result, message};

impl Link {
    /// A digest of all that an edit can change. Visits do not alter it.
    pub fn etag(&self) -> String {
        let state = serde_json::json!([
            self.id.0,
            self.workspace.0,
            Version::of(self).with_sorted_aliases()
        ]);
        secret::hex(&secret::sha256(state.to_string())[..16])
    }
}

/// What must be true of a link for a change to it to go ahead.
#[derive(Clone, Debug, Default)]
pub enum Precondition {
    #[default]
    None,
    /// Its [`Link::etag`] is one of these.
    Matches(Vec<String>),
}

impl Precondition {
    /// Holds for as long as nobody edits the link.
    pub fn unchanged(link: &Link) -> Self {
        Self::Matches(vec![link.etag()])
    }

    /// The link must be locked, or it could change right after the check.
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
