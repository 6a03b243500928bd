//! Builds the OpenAPI document of the JSON API from the attributes of its handlers.

use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, Response, ResponseBuilder, Server};
use utoipa_axum::router::OpenApiRouter;

use super::{admin, endpoints, history};
use crate::http::problem;
use crate::model::public_url::PublicUrl;

// The parts of the document that come from no handler. The schemas listed here are those that
// utoipa does not collect from the handlers by itself.
#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Duan",
        version = "1",
        description = "Send an API key as `Authorization: Bearer KEY`. \
            Times are RFC 3339: any offset in, UTC out. \
            Errors are RFC 9457 problem details with a stable `code`. \
            A call works in the key's workspace. With a full key, \
            `?workspace=ID` names another, and a link is found in whichever holds it."
    ),
    components(schemas(
        problem::Problem,
        history::Edit,
        crate::model::links::Change,
        admin::UserJson,
        admin::OwnedJson,
        crate::model::abuse::AbuseReport,
        crate::model::audit::AuditEntry,
    )),
    security(("key" = []))
)]
struct BaseDocument;

/// Builds the OpenAPI document for a server at `public_url`.
pub fn document(public_url: &PublicUrl) -> OpenApi {
    let base = <BaseDocument as utoipa::OpenApi>::openapi();
    let mut document = OpenApiRouter::with_openapi(base)
        .nest("/api/v1", endpoints())
        .into_openapi();
    document.servers = Some(vec![Server::new(public_url.to_string())]);

    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("key", bearer);

    finish_operations(&mut document);
    document
}

/// Gives every operation the shared error response, and removes the tags that utoipa derives from
/// the names of Rust modules.
fn finish_operations(document: &mut OpenApi) {
    let error_response = error_response();
    for path in document.paths.paths.values_mut() {
        let operations = [
            &mut path.get,
            &mut path.post,
            &mut path.put,
            &mut path.patch,
            &mut path.delete,
        ];
        for operation in operations.into_iter().flatten() {
            operation.tags = None;
            let responses = &mut operation.responses.responses;
            responses.insert("default".to_owned(), error_response.clone().into());
        }
    }
}

fn error_response() -> Response {
    let content = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name("Problem")))
        .build();
    ResponseBuilder::new()
        .description("Why the call failed")
        .content(problem::MEDIA_TYPE, content)
        .build()
}
