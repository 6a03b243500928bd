//! The JSON API: thin handlers over the operations, and the OpenAPI document made from them.

mod admin;
pub mod extract;
mod history;
mod idempotency;
mod images;
mod link_json;
mod links;
mod matching;
mod qr;
mod stats;
mod stats_json;
mod transfer;
mod webhooks;
mod workspaces;

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, ResponseBuilder, Server};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Adapter;
use crate::http::problem;
use crate::model::error::RefusalKind;
use crate::model::public_url::PublicUrl;
use crate::model::reserved_paths::JSON_API;
use crate::{Duan, Error, message};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Duan",
        version = "1",
        description = "Send an API key as `Authorization: Bearer KEY`. Times are RFC 3339: any offset in, UTC out. \
                       Errors are RFC 9457 problem details with a stable `code`. A call works in the key's workspace. With a full key, \
            `?workspace=ID` names another, and a link is found in whichever holds it."
    ),
    components(schemas(problem::Problem, history::Edit, crate::model::links::Change, admin::UserJson, admin::OwnedJson, crate::model::abuse::AbuseReport, crate::model::audit::AuditEntry)),
    security(("key" = []))
)]
struct Frame;

fn calls() -> OpenApiRouter<Arc<Duan>> {
    OpenApiRouter::new()
        .routes(routes!(
            links::create_link,
            links::list_links,
            matching::edit_matching,
            matching::delete_matching
        ))
        .routes(routes!(matching::expire_matching))
        .routes(routes!(links::create_links))
        .routes(routes!(
            links::get_link,
            links::edit_link,
            links::delete_link
        ))
        .routes(routes!(links::expire_link))
        .routes(routes!(links::try_link))
        .routes(routes!(history::get_history))
        .routes(routes!(history::restore))
        .routes(routes!(images::upload_image))
        .routes(routes!(images::get_image))
        .routes(routes!(qr::get_qr, qr::put_qr))
        .routes(routes!(qr::get_qr_png))
        .routes(routes!(qr::get_qr_svg))
        .routes(routes!(qr::get_qr_pdf))
        .routes(routes!(qr::get_qr_archive))
        .routes(routes!(qr::get_qr_sheet))
        .routes(routes!(stats::get_link_stats, stats::erase_link_stats))
        .routes(routes!(stats::get_link_csv))
        .routes(routes!(stats::get_workspace_stats))
        .routes(routes!(stats::get_workspace_csv))
        .routes(routes!(transfer::import_links))
        .routes(routes!(transfer::export_csv))
        .routes(routes!(transfer::export_json))
        .routes(routes!(webhooks::list_webhooks, webhooks::add_webhook))
        .routes(routes!(webhooks::remove_webhook))
        .routes(routes!(webhooks::resume_webhook))
        .routes(routes!(webhooks::test_webhook))
        .routes(routes!(webhooks::list_deliveries))
        .merge(workspaces::calls())
        .nest("/admin", admin::calls())
}

pub(super) const ADAPTER: Adapter = Adapter {
    reserved: JSON_API,
    router,
    undocumented_routes: Vec::new,
    writes_on_get: false,
};

/// Everything under `/api`.
fn router(duan: &Arc<Duan>) -> Router {
    let document = Json(document(&duan.config.public_url));
    let calls = Router::from(calls())
        .route("/openapi.json", get(async move || document))
        .method_not_allowed_fallback(async || {
            Error::refused(
                RefusalKind::MethodNotAllowed,
                message!("method-not-allowed"),
            )
        });
    let versions = Router::new()
        .nest("/v1", calls)
        .fallback(async || Error::refused(RefusalKind::NotFound, message!("no-such-call")));
    Router::new()
        .nest(JSON_API.as_str().trim_end_matches('/'), versions)
        .with_state(duan.clone())
}

/// A list that is never long enough for pages.
#[derive(serde::Serialize, utoipa::ToSchema)]
struct Items<T> {
    items: Vec<T>,
}

fn items<T>(items: impl IntoIterator<Item = T>) -> Json<Items<T>> {
    Json(Items {
        items: items.into_iter().collect(),
    })
}

pub fn document(public_url: &PublicUrl) -> OpenApi {
    let frame = <Frame as utoipa::OpenApi>::openapi();
    let mut document = OpenApiRouter::with_openapi(frame)
        .nest("/api/v1", calls())
        .into_openapi();
    document.servers = Some(vec![Server::new(public_url.to_string())]);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("key", bearer);

    let problem = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name("Problem")))
        .build();
    let failure = ResponseBuilder::new()
        .description("Why the call failed")
        .content(problem::MEDIA_TYPE, problem)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [
            &mut path.get,
            &mut path.post,
            &mut path.put,
            &mut path.patch,
            &mut path.delete,
        ]
        .into_iter()
        .flatten()
        {
            operation.tags = None;
            operation
                .responses
                .responses
                .insert("default".to_owned(), failure.clone().into());
        }
    }
    document
}
