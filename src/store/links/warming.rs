//! Reading the slugs of many links at once, to fill the cache of a server that has just started.
//!
//! The database joins each batch into one JSON text, since a row of results costs the driver
//! several times what it costs the database. The slugs are read in the order of their links, as
//! both are stored, and so without the other slugs that share their keys.

use std::sync::Arc;

use serde::Deserialize;

use super::slugs::KeyedEntry;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, RedirectStatus, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::model::time;
use crate::store::db::query::{Query, query};
use crate::store::{Connection, ReportConnection, Result};

/// The most slugs in one batch.
const BATCH_SLUGS: i64 = 1024;
/// Links whose URL and options are larger than this are left out, which bounds a batch's size.
const MAX_LINK_BYTES: i64 = 4096;

/// Some slugs of links.
pub struct SlugBatch {
    /// No entry claims its key, since that column is not read. Damaged links are left out.
    pub slugs: Vec<KeyedEntry>,
    /// The link with the lowest id among those that were read, or `None` if there were none.
    pub oldest_link: Option<LinkId>,
}

/// One slug as the JSON array of [`read_batch`] has it.
#[derive(Deserialize)]
struct JsonSlug {
    key: String,
    domain: i64,
    slug: Box<str>,
    workspace: i64,
    link: i64,
    url: String,
    status: i64,
    expires_at: Option<i64>,
    options_json: Option<String>,
    uses: i64,
    /// This is 0 or 1, since SQLite has no booleans.
    disabled: u8,
}

/// Returns up to `limit` links that have been clicked, the most clicked first.
pub async fn most_clicked(db: &mut ReportConnection, limit: i64) -> Result<Vec<LinkId>> {
    query("SELECT link_id FROM link_counts WHERE clicks > 0 ORDER BY clicks DESC LIMIT $1")
        .bind(limit)
        .all(db, |row| row.get("link_id").map(LinkId))
        .await
}

/// Reads a batch of the slugs of these links.
pub async fn slugs_of(db: &mut Connection, links: &[LinkId]) -> Result<SlugBatch> {
    read_batch(db, |select| {
        select
            .sql("s.link_id IN ")
            .list(links.iter().map(|link| link.0))
    })
    .await
}

/// Reads a batch of the slugs of the newest links whose ids are below `end`.
pub async fn slugs_before(db: &mut Connection, end: LinkId) -> Result<SlugBatch> {
    // Postgres does not carry the bound over from one table to the other by itself.
    read_batch(db, |select| {
        select
            .sql("s.link_id < ")
            .value(end.0)
            .sql(" AND l.id < ")
            .value(end.0)
    })
    .await
}

/// Reads the newest slugs that meet the condition which `add_condition` appends.
async fn read_batch(
    db: &mut Connection,
    add_condition: impl FnOnce(Query) -> Query,
) -> Result<SlugBatch> {
    let (aggregate, array) = if db.is_postgres() {
        ("json_agg", "json_build_array")
    } else {
        ("json_group_array", "json_array")
    };
    // SQLite does not reorder a CROSS JOIN, so it walks the index of slugs by link. That holds all
    // columns of `s` that are read. The expiry is that of `slugs::find_by_keys`.
    let select = query(format!(
        "SELECT MIN(id) AS oldest_link,
                CAST({aggregate}({array}(slug_key, domain_id, slug, workspace_id, id, url,
                    redirect_status, expires_at, options, uses, disabled)) AS TEXT) AS slugs
         FROM (
             SELECT s.slug_key, s.domain_id, s.slug, l.workspace_id, l.id, l.url, l.redirect_status,
                    CASE WHEN l.is_expired_manually THEN 0 ELSE l.expires_at END AS expires_at,
                    l.options, l.uses,
                    CASE WHEN l.disabled_reason IS NULL THEN 0 ELSE 1 END AS disabled
             FROM slugs s
             CROSS JOIN links l
             WHERE l.id = s.link_id AND l.trashed_at IS NULL
               AND octet_length(l.url) + COALESCE(octet_length(l.options), 0) <= {MAX_LINK_BYTES}
               AND "
    ));
    add_condition(select)
        .sql(&format!(
            " ORDER BY s.link_id DESC LIMIT {BATCH_SLUGS}) AS batch"
        ))
        .one(db, |row| {
            let slugs: Vec<JsonSlug> = row.json("slugs")?.unwrap_or_default();
            Ok(SlugBatch {
                slugs: slugs.into_iter().filter_map(JsonSlug::decode).collect(),
                oldest_link: row.get::<Option<i64>>("oldest_link")?.map(LinkId),
            })
        })
        .await
}

impl JsonSlug {
    /// Returns `None` if the link is damaged. A visit to it then reports that.
    fn decode(self) -> Option<KeyedEntry> {
        let options = match self.options_json {
            Some(json) => Some(Arc::new(serde_json::from_str(&json).ok()?)),
            None => None,
        };
        let target = Target {
            link: LinkId(self.link),
            location: self.url.try_into().ok()?,
            status: RedirectStatus::from_code(self.status).ok()?,
            expires_at: self.expires_at.map(time::from_second),
            options,
            uses: self.uses,
            is_disabled: self.disabled != 0,
        };
        let entry = SlugEntry {
            domain: DomainId(self.domain),
            slug: self.slug,
            claims_key: false,
            workspace: WorkspaceId(self.workspace),
            target: Some(target),
        };
        Some(KeyedEntry {
            key: self.key,
            entry,
        })
    }
}
