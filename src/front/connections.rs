//! Accepting connections, within bounds that slow or idle clients cannot use up.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, Id, JoinSet};

use super::Front;

/// Of a request's line and headers together. More is answered with 431.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// For a whole head to arrive, idle time included. It outlasts a proxy's usual minute of keep-alive.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// Such a connection is the last to be evicted.
const BEING_ANSWERED: u64 = u64::MAX;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    /// With each, how many had been accepted when it fell quiet.
    open: HashMap<Id, (AbortHandle, Arc<AtomicU64>)>,
}

impl Front {
    /// Serves until Duan is stopping, and then until the requests under way are answered.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, max_connections: usize) {
        let (duan, mut connections, accepted) =
            (&self.redirector.duan, Connections::default(), Arc::new(AtomicU64::new(0)));
        loop {
            duan.metrics.connections.store(connections.open.len() as u64, Ordering::Relaxed);
            let arrival = tokio::select! {
                biased;
                () = duan.stopping.cancelled() => break,
                Some(ended) = connections.tasks.join_next_with_id() => {
                    connections.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                    continue;
                }
                arrival = listener.accept() => arrival,
            };
            let (stream, peer) = match arrival {
                Ok(arrival) => arrival,
                Err(error) => {
                    tracing::debug!(%error, "could not accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            if connections.open.len() >= max_connections {
                duan.metrics
                    .evicted_connections
                    .fetch_add(connections.evict_the_quietest(), Ordering::Relaxed);
                // Lets them close before more are opened.
                tokio::task::yield_now().await;
            }
            let last_heard = Arc::new(AtomicU64::new(accepted.fetch_add(1, Ordering::Relaxed)));
            let task = connections.tasks.spawn(self.clone().converse(
                stream,
                peer.ip(),
                accepted.clone(),
                last_heard.clone(),
            ));
            connections.open.insert(task.id(), (task, last_heard));
        }
        drop(listener);
        while connections.tasks.join_next().await.is_some() {}
    }

    async fn converse(
        self: Arc<Self>,
        stream: TcpStream,
        peer: IpAddr,
        accepted: Arc<AtomicU64>,
        last_heard: Arc<AtomicU64>,
    ) {
        let _ = stream.set_nodelay(true);
        let front = &*self;
        let service = service_fn(|request: hyper::Request<Incoming>| {
            let (accepted, last_heard) = (&accepted, &last_heard);
            last_heard.store(accepted.load(Ordering::Relaxed), Ordering::Relaxed);
            let request = request.map(|body| noting_its_end(body, last_heard));
            async move {
                let response = front.answer(request, peer).await;
                last_heard.store(accepted.load(Ordering::Relaxed), Ordering::Relaxed);
                Ok::<_, Infallible>(response)
            }
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        if front.redirector.duan.stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}

/// Once the whole request is here, it is the server that keeps the client waiting.
fn noting_its_end(body: Incoming, last_heard: &Arc<AtomicU64>) -> Body {
    if body.is_end_stream() {
        last_heard.store(BEING_ANSWERED, Ordering::Relaxed);
        return Body::empty();
    }
    let (length, last_heard, mut received) = (body.size_hint().exact(), last_heard.clone(), 0);
    Body::new(body.inspect_frame(move |frame| {
        received += frame.data_ref().map_or(0, |data| data.len() as u64);
        if Some(received) == length {
            last_heard.store(BEING_ANSWERED, Ordering::Relaxed);
        }
    }))
}

impl Connections {
    /// Refusing new ones would let idle clients shut visitors out. A sixteenth go at a time, so
    /// that finding them costs little for each. Returns how many.
    fn evict_the_quietest(&mut self) -> u64 {
        let mut by_silence = Vec::from_iter(
            self.open.iter().map(|(id, (_, last_heard))| (last_heard.load(Ordering::Relaxed), *id)),
        );
        by_silence.sort_unstable_by_key(|(last_heard, _)| *last_heard);
        by_silence.truncate(self.open.len().div_ceil(16));
        by_silence.iter().filter_map(|(_, id)| self.open.remove(id)).for_each(|(task, _)| task.abort());
        by_silence.len() as u64
    }
}
