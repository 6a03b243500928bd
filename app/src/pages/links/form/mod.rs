//! The fields of a link, shared by the forms that create and edit one. They have the API's names.

mod basics;
pub mod card;
mod folds;
mod options;
pub mod routing;

use std::ops::{Deref, DerefMut};

pub use basics::{Basics, Place, UrlField, redirect_name};
use duan_core::codes::CodeRequest;
use duan_core::links::{Link, LinkEdit, NewLink, RedirectStatus, Utm, tags};
use duan_core::{Error, Result, clock, message};
pub use folds::Folds;
use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use leptos::prelude::*;
use sha2::{Digest, Sha256};

use crate::components::{Checkbox, Field};
use crate::web::{Fields, FormError, Viewer};

/// Leaves the expiry as it is, so that an unrelated edit neither restarts nor rounds it.
const KEEP: &str = "keep";
const NEVER: &str = "never";
const ON_A_DATE: &str = "date";
const PRESET_HOURS: [i64; 5] = [1, 24, 7 * 24, 30 * 24, 365 * 24];
const BASICS: [&str; 5] = ["url", "slug", "title", "tags", "aliases"];

/// Fingerprints of the edit form's fields as they were first shown. What the user left alone is
/// not saved, so that a form left open cannot undo a change made meanwhile.
const SHOWN: &str = "shown";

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
    /// Closes the gaps that empty rows leave, so that an error's place in a list is the row's.
    fn from(mut fields: Fields) -> Self {
        for list in ["rules", "split"] {
            fields.set_rows(list, fields.rows(list));
        }
        Self(fields)
    }
}

impl LinkForm {
    /// For a new link, with what a bookmarklet or the list of unknown slugs brought.
    pub fn blank(query: &Fields) -> Self {
        let mut form = Self::default();
        for name in ["url", "title", "slug", "domain"] {
            form.push(name, query.get(name));
        }
        form.push("fetch_title", true);
        form
    }

    pub fn of(link: &Link, viewer: &Viewer) -> Self {
        let (content, mut form) = (&link.content, Self::default());
        form.push("url", content.destination.as_str());
        form.push("slug", &link.slug);
        form.push("title", content.title.as_deref().unwrap_or_default());
        form.push("tags", content.tags.join(", "));
        form.push("aliases", link.aliases.join(", "));
        form.push("expiry", KEEP);
        form.push("expires_at", write_time(content.expires_at, viewer));
        form.push("redirect_status", content.redirect_status.code());
        Utm::pairs_in(&content.destination).for_each(|(name, value)| form.set(&name, value));
        form.write_options(&content.options, viewer);
        let names = BASICS.iter().chain(&["redirect_status"]).chain(&Utm::NAMES).chain(&options::NAMES);
        let shown = Vec::from_iter(names.map(|name| form.fingerprint(name))).join(".");
        form.push(SHOWN, shown);
        form
    }

    pub fn to_new_link(&self, viewer: &Viewer) -> Result<NewLink> {
        Ok(NewLink {
            url: self.value("url"),
            domain: self.given("domain"),
            workspace: None,
            slug: Some(self.value("slug")),
            code: CodeRequest { hard_to_guess: self.is_ticked("hard_to_guess"), ..CodeRequest::default() },
            title: self.given("title"),
            tags: tags::split(self.get("tags")),
            expires_at: self.expiry(viewer)?.flatten(),
            redirect_status: self.redirect_status()?,
            aliases: words(self.get("aliases")),
            utm: Utm::from_fn(|name| self.given(name)),
            options: self.read_options(viewer)?,
            // The destination of a link for few visits may itself work only once.
            fetch_title: self.is_ticked("fetch_title")
                && self.given("max_clicks").is_none()
                && !self.is_ticked("confirm"),
            separate: self.is_ticked("separate"),
            external_id: None,
            receipt: None,
        })
    }

    pub fn to_edit(&self, viewer: &Viewer) -> Result<LinkEdit> {
        let changed = |name: &str| self.is_changed(name).then(|| self.value(name));
        Ok(LinkEdit {
            url: changed("url"),
            slug: changed("slug"),
            title: changed("title").map(Some),
            tags: changed("tags").as_deref().map(tags::split),
            expires_at: self.expiry(viewer)?,
            redirect_status: changed("redirect_status").map(|_| self.redirect_status()).transpose()?,
            aliases: changed("aliases").as_deref().map(words),
            utm: Utm::from_fn(|name| match changed("url") {
                // A new destination takes the campaign that the form shows, unless it brings its own.
                Some(url) if !url.contains("utm_") => self.given(name),
                _ => changed(name).filter(|_| !self.all(name).is_empty()),
            }),
            options: self.read_options(viewer)?,
            fetch_title: self.is_ticked("fetch_title"),
            external_id: None,
        })
    }

    /// Whether anything but the destination was filled in.
    pub fn has_options(&self) -> bool {
        let names = [&BASICS[1..], &Utm::NAMES, &options::NAMES, &["hard_to_guess", "password"]].concat();
        self.needs_showing(&names)
            || !["", NEVER].contains(&self.get("expiry"))
            || !self.redirect_status().is_ok_and(|status| status == RedirectStatus::default())
    }

    /// Whether one of the fields is filled in or refused, so that its fold must be open.
    fn needs_showing(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.within(name).next().is_some()) || FormError::is_within(names)
    }

    fn is_changed(&self, name: &str) -> bool {
        !self.get(SHOWN).contains(&self.fingerprint(name))
    }

    fn fingerprint(&self, name: &str) -> String {
        let mut pairs = Vec::from_iter(self.within(name));
        pairs.sort_unstable();
        Sha256::digest(format!("{name}{pairs:?}"))[..6].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The outer `None` leaves the expiry alone.
    fn expiry(&self, viewer: &Viewer) -> Result<Option<Option<Timestamp>>> {
        let (now, no_date) = (viewer.duan.now(), || Error::invalid("expires_at", message!("date-invalid")));
        let time = match self.get("expiry") {
            KEEP => return Ok(None),
            NEVER => return Ok(Some(None)),
            "" if self.get("expires_at").is_empty() => return Ok(None),
            "" | ON_A_DATE => self.time("expires_at", viewer)?.ok_or_else(no_date)?,
            preset => (PRESET_HOURS.into_iter().find(|hours| hours.to_string() == preset))
                .map(|hours| now + SignedDuration::from_hours(hours))
                .ok_or_else(|| Error::invalid("expiry", message!("form-unreadable")))?,
        };
        // A slip in the year would otherwise end a link that is in use.
        if time <= now {
            return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
        }
        Ok(Some(Some(time)))
    }

    /// As typed in the viewer's zone.
    fn time(&self, name: &str, viewer: &Viewer) -> Result<Option<Timestamp>> {
        let read = |typed: String| {
            let time =
                typed.trim().parse::<DateTime>().and_then(|local| viewer.zone().to_timestamp(local)).ok();
            let time = time
                .filter(|time| time.as_second() >= 0)
                .ok_or_else(|| Error::invalid(name, message!("date-invalid")))?;
            Ok(clock::from_second(time.as_second()))
        };
        self.given(name).map(read).transpose()
    }

    fn redirect_status(&self) -> Result<RedirectStatus> {
        match self.get("redirect_status") {
            "" => Ok(RedirectStatus::default()),
            code => RedirectStatus::from_code(code.parse().unwrap_or_default()),
        }
    }

    fn text_field(&self, name: &str, label: String, hint: String) -> AnyView {
        view! { <Field name=name.to_owned() label value=self.value(name) hint keyboard="url" /> }.into_any()
    }

    fn time_field(&self, name: &str, label: String) -> AnyView {
        let label = format!("{label} ({})", crate::web::text::zone_name());
        view! { <Field name=name.to_owned() label value=self.value(name) kind="datetime-local" /> }.into_any()
    }

    fn checkbox(&self, name: &'static str, label: String, hint: String) -> AnyView {
        view! { <Checkbox name label checked=self.is_ticked(name) hint /> }.into_any()
    }
}

fn write_time(time: Option<Timestamp>, viewer: &Viewer) -> String {
    time.map(|time| viewer.zone().to_datetime(time).strftime("%Y-%m-%dT%H:%M").to_string())
        .unwrap_or_default()
}

/// The entries of a list that was typed with commas or spaces.
fn words(typed: &str) -> Vec<String> {
    typed.split([',', '，', '、', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
