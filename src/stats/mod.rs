//! Reading statistics, for a link, a tag or a whole workspace.

pub mod csv;
pub mod erase;
mod gather;
mod report;
mod request;
mod scan;
mod series;
pub mod shares;

pub use report::{StatsReport, report};
pub use request::{PERIODS, StatsParameters, StatsRequest};
pub use series::Interval;

use std::collections::HashMap;

use jiff::ToSpan;
use jiff::tz::TimeZone;

use crate::model::accounts::Actor;
use crate::model::clicks::click::day_of;
use crate::model::clicks::{Subject, Summary, Totals};
use crate::model::links::{Link, LinkId};
use crate::store::{self, Question, ReportConnection};
use crate::{Duan, Error, Result};

pub const SPARKLINE_DAYS: usize = 14;

/// Over all time. It waits in the report queue, since a tag's are a sum over all of its links.
pub async fn totals(duan: &Duan, subject: &Subject) -> Result<Totals> {
    Ok(*duan
        .store
        .ask(subject.audience, TotalsQuestion(subject.clone()))
        .await?)
}

/// The totals of the actor's workspace. They are one row, so they do not wait with reports.
pub async fn workspace_totals(duan: &Duan, actor: Actor) -> Result<Totals> {
    Ok(store::clicks::totals::of(
        &mut duan.store.read().await?,
        &Subject::of_workspace(actor, ""),
    )
    .await?)
}

#[derive(PartialEq)]
struct TotalsQuestion(Subject);

impl Question for TotalsQuestion {
    type Answer = Totals;

    async fn answer(&self, db: &mut ReportConnection) -> Result<Totals> {
        Ok(store::clicks::totals::of(db, &self.0).await?)
    }
}

/// People's clicks on each of the last days in `zone`, for those of the links that had any.
pub async fn sparklines(
    duan: &Duan,
    links: &[Link],
    zone: &TimeZone,
) -> Result<HashMap<LinkId, [i64; SPARKLINE_DAYS]>> {
    let first_date = zone
        .to_datetime(duan.now())
        .date()
        .saturating_sub((SPARKLINE_DAYS as i64 - 1).days());
    let starts = first_date
        .series(1.day())
        .take(SPARKLINE_DAYS)
        .map(|date| Ok(zone.to_timestamp(date.into())?.as_second()));
    let starts: Vec<i64> = starts
        .collect::<Result<_, jiff::Error>>()
        .map_err(Error::internal)?;

    let ids: Vec<LinkId> = links
        .iter()
        .filter(|link| link.counts.clicks > 0)
        .map(|link| link.id)
        .collect();
    let mut lines: HashMap<LinkId, [i64; SPARKLINE_DAYS]> = HashMap::new();
    for (link, day, bytes) in
        store::clicks::days::of_links_since(&mut duan.store.read().await?, &ids, day_of(starts[0]))
            .await?
    {
        for (second, figures) in Summary::read_quarters(&bytes)?.timed_quarters(day) {
            if let Some(index) = starts
                .partition_point(|start| *start <= second)
                .checked_sub(1)
            {
                lines.entry(link).or_default()[index] += figures.clicks;
            }
        }
    }
    Ok(lines)
}
