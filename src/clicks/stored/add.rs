//! Adding a batch of clicks.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::summary::{ClicksByLink, Summary, add_to};
use super::{Block, pack, unpack, visitors};
use crate::Result;
use crate::accounts::WorkspaceId;
use crate::clicks::enrich::Arrival;
use crate::clicks::single::{DAY_SECONDS, day_of};
use crate::clicks::{Figures, OTHER, Single};
use crate::links::LinkId;
use crate::store::click_blocks::StoredBlock;
use crate::store::{self, Connection};

/// Distinct values that a dimension may have in one day. Endless referrers end here.
const VALUES_PER_LINK: usize = 500;
const VALUES_PER_WORKSPACE: usize = 2000;

/// Clicks on links that were deleted meanwhile are left out.
pub async fn add(db: &mut Connection, arrivals: Vec<Arrival>, now: Timestamp) -> Result<()> {
    let links: BTreeSet<LinkId> = arrivals.iter().map(|arrival| arrival.single.link).collect();
    let workspaces = store::click_totals::lock(db, &Vec::from_iter(links)).await?;

    let mut totals: BTreeMap<(WorkspaceId, LinkId), Figures> = BTreeMap::new();
    let mut days: BTreeMap<(i64, WorkspaceId), Vec<Arrival>> = BTreeMap::new();
    for arrival in arrivals {
        let Some(&workspace) = workspaces.get(&arrival.single.link) else { continue };
        *totals.entry((workspace, arrival.single.link)).or_default() += arrival.single.figures();
        days.entry((day_of(arrival.single.second), workspace)).or_default().push(arrival);
    }
    store::click_totals::add(db, &totals).await?;

    for ((day, workspace), mut arrivals) in days {
        visitors::mark_first_clicks(db, day, &mut arrivals, now).await?;
        let mut singles: Vec<Single> = arrivals.into_iter().map(|arrival| arrival.single).collect();
        add_to_summaries(db, workspace, day, &mut singles).await?;
        add_to_blocks(db, workspace, day, &singles).await?;
    }
    Ok(())
}

/// A value that finds no room becomes "other" in the click itself, so that every view agrees.
async fn add_to_summaries(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    singles: &mut [Single],
) -> Result<()> {
    let links: BTreeSet<LinkId> = singles.iter().map(|single| single.link).collect();
    let stored_links = store::click_days::of_links(db, &Vec::from_iter(links), day).await?;
    let stored_whole = store::click_days::of_workspace(db, workspace, day).await?;

    let parts = stored_links.iter().map(|(link, bytes)| Ok((*link, Summary::read(bytes)?)));
    let mut parts: BTreeMap<LinkId, Summary> = parts.collect::<Result<_>>()?;
    let (mut whole, mut by_link) = match &stored_whole {
        Some((summary, by_link)) => (Summary::read(summary)?, unpack::<ClicksByLink>(by_link)?.0),
        None => Default::default(),
    };
    for single in singles {
        let part = parts.entry(single.link).or_default();
        for (dimension, value) in single.values.iter_mut().enumerate().filter(|(_, value)| !value.is_empty())
        {
            if !part.has_room_for(dimension, value, VALUES_PER_LINK)
                || !whole.has_room_for(dimension, value, VALUES_PER_WORKSPACE)
            {
                *value = OTHER.into();
            }
        }
        part.add(single);
        whole.add(single);
        if !single.is_bot {
            add_to(&mut by_link, single.link.0, 1);
        }
    }

    let parts =
        parts.iter().map(|(link, summary)| Ok((*link, summary.to_bytes()?))).collect::<Result<_>>()?;
    store::click_days::put_links(db, day, parts).await?;
    Ok(store::click_days::put_workspace(db, workspace, day, &whole.to_bytes()?, &pack(&by_link)?).await?)
}

async fn add_to_blocks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    singles: &[Single],
) -> Result<()> {
    let last = store::click_blocks::last(db, workspace, day).await?;
    let (mut number, mut block) = match &last {
        Some(last) => (last.number, Block::read(&last.data)?),
        None => (0, Block::default()),
    };
    let mut rest = singles.iter().peekable();
    while rest.peek().is_some() {
        if block.is_full() {
            (number, block) = (number + 1, Block::default());
        }
        while let Some(single) = rest.next_if(|_| !block.is_full()) {
            block.push(single);
        }
        put_block(db, workspace, day, number, &block).await?;
    }
    Ok(())
}

/// An empty block is deleted.
pub(super) async fn put_block(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
    block: &Block<'_>,
) -> Result<()> {
    let seconds = || block.rows().map(|row| day * DAY_SECONDS + row.second_of_day());
    match seconds().min().zip(seconds().max()) {
        Some((first, last)) => {
            let stored = StoredBlock { number, data: block.to_bytes()? };
            Ok(store::click_blocks::put(db, workspace, day, &stored, first..last + 1).await?)
        }
        None => Ok(store::click_blocks::delete(db, workspace, day, number).await?),
    }
}
