//! Values that every node must agree on.

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// The random name of this database.
pub async fn instance_id(db: &mut Connection) -> Result<String> {
    query("SELECT id FROM instance")
        .one(db, |row| row.get("id"))
        .await
}

pub async fn get(db: &mut Connection, name: &str) -> Result<Option<String>> {
    query("SELECT value FROM settings WHERE name = $1")
        .bind(name)
        .optional(db, |row| row.get("value"))
        .await
}

/// Stores `proposal` unless another process was first, and returns whichever stands.
pub async fn set_once(db: &mut Connection, name: &str, proposal: &str) -> Result<String> {
    query(
        "INSERT INTO settings (name, value) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
    )
    .bind(name)
    .bind(proposal)
    .one(db, |row| row.get("value"))
    .await
}

/// Changes a stored value. False if it was already so.
pub async fn replace(db: &mut Connection, name: &str, value: &str) -> Result<bool> {
    Ok(
        query("UPDATE settings SET value = $2 WHERE name = $1 AND value <> $2")
            .bind(name)
            .bind(value)
            .execute(db)
            .await?
            == 1,
    )
}

pub async fn put(db: &mut Connection, name: &str, value: &str) -> Result<()> {
    let upsert = query(
        "INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
    );
    upsert.bind(name).bind(value).execute(db).await.map(drop)
}

pub async fn take(db: &mut Connection, name: &str) -> Result<Option<String>> {
    query("DELETE FROM settings WHERE name = $1 RETURNING value")
        .bind(name)
        .optional(db, |row| row.get("value"))
        .await
}

/// Tells a database from its copy on the same server. Empty for SQLite.
pub async fn database_name(db: &mut Connection) -> Result<String> {
    if !db.is_postgres() {
        return Ok(String::new());
    }
    query("SELECT current_database() || '.' || current_schema() AS name")
        .one(db, |row| row.get("name"))
        .await
}
