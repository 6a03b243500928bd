//! Regularly checking that destinations still respond, in workspaces that have turned this on.
//!
//! One job gives new links a due time. Another claims the links that are due, and requests their
//! destinations. A link counts as broken after several failed checks in a row.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;

use crate::clients::outbound::{FetchError, OutboundPolicy};
use crate::model::accounts::Actor;
use crate::model::links::{Destination, LinkId, Status};
use crate::model::site::hosts;
use crate::runtime::leases;
use crate::{Duan, Error, Result, message, store};

const RECHECK_AFTER_SUCCESS: SignedDuration = SignedDuration::from_hours(7 * 24);
const RECHECK_AFTER_FAILURE: SignedDuration = SignedDuration::from_hours(8);
const FAILURES_UNTIL_BROKEN: i64 = 3;

const SCHEDULING_INTERVAL: SignedDuration = SignedDuration::from_mins(10);
const MAX_SCHEDULED_PER_RUN: i64 = 8192;

const CHECK_INTERVAL: SignedDuration = SignedDuration::from_mins(1);
const MAX_CLAIMED_PER_RUN: i64 = 500;
/// A link that a run claims but does not check, as when its host has had its share of requests, is
/// due again after this long. Other links are checked meanwhile.
const CLAIM_DURATION: SignedDuration = SignedDuration::from_mins(15);
const MAX_HOSTS_PER_RUN: usize = 100;
const MAX_CONCURRENT_HOSTS: usize = 8;
const MAX_CHECKS_PER_HOST: usize = 10;
/// The pause between two requests to the same host.
const REQUEST_PAUSE: Duration = Duration::from_secs(2);

/// A link whose destination is due to be checked.
struct Check {
    link: LinkId,
    destination: Destination,
    /// How many checks in a row have failed so far.
    failures: i64,
}

/// Turns the checks on or off for the actor's workspace.
pub async fn set_checking(duan: &Duan, actor: Actor, is_on: bool) -> Result<()> {
    actor.check_owner()?;
    if is_on && matches!(duan.config.outbound, OutboundPolicy::Off) {
        return Err(Error::conflict(message!("outbound-off")));
    }
    let mut db = duan.store.write().await?;
    store::links::checks::set_for_workspace(&mut db, actor.workspace, is_on).await?;
    Ok(db.commit().await?)
}

/// Runs the scheduling job and the checking job for as long as the server runs.
pub async fn check_regularly(duan: Arc<Duan>) {
    let schedule_job = || schedule(&duan);
    let check_job = || check_due(&duan, REQUEST_PAUSE);
    tokio::join!(
        leases::run_regularly(&duan, "links to check", SCHEDULING_INTERVAL, schedule_job),
        leases::run_regularly(&duan, "link checks", CHECK_INTERVAL, check_job),
    );
}

/// Makes the links due now that have no due time, because they or their destinations are new.
pub async fn schedule(duan: &Duan) -> Result<()> {
    let links = {
        let mut db = duan.store.read().await?;
        store::links::checks::find_unscheduled(&mut db, MAX_SCHEDULED_PER_RUN).await?
    };
    if links.is_empty() {
        return Ok(());
    }
    let mut db = duan.store.write().await?;
    store::links::checks::schedule(&mut db, &links, duan.now()).await?;
    Ok(db.commit().await?)
}

/// Checks some of the links that are due. Each host gets one request at a time, with a `pause`
/// after each.
pub async fn check_due(duan: &Duan, pause: Duration) -> Result<()> {
    let checks_by_host = claim_due_checks(duan).await?;
    let host_jobs: Vec<_> = checks_by_host
        .into_values()
        .take(MAX_HOSTS_PER_RUN)
        .map(|checks| check_host(duan, checks, pause))
        .collect();
    stream::iter(host_jobs)
        .buffer_unordered(MAX_CONCURRENT_HOSTS)
        .try_collect()
        .await
}

/// Claims links that are due, so that other processes leave them alone, and groups them by the
/// host of their destination. Links that must not be checked are postponed instead.
async fn claim_due_checks(duan: &Duan) -> Result<BTreeMap<String, Vec<Check>>> {
    let mut db = duan.store.write().await?;
    let now = duan.now();
    let claim_ends = now + CLAIM_DURATION;
    let claimed =
        store::links::checks::claim_due(&mut db, now, claim_ends, MAX_CLAIMED_PER_RUN).await?;
    let failures_by_link: HashMap<LinkId, i64> = claimed
        .into_iter()
        .map(|check| (check.link, check.failures))
        .collect();
    let ids: Vec<LinkId> = failures_by_link.keys().copied().collect();

    let mut checks_by_host: BTreeMap<String, Vec<Check>> = BTreeMap::new();
    let mut skipped = Vec::new();
    for batch in store::links::sizes::batches(&mut db, &ids).await? {
        for link in store::links::moderation::find(&mut db, &batch).await? {
            // The destination of a protected or click-limited link may itself work only once.
            let may_check =
                link.status(now) == Status::Active && !link.content.options.hides_destination();
            let destination = link.content.destination;
            if may_check && let Some(host) = hosts::host_of_url(destination.as_str()) {
                checks_by_host.entry(host).or_default().push(Check {
                    link: link.id,
                    destination,
                    failures: failures_by_link.get(&link.id).copied().unwrap_or(0),
                });
            } else {
                skipped.push(link.id);
            }
        }
    }
    store::links::checks::schedule(&mut db, &skipped, now + RECHECK_AFTER_SUCCESS).await?;
    db.commit().await?;
    Ok(checks_by_host)
}

/// Checks one host's destinations in sequence, and stops early if the host rate-limits them.
async fn check_host(duan: &Duan, checks: Vec<Check>, pause: Duration) -> Result<()> {
    for check in checks.into_iter().take(MAX_CHECKS_PER_HOST) {
        let response = duan.outbound.probe(check.destination.as_str()).await;
        record_result(duan, &check, failure_reason(&response)).await?;
        if matches!(response, Ok(StatusCode::TOO_MANY_REQUESTS)) {
            break;
        }
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

/// Says why a check has failed, or returns `None` if it has not.
fn failure_reason(response: &Result<StatusCode, FetchError>) -> Option<String> {
    match response {
        Ok(status) => {
            // Other error statuses pass, since a site that turns bots away may well serve people.
            let is_missing = matches!(*status, StatusCode::NOT_FOUND | StatusCode::GONE);
            let has_failed = is_missing || status.is_server_error();
            has_failed.then(|| format!("HTTP {}", status.as_u16()))
        }
        // This server's own outbound policy forbade the request, which says nothing about the link.
        Err(FetchError::NotAllowed) => None,
        Err(error) => Some(error.summary()),
    }
}

/// Stores the result of a check, and the time of the next one.
async fn record_result(duan: &Duan, check: &Check, failure: Option<String>) -> Result<()> {
    let has_failed = failure.is_some();
    let failures = if has_failed { check.failures + 1 } else { 0 };
    let delay = if has_failed {
        RECHECK_AFTER_FAILURE
    } else {
        RECHECK_AFTER_SUCCESS
    };
    let is_broken = failures >= FAILURES_UNTIL_BROKEN;
    let broken_because = if is_broken { failure.as_deref() } else { None };

    let mut db = duan.store.write().await?;
    let url = check.destination.as_str();
    let due_at = duan.now() + delay;
    store::links::checks::record_result(&mut db, check.link, url, due_at, failures, broken_because)
        .await?;
    Ok(db.commit().await?)
}
