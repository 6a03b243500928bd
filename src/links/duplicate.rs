//! Making a new link with the settings of another.

use std::sync::Arc;

use super::NewLink;
use crate::codes::{CodeRequest, Strategy};
use crate::model::accounts::Actor;
use crate::model::links::{Link, LinkId, slug};
use crate::{Duan, Error, Result, images, message, store};

/// Creates a copy of a link, with a new code and no statistics.
///
/// The copy is not archived, and has no aliases and no external id, since those name the original.
/// An expiry that has passed is not copied.
pub async fn duplicate(duan: &Arc<Duan>, actor: Actor, id: LinkId) -> Result<Link> {
    actor.check_editor()?;
    let mut original = super::find(duan, actor, id).await?;
    original.check_changeable()?;
    if original.content.options.awaits_password {
        return Err(Error::conflict(message!("duplicate-awaits-password")));
    }
    original.reactivate(duan.now());
    original.content.external_id = None;
    original.content.is_archived = false;

    let request = NewLink {
        url: original.content.destination.as_str().to_owned(),
        code: code_like(duan, &original).await?,
        domain: duan
            .site()
            .domain(original.domain)
            .map(|domain| domain.host.clone()),
        template: Some(Box::new(original.content)),
        separate: true,
        ..NewLink::default()
    };
    let mut copy = super::create(duan, actor, request).await?.link;
    let mut db = duan.store.write().await?;
    images::attach(&mut db, copy.id, original.qr_style.logo.as_deref(), "logo").await?;
    store::links::copy_qr_style(&mut db, id, copy.id).await?;
    db.commit().await?;
    copy.qr_style = original.qr_style;
    Ok(copy)
}

/// Asks for a code that is as hard to guess as the original's, which may be all that protects it.
async fn code_like(duan: &Duan, original: &Link) -> Result<CodeRequest> {
    let mut db = duan.store.read().await?;
    let key = slug::key(&original.slug);
    let record = store::links::slugs::find_record(&mut db, original.domain, &key, &original.slug);
    if record.await?.is_none_or(|record| record.origin != "random") {
        return Ok(CodeRequest::default());
    }
    Ok(CodeRequest {
        strategy: Some(Strategy::Random),
        length: Some(original.slug.chars().count() as i64),
        hard_to_guess: false,
    })
}
