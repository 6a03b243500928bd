//! Finds the problems of the whole site, which any node can read from the database.

use jiff::{SignedDuration, Timestamp};

use super::Problem;
use crate::certificates::TlsMode;
use crate::model::site::hosts;
use crate::model::webhook::FailingWebhook;
use crate::store::site::certificates::{self, OrderRecord};
use crate::transfer::backup;
use crate::{Duan, Result, store};

/// How late a backup may be. That leaves time to make it, also just after a start.
const BACKUP_GRACE: SignedDuration = SignedDuration::from_hours(1);
/// The first attempts for a new domain often come before its DNS records.
const FAILED_ORDERS_UNTIL_ALERT: i64 = 3;
const WEBHOOK_GRACE: SignedDuration = SignedDuration::from_mins(30);
const MAX_WEBHOOKS: i64 = 100;

pub(super) async fn find_problems(duan: &Duan) -> Result<Vec<Problem>> {
    let mut problems = certificate_problems(duan).await?;
    problems.extend(backup_problem(duan).await?);
    let failing_since = duan.now() - WEBHOOK_GRACE;
    let webhooks =
        store::webhooks::list_failing(&mut duan.store.read().await?, failing_since, MAX_WEBHOOKS)
            .await?;
    problems.extend(webhooks.into_iter().map(webhook_problem));
    Ok(problems)
}

async fn backup_problem(duan: &Duan) -> Result<Option<Problem>> {
    let Some(schedule) = &duan.config.backups else {
        return Ok(None);
    };
    let status = backup::status(duan, schedule).await?;
    if let Some(cause) = status.failure {
        return Ok(Some(Problem::BackupFailed { cause }));
    }
    let due_at = status.last_made_at.map(|time| time + schedule.interval);
    // A server cannot have made a backup before it started. A command knows of no start.
    let possible_at = due_at.max(duan.problems.watched_since());
    let is_overdue = possible_at.is_some_and(|time| duan.now() > time + BACKUP_GRACE);
    Ok(is_overdue.then_some(Problem::BackupOverdue {
        last_made_at: status.last_made_at,
    }))
}

async fn certificate_problems(duan: &Duan) -> Result<Vec<Problem>> {
    if !matches!(duan.config.tls, TlsMode::Auto(_)) {
        return Ok(Vec::new());
    }
    let records = certificates::records(&mut duan.store.read().await?).await?;
    let site = duan.site();
    let own = records
        .into_iter()
        .filter(|record| site.is_own_host(&record.host));
    Ok(own
        .filter_map(|record| certificate_problem(duan, record, duan.now()))
        .collect())
}

fn certificate_problem(duan: &Duan, record: OrderRecord, now: Timestamp) -> Option<Problem> {
    let cause = record.last_error?;
    let host = record.host;
    match duan.certificates.get(&host) {
        Some(certificate) if certificate.is_near_its_end(now) => Some(Problem::CertificateEnding {
            host,
            expires_at: certificate.expires_at,
            cause: Some(cause),
        }),
        None if record.failures >= FAILED_ORDERS_UNTIL_ALERT => {
            Some(Problem::CertificateMissing { host, cause })
        }
        _ => None,
    }
}

/// Names only the webhook's host, since the rest of its URL is often a secret.
fn webhook_problem(webhook: FailingWebhook) -> Problem {
    let FailingWebhook {
        id,
        workspace,
        url,
        result,
        is_gone,
    } = webhook;
    let host = hosts::host_of_url(&url).unwrap_or_default();
    if is_gone {
        Problem::WebhookGone {
            id,
            workspace,
            host,
        }
    } else {
        Problem::WebhookFailing {
            id,
            workspace,
            host,
            result,
        }
    }
}
