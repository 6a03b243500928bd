//! Adding up a range: from summaries where they suffice, and from single clicks where not.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::scan::{BlockPages, Sieve, Spans};
use crate::Result;
use crate::model::clicks::click::{DAY_SECONDS, DIMENSIONS, OTHER, QUARTER_SECONDS, day_of};
use crate::model::clicks::packing::unpack;
use crate::model::clicks::{Block, ClickMetrics, ClicksByLink, Dimension, Scope, Summary};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::Order;
use crate::store::clicks::days::StoredDay;
use crate::store::{self, ReportConnection};

const QUARTERS: usize = (DAY_SECONDS / QUARTER_SECONDS) as usize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Metrics,
    Values,
    ValuesAndLinks,
}

#[derive(Default)]
pub(super) struct Tally {
    days: BTreeMap<i64, [ClickMetrics; QUARTERS]>,
    pub values: [HashMap<String, i64>; DIMENSIONS],
    pub links: LinkTally,
    /// Where the single clicks of the view are, as far as they are kept.
    pub spans: Spans,
    /// The days among them that no summary has answered for.
    unsummarised: Spans,
    /// Pruned days that the range covers in part, each with the workspace's links that had clicks.
    partial_days: Vec<(i64, Vec<LinkId>)>,
    /// Whether the answer is the poorer for single clicks that were pruned.
    pub lacks_singles: bool,
}

/// Clicks by link. Neighbours share an entry, since a day's links come in order of id.
#[derive(Default)]
pub(super) struct LinkTally(HashMap<i64, [i64; LinkTally::NEIGHBOURS]>);

impl LinkTally {
    const NEIGHBOURS: usize = 16;

    fn add(&mut self, link: LinkId, clicks: i64) {
        self.0.entry(link.0 / Self::NEIGHBOURS as i64).or_default()
            [link.0 as usize % Self::NEIGHBOURS] += clicks;
    }

    pub fn iter(&self) -> impl Iterator<Item = (LinkId, i64)> {
        self.0.iter().flat_map(|(group, clicks)| {
            (group * Self::NEIGHBOURS as i64..).map(LinkId).zip(*clicks)
        })
    }
}

impl Tally {
    pub async fn gather(db: &mut ReportConnection, sieve: &Sieve, detail: Detail) -> Result<Self> {
        let mut tally = Self::from_summaries(db, sieve, detail).await?;
        let mut pages = BlockPages::new(
            sieve.subject.workspace,
            std::mem::take(&mut tally.unsummarised),
            Order::OldestFirst,
        );
        while let Some((day, blocks)) = pages.next(db).await? {
            for stored in blocks {
                tally.add_block(&Block::read(&stored.data)?, day, sieve, detail);
            }
        }
        for (day, links) in std::mem::take(&mut tally.partial_days) {
            for (link, bytes) in store::clicks::days::of_links(db, &links, day).await? {
                let summary = Summary::read_quarters(&bytes)?;
                let wanted = summary
                    .timed_quarters(day)
                    .filter(|(second, _)| sieve.seconds.contains(second));
                tally
                    .links
                    .add(link, wanted.map(|(_, figures)| figures.clicks).sum());
            }
        }
        Ok(tally)
    }

    pub async fn from_summaries(
        db: &mut ReportConnection,
        sieve: &Sieve,
        detail: Detail,
    ) -> Result<Self> {
        let first_kept_day = store::clicks::blocks::first_kept_day(db).await?;
        let days = day_of(sieve.seconds.start)..=day_of(sieve.seconds.end - 1);
        let with_links = detail == Detail::ValuesAndLinks && sieve.filters.is_empty();
        let mut tally = Self::default();
        store::clicks::days::each(db, &sieve.subject, days, with_links, |stored| {
            tally.add_day(&stored, sieve, detail, stored.day >= first_kept_day)
        })
        .await?;
        Ok(tally)
    }

    /// Each quarter of an hour that had a visit, in order, by its first second.
    pub fn quarters(&self) -> impl Iterator<Item = (i64, ClickMetrics)> {
        let timed = self.days.iter().flat_map(|(day, quarters)| {
            (day * DAY_SECONDS..)
                .step_by(QUARTER_SECONDS as usize)
                .zip(*quarters)
        });
        timed.filter(|(_, figures)| *figures != ClickMetrics::default())
    }

    pub fn figures(&self) -> ClickMetrics {
        self.days.values().flatten().copied().sum()
    }

    fn add_day(
        &mut self,
        stored: &StoredDay,
        sieve: &Sieve,
        detail: Detail,
        singles_are_kept: bool,
    ) -> Result<()> {
        let (day, seconds, is_filtered) = (stored.day, &sieve.seconds, !sieve.filters.is_empty());
        let needs_values = is_filtered || detail > Detail::Metrics;
        let summary = if needs_values {
            Summary::read(stored.summary)?
        } else {
            Summary::read_quarters(stored.summary)?
        };
        let span = summary.span(day);
        let wanted = span.start.max(seconds.start)..span.end.min(seconds.end);
        let occurs = |(dimension, filter): &(Dimension, String)| {
            summary.values[*dimension as usize]
                .iter()
                .any(|(value, _)| dimension.matches(value, filter))
        };
        if wanted.is_empty() || !sieve.filters.iter().all(occurs) {
            return Ok(());
        }

        let is_whole_day =
            seconds.start <= day * DAY_SECONDS && (day + 1) * DAY_SECONDS <= seconds.end;
        // Not for a tag, whose other links may need the day's single clicks. Nor for a pruned day, which
        // every subject must take by the same rule for their lists to agree.
        let is_alone = !matches!(sieve.subject.scope, Scope::Tag(_));
        let is_whole_day = is_whole_day || (is_alone && singles_are_kept && wanted == span);
        let quarters_suffice = !needs_values
            && seconds.start % QUARTER_SECONDS == 0
            && seconds.end % QUARTER_SECONDS == 0;
        if singles_are_kept {
            widen(&mut self.spans, day, &wanted);
        }
        if singles_are_kept && (is_filtered || !(is_whole_day || quarters_suffice)) {
            widen(&mut self.unsummarised, day, &wanted);
        } else if is_filtered {
            self.lacks_singles = true;
        } else {
            self.add_summary(&summary, stored, sieve, detail, is_whole_day)?;
        }
        Ok(())
    }

    fn add_summary(
        &mut self,
        summary: &Summary,
        stored: &StoredDay,
        sieve: &Sieve,
        detail: Detail,
        is_whole_day: bool,
    ) -> Result<()> {
        let (quarters, mut added) = (
            self.days
                .entry(stored.day)
                .or_insert([ClickMetrics::default(); QUARTERS]),
            ClickMetrics::default(),
        );
        for (second, figures) in summary
            .timed_quarters(stored.day)
            .filter(|(second, _)| sieve.seconds.contains(second))
        {
            quarters[(second.rem_euclid(DAY_SECONDS) / QUARTER_SECONDS) as usize] += figures;
            added += figures;
        }
        if detail == Detail::Metrics {
            return Ok(());
        }
        if let (Some(link), Scope::Tag(_)) = (stored.link, &sieve.subject.scope) {
            self.links.add(link, added.clicks);
        }
        let by_link = stored
            .by_link
            .map(unpack::<ClicksByLink>)
            .transpose()?
            .unwrap_or_default()
            .0;
        if !is_whole_day {
            // Part of a pruned day: how many came is known, but not which.
            self.lacks_singles = true;
            self.partial_days.push((
                stored.day,
                by_link.iter().map(|(link, _)| LinkId(*link)).collect(),
            ));
            for dimension in Dimension::ALL
                .into_iter()
                .filter(|dimension| *dimension != Dimension::Destination)
            {
                self.add_value(
                    dimension as usize,
                    OTHER,
                    if dimension == Dimension::Bot {
                        added.bots
                    } else {
                        added.clicks
                    },
                );
            }
            return Ok(());
        }
        for (dimension, counts) in summary.values.iter().enumerate() {
            counts
                .iter()
                .for_each(|(value, count)| self.add_value(dimension, value, *count));
        }
        by_link
            .into_iter()
            .for_each(|(link, clicks)| self.links.add(LinkId(link), clicks));
        Ok(())
    }

    fn add_block(&mut self, block: &Block, day: i64, sieve: &Sieve, detail: Detail) {
        let quarters = self
            .days
            .entry(day)
            .or_insert([ClickMetrics::default(); QUARTERS]);
        let mut counts = [[0_u16; 256]; DIMENSIONS];
        for row in sieve.rows(block, day) {
            let figures = row.figures();
            quarters[(row.second_of_day() / QUARTER_SECONDS) as usize] += figures;
            if detail > Detail::Metrics {
                (0..DIMENSIONS).for_each(|dimension| counts[dimension][row.name(dimension)] += 1);
            }
            if detail == Detail::ValuesAndLinks {
                self.links.add(row.link(), figures.clicks);
            }
        }
        for (dimension, (names, counts)) in block.names.iter().zip(&counts).enumerate() {
            names
                .iter()
                .zip(counts)
                .for_each(|(name, count)| self.add_value(dimension, name, (*count).into()));
        }
    }

    fn add_value(&mut self, dimension: usize, value: &str, count: i64) {
        if count == 0 || value.is_empty() {
            return;
        }
        match self.values[dimension].get_mut(value) {
            Some(sum) => *sum += count,
            None => _ = self.values[dimension].insert(value.to_owned(), count),
        }
    }
}

fn widen(spans: &mut Spans, day: i64, more: &Range<i64>) {
    let span = spans.entry(day).or_insert_with(|| more.clone());
    *span = span.start.min(more.start)..span.end.max(more.end);
}
