//! Abuse reports: anyone may report a link, and admins then dismiss the report, disable the link,
//! or also block the host that it leads to.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use utoipa::ToSchema;

use crate::accounts::users;
use crate::http::client_address::ClientAddress;
use crate::model::abuse::{AbuseReport, Outcome, ReportId};
use crate::model::accounts::Admin;
use crate::model::audit::Action;
use crate::model::links::Link;
use crate::model::paging::{IdWindow, Paged};
use crate::model::site::hosts;
use crate::model::text::line;
use crate::runtime::spawn_and_log;
use crate::site::policy;
use crate::{Duan, Error, Result, audit, links, message, store};

/// The public form for reporting a link.
pub const ROUTE: &str = "/-/report";
/// The admins' list of reports.
pub const QUEUE_ROUTE: &str = "/-/admin/reports";
const MAX_DETAILS_CHARACTERS: usize = 2000;
/// The limit on open reports about one link with the same destinations. More would tell an admin
/// nothing, and would bury the reports about other links.
const MAX_OPEN_PER_LINK: i64 = 20;

/// The fields of the public form, not yet validated.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct NewReport {
    /// The short link, as the reporter pasted it.
    pub link: String,
    pub reason: String,
    pub details: String,
    /// The reporter's email address, which is optional.
    pub email: String,
}

// An admin's decision about a report. The doc comments are published in the OpenAPI document.
#[derive(Deserialize, ToSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    /// For the link's owner. Required unless the report is dismissed.
    #[serde(default)]
    pub reason: String,
    /// The one to block. Required where the destinations have several.
    pub host: Option<String>,
}

/// Stores a report from the public form. Admins get a mail if no other report was open.
///
/// The report is silently dropped if the link is disabled already, or has enough open reports.
pub async fn submit(duan: &Arc<Duan>, client: ClientAddress, form: &NewReport) -> Result<()> {
    let reason = form.reason.parse()?;
    let details = line::parse("details", &form.details, MAX_DETAILS_CHARACTERS)?;
    let email = match form.email.trim() {
        "" => None,
        email => Some(users::parse_email(email)?),
    };
    let throttle = &duan.limits.throttles.reports;
    throttle.take(client.subscriber(), duan.now()).await?;
    let link_id = links::find_by_short_url(duan, &form.link)
        .await?
        .ok_or_else(|| unknown_link_error(duan))?;

    let mut db = duan.store.write().await?;
    // The lock keeps the counts below exact when several reports arrive at once.
    db.advisory_lock("reports").await?;
    let link = store::links::moderation::find(&mut db, &[link_id])
        .await?
        .pop()
        .ok_or_else(|| unknown_link_error(duan))?;
    if link.disabled_reason.is_some() {
        return Ok(());
    }
    let all_open = store::site::abuse_reports::count_open(&mut db, None).await?;
    let report = AbuseReport {
        id: ReportId(0), // The database assigns the real id.
        link: Some(link_id),
        short_url: duan.short_url(&link),
        destinations: destination_urls(&link),
        reason,
        details,
        email,
        made_at: duan.now(),
        outcome: None,
    };
    let similar_open = store::site::abuse_reports::count_open(&mut db, Some(&report)).await?;
    if similar_open >= MAX_OPEN_PER_LINK {
        return Ok(());
    }
    store::site::abuse_reports::insert(&mut db, &report).await?;
    db.commit().await?;
    if all_open == 0 {
        spawn_and_log(
            "telling the admins of a report",
            notify_admins(duan.clone()),
        );
    }
    Ok(())
}

fn unknown_link_error(duan: &Duan) -> Error {
    let example = duan.config.public_url.short_url("abc123");
    Error::invalid("link", message!("report-link-unknown", example = example))
}

/// Returns every URL that the link can lead to.
fn destination_urls(link: &Link) -> Vec<String> {
    let destinations = link.content.destinations();
    destinations
        .map(|destination| destination.url.to_owned())
        .collect()
}

/// Mails the admins that a report is waiting, if the server sends mail. The mail leaves out the
/// reported URL, for which a spam filter might hold it back.
async fn notify_admins(duan: Arc<Duan>) -> Result<()> {
    let Some(mailer) = &duan.config.mail else {
        return Ok(());
    };
    let public_url = &duan.config.public_url;
    let admins = store::accounts::users::active_admins(&mut duan.store.read().await?).await?;
    for admin in admins {
        let subject = message!("mail-report-subject", site = public_url.host());
        let body = message!("mail-report", url = format!("{public_url}{QUEUE_ROUTE}"));
        mailer
            .send(&admin.email, admin.language(), subject, body)
            .await;
    }
    Ok(())
}

/// Counts the reports that wait for an admin's decision.
pub async fn count_open(duan: &Duan, _: Admin) -> Result<i64> {
    let mut db = duan.store.read().await?;
    Ok(store::site::abuse_reports::count_open(&mut db, None).await?)
}

/// Returns a page of the open reports, or of the closed ones if `are_open` is false, newest first.
pub async fn page(
    duan: &Duan,
    _: Admin,
    are_open: bool,
    cursor: &str,
) -> Result<Paged<AbuseReport>> {
    let mut db = duan.store.read().await?;
    let window = IdWindow::from_cursor(cursor)?;
    let mut reports = store::site::abuse_reports::page(&mut db, are_open, window).await?;
    drop(db);

    for report in &mut reports {
        follow_slug(duan, report).await?;
    }
    Ok(Paged::from_rows(reports, |report| report.id.0))
}

/// Returns one report, whether it is open or closed.
pub async fn find(duan: &Duan, _: Admin, id: ReportId) -> Result<AbuseReport> {
    let report = store::site::abuse_reports::find(&mut duan.store.read().await?, id).await?;
    let mut report = report.ok_or_else(Error::not_found)?;
    follow_slug(duan, &mut report).await?;
    Ok(report)
}

/// If the reported link was deleted, makes an open report apply to any link that has its slug.
async fn follow_slug(duan: &Duan, report: &mut AbuseReport) -> Result<()> {
    if report.outcome.is_none() && report.link.is_none() {
        report.link = links::find_by_short_url(duan, &report.short_url).await?;
    }
    Ok(())
}

/// Carries out an admin's verdict on an open report, and returns the closed report.
///
/// Disabling a link closes all reports about it, so such a report can still have a host blocked.
pub async fn close(
    duan: &Arc<Duan>,
    admin: Admin,
    id: ReportId,
    verdict: Verdict,
) -> Result<AbuseReport> {
    let outcome = verdict.outcome;
    let mut report = find(duan, admin, id).await?;
    let is_open = report.outcome.is_none();
    let blocks_afterwards =
        report.outcome == Some(Outcome::Disabled) && outcome == Outcome::Blocked;
    if !is_open && !blocks_afterwards {
        return Err(Error::not_found());
    }
    let host_to_block = if outcome == Outcome::Blocked {
        Some(choose_host(report.hosts(duan), verdict.host)?)
    } else {
        None
    };
    // The link is disabled even if its host gets blocked, since its owner could point it elsewhere.
    if is_open
        && outcome != Outcome::Dismissed
        && let Some(link) = report.link
    {
        super::links::disable(duan, admin, link, &verdict.reason).await?;
    }
    if let Some(host) = host_to_block {
        policy::block_host(duan, admin, &host).await?;
    }
    let mut db = duan.store.write().await?;
    store::site::abuse_reports::close(&mut db, id, outcome).await?;
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::ReportClosed,
        &report.short_url,
        outcome.name(),
    )
    .await?;
    db.commit().await?;
    report.outcome = Some(outcome);
    Ok(report)
}

/// Picks the host to block from a report's hosts: the requested one, or else the only one.
fn choose_host(hosts: BTreeSet<String>, requested: Option<String>) -> Result<String> {
    if hosts.is_empty() {
        return Err(Error::conflict(message!("report-without-host")));
    }
    let chosen = match requested {
        Some(host) => hosts.get(&host),
        None if hosts.len() == 1 => hosts.first(),
        None => None,
    };
    let Some(host) = chosen else {
        let choices: Vec<String> = hosts.into_iter().collect();
        return Err(Error::not_a_choice("host", &choices.join(", ")));
    };
    Ok(host.clone())
}

impl AbuseReport {
    /// Returns the hosts that an admin could block: those of the reported destinations, except for
    /// Duan's own domains.
    pub fn hosts(&self, duan: &Duan) -> BTreeSet<String> {
        let site = duan.site();
        let is_own = |host: &str| site.domains.iter().any(|domain| domain.host == host);
        self.destinations
            .iter()
            .filter_map(|url| hosts::host_of_url(url))
            .filter(|host| !is_own(host))
            .collect()
    }
}
