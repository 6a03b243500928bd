//! A shared report, and what it shows to whom.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::model::secret;

/// A secret URL at which anyone can read a subject's statistics. The member who is
/// responsible for a share is called its keeper.
#[derive(Clone, Debug)]
pub struct Share {
    /// The secret part of the URL.
    pub token: String,
    pub subject: Subject,
    /// The keeper's time zone, so that the keeper and the readers see the same days.
    pub zone: TimeZone,
    /// Whether the keeper has left. A paused share shows nothing until an owner takes it over.
    pub is_paused: bool,
    pub settings: ShareSettings,
}

/// The database holds these as JSON. With the default, a share shows clicks and nothing else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ShareSettings {
    /// The report's heading.
    pub name: Option<String>,
    /// The route of an uploaded image.
    pub logo: Option<String>,
    pub password_hash: Option<String>,
    /// From this time on, the report shows nothing.
    pub ends_at: Option<Timestamp>,
    /// Whether it shows channels, UTM values and conversions.
    pub shows_results: bool,
    pub shows_titles: bool,
    /// Whether it shows revenue along with the conversions.
    pub shows_revenue: bool,
}

impl Share {
    /// Returns what a reader gets for the right password, to show on later visits. It is `None`
    /// without a password, and changes with it.
    pub fn pass(&self) -> Option<String> {
        let hash = self.settings.password_hash.as_ref()?;
        Some(secret::hex(&secret::sha256(format!(
            "{} {hash}",
            self.token
        ))))
    }
}
