//! Reading and raising the counter that gives links their ids.
//!
//! The counter is raised to keep up with the clock, so that no id is used twice when an older copy
//! of the database is put back.

use jiff::Timestamp;

use crate::store::db::copy;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Returns when the first account was created. That account's workspace row is never deleted.
pub async fn installed_at(db: &mut Connection) -> Result<Option<Timestamp>> {
    query("SELECT created_at FROM workspaces ORDER BY id LIMIT 1")
        .optional(db, |row| row.time("created_at"))
        .await
}

/// Returns the highest id of a link that exists, or 0.
pub async fn highest(db: &mut Connection) -> Result<i64> {
    query("SELECT COALESCE(MAX(id), 0) AS id FROM links")
        .one(db, |row| row.get("id"))
        .await
}

/// Makes the next link's id higher than `id`. The counter never goes back.
pub async fn raise_to(db: &mut Connection, id: i64) -> Result<()> {
    if db.is_postgres() {
        db.advisory_lock("link ids").await?;
        // One statement both compares and sets, since other transactions go on drawing ids.
        query(
            "SELECT setval(pg_get_serial_sequence('links', 'id'), $1)
             WHERE COALESCE(
                 pg_sequence_last_value(pg_get_serial_sequence('links', 'id')::regclass),
                 0
             ) < $1",
        )
        .bind(id)
        .execute(db)
        .await?;
    } else if copy::last_id(db, "links").await? < id {
        copy::set_last_id(db, "links", id).await?;
    }
    Ok(())
}
