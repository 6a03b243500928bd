//! Creating links, one or many at a time.

use std::collections::HashMap;

use jiff::Timestamp;

use super::claim::{self, Claim};
use super::issuing::CodeOrder;
use super::link::parse_title;
use super::{
    Destination, Link, LinkContent, LinkId, Options, OptionsEdit, RedirectStatus, Slug, Utm, loops, slug,
    tags,
};
use crate::accounts::Actor;
use crate::codes::{CodeRequest, Lifetime};
use crate::redirect::Changes;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, images, message, secret};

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
struct Draft {
    /// Its place among the requests.
    index: usize,
    content: LinkContent,
    naming: Naming,
    aliases: Vec<String>,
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
    Ok(Draft { index, content, naming, aliases: request.aliases, url_hash })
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
    let meets_others = |draft: &Draft| !draft.aliases.is_empty() || draft.content.options.forward_path;
    if drafts.len() > 1
        || drafts.iter().any(meets_others)
        || slugs.iter().any(|slug| slug.as_str().contains('/'))
    {
        store::links::take_turn_at_slugs(&mut db).await?;
    }
    let mut changes = Changes::default();
    let (mut retries, mut made) = (Vec::new(), 0);
    for (draft, slug) in drafts.into_iter().zip(slugs) {
        // Only a link with more than a generated code can be refused after its first write.
        let is_simple = matches!(draft.naming, Naming::Generated(_))
            && draft.aliases.is_empty()
            && draft.content.options == Options::default();
        if !is_simple {
            db.begin_savepoint().await?;
        }
        let outcome = insert(duan, &mut db, actor, &draft, &slug, &mut changes).await;
        if !is_simple && !matches!(outcome, Err(Error::Database(_))) {
            db.end_savepoint(outcome.is_ok()).await?;
        }
        match outcome {
            Ok(Some(created)) => {
                made += i64::from(!created.reused);
                outcomes.push((draft.index, Ok(created)))
            }
            Ok(None) => retries.push(draft),
            Err(refusal @ Error::Refused(_)) => outcomes.push((draft.index, Err(refusal))),
            Err(fault) => return Err(fault),
        }
    }
    store::links::add_to_count(&mut db, actor.workspace, made).await?;
    changes.commit(duan, db).await?;
    Ok(retries)
}

/// `None` if the generated code was taken.
async fn insert(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    draft: &Draft,
    slug: &Slug,
    changes: &mut Changes,
) -> Result<Option<Created>> {
    let mut link = Link {
        id: LinkId(0),
        workspace: actor.workspace,
        slug: slug.as_str().to_owned(),
        aliases: draft.aliases.clone(),
        content: draft.content.clone(),
        qr_style: Default::default(),
        fetched_card: None,
        uses: 0,
        created_at: duan.now(),
        counts: Default::default(),
    };
    claim::tidy_aliases(&mut link, 0)?;
    loops::check(db, &duan.config.public_url, &link).await?;
    let url_hash = draft.url_hash.as_deref();
    let Some(id) = store::links::insert(db, actor, &link, url_hash).await? else {
        let existing = store::links::reusable(db, actor.workspace, url_hash.as_slice()).await?.pop();
        return Ok(existing.map(|link| Created { link, reused: true }));
    };
    link.id = id;
    match claim::claim(db, slug, id, actor.workspace).await? {
        Claim::New => changes.created.push(slug.key()),
        Claim::Regained => changes.changed.push(slug.key()),
        Claim::Taken if matches!(draft.naming, Naming::Custom(_)) => return Err(claim::taken(slug)),
        Claim::Taken => return Ok(store::links::delete(db, &[id]).await.map(|_| None)?),
    }
    for alias in &link.aliases {
        claim::claim_alias(db, alias, &link).await?;
        changes.changed.push(slug::key(alias));
    }
    claim::check_beneath(db, &link).await?;
    images::attach(db, id, link.content.options.image(), "preview.image").await?;
    Ok(Some(Created { link, reused: false }))
}
