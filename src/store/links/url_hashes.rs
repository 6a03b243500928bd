//! Finding links by the hash that they got when they were made without a slug of the user's choice.
//!
//! An edit moves the hash from `url_hash` to `former_url_hash`, unless it changes the destination.
//! A link in the trash is not found, like a deleted one.

use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, UrlKey};
use crate::model::site::DomainId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// The two columns that can hold a link's hash.
pub const COLUMNS: [&str; 2] = ["url_hash", "former_url_hash"];
/// This many of the longest destinations take 32 MiB.
const PAGE_SIZE: i64 = 1024;

/// A link that has or had a hash.
pub struct HashedLink {
    pub id: LinkId,
    pub key: UrlKey,
    pub url: String,
}

/// Returns the workspace's links that have or had one of these hashes.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    hashes: &[&[u8]],
) -> Result<Vec<HashedLink>> {
    let mut links = Vec::new();
    for column in COLUMNS {
        let found = query(format!("{} IN ", select_hashed(column)))
            .bind(workspace.0)
            .list(hashes.iter().copied())
            .all(db, read_hashed)
            .await?;
        links.extend(found);
    }
    Ok(links)
}

/// Returns the next of the workspace's links whose hash, in one of [`COLUMNS`], is above `after`.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    column: &'static str,
    after: &[u8],
) -> Result<Vec<HashedLink>> {
    query(format!(
        "{} > $2 ORDER BY {column} LIMIT $3",
        select_hashed(column)
    ))
    .bind(workspace.0)
    .bind(after)
    .bind(PAGE_SIZE)
    .all(db, read_hashed)
    .await
}

/// Gives a link that has been edited another hash to be found by.
pub async fn set_former(db: &mut Connection, link: LinkId, hash: &[u8]) -> Result<()> {
    query("UPDATE links SET former_url_hash = $2 WHERE id = $1")
        .bind(link.0)
        .bind(hash)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns a query that ends with the column's name, for a condition on it to follow.
fn select_hashed(column: &str) -> String {
    format!(
        "SELECT id, domain_id, url, {column} AS hash
         FROM links
         WHERE workspace_id = $1 AND trashed_at IS NULL AND {column} IS NOT NULL AND {column}"
    )
}

fn read_hashed(row: &Row) -> Result<HashedLink> {
    Ok(HashedLink {
        id: LinkId(row.get("id")?),
        key: UrlKey {
            domain: DomainId(row.get("domain_id")?),
            url_hash: row.get("hash")?,
        },
        url: row.get("url")?,
    })
}
