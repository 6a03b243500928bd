//! Serves HTTP/2 on a connection, within limits like those of HTTP/1.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderValue, Uri, header};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::sleep;

use super::Server;
use super::connections::{Client, HEAD_TIMEOUT, MAX_HEAD_BYTES, protect_once_received};

/// The least that the standard recommends.
const MAX_CONCURRENT_STREAMS: u32 = 100;
/// A client that is silent is pinged this often, and dropped if it does not answer within as long.
const PING_INTERVAL: Duration = Duration::from_secs(30);

impl Server {
    /// Serves the requests of one connection, until it ends, falls idle or is told to close.
    pub(super) async fn serve_http2(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        client: Client,
    ) {
        let Client {
            peer,
            transport,
            activity,
            close_signal,
        } = client;
        let request_count = AtomicU64::new(0);
        let service = service_fn(|request: hyper::Request<Incoming>| {
            request_count.fetch_add(1, Ordering::Relaxed);
            activity.mark_active();
            let request = in_http1_form(request.map(|body| protect_once_received(body, &activity)));
            // Each request runs in a task of its own.
            let server = self.clone();
            let activity = activity.clone();
            async move {
                let response = server.handle(request, peer, transport).await;
                activity.mark_active();
                Ok::<_, Infallible>(response)
            }
        });
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .timer(TokioTimer::new())
            .max_header_list_size(MAX_HEAD_BYTES as u32)
            .max_concurrent_streams(MAX_CONCURRENT_STREAMS)
            .keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_INTERVAL);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

        tokio::select! {
            _ = connection.as_mut() => return,
            _ = close_signal => {}
            () = until_idle(&request_count) => {}
        }
        // A graceful shutdown would wait for ever for a client that has not even greeted.
        if request_count.load(Ordering::Relaxed) > 0 {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}

/// Returns once no request has begun for a whole [`HEAD_TIMEOUT`].
async fn until_idle(request_count: &AtomicU64) {
    loop {
        let count_before = request_count.load(Ordering::Relaxed);
        sleep(HEAD_TIMEOUT).await;
        if request_count.load(Ordering::Relaxed) == count_before {
            return;
        }
    }
}

/// Moves the host from the URI into a `Host` header, where the rest of the server looks for it.
fn in_http1_form(mut request: Request) -> Request {
    let uri = std::mem::take(request.uri_mut()).into_parts();
    if let Some(authority) = uri.authority
        && let Ok(host) = HeaderValue::from_str(authority.as_str())
    {
        request.headers_mut().insert(header::HOST, host);
    }
    *request.uri_mut() = uri.path_and_query.map(Uri::from).unwrap_or_default();
    request
}
