//! Creating a link, or editing the one that already has its slug or its external id.
//!
//! Of concurrent calls for one link, only one can create it: a slug is unique, and an external id is
//! checked under the lock on all slugs. The others are refused, look again, and edit that link.

use std::sync::Arc;

use super::{LinkEdit, NewLink, Uniqueness, exact};
use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::links::link::parse_external_id;
use crate::model::links::{Link, LinkId, Precondition, slug};
use crate::{Duan, Error, Result, message, store};

/// A request to create or edit a link.
pub struct Upsert {
    pub slug: Option<String>,
    /// The host of the link. `None` means the workspace's default domain.
    pub domain: Option<String>,
    /// This finds the link if there is no slug.
    pub external_id: Option<String>,
    /// What to do if the link exists.
    pub edit: LinkEdit,
    /// What to create if it does not, or why the request is not enough for that.
    pub new_link: Result<NewLink>,
}

pub enum Upserted {
    Created(Link),
    Edited(Link),
}

/// What identifies the link.
enum Key {
    Slug(String),
    ExternalId(String),
}

pub async fn upsert(duan: &Arc<Duan>, actor: Actor, request: Upsert) -> Result<Upserted> {
    actor.check_editor()?;
    let external_id = parse_external_id(request.external_id.as_deref())?;
    let key = match request.slug.filter(|slug| !slug.is_empty()) {
        Some(slug) => Key::Slug(slug),
        None => external_id
            .map(Key::ExternalId)
            .ok_or_else(|| Error::invalid("slug", message!("upsert-key-missing")))?,
    };
    let host = request.domain.as_deref();

    let id = match find(duan, actor, &key, host).await? {
        Some(id) => id,
        None if matches!(request.edit.precondition, Precondition::Matches(_)) => {
            return Err(Error::refused(
                RefusalKind::Stale,
                message!("link-changed-meanwhile"),
            ));
        }
        None => {
            let new_link = NewLink {
                uniqueness: matches!(key, Key::ExternalId(_)).then_some(Uniqueness::ExternalId),
                ..request.new_link?
            };
            match super::create(duan, actor, new_link).await {
                Ok(created) => return Ok(Upserted::Created(created.link)),
                Err(error) if error.is_refusal() => {
                    find(duan, actor, &key, host).await?.ok_or(error)?
                }
                Err(error) => return Err(error),
            }
        }
    };
    let link = super::find(duan, actor, id).await?;
    let mut edit = request.edit;
    if let Key::Slug(slug) = &key {
        check_keeps_slug(&link, &edit, slug)?;
    }
    if has_same_password(duan, &link, &edit).await? {
        // A new hash of it would make a repeated call count as an edit.
        edit.patch.password = None;
    }
    super::edit(duan, actor, id, edit)
        .await
        .map(Upserted::Edited)
}

/// Refuses an edit that would take away the alias by which the link was found.
fn check_keeps_slug(link: &Link, edit: &LinkEdit, found_by: &str) -> Result<()> {
    let is_it = |text: &String| slug::key(text) == slug::key(found_by);
    match &edit.aliases {
        Some(aliases) if !is_it(&link.slug) && !aliases.iter().any(is_it) => {
            let reason = message!(
                "upsert-removes-alias",
                alias = found_by,
                slug = link.slug.as_str()
            );
            Err(Error::conflict(reason).with_field("aliases"))
        }
        _ => Ok(()),
    }
}

async fn has_same_password(duan: &Duan, link: &Link, edit: &LinkEdit) -> Result<bool> {
    match (&edit.patch.password, &link.content.options.password_hash) {
        (Some(Some(password)), Some(hash)) => {
            duan.limits
                .passwords
                .verify(password.trim(), Some(hash.clone()))
                .await
        }
        _ => Ok(false),
    }
}

async fn find(duan: &Duan, actor: Actor, key: &Key, host: Option<&str>) -> Result<Option<LinkId>> {
    let external_id = match key {
        Key::Slug(slug) => return exact::find_id_on_host(duan, actor, host, slug).await,
        Key::ExternalId(external_id) => external_id,
    };
    let mut db = duan.store.read().await?;
    let found = store::links::two_with_external_id(&mut db, actor.workspace, external_id).await?;
    let site = duan.site();
    let is_on_host = |link: &Link| {
        host.is_none_or(|host| {
            site.find_domain_by_input(host)
                .is_some_and(|domain| domain.id == link.domain)
        })
    };
    match &found[..] {
        [] => Ok(None),
        [link] if is_on_host(link) => Ok(Some(link.id)),
        [link] => Err(Error::invalid(
            "domain",
            message!("upsert-other-domain", short_url = duan.short_url(link)),
        )),
        _ => Err(Error::conflict(message!("upsert-several")).with_field("external_id")),
    }
}
