//! Storing new links: many to a statement where nothing stands in their way, and the rest one by one.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::claim::{self, Claim};
use super::create::{Draft, Naming, Outcomes};
use super::loops;
use super::quota::Quota;
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::links::{Created, Link, Options, Slug, slug};
use crate::model::site::{DomainId, Site};
use crate::model::webhook::Event;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, images, webhooks};

/// A draft with the slug that it tries this time.
struct Attempt {
    draft: Draft,
    slug: Slug,
    /// Without its id.
    link: Link,
    /// It needs no look at other links, and its slug was free.
    is_clear: bool,
}

/// Inserts the drafts in one transaction, and returns those that need another try.
pub(super) async fn insert_all(
    duan: &Duan,
    actor: Actor,
    quota: &Quota,
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let (mut attempts, site) = (Vec::with_capacity(drafts.len()), duan.site());
    for draft in drafts {
        attempts.push(Attempt::new(duan, &site, actor, draft).await?);
    }
    duan.links.issuer.link_ids.keep_up(duan).await?;
    let mut db = duan.store.write().await?;
    let receipts = Vec::from_iter(attempts.iter().filter_map(|attempt| attempt.draft.receipt));
    if attempts.len() > 1
        || !receipts.is_empty()
        || attempts.iter().any(|attempt| !attempt.is_clear)
    {
        store::links::take_turn_at_slugs(&mut db).await?;
    }
    let made_by_a_twin =
        store::links::idempotency::links(&mut db, receipts.iter().copied()).await?;
    if receipts
        .iter()
        .any(|receipt| made_by_a_twin.contains_key(receipt))
    {
        return Ok(attempts.into_iter().map(|attempt| attempt.draft).collect());
    }
    for domain in BTreeSet::from_iter(attempts.iter().map(|attempt| attempt.link.domain)) {
        if domain != DomainId::DEFAULT && !store::site::domains::hold(&mut db, domain).await? {
            return Err(Error::not_found());
        }
    }
    rule_out_clashes(&mut db, &mut attempts).await?;

    let (mut changes, mut results) = (Changes::default(), Vec::with_capacity(attempts.len()));
    // In runs, so that ids follow the order of the requests.
    for run in Vec::from_iter(attempts.chunk_by(|one, other| one.is_clear && other.is_clear)) {
        if run[0].is_clear {
            let Some(links) = insert_together(&mut db, run).await? else {
                return Ok(attempts
                    .into_iter()
                    .map(|attempt| Draft {
                        has_raced: true,
                        ..attempt.draft
                    })
                    .collect());
            };
            changes
                .created
                .extend(run.iter().map(|attempt| attempt.slug.key()));
            results.extend(links.into_iter().map(|link| {
                Ok(Some(Created {
                    link,
                    reused: false,
                }))
            }));
            continue;
        }
        for attempt in run {
            db.begin_savepoint().await?;
            match insert_alone(&site, &mut db, attempt, &mut changes).await {
                Err(failure) if !failure.is_refusal() => return Err(failure),
                result => db
                    .end_savepoint(matches!(result, Ok(Some(_))))
                    .await
                    .map(|()| results.push(result))?,
            }
        }
    }
    let made = attempts
        .iter()
        .zip(&results)
        .filter_map(|(attempt, result)| {
            Some((attempt.draft.receipt, result.as_ref().ok()?.as_ref()?))
        });
    let made = Vec::from_iter(
        made.filter(|(_, created)| !created.reused)
            .map(|(receipt, created)| (receipt, created.link.id)),
    );
    store::links::idempotency::add_receipts(
        &mut db,
        &Vec::from_iter(
            made.iter()
                .filter_map(|(receipt, id)| Some(((*receipt)?, *id))),
        ),
    )
    .await?;
    webhooks::announce(
        duan,
        &mut db,
        Some(actor.workspace),
        Event::Created,
        &Vec::from_iter(made.iter().map(|(_, id)| *id)),
    )
    .await?;
    store::links::add_to_count(&mut db, actor.workspace, made.len() as i64).await?;
    if !quota.take(&mut db, made.len() as i64).await? {
        return Ok(attempts.into_iter().map(|attempt| attempt.draft).collect());
    }
    changes.commit(duan, db).await?;

    let mut retries = Vec::new();
    for (Attempt { draft, .. }, result) in attempts.into_iter().zip(results) {
        match result.transpose() {
            Some(outcome) => outcomes.push((draft.index, outcome)),
            None => retries.push(draft),
        }
    }
    Ok(retries)
}

impl Attempt {
    async fn new(duan: &Duan, site: &Site, actor: Actor, mut draft: Draft) -> Result<Self> {
        let slug = match &mut draft.naming {
            Naming::Custom(slug) => slug.clone(),
            Naming::Generated(order) => {
                duan.links
                    .issuer
                    .draw(duan, order, &draft.content.destination)
                    .await?
            }
        };
        let link = Link {
            slug: slug.as_str().to_owned(),
            aliases: draft.aliases.clone(),
            ..Link::unborn(actor, &draft.domain, draft.content.clone(), duan.now())
        };
        let leads_here = site.locate(link.content.destination.as_str()).is_some();
        let is_clear = !draft.has_raced
            && !leads_here
            && link.aliases.is_empty()
            && link.content.options == Options::default()
            && !link.slug.contains('/');
        Ok(Self {
            draft,
            slug,
            link,
            is_clear,
        })
    }
}

/// With a slug or a URL that is stored, or that an earlier attempt has, on any domain.
async fn rule_out_clashes(db: &mut Connection, attempts: &mut [Attempt]) -> Result<()> {
    let keys = Vec::from_iter(attempts.iter().map(|attempt| attempt.slug.key()));
    let (mut twins, mut url_hashes) = (
        HashMap::<String, Vec<(Box<str>, bool)>>::new(),
        HashSet::new(),
    );
    for (key, entry) in
        store::links::slugs::with_keys(db, &Vec::from_iter(keys.iter().map(String::as_str))).await?
    {
        twins
            .entry(key)
            .or_default()
            .push((entry.slug, entry.claims_key));
    }
    for (
        Attempt {
            draft,
            slug,
            link,
            is_clear,
        },
        key,
    ) in attempts.iter_mut().zip(keys)
    {
        let own_twins = twins.entry(key).or_default();
        *is_clear &= own_twins.iter().all(|(twin, claims_key)| {
            **twin != *slug.as_str() && !claims_key && !slug.ignores_case()
        });
        *is_clear &= draft
            .url_hash
            .as_ref()
            .is_none_or(|hash| url_hashes.insert(hash));
        own_twins.push((slug.as_str().into(), slug.ignores_case()));
        link.aliases.iter().for_each(|alias| {
            twins
                .entry(slug::key(alias))
                .or_default()
                .push((alias.as_str().into(), true))
        });
    }
    Ok(())
}

/// `None` if another process has taken one of their slugs or URLs meanwhile. The transaction must then be dropped.
async fn insert_together(db: &mut Connection, run: &[Attempt]) -> Result<Option<Vec<Link>>> {
    let rows = Vec::from_iter(
        run.iter()
            .map(|attempt| (&attempt.link, attempt.draft.url_hash.as_deref())),
    );
    let ids = store::links::insert(db, &rows).await?.into_iter().flatten();
    let links = Vec::from_iter(run.iter().zip(ids).map(|(attempt, id)| Link {
        id,
        ..attempt.link.clone()
    }));
    let slugs = Vec::from_iter(run.iter().map(|attempt| &attempt.slug).zip(&links));
    let is_whole = links.len() == run.len() && store::links::slugs::insert_all(db, &slugs).await?;
    Ok(is_whole.then_some(links))
}

/// `None` if the generated code was taken. Unless it gives a link, its writes must be undone.
async fn insert_alone(
    site: &Site,
    db: &mut Connection,
    attempt: &Attempt,
    changes: &mut Changes,
) -> Result<Option<Created>> {
    let (Attempt { draft, slug, .. }, mut link) = (attempt, attempt.link.clone());
    claim::tidy_aliases(&mut link, 0)?;
    loops::check(db, site, &link).await?;
    let url_hash = draft.url_hash.as_deref();
    let Some(id) = store::links::insert(db, &[(&link, url_hash)])
        .await?
        .pop()
        .flatten()
    else {
        let existing = store::links::reusable(db, link.workspace, url_hash.as_slice())
            .await?
            .into_iter()
            .find(|other| other.domain == link.domain);
        return Ok(existing.map(|link| Created { link, reused: true }));
    };
    link.id = id;
    match claim::claim(db, slug, &link).await? {
        Claim::New => changes.created.push(slug.key()),
        Claim::Regained => changes.changed.push(slug.key()),
        Claim::Taken if matches!(draft.naming, Naming::Custom(_)) => {
            return Err(claim::taken(slug));
        }
        Claim::Taken => return Ok(None),
    }
    for alias in &link.aliases {
        claim::claim_alias(db, alias, &link).await?;
        changes.changed.push(slug::key(alias));
    }
    claim::check_beneath(db, &link).await?;
    images::attach(db, id, link.content.options.image(), "preview.image").await?;
    Ok(Some(Created {
        link,
        reused: false,
    }))
}
