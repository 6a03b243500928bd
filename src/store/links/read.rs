//! Reading links by their ids, or by the hashes of their destination URLs.
//!
//! A link is *reusable* while it has no special settings and has never been changed: shortening the
//! same URL again returns it instead of creating another. Such a link has a `url_hash`. A change
//! moves that hash to `former_url_hash`, by which an import still recognises the link.

use std::collections::HashMap;

use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::clicks::Counts;
use crate::model::links::{Destination, Link, LinkContent, LinkId, RedirectStatus, ShortName};
use crate::model::site::DomainId;
use crate::store::clicks::totals;
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// The start of a query for all that [`read_links`] needs. A `WHERE` clause is to be appended.
pub(super) const SELECT_LINKS: &str = "
    SELECT l.id, l.workspace_id, l.slug, l.url, l.title, l.redirect_status, l.created_at,
           l.expires_at, l.planned_expires_at, l.uses, l.options, l.fetched_card,
           COALESCE(l.qr_style, (SELECT qr_style FROM workspaces WHERE id = l.workspace_id))
               AS qr_style,
           c.clicks, c.bots, l.domain_id, l.created_by, l.disabled_reason, l.is_blocked,
           l.is_expired_manually, l.external_id, l.import_note, l.notes, l.is_archived, l.trashed_at,
           c.last_clicked_at, l.campaign_id,
           (SELECT MAX(id) FROM count_tail) IS NOT NULL AS has_count_tail,
           (SELECT broken_because FROM link_checks WHERE link_id = l.id) AS broken_because,
           (SELECT host FROM domains WHERE id = l.domain_id) AS host,
           (SELECT string_agg(s.slug, '\n' ORDER BY s.slug)
            FROM slugs s
            WHERE s.link_id = l.id AND s.slug <> l.slug) AS aliases,
           (SELECT string_agg(t.name, ',' ORDER BY t.position)
            FROM link_tags t
            WHERE t.link_id = l.id) AS tags
    FROM links l
    JOIN link_counts c ON c.link_id = l.id ";

/// Returns those of the links that belong to the workspace, in order of id.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    let select = query(SELECT_LINKS)
        .sql("WHERE l.id IN ")
        .list(ids.iter().map(|id| id.0))
        // The plus keeps SQLite from walking the workspace's whole index instead of using the ids.
        .sql(" AND +l.workspace_id = ")
        .value(workspace.0)
        .sql(" ORDER BY l.id");
    read_links(db, select).await
}

/// Returns the same links as [`find`], and locks them until the transaction ends.
pub async fn find_for_update(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    lock(db, ids).await?;
    find(db, workspace, ids).await
}

/// Locks the links until the transaction ends. In SQLite the transaction itself excludes others.
pub async fn lock(db: &mut Connection, ids: &[LinkId]) -> Result<()> {
    if db.is_postgres() {
        query("SELECT 1 FROM links WHERE id IN ")
            .list(ids.iter().map(|id| id.0))
            .sql(" ORDER BY id FOR NO KEY UPDATE")
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Returns the workspace's reusable links, on all domains, whose URLs have these hashes.
pub async fn find_reusable(
    db: &mut Connection,
    workspace: WorkspaceId,
    url_hashes: &[&[u8]],
) -> Result<Vec<Link>> {
    let select = query(SELECT_LINKS)
        .sql("WHERE l.workspace_id = $1 AND l.url_hash IS NOT NULL AND l.url_hash IN ")
        .bind(workspace.0)
        .list(url_hashes.iter().copied());
    read_links(db, select).await
}

/// Returns those of the links `ids` that are the workspace's, are reusable, and have one of these
/// URL hashes.
pub async fn find_reusable_among(
    db: &mut Connection,
    workspace: WorkspaceId,
    url_hashes: &[&[u8]],
    ids: &[i64],
) -> Result<Vec<Link>> {
    let select = query(SELECT_LINKS)
        .sql("WHERE l.workspace_id = $1 AND l.id IN ")
        .bind(workspace.0)
        .list(ids.iter().copied())
        .sql(" AND l.url_hash IN ")
        .list(url_hashes.iter().copied());
    read_links(db, select).await
}

/// Returns the host and the main slug of each of the links that exists.
pub async fn short_names(
    db: &mut Connection,
    ids: &[LinkId],
) -> Result<HashMap<LinkId, ShortName>> {
    let mut names = HashMap::new();
    for chunk in ids.chunks(MAX_ROWS) {
        let entries = query(
            "SELECT id, slug, external_id, (SELECT host FROM domains WHERE id = l.domain_id) AS host
             FROM links l
             WHERE id IN ",
        )
        .list(chunk.iter().map(|id| id.0))
        .all(db, |row| {
            let name = ShortName {
                host: row.get("host")?,
                slug: row.get("slug")?,
                external_id: row.get("external_id")?,
            };
            Ok((LinkId(row.get("id")?), name))
        })
        .await?;
        names.extend(entries);
    }
    Ok(names)
}

/// Returns up to two of the workspace's links outside the trash that have this external id. That is
/// enough to tell none from one and from several.
pub async fn two_with_external_id(
    db: &mut Connection,
    workspace: WorkspaceId,
    external_id: &str,
) -> Result<Vec<Link>> {
    let ids = query(
        "SELECT id FROM links
         WHERE workspace_id = $1 AND external_id = $2 AND trashed_at IS NULL
         LIMIT 2",
    )
    .bind(workspace.0)
    .bind(external_id)
    .all(db, |row| row.get("id").map(LinkId))
    .await?;
    find(db, workspace, &ids).await
}

/// Returns whether a link with an id above `after` has the workspace and destination of `link`.
pub async fn has_later_with_destination(
    db: &mut Connection,
    link: &Link,
    after: LinkId,
) -> Result<bool> {
    // Adding 0 keeps the planner to the few newest links, and off the index of the whole workspace.
    query("SELECT id FROM links WHERE id > $1 AND workspace_id + 0 = $2 AND url = $3 LIMIT 1")
        .bind(after.0)
        .bind(link.workspace.0)
        .bind(link.content.destination.as_str())
        .any(db)
        .await
}

/// Runs a query that starts with [`SELECT_LINKS`]. Under heavy traffic it takes a second one to get
/// the latest visits into the links' counts.
pub(super) async fn read_links(db: &mut Connection, select: Query) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    let mut has_count_tail = false;
    for (link, has_tail) in select
        .all(db, |row| Ok((read_link(row)?, row.get("has_count_tail")?)))
        .await?
    {
        links.push(link);
        has_count_tail = has_tail;
    }
    if has_count_tail {
        totals::include_tail(db, &mut links).await?;
    }
    Ok(links)
}

fn read_link(row: &Row) -> Result<Link> {
    Ok(Link {
        id: LinkId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        domain: DomainId(row.get("domain_id")?),
        host: row.get("host")?,
        created_by: UserId(row.get("created_by")?),
        disabled_reason: row.get("disabled_reason")?,
        is_blocked: row.get("is_blocked")?,
        is_expired_manually: row.get("is_expired_manually")?,
        import_note: row.get("import_note")?,
        broken_reason: row.get("broken_because")?,
        slug: row.get("slug")?,
        aliases: read_list(row, "aliases", '\n')?,
        content: LinkContent {
            destination: Destination::from_stored(row.get("url")?),
            title: row.get("title")?,
            external_id: row.get("external_id")?,
            campaign: row.get::<Option<i64>>("campaign_id")?.map(CampaignId),
            tags: read_list(row, "tags", ',')?,
            notes: row.get("notes")?,
            is_archived: row.get("is_archived")?,
            redirect_status: read_redirect_status(row)?,
            expires_at: row.optional_time("expires_at")?,
            planned_expires_at: row.optional_time("planned_expires_at")?,
            options: row.json("options")?.unwrap_or_default(),
        },
        qr_style: row.json("qr_style")?.unwrap_or_default(),
        fetched_card: row.json("fetched_card")?,
        uses: row.get("uses")?,
        created_at: row.time("created_at")?,
        trashed_at: row.optional_time("trashed_at")?,
        last_clicked_at: totals::last_click_time(row.get("last_clicked_at")?),
        counts: Counts {
            clicks: row.get("clicks")?,
            bots: row.get("bots")?,
        },
    })
}

pub(super) fn read_redirect_status(row: &Row) -> Result<RedirectStatus> {
    RedirectStatus::from_code(row.get("redirect_status")?).map_err(sqlx::Error::decode)
}

/// Splits a column that `string_agg` has joined. NULL stands for the empty list.
fn read_list(row: &Row, column: &str, separator: char) -> Result<Vec<String>> {
    match row.get::<Option<String>>(column)? {
        Some(joined) => Ok(joined.split(separator).map(str::to_owned).collect()),
        None => Ok(Vec::new()),
    }
}
