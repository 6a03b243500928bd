//! Finds the latest clicks of a report. Clicks are stored in about the order of their times, but a
//! node that lags, an import or a link that moves in can put old ones after newer ones.

use std::cmp::Reverse;

use super::scan::{BlockPages, ClickSelector, DaySpans, NamedClick, with_names};
use crate::Result;
use crate::model::clicks::Click;
use crate::model::clicks::block::Block;
use crate::model::clicks::removal::Place;
use crate::store::ReportConnection;
use crate::store::clicks::blocks::Order;

const MAX_CLICKS: usize = 10;

/// Returns the latest selected clicks on these days, newest first.
pub(super) async fn recent_clicks(
    db: &mut ReportConnection,
    selector: &ClickSelector,
    days: &DaySpans,
) -> Result<Vec<NamedClick>> {
    let mut latest = Latest::default();
    for block in selector.source.tail().iter().rev() {
        if days.contains_key(&block.row.partition.day) {
            latest.add_block(selector, &block.data, block.row.place())?;
        }
    }
    for workspace in selector.source.workspaces() {
        let mut pages = BlockPages::new(workspace, days.clone(), Order::NewestFirst);
        pages.skip_before(latest.first_useful_second());
        while let Some(blocks) = pages.next(db).await? {
            for block in blocks {
                latest.add_block(selector, &block.data, Place::compacted(workspace))?;
            }
            pages.skip_before(latest.first_useful_second());
        }
    }
    with_names(db, latest.clicks).await
}

/// The latest clicks so far, newest first. Of those in the same second, the one that was stored last
/// comes first, provided that blocks are added from the last to the first.
#[derive(Default)]
struct Latest {
    clicks: Vec<Click>,
}

impl Latest {
    /// Returns the time from which a click would get into the list.
    fn first_useful_second(&self) -> i64 {
        let last = self.clicks.get(MAX_CLICKS - 1);
        last.map_or(i64::MIN, |click| click.second + 1)
    }

    fn add_block(&mut self, selector: &ClickSelector, data: &[u8], place: Place) -> Result<()> {
        let block = Block::read(data)?;
        let first_useful_second = self.first_useful_second();
        let mut rows: Vec<_> = selector
            .select_rows(&block, place)
            .filter(|row| row.second() >= first_useful_second)
            .collect();
        if rows.is_empty() {
            return Ok(());
        }
        rows.sort_by_key(|row| row.second());
        let newest_first = rows.into_iter().rev().take(MAX_CLICKS);
        self.clicks.extend(newest_first.map(block.unpacker()));
        self.clicks.sort_by_key(|click| Reverse(click.second));
        self.clicks.truncate(MAX_CLICKS);
        Ok(())
    }
}
