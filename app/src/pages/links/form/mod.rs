//! The form for a link, shared by the pages that create one and the page that edits one.
//!
//! [`LinkForm`] holds the fields as text, under the names that the API uses. This file converts a
//! stored link into a form, and a posted form into a new link or an edit.

mod basics;
mod campaign;
pub mod card;
pub mod describe;
mod inputs;
mod options;
pub mod routing;
mod rule_tester;
mod sections;
mod times;

use std::ops::{Deref, DerefMut};

pub use basics::{BasicFields, UrlField, WorkspaceAndDomainFields, redirect_status_label};
use duan_core::Result;
use duan_core::codes::CodeRequest;
use duan_core::links::{LinkEdit, LinkPatch, NewLink};
use duan_core::model::links::{Link, Options, Precondition, RedirectStatus, Utm, tags};
use jiff::tz::TimeZone;
use leptos::prelude::*;
pub use sections::AdvancedSections;

use self::times::{EXPIRY_KEEP, EXPIRY_NEVER, ZONE_FIELD, format_time, zone_name};
use crate::components::{Checkbox, Field};
use crate::web::merge::Conflicts;
use crate::web::{Fields, FormError, Viewer};

/// The fields of a link's form as they were typed, so that a refused form can be shown again.
#[derive(Clone, Default)]
pub struct LinkForm(Fields);

impl Deref for LinkForm {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0
    }
}

impl DerefMut for LinkForm {
    fn deref_mut(&mut self) -> &mut Fields {
        &mut self.0
    }
}

impl From<Fields> for LinkForm {
    /// Drops the empty rows of the rules and the split, and renumbers the others. An error about
    /// `rules[1]` then points at the row that is rendered under that name.
    fn from(mut fields: Fields) -> Self {
        for list in ["rules", "split"] {
            fields.set_rows(list, fields.rows(list));
        }
        Self(fields)
    }
}

impl LinkForm {
    /// The form for a new link, prefilled from the query string that a bookmarklet or the list of
    /// unknown slugs sends.
    pub fn prefilled(query: &Fields) -> Self {
        let mut form = Self::default();
        for name in ["url", "title", "slug", "domain"] {
            form.push(name, query.get(name));
        }
        form.push("fetch_title", true);
        form
    }

    /// The form for editing a stored link, with times in the viewer's time zone.
    pub fn from_link(link: &Link, viewer: &Viewer) -> Self {
        Self::from_link_in_zone(link, viewer, &viewer.time_zone())
    }

    fn from_link_in_zone(link: &Link, viewer: &Viewer, zone: &TimeZone) -> Self {
        let content = &link.content;
        let exact_expiry = content.expires_at.map(|time| time.to_string());
        let password_hash = content.options.password_hash.as_deref();

        let mut form = Self::default();
        form.push(ZONE_FIELD, zone_name(zone));
        form.push("url", content.destination.as_str());
        form.push("slug", &link.slug);
        form.push("title", content.title.as_deref().unwrap_or_default());
        form.push("tags", content.tags.join(", "));
        form.push("notes", content.notes.as_deref().unwrap_or_default());
        form.push("aliases", link.aliases.join(", "));
        form.push("expiry", EXPIRY_KEEP);
        form.push("expires_at", format_time(content.expires_at, zone));
        form.push(inputs::STORED_EXPIRY, exact_expiry.unwrap_or_default());
        form.push(inputs::STORED_PASSWORD, password_hash.unwrap_or_default());
        form.push("redirect_status", content.redirect_status.code());
        form.write_campaign(content);
        form.write_options(&content.options, viewer);
        // Fingerprints of these values let a later merge tell which of them the user changed.
        form.record_fingerprints(inputs::ALL);
        form
    }

    /// Merges in whatever was changed in the stored link since the form was opened.
    ///
    /// It fails with a conflict if the form changes one of the same values differently.
    pub fn merge_stored_changes(&mut self, link: &Link, viewer: &Viewer) -> Result<()> {
        let stored = Self::from_link_in_zone(link, viewer, &self.zone(viewer));
        self.merge(&stored, inputs::ALL)
    }

    /// Reads the form as a request to create a link.
    pub fn to_new_link(&self, viewer: &Viewer) -> Result<NewLink> {
        // The destination of a link with a click limit or a confirmation page may itself work only
        // once, and fetching its title would use it up.
        let may_be_single_use =
            self.non_blank("max_clicks").is_some() || self.is_checked("confirm");
        Ok(NewLink {
            url: self.value("url"),
            domain: self.non_blank("domain"),
            workspace: None,
            slug: Some(self.value("slug")),
            code: CodeRequest {
                hard_to_guess: self.is_checked("hard_to_guess"),
                ..CodeRequest::default()
            },
            aliases: split_list(self.get("aliases")),
            patch: LinkPatch {
                title: Some(self.non_blank("title")),
                tags: Some(tags::split(self.get("tags"))),
                notes: Some(self.non_blank("notes")),
                expires_at: self.read_expiry(viewer)?,
                redirect_status: Some(self.read_redirect_status()?),
                utm: self.read_campaign(),
                ..self.read_changed_options(viewer, &Self::default(), &Options::default())?
            },
            fetch_title: self.is_checked("fetch_title") && !may_be_single_use,
            separate: self.is_checked("separate"),
            template: None,
            idempotency_record: None,
        })
    }

    /// Reads the form as an edit that holds only the values that differ from `link`.
    ///
    /// The edit has a precondition, so saving it fails if the link has changed again by then.
    pub fn to_edit(&self, link: &Link, viewer: &Viewer) -> Result<LinkEdit> {
        let stored = Self::from_link_in_zone(link, viewer, &self.zone(viewer));
        let if_changed = |name: &str| self.differs_from(&stored, name).then(|| self.value(name));

        let expires_at = self.read_expiry(viewer)?;
        let redirect_status = if self.differs_from(&stored, "redirect_status") {
            Some(self.read_redirect_status()?)
        } else {
            None
        };
        let mut edit = LinkEdit {
            url: if_changed("url"),
            slug: if_changed("slug"),
            aliases: if_changed("aliases").map(|typed| parse_aliases(&typed, &link.aliases)),
            patch: LinkPatch {
                title: if_changed("title").map(Some),
                tags: if_changed("tags").as_deref().map(tags::split),
                notes: if_changed("notes").map(Some),
                expires_at,
                redirect_status,
                utm: self.read_changed_campaign(&stored),
                ..self.read_changed_options(viewer, &stored, &link.content.options)?
            },
            fetch_title: self.is_checked("fetch_title"),
            precondition: Precondition::unchanged(link),
        };
        self.add_campaign_to_edit(&mut edit, &link.content);
        Ok(edit)
    }

    /// Whether anything but the destination was filled in, so that the options must be shown.
    pub fn has_options(&self) -> bool {
        let has_expiry = !matches!(self.get("expiry"), "" | EXPIRY_NEVER);
        let has_default_redirect = self
            .read_redirect_status()
            .is_ok_and(|status| status == RedirectStatus::default());
        self.needs_showing(&["slug", "title", "tags", "notes", "aliases"])
            || self.needs_showing(&Utm::NAMES)
            || self.needs_showing(&options::FIELD_NAMES)
            || self.needs_showing(&["hard_to_guess", "password"])
            || has_expiry
            || !has_default_redirect
    }

    /// Whether any of the named fields has a value, a merge conflict or an error. A collapsible
    /// section with such a field is rendered open.
    fn needs_showing(&self, names: &[&str]) -> bool {
        let has_value = names
            .iter()
            .any(|name| self.filled_in_group(name).next().is_some());
        let has_conflict = names
            .iter()
            .any(|name| Conflicts::for_input(name).is_some());
        has_value || has_conflict || FormError::is_in_groups(names)
    }

    fn read_redirect_status(&self) -> Result<RedirectStatus> {
        match self.get("redirect_status") {
            "" => Ok(RedirectStatus::default()),
            // Text that is no number becomes 0, which is refused like any other unknown code.
            code => RedirectStatus::from_code(code.parse().unwrap_or_default()),
        }
    }

    /// Renders an input for text that a phone's keyboard must not capitalise or correct.
    fn text_field(&self, name: &str, label: String, hint: String) -> AnyView {
        let value = self.value(name);
        view! { <Field name=name.to_owned() label value hint keyboard="url" /> }.into_any()
    }

    /// Renders an input for a date and time, with the form's time zone in its label.
    fn time_field(&self, name: &str, label: String) -> AnyView {
        let label = format!("{label} ({})", self.zone_name());
        let value = self.value(name);
        view! { <Field name=name.to_owned() label value kind="datetime-local" /> }.into_any()
    }

    fn checkbox(&self, name: &'static str, label: String, hint: String) -> AnyView {
        view! { <Checkbox name label checked=self.is_checked(name) hint /> }.into_any()
    }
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
fn split_list(typed: &str) -> Vec<String> {
    typed
        .split([',', '，', '、', ' '])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
