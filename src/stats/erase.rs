//! Erases a link's statistics at a member's request.

use crate::clicks::erase;
use crate::model::accounts::Actor;
use crate::model::links::LinkId;
use crate::{Duan, Result, links};

/// Erases all clicks of a link. The link goes on working, and counts from zero again.
pub async fn erase_statistics(duan: &Duan, actor: Actor, link: LinkId) -> Result<()> {
    actor.check_editor()?;
    let link = links::find(duan, actor, link).await?;
    link.check_enabled()?;
    let mut db = duan.store.write().await?;
    erase(&mut db, &[link.id]).await?;
    Ok(db.commit().await?)
}
