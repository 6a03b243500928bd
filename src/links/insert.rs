//! Inserting validated drafts as new links, in one transaction.
//!
//! Simple links that conflict with nothing share multi-row statements. Every other link is inserted
//! on its own, inside a savepoint, so that refusing it does not undo the rest.

use std::collections::BTreeSet;

use super::claim::{self, Claim};
use super::draft::{Draft, Outcomes, SlugSource};
use super::quota::Quota;
use super::{batching, joining, loops};
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::links::{CreatedLink, Link, Options, Slug, slug};
use crate::model::site::{DomainId, Site};
use crate::model::webhook::Event;
use crate::store::links::LinkToInsert;
use crate::store::links::idempotency::RecordToInsert;
use crate::store::links::slugs::SlugToInsert;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, images, webhooks};

/// A draft with the slug that it tries in this transaction.
pub(super) struct Attempt {
    pub draft: Draft,
    pub slug: Slug,
    /// The link to insert. It has no id yet.
    pub link: Link,
    /// Whether the link can go into a multi-row insert: it needs no check against other links,
    /// and its slug was free.
    pub is_batchable: bool,
}

/// What became of one attempt.
pub(super) enum AttemptResult {
    Inserted(Link),
    /// The workspace already has this reusable link to the same URL.
    Reused(Link),
    Refused(Error),
    /// The generated code was taken, or the link to reuse has gone, so the draft must try again.
    Retry,
}

/// How the transaction ended.
enum TransactionResult {
    /// It was committed, with one result for each attempt, in order.
    Committed(Vec<AttemptResult>),
    /// It was rolled back, because a concurrent request used an idempotency key or the quota.
    RolledBack,
    /// It was rolled back, because another process took a slug or URL of a multi-row insert.
    LostRace,
}

/// Inserts the drafts in one transaction, and adds their results to `outcomes`. Returns the drafts
/// that need another try.
pub(super) async fn insert_all(
    duan: &Duan,
    actor: Actor,
    quota: &Quota,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    // Generating codes and advancing the ids may write, so both come before the transaction.
    let site = duan.site();
    let mut attempts = Vec::with_capacity(drafts.len());
    for draft in drafts {
        attempts.push(Attempt::new(duan, &site, actor, draft).await?);
    }
    duan.links.issuer.link_ids.advance_to_clock(duan).await?;

    let transaction = run_transaction(duan, &site, actor, quota, &mut attempts).await?;

    let mut drafts: Vec<Draft> = attempts.into_iter().map(|attempt| attempt.draft).collect();
    match transaction {
        TransactionResult::Committed(results) => Ok(record_outcomes(drafts, results, outcomes)),
        TransactionResult::RolledBack => Ok(drafts),
        TransactionResult::LostRace => {
            for draft in &mut drafts {
                draft.lost_race = true;
            }
            Ok(drafts)
        }
    }
}

impl Attempt {
    /// Builds the draft's link, with its custom slug or with the next candidate for its code.
    pub async fn new(duan: &Duan, site: &Site, actor: Actor, mut draft: Draft) -> Result<Self> {
        let slug = match &mut draft.slug_source {
            SlugSource::Custom(slug) => slug.clone(),
            SlugSource::Generated(search) => {
                let destination = &draft.content.destination;
                let issuer = &duan.links.issuer;
                issuer.next_candidate(duan, search, destination).await?
            }
        };
        let link = Link {
            slug: slug.as_str().to_owned(),
            aliases: draft.aliases.clone(),
            ..Link::new_unsaved(actor, &draft.domain, draft.content.clone(), duan.now())
        };
        // A destination on this site could make a loop, and a slug with a slash could lie beneath
        // a link that forwards its path.
        let leads_to_this_site = site.locate(link.content.destination.as_str()).is_some();
        let is_batchable = !draft.lost_race
            && draft.uniqueness.is_none()
            && !leads_to_this_site
            && link.aliases.is_empty()
            && link.content.campaign.is_none()
            && link.content.options == Options::default()
            && !link.slug.contains('/');
        Ok(Self {
            draft,
            slug,
            link,
            is_batchable,
        })
    }
}

/// Runs the write transaction. Every early return drops the connection, which rolls it back.
async fn run_transaction(
    duan: &Duan,
    site: &Site,
    actor: Actor,
    quota: &Quota,
    attempts: &mut [Attempt],
) -> Result<TransactionResult> {
    let mut db = duan.store.write().await?;
    if needs_slug_lock(attempts) {
        store::links::lock_slugs(&mut db).await?;
    }
    if is_any_already_created(&mut db, attempts).await? {
        return Ok(TransactionResult::RolledBack);
    }
    lock_domains(&mut db, attempts).await?;
    batching::exclude_conflicts(&mut db, attempts).await?;

    let mut changes = Changes::default();
    let Some(results) = insert_in_order(site, &mut db, attempts, &mut changes).await? else {
        return Ok(TransactionResult::LostRace);
    };
    let inserted_count = register_inserted(duan, &mut db, actor, attempts, &results).await?;
    if !quota.try_consume(&mut db, inserted_count).await? {
        return Ok(TransactionResult::RolledBack);
    }
    changes.commit(duan, db).await?;
    Ok(TransactionResult::Committed(results))
}

/// Only a single simple link without an idempotency key can do without the lock on all slugs: the
/// unique indexes are enough for it, and it cannot deadlock.
fn needs_slug_lock(attempts: &[Attempt]) -> bool {
    attempts.len() > 1
        || attempts
            .iter()
            .any(|attempt| attempt.draft.idempotency_record.is_some() || !attempt.is_batchable)
}

/// Whether a concurrent retry with the same idempotency key has created one of the links.
async fn is_any_already_created(db: &mut Connection, attempts: &[Attempt]) -> Result<bool> {
    let records: Vec<_> = attempts
        .iter()
        .filter_map(|attempt| attempt.draft.idempotency_record)
        .collect();
    let created =
        store::links::idempotency::find_created_links(db, records.iter().copied()).await?;
    Ok(records.iter().any(|record| created.contains_key(record)))
}

/// Keeps the links' domains from being deleted until the transaction ends, and fails if one is
/// gone already. The default domain cannot be deleted.
pub(super) async fn lock_domains(db: &mut Connection, attempts: &[Attempt]) -> Result<()> {
    let domains: BTreeSet<DomainId> = attempts.iter().map(|attempt| attempt.link.domain).collect();
    for domain in domains {
        if domain == DomainId::DEFAULT {
            continue;
        }
        let exists = store::site::domains::lock_against_deletion(db, domain).await?;
        if !exists {
            return Err(Error::not_found());
        }
    }
    Ok(())
}

/// Inserts the links, and returns a result for each. Returns `None` if a multi-row insert lost a
/// race, in which case the transaction must be rolled back.
async fn insert_in_order(
    site: &Site,
    db: &mut Connection,
    attempts: &[Attempt],
    changes: &mut Changes,
) -> Result<Option<Vec<AttemptResult>>> {
    // Only neighbours share a statement, so that ids follow the order of the requests.
    let groups: Vec<&[Attempt]> = attempts
        .chunk_by(|one, next| one.is_batchable && next.is_batchable)
        .collect();
    let mut results = Vec::with_capacity(attempts.len());
    for group in groups {
        if let [attempt] = group
            && !attempt.is_batchable
        {
            results.push(insert_in_savepoint(site, db, attempt, changes).await?);
            continue;
        }
        let Some(links) = insert_batch(db, group).await? else {
            return Ok(None);
        };
        let keys = group.iter().map(|attempt| attempt.slug.key());
        changes.created.extend(keys);
        results.extend(links.into_iter().map(AttemptResult::Inserted));
    }
    Ok(Some(results))
}

/// Inserts links and their slugs with multi-row statements. Returns `None` if another process has
/// taken one of their slugs or URLs meanwhile.
async fn insert_batch(db: &mut Connection, batch: &[Attempt]) -> Result<Option<Vec<Link>>> {
    let rows: Vec<_> = batch
        .iter()
        .map(|attempt| LinkToInsert {
            link: &attempt.link,
            url_hash: attempt.draft.url_hash.as_deref(),
        })
        .collect();
    let ids = store::links::insert(db, &rows).await?;

    let mut links = Vec::with_capacity(batch.len());
    for (attempt, id) in batch.iter().zip(ids) {
        let Some(id) = id else {
            return Ok(None);
        };
        links.push(Link {
            id,
            ..attempt.link.clone()
        });
    }

    let slugs: Vec<_> = batch
        .iter()
        .zip(&links)
        .map(|(attempt, link)| SlugToInsert {
            slug: &attempt.slug,
            link,
        })
        .collect();
    let were_slugs_free = store::links::slugs::insert_all(db, &slugs).await?;
    Ok(were_slugs_free.then_some(links))
}

/// Inserts one link, and undoes its writes if it is refused or must be retried.
pub(super) async fn insert_in_savepoint(
    site: &Site,
    db: &mut Connection,
    attempt: &Attempt,
    changes: &mut Changes,
) -> Result<AttemptResult> {
    db.begin_savepoint().await?;
    let result = match insert_one(site, db, attempt, changes).await {
        Ok(result) => result,
        Err(error) if error.is_refusal() => AttemptResult::Refused(error),
        Err(error) => return Err(error),
    };
    let keeps_changes = matches!(
        result,
        AttemptResult::Inserted(_) | AttemptResult::Reused(_)
    );
    db.end_savepoint(keeps_changes).await?;
    Ok(result)
}

/// Inserts one link with all checks against other links. Unless it returns a link, the caller must
/// undo its writes.
async fn insert_one(
    site: &Site,
    db: &mut Connection,
    attempt: &Attempt,
    changes: &mut Changes,
) -> Result<AttemptResult> {
    let Attempt { draft, slug, .. } = attempt;
    let mut link = attempt.link.clone();
    claim::normalize_aliases(&mut link, None)?;
    loops::check_no_loop(db, site, &link).await?;
    joining::admit(db, &link).await?;
    if let Some(uniqueness) = draft.uniqueness {
        uniqueness.check(db, &link).await?;
    }

    let url_hash = draft.url_hash.as_deref();
    let row = LinkToInsert {
        link: &link,
        url_hash,
    };
    let mut ids = store::links::insert(db, &[row]).await?;
    let Some(id) = ids.pop().flatten() else {
        // The unique index on URL hashes stopped the insert, so there is a link to reuse.
        let reusable = store::links::find_reusable(db, link.workspace, url_hash.as_slice()).await?;
        let existing = reusable
            .into_iter()
            .find(|other| other.domain == link.domain);
        return Ok(existing.map_or(AttemptResult::Retry, AttemptResult::Reused));
    };
    link.id = id;

    match claim::claim_slug(db, slug, &link).await? {
        Claim::New => changes.created.push(slug.key()),
        Claim::Regained => changes.changed.push(slug.key()),
        Claim::Taken => {
            return match draft.slug_source {
                SlugSource::Custom(_) => Err(claim::explain_taken(db, slug, &link).await?),
                SlugSource::Generated(_) => Ok(AttemptResult::Retry),
            };
        }
    }
    for alias in &link.aliases {
        claim::claim_alias(db, alias, &link).await?;
        changes.changed.push(slug::key(alias));
    }
    claim::check_can_forward_path(db, &link).await?;
    images::attach(db, id, link.content.options.image(), "preview.image").await?;
    Ok(AttemptResult::Inserted(link))
}

/// Stores the new links' idempotency records, queues their webhooks, and adds them to the
/// workspace's count. Returns how many new links there are.
pub(super) async fn register_inserted(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    attempts: &[Attempt],
    results: &[AttemptResult],
) -> Result<i64> {
    let mut ids = Vec::new();
    let mut records = Vec::new();
    for (attempt, result) in attempts.iter().zip(results) {
        if let AttemptResult::Inserted(link) = result {
            ids.push(link.id);
            if let Some(record) = attempt.draft.idempotency_record {
                records.push(RecordToInsert {
                    record,
                    link: link.id,
                });
            }
        }
    }
    let count = ids.len() as i64;
    store::links::idempotency::insert_records(db, &records).await?;
    webhooks::queue_link_events(duan, db, Some(actor.workspace), Event::Created, &ids).await?;
    store::links::add_to_workspace_count(db, actor.workspace, count).await?;
    Ok(count)
}

/// Adds the final results to `outcomes`, and returns the drafts that must be retried.
fn record_outcomes(
    drafts: Vec<Draft>,
    results: Vec<AttemptResult>,
    outcomes: &mut Outcomes,
) -> Vec<Draft> {
    let mut retries = Vec::new();
    for (draft, result) in drafts.into_iter().zip(results) {
        let outcome = match result {
            AttemptResult::Inserted(link) => Ok(CreatedLink {
                link,
                reused: false,
            }),
            AttemptResult::Reused(link) => Ok(CreatedLink { link, reused: true }),
            AttemptResult::Refused(refusal) => Err(refusal),
            AttemptResult::Retry => {
                retries.push(draft);
                continue;
            }
        };
        outcomes.insert(draft.index, outcome);
    }
    retries
}
