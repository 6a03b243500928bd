//! The alerts of the whole site and those of each node, each set as one JSON value.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

/// Returns the alerts of one scope.
pub async fn get<Alert: DeserializeOwned>(db: &mut Connection, scope: &str) -> Result<Vec<Alert>> {
    let alerts = query("SELECT alerts FROM alerts WHERE scope = $1")
        .bind(scope)
        .optional(db, |row| row.json("alerts"))
        .await?;
    Ok(alerts.flatten().unwrap_or_default())
}

/// Returns the alerts of all scopes but the two in `except` that have been stored since `time`.
pub async fn of_other_scopes<Alert: DeserializeOwned>(
    db: &mut Connection,
    except: [&str; 2],
    time: Timestamp,
) -> Result<Vec<Alert>> {
    let sets: Vec<Option<Vec<Alert>>> =
        query("SELECT alerts FROM alerts WHERE updated_at >= $1 AND scope NOT IN ")
            .bind(time)
            .list(except)
            .sql(" ORDER BY scope")
            .all(db, |row| row.json("alerts"))
            .await?;
    Ok(sets.into_iter().flatten().flatten().collect())
}

/// Replaces the alerts of one scope.
pub async fn put(
    db: &mut Connection,
    scope: &str,
    alerts: &[impl Serialize],
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO alerts (scope, alerts, updated_at)
         VALUES ($1, $2, $3)
         ON CONFLICT (scope) DO UPDATE SET alerts = $2, updated_at = $3",
    )
    .bind(scope)
    .bind(Value::json(Some(&alerts))?)
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the scopes that were last stored before `time`.
pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM alerts WHERE updated_at < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}
