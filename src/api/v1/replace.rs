//! The API endpoints that replace text in the destinations of many links, and undo that.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{JsonBody, LinkQuery};
use super::matching::Matches;
use crate::links::replace::{self, ReplaceSummary};
use crate::model::accounts::Actor;
use crate::model::links::job::Replacement;
use crate::model::links::{Filter, LinkId};
use crate::{Duan, Result};

#[derive(Deserialize, ToSchema)]
#[schema(as = Replacement)]
pub(super) struct ReplacementJson {
    /// Plain text, in its exact case. Every occurrence in every destination is replaced.
    #[schema(example = "https://old.example.com/")]
    find: String,
    #[schema(example = "https://example.com/")]
    replace: String,
    /// Reports what would happen, and changes nothing.
    #[serde(default)]
    dry_run: bool,
}

// What a replacement, or undoing one, has done.
#[derive(Serialize, ToSchema)]
pub(super) struct Replaced {
    /// The id for undoing it. It is `null` if nothing was stored, and after an undo.
    #[schema(required)]
    id: Option<String>,
    #[serde(flatten)]
    matches: Matches,
    /// How many links got another destination.
    changed: usize,
    /// The first 20 destinations that changed.
    samples: Vec<ReplacedUrl>,
}

#[derive(Serialize, ToSchema)]
struct ReplacedUrl {
    /// The link's id.
    id: LinkId,
    short_url: String,
    /// Such as `url` or `rules[0].url`.
    field: String,
    from: String,
    to: String,
}

impl From<ReplaceSummary> for Replaced {
    fn from(summary: ReplaceSummary) -> Self {
        let samples = summary.samples.into_iter().map(|sample| ReplacedUrl {
            id: sample.link,
            short_url: sample.short_url,
            field: sample.field,
            from: sample.from,
            to: sample.to,
        });
        Self {
            id: summary.id,
            matches: summary.matches.into(),
            changed: summary.changed,
            samples: samples.collect(),
        }
    }
}

/// Replace text in the destinations of all the links that match
///
/// Each result is checked like an edit, and kept in the link's history. It needs no filter.
#[utoipa::path(
    post,
    path = "/links/replace",
    params(Filter),
    request_body = ReplacementJson,
    responses((status = 200, description = "What was replaced", body = Replaced)),
)]
pub(super) async fn replace_in_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    LinkQuery(filter): LinkQuery<Filter>,
    JsonBody(body): JsonBody<ReplacementJson>,
) -> Result<Json<Replaced>> {
    let replacement = Replacement {
        find: body.find,
        replace: body.replace,
        is_dry_run: body.dry_run,
    };
    let summary = replace::replace(&duan, actor, filter, &replacement).await?;
    Ok(Json(summary.into()))
}

/// Undo a replacement
///
/// Other edits stay. A link fails if one of its replaced destinations has been changed since.
#[utoipa::path(
    post,
    path = "/replacements/{replacement}/undo",
    params(("replacement" = String, Path)),
    responses((status = 200, description = "What was given back", body = Replaced)),
)]
pub(super) async fn undo_replacement(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<Replaced>> {
    Ok(Json(replace::undo(&duan, actor, &id).await?.into()))
}
