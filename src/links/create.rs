//! Creating links, one or many at a time.
//!
//! Each request is validated into a [`Draft`]. A draft needs no new link if its idempotency key
//! has created one already, or if the workspace has a reusable link to the same URL. The other
//! drafts are inserted, and retried until each has an outcome.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::defaults::Defaults;
use super::draft::{Draft, NewLink, Outcomes};
use super::insert::insert_all;
use super::quota::Quota;
use super::reuse;
use crate::accounts::workspaces;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::{CreatedLink, Link, LinkId, UrlKey};
use crate::model::site::Site;
use crate::{Duan, Error, Result, store};

/// A call of [`create`] that waits to share a transaction with concurrent calls.
pub(super) struct QueuedCreation {
    actor: Actor,
    request: NewLink,
}

/// The queued requests of one actor.
struct ActorRequests {
    actor: Actor,
    /// The position in the queue of each of `requests`.
    indexes: Vec<usize>,
    requests: Vec<Result<NewLink>>,
}

/// The drafts that go into one workspace.
struct WorkspaceDrafts {
    /// The user, with the role that they have in that workspace.
    actor: Actor,
    defaults: Defaults,
    drafts: Vec<Draft>,
}

/// Creates one link. Concurrent requests of the same actor share a transaction.
pub async fn create(duan: &Arc<Duan>, actor: Actor, request: NewLink) -> Result<CreatedLink> {
    actor.check_editor()?;
    // Hashing a password is slow and would hold up the queue, so such a request runs on its own.
    if request.patch.password.is_some() {
        let mut outcomes = create_many(duan, actor, vec![Ok(request)]).await?;
        return outcomes
            .pop()
            .unwrap_or_else(|| Err(Error::internal("a creation had no outcome")));
    }
    let queued = QueuedCreation { actor, request };
    duan.links
        .creations
        .run(queued, duan, create_queued)
        .await?
}

/// Creates many links, and returns an outcome for each request, in order.
///
/// A request that is refused, or that is passed in as an error, does not stop the others.
pub async fn create_many(
    duan: &Duan,
    actor: Actor,
    requests: Vec<Result<NewLink>>,
) -> Result<Vec<Result<CreatedLink>>> {
    actor.check_editor()?;
    let site = duan.site();
    let wants_title: Vec<bool> = requests
        .iter()
        .map(|request| request.as_ref().is_ok_and(|request| request.fetch_title))
        .collect();

    let mut outcomes = Outcomes::new();
    let mut by_workspace = BTreeMap::new();
    for (index, request) in requests.into_iter().enumerate() {
        let added = match request {
            Ok(request) => add_draft(duan, &site, actor, index, request, &mut by_workspace).await,
            Err(error) => Err(error),
        };
        if let Err(error) = added {
            outcomes.insert(index, Err(error));
        }
    }
    for WorkspaceDrafts { actor, drafts, .. } in by_workspace.into_values() {
        let indexes: Vec<usize> = drafts.iter().map(|draft| draft.index).collect();
        match store_drafts(duan, actor, drafts, &mut outcomes).await {
            // The workspace has just been deleted. The links for other workspaces are stored all the same.
            Err(refusal) if refusal.is_refusal() => {
                for index in indexes {
                    outcomes
                        .entry(index)
                        .or_insert_with(|| Err(refusal.clone()));
                }
            }
            outcome => outcome?,
        }
    }

    for (outcome, wants_title) in outcomes.values().zip(wants_title) {
        if let Ok(created) = outcome
            && wants_title
            && created.link.fetched_card.is_none()
        {
            duan.links.fetches.push(&created.link);
        }
    }
    Ok(outcomes.into_values().collect())
}

/// Runs the queued creations, one actor at a time, and returns their outcomes in queue order.
async fn create_queued(
    duan: Arc<Duan>,
    queue: Vec<QueuedCreation>,
) -> Result<Vec<Result<CreatedLink>>> {
    let queue_length = queue.len();
    let mut outcomes = Outcomes::new();
    for group in group_by_actor(queue) {
        match create_many(&duan, group.actor, group.requests).await {
            Ok(results) => outcomes.extend(group.indexes.into_iter().zip(results)),
            // The remaining actors fail too: they would only wait as long again for the same error.
            Err(error @ Error::Unavailable { .. }) => {
                for index in 0..queue_length {
                    outcomes.entry(index).or_insert_with(|| Err(error.clone()));
                }
                break;
            }
            Err(error) => {
                for index in group.indexes {
                    outcomes.insert(index, Err(error.clone()));
                }
            }
        }
    }
    Ok(outcomes.into_values().collect())
}

/// Groups the requests by actor, in the order of each actor's first request.
fn group_by_actor(queue: Vec<QueuedCreation>) -> Vec<ActorRequests> {
    let mut groups: Vec<ActorRequests> = Vec::new();
    for (index, QueuedCreation { actor, request }) in queue.into_iter().enumerate() {
        match groups.iter_mut().find(|group| group.actor == actor) {
            Some(group) => {
                group.indexes.push(index);
                group.requests.push(Ok(request));
            }
            None => groups.push(ActorRequests {
                actor,
                indexes: vec![index],
                requests: vec![Ok(request)],
            }),
        }
    }
    groups
}

/// Authorizes and validates a request, and adds its draft to those of its workspace.
async fn add_draft(
    duan: &Duan,
    site: &Site,
    actor: Actor,
    index: usize,
    request: NewLink,
    by_workspace: &mut BTreeMap<WorkspaceId, WorkspaceDrafts>,
) -> Result<()> {
    let workspace = request.workspace.unwrap_or(actor.workspace);
    let group = match by_workspace.entry(workspace) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let actor = workspaces::enter_from_input(duan, actor, workspace).await?;
            actor.check_editor()?;
            entry.insert(WorkspaceDrafts {
                actor,
                defaults: Defaults::load(duan, site, workspace).await?,
                drafts: Vec::new(),
            })
        }
    };
    let draft = Draft::validate(duan, site, workspace, &group.defaults, index, request).await?;
    group.drafts.push(draft);
    Ok(())
}

/// Gives each of a workspace's drafts an outcome, in as many transactions as that takes.
async fn store_drafts(
    duan: &Duan,
    actor: Actor,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<()> {
    let drafts = resolve_already_created(duan, actor, drafts, outcomes).await?;
    let mut pending = resolve_reusable(duan, actor, drafts, outcomes).await?;
    while !pending.is_empty() {
        let quota = Quota::for_actor(duan, actor);
        let allowed_count = match quota.load_allowance(duan).await? {
            None => pending.len(),
            Some(allowance) if allowance.remaining > 0 => {
                pending.len().min(allowance.remaining as usize)
            }
            Some(allowance) => {
                for draft in &pending {
                    outcomes.insert(draft.index, Err(allowance.refusal.clone()));
                }
                break;
            }
        };
        // Drafts beyond the quota wait for the next pass, since some of those before them may be
        // refused or reuse a link, and so leave room.
        let mut deferred = pending.split_off(allowed_count);
        // A concurrent retry waits too, and then gets the link that the first request created.
        deferred.extend(extract_concurrent_retries(&mut pending));

        let retries = insert_all(duan, actor, &quota, pending, outcomes).await?;
        pending = resolve_already_created(duan, actor, retries, outcomes).await?;
        let deferred = resolve_already_created(duan, actor, deferred, outcomes).await?;
        pending.extend(resolve_reusable(duan, actor, deferred, outcomes).await?);
    }
    Ok(())
}

/// Removes and returns the drafts that have the same idempotency record as an earlier draft.
fn extract_concurrent_retries(drafts: &mut Vec<Draft>) -> Vec<Draft> {
    let mut seen = HashSet::new();
    let is_retry = |draft: &mut Draft| match draft.idempotency_record {
        Some(record) => !seen.insert(record),
        None => false,
    };
    drafts.extract_if(.., is_retry).collect()
}

/// Finishes the drafts whose idempotency key has created a link already, and returns the others.
///
/// That happens when an interrupted request is sent again, or a retry runs concurrently.
async fn resolve_already_created(
    duan: &Duan,
    actor: Actor,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let records: Vec<_> = drafts
        .iter()
        .filter_map(|draft| draft.idempotency_record)
        .collect();
    if records.is_empty() {
        return Ok(drafts);
    }
    let mut db = duan.store.read().await?;
    let id_by_record =
        store::links::idempotency::find_created_links(&mut db, records.into_iter()).await?;
    let ids: Vec<LinkId> = id_by_record.values().copied().collect();
    let links = store::links::find(&mut db, actor.workspace, &ids).await?;

    let mut unresolved = Vec::new();
    for draft in drafts {
        let record = draft.idempotency_record;
        let Some(id) = record.and_then(|record| id_by_record.get(&record)) else {
            unresolved.push(draft);
            continue;
        };
        let outcome = match links.iter().find(|link| link.id == *id) {
            Some(link) => Ok(CreatedLink {
                link: link.clone(),
                reused: false,
            }),
            // The link has been deleted or moved since.
            None => Err(Error::not_found()),
        };
        outcomes.insert(draft.index, outcome);
    }
    Ok(unresolved)
}

/// Finishes the drafts that can reuse an existing link to their URL, and returns the others.
///
/// This only saves generating a code and taking the write lock. If two requests race, the unique
/// index on URL hashes decides.
async fn resolve_reusable(
    duan: &Duan,
    actor: Actor,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let wanted: Vec<UrlKey> = drafts.iter().filter_map(Draft::url_key).collect();
    if wanted.is_empty() {
        return Ok(drafts);
    }
    let links = reuse::find_reusable(duan, actor.workspace, &wanted).await?;
    let by_key: HashMap<UrlKey, &Link> = links
        .iter()
        .map(|link| (UrlKey::from_link(link), link))
        .collect();

    let mut unresolved = Vec::new();
    for draft in drafts {
        if let Some(&link) = draft.url_key().and_then(|key| by_key.get(&key)) {
            let created = CreatedLink {
                link: link.clone(),
                reused: true,
            };
            outcomes.insert(draft.index, Ok(created));
        } else {
            unresolved.push(draft);
        }
    }
    Ok(unresolved)
}
