//! Editing a link's destination, slugs and options.

use std::collections::BTreeSet;

use super::claim::{self, Claim};
use super::loops;
use super::patch::{CheckedPatch, LinkPatch};
use super::save::{lock_links, save_edit};
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::campaigns::CampaignId;
use crate::model::links::{Destination, Link, LinkId, Precondition, Slug, slug};
use crate::model::site::Site;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, images};

/// An edit as the user gave it, not yet validated. A field that is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct LinkEdit {
    pub url: Option<String>,
    pub slug: Option<String>,
    pub aliases: Option<Vec<String>>,
    /// The values of all other fields.
    pub patch: LinkPatch,
    /// Whether to fetch the destination's title and preview card in the background.
    pub fetch_title: bool,
    /// What the link must still be like for the edit to apply.
    pub precondition: Precondition,
}

/// A link after an edit.
pub(super) struct UpdatedLink {
    pub link: Link,
    /// The slug keys under which caches may hold the old version.
    pub stale_keys: Vec<String>,
}

/// The locks that an edit takes before those on its links. All transactions keep to that order,
/// so that none can deadlock.
pub(super) struct EarlyLocks {
    /// Whether the edit can affect a link's slugs or path forwarding.
    pub slugs: bool,
    /// The campaign that links are to join.
    pub campaign: Option<CampaignId>,
}

impl EarlyLocks {
    fn for_edit(edit: &LinkEdit) -> Self {
        Self {
            slugs: edit.slug.is_some()
                || edit.aliases.is_some()
                || edit.patch.forward_path.is_some(),
            campaign: edit.patch.campaign.flatten(),
        }
    }

    async fn take(self, db: &mut Connection, actor: Actor) -> Result<()> {
        if self.slugs {
            store::links::lock_slugs(db).await?;
        }
        if let Some(id) = self.campaign {
            store::campaigns::lock(db, actor.workspace, id).await?;
        }
        Ok(())
    }
}

impl LinkEdit {
    /// Writes the edit into `link`. `patch` is this edit's own patch, once it has been checked.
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

/// Edits one link, and returns it as it was stored.
pub async fn edit(duan: &Duan, actor: Actor, id: LinkId, mut edit: LinkEdit) -> Result<Link> {
    actor.check_editor()?;
    let locks = EarlyLocks::for_edit(&edit);
    let patch = std::mem::take(&mut edit.patch).check(duan).await?;
    let change = |link: &mut Link| {
        edit.precondition.check(link)?;
        edit.apply(link, &patch)?;
        link.content.check_lifetime(duan.now())
    };
    let link = update_link(duan, actor, id, locks, change).await?;
    if edit.fetch_title {
        duan.links.fetches.push(&link);
    }
    Ok(link)
}

/// Previews an edit: returns the link as the edit would leave it, apart from its password.
/// Nothing is stored, and the slugs are not checked.
pub async fn preview_edit(duan: &Duan, mut link: Link, mut edit: LinkEdit) -> Result<Link> {
    let mut patch = std::mem::take(&mut edit.patch);
    patch.password = None;
    let patch = patch.check(duan).await?;
    edit.apply(&mut link, &patch)?;
    Ok(link)
}

/// Locks a link, applies `change` to it, and validates and stores the result in one transaction.
pub(super) async fn update_link(
    duan: &Duan,
    actor: Actor,
    id: LinkId,
    locks: EarlyLocks,
    change: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<Link> {
    let mut db = duan.store.write().await?;
    locks.take(&mut db, actor).await?;
    let mut locked = lock_links(&mut db, actor, &[id]).await?;
    let before = locked.pop().ok_or_else(Error::not_found)?;
    let updated = update_locked_link(duan, &mut db, actor, before, change).await?;
    let changes = Changes {
        changed: updated.stale_keys,
        created: Vec::new(),
    };
    changes.commit(duan, db).await?;
    Ok(updated.link)
}

/// A link for which an action on many links was refused.
pub struct RefusedLink {
    pub id: LinkId,
    pub reason: Error,
}

/// Applies the same edit to many links in one transaction. Returns the links for which it was
/// refused, each with the reason. A refusal does not stop the edit of the other links.
pub(super) async fn edit_many(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    edit: &LinkEdit,
    patch: &CheckedPatch,
) -> Result<Vec<RefusedLink>> {
    let mut db = duan.store.write().await?;
    EarlyLocks::for_edit(edit).take(&mut db, actor).await?;
    let mut changes = Changes::default();
    let mut refusals = Vec::new();
    let mut to_fetch = Vec::new();
    for before in store::links::find_for_update(&mut db, actor.workspace, ids).await? {
        let id = before.id;
        let change = |link: &mut Link| {
            edit.apply(link, patch)?;
            link.content.check_lifetime(duan.now())
        };
        match try_update_locked_link(duan, &mut db, actor, before, change).await? {
            Ok(updated) => {
                changes.changed.extend(updated.stale_keys);
                if edit.fetch_title {
                    to_fetch.push(updated.link);
                }
            }
            Err(reason) => refusals.push(RefusedLink { id, reason }),
        }
    }
    changes.commit(duan, db).await?;
    // A fetch reads the stored destination, so it must not start before the commit.
    for link in &to_fetch {
        duan.links.fetches.push(link);
    }
    Ok(refusals)
}

/// Works like [`update_locked_link`], for one of many links in a transaction. A refusal undoes only
/// this link's changes, and is the inner error. Any other error ends the transaction.
pub(super) async fn try_update_locked_link(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    before: Link,
    change: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<Result<UpdatedLink>> {
    db.begin_savepoint().await?;
    let outcome = match update_locked_link(duan, db, actor, before, change).await {
        Err(error) if !error.is_refusal() => return Err(error),
        outcome => outcome,
    };
    let keeps_changes = outcome.is_ok();
    db.end_savepoint(keeps_changes).await?;
    Ok(outcome)
}

/// Applies `change` to a link that the transaction has locked, and validates and stores the result.
async fn update_locked_link(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    before: Link,
    change: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<UpdatedLink> {
    before.check_changeable()?;
    let site = duan.site();
    let mut link = before.clone();
    change(&mut link)?;
    check_edited(&site, &mut link, &before)?;
    if link == before {
        return Ok(UpdatedLink {
            link,
            stale_keys: Vec::new(),
        });
    }

    let destinations_differ = link
        .content
        .destinations()
        .ne(before.content.destinations());
    let paths_differ = link.slugs().ne(before.slugs())
        || link.content.options.forward_path != before.content.options.forward_path;
    // Taking more paths on a domain needs the same permission as creating a link on it.
    if gains_paths(&link, &before) {
        site.domain_for_new_link(link.host.as_deref(), link.workspace)
            .map_err(|error| error.with_field("slug"))?;
    }
    if paths_differ {
        update_slugs(db, &mut link, &before).await?;
    }
    if destinations_differ || paths_differ {
        loops::check_no_loop(db, &site, &link).await?;
    }
    images::attach(db, link.id, link.content.options.image(), "preview.image").await?;
    save_edit(duan, db, actor, &mut link, &before).await?;

    let old_and_new_slugs = before.slugs().chain(link.slugs());
    let keys: BTreeSet<String> = old_and_new_slugs.map(|text| slug::key(text)).collect();
    let stale_keys = keys.into_iter().collect();
    Ok(UpdatedLink { link, stale_keys })
}

/// Makes those checks of an edited link that need no database, and updates whether it is blocked.
pub(super) fn check_edited(site: &Site, link: &mut Link, before: &Link) -> Result<()> {
    let content = &link.content;
    site.policy
        .check_destinations(content, Some(&before.content))?;
    link.is_blocked = site
        .policy
        .blocks_link(content.destination.as_str(), Some(&content.options));
    claim::normalize_aliases(link, Some(before))
}

/// Whether the link has a slug that it did not have before, or starts to forward its path.
pub(super) fn gains_paths(link: &Link, before: &Link) -> bool {
    let has_new_slug = link.slugs().any(|slug| !has_slug(before, slug));
    let starts_forwarding =
        link.content.options.forward_path && !before.content.options.forward_path;
    has_new_slug || starts_forwarding
}

fn has_slug(link: &Link, slug: &str) -> bool {
    link.slugs().any(|own| own == slug)
}

/// Stores the edited slugs, and sets `link.aliases` to the aliases that the link ends up with.
///
/// The previous main slug may have been shared, so it stays as an alias whatever the edit says.
async fn update_slugs(db: &mut Connection, link: &mut Link, before: &Link) -> Result<()> {
    for alias in &before.aliases {
        if !has_slug(link, alias) {
            store::links::slugs::detach(db, link.id, alias).await?;
        }
    }
    if !has_slug(before, &link.slug) {
        let slug = Slug::custom(&link.slug)?;
        let claim = claim::claim_slug(db, &slug, link).await?;
        if claim == Claim::Taken {
            return Err(claim::explain_taken(db, &slug, link).await?);
        }
        link.slug = slug.as_str().to_owned();
    }
    for alias in &link.aliases {
        if !has_slug(before, alias) {
            claim::claim_alias(db, alias, link).await?;
        }
    }
    link.aliases = store::links::slugs::of_link(db, link.id).await?;
    link.aliases.retain(|alias| *alias != link.slug);
    claim::check_total_aliases(link, before)?;
    claim::check_can_forward_path(db, link).await
}
