//! Reports of abuse: anyone may make one, and admins act on them.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use utoipa::ToSchema;

use crate::accounts::users;
use crate::http::client_address::ClientAddress;
use crate::model::abuse::{AbuseReport, Outcome, ReportId};
use crate::model::accounts::Admin;
use crate::model::audit::Action;
use crate::model::paging::{Paged, Window};
use crate::model::site::hosts;
use crate::model::text::line;
use crate::site::policy;
use crate::{Duan, Error, Result, audit, links, message, store};

pub const ROUTE: &str = "/-/report";
pub const QUEUE_ROUTE: &str = "/-/admin/reports";
const MAX_DETAILS_CHARACTERS: usize = 2000;
/// More about one link with the same destinations would tell an admin nothing, and would bury the others.
const MAX_OPEN_PER_LINK: i64 = 20;

/// As typed into the public form.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct NewReport {
    pub link: String,
    pub reason: String,
    pub details: String,
    pub email: String,
}

/// Admins get a mail about the first one that waits.
pub async fn submit(duan: &Arc<Duan>, client: ClientAddress, typed: &NewReport) -> Result<()> {
    let (reason, details) = (
        typed.reason.parse()?,
        line::parse("details", &typed.details, MAX_DETAILS_CHARACTERS)?,
    );
    let email = Some(typed.email.trim())
        .filter(|email| !email.is_empty())
        .map(users::parse_email)
        .transpose()?;
    duan.limits
        .throttles
        .reports
        .take(client.subscriber(), duan.now())
        .await?;
    let unknown = || {
        Error::invalid(
            "link",
            message!(
                "report-link-unknown",
                example = duan.config.public_url.short_url("abc123")
            ),
        )
    };
    let id = links::reached_by(duan, &typed.link)
        .await?
        .ok_or_else(unknown)?;

    let mut db = duan.store.write().await?;
    db.take_turn("reports").await?;
    let link = store::links::moderation::find(&mut db, &[id])
        .await?
        .pop()
        .ok_or_else(unknown)?;
    if link.disabled_reason.is_some() {
        return Ok(());
    }
    let is_first = store::site::abuse_reports::count_open(&mut db, None).await? == 0;
    let (short_url, destinations) = (
        duan.short_url(&link),
        link.content
            .destinations()
            .map(|(_, url)| url.to_owned())
            .collect(),
    );
    let report = AbuseReport {
        id: ReportId(0),
        link: Some(id),
        short_url,
        destinations,
        reason,
        details,
        email,
        made_at: duan.now(),
        outcome: None,
    };
    if store::site::abuse_reports::count_open(&mut db, Some(&report)).await? >= MAX_OPEN_PER_LINK {
        return Ok(());
    }
    store::site::abuse_reports::insert(&mut db, &report).await?;
    db.commit().await?;
    if is_first {
        tokio::spawn(tell_admins(duan.clone()));
    }
    Ok(())
}

/// The mail names no reported address, for which a filter might hold it back.
async fn tell_admins(duan: Arc<Duan>) -> Result<()> {
    let (Some(mail), public_url) = (&duan.config.mail, &duan.config.public_url) else {
        return Ok(());
    };
    let admins = store::accounts::users::admins(&mut duan.store.read().await?).await?;
    for admin in admins {
        let subject = message!("mail-report-subject", site = public_url.host());
        mail.send(
            &admin.email,
            admin.language(),
            subject,
            message!("mail-report", url = format!("{public_url}{QUEUE_ROUTE}")),
        )
        .await;
    }
    Ok(())
}

pub async fn count_open(duan: &Duan, _: Admin) -> Result<i64> {
    Ok(store::site::abuse_reports::count_open(&mut duan.store.read().await?, None).await?)
}

pub async fn page(
    duan: &Duan,
    _: Admin,
    are_open: bool,
    cursor: &str,
) -> Result<Paged<AbuseReport>> {
    let mut reports = store::site::abuse_reports::page(
        &mut duan.store.read().await?,
        are_open,
        Window::at(cursor)?,
    )
    .await?;
    for report in reports
        .iter_mut()
        .filter(|report| are_open && report.link.is_none())
    {
        report.link = links::reached_by(duan, &report.short_url).await?;
    }
    Ok(Paged::of(reports, |report| report.id.0))
}

impl AbuseReport {
    /// Those of its destinations, but none of Duan's own.
    pub fn hosts(&self, duan: &Duan) -> BTreeSet<String> {
        let (site, hosts) = (
            duan.site(),
            self.destinations
                .iter()
                .filter_map(|url| hosts::of_address(url)),
        );
        hosts
            .filter(|host| site.domains.iter().all(|domain| domain.host != *host))
            .collect()
    }
}

#[derive(Deserialize, ToSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    /// For the link's owner. Required unless the report is dismissed.
    #[serde(default)]
    pub reason: String,
    /// The one to block. Required where the destinations have several.
    pub host: Option<String>,
}

/// Acts on an open report.
pub async fn close(
    duan: &Arc<Duan>,
    admin: Admin,
    id: ReportId,
    verdict: Verdict,
) -> Result<AbuseReport> {
    let (
        Verdict {
            outcome,
            reason,
            host,
        },
        open,
    ) = (verdict, page(duan, admin, true, &id.to_string()).await?);
    let report = open
        .items
        .into_iter()
        .find(|report| report.id == id)
        .ok_or_else(Error::not_found)?;
    let hosts = report.hosts(duan);
    let host = host.map_or_else(
        || hosts.first().filter(|_| hosts.len() == 1),
        |host| hosts.get(&host),
    );
    match (outcome, host) {
        (Outcome::Blocked, None) if hosts.is_empty() => {
            return Err(Error::conflict(message!("report-without-host")));
        }
        (Outcome::Blocked, None) => {
            let choices = Vec::from_iter(hosts.iter().map(String::as_str)).join(", ");
            return Err(Error::invalid(
                "host",
                message!("not-a-choice", choices = choices),
            ));
        }
        _ => {}
    }
    // Also when its host is blocked, since the owner could point it elsewhere.
    if let Some(link) = report.link.filter(|_| outcome != Outcome::Dismissed) {
        super::links::disable(duan, admin, link, &reason).await?;
    }
    if let Some(host) = host.filter(|_| outcome == Outcome::Blocked) {
        policy::block(duan, admin, host).await?;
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
    Ok(db.commit().await.map(|()| AbuseReport {
        outcome: Some(outcome),
        ..report
    })?)
}
