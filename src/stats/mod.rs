//! Reads click statistics for a workspace or some of its links: reports, CSV files, all-time
//! totals and sparklines.

mod building;
mod channels;
mod conversions;
pub mod csv;
pub mod erase;
mod link_set;
mod periods;
mod ranking;
mod recent;
mod report;
mod request;
mod scan;
mod series;
pub mod shares;
mod source;
mod subject;
mod tally;
pub mod visits;

pub use building::report;
pub use channels::ChannelReport;
pub use conversions::{ConversionReport, ConvertingLink, ValueOutcome};
pub use ranking::{RankedLink, RankedValue};
pub use report::{IntervalMetrics, StatsReport};
pub use request::{DimensionFilter, PERIODS, StatsParameters, StatsRequest};
pub use scan::NamedClick;
pub use series::Interval;
pub use subject::subject_of;

use std::collections::{BTreeMap, HashMap};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use self::series::interval_index;
use self::source::{ClickSource, DayRollups, Detail};
use crate::model::accounts::Actor;
use crate::model::clicks::click::{day_of, quarter_start};
use crate::model::clicks::rollup::Rollup;
use crate::model::clicks::{Audience, Counts, Subject, Totals};
use crate::model::links::{Link, LinkId};
use crate::store::{self, ReportConnection, ReportQuery};
use crate::{Duan, Error, Result};

/// How many days the small chart beside each link in a list covers, including today.
pub const SPARKLINE_DAYS: usize = 14;

/// Returns the subject's all-time totals. The query waits in the report queue, because a tag's
/// totals are a sum over all of its links.
pub async fn totals(duan: &Duan, subject: &Subject) -> Result<Totals> {
    let question = TotalsQuestion {
        subject: subject.clone(),
    };
    let totals = duan.store.shared_report(subject.audience, question).await?;
    Ok(*totals)
}

/// Returns the all-time totals of the actor's workspace. They are a single row, so the query does
/// not wait in the report queue.
pub async fn workspace_totals(duan: &Duan, actor: Actor) -> Result<Totals> {
    let mut db = duan.store.read().await?;
    let subject = Subject::of_workspace(actor, "");
    Ok(store::clicks::totals::for_subject(&mut db, &subject).await?)
}

/// Returns the all-time visits of each of the workspace's tags, by the tag's key.
pub async fn totals_by_tag(duan: &Duan, actor: Actor) -> Result<BTreeMap<String, Counts>> {
    let read = move |mut db: ReportConnection| async move {
        Ok(store::clicks::totals::by_tag(&mut db, actor.workspace).await?)
    };
    duan.store.report(Audience::Member, read).await
}

/// The report queue's job for [`totals`]. Equal jobs that wait at the same time run only once.
#[derive(PartialEq)]
struct TotalsQuestion {
    subject: Subject,
}

impl ReportQuery for TotalsQuestion {
    type Output = Totals;

    async fn compute(&self, db: &mut ReportConnection) -> Result<Totals> {
        Ok(store::clicks::totals::for_subject(db, &self.subject).await?)
    }
}

/// Returns each link's clicks by people on each of the last days in `zone`, oldest first. Links
/// without a visit on those days are left out. All links must be in one workspace.
pub async fn sparklines(
    duan: &Duan,
    links: &[Link],
    zone: &TimeZone,
) -> Result<HashMap<LinkId, [i64; SPARKLINE_DAYS]>> {
    let day_starts = sparkline_day_starts(duan.now(), zone)?;
    let first_utc_day = day_of(day_starts[0]);
    let mut clicked_links: Vec<LinkId> = links
        .iter()
        .filter(|link| link.counts.clicks > 0)
        .map(|link| link.id)
        .collect();
    clicked_links.sort_unstable();
    let mut sparklines: HashMap<LinkId, [i64; SPARKLINE_DAYS]> = HashMap::new();
    if clicked_links.is_empty() {
        return Ok(sparklines);
    }

    let mut db = duan.store.snapshot().await?;
    let workspace = links[0].workspace;
    let days = first_utc_day..=i64::MAX;
    let source =
        ClickSource::of_links(&mut db, workspace, Some(clicked_links), days.clone()).await?;
    let mut rollup = Rollup::default();
    let add_page = |mut page: DayRollups| {
        while let Some(link) = page.read_next(&mut rollup)? {
            for entry in &rollup.timeline.quarters {
                let start = quarter_start(page.day, entry.quarter);
                if let Some(index) = interval_index(&day_starts, start) {
                    sparklines.entry(link).or_default()[index] += entry.metrics.clicks;
                }
            }
        }
        Ok(())
    };
    source
        .for_each_rollup(&mut db, days, Detail::Metrics, add_page)
        .await?;
    Ok(sparklines)
}

/// Returns the Unix time at which each of the last [`SPARKLINE_DAYS`] days begins in `zone`.
fn sparkline_day_starts(now: Timestamp, zone: &TimeZone) -> Result<Vec<i64>> {
    let today = zone.to_datetime(now).date();
    let first_date = today.saturating_sub((SPARKLINE_DAYS as i64 - 1).days());
    let mut starts = Vec::new();
    for date in first_date.series(1.day()).take(SPARKLINE_DAYS) {
        let start = zone.to_timestamp(date.into()).map_err(Error::internal)?;
        starts.push(start.as_second());
    }
    Ok(starts)
}
