//! Works out which clicks bring a visitor whom the roll-ups have not seen yet.

use crate::Result;
use crate::model::clicks::batch::EnrichedClick;
use crate::model::clicks::click::quarter_of;
use crate::model::clicks::visitors::{Neighbours, Sighting};
use crate::store::Connection;
use crate::store::clicks::visitors::{self, Access};

/// A click's sighting, with the click's index in its batch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SightedClick {
    sighting: Sighting,
    index: usize,
}

/// Sets `neighbours` and `is_first` on clicks of one day, by comparing their visitors with each
/// other and with the stored sightings.
pub(crate) async fn mark(
    db: &mut Connection,
    day: i64,
    mut clicks: Vec<&mut EnrichedClick>,
    access: Access,
) -> Result<()> {
    let mut sighted = Vec::with_capacity(clicks.len());
    for (index, click) in clicks.iter().enumerate() {
        if let Some(visitor) = click.visitor {
            let sighting = Sighting::new(visitor, quarter_of(click.second));
            sighted.push(SightedClick { sighting, index });
        }
    }
    sighted.sort_unstable();

    let sightings: Vec<Sighting> = sighted.iter().map(|click| click.sighting).collect();
    let outcomes = visitors::merge(db, day, &sightings, access).await?;
    for (SightedClick { index, .. }, neighbours) in sighted.into_iter().zip(outcomes) {
        clicks[index].neighbours = neighbours;
        clicks[index].is_first = neighbours == Some(Neighbours::default());
    }
    Ok(())
}
