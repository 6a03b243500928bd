//! `/-/metrics`: the counters of this process, in the format of Prometheus.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::clicks::Journal;
use crate::model::accounts::Actor;
use crate::model::secret;
use crate::runtime::metrics::OUTCOMES;
use crate::{Duan, Error, Result, message, store};

const DATABASE_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) async fn serve(State(duan): State<Arc<Duan>>, request: Request) -> Result<Response> {
    check_key(&duan, request).await?;
    let journal = duan.clicks.journal();
    let (metrics, mut registry, (open, in_use)) = (
        &duan.metrics,
        Registry::with_prefix("duan"),
        duan.store.pool_use(),
    );
    let read = |number: &AtomicU64| number.load(Ordering::Relaxed);
    let labelled = |label: &'static str, values: &[&'static str], counts: &[AtomicU64]| {
        let family = Family::<[(&str, &str); 1], Counter>::default();
        values.iter().zip(counts).for_each(|(value, count)| {
            _ = family.get_or_create(&[(label, *value)]).inc_by(read(count))
        });
        family
    };
    // Left out while the database is away.
    if let Ok(Ok(links)) = tokio::time::timeout(DATABASE_TIMEOUT, async {
        store::links::search_index::backlog(&mut duan.store.read().await?).await
    })
    .await
    {
        registry.register(
            "search_backlog",
            "About how many links wait for the search index",
            ConstGauge::new(links),
        );
    }
    registry.register(
        "visits",
        "Requests for short links",
        labelled("outcome", &OUTCOMES, &metrics.visits),
    );
    registry.register(
        "visit_seconds",
        "From reading such a request to having its reply",
        metrics.visit_seconds.clone(),
    );
    registry.register(
        "cache_lookups",
        "Slugs looked for in memory",
        labelled("result", &["miss", "hit"], &metrics.lookups),
    );
    for (name, help, count) in [
        (
            "dropped_clicks",
            "Clicks that were redirected but could not be journalled",
            journal.as_deref().map_or(0, Journal::dropped_clicks),
        ),
        (
            "database_statements",
            "Statements sent to the database",
            store::statements_run(),
        ),
        (
            "evicted_connections",
            "Connections closed to make room for new ones",
            read(&metrics.evicted_connections),
        ),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    for (name, help, value) in [
        (
            "journal_backlog_bytes",
            "Clicks that wait to be counted",
            journal.as_deref().map_or(0, Journal::backlog_bytes),
        ),
        (
            "database_up",
            "0 while Postgres does not answer",
            u64::from(!duan.store.is_away()),
        ),
        (
            "redis_up",
            "1 while Redis is in use",
            u64::from(duan.redis.is_up()),
        ),
        (
            "connections",
            "Open connections of clients",
            read(&metrics.connections),
        ),
        (
            "reports_waiting",
            "Requests that wait in the report queue",
            duan.store.reports_waiting() as u64,
        ),
        (
            "pool_connections",
            "Open connections to the database",
            open as u64,
        ),
        (
            "pool_connections_in_use",
            "Those of them that are in use",
            in_use as u64,
        ),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Error::internal)?;
    Ok((
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        text,
    )
        .into_response())
}

async fn check_key(duan: &Arc<Duan>, request: Request) -> Result<()> {
    let mut parts = request.into_parts().0;
    let key = parts.headers.get(header::AUTHORIZATION).map(secret::sha256);
    let check = async {
        // Any of an admin's keys will do, so that a scraper needs none that can write.
        let actor = Actor::from_request_parts(&mut parts, duan).await?;
        if actor.is_admin {
            Ok(())
        } else {
            Err(Error::forbidden(message!("admins-only")))
        }
    };
    let outcome = tokio::time::timeout(DATABASE_TIMEOUT, check)
        .await
        .unwrap_or(Err(sqlx::Error::PoolTimedOut.into()));
    let mut last_key = duan
        .metrics
        .last_key
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    match outcome {
        Ok(()) => *last_key = key,
        Err(Error::Unavailable { .. }) if key.is_some() && key == *last_key => {}
        Err(error) => {
            last_key.take_if(|last| key.as_ref() == Some(last));
            return Err(error);
        }
    }
    Ok(())
}
