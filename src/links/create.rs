//! Creating links, one or many at a time.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::insert::insert_all;
use super::issuing::CodeOrder;
use super::link::parse_title;
use super::{Destination, Link, LinkContent, Options, OptionsEdit, RedirectStatus, Slug, Utm, tags};
use crate::accounts::Actor;
use crate::codes::{CodeRequest, Lifetime};

use crate::{Duan, Error, Result, message, secret, store};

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
    pub aliases: Vec<String>,
    pub utm: Utm,
    pub options: OptionsEdit,
    pub fetch_title: bool,
    /// Make a new link even if the workspace has a plain one to this URL.
    pub separate: bool,
}

#[derive(Clone, Debug)]
pub struct Created {
    pub link: Link,
    pub reused: bool,
}

/// A checked request that has no answer yet.
pub(super) struct Draft {
    /// Its place among the requests.
    pub index: usize,
    pub content: LinkContent,
    pub naming: Naming,
    pub aliases: Vec<String>,
    /// Set if the request is plain, and so shares its link with others for the same URL.
    pub url_hash: Option<Vec<u8>>,
    /// It was in a run that met another process's link, so it is now inserted alone.
    pub has_raced: bool,
}

pub(super) enum Naming {
    Custom(Slug),
    Generated(CodeOrder),
}

/// Requests that come at the same time share a transaction.
pub async fn create(duan: &Arc<Duan>, actor: Actor, request: NewLink) -> Result<Created> {
    // Hashing a password would hold up the others.
    if request.options.password.is_none() {
        return duan.creations.run((actor, request), duan, create_for_each).await?;
    }
    let mut outcomes = create_many(duan, actor, vec![Ok(request)]).await?;
    outcomes.pop().unwrap_or_else(|| Err(Error::internal("a creation had no outcome")))
}

async fn create_for_each(duan: Arc<Duan>, requests: Vec<(Actor, NewLink)>) -> Result<Vec<Result<Created>>> {
    let (mut requests, mut outcomes) = (Vec::from_iter(requests.into_iter().enumerate()), Vec::new());
    while let Some(&(_, (actor, _))) = requests.first() {
        let own = requests.extract_if(.., |(_, (asker, _))| *asker == actor);
        let (places, own): (Vec<usize>, _) = own.map(|(place, (_, request))| (place, Ok(request))).unzip();
        match create_many(&duan, actor, own).await {
            Ok(made) => outcomes.extend(places.into_iter().zip(made)),
            // The others would only wait as long again for the same answer.
            Err(fault) => {
                let failed = places.into_iter().chain(requests.drain(..).map(|(place, _)| place));
                outcomes.extend(failed.map(|place| (place, Err(fault.duplicate()))));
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
    let mut outcomes = Vec::with_capacity(requests.len());
    let mut drafts = Vec::new();
    let wants_title: Vec<bool> =
        requests.iter().map(|request| request.as_ref().is_ok_and(|request| request.fetch_title)).collect();
    for (index, request) in requests.into_iter().enumerate() {
        match async { check(duan, index, request?).await }.await {
            Ok(draft) => drafts.push(draft),
            Err(refusal) => outcomes.push((index, Err(refusal))),
        }
    }
    drafts = answer_by_reuse(duan, actor, drafts, &mut outcomes).await?;
    while !drafts.is_empty() {
        drafts = insert_all(duan, actor, drafts, &mut outcomes).await?;
    }
    outcomes.sort_by_key(|(index, _)| *index);
    for (_, outcome) in outcomes.iter().filter(|(index, _)| wants_title[*index]) {
        outcome
            .iter()
            .filter(|created| created.link.fetched_card.is_none())
            .for_each(|created| duan.fetches.push(&created.link));
    }
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

async fn check(duan: &Duan, index: usize, request: NewLink) -> Result<Draft> {
    let now = duan.now();
    let destination = request.utm.apply(Destination::parse(&request.url)?)?;
    let custom_slug =
        request.slug.as_deref().filter(|slug| !slug.is_empty()).map(Slug::custom).transpose()?;
    let content = LinkContent {
        destination,
        title: parse_title(request.title.as_deref())?,
        tags: tags::parse(&request.tags)?,
        redirect_status: request.redirect_status,
        expires_at: request.expires_at,
        planned_expires_at: None,
        options: request.options.check(duan).await?.apply(Options::default()),
    };
    content.check_lifetime(now)?;
    if content.has_expired(now) {
        return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
    }
    let is_plain = !request.separate
        && custom_slug.is_none()
        && request.code == CodeRequest::default()
        && content.title.is_none()
        && content.tags.is_empty()
        && request.aliases.is_empty()
        && content.options == Options::default()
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
    Ok(Draft { index, content, naming, aliases: request.aliases, has_raced: false, url_hash })
}

pub(super) type Outcomes = Vec<(usize, Result<Created>)>;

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
