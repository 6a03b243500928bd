//! Finding the new links that cannot share a multi-row insert, because of their slug or URL.
//!
//! A slug's *key* is its text without letter case. Slugs with the same key are *case variants*,
//! and a slug that *claims* its key matches in any letter case.

use std::collections::{HashMap, HashSet};

use super::insert::Attempt;
use crate::Result;
use crate::model::links::slug;
use crate::store::links::slugs::KeyedEntry;
use crate::store::{self, Connection};

/// A slug that is stored, or that an earlier attempt wants.
struct CaseVariant {
    slug: Box<str>,
    claims_key: bool,
}

/// Clears `is_batchable` where the slug conflicts with a stored slug, or where the slug or URL
/// conflicts with that of an earlier attempt. Conflicts on any domain count.
pub(super) async fn exclude_conflicts(db: &mut Connection, attempts: &mut [Attempt]) -> Result<()> {
    let keys: Vec<String> = attempts.iter().map(|attempt| attempt.slug.key()).collect();
    let mut variants_by_key = load_case_variants(db, &keys).await?;
    let mut seen_url_hashes = HashSet::new();

    for (attempt, key) in attempts.iter_mut().zip(keys) {
        let variants = variants_by_key.entry(key).or_default();
        let wanted = CaseVariant {
            slug: attempt.slug.as_str().into(),
            claims_key: attempt.slug.ignores_case(),
        };
        if variants.iter().any(|other| other.conflicts_with(&wanted)) {
            attempt.is_batchable = false;
        }
        variants.push(wanted);

        if let Some(url_hash) = &attempt.draft.url_hash {
            let is_first_with_url = seen_url_hashes.insert(url_hash);
            if !is_first_with_url {
                attempt.is_batchable = false;
            }
        }
        for alias in &attempt.link.aliases {
            let variants = variants_by_key.entry(slug::key(alias)).or_default();
            variants.push(CaseVariant {
                slug: alias.as_str().into(),
                claims_key: true,
            });
        }
    }
    Ok(())
}

impl CaseVariant {
    /// Two slugs can share a key only if they are spelled differently and both are case-sensitive.
    fn conflicts_with(&self, other: &Self) -> bool {
        self.slug == other.slug || self.claims_key || other.claims_key
    }
}

/// Loads the stored slugs that have these keys, on any domain, grouped by key.
async fn load_case_variants(
    db: &mut Connection,
    keys: &[String],
) -> Result<HashMap<String, Vec<CaseVariant>>> {
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    let mut variants_by_key: HashMap<String, Vec<CaseVariant>> = HashMap::new();
    for KeyedEntry { key, entry } in store::links::slugs::find_by_keys(db, &keys).await? {
        variants_by_key.entry(key).or_default().push(CaseVariant {
            slug: entry.slug,
            claims_key: entry.claims_key,
        });
    }
    Ok(variants_by_key)
}
