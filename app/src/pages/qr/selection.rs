//! Downloading the QR codes of the selected links, as a ZIP archive or as a sheet to print.

use axum::response::IntoResponse;
use duan_core::links::qr::selection;
use duan_core::model::links::Link;
use duan_core::qr::Format;
use leptos::prelude::*;
use serde::Deserialize;

use super::LocalUrlWarning;
use crate::components::{Dashboard, GetForm, Icon, Section, Symbol};
use crate::pages::links::selection::{SelectedLinks, SelectionForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, Query, SignedIn};

/// The value of the `file` parameter that asks for the printable sheet.
const SHEET: &str = "sheet";

/// The query parameter that the page's download buttons add.
#[derive(Deserialize)]
pub struct DownloadQuery {
    /// Either [`SHEET`], or the file format for the codes in a ZIP archive.
    file: Option<String>,
}

/// Responds with the file that the query asks for, or else with the page that offers the files.
pub async fn show(
    viewer: SignedIn,
    Query(form): Query<SelectionForm>,
    Query(download): Query<DownloadQuery>,
) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let ids = form.ids();
    match download.file.as_deref() {
        Some(SHEET) => {
            let sheet = selection::render_sheet(&viewer.duan, viewer.actor, &ids).await?;
            Ok(sheet.into_response())
        }
        Some(format) => {
            let archive =
                selection::render_archive(&viewer.duan, viewer.actor, &ids, format.parse()?)
                    .await?;
            Ok(archive.into_response())
        }
        None => {
            let links = form.load_links(&viewer).await?;
            let return_route = form.return_route().to_owned();
            viewer
                .show(move || view! { <SelectionPage links return_route /> })
                .await
        }
    }
}

#[component]
fn SelectionPage(links: Vec<Link>, return_route: String) -> impl IntoView {
    let archive_buttons = Format::ALL.map(|format| {
        let label = t!("qr-archive", format = format.extension().to_uppercase());
        view! {
            <button name="file" value=format.extension()>
                <Icon symbol=Symbol::Download />
                {label}
            </button>
        }
    });
    view! {
        <Dashboard title=t!("qr-codes") section=Section::Links>
            <LocalUrlWarning />
            <GetForm route=routes::QR_SELECTION class="card stack">
                <h1>{t!("qr-codes")}</h1>
                <p class="muted">{t!("qr-selection-intro")}</p>
                <div class="actions">
                    <button class="primary" name="file" value=SHEET>
                        <Icon symbol=Symbol::Download />
                        {t!("qr-sheet")}
                    </button>
                    {archive_buttons}
                    <a class="button" href=href(&return_route)>{t!("cancel")}</a>
                </div>
                <SelectedLinks links />
            </GetForm>
        </Dashboard>
    }
}
