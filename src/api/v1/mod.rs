//! The JSON API under `/api/v1`: its routes, and the thin handlers that call Duan's operations.

mod admin;
mod campaigns;
mod conversions;
mod etag;
mod extract;
mod history;
mod idempotency;
mod images;
mod link_json;
mod links;
mod matching;
mod openapi;
mod qr;
mod replace;
mod stats;
mod stats_json;
mod tags;
mod transfer;
mod trash;
mod upsert;
mod webhooks;
mod workspaces;

pub use openapi::document;

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Adapter;
use crate::model::error::RefusalKind;
use crate::model::reserved_paths::JSON_API;
use crate::{Duan, Error, message};

/// Describes this API to the server.
pub(super) const ADAPTER: Adapter = Adapter {
    reserved: JSON_API,
    router,
    undocumented_routes: Vec::new,
    writes_on_get: |_| false,
};

/// A list that is never long enough for pages.
#[derive(serde::Serialize, utoipa::ToSchema)]
struct Items<T> {
    items: Vec<T>,
}

/// Builds the router for everything under `/api`. Unknown paths and methods get JSON errors too.
fn router(duan: &Arc<Duan>) -> Router {
    let document = Json(document(&duan.config.public_url));
    let v1 = Router::from(endpoints())
        .route("/openapi.json", get(async move || document))
        .method_not_allowed_fallback(method_not_allowed);
    let versions = Router::new().nest("/v1", v1).fallback(no_such_endpoint);
    Router::new()
        .nest(JSON_API.as_str().trim_end_matches('/'), versions)
        .with_state(duan.clone())
}

async fn method_not_allowed() -> Error {
    Error::refused(
        RefusalKind::MethodNotAllowed,
        message!("method-not-allowed"),
    )
}

async fn no_such_endpoint() -> Error {
    Error::refused(RefusalKind::NotFound, message!("no-such-call"))
}

/// Lists every endpoint, in the order of the OpenAPI document. The handlers in one `routes!` share
/// a path, which their `#[utoipa::path]` attributes give.
fn endpoints() -> OpenApiRouter<Arc<Duan>> {
    OpenApiRouter::new()
        .routes(routes!(
            links::create_link,
            links::list_links,
            upsert::put_link,
            matching::edit_matching,
            matching::delete_matching
        ))
        .routes(routes!(matching::expire_matching))
        .routes(routes!(trash::trash_matching))
        .routes(routes!(trash::restore_matching))
        .routes(routes!(replace::replace_in_links))
        .routes(routes!(replace::undo_replacement))
        .routes(routes!(links::create_links))
        .routes(routes!(
            links::get_link,
            links::edit_link,
            links::delete_link
        ))
        .routes(routes!(links::expire_link))
        .routes(routes!(trash::trash_link))
        .routes(routes!(trash::restore_link))
        .routes(routes!(links::duplicate_link))
        .routes(routes!(links::try_link))
        .routes(routes!(history::get_history))
        .routes(routes!(history::restore))
        .routes(routes!(tags::list_tags))
        .routes(routes!(tags::edit_tag, tags::delete_tag))
        .routes(routes!(images::upload_image))
        .routes(routes!(images::get_image))
        .routes(routes!(qr::get_qr, qr::put_qr, qr::delete_qr))
        .routes(routes!(qr::get_qr_png))
        .routes(routes!(qr::get_qr_svg))
        .routes(routes!(qr::get_qr_pdf))
        .routes(routes!(qr::get_qr_archive))
        .routes(routes!(qr::get_qr_sheet))
        .routes(routes!(stats::get_link_stats, stats::erase_link_stats))
        .routes(routes!(stats::get_link_csv))
        .routes(routes!(stats::get_workspace_stats))
        .routes(routes!(stats::get_workspace_csv))
        .routes(routes!(
            campaigns::create_campaign,
            campaigns::list_campaigns
        ))
        .routes(routes!(
            campaigns::get_campaign,
            campaigns::edit_campaign,
            campaigns::delete_campaign
        ))
        .routes(routes!(campaigns::add_channels))
        .routes(routes!(stats::get_campaign_stats))
        .routes(routes!(stats::get_campaign_csv))
        .routes(routes!(conversions::report_conversion))
        .routes(routes!(conversions::get_test))
        .routes(routes!(conversions::end_test))
        .routes(routes!(transfer::import_links))
        .routes(routes!(transfer::export_csv))
        .routes(routes!(transfer::export_json))
        .routes(routes!(webhooks::list_webhooks, webhooks::add_webhook))
        .routes(routes!(webhooks::remove_webhook))
        .routes(routes!(webhooks::resume_webhook))
        .routes(routes!(webhooks::test_webhook))
        .routes(routes!(webhooks::list_deliveries))
        .merge(workspaces::endpoints())
        .nest("/admin", admin::endpoints())
}
