//! Giving a slug to a link.

use unicode_normalization::UnicodeNormalization;

use crate::model::error::RefusalKind;
use crate::model::links::options::forwarding;
use crate::model::links::{Link, Slug, SlugEntry, SlugOrigin, Target, slug};
use crate::model::reserved_paths;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

const MAX_ALIASES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// No cache can know the slug yet.
    New,
    /// It led here before, or to a deleted link of the same workspace.
    Regained,
    Taken,
}

pub(super) async fn claim(db: &mut Connection, slug: &Slug, link: &Link) -> Result<Claim> {
    check_above(db, &slug.key(), link).await?;
    if store::links::slugs::insert(db, slug, link).await? {
        return Ok(Claim::New);
    }
    if slug.origin() != SlugOrigin::Custom {
        return Ok(Claim::Taken);
    }
    let key = slug.key();
    let rivals = store::links::slugs::with_key(db, link.domain, &key).await?;

    let leads_here = |entry: &SlugEntry| {
        entry
            .target
            .as_ref()
            .is_some_and(|target| target.link == link.id)
    };
    if rivals
        .iter()
        .any(|entry| leads_here(entry) && *entry.slug == *slug.as_str())
    {
        return Ok(Claim::Regained);
    }
    if !rivals.iter().all(|entry| {
        entry.workspace == link.workspace && (entry.target.is_none() || leads_here(entry))
    }) {
        return Ok(Claim::Taken);
    }
    for rival in &rivals {
        store::links::slugs::release(db, &key, &rival.slug, link).await?;
    }
    Ok(if store::links::slugs::insert(db, slug, link).await? {
        Claim::Regained
    } else {
        Claim::Taken
    })
}

/// Refuses a slug beneath that of a link which forwards its path.
pub(super) async fn check_above(db: &mut Connection, key: &str, link: &Link) -> Result<()> {
    for (folder, _) in key.match_indices('/').take(forwarding::MAX_SEGMENTS) {
        let above = store::links::slugs::with_key(db, link.domain, &key[..folder]).await?;
        if let Some(entry) = above
            .iter()
            .find(|entry| entry.target.as_ref().is_some_and(Target::forwards_path))
        {
            return Err(Error::at_field(
                RefusalKind::SlugTaken,
                "slug",
                message!("slug-forwarded", slug = &*entry.slug),
            ));
        }
    }
    Ok(())
}

pub(super) fn taken(slug: &Slug) -> Error {
    Error::at_field(
        RefusalKind::SlugTaken,
        "slug",
        message!("slug-taken", slug = slug.as_str()),
    )
}

/// Gives the link one more slug. Its other slugs stay, so one that differs only in case is refused.
pub(super) async fn claim_alias(db: &mut Connection, alias: &str, link: &Link) -> Result<()> {
    let claim = async {
        let alias = Slug::custom(alias)?;
        let is_twin = link
            .slugs()
            .any(|own| own != alias.as_str() && slug::key(own) == alias.key());
        if is_twin || claim(db, &alias, link).await? == Claim::Taken {
            Err(taken(&alias))
        } else {
            Ok(())
        }
    };
    claim.await.map_err(|error| error.moved_to("aliases"))
}

/// In order and in NFC, without repeats or the link's own slug. `allowed` are there already.
pub(super) fn tidy_aliases(link: &mut Link, allowed: usize) -> Result<()> {
    link.aliases
        .iter_mut()
        .for_each(|alias| *alias = alias.nfc().collect());
    link.aliases.sort_unstable();
    link.aliases.dedup();
    link.aliases.retain(|alias| *alias != link.slug);
    if link.aliases.len() > MAX_ALIASES.max(allowed) {
        return Err(Error::invalid(
            "aliases",
            message!("too-many-entries", limit = MAX_ALIASES),
        ));
    }
    Ok(())
}

/// Each renaming leaves an alias behind, so there is room for more, but not without end.
pub(super) fn check_renamings(link: &Link, before: &Link) -> Result<()> {
    if link.aliases.len() > before.aliases.len().max(2 * MAX_ALIASES) {
        return Err(Error::invalid(
            "slug",
            message!("too-many-slugs", limit = 2 * MAX_ALIASES),
        ));
    }
    Ok(())
}

/// A link that forwards its path needs all slugs beneath its own to be free.
pub(super) async fn check_beneath(db: &mut Connection, link: &Link) -> Result<()> {
    for key in link
        .slugs()
        .filter(|_| link.content.options.forward_path)
        .map(|own| slug::key(own))
    {
        if key.split('/').count() > forwarding::MAX_SEGMENTS
            || reserved_paths::is_reserved(&format!("/{key}/a"))
        {
            return Err(Error::invalid(
                "forward_path",
                message!("forward-path-impossible", limit = forwarding::MAX_SEGMENTS),
            ));
        }
        if let Some(beneath) = store::links::slugs::first_beneath(db, &key, link).await? {
            return Err(Error::at_field(
                RefusalKind::SlugTaken,
                "forward_path",
                message!("forward-path-blocked", slug = beneath),
            ));
        }
    }
    Ok(())
}
