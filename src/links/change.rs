//! Editing, expiring, bringing back and deleting links.

use jiff::Timestamp;

use super::claim::{self, Claim};
use super::link::parse_title;
use super::list::check_selection;
use super::{Destination, Link, LinkContent, LinkId, RedirectStatus, Slug, Status, loops, slug, tags};
use crate::accounts::Actor;
use crate::redirect::Changes;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, clicks};

/// The fields to change, not yet checked. An inner `None` clears its field.
#[derive(Clone, Debug, Default)]
pub struct LinkEdit {
    pub url: Option<String>,
    pub slug: Option<String>,
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<String>>,
    pub expires_at: Option<Option<Timestamp>>,
    pub redirect_status: Option<RedirectStatus>,
}

/// A new slug is added to the link: the old one has been shared, so it goes on working.
pub async fn edit(duan: &Duan, actor: Actor, id: LinkId, edit: LinkEdit) -> Result<Link> {
    let mut db = duan.store.write().await?;
    let before = lock(&mut db, actor, &[id]).await?.pop().ok_or_else(Error::not_found)?;
    let mut link = Link { content: edited(&before.content, &edit)?, ..before.clone() };
    let new_slug = edit.slug.filter(|slug| *slug != before.slug).as_deref().map(Slug::custom).transpose()?;
    if let Some(slug) = &new_slug {
        link.slug = slug.as_str().to_owned();
    }
    if link == before {
        return Ok(link);
    }

    if link.content.destination != before.content.destination || new_slug.is_some() {
        let public_url = &duan.config.public_url;
        loops::check(&mut db, public_url, &link.content.destination, &slug::key(&link.slug), Some(id))
            .await?;
    }
    if let Some(slug) = &new_slug
        && claim::claim(&mut db, slug, id, actor.workspace).await? == Claim::Taken
    {
        return Err(claim::taken(slug));
    }
    save(&mut db, &link, &before.content, duan.now()).await?;
    Changes::to_links(&mut db, &[id]).await?.commit(duan, db).await?;
    Ok(link)
}

fn edited(before: &LinkContent, edit: &LinkEdit) -> Result<LinkContent> {
    let mut content = before.clone();
    if let Some(url) = &edit.url {
        content.destination = Destination::parse(url)?;
    }
    if let Some(title) = &edit.title {
        content.title = parse_title(title.as_deref())?;
    }
    if let Some(typed) = &edit.tags {
        content.tags = tags::parse(typed)?;
    }
    if let Some(expires_at) = edit.expires_at.filter(|expiry| *expiry != before.expires_at) {
        (content.expires_at, content.planned_expires_at) = (expires_at, None);
    }
    content.redirect_status = edit.redirect_status.unwrap_or(before.redirect_status);
    Ok(content)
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
    change_each(duan, actor, ids, |content| {
        if Status::at(now, content.expires_at) != Status::Expired {
            content.planned_expires_at = content.expires_at.replace(now);
        }
        Ok(())
    })
    .await
}

/// Makes expired links work again, until the expiry that they had if that is still to come.
pub async fn bring_back(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Selection> {
    let now = duan.now();
    change_each(duan, actor, ids, |content| {
        if Status::at(now, content.expires_at) == Status::Expired {
            content.expires_at = content.planned_expires_at.take().filter(|planned| *planned > now);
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
    change_each(duan, actor, ids, |content| {
        content.tags.retain(|tag| !removed_keys.contains(&tags::key(tag)));
        content.tags = tags::parse(&[content.tags.as_slice(), &added].concat())?;
        Ok(())
    })
    .await
}

/// Deletes links and their statistics. Their slugs answer 410, and stay with the workspace.
pub async fn delete(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<usize> {
    let mut db = duan.store.write().await?;
    let ids: Vec<LinkId> = lock(&mut db, actor, ids).await?.iter().map(|link| link.id).collect();
    let changes = Changes::to_links(&mut db, &ids).await?;
    remove(&mut db, &ids).await?;
    changes.commit(duan, db).await?;
    Ok(ids.len())
}

pub(super) async fn remove(db: &mut Connection, ids: &[LinkId]) -> Result<()> {
    clicks::erase(db, ids).await?;
    let mut workspaces = store::links::delete(db, ids).await?;
    workspaces.sort_unstable();
    for same in workspaces.chunk_by(|a, b| a == b) {
        store::links::add_to_count(db, same[0], -(same.len() as i64)).await?;
    }
    Ok(())
}

/// Changes all of the links, or none if one is refused.
async fn change_each(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: impl Fn(&mut LinkContent) -> Result<()>,
) -> Result<Selection> {
    let mut db = duan.store.write().await?;
    let mut links = lock(&mut db, actor, ids).await?;
    let mut changed = Vec::new();
    for link in &mut links {
        let before = link.content.clone();
        change(&mut link.content)?;
        if link.content != before {
            save(&mut db, link, &before, duan.now()).await?;
            changed.push(link.id);
        }
    }
    Changes::to_links(&mut db, &changed).await?.commit(duan, db).await?;
    Ok(Selection { links, changed })
}

async fn save(db: &mut Connection, link: &Link, before: &LinkContent, now: Timestamp) -> Result<()> {
    // Someone who puts off an expiry may have shared the link for longer than its code was lent.
    let is_put_off = before.expires_at.is_some_and(|old| link.content.expires_at.is_none_or(|new| new > old));
    if is_put_off {
        store::slugs::keep_for_good(db, link.id).await?;
    }
    Ok(store::links::update(db, link, now).await?)
}

/// The actor's links among `ids`. It is an error if there are none.
async fn lock(db: &mut Connection, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    check_selection(ids)?;
    let links = store::links::find_for_change(db, actor.workspace, ids).await?;
    if links.is_empty() { Err(Error::not_found()) } else { Ok(links) }
}
