//! Splitting links into batches by their stored size, so that reading many of them takes bounded
//! memory. A single link with many long rules can take a megabyte.

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// About how many bytes of stored links are read at once.
const BATCH_BYTES: i64 = 4 << 20;

/// SQL that selects the size of the link `l` as `bytes`, without reading its text. The search text
/// stands in for the link's slugs, title, tags and notes.
pub(super) const LINK_SIZE: &str = "CAST(
    octet_length(l.url) + octet_length(l.search_text) + COALESCE(octet_length(l.options), 0)
    AS BIGINT) AS bytes";

/// The id of a row, and the size of its data.
pub(super) struct SizedRow {
    pub id: i64,
    pub bytes: i64,
}

/// Returns how many of the first rows, which have these sizes, fit into one batch. The first row
/// always does, however large it is.
pub(crate) fn count_that_fit(sizes: impl IntoIterator<Item = i64>) -> usize {
    let mut total = 0;
    let mut count = 0;
    for size in sizes {
        total += size;
        if count > 0 && total > BATCH_BYTES {
            break;
        }
        count += 1;
    }
    count
}

/// Reads the columns `id` and `bytes`.
pub(super) fn read_sized(row: &Row) -> Result<SizedRow> {
    Ok(SizedRow {
        id: row.get("id")?,
        bytes: row.get("bytes")?,
    })
}

/// Returns the ids of as many of the first links as fit into one batch.
pub(super) fn first_batch(links: &[SizedRow]) -> Vec<LinkId> {
    let count = count_that_fit(links.iter().map(|link| link.bytes));
    links[..count].iter().map(|link| LinkId(link.id)).collect()
}

/// Returns the total size in bytes of those of the links that belong to the workspace.
pub async fn total_bytes(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<i64> {
    let sizes: Vec<i64> = query(format!(
        "SELECT l.workspace_id, {LINK_SIZE}
         FROM links l
         WHERE l.id IN "
    ))
    .list(ids.iter().map(|id| id.0))
    .all(db, |row| {
        let is_own = row.get::<i64>("workspace_id")? == workspace.0;
        if is_own { row.get("bytes") } else { Ok(0) }
    })
    .await?;
    Ok(sizes.into_iter().sum())
}

/// Splits those of the links that exist, in order of id, into batches that can each be read whole.
pub async fn batches(db: &mut Connection, ids: &[LinkId]) -> Result<Vec<Vec<LinkId>>> {
    let links = query(format!(
        "SELECT l.id, {LINK_SIZE} FROM links l WHERE l.id IN "
    ))
    .list(ids.iter().map(|id| id.0))
    .sql(" ORDER BY l.id")
    .all(db, read_sized)
    .await?;
    let mut batches = Vec::new();
    let mut rest = links.as_slice();
    while !rest.is_empty() {
        let batch = first_batch(rest);
        rest = &rest[batch.len()..];
        batches.push(batch);
    }
    Ok(batches)
}
