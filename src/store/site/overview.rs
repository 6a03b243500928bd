//! The size of the whole service.

use crate::model::site::Totals;
use crate::store::db::query::query;
use crate::store::{ReportConnection, Result};

pub async fn totals(db: &mut ReportConnection) -> Result<Totals> {
    let bytes = match db.is_postgres() {
        true => {
            "SELECT SUM(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))"
        }
        false => "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    };
    query(format!(
        "SELECT CAST((SELECT SUM(link_count) FROM workspaces) AS BIGINT) AS links,
         CAST((SELECT SUM(clicks) FROM workspace_counts) AS BIGINT) AS clicks,
         (SELECT COUNT(*) FROM users) AS users, CAST(({bytes}) AS BIGINT) AS bytes"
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
