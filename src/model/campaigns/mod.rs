//! A campaign: links that lead to one page, each through a channel of its own.

pub mod channel;
pub mod known_values;

pub use channel::{Channel, ChannelGroup, PRESETS, Preset};
pub use known_values::KnownValues;

use jiff::Timestamp;

use super::accounts::WorkspaceId;
use super::macros::id_type;
use super::text::line;
use crate::Result;

/// The most links that a campaign has, and the most that are compared at once.
pub const MAX_LINKS: usize = 100;
const MAX_NAME_CHARACTERS: usize = 100;

id_type!(CampaignId);

#[derive(Clone, Debug, PartialEq)]
pub struct Campaign {
    pub id: CampaignId,
    pub workspace: WorkspaceId,
    pub name: String,
    /// Where the links of further channels lead.
    pub url: String,
    /// The `utm_campaign` of further channels. It stays when the campaign is renamed.
    pub utm_campaign: String,
    /// Whether a link that joins starts to track conversions.
    pub tracks_conversions: bool,
    pub created_at: Timestamp,
}

/// A campaign with the all-time totals of its links.
pub struct CampaignSummary {
    pub campaign: Campaign,
    pub links: i64,
    pub clicks: i64,
}

pub(crate) fn parse_name(typed: &str) -> Result<String> {
    line::parse_required("name", typed, MAX_NAME_CHARACTERS)
}

/// Returns the `utm_campaign` for a name: `spring-launch` for `Spring launch!`.
pub fn utm_campaign_for(name: &str) -> String {
    let is_separator = |character: char| {
        character.is_whitespace() || (character.is_ascii_punctuation() && character != '_')
    };
    let words: Vec<&str> = name
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        return name.trim().to_owned();
    }
    words.join("-").to_lowercase()
}
