//! Inserting, updating and deleting links, together with their tags and the counts of links.
//!
//! A link with a `url_hash` is *reusable*: shortening the same URL again returns it instead of
//! creating another. An edit clears that hash.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::quotas;
use super::search_index::{self, SearchText};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::{Link, LinkId, search, tags};
use crate::model::qr_style::QrStyle;
use crate::model::site::DomainId;
use crate::store::db::query::{Column, Value, column, insert_rows, named_insert_statements, query};
use crate::store::{Connection, Result};
use crate::{Error, message};

/// A link together with the id of its row. A link that has just been inserted does not carry that
/// id itself yet.
struct StoredLink<'a> {
    id: LinkId,
    link: &'a Link,
}

/// A link for [`insert`] to store.
pub struct LinkToInsert<'a> {
    pub link: &'a Link,
    /// The hash of the link's URL, if the link is to be reusable.
    pub url_hash: Option<&'a [u8]>,
}

/// A slug within its domain, by which the rows that an insert returns are matched to their links.
#[derive(PartialEq, Eq, Hash)]
struct DomainSlug {
    domain: DomainId,
    slug: String,
}

/// The workspace and the user whose link counts include a link.
struct LinkOwners {
    workspace: WorkspaceId,
    creator: UserId,
}

/// Takes the advisory lock on slugs until the transaction ends.
///
/// Transactions that insert many slugs need it, or they could deadlock in Postgres. So do those
/// that reserve or use the slugs beneath a path (`folder/…`), or they would not see each other.
pub async fn lock_slugs(db: &mut Connection) -> Result<()> {
    db.advisory_lock("slugs").await
}

/// Inserts links. Their slugs must differ within each domain.
///
/// Returns each link's new id, or `None` if the workspace already has a reusable link with that
/// hash.
pub async fn insert(
    db: &mut Connection,
    links: &[LinkToInsert<'_>],
) -> Result<Vec<Option<LinkId>>> {
    let mut rows = Vec::new();
    let mut texts = Vec::new();
    for LinkToInsert { link, url_hash } in links {
        let text = search::searchable_text(link);
        rows.push(new_link_columns(link, &text, *url_hash)?);
        texts.push(text);
    }
    let ids_by_slug = insert_link_rows(db, rows).await?;

    let mut ids = Vec::with_capacity(links.len());
    let mut inserted = Vec::new();
    let mut to_index = Vec::new();
    for (LinkToInsert { link, .. }, text) in links.iter().zip(texts) {
        let slug = DomainSlug {
            domain: link.domain,
            slug: link.slug.clone(),
        };
        let id = ids_by_slug.get(&slug).copied();
        ids.push(id);
        if let Some(id) = id {
            inserted.push(StoredLink { id, link });
            to_index.push(SearchText { link: id, text });
        }
    }

    insert_click_counters(db, &inserted).await?;
    insert_tags(db, &inserted).await?;
    search_index::add_to_backlog(db, &to_index).await?;
    Ok(ids)
}

/// Stores an edit of the link's slug and content. From then on the link is not reusable.
pub async fn update(db: &mut Connection, link: &Link, now: Timestamp) -> Result<()> {
    let text = search::searchable_text(link);
    let mut columns = content_columns(link, &text)?;
    columns.extend([
        column("planned_expires_at", link.content.planned_expires_at),
        column("changed_at", now),
        column("uses", link.uses),
        column("fetched_card", Value::json(link.fetched_card.as_ref())?),
        column("is_blocked", link.is_blocked),
    ]);
    query("UPDATE links SET ")
        .assignments(columns)
        // In this expression `url` is still the old URL. Its hash is remembered for as long as the
        // URL stays the same, so that an import recognises the link after an edit.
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
    search_index::add_to_backlog(
        db,
        &[SearchText {
            link: link.id,
            text,
        }],
    )
    .await?;
    insert_tags(db, &[StoredLink { id: link.id, link }]).await
}

/// Stores the title and preview card that were fetched from the link's destination, and renews its
/// search text. That is no edit, so the link stays reusable.
pub async fn update_fetched(
    db: &mut Connection,
    link: &Link,
    fetched_title: Option<&str>,
) -> Result<()> {
    query("UPDATE links SET title = $2, fetched_card = $3, fetched_title = $4 WHERE id = $1")
        .bind(link.id.0)
        .bind(link.content.title.as_deref())
        .bind(Value::json(link.fetched_card.as_ref())?)
        .bind(fetched_title)
        .execute(db)
        .await?;
    renew_search_text(db, link).await
}

pub async fn renew_search_text(db: &mut Connection, link: &Link) -> Result<()> {
    let text = search::searchable_text(link);
    query("UPDATE links SET search_text = $2 WHERE id = $1")
        .bind(link.id.0)
        .bind(text.as_str())
        .execute(db)
        .await?;
    search_index::add_to_backlog(
        db,
        &[SearchText {
            link: link.id,
            text,
        }],
    )
    .await
}

/// Returns the title that the link last got from a fetch, whether or not it still has that.
pub async fn fetched_title(db: &mut Connection, link: LinkId) -> Result<Option<String>> {
    query("SELECT fetched_title FROM links WHERE id = $1")
        .bind(link.0)
        .one(db, |row| row.get("fetched_title"))
        .await
}

/// Stores the fields that [`insert`] leaves out, because only an imported link starts with them.
pub async fn update_imported(db: &mut Connection, link: &Link) -> Result<()> {
    query(
        "UPDATE links
         SET qr_style = $2, uses = $3, disabled_reason = $4, is_blocked = $5, import_note = $6,
             planned_expires_at = $7, is_expired_manually = $8
         WHERE id = $1",
    )
    .bind(link.id.0)
    .bind(Value::json_unless_default(&link.qr_style)?)
    .bind(link.uses)
    .bind(link.disabled_reason.as_deref())
    .bind(link.is_blocked)
    .bind(link.import_note.as_deref())
    .bind(link.content.planned_expires_at)
    .bind(link.is_expired_manually)
    .execute(db)
    .await?;
    Ok(())
}

/// Stores how the link's QR code is drawn. With `None`, it has its workspace's style.
pub async fn set_qr_style(
    db: &mut Connection,
    link: LinkId,
    style: Option<&QrStyle>,
) -> Result<()> {
    query("UPDATE links SET qr_style = $2 WHERE id = $1")
        .bind(link.0)
        .bind(Value::json(style)?)
        .execute(db)
        .await?;
    Ok(())
}

/// Gives a link the style that another has of its own, if any.
pub async fn copy_qr_style(db: &mut Connection, from: LinkId, to: LinkId) -> Result<()> {
    query("UPDATE links SET qr_style = (SELECT qr_style FROM links WHERE id = $1) WHERE id = $2")
        .bind(from.0)
        .bind(to.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Counts imported visits against the link's click cap, if it has one.
pub async fn add_imported_uses(db: &mut Connection, link: LinkId, uses: i64) -> Result<()> {
    query("UPDATE links SET uses = uses + $2 WHERE id = $1 AND max_clicks IS NOT NULL")
        .bind(link.0)
        .bind(uses)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes links, whose statistics must be erased already. Their slugs stay, leading nowhere.
pub async fn delete(db: &mut Connection, ids: &[LinkId]) -> crate::Result<()> {
    search_index::add_deleted_to_backlog(db, ids).await?;
    disown_slugs_of_disabled_links(db, ids).await?;
    let deleted = query("DELETE FROM links WHERE id IN ")
        .list(ids.iter().map(|id| id.0))
        .sql(" RETURNING workspace_id, created_by")
        .all(db, |row| {
            Ok(LinkOwners {
                workspace: WorkspaceId(row.get("workspace_id")?),
                creator: UserId(row.get("created_by")?),
            })
        })
        .await?;
    subtract_from_link_counts(db, &deleted).await
}

/// Changes the workspace's number of links, and fails if the workspace has been deleted meanwhile.
///
/// Call it late in a transaction, since it locks the workspace's row, for which others then wait.
pub async fn add_to_workspace_count(
    db: &mut Connection,
    workspace: WorkspaceId,
    change: i64,
) -> crate::Result<()> {
    let updated = query(
        "UPDATE workspaces
         SET link_count = link_count + $2
         WHERE id = $1 AND NOT is_deleted",
    )
    .bind(workspace.0)
    .bind(change)
    .execute(db)
    .await?;
    if updated == 0 {
        return Err(Error::invalid("workspace", message!("workspace-unknown")));
    }
    Ok(())
}

/// Returns the columns that hold a link's slug and content. Inserts and updates both write them.
fn content_columns(link: &Link, search_text: &str) -> Result<Vec<Column>> {
    let content = &link.content;
    Ok(vec![
        column("slug", link.slug.as_str()),
        column("url", content.destination.as_str()),
        column("title", content.title.as_deref()),
        column("notes", content.notes.as_deref()),
        column("is_archived", content.is_archived),
        column("external_id", content.external_id.as_deref()),
        column("campaign_id", content.campaign.map(|campaign| campaign.0)),
        column("redirect_status", i64::from(content.redirect_status.code())),
        column("expires_at", content.expires_at),
        column("options", Value::json_unless_default(&content.options)?),
        // These repeat what other columns hold, so that queries can filter by them.
        column("starts_at", content.options.starts_at),
        column("max_clicks", content.options.max_clicks),
        column("search_text", search_text),
    ])
}

fn new_link_columns(
    link: &Link,
    search_text: &str,
    url_hash: Option<&[u8]>,
) -> Result<Vec<Column>> {
    let mut columns = content_columns(link, search_text)?;
    columns.extend([
        column("workspace_id", link.workspace.0),
        column("domain_id", link.domain.0),
        column("created_by", link.created_by.0),
        column("created_at", link.created_at),
        column("url_hash", url_hash),
    ]);
    Ok(columns)
}

/// Inserts rows into `links`, and returns the ids of those that met no conflict.
async fn insert_link_rows(
    db: &mut Connection,
    rows: Vec<Vec<Column>>,
) -> Result<HashMap<DomainSlug, LinkId>> {
    let mut ids = HashMap::new();
    for insert in named_insert_statements("links", rows) {
        let entries = insert
            .sql(" ON CONFLICT DO NOTHING RETURNING domain_id, slug, id")
            .all(db, |row| {
                let slug = DomainSlug {
                    domain: DomainId(row.get("domain_id")?),
                    slug: row.get("slug")?,
                };
                Ok((slug, LinkId(row.get("id")?)))
            })
            .await?;
        ids.extend(entries);
    }
    Ok(ids)
}

/// Gives each new link the row that holds its click totals.
async fn insert_click_counters(db: &mut Connection, links: &[StoredLink<'_>]) -> Result<()> {
    let rows = links
        .iter()
        .map(|StoredLink { id, link }| {
            let has_cap = link.content.options.max_clicks.is_some();
            [id.0.into(), link.workspace.0.into(), has_cap.into()]
        })
        .collect();
    let insert = "INSERT INTO link_counts (link_id, workspace_id, has_had_cap)";
    insert_rows(db, insert, rows, "").await
}

async fn insert_tags(db: &mut Connection, links: &[StoredLink<'_>]) -> Result<()> {
    let mut rows = Vec::new();
    for StoredLink { id, link } in links {
        for (position, name) in (0_i64..).zip(&link.content.tags) {
            rows.push([
                id.0.into(),
                link.workspace.0.into(),
                tags::key(name).as_str().into(),
                name.as_str().into(),
                position.into(),
            ]);
        }
    }
    let insert = "INSERT INTO link_tags (link_id, workspace_id, tag_key, name, position)";
    insert_rows(db, insert, rows, "").await
}

/// Gives the slugs of those links that an admin has disabled to no workspace (id 0), so that their
/// owner cannot use them again once the links are deleted.
async fn disown_slugs_of_disabled_links(db: &mut Connection, ids: &[LinkId]) -> Result<()> {
    query(
        "UPDATE slugs
         SET workspace_id = 0
         WHERE link_id IN (SELECT id FROM links WHERE disabled_reason IS NOT NULL AND id IN ",
    )
    .list(ids.iter().map(|id| id.0))
    .sql(")")
    .execute(db)
    .await?;
    Ok(())
}

/// Takes deleted links off the counts of their workspaces and creators. The rows are updated in
/// order of id, so that two transactions cannot deadlock.
async fn subtract_from_link_counts(
    db: &mut Connection,
    deleted: &[LinkOwners],
) -> crate::Result<()> {
    let mut by_workspace: BTreeMap<WorkspaceId, i64> = BTreeMap::new();
    let mut by_creator: BTreeMap<UserId, i64> = BTreeMap::new();
    for owners in deleted {
        *by_workspace.entry(owners.workspace).or_default() += 1;
        *by_creator.entry(owners.creator).or_default() += 1;
    }
    for (workspace, count) in by_workspace {
        add_to_workspace_count(db, workspace, -count).await?;
    }
    for (creator, count) in by_creator {
        quotas::add_to_link_count(db, creator, -count).await?;
    }
    Ok(())
}
