//! Checking regularly that destinations still answer, in workspaces that ask for it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;

use crate::clients::outbound::{FetchError, OutboundPolicy};
use crate::model::accounts::Actor;
use crate::model::links::{Destination, LinkId, Status};
use crate::model::site::hosts::of_address;
use crate::runtime::leases;
use crate::{Duan, Error, Result, message, store};

const WHILE_WELL: SignedDuration = SignedDuration::from_hours(7 * 24);
const WHILE_FAILING: SignedDuration = SignedDuration::from_hours(8);
const FAILURES_UNTIL_BROKEN: i64 = 3;
/// A link whose host has had its share of a round waits this long, and others get their turn.
const LEASE: SignedDuration = SignedDuration::from_mins(15);
const CLAIMED_AT_ONCE: i64 = 500;
const HOSTS_AT_ONCE: usize = 8;
const HOSTS_PER_ROUND: usize = 100;
const PER_HOST_AND_ROUND: usize = 10;
const PAUSE_FOR_A_HOST: Duration = Duration::from_secs(2);
const ROUND_INTERVAL: SignedDuration = SignedDuration::from_mins(1);
const SCHEDULING_INTERVAL: SignedDuration = SignedDuration::from_mins(10);

pub async fn set_checking(duan: &Duan, actor: Actor, is_on: bool) -> Result<()> {
    actor.check_owner()?;
    if is_on && matches!(duan.config.outbound, OutboundPolicy::Off) {
        return Err(Error::conflict(message!("outbound-off")));
    }
    let mut db = duan.store.write().await?;
    store::links::checks::set_for_workspace(&mut db, actor.workspace, is_on).await?;
    Ok(db.commit().await?)
}

/// Gives a date to links that are new, or lead somewhere new.
pub async fn schedule(duan: &Duan) -> Result<()> {
    let links = store::links::checks::unscheduled(&mut duan.store.read().await?, 8192).await?;
    if links.is_empty() {
        return Ok(());
    }
    let mut db = duan.store.write().await?;
    store::links::checks::schedule(&mut db, &links, duan.now()).await?;
    Ok(db.commit().await?)
}

/// One round. Each host gets one request at a time, with a `pause` between them.
pub async fn check_due(duan: &Duan, pause: Duration) -> Result<()> {
    let (mut db, now) = (duan.store.write().await?, duan.now());
    let failures = HashMap::<_, _>::from_iter(
        store::links::checks::claim(&mut db, now, now + LEASE, CLAIMED_AT_ONCE).await?,
    );
    let claimed: Vec<LinkId> = failures.keys().copied().collect();
    let mut by_host = BTreeMap::<String, Vec<Check>>::new();
    let mut passed_over = Vec::new();
    for batch in store::links::sizes::batches(&mut db, &claimed).await? {
        for link in store::links::moderation::find(&mut db, &batch).await? {
            // The destination of a link for few visits may itself work only once.
            let is_checked =
                link.status(now) == Status::Active && !link.content.options.is_secretive();
            let destination = link.content.destination;
            match of_address(destination.as_str()).filter(|_| is_checked) {
                Some(host) => {
                    let check = Check {
                        link: link.id,
                        destination,
                        failures: failures[&link.id],
                    };
                    by_host.entry(host).or_default().push(check);
                }
                None => passed_over.push(link.id),
            }
        }
    }
    store::links::checks::schedule(&mut db, &passed_over, now + WHILE_WELL).await?;
    db.commit().await?;
    let hosts = Vec::from_iter(
        by_host
            .into_values()
            .take(HOSTS_PER_ROUND)
            .map(|links| check_host(duan, links, pause)),
    );
    stream::iter(hosts)
        .buffer_unordered(HOSTS_AT_ONCE)
        .try_collect()
        .await
}

struct Check {
    link: LinkId,
    destination: Destination,
    /// How many checks in a row have failed.
    failures: i64,
}

async fn check_host(duan: &Duan, checks: Vec<Check>, pause: Duration) -> Result<()> {
    for Check {
        link,
        destination,
        failures,
    } in checks.into_iter().take(PER_HOST_AND_ROUND)
    {
        let url = destination.as_str();
        let outcome = duan.outbound.probe(url).await;
        let fault = match &outcome {
            Ok(status) if matches!(status.as_u16(), 404 | 410 | 500..=599) => {
                Some(format!("HTTP {}", status.as_u16()))
            }
            // A site that turns a robot away may well serve people.
            Ok(_) | Err(FetchError::NotAllowed) => None,
            Err(error) => Some(error.summary()),
        };
        let (failures, wait) = if fault.is_some() {
            (failures + 1, WHILE_FAILING)
        } else {
            (0, WHILE_WELL)
        };
        let (broken_because, mut db) = (
            fault.filter(|_| failures >= FAILURES_UNTIL_BROKEN),
            duan.store.write().await?,
        );
        store::links::checks::record(
            &mut db,
            link,
            url,
            duan.now() + wait,
            failures,
            broken_because.as_deref(),
        )
        .await?;
        db.commit().await?;
        if matches!(outcome, Ok(StatusCode::TOO_MANY_REQUESTS)) {
            break;
        }
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

/// Never returns.
pub async fn check_regularly(duan: Arc<Duan>) {
    tokio::join!(
        leases::run_regularly(&duan, "links to check", SCHEDULING_INTERVAL, || schedule(
            &duan
        )),
        leases::run_regularly(&duan, "link checks", ROUND_INTERVAL, || check_due(
            &duan,
            PAUSE_FOR_A_HOST
        )),
    );
}
