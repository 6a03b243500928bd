//! Editing, expiring, bringing back and deleting links.

use std::collections::BTreeSet;

use super::claim::{self, Claim};
use super::list::check_selection;
use super::loops;
use super::patch::{CheckedPatch, LinkPatch};
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::links::{Destination, Link, LinkId, Precondition, Slug, Version, slug, tags};
use crate::model::webhook::Event;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, clicks, images, webhooks};

/// What a user asks to change, not yet checked. A field that is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct LinkEdit {
    pub url: Option<String>,
    pub slug: Option<String>,
    pub aliases: Option<Vec<String>>,
    pub patch: LinkPatch,
    pub fetch_title: bool,
    pub precondition: Precondition,
}

pub async fn edit(duan: &Duan, actor: Actor, id: LinkId, mut edit: LinkEdit) -> Result<Link> {
    actor.check_editor()?;
    let touches_slugs =
        edit.slug.is_some() || edit.aliases.is_some() || edit.patch.forward_path.is_some();
    let patch = std::mem::take(&mut edit.patch).check(duan).await?;
    let link = revise(duan, actor, id, touches_slugs, |link| {
        edit.precondition.check(link)?;
        edit.apply(link, &patch)?;
        link.content.check_lifetime(duan.now())
    })
    .await?;
    if edit.fetch_title {
        duan.links.fetches.push(&link);
    }
    Ok(link)
}

/// The link as an edit would leave it. Nothing is stored, and its slugs are not checked.
pub async fn foresee(duan: &Duan, mut link: Link, mut edit: LinkEdit) -> Result<Link> {
    let patch = LinkPatch {
        password: None,
        ..std::mem::take(&mut edit.patch)
    };
    edit.apply(&mut link, &patch.check(duan).await?)?;
    Ok(link)
}

/// Stores what `change` makes of the link.
pub(super) async fn revise(
    duan: &Duan,
    actor: Actor,
    id: LinkId,
    touches_slugs: bool,
    change: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<Link> {
    let mut db = duan.store.write().await?;
    if touches_slugs {
        store::links::take_turn_at_slugs(&mut db).await?;
    }
    let before = lock(&mut db, actor, &[id])
        .await?
        .pop()
        .ok_or_else(Error::not_found)?;
    let (link, changed) = revise_locked(duan, &mut db, actor, before, change).await?;
    Changes {
        changed,
        created: Vec::new(),
    }
    .commit(duan, db)
    .await
    .map(|()| link)
}

/// The same edit for many links. Returns those that refused it, which stop no other.
pub(super) async fn edit_each(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    edit: &LinkEdit,
    patch: &CheckedPatch,
) -> Result<Vec<(LinkId, Error)>> {
    let (mut db, mut changes, mut failed) =
        (duan.store.write().await?, Changes::default(), Vec::new());
    if edit.patch.forward_path.is_some() {
        store::links::take_turn_at_slugs(&mut db).await?;
    }
    for before in store::links::find_for_change(&mut db, actor.workspace, ids).await? {
        let (id, change) = (before.id, |link: &mut Link| {
            edit.apply(link, patch)
                .and_then(|()| link.content.check_lifetime(duan.now()))
        });
        db.begin_savepoint().await?;
        let outcome = revise_locked(duan, &mut db, actor, before, change).await;
        if let Err(failure) = &outcome
            && !failure.is_refusal()
        {
            return Err(failure.clone());
        }
        db.end_savepoint(outcome.is_ok()).await?;
        match outcome {
            Ok((link, keys)) => {
                changes.changed.extend(keys);
                if edit.fetch_title {
                    duan.links.fetches.push(&link);
                }
            }
            Err(refusal) => failed.push((id, refusal)),
        }
    }
    changes.commit(duan, db).await.map(|()| failed)
}

/// Also returns the slug keys that it has touched.
async fn revise_locked(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    before: Link,
    change: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<(Link, Vec<String>)> {
    before.check_enabled()?;
    let (mut link, site) = (before.clone(), duan.site());
    change(&mut link)?;
    site.policy
        .check_destinations(&link.content, Some(&before.content))?;
    link.is_blocked = site.policy.bars(
        link.content.destination.as_str(),
        Some(&link.content.options),
    );
    claim::tidy_aliases(&mut link, before.aliases.len())?;
    if link == before {
        return Ok((link, Vec::new()));
    }
    let leads_elsewhere = link
        .content
        .destinations()
        .ne(before.content.destinations());
    let is_reached_otherwise = link.slugs().ne(before.slugs())
        || link.content.options.forward_path != before.content.options.forward_path;
    if link
        .slugs()
        .any(|slug| before.slugs().all(|old| old != slug))
        || (link.content.options.forward_path && !before.content.options.forward_path)
    {
        site.domain_for_new_link(link.host.as_deref(), link.workspace)
            .map_err(|error| error.moved_to("slug"))?;
    }
    if is_reached_otherwise {
        move_slugs(db, &mut link, &before).await?;
    }
    if leads_elsewhere || is_reached_otherwise {
        loops::check(db, &site, &link).await?;
    }
    images::attach(db, link.id, link.content.options.image(), "preview.image").await?;
    save(duan, db, actor, &mut link, &before).await?;
    let keys = BTreeSet::from_iter(
        before
            .slugs()
            .chain(link.slugs())
            .map(|slug| slug::key(slug)),
    );
    Ok((link, keys.into_iter().collect()))
}

/// The slug that was shown has been shared, so it stays as an alias whatever the edit says.
async fn move_slugs(db: &mut Connection, link: &mut Link, before: &Link) -> Result<()> {
    let has = |link: &Link, slug: &String| link.slugs().any(|own| own == slug);
    for removed in before.aliases.iter().filter(|alias| !has(link, alias)) {
        store::links::slugs::detach(db, link.id, removed).await?;
    }
    if !has(before, &link.slug) {
        let slug = Slug::custom(&link.slug)?;
        if claim::claim(db, &slug, link).await? == Claim::Taken {
            return Err(claim::taken(&slug));
        }
        slug.as_str().clone_into(&mut link.slug);
    }
    for added in link.aliases.iter().filter(|alias| !has(before, alias)) {
        claim::claim_alias(db, added, link).await?;
    }
    link.aliases = store::links::slugs::of_link(db, link.id).await?;
    link.aliases.retain(|alias| *alias != link.slug);
    claim::check_renamings(link, before)?;
    claim::check_beneath(db, link).await
}

impl LinkEdit {
    /// `patch` is this edit's own patch, once it has been checked.
    fn apply(&self, link: &mut Link, patch: &CheckedPatch) -> Result<()> {
        if let Some(slug) = &self.slug {
            link.slug.clone_from(slug);
        }
        if let Some(aliases) = &self.aliases {
            link.aliases.clone_from(aliases);
        }
        if let Some(url) = &self.url {
            link.content.destination = Destination::parse(url)?;
        }
        patch.apply(&mut link.content)
    }
}

/// A selection after an operation on it.
pub struct Selection {
    pub links: Vec<Link>,
    /// Those that were not already as asked.
    pub changed: Vec<LinkId>,
}

/// Ends the links now. One that has already ended keeps its time.
pub async fn expire(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Selection> {
    let now = duan.now();
    change_each(duan, actor, ids, |link| {
        if !link.has_expired(now) {
            link.content.planned_expires_at = link.content.expires_at.replace(now);
        }
        link.is_ended_by_hand = true;
        Ok(())
    })
    .await
}

/// Makes expired links work again, until the expiry that they had if that is still to come.
pub async fn bring_back(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Selection> {
    let now = duan.now();
    change_each(duan, actor, ids, |link| {
        if link.has_expired(now) {
            link.content.expires_at = link
                .content
                .planned_expires_at
                .take()
                .filter(|planned| *planned > now);
        }
        Ok(())
    })
    .await
}

/// Adds some tags to every link, and takes others away.
pub async fn retag(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    add: &[String],
    remove: &[String],
) -> Result<Selection> {
    let removed_keys: Vec<String> = remove.iter().map(|tag| tags::key(tag)).collect();
    let added = tags::parse(add)?;
    change_each(duan, actor, ids, |Link { content, .. }| {
        content
            .tags
            .retain(|tag| !removed_keys.contains(&tags::key(tag)));
        content.tags = tags::parse(&[content.tags.as_slice(), &added].concat())?;
        Ok(())
    })
    .await
}

/// Deletes links and their statistics. Their slugs answer 410, and stay with the workspace.
pub async fn delete(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<usize> {
    let mut db = duan.store.write().await?;
    let ids: Vec<LinkId> = lock(&mut db, actor, ids)
        .await?
        .iter()
        .map(|link| link.id)
        .collect();
    let changes = Changes::to_links(&mut db, &ids).await?;
    remove(duan, &mut db, &ids).await?;
    changes.commit(duan, db).await?;
    Ok(ids.len())
}

pub(super) async fn remove(duan: &Duan, db: &mut Connection, ids: &[LinkId]) -> Result<()> {
    webhooks::announce(duan, db, None, Event::Deleted, ids).await?;
    clicks::erase(db, ids).await?;
    store::links::delete(db, ids).await
}

/// Changes all of the links, or none if one is refused.
async fn change_each(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: impl Fn(&mut Link) -> Result<()>,
) -> Result<Selection> {
    let mut db = duan.store.write().await?;
    let mut links = lock(&mut db, actor, ids).await?;
    let mut changed = Vec::new();
    let mut marked = Vec::new();
    for link in &mut links {
        let before = link.clone();
        change(link)?;
        if link.content != before.content {
            link.check_enabled()?;
            save(duan, &mut db, actor, link, &before).await?;
            changed.push(link.id);
        } else if link.is_ended_by_hand != before.is_ended_by_hand {
            // It had run out already, but perhaps only by a clock that is fast.
            store::links::expiries::set_ended_by_hand(&mut db, link.id, link.is_ended_by_hand)
                .await?;
            marked.push(link.id);
        }
    }
    let touched = [changed.as_slice(), &marked].concat();
    Changes::to_links(&mut db, &touched)
        .await?
        .commit(duan, db)
        .await?;
    Ok(Selection { links, changed })
}

async fn save(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    link: &mut Link,
    before: &Link,
) -> Result<()> {
    let (old, new, now) = (&before.content, &link.content, duan.now());
    // Someone who puts off an expiry may have shared the link for longer than its code was lent.
    if old
        .expires_at
        .is_some_and(|old| new.expires_at.is_none_or(|new| new > old))
    {
        store::links::slugs::keep_for_good(db, link.id).await?;
    }
    // A cap is on all of the link's clicks, also those from before it had one.
    if old.options.max_clicks.is_none() && new.options.max_clicks.is_some() {
        link.uses = link
            .uses
            .max(store::links::caps::note_added(db, link.id).await?);
    }
    if old.destination != new.destination {
        (link.fetched_card, link.broken_because) = (None, None);
        store::links::checks::forget(db, &[link.id]).await?;
    }
    store::links::edits::insert(
        db,
        link.id,
        actor.user,
        now,
        &Version::of(before),
        &Version::of(link),
    )
    .await?;
    store::links::update(db, link, now).await?;
    if old.expires_at != new.expires_at {
        link.is_ended_by_hand = new.has_expired(now);
        store::links::expiries::set_ended_by_hand(db, link.id, link.is_ended_by_hand).await?;
    }
    webhooks::announce_edit(duan, db, link, before).await
}

/// The actor's links among `ids`, if they may change them. It is an error if there are none.
pub(super) async fn lock(db: &mut Connection, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    actor.check_editor()?;
    check_selection(db, actor, ids).await?;
    let links = store::links::find_for_change(db, actor.workspace, ids).await?;
    if links.is_empty() {
        Err(Error::not_found())
    } else {
        Ok(links)
    }
}
