//! Binds the sockets of `duan serve`.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result};
use duan_core::http::transport::Transport;
use duan_core::server::{Listener, Listeners};
use tokio::net::TcpListener;

use crate::settings::Settings;

/// Binds every address in the settings, and writes back the ones that it got. They differ where the
/// settings asked for port 0.
pub(super) async fn bind_all(settings: &mut Settings) -> Result<Listeners> {
    let transport = if settings.speaks_tls() {
        Transport::Tls
    } else {
        Transport::Plain
    };
    let socket = bind(&mut settings.listen, "--listen").await?;
    let mut listeners = vec![Listener { socket, transport }];
    if let Some(address) = &mut settings.http_listen {
        let socket = bind(address, "--http-listen").await?;
        listeners.push(Listener {
            socket,
            transport: Transport::PlainBesideTls,
        });
    }
    Ok(Listeners(listeners))
}

async fn bind(address: &mut SocketAddr, flag: &str) -> Result<TcpListener> {
    let outcome = bind_with_or_without_ipv6(*address).await;
    let advice = match &outcome {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            "grant CAP_NET_BIND_SERVICE, as the Debian package does, or choose another"
        }
        _ => "choose another",
    };
    let socket =
        outcome.with_context(|| format!("cannot listen on {address}; {advice} with {flag}"))?;
    *address = socket.local_addr()?;
    Ok(socket)
}

/// `[::]` stands for all interfaces, which on a machine without IPv6 are those of `0.0.0.0`.
async fn bind_with_or_without_ipv6(address: SocketAddr) -> io::Result<TcpListener> {
    match TcpListener::bind(address).await {
        Err(error)
            if address.ip() == Ipv6Addr::UNSPECIFIED && error.kind() != ErrorKind::AddrInUse =>
        {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        outcome => outcome,
    }
}
