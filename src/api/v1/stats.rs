//! The API endpoints that give the statistics of a workspace or some of its links, as JSON or CSV.
//!
//! The `///` comments on handlers are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::tz::TimeZone;

use super::extract::{LinkAccess, StrictQuery, actor_for_link};
use super::stats_json::StatsJson;
use crate::http::path_ids::{self, path_parameter};
use crate::model::campaigns::CampaignId;
use crate::model::clicks::Subject;
use crate::model::links::LinkId;
use crate::stats::{self, StatsParameters, StatsRequest, csv, erase};
use crate::{Duan, Error, Result, campaigns, links, message};

/// Extracts which statistics a request asks for: those of the link or the campaign in its path,
/// or else those of the workspace or of the links that its parameters name.
pub(super) struct StatsQuery {
    duan: Arc<Duan>,
    subject: Subject,
    request: StatsRequest,
    /// The `{file}` in the path of a CSV request, such as `series.csv`. It is empty for JSON.
    file_name: String,
}

impl FromRequestParts<Arc<Duan>> for StatsQuery {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let actor = actor_for_link(duan, parts).await?;
        let StrictQuery(parameters) =
            StrictQuery::<StatsParameters>::from_request_parts(parts, duan).await?;
        let link = path_ids::optional::<LinkId>(parts).await?;
        let campaign = path_ids::optional::<CampaignId>(parts).await?;
        // These parameters exist only for a workspace's statistics.
        if let Some(field) = parameters.subject_fields().first()
            && (link.is_some() || campaign.is_some())
        {
            return Err(Error::invalid(field, message!("field-unknown")));
        }
        let subject = match (link, campaign) {
            (Some(id), _) => Subject::of_link(&links::find(duan, actor, id).await?),
            (None, Some(id)) => Subject::of_campaign(&campaigns::find(duan, actor, id).await?),
            (None, None) => stats::subject_of(duan, actor, &parameters).await?,
        };
        let file_name = path_parameter(parts, "file").await?.unwrap_or_default();
        Ok(Self {
            duan: duan.clone(),
            subject,
            request: parameters.parse(TimeZone::UTC, duan.now())?,
            file_name,
        })
    }
}

impl StatsQuery {
    async fn respond_with_json(self) -> Result<Json<StatsJson>> {
        let report = stats::report(&self.duan, &self.subject, &self.request).await?;
        StatsJson::new(&self.duan, self.subject.scope(), &self.request, &report).map(Json)
    }

    async fn respond_with_csv(self) -> Result<Response> {
        // Only a file for spreadsheets starts with a byte order mark.
        let for_spreadsheets = false;
        csv::download(
            &self.duan,
            &self.subject,
            self.request,
            &self.file_name,
            for_spreadsheets,
        )
        .await
    }
}

/// The statistics of the workspace, of a tag, or of links to compare
#[utoipa::path(
    get,
    path = "/stats",
    params(StatsParameters),
    responses((status = 200, description = "The statistics", body = StatsJson)),
)]
pub(super) async fn get_workspace_stats(query: StatsQuery) -> Result<Json<StatsJson>> {
    query.respond_with_json().await
}

/// One view of them as CSV
///
/// The file is `clicks.csv` or `conversions.csv` for single ones, or a list's name with `.csv`,
/// such as `series.csv`.
#[utoipa::path(
    get,
    path = "/stats/{file}",
    params(("file" = String, Path), StatsParameters),
    responses((status = 200, description = "The file", content_type = "text/csv")),
)]
pub(super) async fn get_workspace_csv(query: StatsQuery) -> Result<Response> {
    query.respond_with_csv().await
}

/// A link's statistics
#[utoipa::path(
    get,
    path = "/links/{id}/stats",
    params(("id" = String, Path), StatsParameters),
    responses((status = 200, description = "The statistics", body = StatsJson)),
)]
pub(super) async fn get_link_stats(query: StatsQuery) -> Result<Json<StatsJson>> {
    query.respond_with_json().await
}

/// One view of a link's statistics as CSV
#[utoipa::path(
    get,
    path = "/links/{id}/stats/{file}",
    params(("id" = String, Path), ("file" = String, Path), StatsParameters),
    responses((status = 200, description = "The file", content_type = "text/csv")),
)]
pub(super) async fn get_link_csv(query: StatsQuery) -> Result<Response> {
    query.respond_with_csv().await
}

/// A campaign's statistics
#[utoipa::path(
    get,
    path = "/campaigns/{campaign}/stats",
    params(("campaign" = String, Path), StatsParameters),
    responses((status = 200, description = "The statistics, with `channels`", body = StatsJson)),
)]
pub(super) async fn get_campaign_stats(query: StatsQuery) -> Result<Json<StatsJson>> {
    query.respond_with_json().await
}

/// One view of a campaign's statistics as CSV
#[utoipa::path(
    get,
    path = "/campaigns/{campaign}/stats/{file}",
    params(("campaign" = String, Path), ("file" = String, Path), StatsParameters),
    responses((status = 200, description = "The file", content_type = "text/csv")),
)]
pub(super) async fn get_campaign_csv(query: StatsQuery) -> Result<Response> {
    query.respond_with_csv().await
}

/// Erase a link's statistics
///
/// They leave the workspace's figures too. The link goes on working.
#[utoipa::path(
    delete,
    path = "/links/{id}/stats",
    params(("id" = String, Path)),
    responses((status = 204, description = "Erased")),
)]
pub(super) async fn erase_link_stats(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StatusCode> {
    erase::erase_statistics(&duan, actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
