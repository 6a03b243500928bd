//! Keeping the links that are in memory together small. One with many long rules can take a megabyte.

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// About how many bytes of stored links are read at once.
const BATCH_BYTES: i64 = 4 << 20;

/// Selects the size of the link `l` without reading its text. The search text stands in for its
/// slugs, title and tags.
pub(crate) const BYTES: &str = "CAST(octet_length(l.url) + octet_length(l.search_text)
    + COALESCE(octet_length(l.options), 0) AS BIGINT) AS bytes";

/// How many of the first rows make a batch: at least one, unless there is none.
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

pub(crate) struct SizedLink {
    pub id: LinkId,
    pub bytes: i64,
}

pub(crate) fn read_sized(row: &Row) -> Result<SizedLink> {
    Ok(SizedLink {
        id: LinkId(row.get("id")?),
        bytes: row.get("bytes")?,
    })
}

/// The ids of the first of these links that make a batch.
pub(crate) fn first_batch(links: &[SizedLink]) -> Vec<LinkId> {
    let count = count_that_fit(links.iter().map(|link| link.bytes));
    links[..count].iter().map(|link| link.id).collect()
}

/// The bytes of those of the links that are the workspace's.
pub async fn total(db: &mut Connection, workspace: WorkspaceId, ids: &[LinkId]) -> Result<i64> {
    let select = query(format!(
        "SELECT l.workspace_id, {BYTES} FROM links l WHERE l.id IN "
    ));
    let own_bytes = |row: &Row| {
        let is_own = row.get::<i64>("workspace_id")? == workspace.0;
        if is_own { row.get("bytes") } else { Ok(0_i64) }
    };
    let sizes = select
        .list(ids.iter().map(|id| id.0))
        .all(db, own_bytes)
        .await?;
    Ok(sizes.into_iter().sum())
}

/// Those of the links that exist, in order of id, and in batches that can be read whole.
pub async fn batches(db: &mut Connection, ids: &[LinkId]) -> Result<Vec<Vec<LinkId>>> {
    let select = query(format!("SELECT l.id, {BYTES} FROM links l WHERE l.id IN "));
    let links = select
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
