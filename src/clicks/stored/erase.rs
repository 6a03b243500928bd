//! Taking links' clicks out again, also from their workspace's figures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::add::put_block;
use super::{Block, ClicksByLink, Summary, pack, unpack};
use crate::accounts::{Actor, WorkspaceId};
use crate::clicks::Figures;
use crate::links::{self, LinkId};
use crate::store::click_blocks::Order;
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// The link goes on working, and counts from nothing.
pub async fn erase_statistics(duan: &Duan, actor: Actor, link: LinkId) -> Result<()> {
    let link = links::find(duan, actor, link).await?;
    let mut db = duan.store.write().await?;
    erase(&mut db, &[link.id]).await?;
    Ok(db.commit().await?)
}

pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let workspaces = store::click_totals::lock(db, links).await?;
    let mut days: BTreeMap<(WorkspaceId, i64), Vec<LinkId>> = BTreeMap::new();
    for (link, day) in store::click_days::days_of(db, links).await? {
        days.entry((workspaces[&link], day)).or_default().push(link);
    }

    let mut totals: BTreeMap<(WorkspaceId, LinkId), Figures> = BTreeMap::new();
    for ((workspace, day), links) in days {
        let stored_parts = store::click_days::of_links(db, &links, day).await?;
        let Some((whole, by_link)) = store::click_days::of_workspace(db, workspace, day).await? else {
            continue;
        };
        let (mut whole, mut by_link) = (Summary::read(&whole)?, unpack::<ClicksByLink>(&by_link)?.0);
        let (erased, span) = (BTreeSet::from_iter(links), whole.span(day));
        let mut touched = span.end..span.start;
        for (link, bytes) in &stored_parts {
            let part = Summary::read(bytes)?;
            whole.subtract(&part);
            *totals.entry((workspace, *link)).or_default() +=
                part.quarters.iter().map(|(_, figures)| figures.negated()).sum();
            touched = touched.start.min(part.span(day).start)..touched.end.max(part.span(day).end);
        }
        by_link.retain(|(link, _)| !erased.contains(&LinkId(*link)));
        store::click_days::put_workspace(db, workspace, day, &whole.to_bytes()?, &pack(&by_link)?).await?;
        erase_singles(db, workspace, day, touched, &erased).await?;
    }
    store::click_totals::add(db, &totals).await?;
    store::click_days::delete_of(db, links).await?;
    Ok(store::visitors::delete_of(db, links).await?)
}

async fn erase_singles(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    span: Range<i64>,
    links: &BTreeSet<LinkId>,
) -> Result<()> {
    let mut after = None;
    loop {
        let page = store::click_blocks::page(db, workspace, day, &span, after, Order::OldestFirst).await?;
        let Some(last) = page.last() else { return Ok(()) };
        after = Some(last.number);
        for stored in &page {
            let mut block = Block::read(&stored.data)?;
            if block.rows().any(|row| links.contains(&row.link())) {
                block.retain(|row| !links.contains(&row.link()));
                put_block(db, workspace, day, stored.number, &block).await?;
            }
        }
    }
}
