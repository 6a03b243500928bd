//! Creating links, one or many at a time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::LinkPatch;
use super::insert::insert_all;
use super::issuing::CodeOrder;
use super::quota::Quota;
use crate::accounts::workspaces;
use crate::codes::{CodeRequest, Lifetime};
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::{Created, Destination, IdempotencyRecord, Link, LinkContent, Slug};
use crate::model::secret;
use crate::model::site::{Domain, Site};
use crate::{Duan, Error, Result, message, store};

/// What a user asks for, not yet checked.
#[derive(Clone, Debug, Default)]
pub struct NewLink {
    pub url: String,
    /// A host. `None` is the default domain.
    pub domain: Option<String>,
    /// `None` is the actor's.
    pub workspace: Option<WorkspaceId>,
    pub slug: Option<String>,
    pub code: CodeRequest,
    pub aliases: Vec<String>,
    pub patch: LinkPatch,
    pub fetch_title: bool,
    /// Make a new link even if the workspace has a plain one to this URL.
    pub separate: bool,
    pub receipt: Option<IdempotencyRecord>,
}

/// A checked request that has no answer yet.
pub(super) struct Draft {
    /// Its place among the requests.
    pub index: usize,
    pub content: LinkContent,
    pub domain: Arc<Domain>,
    pub naming: Naming,
    pub aliases: Vec<String>,
    /// Set if the request is plain, and so shares its link with others for the same URL.
    pub url_hash: Option<Vec<u8>>,
    /// It was in a run that met another process's link, so it is now inserted alone.
    pub has_raced: bool,
    pub receipt: Option<IdempotencyRecord>,
}

pub(super) enum Naming {
    Custom(Slug),
    Generated(CodeOrder),
}

/// Requests that come at the same time share a transaction.
pub async fn create(duan: &Arc<Duan>, actor: Actor, request: NewLink) -> Result<Created> {
    actor.check_editor()?;
    // Hashing a password would hold up the others.
    if request.patch.password.is_none() {
        return duan
            .links
            .creations
            .run((actor, request), duan, create_for_each)
            .await?;
    }
    let mut outcomes = create_many(duan, actor, vec![Ok(request)]).await?;
    outcomes
        .pop()
        .unwrap_or_else(|| Err(Error::internal("a creation had no outcome")))
}

async fn create_for_each(
    duan: Arc<Duan>,
    requests: Vec<(Actor, NewLink)>,
) -> Result<Vec<Result<Created>>> {
    let (mut requests, mut outcomes) =
        (Vec::from_iter(requests.into_iter().enumerate()), Vec::new());
    while let Some(&(_, (actor, _))) = requests.first() {
        let own = requests.extract_if(.., |(_, (asker, _))| *asker == actor);
        let (places, own): (Vec<usize>, _) = own
            .map(|(place, (_, request))| (place, Ok(request)))
            .unzip();
        match create_many(&duan, actor, own).await {
            Ok(made) => outcomes.extend(places.into_iter().zip(made)),
            // The others would only wait as long again for the same answer.
            Err(fault) => {
                let failed = places
                    .into_iter()
                    .chain(requests.drain(..).map(|(place, _)| place));
                outcomes.extend(failed.map(|place| (place, Err(fault.clone()))));
            }
        }
    }
    outcomes.sort_by_key(|(place, _)| *place);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

/// Answers each request in order. One that is refused, or came as an error, stops no other.
pub async fn create_many(
    duan: &Duan,
    actor: Actor,
    requests: Vec<Result<NewLink>>,
) -> Result<Vec<Result<Created>>> {
    actor.check_editor()?;
    let (mut outcomes, site) = (Vec::with_capacity(requests.len()), duan.site());
    let mut by_workspace: BTreeMap<WorkspaceId, (Actor, Vec<Draft>)> = BTreeMap::new();
    let wants_title: Vec<bool> = requests
        .iter()
        .map(|request| request.as_ref().is_ok_and(|request| request.fetch_title))
        .collect();
    for (index, request) in requests.into_iter().enumerate() {
        let checked = async {
            let request = request?;
            let workspace = request.workspace.unwrap_or(actor.workspace);
            let actor = match by_workspace.get(&workspace) {
                Some((actor, _)) => *actor,
                None => workspaces::enter_named(duan, actor, workspace).await?,
            };
            actor.check_editor()?;
            Ok((actor, check(duan, &site, workspace, index, request).await?))
        };
        match checked.await {
            Ok((actor, draft)) => by_workspace
                .entry(actor.workspace)
                .or_insert((actor, Vec::new()))
                .1
                .push(draft),
            Err(refusal) => outcomes.push((index, Err(refusal))),
        }
    }
    for (actor, drafts) in by_workspace.into_values() {
        store_drafts(duan, actor, drafts, &mut outcomes).await?;
    }
    outcomes.sort_by_key(|(index, _)| *index);
    for (_, outcome) in outcomes.iter().filter(|(index, _)| wants_title[*index]) {
        outcome
            .iter()
            .filter(|created| created.link.fetched_card.is_none())
            .for_each(|created| duan.links.fetches.push(&created.link));
    }
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

async fn store_drafts(
    duan: &Duan,
    actor: Actor,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<()> {
    let drafts = answer_by_receipts(duan, actor, drafts, outcomes).await?;
    let mut drafts = answer_by_reuse(duan, actor, drafts, outcomes).await?;
    while !drafts.is_empty() {
        let quota = Quota::of(duan, actor);
        let (room, refusal) = quota.room_now(duan).await?.unzip();
        if let Some(refusal) = refusal.filter(|_| room <= Some(0)) {
            outcomes.extend(
                drafts
                    .iter()
                    .map(|draft| (draft.index, Err(refusal.clone()))),
            );
            break;
        }
        // Those beyond the room wait, since some before them may be refused or reused.
        let mut waiting = drafts.split_off(
            room.map_or(usize::MAX, |room| room as usize)
                .min(drafts.len()),
        );
        // So does the twin of a call that is already here, since their one receipt will answer it.
        let mut seen = HashSet::new();
        waiting.extend(drafts.extract_if(.., |draft| {
            draft.receipt.is_some_and(|receipt| !seen.insert(receipt))
        }));
        drafts = insert_all(duan, actor, &quota, drafts, outcomes).await?;
        drafts = answer_by_receipts(duan, actor, drafts, outcomes).await?;
        waiting = answer_by_receipts(duan, actor, waiting, outcomes).await?;
        drafts.extend(answer_by_reuse(duan, actor, waiting, outcomes).await?);
    }
    Ok(())
}

async fn check(
    duan: &Duan,
    site: &Site,
    workspace: WorkspaceId,
    index: usize,
    request: NewLink,
) -> Result<Draft> {
    let (now, domain) = (
        duan.now(),
        site.domain_for_new_link(request.domain.as_deref(), workspace)?
            .clone(),
    );
    let destination = Destination::parse(&request.url)?;
    let custom_slug = request
        .slug
        .as_deref()
        .filter(|slug| !slug.is_empty())
        .map(Slug::custom)
        .transpose()?;
    let mut content = LinkContent::new(destination);
    request.patch.check(duan).await?.apply(&mut content)?;
    site.policy.check_destinations(&content, None)?;
    content.check_lifetime(now)?;
    if content.has_expired(now) {
        return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
    }
    let is_plain = !request.separate
        && custom_slug.is_none()
        && request.code == CodeRequest::default()
        && request.aliases.is_empty()
        && content.is_bare();
    let url_hash = is_plain.then(|| secret::sha256(content.destination.as_str()));
    let naming = match custom_slug {
        Some(slug) if request.code == CodeRequest::default() => Naming::Custom(slug),
        Some(_) => return Err(Error::invalid("slug", message!("slug-and-code"))),
        None => Naming::Generated(CodeOrder {
            recipe: duan.codes().recipe(request.code)?,
            lifetime: content
                .expires_at
                .map(|expiry| Lifetime::of(expiry.duration_since(now))),
            attempts: 0,
            last_shift: None,
        }),
    };
    Ok(Draft {
        index,
        content,
        domain,
        naming,
        aliases: request.aliases,
        has_raced: false,
        receipt: request.receipt,
        url_hash,
    })
}

pub(super) type Outcomes = Vec<(usize, Result<Created>)>;

/// Spares a code and the write lock where the link exists. The unique index settles races.
async fn answer_by_reuse(
    duan: &Duan,
    actor: Actor,
    mut drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let url_hashes = Vec::from_iter(
        drafts
            .iter()
            .filter_map(|draft| Some((draft.domain.id, draft.url_hash.as_deref()?))),
    );
    if url_hashes.is_empty() {
        return Ok(drafts);
    }
    let links = super::reuse::find(duan, actor.workspace, &url_hashes).await?;
    let by_url: HashMap<_, &Link> = links
        .iter()
        .map(|link| ((link.domain, link.content.destination.as_str()), link))
        .collect();
    drafts.retain(|draft| {
        let existing = by_url
            .get(&(draft.domain.id, draft.content.destination.as_str()))
            .copied()
            .filter(|_| draft.url_hash.is_some());
        outcomes.extend(existing.map(|link| {
            (
                draft.index,
                Ok(Created {
                    link: link.clone(),
                    reused: true,
                }),
            )
        }));
        existing.is_none()
    });
    Ok(drafts)
}

/// For a call that was cut short, or whose twin is running.
async fn answer_by_receipts(
    duan: &Duan,
    actor: Actor,
    mut drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    if drafts.iter().all(|draft| draft.receipt.is_none()) {
        return Ok(drafts);
    }
    let db = &mut duan.store.read().await?;
    let made =
        store::links::idempotency::links(db, drafts.iter().filter_map(|draft| draft.receipt))
            .await?;
    let links =
        store::links::find(db, actor.workspace, &Vec::from_iter(made.values().copied())).await?;
    drafts.retain(|draft| {
        let Some(id) = draft.receipt.and_then(|receipt| made.get(&receipt)) else {
            return true;
        };
        let link = links
            .iter()
            .find(|link| link.id == *id)
            .cloned()
            .ok_or_else(Error::not_found);
        outcomes.push((
            draft.index,
            link.map(|link| Created {
                link,
                reused: false,
            }),
        ));
        false
    });
    Ok(drafts)
}
