//! The domains on which short links are served, and their settings.

use crate::model::accounts::WorkspaceId;
use crate::model::public_url::PublicUrl;
use crate::model::site::{Domain, DomainId, DomainSettings};
use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

/// Returns all domains. The default one is stored without a host, and takes that of `public_url`.
pub async fn all(db: &mut Connection, public_url: &PublicUrl) -> Result<Vec<Domain>> {
    query("SELECT * FROM domains ORDER BY id")
        .all(db, |row| {
            let host: Option<String> = row.get("host")?;
            let url = public_url.for_host(host.as_deref());
            Ok(Domain {
                id: DomainId(row.get("id")?),
                host: url.host().to_owned(),
                url,
                is_default: host.is_none(),
                added_by_workspace: row
                    .get::<Option<i64>>("added_by_workspace_id")?
                    .map(WorkspaceId),
                may_have_lost_links: row.get("may_have_lost_links")?,
                settings: row.json("settings")?.unwrap_or_default(),
            })
        })
        .await
}

/// Adds a domain and returns its id, or `None` if a domain already has this host.
pub async fn insert(
    db: &mut Connection,
    host: &str,
    settings: &DomainSettings,
    added_by: Option<WorkspaceId>,
    may_have_lost_links: bool,
) -> Result<Option<DomainId>> {
    query(
        "INSERT INTO domains (host, settings, added_by_workspace_id, may_have_lost_links)
         VALUES ($1, $2, $3, $4)
         ON CONFLICT DO NOTHING
         RETURNING id",
    )
    .bind(host)
    .bind(Value::json(Some(settings))?)
    .bind(added_by.map(|workspace| workspace.0))
    .bind(may_have_lost_links)
    .optional(db, |row| row.get("id").map(DomainId))
    .await
}

/// Replaces a domain's settings.
pub async fn update(db: &mut Connection, id: DomainId, settings: &DomainSettings) -> Result<()> {
    query("UPDATE domains SET settings = $2 WHERE id = $1")
        .bind(id.0)
        .bind(Value::json(Some(settings))?)
        .execute(db)
        .await?;
    Ok(())
}

/// Makes the domain one that this workspace's owners manage.
pub async fn set_added_by(db: &mut Connection, id: DomainId, workspace: WorkspaceId) -> Result<()> {
    query("UPDATE domains SET added_by_workspace_id = $2 WHERE id = $1")
        .bind(id.0)
        .bind(workspace.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Keeps the domain from being deleted until the transaction ends. Returns false if it has been
/// deleted already.
pub async fn lock_against_deletion(db: &mut Connection, id: DomainId) -> Result<bool> {
    let lock_clause = if db.is_postgres() {
        " FOR KEY SHARE"
    } else {
        ""
    };
    query("SELECT 1 FROM domains WHERE id = $1")
        .sql(lock_clause)
        .bind(id.0)
        .any(db)
        .await
}

/// Deletes a domain, and returns whether it was unused. If it still has slugs, the result is false
/// and the caller must not commit the transaction.
pub async fn delete_if_unused(db: &mut Connection, id: DomainId) -> Result<bool> {
    // Deleting comes first, because it waits for transactions that are creating links on the
    // domain.
    query("DELETE FROM domains WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    let has_slugs = query("SELECT 1 FROM slugs WHERE domain_id = $1 LIMIT 1")
        .bind(id.0)
        .any(db)
        .await?;
    Ok(!has_slugs)
}

/// Records that every added domain may have had links that are lost.
pub async fn mark_links_as_lost(db: &mut Connection) -> Result<()> {
    query("UPDATE domains SET may_have_lost_links = TRUE WHERE host IS NOT NULL")
        .execute(db)
        .await?;
    Ok(())
}
