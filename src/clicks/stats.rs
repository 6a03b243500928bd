//! Reading the counts.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::accounts::Actor;
use crate::links::{Link, LinkId};
use crate::{Duan, Error, Result, store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// By people.
    pub clicks: i64,
    pub bots: i64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.bots += other.bots;
    }
}

/// A batch's counts, by link and by the second at which a quarter of an hour starts.
pub type Tally = BTreeMap<(LinkId, i64), Counts>;

pub struct WorkspaceTotals {
    pub links: i64,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DayClicks {
    pub date: Date,
    pub clicks: i64,
}

pub async fn workspace_totals(duan: &Duan, actor: Actor) -> Result<WorkspaceTotals> {
    Ok(store::clicks::workspace_totals(&mut duan.store.read().await?, actor.workspace).await?)
}

/// People's clicks on each of the last `days` days in `zone`, ending with today.
pub async fn clicks_per_day(duan: &Duan, link: &Link, zone: &TimeZone, days: i16) -> Result<Vec<DayClicks>> {
    let today = zone.to_datetime(duan.now()).date();
    let first = today.saturating_sub((days - 1).days());
    let from = first.to_zoned_datetime(zone.clone()).map_err(Error::internal)?.timestamp();

    let mut by_day: BTreeMap<Date, i64> =
        first.series(1.day()).take(days as usize).map(|date| (date, 0)).collect();
    for (starts_at, clicks) in
        store::clicks::quarter_hours(&mut duan.store.read().await?, link.id, from).await?
    {
        by_day.entry(zone.to_datetime(starts_at).date()).and_modify(|sum| *sum += clicks);
    }
    Ok(by_day.into_iter().map(|(date, clicks)| DayClicks { date, clicks }).collect())
}
