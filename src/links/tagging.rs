//! Listing a workspace's tags, and renaming, merging, colouring or deleting one on all its links.

use super::save::save_edit;
use crate::model::accounts::Actor;
use crate::model::clicks::{Audience, Scope, Share, Subject};
use crate::model::links::tags::{self, Tag, TagColors};
use crate::model::links::{Link, LinkId};
use crate::model::paging::{PageRequest, Paged, TextKey};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// How many links one transaction changes. It is small, so that other writers do not wait long.
const BATCH_SIZE: i64 = 200;

/// A change to a tag as the user gave it. A field that is `None` stays as it is.
#[derive(Default)]
pub struct TagEdit {
    pub name: Option<String>,
    pub color: Option<String>,
}

/// Returns the workspace's tags in alphabetical order.
pub async fn list(duan: &Duan, actor: Actor, request: PageRequest<TextKey>) -> Result<Paged<Tag>> {
    search(duan, actor, "", request).await
}

/// Works like [`list`], for the tags that contain `text` in any letter case.
pub async fn search(
    duan: &Duan,
    actor: Actor,
    text: &str,
    request: PageRequest<TextKey>,
) -> Result<Paged<Tag>> {
    let part = tags::key(&text.replace('\0', ""));
    let read = move |mut db: store::ReportConnection| async move {
        let start = request.start_key.as_ref().map_or("", |key| &key.0);
        let found =
            store::links::tags::list(&mut db, actor.workspace, start, &part, request.row_limit())
                .await?;
        Ok(request.build_page(found, |tag| TextKey(tags::key(&tag.name))))
    };
    duan.store.report(Audience::Member, read).await
}

pub async fn colors(duan: &Duan, actor: Actor) -> Result<TagColors> {
    let mut db = duan.store.read().await?;
    Ok(store::links::tags::colors(&mut db, actor.workspace).await?)
}

/// Renames or colours a tag, and returns it as it is then. Renaming it onto another tag merges it
/// into that one, which keeps its spelling and colour. If it is interrupted, it can be run again.
pub async fn edit(duan: &Duan, actor: Actor, name: &str, edit: TagEdit) -> Result<Tag> {
    actor.check_editor()?;
    let new_name = edit.name.as_deref().map(tags::parse_name).transpose()?;
    let new_color = edit.color.as_deref().map(tags::parse_color).transpose()?;
    let old_key = tags::key(name);
    let mut target = find(duan, actor, &old_key)
        .await?
        .ok_or_else(Error::not_found)?;
    if let Some(new_name) = &new_name {
        let new_key = tags::key(new_name);
        match find(duan, actor, &new_key).await? {
            Some(other) if new_key != old_key => target = other,
            _ => target.name.clone_from(new_name),
        }
    }
    let key = tags::key(&target.name);
    check_shares_agree(duan, actor, name, &target.name).await?;

    // The colour comes first, so that the new name has it even if the rest is interrupted.
    let mut db = duan.store.write().await?;
    let color = new_color.as_ref().unwrap_or(&target.color);
    store::links::tags::set_color(&mut db, actor.workspace, &key, color).await?;
    db.commit().await?;
    if new_name.is_some() {
        let mut db = replace_on_links(duan, actor, &old_key, Some(&target.name)).await?;
        store::clicks::shares::rename_tag(&mut db, actor.workspace, &old_key, &target.name).await?;
        if key != old_key {
            store::links::tags::delete_color(&mut db, actor.workspace, &old_key).await?;
        }
        db.commit().await?;
    }
    find(duan, actor, &key).await?.ok_or_else(Error::not_found)
}

/// Refuses to merge tags whose shared reports differ. Both URLs would show the merged tag, so the
/// readers of one would get round the other's password, or see what it hides.
async fn check_shares_agree(duan: &Duan, actor: Actor, name: &str, new_name: &str) -> Result<()> {
    let old = find_share(duan, actor, name).await?;
    let new = find_share(duan, actor, new_name).await?;
    match old.zip(new) {
        Some((old, new)) if old.settings != new.settings => {
            Err(Error::conflict(message!("tag-reports-differ")).with_field("name"))
        }
        _ => Ok(()),
    }
}

async fn find_share(duan: &Duan, actor: Actor, tag: &str) -> Result<Option<Share>> {
    let subject = Subject::of_workspace(actor, tag);
    let mut db = duan.store.read().await?;
    Ok(store::clicks::shares::find_by_subject(&mut db, &subject).await?)
}

/// Takes a tag off all links, and stops sharing its statistics. The links stay.
pub async fn delete(duan: &Duan, actor: Actor, name: &str) -> Result<()> {
    actor.check_editor()?;
    let key = tags::key(name);
    let subject = Subject::of_workspace(actor, name);
    // A tag's share outlasts its last link. A blank name would stand for the workspace's share.
    let is_shared =
        matches!(subject.scope, Scope::Tag(_)) && find_share(duan, actor, name).await?.is_some();
    if !is_shared && find(duan, actor, &key).await?.is_none() {
        return Err(Error::not_found());
    }
    let mut db = replace_on_links(duan, actor, &key, None).await?;
    store::clicks::shares::delete_by_subject(&mut db, &subject).await?;
    store::links::tags::delete_color(&mut db, actor.workspace, &key).await?;
    Ok(db.commit().await?)
}

/// Returns the tag with this key, if any link has it.
pub async fn find(duan: &Duan, actor: Actor, key: &str) -> Result<Option<Tag>> {
    let mut db = duan.store.read().await?;
    Ok(store::links::tags::find(&mut db, actor.workspace, key).await?)
}

/// Gives every link that has the tag `key` the tag `new_name` in its place, or none.
///
/// It returns the transaction of the last batch for the caller to finish. So the tag exists until
/// all of the work is done.
async fn replace_on_links(
    duan: &Duan,
    actor: Actor,
    key: &str,
    new_name: Option<&str>,
) -> Result<Connection> {
    let workspace = actor.workspace;
    let mut db = duan.store.write().await?;
    let mut ids =
        store::links::tags::next_links(&mut db, workspace, key, LinkId(0), BATCH_SIZE).await?;
    while let Some(&last) = ids.last() {
        for before in store::links::find_for_update(&mut db, workspace, &ids).await? {
            let mut link = before.clone();
            replace_tag(&mut link, key, new_name)?;
            if link != before {
                save_edit(duan, &mut db, actor, &mut link, &before).await?;
            }
        }
        ids = store::links::tags::next_links(&mut db, workspace, key, last, BATCH_SIZE).await?;
        if !ids.is_empty() {
            db.commit().await?;
            db = duan.store.write().await?;
        }
    }
    Ok(db)
}

fn replace_tag(link: &mut Link, key: &str, new_name: Option<&str>) -> Result<()> {
    let names = link.content.tags.iter().filter_map(|name| {
        if tags::key(name) == key {
            new_name
        } else {
            Some(name)
        }
    });
    let names: Vec<String> = names.map(str::to_owned).collect();
    // A merge can leave the same tag twice, which this removes.
    link.content.tags = tags::parse(&names)?;
    Ok(())
}
