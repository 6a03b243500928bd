//! A link's edit history: snapshots of its editable fields, and the differences between them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Destination, Link, LinkContent, Options, RedirectStatus};
use crate::Result;
use crate::model::campaigns::CampaignId;
use crate::model::public_url::PublicUrl;
use crate::model::time;

/// A snapshot of a link's editable fields. The database holds it as JSON, with the API's names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    url: String,
    pub(crate) slug: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) title: Option<String>,
    tags: Vec<String>,
    #[serde(default)]
    notes: Option<String>,
    #[serde(default)]
    archived: bool,
    external_id: Option<String>,
    #[serde(default)]
    campaign: Option<CampaignId>,
    redirect_status: i64,
    #[serde(with = "time::rfc3339")]
    pub(crate) expires_at: Option<Timestamp>,
    #[serde(flatten)]
    options: Options,
}

/// One entry in a link's history, with the link's versions before and after the edit.
pub struct Edit {
    pub id: i64,
    /// The editor's email address, or `None` once that user is deleted.
    pub editor: Option<String>,
    pub made_at: Timestamp,
    pub old: Version,
    pub new: Version,
}

/// One field that an edit changed.
#[derive(Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    /// Its name in a link. For `password`, the values say only whether there is one.
    pub field: String,
    pub from: Value,
    pub to: Value,
}

impl Version {
    /// Takes a snapshot of the link as it is.
    pub(crate) fn from_link(link: &Link) -> Self {
        let content = &link.content;
        Self {
            url: content.destination.as_str().to_owned(),
            slug: link.slug.clone(),
            aliases: link.aliases.clone(),
            title: content.title.clone(),
            tags: content.tags.clone(),
            notes: content.notes.clone(),
            archived: content.is_archived,
            external_id: content.external_id.clone(),
            campaign: content.campaign,
            redirect_status: content.redirect_status.code().into(),
            expires_at: content.expires_at,
            options: content.options.clone(),
        }
    }

    /// Returns the content that the link had in this version.
    pub(crate) fn to_content(&self) -> Result<LinkContent> {
        let version = self.clone();
        Ok(LinkContent {
            destination: Destination::from_stored(version.url),
            title: version.title,
            tags: version.tags,
            notes: version.notes,
            is_archived: version.archived,
            external_id: version.external_id,
            campaign: version.campaign,
            redirect_status: RedirectStatus::from_code(version.redirect_status)?,
            expires_at: version.expires_at,
            planned_expires_at: None,
            options: version.options,
        })
    }

    /// Sorts the aliases and drops duplicates, since SQLite and Postgres order them differently.
    pub(crate) fn with_sorted_aliases(mut self) -> Self {
        self.aliases.sort_unstable();
        self.aliases.dedup();
        self
    }

    /// Lists the fields whose values differ between this version and `new`.
    pub(crate) fn changes_to(&self, new: &Self, public_url: &PublicUrl) -> Vec<Change> {
        let old_fields = self.to_json_fields(public_url);
        let new_values = new.to_json_fields(public_url).into_values();
        let mut changes = Vec::new();
        for ((field, from), to) in old_fields.into_iter().zip(new_values) {
            if from != to {
                changes.push(Change::new(field, from, to));
            }
        }
        changes
    }

    /// Returns the version as a JSON object. Every version has the same keys in the same order.
    fn to_json_fields(&self, public_url: &PublicUrl) -> Map<String, Value> {
        let mut version = self.clone();
        let options = &mut version.options;
        // A link that was imported without its password is shown as having one, so that waiving it
        // is a change. The flag itself would add a key to only some versions.
        if options.awaits_password {
            options.password_hash = Some(String::new());
            options.awaits_password = false;
        }
        if let Some(card) = &mut options.preview {
            *card = card.with_absolute_image_url(public_url);
        }
        serde_json::to_value(version)
            .and_then(serde_json::from_value)
            .unwrap_or_default()
    }
}

impl Edit {
    /// Lists the fields that this edit changed.
    pub fn changes(&self, public_url: &PublicUrl) -> Vec<Change> {
        self.old.changes_to(&self.new, public_url)
    }
}

impl Change {
    /// Describes a changed field. A password hash is reduced to whether there is a password.
    fn new(field: String, from: Value, to: Value) -> Self {
        if field == "password_hash" {
            return Self {
                field: "password".to_owned(),
                from: Value::Bool(from.is_string()),
                to: Value::Bool(to.is_string()),
            };
        }
        Self { field, from, to }
    }
}
