//! Scans the stored blocks of individual clicks for those that a report or a download covers.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::{DimensionFilter, StatsRequest};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::block::MAX_DICTIONARY_SIZE;
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::clicks::{Block, Click, Row, Scope, Subject};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::{Order, StoredBlock};
use crate::store::{self, Connection, ReportConnection};

/// The end of a range that has none. It lies beyond every click, and is a whole number of days.
const END_OF_TIME: i64 = 3_000_000 * DAY_SECONDS;

/// For each UTC day that is worth scanning, the Unix times within which the wanted clicks lie.
pub(super) type DaySpans = BTreeMap<i64, Range<i64>>;

/// Selects clicks by their link, their time and their values.
pub(super) struct ClickSelector {
    pub subject: Subject,
    /// The selected range of Unix times.
    pub seconds: Range<i64>,
    /// A click is selected only if it passes all of these.
    pub filters: Vec<DimensionFilter>,
    /// The links that have the tag, if the subject is a tag.
    tagged_links: HashSet<LinkId>,
}

/// A [`DimensionFilter`] that has been applied to one block's dictionary, so that testing a row
/// takes no comparison of strings.
struct BlockFilter {
    dimension: usize,
    /// For each index into the dictionary, whether its value passes.
    is_accepted: [bool; MAX_DICTIONARY_SIZE],
}

impl BlockFilter {
    fn new(filter: &DimensionFilter, block: &Block) -> Self {
        let dimension = filter.dimension as usize;
        let mut is_accepted = [false; MAX_DICTIONARY_SIZE];
        for (is_accepted, value) in is_accepted.iter_mut().zip(&block.dictionaries[dimension]) {
            *is_accepted = filter.accepts(value);
        }
        Self {
            dimension,
            is_accepted,
        }
    }

    fn accepts(&self, row: Row) -> bool {
        self.is_accepted[row.value_index(self.dimension)]
    }
}

impl ClickSelector {
    /// Selects the subject's clicks that lie in the request's range and pass its filters.
    pub async fn new(
        db: &mut ReportConnection,
        subject: &Subject,
        request: &StatsRequest,
    ) -> Result<Self> {
        let mut tagged_links = HashSet::default();
        if let Scope::Tag(tag) = &subject.scope {
            let links = store::links::list::ids_with_tag(db, subject.workspace, tag).await?;
            tagged_links.extend(links);
        }
        let start = request.from.map_or(0, |from| from.as_second());
        let end = request.to.map_or(END_OF_TIME, |to| to.as_second());
        Ok(Self {
            subject: subject.clone(),
            seconds: start..end,
            filters: request.filters.clone(),
            tagged_links,
        })
    }

    /// Returns the selected rows of a block, given the block's UTC day.
    pub fn select_rows<'b>(&self, block: &'b Block, day: i64) -> impl Iterator<Item = Row<'b>> {
        let filters: Vec<BlockFilter> = self
            .filters
            .iter()
            .map(|filter| BlockFilter::new(filter, block))
            .collect();
        block.rows().filter(move |row| {
            filters.iter().all(|filter| filter.accepts(*row))
                && self.seconds.contains(&row.second(day))
                && self.is_in_scope(*row)
        })
    }

    /// Unpacks the selected clicks of some blocks of one day, oldest first.
    pub fn select_clicks(&self, blocks: &[StoredBlock], day: i64) -> Result<Vec<Click>> {
        let mut clicks = Vec::new();
        for stored in blocks {
            let block = Block::read(&stored.data)?;
            let mut rows = self.select_rows(&block, day).peekable();
            // An unpacker copies the dictionaries, which is wasted on a block without a match.
            if rows.peek().is_some() {
                clicks.extend(rows.map(block.unpacker(day)));
            }
        }
        clicks.sort_by_key(|click| click.second);
        Ok(clicks)
    }

    fn is_in_scope(&self, row: Row) -> bool {
        match self.subject.scope {
            Scope::Workspace => true,
            Scope::Tag(_) => self.tagged_links.contains(&row.link()),
            Scope::Link(link) => row.link() == link,
        }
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

/// Some blocks of one UTC day.
pub(super) struct BlockPage {
    pub day: i64,
    pub blocks: Vec<StoredBlock>,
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

    /// Reads the next page, which may be empty. Returns `None` once all days have been read.
    pub async fn next(&mut self, db: &mut ReportConnection) -> Result<Option<BlockPage>> {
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
        Ok(Some(BlockPage { day, blocks }))
    }
}

/// A click, with the slug of its link.
pub struct ClickWithSlug {
    pub click: Click,
    pub slug: String,
}

/// Pairs each click with its link's slug, and leaves out the clicks whose link has none.
pub(super) async fn with_slugs(
    db: &mut Connection,
    clicks: Vec<Click>,
) -> Result<Vec<ClickWithSlug>> {
    let distinct_links: HashSet<LinkId> = clicks.iter().map(|click| click.link).collect();
    let links: Vec<LinkId> = distinct_links.into_iter().collect();
    let slugs = store::links::slugs_of(db, &links).await?;
    Ok(clicks
        .into_iter()
        .filter_map(|click| {
            let slug = slugs.get(&click.link)?.clone();
            Some(ClickWithSlug { click, slug })
        })
        .collect())
}
