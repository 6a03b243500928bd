//! The ranked lists of a report: the most frequent values of each dimension, and the top links.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::ValueOutcome;
use super::tally::{DimensionTally, LinkClicks};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::click::OTHER;
use crate::model::conversions::Outcome;
use crate::model::links::{LinkId, LinkSummary};
use crate::store::{self, ReportConnection};

/// A ranking has this many values. The counts of all further ones are added to "other".
const MAX_RANKED_VALUES: usize = 1000;
pub(super) const MAX_TOP_LINKS: usize = 100;

/// One value of a dimension, such as a country, with its number of visits.
pub struct RankedValue {
    pub value: String,
    pub count: i64,
    /// What those visits have led to, if the report and the dimension have conversions.
    pub outcome: Outcome,
}

/// One of the most clicked links, with its clicks in the report's range.
pub struct RankedLink {
    pub link: LinkSummary,
    pub clicks: i64,
}

/// The values of one dimension, the most frequent first and "other" last.
pub(super) type Ranking = Vec<RankedValue>;

/// Ranks the values of one dimension by their counts, and equal counts by value. "other" comes last
/// however large it is, since it is no value but the sum of many rare ones.
pub(super) fn rank_values(tally: DimensionTally) -> Ranking {
    let mut other_count = tally.other_count();
    let mut ranking: Ranking = tally
        .into_named()
        .map(|(value, count)| RankedValue {
            value,
            count,
            outcome: Outcome::default(),
        })
        .collect();
    ranking.sort_unstable_by(|left, right| {
        right
            .count
            .cmp(&left.count)
            .then_with(|| left.value.cmp(&right.value))
    });
    let places = MAX_RANKED_VALUES - usize::from(other_count > 0);
    for entry in ranking.drain(places.min(ranking.len())..) {
        other_count += entry.count;
    }
    if other_count > 0 {
        ranking.push(RankedValue {
            value: OTHER.to_owned(),
            count: other_count,
            outcome: Outcome::default(),
        });
    }
    ranking
}

/// Gives each value of a ranking its outcome. A value that is not ranked belongs to "other" if there
/// is one. Otherwise its clicks lie before the range, and it is added without any.
pub(super) fn add_outcomes(ranking: &mut Ranking, outcomes: Vec<ValueOutcome>) {
    let positions: HashMap<String, usize> = (0..)
        .zip(&*ranking)
        .map(|(position, entry)| (entry.value.clone(), position))
        .collect();
    for ValueOutcome { value, outcome } in outcomes {
        match positions.get(&value).or(positions.get(OTHER)) {
            Some(&position) => ranking[position].outcome.add(&outcome),
            None => ranking.push(RankedValue {
                value,
                count: 0,
                outcome,
            }),
        }
    }
}

/// Returns up to `limit` of the links that have clicks, the most clicked first. Of links with equal
/// clicks, the one with the higher id comes first.
pub(super) fn rank_links(mut links: Vec<LinkClicks>, limit: usize) -> Vec<LinkClicks> {
    let rank = |entry: &LinkClicks| Reverse((entry.clicks, entry.link));
    links.retain(|entry| entry.clicks > 0);
    if links.len() > limit {
        links.select_nth_unstable_by_key(limit, rank);
        links.truncate(limit);
    }
    links.sort_unstable_by_key(rank);
    links
}

/// Reads what names each of the ranked links, and leaves out those that are gone.
pub(super) async fn label_links(
    db: &mut ReportConnection,
    workspace: WorkspaceId,
    links: &[LinkClicks],
) -> Result<Vec<RankedLink>> {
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
