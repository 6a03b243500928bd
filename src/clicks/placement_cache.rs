//! Remembers where links are, so that traffic over very many links does not have each of them
//! looked up again in every batch.
//!
//! It keeps whole ranges of ids, and compares their versions within each append's transaction. So
//! it gives the same answers as the database.

use foldhash::{HashMap, HashSet};

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::placement::{self, LinkRange, Placement};

/// A range is loaded whole once a batch has this many unknown links in it.
const MIN_LINKS_TO_LOAD: usize = 16;
/// No more ranges are loaded while the cache has this many runs, which take 12 MB.
const MAX_RUNS: usize = 250_000;

#[derive(Default)]
pub(super) struct PlacementCache {
    /// The database server from which the ranges were loaded.
    server: String,
    ranges: HashMap<LinkRange, CachedRange>,
}

struct CachedRange {
    /// `None` if the range has never changed.
    version: Option<i64>,
    runs: Vec<Run>,
}

/// Links with consecutive ids that all have the same place.
struct Run {
    first: LinkId,
    last: LinkId,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    workspace: WorkspaceId,
    is_capped: bool,
    erased_at: Option<i64>,
}

impl PlacementCache {
    /// Looks up sorted links. The transaction holds the lock for appending.
    pub async fn find(&mut self, db: &mut Connection, links: &[LinkId]) -> Result<Placement> {
        let server = placement::server_identity(db).await?;
        if server != self.server {
            self.ranges.clear();
            self.server = server;
        }
        let by_range = || links.chunk_by(|one, next| LinkRange::of(*one) == LinkRange::of(*next));
        // Only a range that is cached, or is about to be, needs its version.
        let ranges = by_range().filter_map(|links| {
            let range = LinkRange::of(links[0]);
            (links.len() >= MIN_LINKS_TO_LOAD || self.ranges.contains_key(&range)).then_some(range)
        });
        let ranges: Vec<LinkRange> = ranges.collect();
        let versions = placement::versions(db, ranges).await?;
        let mut run_count: usize = self.ranges.values().map(|range| range.runs.len()).sum();

        let mut placement = Placement::default();
        placement.workspaces.reserve(links.len());
        let mut unknown = Vec::new();
        for links in by_range() {
            let range = LinkRange::of(links[0]);
            let version = versions.get(&range).copied();
            if self
                .ranges
                .get(&range)
                .is_some_and(|cached| cached.version != version)
            {
                self.ranges.remove(&range);
            }
            let mut missing = self.copy_known(links, &mut placement);
            if missing.len() >= MIN_LINKS_TO_LOAD && run_count < MAX_RUNS {
                let runs = runs_of(range, &Placement::of_range(db, range).await?);
                run_count += runs.len();
                self.ranges.insert(range, CachedRange { version, runs });
                missing = self.copy_known(&missing, &mut placement);
            }
            unknown.append(&mut missing);
        }
        placement.add_links(db, &unknown).await?;
        Ok(placement)
    }

    /// Adds the places that are known for links of one range, and returns the other links.
    fn copy_known(&self, links: &[LinkId], placement: &mut Placement) -> Vec<LinkId> {
        let Some(CachedRange { runs, .. }) = self.ranges.get(&LinkRange::of(links[0])) else {
            return links.to_vec();
        };
        let mut missing = Vec::new();
        for &link in links {
            let run = runs.get(runs.partition_point(|run| run.last < link));
            let Some(Run { place, .. }) = run.filter(|run| run.first <= link) else {
                missing.push(link);
                continue;
            };
            placement.workspaces.insert(link, place.workspace);
            if place.is_capped {
                placement.capped_links.push(link);
            }
            if let Some(second) = place.erased_at {
                placement.erased_at.insert(link, second);
            }
        }
        missing
    }
}

fn runs_of(range: LinkRange, placement: &Placement) -> Vec<Run> {
    let capped_links: HashSet<&LinkId> = placement.capped_links.iter().collect();
    let mut runs: Vec<Run> = Vec::new();
    for link in range.ids().map(LinkId) {
        let Some(&workspace) = placement.workspaces.get(&link) else {
            continue;
        };
        let place = Place {
            workspace,
            is_capped: capped_links.contains(&link),
            erased_at: placement.erased_at.get(&link).copied(),
        };
        match runs.last_mut() {
            Some(run) if run.place == place && run.last.0 + 1 == link.0 => run.last = link,
            _ => runs.push(Run {
                first: link,
                last: link,
                place,
            }),
        }
    }
    runs.shrink_to_fit();
    runs
}
