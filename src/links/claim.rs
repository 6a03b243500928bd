//! Giving a slug to a link.

use super::{LinkId, Slug, SlugOrigin};
use crate::accounts::WorkspaceId;
use crate::error::RefusalKind;
use crate::redirect::SlugEntry;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// No cache can know the slug yet.
    New,
    /// It led here before, or to a deleted link of the same workspace.
    Regained,
    Taken,
}

pub(super) async fn claim(
    db: &mut Connection,
    slug: &Slug,
    link: LinkId,
    workspace: WorkspaceId,
) -> Result<Claim> {
    if store::slugs::insert(db, slug, link, workspace).await? {
        return Ok(Claim::New);
    }
    if slug.origin() != SlugOrigin::Custom {
        return Ok(Claim::Taken);
    }
    let key = slug.key();
    let rivals = store::slugs::with_key(db, &key).await?;

    let leads_here = |entry: &SlugEntry| entry.target.as_ref().is_some_and(|target| target.link == link);
    if rivals.iter().any(|entry| leads_here(entry) && *entry.slug == *slug.as_str()) {
        return Ok(Claim::Regained);
    }
    if !rivals
        .iter()
        .all(|entry| entry.workspace == workspace && (entry.target.is_none() || leads_here(entry)))
    {
        return Ok(Claim::Taken);
    }
    for rival in &rivals {
        store::slugs::release(db, &key, &rival.slug, link).await?;
    }
    Ok(if store::slugs::insert(db, slug, link, workspace).await? { Claim::Regained } else { Claim::Taken })
}

pub(super) fn taken(slug: &Slug) -> Error {
    Error::at_field(RefusalKind::SlugTaken, "slug", message!("slug-taken", slug = slug.as_str()))
}
