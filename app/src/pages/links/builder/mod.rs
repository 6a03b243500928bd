//! The builder: the one dialog in which a link is created or edited, beside previews of its card and
//! its QR code.

mod basics;
mod card;
mod marketing;
mod options;
mod routing;
mod rule_tester;

use duan_core::model::campaigns::{Campaign, KnownValues};
use duan_core::model::links::Link;
use duan_core::{Error, Result, campaigns, links};
use leptos::prelude::*;

use super::form::{LinkForm, non_blank, rows};
use crate::components::{
    Checkbox, Dialog, DialogButtons, Field, FormAlert, Hidden, KnownTags, PostForm, TimeField,
};
use crate::web::geography;
use crate::web::merge::FINGERPRINTS;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Checked, Fields, PageResult, SignedIn, viewer};

/// The `intent` of the button that copies the destination's own card into the form.
const COPY_FETCHED_CARD: &str = "copy_card";

/// All that the builder shows.
struct Builder {
    form: LinkForm,
    /// The link that is being edited, or `None` for a new one.
    stored: Option<Link>,
    /// The link as saving the form would leave it, or the message of the error that saving would give.
    dry_run: Result<Link, String>,
    /// Whether the typed slug is free, or why not. It is `None` if there is no new slug to check.
    slug_check: Option<Result<(), String>>,
    tags: KnownTags,
    /// The campaigns that the link can be part of.
    campaigns: Vec<Campaign>,
    utm_values: KnownValues,
}

/// What a posted form asks for.
pub(super) enum Posted {
    Save(LinkForm),
    /// A button has only changed the form, or its upload was refused.
    ShowAgain(LinkForm, Option<Error>),
}

/// Reads a posted form, stores its upload, and does what a button other than Save asks for.
pub(super) async fn read(
    viewer: &SignedIn,
    mut fields: Fields,
    stored: Option<&Link>,
) -> Result<Posted> {
    viewer.actor.check_editor()?;
    rows::apply_row_button(&mut fields);
    let upload = fields.store_upload(viewer, "preview.image").await;
    let mut form = LinkForm::from_fields(&fields)?;
    if form.intent == COPY_FETCHED_CARD {
        form.write_card(
            stored
                .and_then(|link| link.fetched_card.clone())
                .unwrap_or_default(),
        );
    }
    Ok(match upload {
        Ok(()) if form.intent.is_empty() => Posted::Save(form),
        outcome => Posted::ShowAgain(form, outcome.err()),
    })
}

/// Renders the builder for the link `stored`, or for a new link.
pub(super) async fn render(
    viewer: &SignedIn,
    stored: Option<Link>,
    mut form: LinkForm,
    error: Option<Error>,
) -> PageResult {
    if stored.is_none() && !form.offers_tracking.0 {
        form.track_conversions = Checked(viewer.tracks_conversions());
    }
    let describe = |error: Error| error.log_and_describe(viewer.language);
    let base = match &stored {
        Some(link) => Ok(link.clone()),
        None => {
            links::sketch(
                &viewer.duan,
                viewer.actor,
                non_blank(&form.domain).as_deref(),
                "",
            )
            .await
        }
    };
    let mut slug_check = None;
    if let Ok(link) = &base
        && !form.slug.trim().is_empty()
        && form.slug != link.slug
    {
        slug_check = Some(
            links::check_slug(&viewer.duan, link, &form.slug)
                .await
                .map_err(describe),
        );
    }
    let builder = Builder {
        dry_run: dry_run(viewer, base, form.clone()).await.map_err(describe),
        tags: KnownTags::load(viewer).await?,
        campaigns: offered_campaigns(viewer, stored.as_ref()).await?,
        utm_values: campaigns::known_values(&viewer.duan, viewer.actor).await?,
        form,
        stored,
        slug_check,
    };
    viewer
        .show_form(error, move || render_dialog(builder))
        .await
}

/// Returns the newest campaigns, and that of the stored link however old it is.
async fn offered_campaigns(viewer: &SignedIn, stored: Option<&Link>) -> Result<Vec<Campaign>> {
    let mut offered = campaigns::newest(&viewer.duan, viewer.actor).await?;
    if let Some(id) = stored.and_then(|link| link.content.campaign)
        && offered.iter().all(|campaign| campaign.id != id)
    {
        offered.push(campaigns::find(&viewer.duan, viewer.actor, id).await?);
    }
    Ok(offered)
}

/// Returns the link as saving the form would leave it, without storing anything.
async fn dry_run(viewer: &SignedIn, link: Result<Link>, mut form: LinkForm) -> Result<Link> {
    let link = link?;
    // A merge conflict is ignored: it leaves the typed value in the form, which is the one to preview.
    let _ = form.merge_stored_changes(&link, viewer);
    let edit = form.to_edit(&link, viewer)?;
    links::preview_edit(&viewer.duan, link, edit).await
}

fn render_dialog(builder: Builder) -> AnyView {
    if let Some(conflicts) = &builder.form.conflicts {
        provide_context(conflicts.clone());
    }
    let (title, fallback) = match &builder.stored {
        Some(link) => (t!("edit-link"), routes::with_link_id(routes::LINK, link.id)),
        None => (t!("new-link"), routes::LINKS.to_owned()),
    };
    let back = routes::return_route_or(&builder.form.back, &fallback);
    view! { <Dialog title back=back.clone() is_wide=true>{render_form(builder, back)}</Dialog> }
        .into_any()
}

fn render_form(builder: Builder, back: String) -> AnyView {
    let form = &builder.form;
    let (route, button_label, subject_field) = match &builder.stored {
        Some(link) => {
            let fingerprints =
                view! { <Hidden name=FINGERPRINTS value=form.fingerprints.clone() /> };
            (
                routes::with_link_id(routes::EDIT_LINK, link.id),
                t!("save"),
                fingerprints.into_any(),
            )
        }
        None => {
            let id = viewer()
                .workspace_id()
                .map(|id| id.to_string())
                .unwrap_or_default();
            let workspace = view! { <Hidden name="workspace" value=id /> };
            (
                routes::LINKS.to_owned(),
                t!("create-link"),
                workspace.into_any(),
            )
        }
    };
    let zone = form.zone_name();
    view! {
        <PostForm route class="builder" multipart=true has_preview=true>
            // The Enter key presses a form's first button. This hidden one makes it save.
            <button hidden></button>
            <div class="stack">
                <FormAlert />
                {basics::render(&builder)}
                {options::render(&builder)}
            </div>
            <aside class="stack">
                {card::render_preview(&builder)}
                {render_qr_preview(&builder)}
            </aside>
            {subject_field}
            <Hidden name="zone" value=zone />
            <DialogButtons back><button class="primary">{button_label}</button></DialogButtons>
        </PostForm>
    }
    .into_any()
}

/// Renders the code of the link with the typed slug. A generated code is not known beforehand.
fn render_qr_preview(builder: &Builder) -> AnyView {
    let form = &builder.form;
    let has_new_slug = matches!(builder.slug_check, Some(Ok(())));
    let route = match &builder.stored {
        Some(link) if has_new_slug => Some(routes::with_query(
            routes::NEW_LINK_QR,
            &[("slug", &form.slug), ("id", &link.id.to_string())],
        )),
        Some(link) => Some(routes::with_link_id(routes::LINK_QR_SVG, link.id)),
        None if has_new_slug => Some(routes::with_query(
            routes::NEW_LINK_QR,
            &[("slug", &form.slug), ("domain", &form.domain)],
        )),
        None => None,
    };
    let caption = if route.is_some() {
        t!("qr-code")
    } else {
        t!("qr-after-creating")
    };
    let class = if route.is_some() { "" } else { "placeholder" };
    let url = href(&route.unwrap_or_else(|| routes::QR_SAMPLE.to_owned()));
    view! {
        <figure id="qr-preview" class="qr-thumbnail" data-live>
            <img class=class src=url alt="" width="112" />
            <figcaption class="hint">{caption}</figcaption>
        </figure>
    }
    .into_any()
}

/// Renders an input for text that a phone's keyboard must not capitalise or correct.
fn text_field(name: &str, label: String, value: &str, hint: String) -> AnyView {
    view! { <Field name=name.to_owned() label value=value.to_owned() hint keyboard="url" /> }
        .into_any()
}

/// Renders an input for a date and time, with the form's time zone in its label.
fn time_field(form: &LinkForm, name: &str, label: String, value: &str) -> AnyView {
    let label = format!("{label} ({})", geography::zone_name(&form.zone_name()));
    view! { <TimeField name label value=value.to_owned() /> }.into_any()
}

fn checkbox(name: &'static str, label: String, Checked(checked): Checked, hint: String) -> AnyView {
    view! { <Checkbox name label checked hint /> }.into_any()
}
