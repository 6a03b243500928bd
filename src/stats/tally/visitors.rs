//! Counts the distinct visitors among individual clicks of one day, in bounded memory.

use std::ops::Range;

use super::times::DayTally;
use crate::model::clicks::rollup::Return;
use crate::model::clicks::visitors::Sighting;

/// This many sightings take 32 MB.
pub(super) const MAX_SIGHTINGS: usize = 4 << 20;

/// Collects sightings. If they do not all fit, it leaves the higher visitor ids to further passes
/// over the same clicks.
pub(super) struct VisitorCounter {
    sightings: Vec<Sighting>,
    capacity: usize,
    /// The numbers of the visitors that this pass counts.
    visitors: Range<i64>,
}

impl VisitorCounter {
    /// `capacity` must be well above the number of quarters in a day.
    pub fn new(capacity: usize) -> Self {
        Self {
            sightings: Vec::new(),
            capacity,
            visitors: 0..i64::MAX,
        }
    }

    #[inline]
    pub fn add(&mut self, sighting: Sighting) {
        if self.visitors.contains(&sighting.visitor()) {
            self.sightings.push(sighting);
            if self.sightings.len() == self.capacity {
                self.make_room();
            }
        }
    }

    /// Adds the visitors of this pass to the day, and returns whether another pass is needed.
    pub fn finish_pass(&mut self, day: &mut DayTally) -> bool {
        self.sort();
        for sighting in &self.sightings {
            day.metrics[usize::from(sighting.quarter())].visitors += 1;
        }
        for [earlier, later] in self.sightings.array_windows() {
            if earlier.visitor() == later.visitor() {
                day.add_return(Return {
                    from: earlier.quarter(),
                    to: later.quarter(),
                    visitors: 1,
                });
            }
        }
        self.sightings.clear();
        self.visitors = self.visitors.end..i64::MAX;
        !self.visitors.is_empty()
    }

    /// Frees at least a quarter of the room.
    fn make_room(&mut self) {
        self.sort();
        if let Some(first_dropped) = self.sightings.get(self.capacity / 4 * 3) {
            let end = first_dropped.visitor();
            self.sightings.retain(|sighting| sighting.visitor() < end);
            self.visitors.end = end;
        }
    }

    fn sort(&mut self) {
        self.sightings.sort_unstable();
        self.sightings.dedup();
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::super::times::TimeTally;
    use super::*;
    use crate::model::clicks::visitors::VisitorId;

    #[test]
    fn visitors_beyond_the_capacity_are_counted_in_further_passes() {
        let mut random = fastrand::Rng::with_seed(1);
        let visitors: Vec<_> = (0..3000)
            .map(|_| VisitorId::from_hash(random.u64(..)))
            .collect();
        let visits = visitors.iter().cycle().take(10_000);
        let sightings: Vec<_> = visits
            .map(|id| Sighting::new(*id, random.u8(..96)))
            .collect();

        let mut times = TimeTally::new(TimeZone::UTC);
        let mut counter = VisitorCounter::new(1000);
        let mut passes = 0;
        while passes == 0 || counter.finish_pass(times.day_mut(0).unwrap()) {
            sightings.iter().for_each(|sighting| counter.add(*sighting));
            passes += 1;
        }
        assert!(passes > 10);
        assert_eq!(times.total().visitors, 3000);
    }
}
