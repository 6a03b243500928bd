//! What this process has done since it started, for Prometheus.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

pub(crate) const OUTCOMES: [&str; 7] = [
    "redirected",
    "page",
    "not_found",
    "gone",
    "prefetch",
    "unavailable",
    "refused",
];

pub struct Metrics {
    pub(crate) visits: [AtomicU64; OUTCOMES.len()],
    pub(crate) visit_seconds: Histogram,
    /// Misses, then hits.
    pub(crate) lookups: [AtomicU64; 2],
    pub connections: AtomicU64,
    pub evicted_connections: AtomicU64,
    /// The hash of the last key that was let in. It holds while the database is away, which is when metrics matter most.
    pub(crate) last_key: Mutex<Option<Vec<u8>>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (visits, lookups, connections, evicted_connections, last_key) = Default::default();
        Self {
            visits,
            visit_seconds: Histogram::new(exponential_buckets(0.000_1, 4.0, 9)),
            lookups,
            connections,
            evicted_connections,
            last_key,
        }
    }
}

impl Metrics {
    pub fn count_visit(&self, status: StatusCode, time: Duration) {
        let outcome = match status.as_u16() {
            301..=308 => 0,
            200 => 1,
            404 => 2,
            410 => 3,
            425 => 4,
            500.. => 5,
            _ => 6,
        };
        self.visits[outcome].fetch_add(1, Ordering::Relaxed);
        self.visit_seconds.observe(time.as_secs_f64());
    }

    pub fn redirects(&self) -> u64 {
        self.visits[0].load(Ordering::Relaxed)
    }

    pub fn count_lookup(&self, was_cached: bool) {
        self.lookups[usize::from(was_cached)].fetch_add(1, Ordering::Relaxed);
    }
}
