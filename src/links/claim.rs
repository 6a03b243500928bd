//! Giving slugs to a link, and the rules on which slugs it may have.
//!
//! A link has one main slug and any number of further ones, its aliases. A slug's *key* is its
//! text without letter case. The slugs of a deleted link stay reserved for its workspace.

use unicode_normalization::UnicodeNormalization;

use crate::model::error::RefusalKind;
use crate::model::links::options::forwarding;
use crate::model::links::{Link, Slug, SlugEntry, SlugOrigin, Target, slug};
use crate::model::reserved_paths;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// How many aliases a user may list for a link.
pub(super) const MAX_ALIASES: usize = 50;
/// Renaming a link keeps the old slug as an alias, so renames may exceed [`MAX_ALIASES`].
pub(super) const MAX_ALIASES_WITH_RENAMES: usize = 2 * MAX_ALIASES;

/// The result of trying to give a slug to a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// The link got a slug that did not exist, so no cache can hold a link for it.
    New,
    /// The link got a slug that led to it before, or to a deleted link of the same workspace.
    Regained,
    /// The slug belongs to another link or workspace.
    Taken,
}

/// Refuses a slug that the link, which need not be stored yet, could not get at this moment.
pub async fn check_slug(duan: &Duan, link: &Link, typed: &str) -> Result<()> {
    let slug = Slug::custom(typed)?;
    let key = slug.key();
    let mut db = duan.store.read().await?;
    check_no_forwarding_parent(&mut db, &key, link).await?;
    let existing = store::links::slugs::find_by_key(&mut db, link.domain, &key).await?;
    if has_slug(&existing, &slug, link) || existing.iter().all(|entry| may_replace(entry, link)) {
        return Ok(());
    }
    Err(explain_taken(&mut db, &slug, link).await?)
}

/// Tries to give a slug to a stored link.
pub(super) async fn claim_slug(db: &mut Connection, slug: &Slug, link: &Link) -> Result<Claim> {
    let key = slug.key();
    check_no_forwarding_parent(db, &key, link).await?;
    let is_inserted = store::links::slugs::insert(db, slug, link).await?;
    if is_inserted {
        return Ok(Claim::New);
    }
    // Only a slug that the user chose may take over an earlier one.
    if slug.origin() != SlugOrigin::Custom {
        return Ok(Claim::Taken);
    }

    let existing = store::links::slugs::find_by_key(db, link.domain, &key).await?;
    if has_slug(&existing, slug, link) {
        return Ok(Claim::Regained);
    }
    if !existing.iter().all(|entry| may_replace(entry, link)) {
        return Ok(Claim::Taken);
    }

    for entry in &existing {
        store::links::slugs::release(db, &key, &entry.slug, link).await?;
    }
    let is_inserted = store::links::slugs::insert(db, slug, link).await?;
    Ok(if is_inserted {
        Claim::Regained
    } else {
        Claim::Taken
    })
}

fn has_slug(entries: &[SlugEntry], slug: &Slug, link: &Link) -> bool {
    entries
        .iter()
        .any(|entry| leads_to(entry, link) && *entry.slug == *slug.as_str())
}

fn leads_to(entry: &SlugEntry, link: &Link) -> bool {
    let target = entry.target.as_ref();
    target.is_some_and(|target| target.link == link.id)
}

/// A link may replace its own slugs, and those that its workspace's deleted links left behind.
fn may_replace(entry: &SlugEntry, link: &Link) -> bool {
    entry.workspace == link.workspace && (entry.target.is_none() || leads_to(entry, link))
}

/// Gives the link one more slug, and reports any refusal at the field `aliases`.
pub(super) async fn claim_alias(db: &mut Connection, alias: &str, link: &Link) -> Result<()> {
    claim_additional_slug(db, alias, link)
        .await
        .map_err(|error| error.with_field("aliases"))
}

async fn claim_additional_slug(db: &mut Connection, text: &str, link: &Link) -> Result<()> {
    let alias = Slug::custom(text)?;
    // Claiming a case variant of one of the link's own slugs would replace that slug.
    let is_case_variant = link
        .slugs()
        .any(|own| own != alias.as_str() && slug::key(own) == alias.key());
    if is_case_variant {
        return Err(slug_taken_error(&alias));
    }
    match claim_slug(db, &alias, link).await? {
        Claim::New | Claim::Regained => Ok(()),
        Claim::Taken => Err(explain_taken(db, &alias, link).await?),
    }
}

/// Builds the refusal for a slug that `link` could not claim. It says so if a link in the same
/// workspace's trash has the slug, since no list shows that one.
pub(super) async fn explain_taken(db: &mut Connection, slug: &Slug, link: &Link) -> Result<Error> {
    if !store::links::trash::has_slug(db, &slug.key(), link).await? {
        return Ok(slug_taken_error(slug));
    }
    let reason = message!("slug-trashed", slug = slug.as_str());
    Ok(Error::at_field(RefusalKind::SlugTaken, "slug", reason))
}

/// Builds the refusal for a slug that is not free.
pub(super) fn slug_taken_error(slug: &Slug) -> Error {
    let reason = message!("slug-taken", slug = slug.as_str());
    Error::at_field(RefusalKind::SlugTaken, "slug", reason)
}

/// Sorts the aliases, puts them into Unicode NFC, and removes repeats and the link's main slug.
///
/// It refuses too many aliases, unless the link had at least as many `before` an edit.
pub(super) fn normalize_aliases(link: &mut Link, before: Option<&Link>) -> Result<()> {
    let count_before = before.map_or(0, |before| before.aliases.len());
    normalize_aliases_up_to(link, MAX_ALIASES.max(count_before))
}

/// Works like [`normalize_aliases`], and refuses more than `limit` aliases.
pub(super) fn normalize_aliases_up_to(link: &mut Link, limit: usize) -> Result<()> {
    for alias in &mut link.aliases {
        *alias = alias.nfc().collect();
    }
    link.aliases.sort_unstable();
    link.aliases.dedup();
    link.aliases.retain(|alias| *alias != link.slug);

    if link.aliases.len() > limit {
        let reason = message!("too-many-entries", limit = limit);
        return Err(Error::invalid("aliases", reason));
    }
    Ok(())
}

/// Refuses a change that adds aliases beyond [`MAX_ALIASES_WITH_RENAMES`].
pub(super) fn check_total_aliases(link: &Link, before: &Link) -> Result<()> {
    if link.aliases.len() > MAX_ALIASES_WITH_RENAMES.max(before.aliases.len()) {
        let reason = message!("too-many-slugs", limit = MAX_ALIASES_WITH_RENAMES);
        return Err(Error::invalid("slug", reason));
    }
    Ok(())
}

/// Refuses a key such as `docs/intro` if the link at `docs` forwards its path, since that link
/// serves everything beneath its slug.
pub(super) async fn check_no_forwarding_parent(
    db: &mut Connection,
    key: &str,
    link: &Link,
) -> Result<()> {
    for (slash_index, _) in key.match_indices('/').take(forwarding::MAX_SEGMENTS) {
        let parent_key = &key[..slash_index];
        let parents = store::links::slugs::find_by_key(db, link.domain, parent_key).await?;
        let forwarding_parent = parents
            .iter()
            .find(|entry| entry.target.as_ref().is_some_and(Target::forwards_path));
        if let Some(parent) = forwarding_parent {
            let reason = message!("slug-forwarded", slug = &*parent.slug);
            return Err(Error::at_field(RefusalKind::SlugTaken, "slug", reason));
        }
    }
    Ok(())
}

/// If the link forwards its path, checks that all paths beneath each of its slugs are free.
pub(super) async fn check_can_forward_path(db: &mut Connection, link: &Link) -> Result<()> {
    if !link.content.options.forward_path {
        return Ok(());
    }
    for own_slug in link.slugs() {
        let key = slug::key(own_slug);
        let is_too_deep = key.split('/').count() > forwarding::MAX_SEGMENTS;
        let sample_path_beneath = format!("/{key}/a");
        if is_too_deep || reserved_paths::is_reserved(&sample_path_beneath) {
            let reason = message!("forward-path-impossible", limit = forwarding::MAX_SEGMENTS);
            return Err(Error::invalid("forward_path", reason));
        }
        if let Some(blocking_slug) = store::links::slugs::find_beneath(db, &key, link).await? {
            let reason = message!("forward-path-blocked", slug = blocking_slug);
            return Err(Error::at_field(
                RefusalKind::SlugTaken,
                "forward_path",
                reason,
            ));
        }
    }
    Ok(())
}
