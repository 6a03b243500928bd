//! The part of an exported link that is specific to Duan, beyond the columns that any link
//! shortener has. Exports write it as JSON, and imports read it back.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::clicks::Counts;
use crate::model::links::{Link, Options, RedirectStatus};
use crate::model::qr_style::QrStyle;
use crate::{Duan, Error, Result};

/// A link's Duan-specific settings. The names and order of the fields are part of the file format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The HTTP status code of the redirect, or `None` for the default.
    pub redirect_status: Option<i64>,
    #[serde(flatten)]
    pub options: Options,
    pub qr_style: QrStyle,
    /// The number of visits that count against the link's click cap.
    pub uses: i64,
    pub disabled_reason: Option<String>,
    /// Whether the slug matches only in its exact case, because another link's slug, which differs
    /// only in case, gets all other spellings.
    #[serde(rename = "case_twin")]
    pub is_case_variant: bool,
    /// The fingerprint of the database that counted the link's clicks. If the file is imported
    /// into that database, it must not add them again.
    pub counted_by: Option<String>,
    pub notes: Option<String>,
    pub archived: bool,
    /// Whether the site's policy blocks a destination. That explains the link's status, so that an
    /// import does not take it for a wish to close the link.
    pub blocked: bool,
}

impl Settings {
    /// Collects a link's settings, including its password hash.
    pub fn from_link(duan: &Duan, link: &Link, is_case_variant: bool) -> Self {
        let public_url = &duan.config.public_url;
        let mut options = link.content.options.clone();
        options.preview = options
            .preview
            .map(|card| card.with_absolute_image_url(public_url));
        let status = link.content.redirect_status;
        let has_clicks = link.counts != Counts::default();
        Self {
            redirect_status: (status != RedirectStatus::default()).then(|| status.code().into()),
            options,
            qr_style: link.qr_style.with_absolute_logo_url(public_url),
            uses: link.uses,
            disabled_reason: link.disabled_reason.clone(),
            is_case_variant,
            counted_by: has_clicks.then(|| duan.mark()),
            notes: link.content.notes.clone(),
            archived: link.content.is_archived,
            blocked: link.is_blocked && !link.content.options.awaits_password,
        }
    }

    /// Removes any password hash. Where the link is imported, it then waits for a new password.
    pub fn remove_password_hash(&mut self) {
        if self.options.password_hash.is_some() {
            self.options.password_hash = None;
            self.options.awaits_password = true;
        }
    }

    /// Serializes the settings to a JSON object.
    pub fn to_json_object(&self) -> Result<Map<String, Value>> {
        serde_json::to_value(self)
            .and_then(serde_json::from_value)
            .map_err(|error| Error::with_context("cannot export a link's settings", error))
    }
}
