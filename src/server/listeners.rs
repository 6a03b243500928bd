//! The sockets at which a server accepts connections.

use std::future::poll_fn;
use std::io;
use std::net::IpAddr;
use std::task::Poll;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

use crate::http::transport::Transport;

const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// A listening socket, and what its clients speak.
pub struct Listener {
    pub socket: TcpListener,
    pub transport: Transport,
}

/// All of a server's listeners.
pub struct Listeners(pub Vec<Listener>);

/// A connection that has just been accepted.
pub(super) struct Accepted {
    pub stream: TcpStream,
    pub peer: IpAddr,
    pub transport: Transport,
}

impl Listeners {
    /// Waits for a connection at any of the listeners. It loses none if it is cancelled.
    pub(super) async fn accept(&mut self) -> Accepted {
        // The listeners take turns at being asked first, so that a busy one cannot starve another.
        self.0.rotate_left(1);
        loop {
            match self.try_accept().await {
                Ok(accepted) => return accepted,
                Err(error) => tracing::debug!(%error, "could not accept a connection"),
            }
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
        }
    }

    async fn try_accept(&self) -> io::Result<Accepted> {
        poll_fn(|context| {
            for Listener { socket, transport } in &self.0 {
                if let Poll::Ready((stream, peer)) = socket.poll_accept(context)? {
                    return Poll::Ready(Ok(Accepted {
                        stream,
                        peer: peer.ip(),
                        transport: *transport,
                    }));
                }
            }
            Poll::Pending
        })
        .await
    }

    /// Closes the sockets. The connections that wait in their queues would be reset by that, so up to
    /// `limit` from each are accepted first.
    pub(super) fn close(self, limit: usize) -> Vec<Accepted> {
        let mut queued = Vec::new();
        for Listener { socket, transport } in self.0 {
            let Ok(socket) = socket.into_std() else {
                continue;
            };
            // The socket is non-blocking, so `accept` fails as soon as the queue is empty.
            for (stream, peer) in std::iter::from_fn(|| socket.accept().ok()).take(limit) {
                if let Ok(stream) = into_tokio_stream(stream) {
                    queued.push(Accepted {
                        stream,
                        peer: peer.ip(),
                        transport,
                    });
                }
            }
        }
        queued
    }
}

fn into_tokio_stream(stream: std::net::TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(true)?;
    TcpStream::from_std(stream)
}
