//! Exporting the selected links, or those that match the list's filters, as CSV or JSON.

use axum::http::Uri;
use duan_core::model::links::Filter;
use duan_core::model::links::job::Selection;
use duan_core::model::paging::MAX_LIMIT;
use duan_core::transfer::export::{self, Format};
use leptos::prelude::*;

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Dialog, DialogButtons, Icon, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, Query, SignedIn};

/// Shows the dialog that offers the selected links in each format.
pub async fn show(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let selected = form.load(&viewer).await?;
    viewer
        .show(move || view! { <ExportDialog selected /> })
        .await
}

/// Responds with the export file, in the format that the request's path names.
pub async fn download(
    viewer: SignedIn,
    uri: Uri,
    Query(filter): Query<Filter>,
    Query(form): Query<SelectionForm>,
) -> PageResult {
    let format = if uri.path() == routes::EXPORT_CSV {
        Format::Csv
    } else {
        Format::Json
    };
    let viewer = form.enter_workspace(viewer).await?;
    let request = match form.selection()? {
        Selection::Links(ids) if ids.is_empty() => filter.parse()?,
        selection => selection.request(MAX_LIMIT)?,
    };
    Ok(export::download(viewer.duan.clone(), viewer.actor, request, format).await?)
}

#[component]
fn ExportDialog(selected: Selected) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    let json_url = href(&routes::with_query(routes::EXPORT_JSON, &selected.form));
    let csv_url = href(&routes::with_query(routes::EXPORT_CSV, &selected.form));
    view! {
        <Dialog title=t!("export-title", count = selected.count) back=back.clone()>
            <div class="stack">
                <SelectedLinks selected />
                <DialogButtons back>
                    <a class="button" href=json_url download>{t!("export-as", format = "JSON")}</a>
                    <a class="button primary" href=csv_url download>
                        <Icon symbol=Symbol::Download />
                        {t!("export-as", format = "CSV")}
                    </a>
                </DialogButtons>
            </div>
        </Dialog>
    }
}
