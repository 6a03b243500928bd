//! The page of one link's QR code, where the user styles it beside a preview and downloads it.

use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use duan_core::links::qr;
use duan_core::model::links::Link;
use duan_core::qr::Format;
use duan_core::{Error, Result};
use duan_islands::LiveForm;
use leptos::prelude::*;

use super::preview::{Preview, PreviewPanel};
use super::style_form::{REMOVE_LOGO, StyleFields, read_style, style_to_form};
use super::{LocalUrlWarning, saving};
use crate::components::{
    BackToLink, CopyButton, Dashboard, DestinationLine, EndedWarning, FormAlert, Icon,
    IntentButton, PostForm, Section, ShortLink, Symbol,
};
use crate::pages::links::created::ReuseNotice;
use crate::pages::links::{ViewerAndLink, may_change};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, Query, SignedIn, viewer};

/// The form's `intent` field says which button was pressed. The save button posts none.
const SAVE: &str = "";
/// The `intent` that only redraws the page with the typed style.
const PREVIEW: &str = "preview";

/// Shows the page with the link's stored style.
pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    let form = style_to_form(&viewer, &link.qr_style);
    render_page(&viewer, link, form, None).await
}

/// Previews, saves or downloads the code, depending on the button that was pressed.
pub async fn submit(
    ViewerAndLink(viewer, link): ViewerAndLink,
    headers: HeaderMap,
    mut form: Fields,
) -> PageResult {
    // If an earlier download from this page saved the style, the form is based on that style.
    saving::refresh_fingerprints(&mut form, &headers);
    let intent = form.value("intent");
    // `smallest` is the checkbox that shortens the encoded URL by giving up the scan count. A
    // browser does not post it unticked, and an absent field would keep its stored value.
    form.set("smallest", form.is_checked("smallest"));
    if intent == REMOVE_LOGO {
        form.set("logo", "");
    }
    if let Err(error) = form.store_upload(&viewer, "logo").await {
        return render_page(&viewer, link, form, Some(error)).await;
    }

    let outcome = match intent.as_str() {
        PREVIEW | REMOVE_LOGO => return render_page(&viewer, link, form, None).await,
        SAVE => save_and_redirect(&viewer, &link, &mut form).await,
        extension => download_and_save(&viewer, &link, &mut form, extension, &headers).await,
    };
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, link, form, Some(error)).await,
    }
}

async fn save_and_redirect(viewer: &SignedIn, link: &Link, form: &mut Fields) -> Result<Response> {
    // Saving merges what others have saved meanwhile into the form. An invalid style is refused
    // first, so that the page shows it as it was typed.
    read_style(viewer, link, form)?;
    saving::save(viewer, link.id, form).await?;
    Ok(viewer.redirect_with_flash(
        &routes::with_link_id(routes::LINK_QR, link.id),
        Flash::Saved,
    ))
}

/// Responds with the code as a file of the type that `extension` names.
///
/// If the viewer may change the link, the style is saved too, so that what was printed can be
/// printed again.
async fn download_and_save(
    viewer: &SignedIn,
    link: &Link,
    form: &mut Fields,
    extension: &str,
    request_headers: &HeaderMap,
) -> Result<Response> {
    let style = read_style(viewer, link, form)?;
    let response = qr::render_file(&viewer.duan, link, style.clone(), extension.parse()?)
        .await?
        .into_response();
    if !may_change(link, viewer) {
        return Ok(response);
    }
    // A download saves without reloading the page, so a cookie tells the next post what was saved.
    let response = saving::remember_download(response, viewer, request_headers, form, &style);
    saving::save(viewer, link.id, form).await?;
    Ok(response)
}

/// Responds with the code in the format that the path's extension names, and saves nothing.
///
/// Query parameters override the stored style. If they are invalid, the page shows the error.
pub async fn download(
    ViewerAndLink(viewer, link): ViewerAndLink,
    uri: Uri,
    Query(query): Query<Vec<(String, String)>>,
) -> PageResult {
    let extension = uri.path().rsplit('.').next().unwrap_or_default();
    let format = extension.parse()?;
    let mut form = style_to_form(&viewer, &link.qr_style);
    for (name, value) in &query {
        form.set(name, value);
    }
    let outcome = match read_style(&viewer, &link, &form) {
        Ok(style) => qr::render_file(&viewer.duan, &link, style, format).await,
        Err(error) => Err(error),
    };
    match outcome {
        Ok(file) => Ok(file.into_response()),
        Err(error) => render_page(&viewer, link, form, Some(error)).await,
    }
}

/// Renders the page with `error`, or else with the error that keeps the preview from being drawn.
async fn render_page(
    viewer: &SignedIn,
    link: Link,
    form: Fields,
    mut error: Option<Error>,
) -> PageResult {
    let preview = match Preview::build(viewer, &link, &form).await {
        Ok(preview) => Some(preview),
        Err(preview_error) => {
            error = error.or(Some(preview_error));
            None
        }
    };
    viewer
        .show_form(error, move || view! { <QrPage link form preview /> })
        .await
}

#[component]
fn QrPage(link: Link, form: Fields, preview: Option<Preview>) -> impl IntoView {
    let viewer = viewer();
    let was_reused = matches!(viewer.flash, Some(Flash::Created { reused: true, .. }));
    let reuse_notice = was_reused.then(|| {
        view! { <div class="notice"><ReuseNotice link=link.clone() route=routes::QR /></div> }
    });
    let status = link.status(viewer.duan.now());
    view! {
        <Dashboard title=t!("qr-code") section=Section::Qr>
            <BackToLink id=link.id host=link.host.clone() slug=link.slug.clone() />
            {reuse_notice}
            <EndedWarning status />
            <LocalUrlWarning />
            <LiveForm>
                <QrForm link form preview />
            </LiveForm>
        </Dashboard>
    }
}

#[component]
fn QrForm(link: Link, form: Fields, preview: Option<Preview>) -> impl IntoView {
    let viewer = viewer();
    let short_url = viewer.duan.short_url(&link);
    // Without a preview the error takes the place of the image, so it needs no alert of its own.
    let alert = preview.is_some().then(|| view! { <FormAlert /> });
    let may_save = may_change(&link, &viewer);
    let save_button = may_save.then(|| view! { <button>{t!("qr-save")}</button> });
    view! {
        <PostForm
            route=routes::with_link_id(routes::LINK_QR, link.id)
            class="card qr"
            multipart=true
        >
            // The Enter key presses a form's first button. This hidden one makes it save.
            <button hidden></button>
            <div role="status"><PreviewPanel id=link.id preview /></div>
            <div class="stack">
                <h1>{t!("qr-code")}</h1>
                {alert}
                <div class="spread">
                    <ShortLink host=link.host slug=link.slug />
                    <CopyButton text=short_url />
                </div>
                <DestinationLine destination=link.content.destination />
                <DownloadButtons />
                <StyleFields form />
                <div class="actions">
                    {save_button}
                    <IntentButton
                        intent=PREVIEW
                        label=t!("qr-preview")
                        anchor="preview"
                        class="without-script"
                    />
                </div>
            </div>
        </PostForm>
    }
}

/// A button for each file format. It posts the format's extension as the form's `intent`.
#[component]
fn DownloadButtons() -> impl IntoView {
    let buttons = Format::ALL.map(|format| {
        let is_primary = format == Format::Png;
        let label = t!("download", format = format.extension().to_uppercase());
        view! {
            <button class:primary=is_primary name="intent" value=format.extension()>
                <Icon symbol=Symbol::Download />
                {label}
            </button>
        }
    });
    view! { <div class="actions">{buttons}</div> }
}
