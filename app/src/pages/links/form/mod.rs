//! The form for a link, shared by the pages that create one and the page that edits one.
//!
//! [`LinkForm`] holds the fields as text, under the names that the API uses. This file converts a
//! stored link into a form, and a posted form into a new link or an edit.

pub(super) mod campaign;
pub mod describe;
pub(super) mod inputs;
mod options;
mod quick;
pub(super) mod rows;
pub(super) mod times;

use std::sync::Arc;

pub use describe::redirect_status_label;
use duan_core::Result;
use duan_core::codes::CodeRequest;
use duan_core::links::{LinkEdit, LinkPatch, NewLink};
use duan_core::model::links::{Link, Options, Precondition, RedirectStatus, tags};
use jiff::tz::TimeZone;
pub use quick::{DomainSelect, QuickFields};
use serde::{Deserialize, Serialize};

use self::rows::{RuleRow, SplitRow};
use self::times::EXPIRY_KEEP;
use crate::web::local_time::{format_time, zone_name};
use crate::web::merge::{Conflicts, FINGERPRINTS, Input};
use crate::web::{Checked, Fields, Viewer};

/// The fields of a link's form as they were typed, so that a refused form can be shown again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkForm {
    /// Which button was pressed. The one that saves posts nothing here.
    pub intent: String,
    /// The route of the page from which the form was opened.
    pub back: String,
    /// Whether this is the single field above the list, and not the whole form.
    pub quick: Checked,
    /// Whether a new link is made even if the workspace has one to this URL.
    pub separate: Checked,
    pub workspace: String,
    /// The time zone of the form's times. The viewer's may change while the form is open.
    pub zone: String,
    /// The fingerprints of the values that an edit started from.
    #[serde(rename = "shown")]
    pub fingerprints: String,

    pub url: String,
    pub domain: String,
    pub slug: String,
    pub hard_to_guess: Checked,
    pub title: String,
    pub fetch_title: Checked,
    /// The tags between commas.
    pub tags: String,
    pub notes: String,
    pub aliases: String,
    pub forward_query: Checked,
    pub forward_path: Checked,
    pub redirect_status: String,
    /// The id of the campaign that the link is part of, or nothing.
    pub campaign: String,
    pub track_conversions: Checked,
    /// Whether the form has that checkbox. A new link from any other gets the workspace's default.
    pub offers_tracking: Checked,

    pub expiry: String,
    pub expires_at: String,
    /// The exact stored expiry. No input shows it: the form only offers to keep it or to replace it.
    pub stored_expiry: String,
    pub starts_at: String,
    pub max_clicks: String,
    pub expired_url: String,
    pub password: String,
    pub remove_password: Checked,
    /// The hash of the stored password. Only a fingerprint of it reaches the page.
    pub stored_password: String,
    pub confirm: Checked,

    // These are `None` if they were not posted at all.
    pub utm_source: Option<String>,
    pub utm_medium: Option<String>,
    pub utm_campaign: Option<String>,
    pub utm_term: Option<String>,
    pub utm_content: Option<String>,
    /// Whether to add the campaign to those stored URLs that lack it.
    pub complete_campaign: Checked,

    #[serde(rename = "preview.title")]
    pub card_title: String,
    #[serde(rename = "preview.description")]
    pub card_description: String,
    #[serde(rename = "preview.image")]
    pub card_image: String,

    #[serde(skip)]
    pub rules: Vec<RuleRow>,
    #[serde(skip)]
    pub split: Vec<SplitRow>,
    /// The visitor on whom the rules are tried.
    #[serde(skip)]
    pub sample: SampleFields,
    /// The conflicts that a merge has found, if any.
    #[serde(skip)]
    pub conflicts: Option<Arc<Conflicts>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SampleFields {
    #[serde(rename = "sample.system")]
    pub system: String,
    #[serde(rename = "sample.device")]
    pub device: String,
    #[serde(rename = "sample.browser")]
    pub browser: String,
    #[serde(rename = "sample.country")]
    pub country: String,
    #[serde(rename = "sample.language")]
    pub language: String,
    #[serde(rename = "sample.time")]
    pub time: String,
    #[serde(rename = "sample.query")]
    pub query: String,
}

impl LinkForm {
    /// Reads a posted form. It drops the empty rows of the rules and the split, so that an error about
    /// `rules[1]` points at the row that is then rendered under that name.
    pub fn from_fields(fields: &Fields) -> Result<Self> {
        // Each chip posts its tag, and the text field whatever has not become a chip.
        let mut typed_tags = fields.all("tags");
        typed_tags.retain(|tag| !tag.trim().is_empty());
        let mut fields = fields.clone();
        fields.set("tags", typed_tags.join(", "));
        Ok(Self {
            rules: fields
                .rows("rules")
                .iter()
                .map(Fields::parse)
                .collect::<Result<_>>()?,
            split: fields
                .rows("split")
                .iter()
                .map(Fields::parse)
                .collect::<Result<_>>()?,
            sample: fields.parse()?,
            conflicts: fields.conflicts.clone(),
            ..fields.parse()?
        })
    }

    /// Reads one side of a merge, which was a form before and so can be read as one.
    pub fn from_merged(fields: &Fields) -> Self {
        Self::from_fields(fields).unwrap_or_default()
    }

    /// Lists the fields by name, which is how they are merged.
    fn to_fields(&self) -> Fields {
        let mut fields = Fields::from_struct(self);
        fields.set_rows("rules", self.rules.iter().map(Fields::from_struct));
        fields.set_rows("split", self.split.iter().map(Fields::from_struct));
        fields
    }

    /// The form for editing a stored link, with times in the viewer's time zone.
    pub fn from_link(link: &Link, viewer: &Viewer) -> Self {
        Self::from_link_in_zone(link, viewer, &viewer.time_zone())
    }

    fn from_link_in_zone(link: &Link, viewer: &Viewer, zone: &TimeZone) -> Self {
        let content = &link.content;
        let mut form = Self {
            zone: zone_name(zone).to_owned(),
            url: content.destination.as_str().to_owned(),
            slug: link.slug.clone(),
            title: content.title.clone().unwrap_or_default(),
            tags: content.tags.join(", "),
            notes: content.notes.clone().unwrap_or_default(),
            aliases: link.aliases.join(", "),
            redirect_status: content.redirect_status.code().to_string(),
            campaign: content
                .campaign
                .map(|id| id.to_string())
                .unwrap_or_default(),
            expiry: EXPIRY_KEEP.to_owned(),
            expires_at: format_time(content.expires_at, zone),
            stored_expiry: content
                .expires_at
                .map(|time| time.to_string())
                .unwrap_or_default(),
            stored_password: content.options.password_hash.clone().unwrap_or_default(),
            ..Self::default()
        };
        form.write_campaign(content);
        form.write_options(&content.options, viewer);

        // Fingerprints of these values let a later merge tell which of them the user changed.
        let mut fields = form.to_fields();
        fields.record_fingerprints(inputs::ALL);
        form.fingerprints = fields.value(FINGERPRINTS);
        form
    }

    /// Merges in whatever was changed in the stored link since the form was opened.
    ///
    /// It fails with a conflict if the form changes one of the same values differently.
    pub fn merge_stored_changes(&mut self, link: &Link, viewer: &Viewer) -> Result<()> {
        let stored = Self::from_link_in_zone(link, viewer, &self.zone(viewer));
        let mut fields = self.to_fields();
        let outcome = fields.merge(&stored.to_fields(), inputs::ALL);
        *self = Self {
            sample: self.sample.clone(),
            ..Self::from_fields(&fields)?
        };
        outcome
    }

    /// Lets the typed title replace the link's without a conflict.
    pub fn overrule_title(&mut self, link: &Link, viewer: &Viewer) {
        let mut fields = self.to_fields();
        fields.ignore_conflict(
            &Self::from_link(link, viewer).to_fields(),
            Input::value("title"),
        );
        self.fingerprints = fields.value(FINGERPRINTS);
    }

    /// Reads the form as a request to create a link.
    pub fn to_new_link(&self, viewer: &Viewer) -> Result<NewLink> {
        // The destination of a link with a click limit or a confirmation page may itself work only
        // once, and fetching its title would use it up.
        let may_be_single_use = non_blank(&self.max_clicks).is_some() || self.confirm.0;
        Ok(NewLink {
            url: self.url.clone(),
            domain: non_blank(&self.domain),
            workspace: None,
            uniqueness: None,
            slug: Some(self.slug.clone()),
            code: CodeRequest {
                hard_to_guess: self.hard_to_guess.0,
                ..CodeRequest::default()
            },
            aliases: split_list(&self.aliases),
            patch: LinkPatch {
                title: Some(non_blank(&self.title)),
                tags: Some(tags::split(&self.tags)),
                notes: Some(non_blank(&self.notes)),
                expires_at: self.read_expiry(viewer)?,
                redirect_status: Some(self.read_redirect_status()?),
                utm: self.read_campaign(),
                track_conversions: self.read_tracking_of_new_link(viewer),
                ..self.read_changed_options(viewer, &Self::default(), &Options::default())?
            },
            fetch_title: self.fetch_title.0 && !may_be_single_use,
            separate: self.separate.0,
            template: None,
            idempotency_record: None,
        })
    }

    /// Reads the form as an edit that holds only the values that differ from `link`.
    ///
    /// The edit has a precondition, so saving it fails if the link has changed again by then.
    pub fn to_edit(&self, link: &Link, viewer: &Viewer) -> Result<LinkEdit> {
        let stored = Self::from_link_in_zone(link, viewer, &self.zone(viewer));
        let expires_at = self.read_expiry(viewer)?;
        let redirect_status = if_changed(&self.redirect_status, &stored.redirect_status)
            .map(|_| self.read_redirect_status())
            .transpose()?;
        let aliases = if_changed(&self.aliases, &stored.aliases);
        let mut edit = LinkEdit {
            url: if_changed(&self.url, &stored.url),
            slug: if_changed(&self.slug, &stored.slug),
            aliases: aliases.map(|typed| parse_aliases(&typed, &link.aliases)),
            patch: LinkPatch {
                title: if_changed(&self.title, &stored.title).map(Some),
                tags: if_changed(&self.tags, &stored.tags)
                    .as_deref()
                    .map(tags::split),
                notes: if_changed(&self.notes, &stored.notes).map(Some),
                expires_at,
                redirect_status,
                utm: self.read_changed_campaign(&stored),
                ..self.read_changed_options(viewer, &stored, &link.content.options)?
            },
            fetch_title: self.fetch_title.0,
            precondition: Precondition::unchanged(link),
        };
        self.add_campaign_to_edit(&mut edit, &link.content);
        Ok(edit)
    }

    /// Returns `None` for the workspace's default, with which an existing link can be reused.
    fn read_tracking_of_new_link(&self, viewer: &Viewer) -> Option<bool> {
        let Checked(is_on) = self.track_conversions;
        (self.offers_tracking.0 && is_on != viewer.tracks_conversions()).then_some(is_on)
    }

    pub fn read_redirect_status(&self) -> Result<RedirectStatus> {
        match self.redirect_status.as_str() {
            "" => Ok(RedirectStatus::default()),
            // Text that is no number becomes 0, which is refused like any other unknown code.
            code => RedirectStatus::from_code(code.parse().unwrap_or_default()),
        }
    }
}

/// Returns the untrimmed text, or `None` if it is blank.
pub(super) fn non_blank(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}

/// Returns what was typed if it differs from what is stored by more than the spaces around it.
fn if_changed(typed: &str, stored: &str) -> Option<String> {
    (typed.trim() != stored.trim()).then(|| typed.to_owned())
}

/// Splits the typed text into aliases, without breaking up those that are stored.
///
/// An imported alias may contain a space or a comma. It stays whole for as long as all of its words
/// are still in the text.
fn parse_aliases(typed: &str, stored_aliases: &[String]) -> Vec<String> {
    let typed_words = split_list(typed);
    let mut aliases = Vec::new();
    let mut covered_words = Vec::new();
    for alias in stored_aliases {
        let words = split_list(alias);
        if words.iter().all(|word| typed_words.contains(word)) {
            aliases.push(alias.clone());
            covered_words.extend(words);
        }
    }
    for word in typed_words {
        if !covered_words.contains(&word) {
            aliases.push(word);
        }
    }
    aliases
}

/// Splits a typed list at spaces and at commas, including the Chinese ones.
pub(super) fn split_list(typed: &str) -> Vec<String> {
    typed
        .split([',', '，', '、', ' '])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
