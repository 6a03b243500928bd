//! The dialog of one link's QR code, where the user styles it beside a preview and downloads it.

use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use duan_core::links::qr;
use duan_core::model::links::Link;
use duan_core::qr::Format;
use duan_core::{Error, Result};
use leptos::prelude::*;

use super::preview::{Preview, PreviewPanel};
use super::style_fields::StyleFields;
use super::style_form::{Intent, apply_button, read_style, style_to_form};
use super::{LocalUrlWarning, saving};
use crate::components::{
    CopyButton, Dialog, EndedWarning, FormAlert, Hidden, Icon, IntentButton, PostForm, Section,
    ShortLink, Symbol, describe_destination,
};
use crate::pages::links::created::ReuseNotice;
use crate::pages::links::{Back, ViewerAndLink, may_change};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, Query, SignedIn, viewer};

/// The `intent` of the button that removes the link's own style.
const USE_WORKSPACE_STYLE: &str = "workspace";

/// Shows the dialog with the link's style.
pub async fn show(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Query(back): Query<Back>,
) -> PageResult {
    let mut form = style_to_form(&viewer, &link.qr_style);
    form.set("back", back.or(""));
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
    if form.get("intent") == USE_WORKSPACE_STYLE {
        qr::remove_style(&viewer.duan, viewer.actor, link.id).await?;
        return Ok(redirect_as_saved(&viewer, &link, &form)?);
    }
    let intent = apply_button(&viewer, &mut form);
    if let Err(error) = form.store_upload(&viewer, "logo").await {
        return render_page(&viewer, link, form, Some(error)).await;
    }
    let outcome = match intent {
        Intent::Redraw => return render_page(&viewer, link, form, None).await,
        Intent::Save => save_and_redirect(&viewer, &link, &mut form).await,
        Intent::Download(format) => {
            download_and_save(&viewer, &link, &mut form, format, &headers).await
        }
    };
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, link, form, Some(error)).await,
    }
}

async fn save_and_redirect(viewer: &SignedIn, link: &Link, form: &mut Fields) -> Result<Response> {
    // Saving merges what others have saved meanwhile into the form. An invalid style is refused
    // first, so that the page shows it as it was typed.
    read_style(viewer, &link.qr_style, form)?;
    saving::save(viewer, link.id, form).await?;
    redirect_as_saved(viewer, link, form)
}

fn redirect_as_saved(viewer: &SignedIn, link: &Link, form: &Fields) -> Result<Response> {
    let route = routes::with_link_id(routes::LINK_QR, link.id);
    let back = form.parse::<Back>()?.or("");
    Ok(viewer.redirect_with_flash(&routes::with_back(&route, &back), Flash::Saved))
}

/// Responds with the code as a file.
///
/// If the viewer may change the link, the style is saved too, so that what was printed can be
/// printed again.
async fn download_and_save(
    viewer: &SignedIn,
    link: &Link,
    form: &mut Fields,
    format: Format,
    request_headers: &HeaderMap,
) -> Result<Response> {
    let style = read_style(viewer, &link.qr_style, form)?;
    let response = qr::render_file(&viewer.duan, link, style.clone(), format)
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
    let outcome = match read_style(&viewer, &link.qr_style, &form) {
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
    let preview = Preview::build_or_explain(viewer, &link, &form, &mut error).await;
    let back = form
        .parse::<Back>()?
        .or(&routes::with_link_id(routes::LINK, link.id));
    viewer
        .show_form(error, move || view! { <QrDialog link form preview back /> })
        .await
}

#[component]
fn QrDialog(link: Link, form: Fields, preview: Option<Preview>, back: String) -> impl IntoView {
    let viewer = viewer();
    let was_reused = matches!(viewer.flash, Some(Flash::Created { reused: true, .. }));
    let reuse_notice = was_reused.then(|| {
        view! { <div class="notice"><ReuseNotice link=link.clone() route=routes::QR /></div> }
    });
    let status = link.status(viewer.duan.now());
    view! {
        <Dialog title=t!("qr-code") section=Section::Qr back=back.clone() is_wide=true>
            {reuse_notice}
            <EndedWarning status />
            <LocalUrlWarning />
            <QrForm link form preview back />
        </Dialog>
    }
}

#[component]
fn QrForm(link: Link, form: Fields, preview: Option<Preview>, back: String) -> impl IntoView {
    let viewer = viewer();
    let short_url = viewer.duan.short_url(&link);
    // Without a preview the error takes the place of the image, so it needs no alert of its own.
    let alert = preview.is_some().then(|| view! { <FormAlert /> });
    let may_upload = viewer.may_edit();
    let save_button =
        may_change(&link, &viewer).then(|| view! { <button>{t!("qr-save")}</button> });
    let workspace_style = viewer
        .workspace
        .as_ref()
        .map(|workspace| &workspace.qr_style);
    let shown_style = link
        .qr_style
        .clone()
        .with_absolute_logo_url(&viewer.duan.config.public_url);
    let differs = workspace_style != Some(&shown_style);
    let reset_button = (differs && may_change(&link, &viewer)).then(|| {
        view! {
            <div>
                <button name="intent" value=USE_WORKSPACE_STYLE formnovalidate>
                    {t!("qr-use-workspace-style")}
                </button>
            </div>
        }
    });
    let destination = describe_destination(&link.content);
    let hidden_fields = saving::render_hidden_fields(&form);
    view! {
        <PostForm
            route=routes::with_link_id(routes::LINK_QR, link.id)
            class="qr"
            multipart=true
            has_preview=true
        >
            // The Enter key presses a form's first button. This hidden one makes it save.
            <button hidden></button>
            <PreviewPanel image_route=routes::with_link_id(routes::LINK_QR_SVG, link.id) preview />
            <div class="stack">
                {alert}
                <div class="spread">
                    <div class="grow">
                        <ShortLink host=link.host slug=link.slug />
                        <p class="one-line muted" dir="ltr">{destination}</p>
                    </div>
                    <CopyButton text=short_url />
                </div>
                <StyleFields form may_upload />
                {reset_button}
            </div>
            {hidden_fields}
            <Hidden name="back" value=back />
            <footer class="actions">
                <IntentButton
                    intent="preview"
                    label=t!("qr-preview")
                    anchor="preview"
                    class="without-script"
                />
                {save_button}
                <DownloadButtons />
            </footer>
        </PostForm>
    }
}

/// A button for each file format. It posts the format's extension as the form's `intent`.
#[component]
fn DownloadButtons() -> impl IntoView {
    [Format::Pdf, Format::Svg, Format::Png].map(|format| {
        let name = format.extension().to_uppercase();
        let label = t!("download", format = name.as_str());
        view! {
            <button
                class:primary={format == Format::Png}
                name="intent"
                value=format.extension()
                aria-label=label
                data-reload
            >
                <Icon symbol=Symbol::Download />
                {name}
            </button>
        }
    })
}
