//! Domains and their settings.

use crate::model::public_url::PublicUrl;
use crate::model::site::{Domain, DomainId, DomainSettings};
use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

pub async fn all(db: &mut Connection, public_url: &PublicUrl) -> Result<Vec<Domain>> {
    query("SELECT * FROM domains ORDER BY id")
        .all(db, |row| {
            let host: Option<String> = row.get("host")?;
            let url = public_url.on(host.as_deref());
            Ok(Domain {
                id: DomainId(row.get("id")?),
                host: url.host().to_owned(),
                url,
                is_default: host.is_none(),
                settings: row.json("settings")?.unwrap_or_default(),
            })
        })
        .await
}

/// `None` if the host is taken.
pub async fn insert(
    db: &mut Connection,
    host: &str,
    settings: &DomainSettings,
) -> Result<Option<DomainId>> {
    query(
        "INSERT INTO domains (host, settings) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id",
    )
    .bind(host)
    .bind(Value::json(Some(settings))?)
    .optional(db, |row| row.get("id").map(DomainId))
    .await
}

pub async fn update(db: &mut Connection, id: DomainId, settings: &DomainSettings) -> Result<()> {
    let update = query("UPDATE domains SET settings = $2 WHERE id = $1");
    update
        .bind(id.0)
        .bind(Value::json(Some(settings))?)
        .execute(db)
        .await
        .map(drop)
}

/// Keeps the domain from being deleted until the transaction ends. False if it already is.
pub async fn hold(db: &mut Connection, id: DomainId) -> Result<bool> {
    let locking = if db.is_postgres() {
        " FOR KEY SHARE"
    } else {
        ""
    };
    query("SELECT 1 FROM domains WHERE id = $1")
        .sql(locking)
        .bind(id.0)
        .any(db)
        .await
}

/// False if it has slugs, and then the transaction must not be committed.
pub async fn delete_if_unused(db: &mut Connection, id: DomainId) -> Result<bool> {
    // First, so that it waits for links that are being made.
    query("DELETE FROM domains WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(!query("SELECT 1 FROM slugs WHERE domain_id = $1 LIMIT 1")
        .bind(id.0)
        .any(db)
        .await?)
}
