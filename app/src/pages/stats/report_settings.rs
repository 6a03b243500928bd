//! The dialog for a shared report's name, logo, password, end, and what it shows.

use duan_core::model::clicks::{Scope, Share, Subject};
use duan_core::model::error::RefusalKind;
use duan_core::model::{image, time};
use duan_core::stats::shares::{self, SettingsEdit};
use duan_core::{Error, Result, message};
use jiff::tz::TimeZone;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::OwnSubject;
use super::sharing::section_route;
use super::view::resource_route;
use crate::components::{
    Checkbox, Dialog, DialogButtons, Field, FormAlert, Hidden, IntentButton, PostForm, Section,
    TimeField, Upload, conflict_notice, fingerprints_field,
};
use crate::pages::links::Back;
use crate::web::local_time::{format_time, read_time, zone_name};
use crate::web::merge::Input;
use crate::web::text::t;
use crate::web::{Checked, Fields, Flash, PageResult, Query, SignedIn, geography, viewer};

const REMOVE_LOGO: &str = "remove_logo";
const INPUTS: &[Input] = &[
    Input::value("name"),
    Input::value("logo"),
    Input::value("ends_at"),
    Input::checkbox("shows_results"),
    Input::checkbox("shows_titles"),
    Input::checkbox("shows_revenue"),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ReportForm {
    name: String,
    logo: String,
    password: String,
    remove_password: Checked,
    ends_at: String,
    /// The time zone of `ends_at`. The viewer's may change while the form is open.
    zone: String,
    shows_results: Checked,
    shows_titles: Checked,
    shows_revenue: Checked,
}

pub async fn show(
    OwnSubject { viewer, subject }: OwnSubject,
    Query(back): Query<Back>,
) -> PageResult {
    let share = find_share(&viewer, &subject).await?;
    let mut form = to_form(&viewer, &share, &viewer.time_zone());
    form.set("back", back.or(""));
    render_dialog(&viewer, share, form, None).await
}

pub async fn submit(OwnSubject { viewer, subject }: OwnSubject, mut form: Fields) -> PageResult {
    let share = find_share(&viewer, &subject).await?;
    if form.get("intent") == REMOVE_LOGO {
        form.set("logo", "");
    }
    let mut error = form.store_upload(&viewer, "logo").await.err();
    if form.get("intent").is_empty() && error.is_none() {
        match save(&viewer, &share, &mut form).await {
            Ok(()) => {
                let back = form.parse::<Back>()?.or(&section_route(&subject));
                return Ok(viewer.redirect_with_flash(&back, Flash::Saved));
            }
            Err(refusal) => error = Some(refusal),
        }
    }
    render_dialog(&viewer, share, form, error).await
}

async fn find_share(viewer: &SignedIn, subject: &Subject) -> Result<Share> {
    shares::check_may_share(viewer.actor, subject)?;
    let share = shares::find_by_subject(&viewer.duan, subject).await?;
    share.ok_or_else(|| Error::refused(RefusalKind::NotFound, message!("report-not-shared")))
}

fn to_form(viewer: &SignedIn, Share { settings, .. }: &Share, zone: &TimeZone) -> Fields {
    let public_url = &viewer.duan.config.public_url;
    let mut form = Fields::from_struct(&ReportForm {
        name: settings.name.clone().unwrap_or_default(),
        logo: settings
            .logo
            .as_ref()
            .map(|route| image::absolute_url(public_url, route))
            .unwrap_or_default(),
        ends_at: format_time(settings.ends_at, zone),
        zone: zone_name(zone).to_owned(),
        shows_results: Checked(settings.shows_results),
        shows_titles: Checked(settings.shows_titles),
        shows_revenue: Checked(settings.shows_revenue),
        ..ReportForm::default()
    });
    form.record_fingerprints(INPUTS);
    form
}

/// Saves what the user has changed, and keeps what someone else has changed meanwhile.
async fn save(viewer: &SignedIn, share: &Share, fields: &mut Fields) -> Result<()> {
    let zone =
        time::parse_time_zone("zone", fields.get("zone")).unwrap_or_else(|_| viewer.time_zone());
    fields.merge(&to_form(viewer, share, &zone), INPUTS)?;
    let form: ReportForm = fields.parse()?;
    let ends_at = read_time("ends_at", &form.ends_at, &zone)?;
    if ends_at != share.settings.ends_at && ends_at.is_some_and(|end| end <= viewer.duan.now()) {
        return Err(Error::invalid(
            "ends_at",
            message!("report-end-in-the-past"),
        ));
    }
    let password = if form.password.trim().is_empty() {
        form.remove_password.0.then_some(None)
    } else {
        Some(Some(form.password))
    };
    let edit = SettingsEdit {
        name: form.name,
        logo: form.logo,
        password,
        ends_at,
        shows_results: form.shows_results.0,
        shows_titles: form.shows_titles.0,
        shows_revenue: form.shows_revenue.0,
    };
    shares::configure(&viewer.duan, viewer.actor, share, edit).await
}

async fn render_dialog(
    viewer: &SignedIn,
    share: Share,
    fields: Fields,
    error: Option<Error>,
) -> PageResult {
    let back = fields.parse::<Back>()?.or(&section_route(&share.subject));
    let form: ReportForm = fields.parse()?;
    let dialog = move || {
        fields.provide_conflicts();
        let route = resource_route(&share.subject, "report");
        let section = match share.subject.scope() {
            Scope::Link(_) => Section::Links,
            Scope::Campaign(_) => Section::Campaigns,
            _ => Section::Statistics,
        };
        view! {
            <Dialog title=t!("report-settings") section back=back.clone()>
                <PostForm route class="stack" multipart=true>
                    // The Enter key presses a form's first button. This hidden one makes it save.
                    <button hidden></button>
                    <FormAlert />
                    {render_fields(&share, form)}
                    {fingerprints_field(&fields)}
                    <DialogButtons back><button class="primary">{t!("save")}</button></DialogButtons>
                </PostForm>
            </Dialog>
        }
    };
    viewer.show_form(error, dialog).await
}

fn render_fields(share: &Share, form: ReportForm) -> AnyView {
    let has_password = share.settings.password_hash.is_some();
    let password_hint = if has_password {
        t!("link-password-hint-set")
    } else {
        t!("report-password-hint")
    };
    let remove_password = has_password.then(|| {
        view! {
            <Checkbox
                name="remove_password"
                label=t!("remove-password")
                checked=form.remove_password.0
                hint=String::new()
            />
        }
    });
    let end_label = t!("report-ends", zone = geography::zone_name(&form.zone));
    view! {
        <Field
            name="name"
            label=t!("report-name")
            value=form.name
            hint=t!("report-name-hint")
            autofocus=true
        />
        {render_logo(form.logo)}
        <div class="field-grid">
            // The password is a plain text input: it is meant to be handed out, and a browser must not
            // fill in the user's own.
            <Field
                name="password"
                label=t!("password")
                value=form.password
                hint=password_hint
                keyboard="url"
            />
            <TimeField name="ends_at" label=end_label value=form.ends_at />
        </div>
        {remove_password}
        <Checkbox
            name="shows_results"
            label=t!("report-shows-results")
            checked=form.shows_results.0
            hint=t!("report-shows-results-hint")
        />
        <Checkbox
            name="shows_revenue"
            label=t!("report-shows-revenue")
            checked=form.shows_revenue.0
            hint=t!("report-shows-revenue-hint")
        />
        <Checkbox
            name="shows_titles"
            label=t!("report-shows-titles")
            checked=form.shows_titles.0
            hint=t!("report-shows-titles-hint")
        />
        <Hidden name="zone" value=form.zone />
    }
    .into_any()
}

fn render_logo(url: String) -> AnyView {
    let public_url = &viewer().duan.config.public_url;
    let current = image::upload_route(public_url, &url).map(|route| {
        let source = public_url.path(&route);
        view! {
            <div class="actions">
                <img class="report-logo" src=source alt=t!("qr-logo") />
                <IntentButton intent=REMOVE_LOGO label=t!("qr-logo-remove") anchor="upload" />
            </div>
        }
    });
    view! {
        <Upload label=t!("qr-logo") anchor="upload" />
        {current}
        <Hidden name="logo" value=url />
        {conflict_notice("logo", |form| form.value("logo"))}
    }
    .into_any()
}
