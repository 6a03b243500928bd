//! The fields of a link's form that most links need: destination, domain, slug, title, tags,
//! notes, expiry and redirect status.

use duan_core::clients::outbound::OutboundPolicy;
use duan_core::model::links::{Link, RedirectStatus};
use duan_core::redirect::PERMANENT_LIFETIME_SECONDS;
use leptos::prelude::*;

use super::LinkForm;
use super::inputs::STORED_EXPIRY;
use super::times::{EXPIRY_KEEP, EXPIRY_NEVER, EXPIRY_ON_DATE, EXPIRY_PRESET_HOURS, ZONE_FIELD};
use crate::components::{
    Choice, Field, FieldMessage, Hidden, Select, TextArea, conflict_notice, fingerprints_field,
    format_local_time, label_of,
};
use crate::web::text::{self, t};
use crate::web::{Fields, viewer};

const HOURS_PER_DAY: i64 = 24;

/// The input for the link's destination.
#[component]
pub fn UrlField(label: String, value: String, #[prop(optional)] autofocus: bool) -> impl IntoView {
    let placeholder = "https://example.com/a/long/address".to_owned();
    view! { <Field name="url" label value placeholder keyboard="url" required=true autofocus /> }
}

/// The grid of basic fields. `stored_link` is the link that is being edited, or `None` for a new
/// link.
#[component]
pub fn BasicFields(form: LinkForm, stored_link: Option<Link>) -> impl IntoView {
    let viewer = viewer();
    let is_editing = stored_link.is_some();
    let slug_hint = if is_editing {
        t!("slug-hint-edit")
    } else if viewer.duan.site().domains.len() > 1 {
        t!("slug-hint-domains")
    } else {
        t!(
            "slug-hint",
            base = viewer.duan.config.public_url.display_prefix()
        )
    };
    // An edit posts fingerprints of the values that it started from, so that it can be merged.
    let fingerprints = is_editing.then(|| fingerprints_field(&form));
    let may_fetch = !matches!(viewer.duan.config.outbound, OutboundPolicy::Off);
    let fetch_title = may_fetch.then(|| {
        let checkbox = form.checkbox("fetch_title", t!("fetch-title"), t!("fetch-title-hint"));
        view! { <div class="wide">{checkbox}</div> }
    });
    let hard_to_guess = (!is_editing).then(|| {
        let hint = t!("hard-to-guess-hint");
        let checkbox = form.checkbox("hard_to_guess", t!("hard-to-guess"), hint);
        view! { <div class="wide">{checkbox}</div> }
    });
    view! {
        <div class="field-grid">
            {form.text_field("slug", t!("slug"), slug_hint)}
            <Field name="title" label=t!("title") value=form.value("title") hint=t!("title-hint") />
            <Field name="tags" label=t!("tags") value=form.value("tags") hint=t!("tags-hint") />
            {render_expiry_fields(&form, stored_link.as_ref())}
            <div class="wide">
                <TextArea name="notes" label=t!("notes") value=form.value("notes") hint=t!("notes-hint") />
            </div>
            {fingerprints}
            <Hidden name=ZONE_FIELD value=form.zone_name() />
            {fetch_title}
            {hard_to_guess}
            <RedirectStatusField value=form.value("redirect_status") />
        </div>
    }
}

/// Renders the select for when the link expires, and the input for a date of the user's own.
fn render_expiry_fields(form: &LinkForm, stored_link: Option<&Link>) -> AnyView {
    view! {
        <div class="expiry stack">
            <Select
                name="expiry"
                label=t!("expiry")
                choices=expiry_choices(stored_link)
                value=form.value("expiry")
            />
            {conflict_notice(STORED_EXPIRY, describe_expiry)}
            <Field
                name="expires_at"
                label=t!("expiry-date", zone = form.zone_name())
                value=form.value("expires_at")
                kind="datetime-local"
            />
        </div>
    }
    .into_any()
}

/// Describes the expiry that a form holds, for the notice about a merge conflict.
fn describe_expiry(form: &Fields) -> String {
    match form.get("expiry") {
        EXPIRY_KEEP if form.non_blank("expires_at").is_none() => t!("expiry-never"),
        EXPIRY_KEEP | EXPIRY_ON_DATE | "" => format_local_time(form.get("expires_at")),
        choice => label_of(&expiry_choices(None), choice),
    }
}

/// The options of the `expiry` select. Only a stored link has the option to keep its expiry.
fn expiry_choices(stored_link: Option<&Link>) -> Vec<Choice> {
    let mut choices = Vec::new();
    if let Some(link) = stored_link {
        let label = match link.expiry(viewer().duan.now()) {
            Some(time) => t!("expiry-keep", time = text::date_and_time(time)),
            None => t!("expiry-keep-never"),
        };
        choices.push(Choice::new(EXPIRY_KEEP, label));
    }
    choices.push(Choice::new(EXPIRY_NEVER, t!("expiry-never")));
    for hours in EXPIRY_PRESET_HOURS {
        let label = if hours < HOURS_PER_DAY {
            t!("expiry-in-hours", count = hours)
        } else {
            t!("expiry-in-days", count = hours / HOURS_PER_DAY)
        };
        choices.push(Choice::new(&hours.to_string(), label));
    }
    choices.push(Choice::new(EXPIRY_ON_DATE, t!("expiry-on-date")));
    choices
}

#[component]
fn RedirectStatusField(value: String) -> impl IntoView {
    let choices: Vec<Choice> = RedirectStatus::ALL
        .into_iter()
        .map(|status| Choice::new(&status.code().to_string(), redirect_status_label(status)))
        .collect();
    let hint = t!("redirect-hint", minutes = PERMANENT_LIFETIME_SECONDS / 60);
    view! {
        <div class="wide">
            <Select name="redirect_status" label=t!("redirect") choices value hint />
        </div>
    }
}

/// Names a redirect status by its HTTP code and by whether it is permanent.
pub fn redirect_status_label(status: RedirectStatus) -> String {
    let code = status.code().to_string();
    if status.is_permanent() {
        t!("redirect-permanent", code = code)
    } else {
        t!("redirect-temporary", code = code)
    }
}

/// The fields that say where a new link goes: a hidden one with the workspace that the page shows,
/// and a select with the domains that this workspace may use.
#[component]
pub fn WorkspaceAndDomainFields(domain: String) -> impl IntoView {
    let workspace_id = viewer().workspace_id()?;
    let site = viewer().duan.site();
    // The value of a choice is the domain's host. It is empty for the main domain.
    let choices: Vec<Choice> = site
        .domains_open_to(workspace_id)
        .map(|domain| Choice {
            value: domain.host_unless_default().unwrap_or_default(),
            label: domain.url.display_prefix(),
        })
        .collect();
    let has_other_domains = choices.iter().any(|choice| !choice.value.is_empty());
    let domain_field = if has_other_domains {
        view! {
            <div class="wide">
                <Select name="domain" label=t!("domain") choices value=domain />
            </div>
        }
        .into_any()
    } else {
        // There is nothing to choose, but an error about the domain still needs a place to show.
        view! { <FieldMessage name="domain" hint=None /> }.into_any()
    };
    Some(view! {
        <Hidden name="workspace" value=workspace_id.to_string() />
        {domain_field}
    })
}
