//! The ranked lists of a report: the most frequent values of each dimension, and the top links.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::click::{DIMENSIONS, OTHER, UNKNOWN};
use crate::model::clicks::{Counts, Dimension, LinkClicks};
use crate::model::links::{LinkId, LinkSummary};
use crate::store::{self, ReportConnection};

/// A ranking has this many values. The counts of all further ones are added to "other".
const MAX_RANKED_VALUES: usize = 1000;
pub(super) const MAX_TOP_LINKS: usize = 100;

/// The values of one dimension, each with its number of visits, the most frequent first.
pub(super) type Ranking = Vec<(String, i64)>;

/// Counts visits that were imported as bare numbers under "unknown" in each dimension.
pub(super) fn add_as_unknown(values: &mut [HashMap<String, i64>; DIMENSIONS], visits: Counts) {
    for (dimension, counts) in Dimension::ALL.into_iter().zip(values) {
        let count = dimension.visits_with_a_value(visits.clicks, visits.bots);
        if let Some(sum) = counts.get_mut(UNKNOWN) {
            *sum += count;
        } else if count > 0 {
            counts.insert(UNKNOWN.to_owned(), count);
        }
    }
}

/// Ranks the values of one dimension by their counts.
pub(super) fn rank_values(counts: HashMap<String, i64>) -> Ranking {
    let mut ranking: Ranking = counts.into_iter().collect();
    sort_ranking(&mut ranking);
    if ranking.len() > MAX_RANKED_VALUES {
        let mut other_count = 0;
        for (_, count) in ranking.drain(MAX_RANKED_VALUES..) {
            other_count += count;
        }
        // "other" may be among the top values already, and must not be listed twice.
        for (_, count) in ranking.extract_if(.., |(value, _)| value == OTHER) {
            other_count += count;
        }
        ranking.push((OTHER.to_owned(), other_count));
        sort_ranking(&mut ranking);
    }
    ranking
}

/// Sorts by descending count, and equal counts by value.
fn sort_ranking(ranking: &mut Ranking) {
    ranking.sort_unstable_by(|(left_value, left_count), (right_value, right_count)| {
        right_count
            .cmp(left_count)
            .then_with(|| left_value.cmp(right_value))
    });
}

/// Returns the links with the most clicks, each with its number of clicks, in descending order.
/// Of links with equal clicks, the one with the higher id comes first.
pub(super) async fn top_links(
    db: &mut ReportConnection,
    workspace: WorkspaceId,
    mut links: Vec<LinkClicks>,
) -> Result<Vec<(LinkSummary, i64)>> {
    let rank = |entry: &LinkClicks| Reverse((entry.clicks, entry.link));
    links.retain(|entry| entry.clicks > 0);
    if links.len() > MAX_TOP_LINKS {
        links.select_nth_unstable_by_key(MAX_TOP_LINKS, rank);
        links.truncate(MAX_TOP_LINKS);
    }
    links.sort_unstable_by_key(rank);

    let ids: Vec<LinkId> = links.iter().map(|entry| entry.link).collect();
    let mut labels = store::links::list::labels(db, workspace, &ids).await?;
    let mut top_links = Vec::new();
    for entry in links {
        if let Some(label) = labels.remove(&entry.link) {
            top_links.push((label, entry.clicks));
        }
    }
    Ok(top_links)
}
