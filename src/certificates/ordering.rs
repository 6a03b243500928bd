//! Decides which hosts need a certificate and when, and orders them on one node at a time.
//!
//! Each host has a certificate and a schedule of its own, so one host's trouble affects no other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use instant_acme::ChallengeType;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::acme::AcmeAccount;
use super::{AcmeSettings, Certificate};
use crate::model::error::format_with_sources;
use crate::model::site::{Domain, hosts};
use crate::runtime::leases;
use crate::site::reachability::{self, Reach};
use crate::store::site::certificates::{self, OrderRecord, PemPair};
use crate::{Duan, Error, Result};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const ORDER_TIMEOUT: Duration = Duration::from_secs(100);
/// The wait after an error of the database, which may have kept an attempt from being recorded.
const ERROR_PAUSE: Duration = Duration::from_secs(30);
const ORDERS_AT_ONCE: usize = 32;
/// This is short, so that ordering soon goes on after a node has stopped in the middle of it.
const LEASE_DURATION: SignedDuration = SignedDuration::from_secs(20);
/// The wait after each failure in a row. The last is repeated. They stay within the five failed
/// checks an hour that Let's Encrypt allows for a host.
const RETRY_DELAY_MINUTES: [i64; 6] = [1, 5, 15, 60, 120, 360];
/// However often someone asks for another attempt, there is this long between two.
const MIN_RETRY_SECONDS: i64 = 60;

/// A host that is due for an attempt.
struct DueHost {
    host: String,
    /// Whether it only differs from a domain by `www.`, and so needs a certificate only if it points here.
    is_variant: bool,
    record: Option<OrderRecord>,
}

impl DueHost {
    fn failures(&self) -> i64 {
        self.record.as_ref().map_or(0, |record| record.failures)
    }
}

enum Outcome {
    Issued {
        pem: PemPair,
        certificate: Certificate,
    },
    /// The host is a variant that does not point here, so nothing was ordered.
    NotWanted,
}

/// Orders the certificates that are due, for as long as the server runs.
pub async fn order_regularly(duan: Arc<Duan>, acme: AcmeSettings) {
    loop {
        if let Err(error) = order_if_due(&duan, &acme).await {
            tracing::warn!(%error, "could not order certificates");
            sleep(ERROR_PAUSE).await;
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Cuts short the wait after a failure for a domain and its variant, once its DNS records are mended.
pub async fn retry_soon(duan: &Duan, domain: &Domain) -> Result<()> {
    let mut db = duan.store.write().await?;
    for host in [domain.host.clone(), hosts::www_variant(&domain.host)] {
        certificates::hasten(&mut db, &host, MIN_RETRY_SECONDS).await?;
    }
    Ok(db.commit().await?)
}

async fn order_if_due(duan: &Arc<Duan>, acme: &AcmeSettings) -> Result<()> {
    if find_due(duan, acme).await?.is_empty() {
        return Ok(());
    }
    leases::run_alone(
        duan,
        "certificates",
        LEASE_DURATION,
        order_until_none_is_due(duan, acme),
    )
    .await
}

/// Starts an attempt for each host as it falls due, without waiting for those that are under way.
async fn order_until_none_is_due(duan: &Arc<Duan>, acme: &AcmeSettings) -> Result<()> {
    let account = Arc::new(OnceCell::new());
    let mut attempts = JoinSet::new();
    let mut under_way = HashSet::new();
    loop {
        for due in find_due(duan, acme).await? {
            if under_way.len() < ORDERS_AT_ONCE && under_way.insert(due.host.clone()) {
                let duan = duan.clone();
                let acme = acme.clone();
                let account = account.clone();
                attempts.spawn(async move {
                    attempt_and_record(&duan, &acme, &account, &due).await?;
                    Ok::<_, Error>(due.host)
                });
            }
        }
        match timeout(POLL_INTERVAL, attempts.join_next()).await {
            Ok(None) => return Ok(()),
            Ok(Some(ended)) => {
                under_way.remove(&ended.map_err(Error::internal)??);
            }
            Err(_still_running) => {}
        }
    }
}

/// Lists the hosts that are due: domains before their variants, and those that failed least first.
async fn find_due(duan: &Duan, acme: &AcmeSettings) -> Result<Vec<DueHost>> {
    let stored = certificates::records(&mut duan.store.read().await?).await?;
    let records: HashMap<&str, &OrderRecord> = stored
        .iter()
        .map(|record| (record.host.as_str(), record))
        .collect();
    let site = duan.site();
    let now = duan.now();
    let mut due = Vec::new();
    for domain in site
        .domains
        .iter()
        .filter(|domain| hosts::is_name(&domain.host))
    {
        let variant = Some(hosts::www_variant(&domain.host))
            .filter(|host| site.find_domain_by_host(host).is_none());
        for host in std::iter::once(domain.host.clone()).chain(variant) {
            let record = records.get(host.as_str()).copied();
            if record.is_none_or(|record| is_due(record, acme, now)) {
                due.push(DueHost {
                    is_variant: host != domain.host,
                    host,
                    record: record.cloned(),
                });
            }
        }
    }
    due.sort_by_key(|host| (host.is_variant, host.failures()));
    Ok(due)
}

fn is_due(record: &OrderRecord, acme: &AcmeSettings, now: Timestamp) -> bool {
    // An attempt that lies ahead was made by a clock that was wrong, and so is its schedule.
    let has_wrong_schedule = record.attempted_at > now + SignedDuration::from_hours(1);
    record.next_attempt_at <= now || record.directory != acme.directory || has_wrong_schedule
}

/// Makes one attempt, and stores its outcome. Only a failure to store it is an error.
async fn attempt_and_record(
    duan: &Duan,
    acme: &AcmeSettings,
    account: &OnceCell<AcmeAccount>,
    due: &DueHost,
) -> Result<()> {
    let host = due.host.as_str();
    let outcome = timeout(ORDER_TIMEOUT, attempt(duan, acme, account, due))
        .await
        .unwrap_or_else(|_| {
            Err(Error::internal(
                "the authority did not finish the order in time",
            ))
        });
    let now = duan.now();
    let mut record = OrderRecord {
        host: host.to_owned(),
        expires_at: due.record.as_ref().and_then(|record| record.expires_at),
        directory: acme.directory.clone(),
        attempted_at: now,
        next_attempt_at: now + retry_delay(due.failures()),
        failures: due.failures() + 1,
        last_error: None,
    };
    let mut issued = None;
    match outcome {
        Ok(Outcome::Issued { pem, certificate }) => {
            tracing::info!(host, expires_at = %certificate.expires_at, "got a certificate");
            record.expires_at = Some(certificate.expires_at);
            record.next_attempt_at = renewal_time(&certificate, now);
            record.failures = 0;
            issued = Some(pem);
        }
        Ok(Outcome::NotWanted) => {}
        Err(error) => {
            let error = format_with_sources(&error);
            tracing::warn!(host, error, next_attempt_at = %record.next_attempt_at, "could not get a certificate");
            record.last_error = Some(error);
        }
    }
    let mut db = duan.store.write().await?;
    certificates::put(&mut db, &record, issued.as_ref()).await?;
    certificates::delete_challenge(&mut db, host).await?;
    Ok(db.commit().await?)
}

async fn attempt(
    duan: &Duan,
    acme: &AcmeSettings,
    account: &OnceCell<AcmeAccount>,
    due: &DueHost,
) -> Result<Outcome> {
    // A domain itself is ordered even if this check would fail, since many servers cannot reach
    // their own public address.
    if due.is_variant {
        let url = duan.config.public_url.for_host(Some(&due.host));
        let has_certificate = due
            .record
            .as_ref()
            .is_some_and(|record| record.expires_at.is_some());
        let is_wanted = match reachability::check(duan, &url).await.reach {
            Reach::Here => true,
            Reach::Elsewhere | Reach::NoAddress => false,
            // A check that tells nothing must not let a certificate run out.
            _ => has_certificate,
        };
        if !is_wanted {
            return Ok(Outcome::NotWanted);
        }
    }
    // The two challenges take turns, so that one open port is enough.
    let challenge_type = if acme.has_plain_listener && due.failures() % 2 == 0 {
        ChallengeType::Http01
    } else {
        ChallengeType::TlsAlpn01
    };
    let account = account
        .get_or_try_init(|| AcmeAccount::open(duan, acme))
        .await?;
    let pem = account.order(duan, &due.host, challenge_type).await?;
    let certificate = Certificate::from_pem(pem.chain.as_bytes(), pem.private_key.as_bytes())?;
    Ok(Outcome::Issued { pem, certificate })
}

fn retry_delay(earlier_failures: i64) -> SignedDuration {
    let step = (earlier_failures as usize).min(RETRY_DELAY_MINUTES.len() - 1);
    SignedDuration::from_mins(RETRY_DELAY_MINUTES[step])
}

/// A certificate is renewed with a third of its life left. The lower bound keeps a server whose clock
/// is far ahead from ordering without end.
fn renewal_time(certificate: &Certificate, now: Timestamp) -> Timestamp {
    let third = certificate.lifetime() / 3;
    (certificate.expires_at - third).max(now + third)
}
