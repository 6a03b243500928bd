//! The calls for statistics.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;

use crate::accounts::Actor;
use crate::{Duan, Result, clicks};

#[derive(serde::Serialize, utoipa::ToSchema)]
pub(super) struct WorkspaceStats {
    links: i64,
    /// Visits by people.
    clicks: i64,
    /// Visits by crawlers, previews and other programs.
    bots: i64,
}

/// The workspace's totals
#[utoipa::path(get, path = "/stats", responses((status = 200, description = "The totals", body = WorkspaceStats)))]
pub(super) async fn get_workspace_stats(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
) -> Result<Json<WorkspaceStats>> {
    let totals = clicks::workspace_totals(&duan, actor).await?;
    Ok(Json(WorkspaceStats { links: totals.links, clicks: totals.counts.clicks, bots: totals.counts.bots }))
}
