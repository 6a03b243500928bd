//! The TLS handshake, and the choice between HTTP/1 and HTTP/2 after it.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::server::{Acceptor, ResolvesServerCert};
use rustls::sign::SingleCertAndKey;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use super::Server;
use super::connections::{Client, HEAD_TIMEOUT};
use super::socket::Socket;
use crate::certificates::{CertificateResolver, challenges};
use crate::clients::outbound::tls_provider;
use crate::{Duan, Error, Result};

const HTTP2: &[u8] = b"h2";
/// The protocols that the server speaks, in the order in which it prefers them.
const PROTOCOLS: [&[u8]; 3] = [HTTP2, b"http/1.1", b"http/1.0"];

/// The settings of the handshakes with visitors.
pub(super) struct TlsAcceptor(Arc<ServerConfig>);

impl TlsAcceptor {
    pub fn new(duan: &Duan) -> Result<Self> {
        let mut config = server_config(Arc::new(CertificateResolver::new(duan)?), &PROTOCOLS)?;
        // A ticket lets a returning browser skip the signature, and takes no memory here.
        #[allow(deprecated, reason = "it is the provider that `tls_provider` returns")]
        let ticketer = rustls::crypto::ring::Ticketer::new();
        config.ticketer = ticketer.map_err(Error::internal)?;
        config.send_tls13_tickets = 1;
        Ok(Self(Arc::new(config)))
    }

    /// Does the handshake. Returns `None` if it has failed, or was only an authority's challenge.
    async fn accept(&self, duan: &Duan, socket: Socket) -> Option<TlsStream<Socket>> {
        let handshake = LazyConfigAcceptor::new(Acceptor::default(), socket)
            .await
            .ok()?;
        let hello = handshake.client_hello();
        let is_challenge = hello
            .alpn()
            .is_some_and(|offered| offered.eq([challenges::ALPN_PROTOCOL]));
        if !is_challenge {
            return handshake.into_stream(self.0.clone()).await.ok();
        }
        let host = hello.server_name()?.to_owned();
        let answer = challenges::alpn_answer(duan, &host).await.ok()?;
        let config = server_config(
            Arc::new(SingleCertAndKey::from(answer)),
            &[challenges::ALPN_PROTOCOL],
        )
        .ok()?;
        let mut stream = handshake.into_stream(Arc::new(config)).await.ok()?;
        let _ = stream.shutdown().await;
        None
    }
}

fn server_config(
    resolver: Arc<dyn ResolvesServerCert>,
    protocols: &[&[u8]],
) -> Result<ServerConfig> {
    let mut config = ServerConfig::builder_with_provider(Arc::new(tls_provider()))
        .with_safe_default_protocol_versions()
        .map_err(Error::internal)?
        .with_no_client_auth()
        .with_cert_resolver(resolver);
    config.alpn_protocols = protocols.iter().map(|protocol| protocol.to_vec()).collect();
    Ok(config)
}

impl Server {
    /// Serves a connection that begins with a TLS handshake.
    pub(super) async fn serve_tls(self: Arc<Self>, socket: Socket, mut client: Client) {
        let Some(acceptor) = &self.tls else {
            return;
        };
        let handshake = timeout(HEAD_TIMEOUT, acceptor.accept(&self.redirector.duan, socket));
        let stream = tokio::select! {
            outcome = handshake => outcome.ok().flatten(),
            _ = &mut client.close_signal => None,
        };
        let Some(stream) = stream else {
            return;
        };
        let (_, session) = stream.get_ref();
        if session.alpn_protocol() == Some(HTTP2) {
            self.serve_http2(stream, client).await;
        } else {
            self.serve_http1(stream, client).await;
        }
    }
}
