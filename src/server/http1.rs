//! Serves HTTP/1 on a connection.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::Ordering;

use axum::http::{HeaderValue, header};
use futures_util::future::{Either, FutureExt, select};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};

use super::Server;
use super::connections::{Client, HEAD_TIMEOUT, MAX_HEAD_BYTES, protect_once_received};

/// Starts the settings of a connection, with its limits.
pub(super) fn builder() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES);
    builder
}

impl Server {
    /// Serves the requests of one connection, until it ends or is told to close.
    pub(super) async fn serve_http1(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        client: Client,
    ) {
        let Client {
            peer,
            transport,
            activity,
            close_signal,
        } = client;
        let activity = &activity;
        let service = service_fn(|request: hyper::Request<Incoming>| {
            activity.mark_active();
            let request = request.map(|body| protect_once_received(body, activity));
            // An async block would double the size of the future, which hyper has to copy.
            self.handle(request, peer, transport)
                .map(move |mut response| {
                    if self.is_closing.load(Ordering::Relaxed) {
                        response
                            .headers_mut()
                            .insert(header::CONNECTION, HeaderValue::from_static("close"));
                    }
                    activity.mark_active();
                    Ok::<_, Infallible>(response)
                })
        });
        let mut connection = pin!(builder().serve_connection(TokioIo::new(stream), service));

        let first_to_finish = select(connection.as_mut(), close_signal).await;
        if let Either::Right(_close_requested) = first_to_finish {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
