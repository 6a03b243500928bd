//! An HTTP server on loopback that receives the product's webhooks and link checks.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use tokio::net::TcpListener;

/// Records each request, and responds with the status that the test has set.
#[derive(Clone)]
pub struct Receiver {
    /// The server's URL without a path, such as `http://127.0.0.1:4000`.
    pub origin: String,
    status: Arc<AtomicU16>,
    headers: Arc<Mutex<HeaderMap>>,
    requests: Arc<Mutex<Vec<(Parts, String)>>>,
}

impl Receiver {
    /// Starts a server on a free port. It responds with 200 at first.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let receiver = Self {
            origin,
            status: Arc::new(200.into()),
            headers: Arc::default(),
            requests: Arc::default(),
        };
        let handler_state = receiver.clone();
        let router = Router::new().fallback(async move |request: Parts, body: String| {
            handler_state.requests.lock().unwrap().push((request, body));
            let status = StatusCode::from_u16(handler_state.status.load(Ordering::SeqCst)).unwrap();
            (status, handler_state.headers.lock().unwrap().clone())
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        receiver
    }

    /// Sets the status of all further responses.
    pub fn set_status(&self, status: u16) {
        self.status.store(status, Ordering::SeqCst);
    }

    /// Gives all further responses this `Retry-After` header.
    pub fn set_retry_after(&self, value: &str) {
        self.headers
            .lock()
            .unwrap()
            .insert(header::RETRY_AFTER, value.parse().unwrap());
    }

    /// Returns the head and the body of each request that has arrived since the last call.
    pub fn take(&self) -> Vec<(Parts, String)> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}
