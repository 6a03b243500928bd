//! Tracking which slugs are taken while a batch of an import is planned.
//!
//! A slug's *key* is its text without letter case. Slugs with the same key are *case variants*,
//! and at most one of them *claims* the key, which makes it match in any letter case.

use std::collections::HashSet;

use super::{ImportBatch, ImportedLink, PLANNED_LINK_ID, RevivedSlug};
use crate::model::accounts::WorkspaceId;
use crate::model::links::{Link, LinkId, Slug, slug};
use crate::model::site::DomainId;
use crate::store::links::slugs::KeyedEntry;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

const KEYS_PER_QUERY: usize = 4096;

/// A slug's key on one domain.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct SlugKey {
    domain: DomainId,
    key: String,
}

/// A slug that is stored, or that an earlier row of the batch gets.
pub(super) struct KnownSlug {
    slug: Box<str>,
    claims_key: bool,
    workspace: WorkspaceId,
    /// The link that the slug leads to, or `None` if that was deleted.
    target: Option<SlugTarget>,
}

struct SlugTarget {
    link: LinkId,
    url: Box<[u8]>,
}

/// In which letter case an imported slug should match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CaseMatching {
    /// The slug matches in any case, unless a case variant does so already.
    AnyIfUnclaimed,
    /// The slug matches only as it is spelled.
    Exact,
}

impl SlugKey {
    fn new(domain: DomainId, slug: &str) -> Self {
        Self {
            domain,
            key: slug::key(slug),
        }
    }
}

/// Returns the keys of all slugs and aliases that the rows bring.
pub(super) fn keys_of_rows(rows: &[ImportedLink]) -> HashSet<String> {
    let slugs = rows.iter().flat_map(|row| row.link.slugs());
    slugs.map(|text| slug::key(text)).collect()
}

impl ImportBatch<'_> {
    /// Loads the stored slugs that share a key with any slug of the rows.
    pub(super) async fn load_known_slugs(
        &mut self,
        db: &mut Connection,
        rows: &[ImportedLink],
    ) -> Result<()> {
        let keys = keys_of_rows(rows);
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        for chunk in keys.chunks(KEYS_PER_QUERY) {
            for KeyedEntry { key, entry } in store::links::slugs::find_by_keys(db, chunk).await? {
                let target = entry.target.map(|target| SlugTarget {
                    link: target.link,
                    url: target.location.as_bytes().into(),
                });
                let domain = entry.domain;
                let variants = self.known_slugs.entry(SlugKey { domain, key }).or_default();
                variants.push(KnownSlug {
                    slug: entry.slug,
                    claims_key: entry.claims_key,
                    workspace: entry.workspace,
                    target,
                });
            }
        }
        Ok(())
    }

    /// Looks up a slug that `link` wants.
    ///
    /// Returns the id of the workspace's link that has this slug and the same destination, or
    /// `None` if the slug is available. Returns a refusal if the slug leads elsewhere, or if
    /// another workspace has it or a case variant of it, whose visitors it would take.
    pub(super) fn find_link_with_slug(&self, link: &Link, slug: &str) -> Result<Option<LinkId>> {
        let url = link.content.destination.as_str();
        let leads_elsewhere =
            || Error::invalid("slug", message!("slug-leads-elsewhere", slug = slug));
        let variants = match self.known_slugs.get(&SlugKey::new(link.domain, slug)) {
            Some(variants) => variants.as_slice(),
            None => &[],
        };

        let exact_match = variants
            .iter()
            .find(|known| *known.slug == *slug && known.workspace == link.workspace);
        if let Some(target) = exact_match.and_then(|known| known.target.as_ref()) {
            if *target.url != *url.as_bytes() {
                return Err(leads_elsewhere());
            }
            return Ok(Some(target.link));
        }

        if let Some(dry_run) = &self.dry_run
            && let Some(has_same_url) = dry_run.slug_leads_to(link.domain, slug, url)
        {
            if !has_same_url {
                return Err(leads_elsewhere());
            }
            return Ok(Some(PLANNED_LINK_ID));
        }

        if variants
            .iter()
            .any(|known| known.workspace != link.workspace)
        {
            return Err(Error::invalid(
                "slug",
                message!("slug-of-another", slug = slug),
            ));
        }
        Ok(None)
    }

    /// Whether `link` can get the slug. It may be one that a deleted link has left behind.
    pub(super) fn is_slug_available(&self, link: &Link, slug: &str) -> bool {
        matches!(self.find_link_with_slug(link, slug), Ok(None))
    }

    /// Whether no link has or had the slug, or any case variant of it.
    pub(super) fn is_slug_unused(&self, link: &Link, slug: &str) -> bool {
        let key = SlugKey::new(link.domain, slug);
        !self.known_slugs.contains_key(&key) && self.is_slug_available(link, slug)
    }

    /// Reserves an available slug for `link`, so that later rows see it as taken.
    pub(super) fn reserve_slug(&mut self, link: &Link, slug: &str, case: CaseMatching) -> Slug {
        let url = link.content.destination.as_str();
        let slug_key = SlugKey::new(link.domain, slug);
        let key = slug_key.key.clone();
        let variants = self.known_slugs.entry(slug_key).or_default();
        if variants.is_empty() {
            self.plan.changes.created.push(key);
        } else {
            self.plan.changes.changed.push(key);
        }

        // The slug is available, so an entry with the same spelling is that of a deleted link.
        if variants.iter().any(|known| *known.slug == *slug) {
            variants.retain(|known| *known.slug != *slug);
            self.plan.revived_slugs.push(RevivedSlug {
                slug: slug.to_owned(),
                link: link.clone(),
            });
        }

        let is_key_claimed = variants.iter().any(|known| known.claims_key);
        let claims_key = case == CaseMatching::AnyIfUnclaimed && !is_key_claimed;
        variants.push(KnownSlug {
            slug: slug.into(),
            claims_key,
            workspace: link.workspace,
            target: Some(SlugTarget {
                link: PLANNED_LINK_ID,
                url: url.as_bytes().into(),
            }),
        });
        if let Some(dry_run) = &mut self.dry_run {
            dry_run.record_slug(link.domain, slug, url);
        }
        Slug::imported(slug.to_owned(), claims_key)
    }
}
