//! Importing links that already exist elsewhere, with their slugs exactly as they are.
//!
//! A batch of rows is imported in one transaction, in three steps:
//!
//! 1. [`codes`] generates a code for each row that has no slug.
//! 2. [`planning`] decides whether each row is a new link, an existing one, or refused.
//! 3. [`storing`] writes that plan. A dry run leaves this step out.
//!
//! Importing the same rows again creates no further links.

mod codes;
mod dry_run;
mod planning;
mod slugs;
mod storing;

pub use dry_run::DryRun;

use std::collections::{HashMap, HashSet};

use self::slugs::{KnownSlug, SlugKey};
use super::quota::{Allowance, Quota};
use crate::cache::Changes;
use crate::i18n::Message;
use crate::model::accounts::Actor;
use crate::model::clicks::Counts;
use crate::model::links::{Link, LinkId, Slug, UrlKey};
use crate::model::secret;
use crate::{Duan, Error, Result, store};

/// The id that stands for a link which is only planned, in this batch or in a dry run.
const PLANNED_LINK_ID: LinkId = LinkId(0);
/// A batch is tried again only if a generated code is taken, or another process gets in the way.
const MAX_ATTEMPTS: usize = 20;

/// One row of an import.
pub struct ImportedLink {
    /// The link, with the click totals that its source gives. An empty slug gets a generated code.
    pub link: Link,
    /// Messages for the user on what the import changes or leaves out.
    pub notes: Vec<Message>,
    /// Whether the slug must match only in its own letter case, because a case variant of it
    /// matches in any case. That holds even if this row comes before that variant.
    pub is_case_variant: bool,
    /// Whether the row comes from this database's own export, so that an existing link already has
    /// its clicks.
    pub was_counted_here: bool,
}

/// What became of a row that was not refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportOutcome {
    Created,
    /// The link existed already. It may still have gained aliases or clicks.
    Unchanged,
}

/// One attempt at importing a batch, within one transaction.
struct ImportBatch<'a> {
    duan: &'a Duan,
    actor: Actor,
    /// The stored and planned slugs that share a key with any slug of the batch.
    known_slugs: HashMap<SlugKey, Vec<KnownSlug>>,
    /// The URL hashes of the rows without a slug that are stored or planned.
    known_urls: HashSet<UrlKey>,
    /// What is left of the actor's quota, or `None` if there is no limit.
    allowance: Option<Allowance>,
    dry_run: Option<&'a mut DryRun>,
    plan: Plan,
}

/// The writes that a batch needs.
#[derive(Default)]
struct Plan {
    new_links: Vec<PlannedLink>,
    /// Stored links that gain aliases.
    extended_links: Vec<ExtendedLink>,
    /// The source's click totals for links that existed already.
    source_totals: Vec<SourceTotals>,
    /// The links among `source_totals` that have a click limit in their source.
    capped_links: Vec<LinkId>,
    /// Slugs of the workspace's deleted links that are used again.
    revived_slugs: Vec<RevivedSlug>,
    /// The slug keys that caches must be told about.
    changes: Changes,
}

struct PlannedLink {
    link: Link,
    url_hash: Option<Vec<u8>>,
    slugs: Vec<Slug>,
}

struct ExtendedLink {
    link: Link,
    new_aliases: Vec<Slug>,
}

struct SourceTotals {
    link: LinkId,
    counts: Counts,
}

struct RevivedSlug {
    slug: String,
    /// The link that gets the slug.
    link: Link,
}

/// Imports a batch of rows, and returns an outcome for each, in order. It also updates each row's
/// notes. With a `dry_run`, nothing is written.
pub async fn import_batch(
    duan: &Duan,
    actor: Actor,
    rows: &mut [ImportedLink],
    mut dry_run: Option<&mut DryRun>,
) -> Result<Vec<Result<ImportOutcome>>> {
    let is_dry_run = dry_run.is_some();
    let original_notes: Vec<_> = rows.iter().map(|row| row.notes.clone()).collect();
    let url_hashes: Vec<_> = rows.iter().map(|row| url_hash(&row.link)).collect();
    if !is_dry_run {
        duan.links.issuer.link_ids.advance_to_clock(duan).await?;
    }

    for earlier_attempts in 0..MAX_ATTEMPTS {
        for (row, notes) in rows.iter_mut().zip(&original_notes) {
            row.notes.clone_from(notes);
        }
        let quota = Quota::for_actor(duan, actor);
        let mut batch = ImportBatch {
            duan,
            actor,
            known_slugs: HashMap::new(),
            known_urls: load_known_urls(duan, actor, &url_hashes).await?,
            allowance: quota.load_allowance(duan).await?,
            dry_run: dry_run.as_deref_mut(),
            plan: Plan::default(),
        };
        let codes = batch
            .generate_codes(rows, &url_hashes, earlier_attempts)
            .await?;

        if is_dry_run {
            let mut db = duan.store.read().await?;
            return batch.plan_rows(&mut db, rows, &url_hashes, codes).await;
        }
        let mut db = duan.store.write().await?;
        store::links::lock_slugs(&mut db).await?;
        let outcomes = batch.plan_rows(&mut db, rows, &url_hashes, codes).await?;
        let is_committed = batch.try_commit(db, &quota).await?;
        if is_committed {
            return Ok(outcomes);
        }
    }
    Err(Error::busy())
}

/// Returns the hash by which a row without a slug is recognised when it is imported again, or
/// `None` for a row that has a slug.
///
/// For a row with nothing but a URL, the hash is the same as that of a reusable link to the URL.
fn url_hash(link: &Link) -> Option<Vec<u8>> {
    if !link.slug.is_empty() {
        return None;
    }
    let content = &link.content;
    let url = content.destination.as_str();
    if content.is_plain() && link.aliases.is_empty() && link.disabled_reason.is_none() {
        return Some(secret::sha256(url));
    }
    let details = serde_json::json!([
        content.title,
        content.tags,
        content.external_id,
        content.expires_at,
        link.aliases
    ]);
    Some(secret::sha256(format!("{url} {details}")))
}

/// Finds those of the hashes that the workspace's links have or had.
async fn load_known_urls(
    duan: &Duan,
    actor: Actor,
    url_hashes: &[Option<Vec<u8>>],
) -> Result<HashSet<UrlKey>> {
    let wanted: Vec<&[u8]> = url_hashes.iter().flatten().map(Vec::as_slice).collect();
    let mut db = duan.store.read().await?;
    let in_use = store::links::url_hashes_in_use(&mut db, actor.workspace, &wanted).await?;
    Ok(in_use.into_iter().collect())
}
