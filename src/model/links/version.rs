//! The editable fields of a link at one time, and the differences between two such versions.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Destination, Link, LinkContent, Options, RedirectStatus};
use crate::Result;
use crate::model::public_url::PublicUrl;
use crate::model::time;

/// A link at one time. The database holds it as JSON, with the API's names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    url: String,
    pub(crate) slug: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) title: Option<String>,
    tags: Vec<String>,
    external_id: Option<String>,
    redirect_status: i64,
    #[serde(with = "time::rfc3339")]
    expires_at: Option<Timestamp>,
    #[serde(flatten)]
    options: Options,
}

impl Version {
    pub(crate) fn of(link: &Link) -> Self {
        let LinkContent {
            destination,
            title,
            tags,
            external_id,
            redirect_status,
            expires_at,
            options,
            ..
        } = link.content.clone();
        let (url, slug, aliases) = (
            destination.as_str().to_owned(),
            link.slug.clone(),
            link.aliases.clone(),
        );
        Self {
            url,
            slug,
            aliases,
            title,
            tags,
            external_id,
            redirect_status: redirect_status.code().into(),
            expires_at,
            options,
        }
    }

    /// The content that the link had in this version.
    pub(crate) fn to_content(&self) -> Result<LinkContent> {
        let version = self.clone();
        Ok(LinkContent {
            destination: Destination::from_stored(version.url),
            title: version.title,
            tags: version.tags,
            external_id: version.external_id,
            redirect_status: RedirectStatus::from_code(version.redirect_status)?,
            expires_at: version.expires_at,
            planned_expires_at: None,
            options: version.options,
        })
    }

    /// Each database lists aliases in an order of its own.
    pub(crate) fn with_sorted_aliases(mut self) -> Self {
        self.aliases.sort_unstable();
        self.aliases.dedup();
        self
    }

    pub(crate) fn changes_to(&self, new: &Self, public_url: &PublicUrl) -> Vec<Change> {
        let pairs = self
            .fields(public_url)
            .into_iter()
            .zip(new.fields(public_url).into_values());
        let change = |((field, from), to): ((String, Value), Value)| match field.as_str() {
            "password_hash" => Change {
                field: "password".to_owned(),
                from: from.is_string().into(),
                to: to.is_string().into(),
            },
            _ => Change { field, from, to },
        };
        pairs
            .filter(|((_, from), to)| from != to)
            .map(change)
            .collect()
    }

    fn fields(&self, public_url: &PublicUrl) -> Map<String, Value> {
        let mut version = self.clone();
        // Old and new must have the same fields.
        version.options.awaits_password = false;
        version.options.preview = version
            .options
            .preview
            .map(|card| card.published(public_url));
        serde_json::to_value(version)
            .and_then(serde_json::from_value)
            .unwrap_or_default()
    }
}

pub struct Edit {
    pub id: i64,
    /// An email address. `None` once that user is deleted.
    pub made_by: Option<String>,
    pub made_at: Timestamp,
    pub old: Version,
    pub new: Version,
}

/// One field that an edit changed.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Change {
    /// Its name in a link. For `password`, the values say only whether there is one.
    pub field: String,
    pub from: Value,
    pub to: Value,
}

impl Edit {
    pub fn changes(&self, public_url: &PublicUrl) -> Vec<Change> {
        self.old.changes_to(&self.new, public_url)
    }
}
