//! Picks out the individual clicks that a report or a download covers.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use foldhash::HashSet;

use super::source::ClickSource;
use super::{DimensionFilter, StatsRequest};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Click;
use crate::model::clicks::block::{Block, Row};
use crate::model::clicks::click::{DAY_SECONDS, day_of};
use crate::model::clicks::removal::Place;
use crate::model::links::{LinkId, ShortName};
use crate::store::clicks::blocks::{Order, StoredBlock};
use crate::store::{self, Connection, ReportConnection};

/// The end of a range that has none. It lies beyond every click, and is a whole number of days.
const END_OF_TIME: i64 = 3_000_000 * DAY_SECONDS;

/// For each UTC day that is worth scanning, the Unix times within which the wanted clicks lie.
pub(super) type DaySpans = BTreeMap<i64, Range<i64>>;

/// Returns the request's range in Unix seconds.
pub(super) fn requested_seconds(request: &StatsRequest) -> Range<i64> {
    let start = request.from.map_or(0, |from| from.as_second());
    let end = request.to.map_or(END_OF_TIME, |to| to.as_second());
    start..end
}

/// Returns the UTC days that a range of Unix times touches.
pub(super) fn days_of(seconds: &Range<i64>) -> RangeInclusive<i64> {
    day_of(seconds.start)..=day_of(seconds.end - 1)
}

/// Selects clicks by their link, their time and their values.
pub(super) struct ClickSelector {
    pub source: ClickSource,
    /// The selected range of Unix times.
    pub seconds: Range<i64>,
    /// A click is selected only if it passes all of these.
    pub filters: Vec<DimensionFilter>,
}

/// A [`DimensionFilter`] that has been applied to one block's dictionary, so that testing a row
/// takes no comparison of strings.
struct BlockFilter {
    dimension: usize,
    /// For each index into the dictionary, whether its value passes.
    is_accepted: Vec<bool>,
}

impl BlockFilter {
    fn new(filter: &DimensionFilter, block: &Block) -> Self {
        let dimension = filter.dimension as usize;
        let values = block.dictionaries[dimension].iter();
        Self {
            dimension,
            is_accepted: values.map(|value| filter.accepts(value)).collect(),
        }
    }

    #[inline]
    fn accepts(&self, row: Row) -> bool {
        self.is_accepted.get(row.value_index(self.dimension)) == Some(&true)
    }
}

impl ClickSelector {
    /// Selects the source's clicks that lie in the request's range and pass its filters.
    pub fn new(source: ClickSource, request: &StatsRequest) -> Self {
        Self {
            source,
            seconds: requested_seconds(request),
            filters: request.filters.clone(),
        }
    }

    /// Returns the selected rows of a block that is stored in `place`.
    pub fn select_rows<'b>(&self, block: &'b Block, place: Place) -> impl Iterator<Item = Row<'b>> {
        let filters: Vec<BlockFilter> = self
            .filters
            .iter()
            .map(|filter| BlockFilter::new(filter, block))
            .collect();
        block.rows().filter(move |row| {
            filters.iter().all(|filter| filter.accepts(*row))
                && self.seconds.contains(&row.second())
                && self.source.includes(row.link(), place)
        })
    }

    /// Unpacks the selected clicks of some blocks in one place, oldest first.
    pub fn select_clicks<'b>(
        &self,
        blocks: impl IntoIterator<Item = &'b [u8]>,
        place: Place,
    ) -> Result<Vec<Click>> {
        let mut clicks = Vec::new();
        for data in blocks {
            let block = Block::read(data)?;
            let mut rows = self.select_rows(&block, place).peekable();
            // An unpacker copies the dictionaries, which is wasted on a block without a match.
            if rows.peek().is_some() {
                clicks.extend(rows.map(block.unpacker()));
            }
        }
        clicks.sort_by_key(|click| click.second);
        Ok(clicks)
    }
}

/// Goes through the blocks of some days a page at a time, and holds no connection in between.
pub(super) struct BlockPages {
    workspace: WorkspaceId,
    /// The days that have not been read to their end.
    remaining_days: DaySpans,
    order: Order,
    /// The number of the last block that was read, while a day is only partly read.
    after: Option<i64>,
}

impl BlockPages {
    pub fn new(workspace: WorkspaceId, days: DaySpans, order: Order) -> Self {
        Self {
            workspace,
            remaining_days: days,
            order,
            after: None,
        }
    }

    /// Leaves out the remaining blocks that end before the Unix time `second`. This is only for
    /// going from the newest to the oldest, where it cannot change which day is being read.
    pub fn skip_before(&mut self, second: i64) {
        self.remaining_days.retain(|_, span| {
            span.start = span.start.max(second);
            !span.is_empty()
        });
    }

    /// Reads the next page, which may be empty. Returns `None` once all days have been read.
    pub async fn next(&mut self, db: &mut ReportConnection) -> Result<Option<Vec<StoredBlock>>> {
        let current_day = match self.order {
            Order::OldestFirst => self.remaining_days.first_entry(),
            Order::NewestFirst => self.remaining_days.last_entry(),
        };
        let Some(current_day) = current_day else {
            return Ok(None);
        };
        let day = *current_day.key();
        let blocks = store::clicks::blocks::list_page(
            db,
            self.workspace,
            day,
            current_day.get(),
            self.after,
            self.order,
        )
        .await?;
        let is_last_page_of_day = blocks.len() < self.order.page_size();
        if is_last_page_of_day {
            current_day.remove();
            self.after = None;
        } else {
            self.after = blocks.last().map(|block| block.number);
        }
        Ok(Some(blocks))
    }
}

/// A click, with the short URL of its link.
pub struct NamedClick {
    pub click: Click,
    pub link: ShortName,
}

/// Pairs each click with its link's name, and leaves out the clicks whose link is gone.
pub(super) async fn with_names(db: &mut Connection, clicks: Vec<Click>) -> Result<Vec<NamedClick>> {
    let distinct_links: HashSet<LinkId> = clicks.iter().map(|click| click.link).collect();
    let links: Vec<LinkId> = distinct_links.into_iter().collect();
    let names = store::links::short_names(db, &links).await?;
    Ok(clicks
        .into_iter()
        .filter_map(|click| {
            let link = names.get(&click.link)?.clone();
            Some(NamedClick { click, link })
        })
        .collect())
}
