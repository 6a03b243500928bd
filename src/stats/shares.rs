//! Shares: secret, read-only URLs at which someone without an account sees the statistics of one
//! link or tag. The member who is responsible for a share is called its keeper. A share is paused
//! when its keeper leaves.

use crate::model::accounts::Actor;
use crate::model::clicks::{Scope, Share, Subject};
use crate::model::links::{Link, tags};
use crate::model::secret;
use crate::{Duan, Error, Result, message, store};

/// Shares the statistics of a link or a tag, with the actor as keeper. A subject has at most one
/// share, so a second call changes nothing.
pub async fn create(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    check_shareable(&subject.scope)?;
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    // The role was read again within the transaction, and may have changed.
    actor.check_editor()?;
    let token = secret::random_token()?;
    store::clicks::shares::insert(&mut db, &token, subject, actor.user).await?;
    Ok(db.commit().await?)
}

/// Returns the subject's share, even if it is paused.
pub async fn find_by_subject(duan: &Duan, subject: &Subject) -> Result<Option<Share>> {
    let mut db = duan.store.read().await?;
    Ok(store::clicks::shares::find_by_subject(&mut db, subject).await?)
}

/// Returns the active share with this token. This is the only way from a shared URL to statistics.
/// A paused share is not found, just like a revoked one.
pub async fn find_by_token(duan: &Duan, token: &str) -> Result<Share> {
    let mut db = duan.store.read().await?;
    match store::clicks::shares::find_by_token(&mut db, token).await? {
        Some(share) if !share.is_paused => Ok(share),
        _ => Err(Error::not_found()),
    }
}

/// Returns the shared link, or `None` for the share of a tag. A shared page must show nothing of
/// the link but its short URL.
pub async fn find_link(duan: &Duan, share: &Share) -> Result<Option<Link>> {
    let Scope::Link(id) = share.subject.scope else {
        return Ok(None);
    };
    let mut db = duan.store.read().await?;
    let mut links = store::links::find(&mut db, share.subject.workspace, &[id]).await?;
    Ok(links.pop())
}

/// Returns the tags whose statistics are shared, even those that no link has any more.
pub async fn shared_tags(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    let mut db = duan.store.read().await?;
    Ok(store::clicks::shares::list_shared_tags(&mut db, actor.workspace).await?)
}

/// Makes a paused share active again. The actor, who must be an owner, becomes its keeper.
pub async fn resume(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    actor.check_owner()?;
    let found = store::clicks::shares::resume(&mut db, actor.workspace, token, actor.user).await?;
    if !found {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

/// Deletes the subject's share, if it has one.
pub async fn revoke(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    store::clicks::shares::delete_by_subject(&mut db, subject).await?;
    Ok(db.commit().await?)
}

/// Deletes the share with this token, and fails if the actor's workspace has no such share.
pub async fn revoke_by_token(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    let found = store::clicks::shares::delete_by_token(&mut db, actor.workspace, token).await?;
    if !found {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

/// Fails for a whole workspace, which cannot be shared, and for a tag that is not valid.
fn check_shareable(scope: &Scope) -> Result<()> {
    match scope {
        Scope::Workspace => Err(Error::invalid("tag", message!("field-missing"))),
        Scope::Tag(tag) => {
            tags::parse(std::slice::from_ref(tag))?;
            Ok(())
        }
        Scope::Link(_) => Ok(()),
    }
}
