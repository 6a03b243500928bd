//! The `/-/metrics` endpoint, which gives an admin's scraper the metrics of this process in the
//! text format of Prometheus.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::header;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::admin::alerts::{self, AlertKind};
use crate::clicks::Journal;
use crate::model::accounts::Actor;
use crate::model::secret;
use crate::runtime::metrics::Metrics;
use crate::store::clicks::backlog::Backlog;
use crate::{Duan, Error, Result, message, store};

/// How long a scrape waits for each of its queries before it goes on without the database.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(2);
const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Counters of one metric that are told apart by a single label, as in `{result="hit"}`.
type LabelledCounters = Family<[(&'static str, &'static str); 1], Counter>;

/// Handles `GET /-/metrics`.
pub(super) async fn serve(State(duan): State<Arc<Duan>>, request: Request) -> Result<Response> {
    authorize(&duan, request).await?;
    let journal = duan.clicks.journal();
    // The pool is measured first, so that the query below does not show in its numbers.
    let pool = duan.store.pool_usage();

    let mut registry = Registry::with_prefix("duan");
    // The backlogs are left out while the database is down.
    if let Ok(Ok(links)) = tokio::time::timeout(DATABASE_TIMEOUT, search_backlog(&duan)).await {
        registry.register(
            "search_backlog",
            "About how many links wait for the search index",
            ConstGauge::new(links),
        );
    }
    if let Ok(Ok(backlog)) = tokio::time::timeout(DATABASE_TIMEOUT, statistics_backlog(&duan)).await
    {
        register_statistics_backlog(&mut registry, backlog);
    }
    register_alerts(&mut registry, &duan).await;
    register_visits(&mut registry, &duan.metrics);
    register_cache_lookups(&mut registry, &duan.metrics);
    register_cache_gauges(&mut registry, &duan);
    register_counters(&mut registry, &duan.metrics, journal.as_deref());
    register_gauges(&mut registry, &duan, journal.as_deref());
    registry.register(
        "pool_connections",
        "Open connections to the database",
        ConstGauge::new(pool.open as i64),
    );
    registry.register(
        "pool_connections_in_use",
        "Those of them that are in use",
        ConstGauge::new(pool.in_use as i64),
    );

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .map_err(|error| Error::with_context("encoding the metrics", error))?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response())
}

/// Checks that the request carries an admin's API key. While the database is down no key can be
/// checked, so the key that was accepted last is accepted again.
async fn authorize(duan: &Arc<Duan>, request: Request) -> Result<()> {
    let (mut parts, _) = request.into_parts();
    let key_hash = parts.headers.get(header::AUTHORIZATION).map(secret::sha256);
    let outcome = tokio::time::timeout(DATABASE_TIMEOUT, check_admin_key(duan, &mut parts))
        .await
        .unwrap_or(Err(sqlx::Error::PoolTimedOut.into()));

    let mut last_accepted = duan
        .metrics
        .last_accepted_key
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    let is_last_accepted = key_hash.is_some() && key_hash == *last_accepted;
    match outcome {
        Ok(()) => {
            *last_accepted = key_hash;
            Ok(())
        }
        Err(Error::Unavailable { .. }) if is_last_accepted => Ok(()),
        Err(error) => {
            // A key that has been refused must not work again during a later outage.
            if is_last_accepted {
                *last_accepted = None;
            }
            Err(error)
        }
    }
}

/// Accepts any API key of an admin, so that a scraper does not need one that can write.
async fn check_admin_key(duan: &Arc<Duan>, parts: &mut Parts) -> Result<()> {
    let actor = Actor::from_request_parts(parts, duan).await?;
    if actor.is_admin {
        Ok(())
    } else {
        Err(Error::forbidden(message!("admins-only")))
    }
}

/// Returns about how many links have yet to be added to the search index.
async fn search_backlog(duan: &Duan) -> Result<i64, sqlx::Error> {
    let mut db = duan.store.read().await?;
    store::links::search_index::backlog_length(&mut db).await
}

async fn statistics_backlog(duan: &Duan) -> Result<Backlog, sqlx::Error> {
    store::clicks::backlog::read(&mut duan.store.read().await?).await
}

fn register_statistics_backlog(registry: &mut Registry, backlog: Backlog) {
    registry.register(
        "uncompacted_visits",
        "Counted visits that wait to be rolled up",
        ConstGauge::new(backlog.visits),
    );
    registry.register(
        "untotalled_visits",
        "Counted visits that the order of links by clicks does not include yet",
        ConstGauge::new(backlog.untotalled_visits),
    );
    registry.register(
        "unswept_links",
        "About how many erased or moved links wait for their clicks to be swept out",
        ConstGauge::new(backlog.removals),
    );
}

/// Counts the problems of this node, and those of the whole site unless the database is down.
async fn register_alerts(registry: &mut Registry, duan: &Duan) {
    let mut problems = duan.problems.get();
    if let Ok(Ok(of_site)) = tokio::time::timeout(DATABASE_TIMEOUT, alerts::of_site(duan)).await {
        problems.extend(of_site);
    }
    let by_kind = Family::<[(&str, &str); 1], Gauge>::default();
    for kind in AlertKind::ALL {
        let count = problems
            .iter()
            .filter(|problem| problem.kind() == *kind)
            .count();
        by_kind
            .get_or_create(&[("kind", kind.name())])
            .set(count as i64);
    }
    registry.register("alerts", "Problems that need an operator", by_kind);
}

fn register_visits(registry: &mut Registry, metrics: &Metrics) {
    let visits = &metrics.visits;
    let by_outcome = LabelledCounters::default();
    for (outcome, count) in [
        ("redirected", &visits.redirected),
        ("page", &visits.page),
        ("not_found", &visits.not_found),
        ("gone", &visits.gone),
        ("prefetch", &visits.prefetch),
        ("unavailable", &visits.unavailable),
        ("refused", &visits.refused),
    ] {
        by_outcome
            .get_or_create(&[("outcome", outcome)])
            .inc_by(load(count));
    }
    registry.register("visits", "Requests for short links", by_outcome);
    registry.register(
        "visit_seconds",
        "From reading such a request to having its reply",
        metrics.visit_seconds.clone(),
    );
}

fn register_cache_lookups(registry: &mut Registry, metrics: &Metrics) {
    let lookups = &metrics.cache_lookups;
    let by_result = LabelledCounters::default();
    for (result, count) in [("miss", &lookups.misses), ("hit", &lookups.hits)] {
        by_result
            .get_or_create(&[("result", result)])
            .inc_by(load(count));
    }
    registry.register("cache_lookups", "Slugs looked for in memory", by_result);
}

fn register_cache_gauges(registry: &mut Registry, duan: &Duan) {
    registry.register(
        "cache_bytes",
        "Memory that cached links take",
        ConstGauge::new(duan.cache.slugs.heap_bytes() as i64),
    );
    registry.register(
        "cache_warming",
        "1 until the cache has been filled after the start",
        ConstGauge::new(i64::from(!duan.cache.has_warmed.load(Ordering::Relaxed))),
    );
}

/// Registers the counters that have no labels.
fn register_counters(registry: &mut Registry, metrics: &Metrics, journal: Option<&Journal>) {
    registry.register(
        "dropped_clicks",
        "Clicks that were redirected but could not be journalled",
        ConstCounter::new(journal.map_or(0, Journal::dropped_clicks)),
    );
    registry.register(
        "database_statements",
        "Statements sent to the database",
        ConstCounter::new(store::statements_run()),
    );
    registry.register(
        "evicted_connections",
        "Connections closed to make room for new ones",
        ConstCounter::new(load(&metrics.evicted_connections)),
    );
}

/// Registers the gauges of the process's queues, backing services and client connections.
fn register_gauges(registry: &mut Registry, duan: &Duan, journal: Option<&Journal>) {
    registry.register(
        "journal_backlog_bytes",
        "Clicks that wait to be counted",
        ConstGauge::new(journal.map_or(0, Journal::backlog_bytes) as i64),
    );
    registry.register(
        "database_up",
        "0 while Postgres does not answer",
        ConstGauge::new(i64::from(!duan.store.is_unreachable())),
    );
    registry.register(
        "redis_up",
        "1 while Redis is in use",
        ConstGauge::new(i64::from(duan.redis.is_up())),
    );
    registry.register(
        "connections",
        "Open connections of clients",
        ConstGauge::new(load(&duan.metrics.open_connections) as i64),
    );
    // These reports are heavy reads, such as statistics and exports, and not reports of abuse.
    registry.register(
        "reports_waiting",
        "Requests that wait in the report queue",
        ConstGauge::new(duan.store.reports_waiting() as i64),
    );
}

fn load(counter: &AtomicU64) -> u64 {
    counter.load(Ordering::Relaxed)
}
