//! An API that is compatible with that of YOURLS, another link shortener, down to its response
//! shapes and status codes. It lets people keep the scripts that they already have.
//!
//! There is a single endpoint, whose `action` parameter says what to do.

mod actions;
mod formats;
mod parameters;
mod shorten;

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use serde_json::json;

use self::formats::Payload;
use self::parameters::Parameters;
use super::Adapter;
use crate::accounts::yourls;
use crate::http::client_address::ClientAddress;
use crate::http::route_table::RouteTable;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::reserved_paths::YOURLS_API;
use crate::{Duan, Error, Result, message, store};

/// Describes this API to the server.
pub(super) const ADAPTER: Adapter = Adapter {
    reserved: YOURLS_API,
    router: |duan| routes().into_router().with_state(duan.clone()),
    undocumented_routes: || routes().into_routes(),
    // YOURLS clients create links with `GET`, so only the action tells whether a request writes.
    writes_on_get: |_| true,
};

fn routes() -> RouteTable<Arc<Duan>> {
    let path = YOURLS_API.as_str();
    RouteTable::default().get(path, serve).post(path, serve)
}

/// Handles a request. Both results and errors are written in the format that it asks for.
async fn serve(
    State(duan): State<Arc<Duan>>,
    Extension(client): Extension<ClientAddress>,
    request: Parts,
    body: Body,
) -> Response {
    let mut parameters = Parameters::from_query(&request);
    let outcome = match parameters.add_form(&request, body).await {
        Ok(()) => execute(&duan, &request, &parameters, client).await,
        Err(error) => Err(error),
    };
    match outcome {
        Ok(payload) => formats::respond(payload, &parameters),
        Err(error) => {
            let mut response = formats::respond(error_payload(&error), &parameters);
            if let Some(seconds) = error.retry_after_seconds() {
                response
                    .headers_mut()
                    .insert(header::RETRY_AFTER, seconds.into());
            }
            response
        }
    }
}

/// Authenticates the request and runs its action.
async fn execute(
    duan: &Arc<Duan>,
    request: &Parts,
    parameters: &Parameters,
    client: ClientAddress,
) -> Result<Payload> {
    // No action may run if its result could not be sent. `formats::respond` replaces this empty
    // payload with an error about the callback.
    if formats::has_invalid_callback(parameters) {
        return Ok(Payload::default());
    }
    let action = async {
        let actor = authenticate(duan, parameters, client).await?;
        let site = duan.site();
        let domain = site.domain_of_request(request);
        actions::run(duan, actor, domain, parameters).await
    };
    let action_writes = parameters.get("action") == "shorturl";
    if action_writes {
        action.await
    } else {
        // Requests that only read queue apart for the database, so they never hold up a write.
        store::run_read_only(action).await
    }
}

/// Identifies the user by a `signature` if there is one, or else by `username` and `password`.
async fn authenticate(
    duan: &Arc<Duan>,
    parameters: &Parameters,
    client: ClientAddress,
) -> Result<Actor> {
    if let Some(signature) = parameters.non_empty("signature") {
        let timestamp = parameters.get("timestamp");
        let hash_algorithm = parameters.get("hash");
        yourls::authenticate_by_signature(duan, signature, timestamp, hash_algorithm, client).await
    } else if let Some(email) = parameters.non_empty("username") {
        yourls::authenticate_by_password(duan, email, parameters.get("password"), client).await
    } else {
        Err(Error::refused(
            RefusalKind::Unauthenticated,
            message!("key-missing"),
        ))
    }
}

/// Describes an error as YOURLS would, which answers every failed authentication with 403.
fn error_payload(error: &Error) -> Payload {
    let status = error.status();
    if status == StatusCode::UNAUTHORIZED {
        failure(StatusCode::FORBIDDEN, "Please log in")
    } else if error.field() == Some("password") {
        failure(StatusCode::FORBIDDEN, "Invalid username or password")
    } else {
        failure(status, &error.log_and_describe(Language::ENGLISH))
    }
}

fn failure(status: StatusCode, message: &str) -> Payload {
    Payload {
        fields: json!({"message": message, "errorCode": status.as_str(), "callback": ""}),
        plain_text: message.to_owned(),
    }
}
