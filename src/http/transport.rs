//! How a request has reached the server.

use axum::http::request::Parts;

/// The kind of listener at which a connection arrived. A request that is not an ordinary redirect
/// carries it as an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Plain HTTP on a server without TLS of its own, which may be behind a proxy.
    Plain,
    Tls,
    /// Plain HTTP on a server that also speaks TLS. Nothing secret may pass here.
    PlainBesideTls,
}

impl Transport {
    pub(crate) fn of(request: &Parts) -> Self {
        request.extensions.get().copied().unwrap_or(Self::Plain)
    }
}
