//! The metrics of a day, by the quarter of an hour.

use std::ops::Range;

use crate::model::clicks::ClickMetrics;
use crate::model::clicks::batch::EnrichedClick;
use crate::model::clicks::click::{QUARTER_SECONDS, Quarter, quarter_of, quarter_start};
use crate::model::clicks::visitors::Neighbours;

/// When a day's visits came. Both lists are sorted, and an entry that drops to zero is removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timeline {
    pub quarters: Vec<QuarterMetrics>,
    pub returns: Vec<Return>,
}

/// The metrics of one quarter of an hour, with the visitors that are distinct within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QuarterMetrics {
    pub quarter: Quarter,
    pub metrics: ClickMetrics,
}

/// How many visitors were seen in the quarter `from`, and next in the later quarter `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Return {
    pub from: Quarter,
    pub to: Quarter,
    pub visitors: i64,
}

impl Timeline {
    /// Returns the last quarter of an hour in which a person clicked.
    pub fn last_quarter_with_clicks(&self) -> Option<Quarter> {
        let entry = self
            .quarters
            .iter()
            .rfind(|entry| entry.metrics.clicks > 0)?;
        Some(entry.quarter)
    }

    /// Returns the clicks and bot visits of the whole day. Its visitors are not distinct.
    pub fn sum(&self) -> ClickMetrics {
        self.quarters.iter().map(|entry| entry.metrics).sum()
    }

    /// Returns the Unix seconds from the start of the first quarter with visits to the end of the
    /// last. The range is empty if there were no visits.
    pub fn time_span(&self, day: i64) -> Range<i64> {
        match (self.quarters.first(), self.quarters.last()) {
            (Some(first), Some(last)) => {
                let end = quarter_start(day, last.quarter) + QUARTER_SECONDS;
                quarter_start(day, first.quarter)..end
            }
            _ => 0..0,
        }
    }

    pub fn add_click(&mut self, click: &EnrichedClick) {
        let quarter = quarter_of(click.second);
        self.add_metrics(quarter, click.metrics());
        let Some(Neighbours { earlier, later }) = click.neighbours else {
            return;
        };
        if let Some(earlier) = earlier {
            self.add_return(earlier, quarter, 1);
        }
        if let Some(later) = later {
            self.add_return(quarter, later, 1);
        }
        // The new sighting has come between two that used to follow each other.
        if let (Some(earlier), Some(later)) = (earlier, later) {
            self.add_return(earlier, later, -1);
        }
    }

    pub fn add(&mut self, other: &Self) {
        for entry in &other.quarters {
            self.add_metrics(entry.quarter, entry.metrics);
        }
        for entry in &other.returns {
            self.add_return(entry.from, entry.to, entry.visitors);
        }
    }

    /// Turns this into the timeline that undoes it when it is added.
    pub fn negate(&mut self) {
        for entry in &mut self.quarters {
            entry.metrics = entry.metrics.negated();
        }
        for entry in &mut self.returns {
            entry.visitors = -entry.visitors;
        }
    }

    pub fn add_metrics(&mut self, quarter: Quarter, metrics: ClickMetrics) {
        let quarters = &mut self.quarters;
        match quarters.binary_search_by_key(&quarter, |entry| entry.quarter) {
            Err(index) => quarters.insert(index, QuarterMetrics { quarter, metrics }),
            Ok(index) => {
                quarters[index].metrics += metrics;
                if quarters[index].metrics == ClickMetrics::default() {
                    quarters.remove(index);
                }
            }
        }
    }

    fn add_return(&mut self, from: Quarter, to: Quarter, visitors: i64) {
        let returns = &mut self.returns;
        match returns.binary_search_by_key(&(to, from), |entry| (entry.to, entry.from)) {
            Err(index) => returns.insert(index, Return { from, to, visitors }),
            Ok(index) => {
                returns[index].visitors += visitors;
                if returns[index].visitors == 0 {
                    returns.remove(index);
                }
            }
        }
    }
}
