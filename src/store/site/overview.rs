//! The totals of the whole installation, for the admins' overview.

use crate::model::site::Totals;
use crate::store::db::query::query;
use crate::store::{ReportConnection, Result};

/// Selects the bytes that the tables of Duan's schema take, with their indexes.
const POSTGRES_SIZE: &str = "
    SELECT SUM(pg_total_relation_size(oid))
    FROM pg_class
    WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))";

/// Selects the bytes that the database file takes.
const SQLITE_SIZE: &str = "
    SELECT page_count * page_size
    FROM pragma_page_count(), pragma_page_size()";

/// Returns the numbers of links, clicks and users, and the size of the database.
pub async fn totals(db: &mut ReportConnection) -> Result<Totals> {
    let select_size = if db.is_postgres() {
        POSTGRES_SIZE
    } else {
        SQLITE_SIZE
    };
    query(format!(
        "SELECT CAST((SELECT SUM(link_count) FROM workspaces) AS BIGINT) AS links,
                CAST((SELECT SUM(clicks) FROM workspace_counts)
                     + (SELECT COALESCE(SUM(clicks), 0) FROM count_tail) AS BIGINT) AS clicks,
                (SELECT COUNT(*) FROM users) AS users,
                CAST(({select_size}) AS BIGINT) AS bytes"
    ))
    .one(db, |row| {
        Ok(Totals {
            links: row.get("links")?,
            clicks: row.get("clicks")?,
            users: row.get("users")?,
            database_bytes: row.get("bytes")?,
        })
    })
    .await
}
