//! Downloading the QR codes of the selected links, as a sheet to print or as a ZIP archive. They come
//! each in its own style, or all in one.

use axum::response::{IntoResponse, Response};
use duan_core::links::qr::selection::{self, MAX_SELECTION};
use duan_core::model::links::LinkId;
use duan_core::model::qr_style::QrStyle;
use duan_core::qr::Format;
use duan_core::{Error, Result, message};
use leptos::prelude::*;
use serde::Deserialize;

use super::LocalUrlWarning;
use super::preview::{Preview, PreviewPanel};
use super::style_fields::StyleFields;
use super::style_form::{apply_button, read_style, style_to_form};
use crate::components::{Dialog, DialogButtons, GetForm, Icon, Symbol, has_ended};
use crate::pages::links::bulk::selection::{Selected, SelectedLinks, SelectionForm};
use crate::web::text::t;
use crate::web::{
    Checked, Fields, FormError, PageResult, Query, QueryFields, SignedIn, routes, viewer,
};

/// The value of the `file` parameter that asks for the printable sheet.
const SHEET: &str = "sheet";
/// The warning about links that have ended names this many of them.
const MAX_NAMED: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SheetQuery {
    /// Either [`SHEET`], or the file format for the codes in a ZIP archive.
    file: Option<String>,
    /// Whether all codes get the form's style.
    one_style: Checked,
    /// The dialog's form has this field, and the selection that opens the dialog has not.
    foreground: Option<String>,
}

/// Responds with the file that the query asks for, or else with the dialog that offers the files.
pub async fn show(
    viewer: SignedIn,
    Query(selection): Query<SelectionForm>,
    Query(query): Query<SheetQuery>,
    QueryFields(mut form): QueryFields,
) -> PageResult {
    let viewer = selection.enter_workspace(viewer).await?;
    let selected = selection.load_up_to(&viewer, MAX_SELECTION).await?;
    if selected.count > selected.links.len().min(MAX_SELECTION) {
        return Err(Error::conflict(message!("too-many-links", limit = MAX_SELECTION)).into());
    }
    if query.foreground.is_some() {
        apply_button(&viewer, &mut form);
    } else if let Some(workspace) = &viewer.workspace {
        form = style_to_form(&viewer, &workspace.qr_style);
    }

    let mut error = None;
    if let Some(file) = &query.file {
        match render_file(&viewer, &selected, file, query.one_style.0.then_some(&form)).await {
            Ok(response) => return Ok(response),
            Err(refusal) => error = Some(refusal),
        }
    }
    let mut first = selected
        .links
        .first()
        .cloned()
        .ok_or_else(Error::not_found)?;
    first.qr_style = QrStyle::default();
    let mut preview_error = None;
    let preview = Preview::build_or_explain(&viewer, &first, &form, &mut preview_error).await;
    let has_one_style = query.one_style.0;
    let error = error.or(preview_error.filter(|_| has_one_style));
    let dialog =
        move || view! { <SelectionDialog selected form preview has_one_style first=first.id /> };
    viewer.show_form(error, dialog).await
}

async fn render_file(
    viewer: &SignedIn,
    selected: &Selected,
    file: &str,
    style_form: Option<&Fields>,
) -> Result<Response> {
    let duan = &viewer.duan;
    let ids: Vec<LinkId> = selected.links.iter().map(|link| link.id).collect();
    let style = style_form
        .map(|form| read_style(viewer, &QrStyle::default(), form))
        .transpose()?;
    let file = if file == SHEET {
        selection::render_sheet(duan, viewer.actor, &ids, style.as_ref()).await?
    } else {
        selection::render_archive(duan, viewer.actor, &ids, style.as_ref(), file.parse()?).await?
    };
    Ok(file.into_response())
}

#[component]
fn SelectionDialog(
    selected: Selected,
    form: Fields,
    preview: Option<Preview>,
    has_one_style: bool,
    first: LinkId,
) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    let archive_buttons = Format::ALL.map(|format| {
        let label = t!("qr-archive", format = format.extension().to_uppercase());
        view! { <button name="file" value=format.extension() data-reload>{label}</button> }
    });
    // The error about one link's code names that link in its field, which no input has.
    let alert = use_context::<FormError>().map(|error| {
        let text = [error.field.unwrap_or_default(), error.text].join(" ");
        view! { <p class="notice danger" role="alert">{text}</p> }
    });
    let ended_warning = render_ended_warning(&selected);
    view! {
        <Dialog title=t!("qr-selection-title", count = selected.count) back=back.clone() is_wide=true>
            {alert}
            {ended_warning}
            <LocalUrlWarning />
            <GetForm route=routes::QR_SELECTION class="stack sheet" has_preview=true>
                // The Enter key presses a form's first button. This hidden one only redraws the preview.
                <button hidden></button>
                <SelectedLinks selected />
                <div class="segments" role="radiogroup" aria-label=t!("qr-style")>
                    <label>
                        <input type="radio" name="one_style" value="" checked=!has_one_style />
                        {t!("qr-own-styles")}
                    </label>
                    <label>
                        <input type="radio" name="one_style" value="true" checked=has_one_style />
                        {t!("qr-one-style")}
                    </label>
                </div>
                <div class="qr">
                    <PreviewPanel image_route=routes::with_link_id(routes::LINK_QR_SVG, first) preview />
                    <div class="stack">
                        <StyleFields form may_upload=false />
                        <div><button class="without-script">{t!("qr-preview")}</button></div>
                    </div>
                </div>
                <DialogButtons back>
                    {archive_buttons}
                    <button class="primary" name="file" value=SHEET data-reload>
                        <Icon symbol=Symbol::Download />
                        {t!("qr-sheet")}
                    </button>
                </DialogButtons>
            </GetForm>
        </Dialog>
    }
}

/// Warns of codes that would be printed for links which lead nowhere.
fn render_ended_warning(selected: &Selected) -> Option<AnyView> {
    let now = viewer().duan.now();
    let ended = selected
        .links
        .iter()
        .filter(|link| has_ended(link.status(now)));
    let slugs: Vec<&str> = ended.map(|link| link.slug.as_str()).collect();
    let named = slugs[..slugs.len().min(MAX_NAMED)].join(", ");
    let warning = t!("qr-selection-ended", count = slugs.len(), slugs = named);
    (!slugs.is_empty()).then(|| view! { <p class="notice warning">{warning}</p> }.into_any())
}
