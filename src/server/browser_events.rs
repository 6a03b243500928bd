//! The endpoint to which the tracking script posts its events, from any site.
//!
//! It takes no cookie and no key: the click id is all the authority that there is. The body is read
//! as JSON whatever its type, so that the script can post `text/plain`, which needs no preflight.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use crate::campaigns::conversions;
use crate::http::body::read_body;
use crate::http::client_address::ClientAddress;
use crate::model::error::RefusalKind;
use crate::{Duan, Error, Result, message};

/// The script finds this route beside its own.
pub(super) const ROUTE: &str = "/-/event";
const MAX_BODY_BYTES: usize = 4096;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BrowserEvent {
    click_id: String,
    event: String,
}

pub(super) async fn receive(
    State(duan): State<Arc<Duan>>,
    Extension(client): Extension<ClientAddress>,
    body: Body,
) -> Response {
    let headers = [(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    (headers, record(&duan, client, body).await).into_response()
}

async fn record(duan: &Duan, client: ClientAddress, body: Body) -> Result<StatusCode> {
    let bytes = read_body(body, MAX_BODY_BYTES).await?;
    let BrowserEvent { click_id, event } = serde_json::from_slice(&bytes)
        .map_err(|_| Error::refused(RefusalKind::Unreadable, message!("browser-event-format")))?;
    let is_new =
        conversions::record_from_browser(duan, client.subscriber(), click_id, event).await?;
    Ok(if is_new {
        StatusCode::CREATED
    } else {
        StatusCode::OK
    })
}
