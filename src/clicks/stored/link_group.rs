//! Groups clicks by link without moving them, because blocks store them in order of arrival.

use crate::model::clicks::batch::EnrichedClick;
use crate::model::links::LinkId;

/// The stored rows of at most this many links are held in memory at one time.
pub(super) const LINKS_PER_CHUNK: usize = 1024;

/// The index of a click in its slice, with the link by which it is sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClickPosition {
    link: LinkId,
    pub index: usize,
}

/// The clicks of one link.
pub(super) struct LinkGroup<'a> {
    pub link: LinkId,
    /// Where the link's clicks are, in order of arrival.
    pub positions: &'a [ClickPosition],
}

/// Returns the positions of all clicks, sorted by link and then by arrival.
pub(super) fn positions_by_link(clicks: &[EnrichedClick]) -> Vec<ClickPosition> {
    let mut positions: Vec<ClickPosition> = clicks
        .iter()
        .enumerate()
        .map(|(index, click)| ClickPosition {
            link: click.link,
            index,
        })
        .collect();
    positions.sort_unstable();
    positions
}

/// Cuts the result of [`positions_by_link`] into one group for each link.
pub(super) fn group_by_link(positions: &[ClickPosition]) -> Vec<LinkGroup<'_>> {
    positions
        .chunk_by(|one, next| one.link == next.link)
        .map(|positions| LinkGroup {
            // `chunk_by` yields no empty slices.
            link: positions[0].link,
            positions,
        })
        .collect()
}
