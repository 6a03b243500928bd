//! Counters of what this process has done since it started. `/-/metrics` serves them to Prometheus.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

/// The latency histogram has buckets from 0.1 ms to about 6.5 s.
const FIRST_BUCKET_SECONDS: f64 = 0.000_1;
const BUCKET_GROWTH_FACTOR: f64 = 4.0;
const BUCKET_COUNT: u16 = 9;

/// The counters and gauges that the rest of the process updates.
pub struct Metrics {
    pub(crate) visits: VisitCounts,
    /// The time from reading a request for a short link to having its response.
    pub(crate) visit_seconds: Histogram,
    pub(crate) cache_lookups: CacheLookupCounts,
    /// The number of client connections that are open.
    pub(crate) open_connections: AtomicU64,
    /// The number of client connections that were closed to make room for new ones.
    pub(crate) evicted_connections: AtomicU64,
    /// The hash of the last `Authorization` header that was allowed to read the metrics. It is
    /// still accepted while the database is down, which is when metrics matter most.
    pub(crate) last_accepted_key: Mutex<Option<Vec<u8>>>,
}

/// The number of requests for short links, by how they were answered.
#[derive(Default)]
pub(crate) struct VisitCounts {
    pub redirected: AtomicU64,
    /// Visits that got a page in place of a redirect, such as a password form.
    pub page: AtomicU64,
    pub not_found: AtomicU64,
    pub gone: AtomicU64,
    /// Prefetches by browsers that were turned away with 425 Too Early.
    pub prefetch: AtomicU64,
    /// Visits that failed with a server error.
    pub unavailable: AtomicU64,
    /// Visits that got any other status.
    pub refused: AtomicU64,
}

/// The number of slugs that were looked up in the in-memory cache, by result.
#[derive(Default)]
pub(crate) struct CacheLookupCounts {
    pub hits: AtomicU64,
    pub misses: AtomicU64,
}

impl Default for Metrics {
    fn default() -> Self {
        let buckets = exponential_buckets(FIRST_BUCKET_SECONDS, BUCKET_GROWTH_FACTOR, BUCKET_COUNT);
        Self {
            visits: VisitCounts::default(),
            visit_seconds: Histogram::new(buckets),
            cache_lookups: CacheLookupCounts::default(),
            open_connections: AtomicU64::default(),
            evicted_connections: AtomicU64::default(),
            last_accepted_key: Mutex::default(),
        }
    }
}

impl Metrics {
    /// Counts a request for a short link by the status of its response, and records its latency.
    pub fn count_visit(&self, status: StatusCode, latency: Duration) {
        let counter = match status.as_u16() {
            301..=308 => &self.visits.redirected,
            200 => &self.visits.page,
            404 => &self.visits.not_found,
            410 => &self.visits.gone,
            425 => &self.visits.prefetch,
            500.. => &self.visits.unavailable,
            _ => &self.visits.refused,
        };
        counter.fetch_add(1, Ordering::Relaxed);
        self.visit_seconds.observe(latency.as_secs_f64());
    }

    /// Returns how many visits this process has redirected.
    pub fn redirect_count(&self) -> u64 {
        self.visits.redirected.load(Ordering::Relaxed)
    }

    /// Counts the lookup of a slug in the in-memory cache as a hit or a miss.
    pub fn count_cache_lookup(&self, was_cached: bool) {
        let counter = if was_cached {
            &self.cache_lookups.hits
        } else {
            &self.cache_lookups.misses
        };
        counter.fetch_add(1, Ordering::Relaxed);
    }
}
