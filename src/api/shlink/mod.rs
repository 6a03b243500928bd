//! The REST API of Shlink, another link shortener, so that its apps work with Duan.
//!
//! Shlink calls a link a "short URL", its slug a "short code", and its destination a "long URL".
//! docs/shlink-api.md lists where Duan differs.

mod creation;
mod domains;
mod extract;
mod listing;
mod paging;
mod problem;
mod rules;
mod short_urls;
mod tags;
mod user_agent;
mod visits;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::json;
use tower::ServiceExt;

use self::extract::Caller;
use self::problem::Problem;
use super::Adapter;
use crate::Duan;
use crate::http::route_table::RouteTable;
use crate::model::reserved_paths::SHLINK_API;

/// The release of Shlink whose API this is. Clients choose their features by it.
const SHLINK_VERSION: &str = "5.1.0";
const PREFIX: &str = "/rest/v3";
/// Shlink answers these in the same way as [`PREFIX`].
const OLDER_PREFIXES: [&str; 2] = ["/rest/v1/", "/rest/v2/"];

/// Describes this API to the server.
pub(super) const ADAPTER: Adapter = Adapter {
    reserved: SHLINK_API,
    router,
    undocumented_routes: || routes().into_routes(),
    writes_on_get: |route| route.ends_with("/short-urls/shorten"),
};

type Result<T, E = Problem> = std::result::Result<T, E>;

fn routes() -> RouteTable<Arc<Duan>> {
    RouteTable::default()
        .get("/rest/health", health)
        .get("/rest/v3/health", health)
        .get("/rest/v3/mercure-info", mercure_info)
        .get("/rest/v3/short-urls", listing::list)
        .post("/rest/v3/short-urls", creation::create)
        .get("/rest/v3/short-urls/shorten", creation::shorten)
        .get("/rest/v3/short-urls/{slug}", short_urls::get)
        .patch("/rest/v3/short-urls/{slug}", short_urls::edit)
        .delete("/rest/v3/short-urls/{slug}", short_urls::delete)
        .get("/rest/v3/short-urls/{slug}/redirect-rules", rules::get)
        .post("/rest/v3/short-urls/{slug}/redirect-rules", rules::set)
        .get("/rest/v3/short-urls/{slug}/visits", visits::of_link)
        .delete("/rest/v3/short-urls/{slug}/visits", visits::erase)
        .get("/rest/v3/tags", tags::list)
        .put("/rest/v3/tags", tags::rename)
        .delete("/rest/v3/tags", tags::delete)
        .get("/rest/v3/tags/stats", tags::list_with_visits)
        .get("/rest/v3/tags/{tag}/visits", visits::of_tag)
        .get("/rest/v3/visits", visits::overview)
        .get("/rest/v3/visits/non-orphan", visits::of_workspace)
        .get("/rest/v3/visits/orphan", visits::of_no_link)
        .delete("/rest/v3/visits/orphan", visits::of_no_link)
        .get("/rest/v3/domains", domains::list)
        .patch("/rest/v3/domains/redirects", domains::edit_redirects)
        .get("/rest/v3/domains/{host}/visits", visits::of_domain)
}

fn router(duan: &Arc<Duan>) -> Router {
    let calls = routes()
        .into_router()
        .fallback(async || Problem::not_found("not-found", "There is no such call.".to_owned()))
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                None,
                "This path does not take that method.",
            )
        })
        .with_state::<()>(duan.clone());
    Router::new().route_service("/rest/{*call}", calls.map_request(with_routable_path))
}

fn with_routable_path(mut request: Request) -> Request {
    let query = request.uri().query().unwrap_or_default();
    let path = routable_path(request.uri().path(), query);
    if let Ok(uri) = format!("{path}?{query}").parse() {
        *request.uri_mut() = uri;
    }
    request
}

/// Gives a path the newest version, and escapes the slug or tag in it, which clients do not do.
fn routable_path(path: &str, query: &str) -> String {
    let older = OLDER_PREFIXES
        .iter()
        .find_map(|prefix| path.strip_prefix(prefix));
    let path = older.map_or_else(|| path.to_owned(), |call| format!("{PREFIX}/{call}"));
    for collection in ["short-urls", "tags"] {
        let Some(rest) = path.strip_prefix(&format!("{PREFIX}/{collection}/")) else {
            continue;
        };
        let name = rest
            .strip_suffix("/visits")
            .or(rest.strip_suffix("/redirect-rules"))
            .unwrap_or(rest);
        let suffix = &rest[name.len()..];
        // A link can have the slug `shorten`. Only the call of that name has its key in the query.
        let escaped = if name == "shorten" && !query.contains("apiKey=") {
            "%73horten".to_owned()
        } else {
            name.replace('/', "%2F")
        };
        return format!("{PREFIX}/{collection}/{escaped}{suffix}");
    }
    path
}

/// Says whether the database answers. It takes no key.
async fn health(State(duan): State<Arc<Duan>>) -> Response {
    let (status, word) = match duan.store.read().await {
        Ok(_) => (StatusCode::OK, "pass"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "fail"),
    };
    let home = duan.config.public_url.to_string();
    let body = json!({"status": word, "version": SHLINK_VERSION, "links": {"about": home, "project": home}});
    (status, Json(body)).into_response()
}

async fn mercure_info(_: Caller) -> Problem {
    let detail = "Duan has no Mercure hub for live updates.";
    Problem::new(
        StatusCode::NOT_IMPLEMENTED,
        Some("mercure-not-configured"),
        detail,
    )
}

/// Writes a time as Shlink does, with `+00:00` for UTC.
fn format_time(time: Timestamp) -> String {
    time.display_with_offset(Offset::UTC).to_string()
}
