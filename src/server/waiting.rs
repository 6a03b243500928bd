//! What a node answers while it waits for Postgres at its start: that it is alive, and not ready.

use std::convert::Infallible;
use std::future::ready;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use ipnet::IpNet;
use tokio::task::JoinSet;

use super::domains::{HEALTHY, READY};
use super::{Listeners, http1};
use crate::http::client_address::is_trusted_proxy;
use crate::http::transport::Transport;

const MAX_CONNECTIONS: usize = 256;
const RETRY_AFTER_SECONDS: &str = "5";

/// Answers until it is cancelled. A TLS connection is closed at once, since the certificates may be
/// in the database.
pub async fn answer_not_ready(listeners: &mut Listeners, trusted_proxies: &[IpNet]) -> Infallible {
    let mut connections = JoinSet::new();
    loop {
        let accepted = listeners.accept().await;
        while connections.try_join_next().is_some() {}
        if accepted.transport == Transport::Tls || connections.len() >= MAX_CONNECTIONS {
            continue;
        }
        let is_proxy = is_trusted_proxy(accepted.peer, trusted_proxies);
        let service = service_fn(move |request| ready(respond(request.uri().path(), is_proxy)));
        connections.spawn(
            http1::builder()
                .keep_alive(false)
                .serve_connection(TokioIo::new(accepted.stream), service),
        );
    }
}

/// An error closes the connection without a response. That makes a proxy try the next node, where
/// it would pass a 503 on to the visitor.
fn respond(path: &str, is_proxy: bool) -> Result<Response, &'static str> {
    if path.ends_with(HEALTHY) {
        return Ok("ok\n".into_response());
    }
    if is_proxy && !path.ends_with(READY) {
        return Err("not ready");
    }
    let headers = [
        (header::RETRY_AFTER, RETRY_AFTER_SECONDS),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((
        StatusCode::SERVICE_UNAVAILABLE,
        headers,
        "This server is waiting for its database.\n",
    )
        .into_response())
}
