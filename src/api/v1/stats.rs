//! The calls for statistics.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::tz::TimeZone;

use super::extract::LinkAccess;
use super::extract::Parameters;
use super::extract::actor_for_link;
use super::stats_json::StatsJson;
use crate::http::path_ids::{self, path_part};
use crate::model::clicks::Subject;
use crate::model::links::LinkId;
use crate::stats::{self, StatsParameters, StatsRequest, csv, erase};
use crate::{Duan, Error, Result, links, message};

/// Which statistics a call asks for: a link's if its path names one, or else the workspace's.
pub(super) struct Question {
    duan: Arc<Duan>,
    subject: Subject,
    request: StatsRequest,
    file: String,
}

impl FromRequestParts<Arc<Duan>> for Question {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let actor = actor_for_link(duan, parts).await?;
        let Parameters(parameters) =
            Parameters::<StatsParameters>::from_request_parts(parts, duan).await?;
        let subject = match path_ids::optional::<LinkId>(parts).await? {
            None => Subject::of_workspace(actor, &parameters.tag),
            Some(id) if parameters.tag.is_empty() => {
                Subject::of_link(&links::find(duan, actor, id).await?)
            }
            Some(_) => return Err(Error::invalid("tag", message!("field-unknown"))),
        };
        let file = path_part(parts, "file").await?.unwrap_or_default();
        Ok(Self {
            duan: duan.clone(),
            subject,
            request: parameters.parse(TimeZone::UTC, duan.now())?,
            file,
        })
    }
}

impl Question {
    async fn json(self) -> Result<Json<StatsJson>> {
        let report = stats::report(&self.duan, &self.subject, &self.request).await?;
        StatsJson::new(&self.duan, self.subject.scope(), &self.request, &report).map(Json)
    }

    async fn csv(self) -> Result<Response> {
        csv::file(&self.duan, &self.subject, self.request, &self.file, false).await
    }
}

/// The statistics of the workspace, or of a tag
#[utoipa::path(get, path = "/stats", params(StatsParameters), responses(
    (status = 200, description = "The statistics", body = StatsJson),
))]
pub(super) async fn get_workspace_stats(question: Question) -> Result<Json<StatsJson>> {
    question.json().await
}

/// One view of them as CSV
///
/// The file is `clicks.csv` for single clicks, or a list's name with `.csv`, such as `series.csv`.
#[utoipa::path(get, path = "/stats/{file}", params(("file" = String, Path), StatsParameters), responses(
    (status = 200, description = "The file", content_type = "text/csv"),
))]
pub(super) async fn get_workspace_csv(question: Question) -> Result<Response> {
    question.csv().await
}

/// A link's statistics
#[utoipa::path(get, path = "/links/{id}/stats", params(("id" = String, Path), StatsParameters), responses(
    (status = 200, description = "The statistics", body = StatsJson),
))]
pub(super) async fn get_link_stats(question: Question) -> Result<Json<StatsJson>> {
    question.json().await
}

/// One view of a link's statistics as CSV
#[utoipa::path(get, path = "/links/{id}/stats/{file}", params(("id" = String, Path), ("file" = String, Path), StatsParameters), responses(
    (status = 200, description = "The file", content_type = "text/csv"),
))]
pub(super) async fn get_link_csv(question: Question) -> Result<Response> {
    question.csv().await
}

/// Erase a link's statistics
///
/// They leave the workspace's figures too. The link goes on working.
#[utoipa::path(delete, path = "/links/{id}/stats", params(("id" = String, Path)), responses(
    (status = 204, description = "Erased"),
))]
pub(super) async fn erase_link_stats(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StatusCode> {
    erase::erase_statistics(&duan, actor, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
