//! Named settings that are stored in the database, because every node must agree on them.

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Returns the random id that this database was given when it was created.
pub async fn instance_id(db: &mut Connection) -> Result<String> {
    query("SELECT id FROM instance")
        .one(db, |row| row.get("id"))
        .await
}

/// Returns a setting's value, if it has one.
pub async fn get(db: &mut Connection, name: &str) -> Result<Option<String>> {
    query("SELECT value FROM settings WHERE name = $1")
        .bind(name)
        .optional(db, |row| row.get("value"))
        .await
}

/// Stores `proposal` unless the setting already has a value, and returns whichever value is stored.
pub async fn set_once(db: &mut Connection, name: &str, proposal: &str) -> Result<String> {
    // The update changes nothing, but makes `RETURNING` give the row that already exists.
    query(
        "INSERT INTO settings (name, value)
         VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET value = settings.value
         RETURNING value",
    )
    .bind(name)
    .bind(proposal)
    .one(db, |row| row.get("value"))
    .await
}

/// Changes an existing setting. Returns false if it is missing or already has this value.
pub async fn replace(db: &mut Connection, name: &str, value: &str) -> Result<bool> {
    let updated = query("UPDATE settings SET value = $2 WHERE name = $1 AND value <> $2")
        .bind(name)
        .bind(value)
        .execute(db)
        .await?;
    Ok(updated == 1)
}

/// Stores a setting, replacing any value that it has.
pub async fn put(db: &mut Connection, name: &str, value: &str) -> Result<()> {
    query(
        "INSERT INTO settings (name, value)
         VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET value = $2",
    )
    .bind(name)
    .bind(value)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes a setting, and returns the value that it had.
pub async fn take(db: &mut Connection, name: &str) -> Result<Option<String>> {
    query("DELETE FROM settings WHERE name = $1 RETURNING value")
        .bind(name)
        .optional(db, |row| row.get("value"))
        .await
}

/// Returns `database.schema` on Postgres, and an empty string on SQLite. Unlike the instance id,
/// this tells a database from a copy of it on the same server.
pub async fn database_name(db: &mut Connection) -> Result<String> {
    if !db.is_postgres() {
        return Ok(String::new());
    }
    query("SELECT current_database() || '.' || current_schema() AS name")
        .one(db, |row| row.get("name"))
        .await
}
