//! Storing new links: many to a statement where nothing stands in their way, and the rest one by one.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::claim::{self, Claim};
use super::create::{Draft, Naming, Outcomes};
use super::{Created, Link, LinkId, Options, Slug, loops, slug};
use crate::accounts::Actor;
use crate::redirect::Changes;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, images};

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
    drafts: Vec<Draft>,
    outcomes: &mut Outcomes,
) -> Result<Vec<Draft>> {
    let mut attempts = Vec::with_capacity(drafts.len());
    for draft in drafts {
        attempts.push(Attempt::new(duan, actor, draft).await?);
    }
    let mut db = duan.store.write().await?;
    if attempts.len() > 1 || attempts.iter().any(|attempt| !attempt.is_clear) {
        store::links::take_turn_at_slugs(&mut db).await?;
    }
    rule_out_clashes(&mut db, &mut attempts).await?;

    let (mut changes, mut results) = (Changes::default(), Vec::with_capacity(attempts.len()));
    // In runs, so that ids follow the order of the requests.
    for run in Vec::from_iter(attempts.chunk_by(|one, other| one.is_clear && other.is_clear)) {
        if run[0].is_clear {
            let Some(links) = insert_together(&mut db, actor, run).await? else {
                return Ok(attempts
                    .into_iter()
                    .map(|attempt| Draft { has_raced: true, ..attempt.draft })
                    .collect());
            };
            changes.created.extend(run.iter().map(|attempt| attempt.slug.key()));
            results.extend(links.into_iter().map(|link| Ok(Some(Created { link, reused: false }))));
            continue;
        }
        for attempt in run {
            db.begin_savepoint().await?;
            match insert_alone(duan, &mut db, actor, attempt, &mut changes).await {
                Err(fault @ (Error::Database(_) | Error::Internal(_))) => return Err(fault),
                result => {
                    db.end_savepoint(matches!(result, Ok(Some(_)))).await.map(|()| results.push(result))?
                }
            }
        }
    }
    let made = results.iter().flatten().flatten().filter(|created| !created.reused).count();
    store::links::add_to_count(&mut db, actor.workspace, made as i64).await?;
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
    async fn new(duan: &Duan, actor: Actor, mut draft: Draft) -> Result<Self> {
        let slug = match &mut draft.naming {
            Naming::Custom(slug) => slug.clone(),
            Naming::Generated(order) => {
                duan.issuer.draw(&duan.store, order, &draft.content.destination).await?
            }
        };
        let link = Link {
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
        let leads_here = Url::parse(link.content.destination.as_str())
            .is_ok_and(|url| duan.config.public_url.route_of(&url).is_some());
        let is_clear = !draft.has_raced
            && !leads_here
            && link.aliases.is_empty()
            && link.content.options == Options::default()
            && !link.slug.contains('/');
        Ok(Self { draft, slug, link, is_clear })
    }
}

/// With a slug or a URL that is stored, or that an earlier attempt has.
async fn rule_out_clashes(db: &mut Connection, attempts: &mut [Attempt]) -> Result<()> {
    let keys = Vec::from_iter(attempts.iter().map(|attempt| attempt.slug.key()));
    let (mut twins, mut url_hashes) = (HashMap::<String, Vec<(Box<str>, bool)>>::new(), HashSet::new());
    for (key, entry) in store::slugs::with_keys(db, &Vec::from_iter(keys.iter().map(String::as_str))).await? {
        twins.entry(key).or_default().push((entry.slug, entry.claims_key));
    }
    for (Attempt { draft, slug, link, is_clear }, key) in attempts.iter_mut().zip(keys) {
        let own_twins = twins.entry(key).or_default();
        *is_clear &= own_twins
            .iter()
            .all(|(twin, claims_key)| **twin != *slug.as_str() && !claims_key && !slug.ignores_case());
        *is_clear &= draft.url_hash.as_ref().is_none_or(|hash| url_hashes.insert(hash));
        own_twins.push((slug.as_str().into(), slug.ignores_case()));
        link.aliases
            .iter()
            .for_each(|alias| twins.entry(slug::key(alias)).or_default().push((alias.as_str().into(), true)));
    }
    Ok(())
}

/// `None` if another process has taken one of their slugs or URLs meanwhile. The transaction must then be dropped.
async fn insert_together(db: &mut Connection, actor: Actor, run: &[Attempt]) -> Result<Option<Vec<Link>>> {
    let rows = Vec::from_iter(run.iter().map(|attempt| (&attempt.link, attempt.draft.url_hash.as_deref())));
    let slugs = Vec::from_iter(
        run.iter()
            .map(|attempt| &attempt.slug)
            .zip(store::links::insert(db, actor, &rows).await?.into_iter().flatten()),
    );
    let is_whole = slugs.len() == run.len() && store::slugs::insert_all(db, &slugs, actor.workspace).await?;

    Ok(is_whole.then(|| {
        run.iter().zip(slugs).map(|(attempt, (_, id))| Link { id, ..attempt.link.clone() }).collect()
    }))
}

/// `None` if the generated code was taken. Unless it gives a link, its writes must be undone.
async fn insert_alone(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    attempt: &Attempt,
    changes: &mut Changes,
) -> Result<Option<Created>> {
    let (Attempt { draft, slug, .. }, mut link) = (attempt, attempt.link.clone());
    claim::tidy_aliases(&mut link, 0)?;
    loops::check(db, &duan.config.public_url, &link).await?;
    let url_hash = draft.url_hash.as_deref();
    let Some(id) = store::links::insert(db, actor, &[(&link, url_hash)]).await?.pop().flatten() else {
        let existing = store::links::reusable(db, actor.workspace, url_hash.as_slice()).await?.pop();
        return Ok(existing.map(|link| Created { link, reused: true }));
    };
    link.id = id;
    match claim::claim(db, slug, id, actor.workspace).await? {
        Claim::New => changes.created.push(slug.key()),
        Claim::Regained => changes.changed.push(slug.key()),
        Claim::Taken if matches!(draft.naming, Naming::Custom(_)) => return Err(claim::taken(slug)),
        Claim::Taken => return Ok(None),
    }
    for alias in &link.aliases {
        claim::claim_alias(db, alias, &link).await?;
        changes.changed.push(slug::key(alias));
    }
    claim::check_beneath(db, &link).await?;
    images::attach(db, id, link.content.options.image(), "preview.image").await?;
    Ok(Some(Created { link, reused: false }))
}
