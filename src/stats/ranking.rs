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

/// One value of a dimension, such as a country, with its number of visits.
pub struct RankedValue {
    pub value: String,
    pub count: i64,
}

/// One of the most clicked links, with its clicks in the report's range.
pub struct RankedLink {
    pub link: LinkSummary,
    pub clicks: i64,
}

/// The values of one dimension, the most frequent first.
pub(super) type Ranking = Vec<RankedValue>;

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
    let mut ranking: Ranking = counts
        .into_iter()
        .map(|(value, count)| RankedValue { value, count })
        .collect();
    sort_ranking(&mut ranking);
    if ranking.len() > MAX_RANKED_VALUES {
        let mut other_count = 0;
        for entry in ranking.drain(MAX_RANKED_VALUES..) {
            other_count += entry.count;
        }
        // "other" may be among the top values already, and must not be listed twice.
        for entry in ranking.extract_if(.., |entry| entry.value == OTHER) {
            other_count += entry.count;
        }
        ranking.push(RankedValue {
            value: OTHER.to_owned(),
            count: other_count,
        });
        sort_ranking(&mut ranking);
    }
    ranking
}

/// Sorts by descending count, and equal counts by value.
fn sort_ranking(ranking: &mut Ranking) {
    ranking.sort_unstable_by(|left, right| {
        right
            .count
            .cmp(&left.count)
            .then_with(|| left.value.cmp(&right.value))
    });
}

/// Returns the links with the most clicks, each with its number of clicks, in descending order.
/// Of links with equal clicks, the one with the higher id comes first.
pub(super) async fn top_links(
    db: &mut ReportConnection,
    workspace: WorkspaceId,
    mut links: Vec<LinkClicks>,
) -> Result<Vec<RankedLink>> {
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
        if let Some(link) = labels.remove(&entry.link) {
            top_links.push(RankedLink {
                link,
                clicks: entry.clicks,
            });
        }
    }
    Ok(top_links)
}
