//! The slugs that lead to links, and those that deleted links have left behind.
//!
//! A slug's *key* is its text without letter case or trailing punctuation. Slugs that share a key
//! are *case variants* of each other. A slug that *claims* its key answers to any letter case, and
//! so can have no variants. Only slugs that need their exact case, such as base-62 codes, can.

use std::sync::Arc;

use super::read::read_redirect_status;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{Link, LinkId, Slug, SlugEntry, SlugOrigin, Target};
use crate::model::site::DomainId;
use crate::store::db::query::{Row, Value, insert_statements, query};
use crate::store::{Connection, Result};

/// The start of an insert, with the columns in the order of [`slug_values`].
const INSERT_SLUGS: &str = "
    INSERT INTO slugs (slug_key, domain_id, slug, claims_key, link_id, workspace_id, origin,
                       sequence_number, recyclable)";

/// Where a slug came from, and where it leads.
pub struct SlugRecord {
    pub origin: String,
    pub sequence_number: Option<u64>,
    pub link: Option<LinkId>,
}

/// Returns every slug of the domain that has this key, and where each leads.
pub async fn find_by_key(
    db: &mut Connection,
    domain: DomainId,
    key: &str,
) -> Result<Vec<SlugEntry>> {
    let entries = find_by_keys(db, &[key]).await?;
    Ok(entries
        .into_iter()
        .map(|found| found.entry)
        .filter(|entry| entry.domain == domain)
        .collect())
}

/// A stored slug, with the key under which it was found.
pub struct KeyedEntry {
    pub key: String,
    pub entry: SlugEntry,
}

/// Returns every slug of any domain that has one of these keys, each together with its key.
///
/// A link that was expired by hand is given the expiry 0, so that it stays expired even if the
/// clock is set back.
pub async fn find_by_keys(db: &mut Connection, keys: &[&str]) -> Result<Vec<KeyedEntry>> {
    select_by_keys(db, keys, "TRUE").await
}

/// Works like [`find_by_keys`] for visitors, to whom a link in the trash is a deleted one.
pub async fn find_for_visitors(db: &mut Connection, keys: &[&str]) -> Result<Vec<KeyedEntry>> {
    select_by_keys(db, keys, "l.trashed_at IS NULL").await
}

/// A slug leads nowhere unless its link `l` meets `link_condition`.
async fn select_by_keys(
    db: &mut Connection,
    keys: &[&str],
    link_condition: &str,
) -> Result<Vec<KeyedEntry>> {
    query(format!(
        "SELECT s.slug_key, s.domain_id, s.slug, s.claims_key, s.workspace_id, l.id AS link_id,
                l.url, l.redirect_status,
                CASE WHEN l.is_expired_manually THEN 0 ELSE l.expires_at END AS expires_at,
                l.options, l.uses, l.disabled_reason IS NOT NULL AS is_disabled
         FROM slugs s
         LEFT JOIN links l ON l.id = s.link_id AND {link_condition}
         WHERE s.slug_key IN "
    ))
    .list(keys.iter().copied())
    .all(db, |row| {
        Ok(KeyedEntry {
            key: row.get("slug_key")?,
            entry: read_entry(row)?,
        })
    })
    .await
}

/// Finds the slug with exactly this spelling, or else the one that has claimed its key.
pub async fn find_record(
    db: &mut Connection,
    domain: DomainId,
    key: &str,
    slug: &str,
) -> Result<Option<SlugRecord>> {
    query(
        "SELECT origin, sequence_number, link_id
         FROM slugs
         WHERE slug_key = $1 AND domain_id = $2 AND (slug = $3 OR claims_key)
         ORDER BY slug <> $3",
    )
    .bind(key)
    .bind(domain.0)
    .bind(slug)
    .optional(db, |row| {
        let sequence_number: Option<i64> = row.get("sequence_number")?;
        Ok(SlugRecord {
            origin: row.get("origin")?,
            sequence_number: sequence_number.map(|number| number as u64),
            link: row.get::<Option<i64>>("link_id")?.map(LinkId),
        })
    })
    .await
}

/// Finds a slug beneath `key/`, on the link's domain, that leads to a link or that another
/// workspace has left behind.
pub async fn find_beneath(db: &mut Connection, key: &str, link: &Link) -> Result<Option<String>> {
    // `0` is the character after the slash, so the range holds the keys that start with `key/`.
    query(
        "SELECT slug
         FROM slugs
         WHERE slug_key > $1 || '/' AND slug_key < $1 || '0'
           AND domain_id = $2
           AND (link_id IS NOT NULL OR workspace_id <> $3)
         LIMIT 1",
    )
    .bind(key)
    .bind(link.domain.0)
    .bind(link.workspace.0)
    .optional(db, |row| row.get("slug"))
    .await
}

/// Returns all slugs that lead to the link, sorted.
pub async fn of_link(db: &mut Connection, link: LinkId) -> Result<Vec<String>> {
    query("SELECT slug FROM slugs WHERE link_id = $1 ORDER BY slug")
        .bind(link.0)
        .all(db, |row| row.get("slug"))
        .await
}

/// Returns the keys of all slugs that lead to the links.
pub async fn keys_of(db: &mut Connection, links: &[LinkId]) -> Result<Vec<String>> {
    query("SELECT slug_key FROM slugs WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .all(db, |row| row.get("slug_key"))
        .await
}

/// Returns those of the links whose main slug was imported beside a case variant, and so needs its
/// exact case.
pub async fn links_with_case_variants(db: &mut Connection, links: &[Link]) -> Result<Vec<LinkId>> {
    query(
        "SELECT link_id
         FROM slugs s
         WHERE origin = 'imported' AND NOT claims_key
           AND slug = (SELECT slug FROM links WHERE id = s.link_id)
           AND link_id IN ",
    )
    .list(links.iter().map(|link| link.id.0))
    .all(db, |row| row.get("link_id").map(LinkId))
    .await
}

/// Gives the link a slug. Returns false if the slug exists, or if it has a case variant and either
/// of the two claims the key.
pub async fn insert(db: &mut Connection, slug: &Slug, link: &Link) -> Result<bool> {
    // `$4` is whether the new slug claims its key.
    let mut insert = query(INSERT_SLUGS).sql(
        " SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9
          WHERE NOT EXISTS (
              SELECT 1 FROM slugs WHERE slug_key = $1 AND domain_id = $2 AND (claims_key OR $4)
          )
          ON CONFLICT DO NOTHING",
    );
    for value in slug_values(slug, link) {
        insert = insert.bind(value);
    }
    let inserted = insert.execute(db).await?;
    Ok(inserted == 1)
}

/// A slug for [`insert_all`] to store, with the link that it leads to.
pub struct SlugToInsert<'a> {
    pub slug: &'a Slug,
    pub link: &'a Link,
}

/// Inserts slugs that the caller has found to have no conflicting case variant. Returns false if
/// any of them has been taken since.
pub async fn insert_all(db: &mut Connection, slugs: &[SlugToInsert<'_>]) -> Result<bool> {
    let rows = slugs
        .iter()
        .map(|new| slug_values(new.slug, new.link))
        .collect();
    let mut inserted = 0;
    for insert in insert_statements(INSERT_SLUGS, rows) {
        inserted += insert.sql(" ON CONFLICT DO NOTHING").execute(db).await?;
    }
    Ok(inserted == slugs.len() as u64)
}

/// Deletes a slug, provided that it still leads to `link` or to nothing.
pub async fn release(db: &mut Connection, key: &str, slug: &str, link: &Link) -> Result<()> {
    query(
        "DELETE FROM slugs
         WHERE slug_key = $1 AND domain_id = $2 AND slug = $3
           AND (link_id IS NULL OR link_id = $4)",
    )
    .bind(key)
    .bind(link.domain.0)
    .bind(slug)
    .bind(link.id.0)
    .execute(db)
    .await?;
    Ok(())
}

/// Takes a slug from its link. The slug then responds with 410 Gone, and stays with the workspace.
pub async fn detach(db: &mut Connection, link: LinkId, slug: &str) -> Result<()> {
    query("UPDATE slugs SET link_id = NULL WHERE link_id = $1 AND slug = $2")
        .bind(link.0)
        .bind(slug)
        .execute(db)
        .await?;
    Ok(())
}

/// Makes the link's temporary code permanent, so that it is never recycled for another link.
pub async fn make_permanent(db: &mut Connection, link: LinkId) -> Result<()> {
    query("UPDATE slugs SET recyclable = FALSE WHERE link_id = $1 AND recyclable")
        .bind(link.0)
        .execute(db)
        .await?;
    Ok(())
}

fn read_entry(row: &Row) -> Result<SlugEntry> {
    let target = match row.get("link_id")? {
        Some(id) => Some(read_target(row, LinkId(id))?),
        None => None,
    };
    Ok(SlugEntry {
        domain: DomainId(row.get("domain_id")?),
        slug: row.get::<String>("slug")?.into(),
        claims_key: row.get("claims_key")?,
        workspace: WorkspaceId(row.get("workspace_id")?),
        target,
    })
}

/// Reads what a redirect needs to know about the link that a slug leads to.
fn read_target(row: &Row, link: LinkId) -> Result<Target> {
    let url: String = row.get("url")?;
    Ok(Target {
        link,
        location: url.try_into().map_err(sqlx::Error::decode)?,
        status: read_redirect_status(row)?,
        expires_at: row.optional_time("expires_at")?,
        options: row.json("options")?.map(Arc::new),
        uses: row.get("uses")?,
        is_disabled: row.get("is_disabled")?,
    })
}

/// Returns a value for each column of [`INSERT_SLUGS`].
fn slug_values(slug: &Slug, link: &Link) -> [Value; 9] {
    let (origin, sequence_number, is_recyclable) = match slug.origin() {
        SlugOrigin::Custom => ("custom", None, false),
        SlugOrigin::Sequence {
            number,
            is_recyclable,
        } => ("sequence", Some(number as i64), is_recyclable),
        SlugOrigin::Imported => ("imported", None, false),
        SlugOrigin::Hash => ("hash", None, false),
        SlugOrigin::Random => ("random", None, false),
    };
    [
        slug.key().as_str().into(),
        link.domain.0.into(),
        slug.as_str().into(),
        slug.ignores_case().into(),
        link.id.0.into(),
        link.workspace.0.into(),
        origin.into(),
        sequence_number.into(),
        is_recyclable.into(),
    ]
}

/// A slug with its owner.
pub struct OwnedSlug {
    pub slug: String,
    pub claims_key: bool,
    pub workspace: WorkspaceId,
    /// Its link, which may be in the trash, or `None` if that was deleted.
    pub link: Option<LinkId>,
}

/// Returns the domain's slugs that have this key.
pub async fn find_owned(
    db: &mut Connection,
    domain: DomainId,
    key: &str,
) -> Result<Vec<OwnedSlug>> {
    query(
        "SELECT slug, claims_key, workspace_id, link_id FROM slugs
         WHERE slug_key = $1 AND domain_id = $2",
    )
    .bind(key)
    .bind(domain.0)
    .all(db, |row| {
        Ok(OwnedSlug {
            slug: row.get("slug")?,
            claims_key: row.get("claims_key")?,
            workspace: WorkspaceId(row.get("workspace_id")?),
            link: row.get::<Option<i64>>("link_id")?.map(LinkId),
        })
    })
    .await
}
