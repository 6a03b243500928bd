//! Accepts TCP connections and has each served by a task, until a graceful shutdown.
//!
//! The number of connections is limited. At the limit, those that have been idle longest are
//! evicted, so slow or idle clients cannot lock visitors out.

use std::collections::HashMap;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use hyper::body::{Bytes, Frame, Incoming, SizeHint};
use tokio::sync::oneshot;
use tokio::task::{self, AbortHandle, JoinHandle, JoinSet};

use super::Server;
use super::listeners::{Accepted, Listeners};
use super::socket::Socket;
use crate::http::transport::Transport;

/// The size limit of a request's head: its request line and headers. A larger one gets a 431.
pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a handshake may take, and how long a request's head, including the idle time before it.
/// This is longer than the minute for which proxies usually keep a connection alive.
pub(super) const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// How long idle connections stay open at shutdown, since a proxy may just be sending a request.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_millis(500);
/// One in this many connections is evicted at a time, so that they share the cost of the search.
const EVICT_ONE_IN: usize = 16;

/// The open connections, each of which is served by a task of its own.
#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<task::Id, OpenConnection>,
    /// The number of connections accepted so far, which [`Activity`] uses as its clock.
    accepted_count: Arc<AtomicU64>,
}

/// What the accept loop needs to evict or close a connection.
struct OpenConnection {
    task: AbortHandle,
    activity: Arc<Activity>,
    /// Dropping this sender tells the task to close the connection after its current request.
    _close_on_drop: oneshot::Sender<()>,
}

/// What a connection's task knows of its client.
pub(super) struct Client {
    pub peer: IpAddr,
    pub transport: Transport,
    pub activity: Arc<Activity>,
    /// This fires when the connection should close after its current requests.
    pub close_signal: oneshot::Receiver<()>,
}

/// Records when a connection was last active. Eviction needs only an order, so time is measured as
/// the number of connections that the server has accepted.
pub(super) struct Activity {
    accepted_count: Arc<AtomicU64>,
    last_active: AtomicU64,
}

/// A connection's place in the order of eviction.
struct EvictionCandidate {
    task_id: task::Id,
    last_active: u64,
}

impl Server {
    /// Starts a task that serves connections until Duan is stopping, and then finishes the
    /// requests in progress.
    ///
    /// A future is compiled in the crate that spawns or awaits it. Spawning here keeps the path of
    /// a visit in this crate, which is optimised more than the app and rebuilt less often.
    pub fn spawn(self: Arc<Self>, listeners: Listeners, max_connections: usize) -> JoinHandle<()> {
        tokio::spawn(self.serve(listeners, max_connections))
    }

    async fn serve(self: Arc<Self>, mut listeners: Listeners, max_connections: usize) {
        let mut connections = Connections::default();
        self.accept_until_stopping(&mut listeners, &mut connections, max_connections)
            .await;
        self.is_closing.store(true, Ordering::Relaxed);
        for queued in listeners.close(max_connections) {
            connections.spawn(&self, queued);
        }
        connections.close_gracefully().await;
    }

    /// Accepts connections, evicts idle ones at the limit, and forgets those that have ended.
    async fn accept_until_stopping(
        self: &Arc<Self>,
        listeners: &mut Listeners,
        connections: &mut Connections,
        max_connections: usize,
    ) {
        let duan = &self.redirector.duan;
        let metrics = &duan.metrics;
        loop {
            let open_count = connections.open.len() as u64;
            metrics
                .open_connections
                .store(open_count, Ordering::Relaxed);

            let accepted = tokio::select! {
                biased;
                () = duan.stopping.cancelled() => break,
                Some(ended) = connections.tasks.join_next_with_id() => {
                    let task_id = match ended {
                        Ok((task_id, ())) => task_id,
                        Err(error) => error.id(),
                    };
                    connections.open.remove(&task_id);
                    continue;
                }
                accepted = listeners.accept() => accepted,
            };

            // Refusing the new connection instead would let idle clients lock visitors out.
            if connections.open.len() >= max_connections {
                let evicted = connections.evict_longest_idle();
                metrics
                    .evicted_connections
                    .fetch_add(evicted, Ordering::Relaxed);
                // Yielding lets the evicted tasks close their sockets before more are opened.
                task::yield_now().await;
            }
            connections.spawn(self, accepted);
        }
    }

    /// Serves the requests of one connection, until it ends or is told to close.
    async fn serve_connection(self: Arc<Self>, socket: Socket, client: Client) {
        let _ = socket.0.set_nodelay(true);
        if client.transport == Transport::Tls {
            // Boxing keeps the state of TLS out of the task of a plain connection.
            Box::pin(self.serve_tls(socket, client)).await;
        } else {
            self.serve_http1(socket, client).await;
        }
    }
}

impl Connections {
    /// Starts a task that serves a newly accepted connection.
    fn spawn(&mut self, server: &Arc<Server>, accepted: Accepted) {
        let now = self.accepted_count.fetch_add(1, Ordering::Relaxed);
        let activity = Arc::new(Activity {
            accepted_count: self.accepted_count.clone(),
            last_active: AtomicU64::new(now),
        });
        let (close_on_drop, close_signal) = oneshot::channel();
        let client = Client {
            peer: accepted.peer,
            transport: accepted.transport,
            activity: activity.clone(),
            close_signal,
        };
        let serving = server
            .clone()
            .serve_connection(Socket(accepted.stream), client);
        let connection = OpenConnection {
            task: self.tasks.spawn(serving),
            activity,
            _close_on_drop: close_on_drop,
        };
        self.open.insert(connection.task.id(), connection);
    }

    /// Aborts a share of the connections, longest idle first, and returns how many.
    fn evict_longest_idle(&mut self) -> u64 {
        let mut candidates: Vec<EvictionCandidate> = self
            .open
            .iter()
            .map(|(task_id, connection)| EvictionCandidate {
                task_id: *task_id,
                last_active: connection.activity.last_active.load(Ordering::Relaxed),
            })
            .collect();
        candidates.sort_unstable_by_key(|candidate| candidate.last_active);
        candidates.truncate(self.open.len().div_ceil(EVICT_ONE_IN));
        for candidate in &candidates {
            if let Some(connection) = self.open.remove(&candidate.task_id) {
                connection.task.abort();
            }
        }
        candidates.len() as u64
    }

    /// Gives every connection a moment to send a last request, then tells the remaining ones to
    /// close and waits until they have.
    async fn close_gracefully(&mut self) {
        let _ = tokio::time::timeout(SHUTDOWN_GRACE_PERIOD, self.wait_for_all_tasks()).await;
        // Dropping the entries sends each task its close signal.
        self.open.clear();
        self.wait_for_all_tasks().await;
    }

    async fn wait_for_all_tasks(&mut self) {
        while !self.tasks.is_empty() {
            self.tasks.join_next().await;
        }
    }
}

impl Activity {
    /// Records that the connection is active at this moment.
    pub fn mark_active(&self) {
        let now = self.accepted_count.load(Ordering::Relaxed);
        self.last_active.store(now, Ordering::Relaxed);
    }

    /// Puts the connection last in the order of eviction, until it is next marked as active.
    fn protect_from_eviction(&self) {
        self.last_active.store(u64::MAX, Ordering::Relaxed);
    }
}

/// Wraps a request's body, so that the connection is protected from eviction once all of the body
/// has arrived. From then on the client is waiting for the server, and is not idle.
pub(super) fn protect_once_received(body: Incoming, activity: &Arc<Activity>) -> Body {
    if body.is_end_stream() {
        activity.protect_from_eviction();
        return Body::empty();
    }
    let activity = activity.clone();
    Body::new(WatchedBody { body, activity })
}

struct WatchedBody {
    body: Incoming,
    activity: Arc<Activity>,
}

impl HttpBody for WatchedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        // Only a body of an announced length knows of its end along with its last frame.
        if frame.is_none() || self.body.is_end_stream() {
            self.activity.protect_from_eviction();
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
