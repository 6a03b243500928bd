//! Adds clicks to the daily summaries of their links and of their workspace.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::link_group::{LINKS_PER_CHUNK, LinkGroup};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{EnrichedClick, Interner, Symbol};
use crate::model::clicks::{ClickMetrics, ClicksByLink, LinkClicks, Summary};
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::days::{self, LinkSummary, WorkspaceSummary};

/// How many distinct values a dimension may have for one link and day. Further values count as
/// "other", so that an endless supply of made-up referrers cannot bloat a summary.
const MAX_VALUES_PER_LINK: usize = 500;
/// The same limit for a whole workspace.
const MAX_VALUES_PER_WORKSPACE: usize = 2000;

/// What a batch has added to one link on one day.
pub(super) struct LinkGain {
    pub link: LinkId,
    pub metrics: ClickMetrics,
}

/// Adds the clicks of one workspace and day to the summaries. `groups` are those clicks by link.
///
/// A value that exceeds the limits is replaced by "other" in `clicks` too, so that the individual
/// clicks agree with the summaries.
pub(super) async fn add_clicks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    groups: &[LinkGroup<'_>],
    clicks: &mut [EnrichedClick],
    interner: &Interner,
) -> Result<Vec<LinkGain>> {
    let stored = days::find_workspace_summary(db, workspace, day).await?;
    let mut summary = Summary::default();
    let mut by_link = ClicksByLink::default();
    if let Some(stored) = &stored {
        summary = Summary::read(&stored.summary)?;
        by_link = ClicksByLink::read(&stored.by_link)?;
    }

    let mut updater = SummaryUpdater::new(summary, interner);
    let mut gains = Vec::with_capacity(groups.len());
    for chunk in groups.chunks(LINKS_PER_CHUNK) {
        let stored_by_link = load_link_summaries(db, day, chunk).await?;
        let mut updated = Vec::new();
        for &LinkGroup { link, positions } in chunk {
            let mut link_summary = match stored_by_link.get(&link) {
                Some(bytes) => Summary::read(bytes)?,
                None => Summary::default(),
            };
            let mut metrics = ClickMetrics::default();
            for position in positions {
                let click = &mut clicks[position.index];
                updater.add_click(&mut link_summary, click);
                metrics += click.metrics();
            }
            gains.push(LinkGain { link, metrics });
            let summary = link_summary.to_bytes()?;
            updated.push(LinkSummary { link, day, summary });
        }
        days::upsert_link_summaries(db, updated).await?;
    }

    add_gains(&mut by_link, &gains);
    save_workspace_summary(db, workspace, day, &updater.finish(), &by_link).await?;
    Ok(gains)
}

/// Packs a workspace's summary of one day, and stores it in place of the old one.
pub(super) async fn save_workspace_summary(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    summary: &Summary<'_>,
    by_link: &ClicksByLink,
) -> Result<()> {
    let packed = WorkspaceSummary {
        summary: summary.to_bytes()?,
        by_link: by_link.to_bytes()?,
    };
    Ok(days::upsert_workspace_summary(db, workspace, day, packed).await?)
}

/// Returns the packed summaries that the groups' links already have for `day`.
async fn load_link_summaries(
    db: &mut Connection,
    day: i64,
    groups: &[LinkGroup<'_>],
) -> Result<HashMap<LinkId, Vec<u8>>> {
    let links: Vec<LinkId> = groups.iter().map(|group| group.link).collect();
    let summaries = days::link_summaries(db, &links, day).await?;
    Ok(summaries
        .into_iter()
        .map(|stored| (stored.link, stored.summary))
        .collect())
}

/// Merges the links' new clicks into the list, which stays sorted with one entry for each link.
fn add_gains(by_link: &mut ClicksByLink, gains: &[LinkGain]) {
    let entries = &mut by_link.entries;
    for gain in gains {
        if gain.metrics.clicks > 0 {
            entries.push(LinkClicks {
                link: gain.link,
                clicks: gain.metrics.clicks,
            });
        }
    }
    entries.sort_by_key(|entry| entry.link);
    // Two entries of one link are added up in the first, in place, and the second is removed.
    entries.dedup_by(|second, first| {
        let is_same_link = second.link == first.link;
        if is_same_link {
            first.clicks += second.clicks;
        }
        is_same_link
    });
}

/// Counts clicks in a workspace's summary and in the summaries of their links at once, so that both
/// apply the same limits to each click.
struct SummaryUpdater<'a> {
    workspace_summary: Summary<'a>,
    interner: &'a Interner,
    /// How often each value has occurred after its first time in this batch. Counting here is
    /// quicker than searching the workspace's summary, which gets these counts at the end.
    repeats: HashMap<DimensionValue, i64>,
}

#[derive(PartialEq, Eq, Hash)]
struct DimensionValue {
    dimension: usize,
    symbol: Symbol,
}

impl<'a> SummaryUpdater<'a> {
    fn new(workspace_summary: Summary<'a>, interner: &'a Interner) -> Self {
        Self {
            workspace_summary,
            interner,
            repeats: HashMap::default(),
        }
    }

    /// Counts the click in both summaries. A value for which either has no room becomes "other".
    fn add_click<'link>(&mut self, link_summary: &mut Summary<'link>, click: &mut EnrichedClick)
    where
        'a: 'link,
    {
        for (dimension, symbol) in click.values.iter_mut().enumerate() {
            if *symbol == Interner::NONE {
                continue;
            }
            if !self.has_room_for(link_summary, dimension, self.interner.text(*symbol)) {
                *symbol = Interner::OTHER;
            }
            link_summary.add_value(dimension, self.interner.text(*symbol), 1);
            self.count_in_workspace(dimension, *symbol);
        }
        let metrics = click.metrics();
        link_summary.add_metrics(click.second, metrics);
        self.workspace_summary.add_metrics(click.second, metrics);
    }

    /// Returns the workspace's summary with all clicks counted.
    fn finish(mut self) -> Summary<'a> {
        for (DimensionValue { dimension, symbol }, count) in self.repeats {
            let value = self.interner.text(symbol);
            self.workspace_summary.add_value(dimension, value, count);
        }
        self.workspace_summary
    }

    fn has_room_for(&self, link_summary: &Summary, dimension: usize, value: &str) -> bool {
        self.workspace_summary
            .has_room_for(dimension, value, MAX_VALUES_PER_WORKSPACE)
            && link_summary.has_room_for(dimension, value, MAX_VALUES_PER_LINK)
    }

    fn count_in_workspace(&mut self, dimension: usize, symbol: Symbol) {
        match self.repeats.entry(DimensionValue { dimension, symbol }) {
            Entry::Occupied(mut repeats) => *repeats.get_mut() += 1,
            // The first occurrence goes into the summary at once, so that the limit sees the value.
            Entry::Vacant(repeats) => {
                let value = self.interner.text(symbol);
                self.workspace_summary.add_value(dimension, value, 1);
                repeats.insert(0);
            }
        }
    }
}
