//! The API of YOURLS, in its shapes and with its status codes, for the scripts that people already have.

mod actions;
mod formats;

use std::collections::HashMap;
use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use serde_json::json;
use url::form_urlencoded;

use self::formats::Answer;
use super::Adapter;
use crate::accounts::yourls;
use crate::http::body::{PUBLIC_FORM_BYTES, read_body};
use crate::http::client_address::ClientAddress;
use crate::http::route_table::RouteTable;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::reserved_paths::YOURLS_API;
use crate::{Duan, Error, Result, store};

/// Twice what another stranger's form may have, since the longest destination is escaped in it.
const MAX_BODY_BYTES: usize = 2 * PUBLIC_FORM_BYTES;

pub(super) const ADAPTER: Adapter = Adapter {
    reserved: YOURLS_API,
    router: |duan| routes().into_router().with_state(duan.clone()),
    undocumented_routes: || routes().into_routes(),
    // Its clients create links with `GET`, so `serve` tells by the action whether a request reads.
    writes_on_get: true,
};

fn routes() -> RouteTable<Arc<Duan>> {
    RouteTable::default().form(YOURLS_API.as_str(), serve, serve)
}

/// From the query and the form, of which the form wins.
#[derive(Default)]
struct Parameters(HashMap<String, String>);

impl Parameters {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    async fn add_form(&mut self, request: &Parts, body: Body) -> Result<()> {
        let body = read_body(body, MAX_BODY_BYTES).await?;
        let content_type = request
            .headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        // PHP's curl sends an array of fields in parts.
        let Ok(boundary) = multer::parse_boundary(content_type.unwrap_or_default()) else {
            self.0.extend(form_urlencoded::parse(&body).into_owned());
            return Ok(());
        };
        let mut parts = multer::Multipart::new(Body::from(body).into_data_stream(), boundary);
        while let Ok(Some(part)) = parts.next_field().await {
            self.0.insert(
                part.name().unwrap_or_default().to_owned(),
                part.text().await.unwrap_or_default(),
            );
        }
        Ok(())
    }
}

async fn serve(
    State(duan): State<Arc<Duan>>,
    Extension(client): Extension<ClientAddress>,
    request: Parts,
    body: Body,
) -> Response {
    let mut given = Parameters(
        form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect(),
    );
    let outcome = async {
        given.add_form(&request, body).await?;
        // Before any action, since its reply could not be given.
        if !formats::has_usable_callback(&given) {
            return Ok(Answer::default());
        }
        let acting = async {
            let actor = authenticate(&duan, &given, client).await?;
            actions::act(
                &duan,
                actor,
                duan.site().domain_of_request(&request),
                &given,
            )
            .await
        };
        if given.get("action") == "shorturl" {
            acting.await
        } else {
            store::browsing(acting).await
        }
    };
    let (answer, retry_after) = match outcome.await {
        Ok(answer) => (answer, None),
        Err(error) => (failure(&error), error.retry_after_seconds()),
    };
    let mut response = formats::respond(answer, &given);
    response
        .headers_mut()
        .extend(retry_after.map(|seconds| (header::RETRY_AFTER, seconds.into())));
    response
}

async fn authenticate(
    duan: &Arc<Duan>,
    given: &Parameters,
    client: ClientAddress,
) -> Result<Actor> {
    match (given.get("signature"), given.get("username")) {
        ("", "") => Err(Error::refused(
            crate::model::error::RefusalKind::Unauthenticated,
            crate::message!("key-missing"),
        )),
        ("", email) => yourls::by_password(duan, email, given.get("password"), client).await,
        (signature, _) => {
            yourls::by_signature(
                duan,
                signature,
                given.get("timestamp"),
                given.get("hash"),
                client,
            )
            .await
        }
    }
}

fn failure(error: &Error) -> Answer {
    let (status, message) = match error.status_and_code().0 {
        StatusCode::UNAUTHORIZED => (StatusCode::FORBIDDEN, "Please log in".to_owned()),
        _ if error.field() == Some("password") => (
            StatusCode::FORBIDDEN,
            "Invalid username or password".to_owned(),
        ),
        status => (status, error.report(Language::ENGLISH)),
    };
    Answer {
        fields: json!({"message": message, "errorCode": status.as_str(), "callback": ""}),
        simple: message,
    }
}
