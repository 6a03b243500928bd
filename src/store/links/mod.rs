//! Reading and writing single links.

pub mod caps;
pub mod checks;
pub mod code_counters;
pub mod edits;
pub mod expiries;
pub mod gate_passes;
pub mod idempotency;
pub mod ids;
pub mod images;
pub mod list;
pub mod moderation;
pub mod moves;
pub mod purge;
pub mod quotas;
pub mod search_index;
pub mod sizes;
pub mod slugs;
pub mod unknown_slugs;

use std::collections::{BTreeMap, HashMap};

use super::db::query::{Column, Row, Value, column, insert_rows, inserts_by_name, query};
use super::{Connection, MAX_ROWS, Result};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::clicks::Counts;
use crate::model::links::{Destination, Link, LinkContent, LinkId, RedirectStatus, search, tags};
use crate::model::qr_style::QrStyle;
use crate::model::site::DomainId;

pub(super) const SELECT_LINKS: &str = "
    SELECT l.id, l.workspace_id, l.slug, l.url, l.title, l.redirect_status, l.created_at, l.expires_at,
           l.planned_expires_at, l.uses, l.options, l.qr_style, l.fetched_card, c.clicks, c.bots, l.domain_id, l.created_by,
        l.disabled_reason, l.is_blocked, l.is_ended_by_hand, l.external_id, l.import_note,
           (SELECT broken_because FROM link_checks WHERE link_id = l.id) AS broken_because,
           (SELECT host FROM domains WHERE id = l.domain_id) AS host,
           (SELECT string_agg(s.slug, '\n' ORDER BY s.slug) FROM slugs s WHERE s.link_id = l.id AND s.slug <> l.slug) AS aliases,
           (SELECT string_agg(t.name, ',' ORDER BY t.position) FROM link_tags t WHERE t.link_id = l.id) AS tags
    FROM links l JOIN link_counts c ON c.link_id = l.id ";

pub(super) fn read_link(row: &Row) -> Result<Link> {
    let list = |column: &str, separator: char| {
        let joined: Option<String> = row.get(column)?;
        Ok::<_, sqlx::Error>(
            joined
                .iter()
                .flat_map(|joined| joined.split(separator))
                .map(str::to_owned)
                .collect(),
        )
    };
    Ok(Link {
        id: LinkId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        domain: DomainId(row.get("domain_id")?),
        host: row.get("host")?,
        created_by: UserId(row.get("created_by")?),
        disabled_reason: row.get("disabled_reason")?,
        is_blocked: row.get("is_blocked")?,
        is_ended_by_hand: row.get("is_ended_by_hand")?,
        import_note: row.get("import_note")?,
        broken_because: row.get("broken_because")?,
        slug: row.get("slug")?,
        aliases: list("aliases", '\n')?,
        content: LinkContent {
            destination: Destination::from_stored(row.get("url")?),
            title: row.get("title")?,
            external_id: row.get("external_id")?,
            tags: list("tags", ',')?,
            redirect_status: read_redirect_status(row)?,
            expires_at: row.optional_time("expires_at")?,
            planned_expires_at: row.optional_time("planned_expires_at")?,
            options: row.json("options")?.unwrap_or_default(),
        },
        qr_style: row.json("qr_style")?.unwrap_or_default(),
        fetched_card: row.json("fetched_card")?,
        uses: row.get("uses")?,
        created_at: row.time("created_at")?,
        counts: Counts {
            clicks: row.get("clicks")?,
            bots: row.get("bots")?,
        },
    })
}

pub(super) fn read_redirect_status(row: &Row) -> Result<RedirectStatus> {
    RedirectStatus::from_code(row.get("redirect_status")?).map_err(sqlx::Error::decode)
}

/// Those of the links that the workspace holds, in order of id.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    query(SELECT_LINKS)
        .sql("WHERE l.id IN ")
        .list(ids.iter().map(|id| id.0))
        // The plus keeps SQLite from walking the workspace's whole index instead of using the ids.
        .sql(" AND +l.workspace_id = ")
        .value(workspace.0)
        .sql(" ORDER BY l.id")
        .all(db, read_link)
        .await
}

/// As [`find`], and no one else can change them until the transaction ends.
pub async fn find_for_change(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    if db.is_postgres() {
        let ids = ids.iter().map(|id| id.0);
        query("SELECT 1 FROM links WHERE id IN ")
            .list(ids)
            .sql(" ORDER BY id FOR NO KEY UPDATE")
            .execute(db)
            .await?;
    }
    find(db, workspace, ids).await
}

/// The workspace's plain links to the destinations with these hashes, on all domains.
pub async fn reusable(
    db: &mut Connection,
    workspace: WorkspaceId,
    url_hashes: &[&[u8]],
) -> Result<Vec<Link>> {
    query(SELECT_LINKS)
        .sql("WHERE l.workspace_id = $1 AND l.url_hash IS NOT NULL AND l.url_hash IN ")
        .bind(workspace.0)
        .list(url_hashes.iter().copied())
        .all(db, read_link)
        .await
}

/// As [`reusable`], among these links only.
pub async fn reusable_among(
    db: &mut Connection,
    workspace: WorkspaceId,
    url_hashes: &[&[u8]],
    ids: &[i64],
) -> Result<Vec<Link>> {
    let select = query(SELECT_LINKS)
        .sql("WHERE l.workspace_id = $1 AND l.id IN ")
        .bind(workspace.0)
        .list(ids.iter().copied());
    select
        .sql(" AND l.url_hash IN ")
        .list(url_hashes.iter().copied())
        .all(db, read_link)
        .await
}

/// Makes transactions take turns that insert many slugs, or that reserve or use a folder of them.
/// In Postgres the former could deadlock, and the latter would not see each other.
pub async fn take_turn_at_slugs(db: &mut Connection) -> Result<()> {
    db.take_turn("slugs").await
}

/// The columns that hold a link's slug and content. Inserts and updates both write them.
fn content_columns(link: &Link) -> Result<Vec<Column>> {
    let content = &link.content;
    Ok(vec![
        column("slug", link.slug.as_str()),
        column("url", content.destination.as_str()),
        column("title", content.title.as_deref()),
        column("external_id", content.external_id.as_deref()),
        column("redirect_status", i64::from(content.redirect_status.code())),
        column("expires_at", content.expires_at),
        column("options", Value::json_unless_default(&content.options)?),
        // These repeat what other columns hold, so that queries can filter by them.
        column("starts_at", content.options.starts_at),
        column("max_clicks", content.options.max_clicks),
        column("search_text", search::searchable_text(link).as_str()),
    ])
}

/// Each link's new id, or `None` if the workspace already has a reusable link with its hash of the URL.
/// Their slugs must differ within each domain.
pub async fn insert(
    db: &mut Connection,
    links: &[(&Link, Option<&[u8]>)],
) -> Result<Vec<Option<LinkId>>> {
    let mut rows = Vec::new();
    for (link, url_hash) in links {
        let mut columns = content_columns(link)?;
        columns.extend([
            column("workspace_id", link.workspace.0),
            column("domain_id", link.domain.0),
            column("created_by", link.created_by.0),
            column("created_at", link.created_at),
            column("url_hash", *url_hash),
        ]);
        rows.push(columns);
    }
    let mut by_slug: HashMap<(i64, String), LinkId> = HashMap::new();
    for insert in inserts_by_name("links", rows) {
        let insert = insert.sql(" ON CONFLICT DO NOTHING RETURNING domain_id, slug, id");
        by_slug.extend(
            insert
                .all(db, |row| {
                    Ok((
                        (row.get("domain_id")?, row.get("slug")?),
                        LinkId(row.get("id")?),
                    ))
                })
                .await?,
        );
    }
    let ids = Vec::from_iter(
        links
            .iter()
            .map(|(link, _)| by_slug.get(&(link.domain.0, link.slug.clone())).copied()),
    );
    let made = Vec::from_iter(
        ids.iter()
            .zip(links)
            .filter_map(|(id, (link, _))| Some(((*id)?, *link))),
    );
    let counts = made
        .iter()
        .map(|(id, link)| [id.0.into(), link.workspace.0.into()])
        .collect();
    insert_rows(
        db,
        "INSERT INTO link_counts (link_id, workspace_id)",
        counts,
        "",
    )
    .await?;
    insert_tags(db, &made).await?;
    search_index::note_changes(db, made.into_iter().map(|(id, _)| id).collect()).await?;
    Ok(ids)
}

/// Stores the link's slug and content. From then on it is not reused.
pub async fn update(db: &mut Connection, link: &Link, now: jiff::Timestamp) -> Result<()> {
    let mut columns = content_columns(link)?;
    columns.extend([
        column("planned_expires_at", link.content.planned_expires_at),
        column("changed_at", now),
        column("uses", link.uses),
        column("fetched_card", Value::json(link.fetched_card.as_ref())?),
        column("is_blocked", link.is_blocked),
    ]);
    query("UPDATE links SET ")
        .assignments(columns)
        // `url` is still the old one here. Its hash is remembered for as long as it stays the same.
        .sql(", url_hash = NULL, former_url_hash = CASE WHEN url = ")
        .value(link.content.destination.as_str())
        .sql(" THEN COALESCE(former_url_hash, url_hash) END WHERE id = ")
        .value(link.id.0)
        .execute(db)
        .await?;
    query("DELETE FROM link_tags WHERE link_id = $1")
        .bind(link.id.0)
        .execute(db)
        .await?;
    search_index::note_changes(db, vec![link.id]).await?;
    insert_tags(db, &[(link.id, link)]).await
}

/// Stores what its destination's page gave, and its text for search. That is no edit, so the link can still be reused.
pub async fn update_fetched(db: &mut Connection, link: &Link) -> Result<()> {
    search_index::note_changes(db, vec![link.id]).await?;
    query("UPDATE links SET title = $2, search_text = $3, fetched_card = $4 WHERE id = $1")
        .bind(link.id.0)
        .bind(link.content.title.as_deref())
        .bind(search::searchable_text(link).as_str())
        .bind(Value::json(link.fetched_card.as_ref())?)
        .execute(db)
        .await
        .map(drop)
}

/// Stores the parts of a link that only an import gives it at the start.
pub async fn update_imported(db: &mut Connection, link: &Link) -> Result<()> {
    query("UPDATE links SET qr_style = $2, uses = $3, disabled_reason = $4, is_blocked = $5, import_note = $6 WHERE id = $1")
.bind(link.id.0).bind(Value::json_unless_default(&link.qr_style)?).bind(link.uses).bind(link.disabled_reason.as_deref()).bind(link.is_blocked).bind(link.import_note.as_deref()).execute(db).await.map(drop)
}

pub async fn set_qr_style(db: &mut Connection, link: LinkId, style: &QrStyle) -> Result<()> {
    query("UPDATE links SET qr_style = $2 WHERE id = $1")
        .bind(link.0)
        .bind(Value::json_unless_default(style)?)
        .execute(db)
        .await
        .map(drop)
}

/// Visits that a capped link had elsewhere.
pub async fn add_uses(db: &mut Connection, link: LinkId, uses: i64) -> Result<()> {
    query("UPDATE links SET uses = uses + $2 WHERE id = $1 AND max_clicks IS NOT NULL")
        .bind(link.0)
        .bind(uses)
        .execute(db)
        .await
        .map(drop)
}

async fn insert_tags(db: &mut Connection, links: &[(LinkId, &Link)]) -> Result<()> {
    let rows = links.iter().flat_map(|(id, link)| {
        (0_i64..).zip(&link.content.tags).map(|(position, name)| {
            [
                id.0.into(),
                link.workspace.0.into(),
                tags::key(name).as_str().into(),
                name.as_str().into(),
                position.into(),
            ]
        })
    });
    insert_rows(
        db,
        "INSERT INTO link_tags (link_id, workspace_id, tag_key, name, position)",
        rows.collect(),
        "",
    )
    .await
}

/// Deletes links, whose statistics must be erased already. Their slugs stay, leading nowhere.
/// Those of a disabled link go to no workspace, so that its owner cannot use them again.
pub async fn delete(db: &mut Connection, ids: &[LinkId]) -> crate::Result<()> {
    let list = || ids.iter().map(|id| id.0);
    search_index::note_changes(db, ids.to_vec()).await?;
    let disown = query(
        "UPDATE slugs SET workspace_id = 0 WHERE link_id IN (SELECT id FROM links WHERE disabled_reason IS NOT NULL AND id IN ",
    );
    disown.list(list()).sql(")").execute(db).await?;
    let delete = query("DELETE FROM links WHERE id IN ")
        .list(list())
        .sql(" RETURNING workspace_id, created_by");
    let (mut by_workspace, mut by_user) =
        (BTreeMap::<i64, i64>::new(), BTreeMap::<i64, i64>::new());
    for (workspace, user) in delete
        .all(db, |row| {
            Ok((row.get("workspace_id")?, row.get("created_by")?))
        })
        .await?
    {
        *by_workspace.entry(workspace).or_default() -= 1;
        *by_user.entry(user).or_default() -= 1;
    }
    for (workspace, change) in by_workspace {
        add_to_count(db, WorkspaceId(workspace), change).await?;
    }
    for (user, change) in by_user {
        quotas::add_links(db, user, change).await?;
    }
    Ok(())
}

pub async fn slugs_of(db: &mut Connection, ids: &[LinkId]) -> Result<HashMap<LinkId, String>> {
    let mut slugs = HashMap::new();
    for chunk in ids.chunks(MAX_ROWS) {
        let select =
            query("SELECT id, slug FROM links WHERE id IN ").list(chunk.iter().map(|id| id.0));
        slugs.extend(
            select
                .all(db, |row| Ok((LinkId(row.get("id")?), row.get("slug")?)))
                .await?,
        );
    }
    Ok(slugs)
}

/// Those of the hashes that links of the workspace have or had, each with its link's domain.
pub async fn url_hashes_in_use(
    db: &mut Connection,
    workspace: WorkspaceId,
    hashes: &[&[u8]],
) -> Result<Vec<(DomainId, Vec<u8>)>> {
    let mut found = Vec::new();
    for select in [
        "SELECT domain_id, url_hash AS hash FROM links WHERE workspace_id = $1 AND url_hash IS NOT NULL AND url_hash IN ",
        "SELECT domain_id, former_url_hash AS hash FROM links
         WHERE workspace_id = $1 AND former_url_hash IS NOT NULL AND former_url_hash IN ",
    ] {
        let select = query(select).bind(workspace.0).list(hashes.iter().copied());
        found.extend(
            select
                .all(db, |row| {
                    Ok((DomainId(row.get("domain_id")?), row.get("hash")?))
                })
                .await?,
        );
    }
    Ok(found)
}

/// Changes the workspace's number of links. Call it late in a transaction, since others wait for
/// the workspace's row. It refuses a workspace that has been deleted meanwhile.
pub async fn add_to_count(
    db: &mut Connection,
    workspace: WorkspaceId,
    change: i64,
) -> crate::Result<()> {
    let updated = query(
        "UPDATE workspaces SET link_count = link_count + $2 WHERE id = $1 AND NOT is_deleted",
    )
    .bind(workspace.0)
    .bind(change)
    .execute(db)
    .await?;
    if updated == 0 {
        return Err(crate::Error::not_found());
    }
    Ok(())
}
