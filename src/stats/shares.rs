//! Read-only addresses through which a client sees one link's or tag's statistics.

use crate::model::accounts::Actor;
use crate::model::clicks::{Scope, Share, Subject};
use crate::model::links::{Link, tags};
use crate::model::secret;
use crate::{Duan, Error, Result, message, store};

/// A share shows nothing of it but the short link.
pub async fn link_of(duan: &Duan, share: &Share) -> Result<Option<Link>> {
    let Scope::Link(id) = share.subject.scope else {
        return Ok(None);
    };
    Ok(store::links::find(
        &mut duan.store.read().await?,
        share.subject.workspace,
        &[id],
    )
    .await?
    .pop())
}

/// A subject has at most one share, so asking again changes nothing.
pub async fn create(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    match &subject.scope {
        Scope::Workspace => return Err(Error::invalid("tag", message!("field-missing"))),
        Scope::Tag(tag) => drop(tags::parse(std::slice::from_ref(tag))?),
        Scope::Link(_) => {}
    }
    let (mut db, actor) = store::accounts::begin_keeping(&duan.store, actor).await?;
    actor.check_editor()?;
    store::clicks::shares::insert(&mut db, &secret::random_token()?, subject, actor.user).await?;
    Ok(db.commit().await?)
}

pub async fn of_subject(duan: &Duan, subject: &Subject) -> Result<Option<Share>> {
    Ok(store::clicks::shares::of_subject(&mut duan.store.read().await?, subject).await?)
}

/// The only way from an address to its statistics. A paused share is as absent as a revoked one.
pub async fn by_token(duan: &Duan, token: &str) -> Result<Share> {
    let share = store::clicks::shares::by_token(&mut duan.store.read().await?, token).await?;
    share
        .filter(|share| !share.is_paused)
        .ok_or_else(Error::not_found)
}

/// The tags whose statistics are shared, even those that no link has any more.
pub async fn shared_tags(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    Ok(store::clicks::shares::tags(&mut duan.store.read().await?, actor.workspace).await?)
}

pub async fn revoke(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    store::clicks::shares::delete(&mut db, subject).await?;
    Ok(db.commit().await?)
}

/// Opens a paused address again. The actor becomes its keeper.
pub async fn resume(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    let (mut db, actor) = store::accounts::begin_keeping(&duan.store, actor).await?;
    actor.check_owner()?;
    if !store::clicks::shares::resume(&mut db, actor.workspace, token, actor.user).await? {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

pub async fn revoke_by_token(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    if !store::clicks::shares::delete_by_token(&mut db, actor.workspace, token).await? {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}
