//! Clicks that another shortener has logged.

use std::collections::HashSet;

use super::enrich::Enricher;
use super::{JournalRecord, stored};
use crate::model::clicks::click::day_of;
use crate::store::Connection;
use crate::{Duan, Result};

/// Visitors are told apart within the batch alone, since the salts of past days are gone.
pub async fn add_history(
    duan: &Duan,
    db: &mut Connection,
    clicks: &[JournalRecord<'_>],
) -> Result<()> {
    let mut enricher = Enricher::new(&duan.clicks.geoip);
    clicks.iter().for_each(|click| enricher.add(click));
    let (mut arrivals, mut seen) = (enricher.finish(), HashSet::new());
    for click in &mut arrivals.clicks {
        click.is_first = click
            .fingerprint
            .take()
            .is_some_and(|visitor| seen.insert((day_of(click.second), visitor)));
    }
    stored::add(db, arrivals, duan.now()).await.map(drop)
}
