//! Read-only addresses through which a client sees one link's or tag's statistics.

use jiff::tz::TimeZone;

use super::stats::{Scope, Subject};
use crate::accounts::Actor;
use crate::links::{Link, tags};
use crate::{Duan, Error, Result, message, secret, store};

#[derive(Clone, Debug)]
pub struct Share {
    /// The secret part of its address.
    pub token: String,
    pub subject: Subject,
    /// Its owner's, so that both see the same days.
    pub zone: TimeZone,
}

/// A share shows nothing of it but the short link.
pub async fn link_of(duan: &Duan, share: &Share) -> Result<Option<Link>> {
    let Scope::Link(id) = share.subject.scope else { return Ok(None) };
    Ok(store::links::find(&mut duan.store.read().await?, share.subject.workspace, &[id]).await?.pop())
}

/// A subject has at most one share, so asking again changes nothing.
pub async fn create(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    match &subject.scope {
        Scope::Workspace => return Err(Error::invalid("tag", message!("field-missing"))),
        Scope::Tag(tag) => drop(tags::parse(std::slice::from_ref(tag))?),
        Scope::Link(_) => {}
    }
    let mut db = duan.store.write().await?;
    store::shares::insert(&mut db, &secret::random_token()?, subject, actor.user).await?;
    Ok(db.commit().await?)
}

pub async fn of_subject(duan: &Duan, subject: &Subject) -> Result<Option<Share>> {
    Ok(store::shares::of_subject(&mut duan.store.read().await?, subject).await?)
}

pub async fn by_token(duan: &Duan, token: &str) -> Result<Share> {
    store::shares::by_token(&mut duan.store.read().await?, token).await?.ok_or_else(Error::not_found)
}

/// The tags whose statistics are shared, even those that no link has any more.
pub async fn shared_tags(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    Ok(store::shares::tags(&mut duan.store.read().await?, actor.workspace).await?)
}

pub async fn revoke(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    store::shares::delete(&mut db, subject).await?;
    Ok(db.commit().await?)
}
