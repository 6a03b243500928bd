//! Writes individual clicks into the packed, numbered blocks of a workspace and UTC day.

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Block;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::store::clicks::blocks::StoredBlock;
use crate::store::webhooks::cursors::AppendedRows;
use crate::store::{self, Connection};

/// Appends the clicks to the day's last block, and starts a new block whenever one is full. Returns
/// the rows that each block has gained, so that webhooks can send them.
pub(super) async fn append_clicks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    clicks: &[EnrichedClick],
    interner: &Interner,
) -> Result<Vec<AppendedRows>> {
    let last = store::clicks::blocks::find_last(db, workspace, day).await?;
    let mut number = last.as_ref().map_or(0, |last| last.number);
    let mut block = match &last {
        Some(last) => Block::read(&last.data)?,
        None => Block::default(),
    };
    let mut remaining = clicks;
    let mut appended = Vec::new();
    while !remaining.is_empty() {
        if block.is_full() {
            number += 1;
            block = Block::default();
        }
        let first_row = block.rows().len();
        let mut clicks_by_people = 0;
        while !block.is_full()
            && let [click, rest @ ..] = remaining
        {
            block.push(click, interner);
            clicks_by_people += i64::from(!click.is_bot);
            remaining = rest;
        }
        save_block(db, workspace, day, number, &block).await?;
        appended.push(AppendedRows {
            workspace,
            day,
            block: number,
            rows: first_row..block.rows().len(),
            clicks: clicks_by_people,
        });
    }
    Ok(appended)
}

/// Stores a block under its number, or deletes the stored one if the block has no rows.
pub(super) async fn save_block(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
    block: &Block<'_>,
) -> Result<()> {
    let earliest = block.rows().map(|row| row.second(day)).min();
    let latest = block.rows().map(|row| row.second(day)).max();
    if let (Some(earliest), Some(latest)) = (earliest, latest) {
        let data = block.to_bytes()?;
        let stored = StoredBlock { number, data };
        store::clicks::blocks::upsert(db, workspace, day, &stored, earliest..latest + 1).await?;
    } else {
        store::clicks::blocks::delete(db, workspace, day, number).await?;
    }
    Ok(())
}
