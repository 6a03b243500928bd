//! Creating links, one or many at a time.

use std::collections::HashMap;

use jiff::Timestamp;

use super::claim::{self, Claim};
use super::issuing::CodeOrder;
use super::link::parse_title;
use super::{Destination, Link, LinkContent, RedirectStatus, Slug, loops, tags};
use crate::accounts::Actor;
use crate::codes::{CodeRequest, Lifetime};
use crate::redirect::Changes;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message, secret};

/// The most links that one operation creates or changes.
pub const MAX_BATCH: usize = 1000;

/// What a user asks for, not yet checked.
#[derive(Clone, Debug, Default)]
pub struct NewLink {
    pub url: String,
    pub slug: Option<String>,
    pub code: CodeRequest,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub expires_at: Option<Timestamp>,
    pub redirect_status: RedirectStatus,
    /// Make a new link even if the workspace has a plain one to this URL.
    pub separate: bool,
}

#[derive(Clone, Debug)]
pub struct Created {
    pub link: Link,
    pub reused: bool,
}

/// A checked request that has no answer yet.
struct Draft {
    /// Its place among the requests.
    index: usize,
    content: LinkContent,
    naming: Naming,
    /// Set if the request is plain, and so shares its link with others for the same URL.
    url_hash: Option<Vec<u8>>,
}

enum Naming {
    Custom(Slug),
    Generated(CodeOrder),
}

pub async fn create(duan: &Duan, actor: Actor, request: NewLink) -> Result<Created> {
    let mut outcomes = create_many(duan, actor, vec![Ok(request)]).await?;
    outcomes.pop().unwrap_or_else(|| Err(Error::internal("a creation had no outcome")))
}

/// Answers each request in order. One that is refused, or came as an error, stops no other.
pub async fn create_many(
    duan: &Duan,
    actor: Actor,
    requests: Vec<Result<NewLink>>,
) -> Result<Vec<Result<Created>>> {
    let mut outcomes = Vec::with_capacity(requests.len());
    let mut drafts = Vec::new();
    for (index, request) in requests.into_iter().enumerate() {
        match request.and_then(|request| check(duan, index, request)) {
            Ok(draft) => drafts.push(draft),
            Err(refusal) => outcomes.push((index, Err(refusal))),
        }
    }
    drafts = answer_by_reuse(duan, actor, drafts, &mut outcomes).await?;
    while !drafts.is_empty() {
        drafts = insert_all(duan, actor, drafts, &mut outcomes).await?;
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn check(duan: &Duan, index: usize, request: NewLink) -> Result<Draft> {
    let now = duan.now();
    let destination = Destination::parse(&request.url)?;
    let custom_slug =
        request.slug.as_deref().filter(|slug| !slug.is_empty()).map(Slug::custom).transpose()?;
    let content = LinkContent {
        destination,
        title: parse_title(request.title.as_deref())?,
        tags: tags::parse(&request.tags)?,
        redirect_status: request.redirect_status,
        expires_at: request.expires_at,
        planned_expires_at: None,
    };
    if content.expires_at.is_some_and(|expiry| expiry <= now) {
        return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
    }
    let is_plain = !request.separate
        && custom_slug.is_none()
        && request.code == CodeRequest::default()
        && content.title.is_none()
        && content.tags.is_empty()
        && content.expires_at.is_none()
        && content.redirect_status == RedirectStatus::default();
    let url_hash = is_plain.then(|| secret::sha256(content.destination.as_str()));
    let naming = match custom_slug {
        Some(slug) if request.code == CodeRequest::default() => Naming::Custom(slug),
        Some(_) => return Err(Error::invalid("slug", message!("slug-and-code"))),
        None => Naming::Generated(CodeOrder {
            recipe: duan.codes().recipe(request.code)?,
            lifetime: content.expires_at.map(|expiry| Lifetime::of(expiry.duration_since(now))),
            attempts: 0,
        }),
    };
    Ok(Draft { index, content, naming, url_hash })
}

type Outcomes = Vec<(usize, Result<Created>)>;

/// Spares a code and the write lock where the link exists. The unique index settles races.
async fn answer_by_reuse(
    duan: &Duan,
    actor: Actor,
    mut drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let url_hashes: Vec<&[u8]> = drafts.iter().filter_map(|draft| draft.url_hash.as_deref()).collect();
    if url_hashes.is_empty() {
        return Ok(drafts);
    }
    let links = store::links::reusable(&mut duan.store.read().await?, actor.workspace, &url_hashes).await?;
    let by_url: HashMap<&str, &Link> =
        links.iter().map(|link| (link.content.destination.as_str(), link)).collect();
    drafts.retain(|draft| {
        let existing = by_url.get(draft.content.destination.as_str()).filter(|_| draft.url_hash.is_some());
        outcomes
            .extend(existing.map(|&link| (draft.index, Ok(Created { link: link.clone(), reused: true }))));
        existing.is_none()
    });
    Ok(drafts)
}

/// Inserts the drafts in one transaction, and returns those that need another try.
async fn insert_all(
    duan: &Duan,
    actor: Actor,
    mut drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let mut slugs = Vec::with_capacity(drafts.len());
    for draft in &mut drafts {
        slugs.push(match &mut draft.naming {
            Naming::Custom(slug) => slug.clone(),
            Naming::Generated(order) => {
                duan.issuer.draw(&duan.store, order, &draft.content.destination).await?
            }
        });
    }

    let mut db = duan.store.write().await?;
    if drafts.len() > 1 {
        store::links::wait_for_other_batches(&mut db).await?;
    }
    let mut changes = Changes::default();
    let mut retries = Vec::new();
    for (draft, slug) in drafts.into_iter().zip(slugs) {
        match insert(duan, &mut db, actor, &draft, &slug, &mut changes).await {
            Ok(Some(created)) => outcomes.push((draft.index, Ok(created))),
            Ok(None) => retries.push(draft),
            Err(refusal @ Error::Refused(_)) => outcomes.push((draft.index, Err(refusal))),
            Err(fault) => return Err(fault),
        }
    }
    store::links::add_to_count(
        &mut db,
        actor.workspace,
        (changes.created.len() + changes.changed.len()) as i64,
    )
    .await?;
    changes.commit(duan, db).await?;
    Ok(retries)
}

/// `None` if the generated code was taken. A refusal leaves the transaction as it was.
async fn insert(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    draft: &Draft,
    slug: &Slug,
    changes: &mut Changes,
) -> Result<Option<Created>> {
    let (content, url_hash, now) = (&draft.content, draft.url_hash.as_deref(), duan.now());
    loops::check(db, &duan.config.public_url, &content.destination, &slug.key(), None).await?;

    let Some(id) = store::links::insert(db, actor, slug.as_str(), content, url_hash, now).await? else {
        let existing = store::links::reusable(db, actor.workspace, url_hash.as_slice()).await?.pop();
        return Ok(existing.map(|link| Created { link, reused: true }));
    };
    match claim::claim(db, slug, id, actor.workspace).await? {
        Claim::New => changes.created.push(slug.key()),
        Claim::Regained => changes.changed.push(slug.key()),
        Claim::Taken => {
            store::links::delete(db, &[id]).await?;
            return if matches!(draft.naming, Naming::Custom(_)) {
                Err(claim::taken(slug))
            } else {
                Ok(None)
            };
        }
    }
    let link = Link {
        id,
        workspace: actor.workspace,
        slug: slug.as_str().to_owned(),
        content: content.clone(),
        created_at: now,
        counts: Default::default(),
    };
    Ok(Some(Created { link, reused: false }))
}
