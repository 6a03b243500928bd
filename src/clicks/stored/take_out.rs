//! Taking links' clicks out of their workspace's figures: to erase them, or to give them to another.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::add::{add_to_blocks, put_block};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick};
use crate::model::clicks::packing::{pack, unpack};
use crate::model::clicks::{Block, ClickMetrics, ClicksByLink, Summary};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::Order;
use crate::store::{self, Connection};
use crate::webhooks::cursors;

pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let losses = take_out(db, links, None).await?;
    store::clicks::totals::add(db, &losses).await?;
    store::clicks::imported_counts::erase(db, links).await?;
    store::clicks::days::delete_of(db, links).await?;
    Ok(store::clicks::visitors::delete_of(db, links).await?)
}

/// The all-time totals move with the links themselves.
pub async fn relocate(db: &mut Connection, links: &[LinkId], to: WorkspaceId) -> Result<()> {
    take_out(db, links, Some(to)).await.map(drop)
}

/// Returns what each link has lost, as negative figures.
async fn take_out(
    db: &mut Connection,
    links: &[LinkId],
    to: Option<WorkspaceId>,
) -> Result<BTreeMap<(WorkspaceId, LinkId), ClickMetrics>> {
    let workspaces = store::clicks::totals::lock(db, links, to).await?;
    let mut days: BTreeMap<(WorkspaceId, i64), Vec<LinkId>> = BTreeMap::new();
    for (link, day) in store::clicks::days::days_of(db, links).await? {
        days.entry((workspaces[&link], day)).or_default().push(link);
    }

    let mut losses: BTreeMap<(WorkspaceId, LinkId), ClickMetrics> = BTreeMap::new();
    for ((workspace, day), links) in days {
        let stored_parts = store::clicks::days::of_links(db, &links, day).await?;
        let Some((whole, by_link)) = store::clicks::days::of_workspace(db, workspace, day).await?
        else {
            continue;
        };
        let (mut whole, mut taken, links) = (
            Summary::read(&whole)?,
            Summary::default(),
            BTreeSet::from_iter(links),
        );
        for (link, bytes) in &stored_parts {
            let part = Summary::read(bytes)?;
            taken.add(&part);
            *losses.entry((workspace, *link)).or_default() += part
                .quarters
                .iter()
                .map(|(_, figures)| figures.negated())
                .sum();
        }
        whole.subtract(&taken);
        let (taken_by_link, by_link): (ClicksByLink, ClicksByLink) =
            unpack::<ClicksByLink>(&by_link)?
                .0
                .into_iter()
                .partition(|(link, _)| links.contains(&LinkId(*link)));
        store::clicks::days::put_workspace(
            db,
            workspace,
            day,
            &whole.to_bytes()?,
            &pack(&by_link)?,
        )
        .await?;
        take_out_singles(db, workspace, day, taken.span(day), &links, to).await?;
        if let Some(to) = to {
            add_to_day(db, to, day, taken, taken_by_link).await?;
        }
    }
    Ok(losses)
}

async fn add_to_day(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    summary: Summary<'_>,
    mut by_link: ClicksByLink,
) -> Result<()> {
    let stored = store::clicks::days::of_workspace(db, workspace, day).await?;
    let mut summary: Summary = summary;
    if let Some((known, known_by_link)) = &stored {
        summary.add(&Summary::read(known)?);
        by_link.extend(unpack::<ClicksByLink>(known_by_link)?.0);
        by_link.sort_unstable();
    }
    Ok(store::clicks::days::put_workspace(
        db,
        workspace,
        day,
        &summary.to_bytes()?,
        &pack(&by_link)?,
    )
    .await?)
}

async fn take_out_singles(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    span: Range<i64>,
    links: &BTreeSet<LinkId>,
    to: Option<WorkspaceId>,
) -> Result<()> {
    let followers = cursors::followers(db, &[workspace]).await?;
    let mut after = None;
    loop {
        let page =
            store::clicks::blocks::page(db, workspace, day, &span, after, Order::OldestFirst)
                .await?;
        let Some(last) = page.last() else {
            return Ok(());
        };
        after = Some(last.number);
        let ClickBatch {
            mut names,
            mut clicks,
        } = ClickBatch::default();
        for stored in &page {
            let mut block = Block::read(&stored.data)?;
            let count_before = clicks.len();
            let singles = block
                .rows()
                .filter(|row| links.contains(&row.link()))
                .map(block.unpacker(day));
            clicks.extend(singles.map(|single| {
                let values = single.values.map(|value| names.of(&value));
                EnrichedClick {
                    is_scan: single.is_scan,
                    is_first: single.is_first,
                    ..EnrichedClick::new(single.link, single.second, single.is_bot, values)
                }
            }));
            if clicks.len() > count_before {
                cursors::before_removal(db, &followers, day, stored, links).await?;
                block.retain(|row| !links.contains(&row.link()));
                put_block(db, workspace, day, stored.number, &block).await?;
            }
        }
        if let Some(to) = to {
            add_to_blocks(db, to, day, &clicks, &names).await?;
        }
    }
}
