//! The calls that import and export.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::response::Response;
use serde_json::{Map, Value};

use super::extract::{Parameters, from_object};
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::imports::{ImportOptions, ImportReport};
use crate::model::links::Filter;
use crate::transfer::export::{self, Format};
use crate::transfer::import::{self, Import};
use crate::{Duan, Error, Result, message};

/// Import links
///
/// The body is the file, of up to 512 MiB. The call ends when the import does, and can safely be repeated.
#[utoipa::path(post, path = "/import", params(ImportOptions,
    ("dry_run" = Option<bool>, Query, description = "Stores nothing.")),
    request_body(content_type = "application/octet-stream"), responses(
    (status = 200, description = "What was done with each row", body = ImportReport),
))]
pub(super) async fn import_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(mut given): Parameters<Map<String, Value>>,
    body: Body,
) -> Result<Json<ImportReport>> {
    let is_dry_run = given
        .remove("dry_run")
        .map_or(Some(false), |text| text.as_str()?.parse().ok());
    let is_dry_run = is_dry_run.ok_or_else(|| {
        Error::invalid("dry_run", message!("not-a-choice", choices = "true, false"))
    })?;
    let options: ImportOptions = from_object(given.into())?;
    let file = import::spool(
        &duan,
        actor,
        body.size_hint().lower(),
        body.into_data_stream(),
    )
    .await?
    .into();
    let (report, outcome) = Import {
        duan,
        actor,
        file,
        options,
        own_time_zone: None,
        is_dry_run,
        language: Language::ENGLISH,
        progress: Arc::default(),
    }
    .run()
    .await;
    outcome.map(|()| Json(report))
}

/// Export links as CSV
#[utoipa::path(get, path = "/export.csv", params(Filter), responses(
    (status = 200, description = "Those that match, newest first", content_type = "text/csv"),
))]
pub(super) async fn export_csv(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(filter): Parameters<Filter>,
) -> Result<Response> {
    export::download(duan, actor, filter, Format::Csv).await
}

/// Export links as JSON
#[utoipa::path(get, path = "/export.json", params(Filter), responses(
    (status = 200, description = "Those that match, newest first", content_type = "application/json"),
))]
pub(super) async fn export_json(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(filter): Parameters<Filter>,
) -> Result<Response> {
    export::download(duan, actor, filter, Format::Json).await
}
