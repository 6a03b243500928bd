//! Recognizing a row without a slug that was mended since its file was last imported.
//!
//! Such a row is normally known again by a hash of its destination, title, tags and expiry. Once
//! one of those details is mended, only the destination is left to go by.

use std::hash::BuildHasher;

use crate::model::accounts::WorkspaceId;
use crate::model::links::{Destination, LinkId};
use crate::model::site::DomainId;
use crate::store::links::url_hashes::{self, HashedLink};
use crate::{Duan, Result};

/// The destinations of a file's rows that have no slug, and the stored links that share them.
#[derive(Default)]
pub struct SluglessRows {
    hasher: foldhash::fast::RandomState,
    /// The hash of each row's destination. The list is sorted before it is searched.
    destinations: Vec<u64>,
    /// Whether any of the rows has more than a destination, and so could have been mended.
    has_details: bool,
    /// For each destination that stored links have too, the link that its row stands for. That is
    /// `None` if there are several rows or links, or if the link may not come from an import.
    links: foldhash::HashMap<u64, Option<StoredLink>>,
}

#[derive(Clone, Copy)]
struct StoredLink {
    id: LinkId,
    domain: DomainId,
}

impl SluglessRows {
    /// Takes in a row without a slug, before the import begins.
    pub fn observe(&mut self, url: &str, has_details: bool) {
        if let Ok(destination) = Destination::parse(url) {
            self.destinations
                .push(self.hasher.hash_one(destination.as_str()));
            self.has_details |= has_details;
        }
    }

    /// Finds the workspace's links that share a destination with a row. No index leads from a
    /// destination to its links, so this reads all that have a hash, once for the whole import.
    pub(super) async fn load_links(&mut self, duan: &Duan, workspace: WorkspaceId) -> Result<()> {
        let mut destinations = std::mem::take(&mut self.destinations);
        if !self.has_details {
            return Ok(());
        }
        destinations.sort_unstable();
        for column in url_hashes::COLUMNS {
            let mut after = Vec::new();
            loop {
                let mut db = duan.store.read().await?;
                let page = url_hashes::page(&mut db, workspace, column, &after).await?;
                let Some(last) = page.last() else {
                    break;
                };
                after.clone_from(&last.key.url_hash);
                for link in &page {
                    self.match_link(link, &destinations);
                }
            }
        }
        Ok(())
    }

    fn match_link(&mut self, link: &HashedLink, sorted_destinations: &[u64]) {
        let hash = self.hasher.hash_one(link.url.as_str());
        let first = sorted_destinations.partition_point(|other| *other < hash);
        if sorted_destinations.get(first) != Some(&hash) {
            return;
        }
        let has_one_row = sorted_destinations.get(first + 1) != Some(&hash);
        // A plain link may have been made in the dashboard and shared, and is none of the row's.
        let is_imported = !link.key.is_of_plain_link(&link.url);
        let is_certain = has_one_row && is_imported && !self.links.contains_key(&hash);
        let stored = StoredLink {
            id: link.id,
            domain: link.key.domain,
        };
        self.links.insert(hash, is_certain.then_some(stored));
    }

    /// Returns the link that an earlier import made for the file's only row with this destination.
    pub(super) fn find_link(&self, domain: DomainId, url: &str) -> Option<LinkId> {
        let link = (*self.links.get(&self.hasher.hash_one(url))?)?;
        (link.domain == domain).then_some(link.id)
    }

    /// Whether the workspace had a link with a generated code to this destination.
    pub(super) fn has_link(&self, url: &str) -> bool {
        self.links.contains_key(&self.hasher.hash_one(url))
    }
}
