//! The API endpoints that import links from a file and export them to one.
//!
//! The `///` comments on handlers are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::response::Response;
use serde_json::{Map, Value};

use super::extract::{LinkQuery, StrictQuery, take_flag};
use crate::api::deserialize::from_object;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::imports::{ImportOptions, ImportReport};
use crate::model::links::Filter;
use crate::transfer::export::{self, Format};
use crate::transfer::import::{self, Import, OptionSyntax};
use crate::{Duan, Result};

/// Import links
///
/// The body is the file, of up to 512 MiB. The call ends when the import does, and can safely be repeated.
#[utoipa::path(
    post,
    path = "/import",
    params(ImportOptions, ("dry_run" = Option<bool>, Query, description = "Stores nothing.")),
    request_body(content_type = "application/octet-stream"),
    responses((status = 200, description = "What was done with each row", body = ImportReport)),
)]
pub(super) async fn import_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(mut parameters): StrictQuery<Map<String, Value>>,
    body: Body,
) -> Result<Json<ImportReport>> {
    let is_dry_run = take_flag(&mut parameters, "dry_run")?;
    let update = take_flag(&mut parameters, "update")?;
    let options = ImportOptions {
        update,
        ..from_object(parameters.into())?
    };

    let announced_bytes = body.size_hint().lower();
    let file = import::spool(&duan, actor, announced_bytes, body.into_data_stream()).await?;
    let given_columns = options.columns.clone();
    let import = Import {
        duan,
        actor,
        file: Arc::new(file),
        options,
        user_time_zone: None,
        is_dry_run,
        language: Language::ENGLISH,
        progress: Arc::default(),
        rows: None,
    };
    let finished = import.run().await;
    finished.result.map_err(|error| {
        import::with_advice(
            error,
            OptionSyntax::QueryParameter,
            given_columns.as_deref(),
        )
    })?;
    Ok(Json(finished.report))
}

/// Export links as CSV
#[utoipa::path(
    get,
    path = "/export.csv",
    params(Filter),
    responses(
        (status = 200, description = "Those that match, newest first", content_type = "text/csv"),
    ),
)]
pub(super) async fn export_csv(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    LinkQuery(filter): LinkQuery<Filter>,
) -> Result<Response> {
    export::download(duan, actor, filter.parse()?, Format::Csv).await
}

/// Export links as JSON
#[utoipa::path(
    get,
    path = "/export.json",
    params(Filter),
    responses(
        (
            status = 200,
            description = "Those that match, newest first",
            content_type = "application/json"
        ),
    ),
)]
pub(super) async fn export_json(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    LinkQuery(filter): LinkQuery<Filter>,
) -> Result<Response> {
    export::download(duan, actor, filter.parse()?, Format::Json).await
}
