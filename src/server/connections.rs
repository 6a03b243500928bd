//! Accepting connections, within bounds that slow or idle clients cannot use up.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::{HeaderValue, header};
use futures_util::future::{Either, select};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, Id, JoinSet};

use super::Front;

/// Of a request's line and headers together. More is answered with 431.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// For a whole head to arrive, idle time included. It outlasts a proxy's usual minute of keep-alive.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// Such a connection is the last to be evicted.
const BEING_ANSWERED: u64 = u64::MAX;
/// On stopping, so long is a request still awaited on each connection: a proxy may just be sending one.
const LAST_CALL: Duration = Duration::from_millis(500);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,

    open: HashMap<Id, Open>,
    /// How many have been accepted.
    accepted: Arc<AtomicU64>,
}

struct Open {
    task: AbortHandle,
    /// How many had been accepted when it fell quiet.
    last_heard: Arc<AtomicU64>,
    /// Dropping it closes the connection after its request.
    _keeper: oneshot::Sender<()>,
}

impl Front {
    /// Serves until Duan is stopping, and then until the requests under way are answered.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, max_connections: usize) {
        let (duan, mut connections) = (&self.redirector.duan, Connections::default());
        loop {
            duan.metrics
                .connections
                .store(connections.open.len() as u64, Ordering::Relaxed);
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
            connections.add(&self, stream, peer.ip());
        }
        self.is_closing.store(true, Ordering::Relaxed);
        // Closing the socket would reset those that wait in its queue.
        if let Ok(listener) = listener.into_std() {
            for (stream, peer) in
                Vec::from_iter(std::iter::from_fn(|| listener.accept().ok()).take(max_connections))
            {
                if let Ok(stream) = stream
                    .set_nonblocking(true)
                    .and_then(|()| TcpStream::from_std(stream))
                {
                    connections.add(&self, stream, peer.ip());
                }
            }
        }
        let _ = tokio::time::timeout(LAST_CALL, async {
            while connections.tasks.join_next().await.is_some() {}
        })
        .await;
        connections.open.clear();
        while connections.tasks.join_next().await.is_some() {}
    }

    async fn converse(
        self: Arc<Self>,
        stream: TcpStream,
        peer: IpAddr,
        accepted: Arc<AtomicU64>,
        last_heard: Arc<AtomicU64>,
        dismissed: oneshot::Receiver<()>,
    ) {
        let _ = stream.set_nodelay(true);
        let front = &*self;
        let service = service_fn(|request: hyper::Request<Incoming>| {
            let (accepted, last_heard) = (&accepted, &last_heard);
            last_heard.store(accepted.load(Ordering::Relaxed), Ordering::Relaxed);
            let request = request.map(|body| noting_its_end(body, last_heard));
            async move {
                let mut response = front.answer(request, peer).await;
                if front.is_closing.load(Ordering::Relaxed) {
                    response
                        .headers_mut()
                        .insert(header::CONNECTION, HeaderValue::from_static("close"));
                }
                last_heard.store(accepted.load(Ordering::Relaxed), Ordering::Relaxed);
                Ok::<_, Infallible>(response)
            }
        });
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        if let Either::Right(_) = select(connection.as_mut(), dismissed).await {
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
    fn add(&mut self, front: &Arc<Front>, stream: TcpStream, peer: IpAddr) {
        let (last_heard, (_keeper, dismissed)) = (
            Arc::new(AtomicU64::new(
                self.accepted.fetch_add(1, Ordering::Relaxed),
            )),
            oneshot::channel(),
        );
        let task = self.tasks.spawn(front.clone().converse(
            stream,
            peer,
            self.accepted.clone(),
            last_heard.clone(),
            dismissed,
        ));
        self.open.insert(
            task.id(),
            Open {
                task,
                last_heard,
                _keeper,
            },
        );
    }

    /// Refusing new ones would let idle clients shut visitors out. A sixteenth go at a time, so
    /// that finding them costs little for each. Returns how many.
    fn evict_the_quietest(&mut self) -> u64 {
        let mut by_silence = Vec::from_iter(
            self.open
                .iter()
                .map(|(id, open)| (open.last_heard.load(Ordering::Relaxed), *id)),
        );
        by_silence.sort_unstable_by_key(|(last_heard, _)| *last_heard);
        by_silence.truncate(self.open.len().div_ceil(16));
        by_silence
            .iter()
            .filter_map(|(_, id)| self.open.remove(id))
            .for_each(|open| open.task.abort());
        by_silence.len() as u64
    }
}
