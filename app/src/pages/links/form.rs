//! The fields of a link, shared by the forms that create and edit one.

use duan_core::codes::CodeRequest;
use duan_core::links::{Link, LinkEdit, NewLink, RedirectStatus, tags};
use duan_core::redirect::PERMANENT_LIFETIME_SECONDS;
use duan_core::{Error, Result, clock, message};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::{Checkbox, Choice, Field, Hidden, Select};
use crate::web::text::{self, t};
use crate::web::{Viewer, viewer};

/// Leaves the expiry as it is, so that an unrelated edit neither restarts nor rounds it.
const KEEP: &str = "keep";
const NEVER: &str = "never";
const ON_A_DATE: &str = "date";
const PRESET_HOURS: [i64; 5] = [1, 24, 7 * 24, 30 * 24, 365 * 24];

/// As typed, so that a refused form can be shown again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkForm {
    pub url: String,
    slug: String,
    title: String,
    tags: String,
    /// One of the words above, or a number of hours.
    expiry: String,
    expires_at: String,
    redirect_status: String,
    hard_to_guess: bool,
    separate: bool,
    /// The edit form as it was first shown. What the user left alone is not saved, so that a form
    /// left open cannot undo a change made meanwhile.
    shown: String,
}

impl LinkForm {
    pub fn of(link: &Link, viewer: &Viewer) -> Self {
        let content = &link.content;
        let local = |time: Timestamp| viewer.zone().to_datetime(time).strftime("%Y-%m-%dT%H:%M").to_string();
        let form = Self {
            url: content.destination.as_str().to_owned(),
            slug: link.slug.clone(),
            title: content.title.clone().unwrap_or_default(),
            tags: content.tags.join(", "),
            expiry: KEEP.to_owned(),
            expires_at: content.expires_at.map(local).unwrap_or_default(),
            redirect_status: content.redirect_status.code().to_string(),
            ..Self::default()
        };
        Self { shown: serde_html_form::to_string(&form).unwrap_or_default(), ..form }
    }

    pub fn to_new_link(&self, viewer: &Viewer) -> Result<NewLink> {
        Ok(NewLink {
            url: self.url.clone(),
            slug: Some(self.slug.clone()),
            code: CodeRequest { hard_to_guess: self.hard_to_guess, ..CodeRequest::default() },
            title: Some(self.title.clone()),
            tags: tags::split(&self.tags),
            expires_at: self.expiry(viewer)?.flatten(),
            redirect_status: self.redirect_status()?,
            separate: self.separate,
        })
    }

    pub fn to_edit(&self, viewer: &Viewer) -> Result<LinkEdit> {
        let shown: Option<Self> =
            serde_html_form::from_str(&self.shown).ok().filter(|_| !self.shown.is_empty());
        let changed = |field: fn(&Self) -> &String| {
            Some(field(self).clone()).filter(|typed| shown.as_ref().is_none_or(|shown| field(shown) != typed))
        };
        Ok(LinkEdit {
            url: changed(|form| &form.url),
            slug: changed(|form| &form.slug),
            title: changed(|form| &form.title).map(Some),
            tags: changed(|form| &form.tags).as_deref().map(tags::split),
            expires_at: self.expiry(viewer)?,
            redirect_status: changed(|form| &form.redirect_status)
                .map(|_| self.redirect_status())
                .transpose()?,
        })
    }

    /// Whether anything but the destination was filled in.
    pub fn has_options(&self) -> bool {
        [&self.slug, &self.title, &self.tags].iter().any(|text| !text.is_empty())
            || self.hard_to_guess
            || !["", NEVER].contains(&self.expiry.as_str())
            || !self.redirect_status().is_ok_and(|status| status == RedirectStatus::default())
    }

    /// The outer `None` leaves the expiry alone.
    fn expiry(&self, viewer: &Viewer) -> Result<Option<Option<Timestamp>>> {
        let now = viewer.duan.now();
        let time = match self.expiry.as_str() {
            KEEP => return Ok(None),
            NEVER => return Ok(Some(None)),
            "" if self.expires_at.is_empty() => return Ok(None),
            "" | ON_A_DATE => (self.expires_at.trim().parse::<DateTime>())
                .and_then(|local| viewer.zone().to_timestamp(local))
                .map_err(|_| Error::invalid("expires_at", message!("date-invalid")))?,
            preset => (PRESET_HOURS.into_iter().find(|hours| hours.to_string() == preset))
                .map(|hours| now + SignedDuration::from_hours(hours))
                .ok_or_else(|| Error::invalid("expiry", message!("form-unreadable")))?,
        };
        // A slip in the year would otherwise end a link that is in use.
        if time <= now {
            return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
        }
        Ok(Some(Some(clock::from_second(time.as_second()))))
    }

    fn redirect_status(&self) -> Result<RedirectStatus> {
        match self.redirect_status.as_str() {
            "" => Ok(RedirectStatus::default()),
            code => RedirectStatus::from_code(code.parse().unwrap_or_default()),
        }
    }
}

#[component]
pub fn UrlField(label: String, value: String, #[prop(optional)] autofocus: bool) -> impl IntoView {
    let placeholder = "https://example.com/a/long/address".to_owned();
    view! { <Field name="url" label value placeholder keyboard="url" required=true autofocus /> }
}

/// Everything but the destination. `editing` is the link as it is stored.
#[component]
pub fn LinkOptions(form: LinkForm, editing: Option<Link>) -> impl IntoView {
    let slug_hint = match editing {
        Some(_) => t!("slug-hint-edit"),
        None => t!("slug-hint", base = viewer().duan.config.public_url.label()),
    };
    let redirect_hint = t!("redirect-hint", minutes = PERMANENT_LIFETIME_SECONDS / 60);
    let hard_to_guess = editing.is_none().then(|| {
        let (label, hint) = (t!("hard-to-guess"), t!("hard-to-guess-hint"));
        view! { <div class="wide"><Checkbox name="hard_to_guess" label checked=form.hard_to_guess hint /></div> }
    });
    view! {
        <div class="field-grid">
            <Field name="slug" label=t!("slug") value=form.slug hint=slug_hint keyboard="url" />
            <Field name="title" label=t!("title") value=form.title hint=t!("title-hint") />
            <Field name="tags" label=t!("tags") value=form.tags hint=t!("tags-hint") />
            <div class="expiry stack">
                <Select name="expiry" label=t!("expiry") choices=expiry_choices(editing.as_ref()) value=form.expiry />
                <Field
                    name="expires_at"
                    label=t!("expiry-date", zone = text::zone_name())
                    value=form.expires_at
                    kind="datetime-local"
                />
            </div>
            <Hidden name="shown" value=form.shown />
            {hard_to_guess}
            <div class="wide">
                <Select
                    name="redirect_status"
                    label=t!("redirect")
                    choices=redirect_choices()
                    value=form.redirect_status
                    hint=redirect_hint
                />
            </div>
        </div>
    }
}

fn expiry_choices(editing: Option<&Link>) -> Vec<Choice> {
    let keep = editing.map(|link| match link.content.expires_at {
        Some(time) => t!("expiry-keep", time = text::date_and_time(time)),
        None => t!("expiry-keep-never"),
    });
    let presets = PRESET_HOURS.map(|hours| {
        let label = if hours < 24 {
            t!("expiry-in-hours", count = hours)
        } else {
            t!("expiry-in-days", count = hours / 24)
        };
        (hours.to_string(), label)
    });
    let mut choices = Vec::from_iter(keep.map(|label| (KEEP.to_owned(), label)));
    choices.push((NEVER.to_owned(), t!("expiry-never")));
    choices.extend(presets);
    choices.push((ON_A_DATE.to_owned(), t!("expiry-on-date")));
    choices
}

fn redirect_choices() -> Vec<Choice> {
    RedirectStatus::ALL.map(|status| (status.code().to_string(), redirect_name(status))).into()
}

pub fn redirect_name(status: RedirectStatus) -> String {
    let code = status.code().to_string();
    if status.is_permanent() {
        t!("redirect-permanent", code = code)
    } else {
        t!("redirect-temporary", code = code)
    }
}
