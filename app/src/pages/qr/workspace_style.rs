//! The dialog for the style of a workspace's QR codes, and a sample code in any style.

use axum::response::IntoResponse;
use duan_core::links::{defaults, qr};
use duan_core::model::accounts::Role;
use duan_core::model::qr_style::{QrParameters, QrStyle};
use duan_core::qr::Format;
use duan_core::{Error, Result};
use leptos::prelude::*;

use super::preview::{Preview, PreviewPanel};
use super::style_fields::StyleFields;
use super::style_form::{INPUTS, Intent, apply_button, read_style, style_to_form};
use crate::components::{
    Dialog, DialogButtons, FormAlert, IntentButton, PostForm, Section, fingerprints_field,
};
use crate::pages::links::Back;
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, Query, SignedIn, routes, viewer};

pub async fn show(viewer: SignedIn, Query(back): Query<Back>) -> PageResult {
    viewer.actor.check_owner()?;
    let sample = defaults::sample_link(&viewer.duan, viewer.actor).await?;
    let mut form = style_to_form(&viewer, &sample.qr_style);
    form.set("back", back.or(""));
    render_dialog(&viewer, form, None).await
}

pub async fn submit(viewer: SignedIn, mut form: Fields) -> PageResult {
    viewer.actor.check_owner()?;
    let intent = apply_button(&viewer, &mut form);
    let mut error = form.store_upload(&viewer, "logo").await.err();
    if intent == Intent::Save && error.is_none() {
        match save(&viewer, &mut form).await {
            Ok(()) => {
                return Ok(
                    viewer.redirect_with_flash(&form.parse::<Back>()?.or(routes::QR), Flash::Saved)
                );
            }
            Err(refusal) => error = Some(refusal),
        }
    }
    render_dialog(&viewer, form, error).await
}

/// Saves what the user has changed, and keeps what another owner has changed meanwhile.
async fn save(viewer: &SignedIn, form: &mut Fields) -> Result<()> {
    let stored = defaults::sample_link(&viewer.duan, viewer.actor)
        .await?
        .qr_style;
    read_style(viewer, &stored, form)?;
    form.merge(&style_to_form(viewer, &stored), INPUTS)?;
    let style = read_style(viewer, &stored, form)?;
    defaults::set_qr_style(&viewer.duan, viewer.actor, &style).await?;
    Ok(())
}

/// Responds with a sample code: in the plain style as the query changes that, or in the workspace's
/// if the query names no colour.
pub async fn show_sample(viewer: SignedIn, Query(parameters): Query<QrParameters>) -> PageResult {
    let duan = &viewer.duan;
    let sample = defaults::sample_link(duan, viewer.actor).await?;
    let style = match parameters.foreground {
        Some(_) => parameters.apply_to(&QrStyle::default(), &duan.config.public_url)?,
        None => sample.qr_style.clone(),
    };
    Ok(qr::render_file(duan, &sample, style, Format::Svg)
        .await?
        .into_response())
}

async fn render_dialog(viewer: &SignedIn, form: Fields, mut error: Option<Error>) -> PageResult {
    let sample = defaults::sample_link(&viewer.duan, viewer.actor).await?;
    let preview = Preview::build_or_explain(viewer, &sample, &form, &mut error).await;
    let back = form.parse::<Back>()?.or(routes::QR);
    viewer
        .show_form(error, move || view! { <StyleDialog form preview back /> })
        .await
}

#[component]
fn StyleDialog(form: Fields, preview: Option<Preview>, back: String) -> impl IntoView {
    let alert = preview.is_some().then(|| view! { <FormAlert /> });
    let fingerprints = fingerprints_field(&form);
    view! {
        <Dialog title=t!("qr-workspace-style") section=Section::Qr back=back.clone() is_wide=true>
            <PostForm route=routes::QR_STYLE class="qr" multipart=true has_preview=true>
                // The Enter key presses a form's first button. This hidden one makes it save.
                <button hidden></button>
                <PreviewPanel image_route=routes::QR_SAMPLE.to_owned() preview />
                <div class="stack">
                    {alert}
                    <p class="muted">{t!("qr-workspace-style-intro")}</p>
                    <StyleFields form may_upload=true />
                </div>
                {fingerprints}
                <DialogButtons back>
                    <IntentButton
                        intent="preview"
                        label=t!("qr-preview")
                        anchor="preview"
                        class="without-script"
                    />
                    <button class="primary">{t!("save")}</button>
                </DialogButtons>
            </PostForm>
        </Dialog>
    }
}

/// A row with the workspace's style, and for an owner the button that changes it.
#[component]
pub fn WorkspaceStyleRow() -> impl IntoView {
    let viewer = viewer();
    let style = &viewer.workspace.as_ref()?.qr_style;
    // The URL names the style, so that the picture changes when that does.
    let url = routes::href(&routes::with_query(routes::QR_SAMPLE, style));
    let button = viewer.has_role(Role::Owner).then(|| {
        view! { <a class="button" href=routes::href_with_back(routes::QR_STYLE)>{t!("qr-change-style")}</a> }
    });
    Some(view! {
        <div class="spread">
            <img class="qr-sample" src=url alt="" width="64" />
            <div class="grow">
                <h2>{t!("qr-workspace-style")}</h2>
                <p class="muted">{t!("qr-workspace-style-intro")}</p>
            </div>
            {button}
        </div>
    })
}
