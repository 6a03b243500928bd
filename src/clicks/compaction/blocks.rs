//! Writes individual clicks into the numbered blocks of a workspace and UTC day.

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block::{Block, MAX_ROWS};
use crate::store::Connection;
use crate::store::clicks::blocks;
use crate::store::webhooks::cursors::AppendedRows;

/// Fills up the day's last block with the clicks, and puts the rest into new ones. Returns the rows
/// that each block has gained, so that webhooks can send them.
pub(super) async fn append_clicks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    mut clicks: &[EnrichedClick],
    interner: &mut Interner,
) -> Result<Vec<AppendedRows>> {
    let mut number = 0;
    let mut rows = Vec::new();
    if let Some(last) = blocks::find_last(db, workspace, day).await? {
        let block = Block::read(&last.data)?;
        if block.rows().len() < MAX_ROWS {
            number = last.number;
            rows = block.clicks(interner);
        } else {
            number = last.number + 1;
        }
    }

    let mut appended = Vec::new();
    while !clicks.is_empty() {
        let first_row = rows.len();
        let (added, rest) = clicks.split_at(clicks.len().min(MAX_ROWS - first_row));
        rows.extend_from_slice(added);
        blocks::save(db, workspace, day, number, &rows, interner).await?;
        appended.push(AppendedRows {
            workspace,
            day,
            block: number,
            rows: first_row..rows.len(),
            clicks: added.iter().filter(|click| !click.is_bot).count() as i64,
        });
        clicks = rest;
        number += 1;
        rows.clear();
    }
    Ok(appended)
}
