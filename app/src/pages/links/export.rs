//! Exporting the links that match the list's filters, as CSV or JSON.

use axum::http::Uri;
use duan_core::model::links::{Filter, ListParameters, Status};
use duan_core::transfer::export::{self, Format};
use leptos::prelude::*;

use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageResult, Query, SignedIn, viewer};

/// Responds with the export file, in the format that the request's path names.
pub async fn download(viewer: SignedIn, uri: Uri, Query(filter): Query<Filter>) -> PageResult {
    let format = if uri.path() == routes::EXPORT_CSV {
        Format::Csv
    } else {
        Format::Json
    };
    Ok(export::download(viewer.duan.clone(), viewer.actor, filter, format).await?)
}

/// The links under the list to the trash, the import and the exports. An export takes the list's
/// filters, but not its order or paging.
#[component]
pub fn FooterLinks(parameters: ListParameters, trashed_count: i64) -> impl IntoView {
    let filter = ListParameters {
        sort: String::new(),
        limit: String::new(),
        cursor: String::new(),
        ..parameters
    };
    let csv_url = href(&routes::with_query(routes::EXPORT_CSV, &filter));
    let json_url = href(&routes::with_query(routes::EXPORT_JSON, &filter));
    let import_link = viewer()
        .may_edit()
        .then(|| view! { <a href=href(routes::IMPORT)>{t!("import")}</a> });
    let trash_link = (trashed_count > 0).then(|| {
        let url = href(&routes::with_query(
            routes::LINKS,
            &[("status", Status::Trashed.name())],
        ));
        view! { <a href=url>{t!("trash-with-count", number = text::number(trashed_count))}</a> }
    });
    view! {
        <div class="in-and-out">
            {trash_link}
            {import_link}
            <a href=csv_url>{t!("export-as", format = "CSV")}</a>
            <a href=json_url>{t!("export-as", format = "JSON")}</a>
        </div>
    }
}
