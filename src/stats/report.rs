//! A statistics report: all that the statistics page or the API shows for one request.

use jiff::Timestamp;

use super::channels::{self, ChannelReport};
use super::conversions::{ConversionReport, TimedConversion};
use super::ranking::{RankedLink, RankedValue, Ranking};
use super::scan::NamedClick;
use super::series::interval_index;
use super::tally::TimedMetrics;
use super::{Interval, StatsRequest};
use crate::i18n::Language;
use crate::model::clicks::{ClickMetrics, DIMENSIONS, Dimension, Scope, Totals};
use crate::model::conversions::Outcome;
use crate::model::time;
use crate::{Error, Result, message};

/// The series of all channels together have no more points than this.
const MAX_CHANNEL_POINTS: i64 = 100_000;

/// The statistics of a subject for one range of time and one set of filters.
pub struct StatsReport {
    /// The start of the range. If the request has none, it is the start of the first click's day.
    pub from: Timestamp,
    /// The exclusive end of the range. If the request has none, it is the next second.
    pub to: Timestamp,
    /// The metrics of the whole range.
    pub metrics: ClickMetrics,
    /// The metrics of the period before, if the request has a start and that period is fully known.
    pub previous: Option<ClickMetrics>,
    /// The most clicked links, each with its clicks. The list is empty in a report on one link.
    pub top_links: Vec<RankedLink>,
    /// The latest clicks, newest first.
    pub recent: Vec<NamedClick>,
    /// The all-time totals at the moment of this report.
    pub totals: Totals,
    /// The time from which individual clicks are retained. It is set only if this report is
    /// incomplete because earlier ones have been pruned.
    pub clicks_retained_from: Option<Timestamp>,
    /// This is `None` unless the subject tracks conversions, or has had some.
    pub conversions: Option<ConversionReport>,
    /// The links in order of id, if the subject has channels.
    pub channels: Vec<ChannelReport>,
    pub(super) scope: Scope,
    pub(super) rankings: [Ranking; DIMENSIONS],
    /// The quarters of an hour that had visits, in order of time.
    pub(super) quarters: Vec<TimedMetrics>,
}

/// The metrics of one interval of a time series, such as an hour or a day.
pub struct IntervalMetrics {
    pub start: Timestamp,
    pub metrics: ClickMetrics,
    /// The conversions and the revenue. It has no converted clicks.
    pub outcome: Outcome,
}

impl StatsReport {
    /// Returns a dimension's values with their counts, the largest first and "other" last. They add
    /// up to the clicks, or for [`Dimension::Bot`] to the bot visits.
    pub fn ranking(&self, dimension: Dimension) -> &[RankedValue] {
        &self.rankings[dimension as usize]
    }

    /// Returns the length of the range.
    pub fn length_in_seconds(&self) -> i64 {
        self.to.as_second() - self.from.as_second()
    }

    /// Returns the requested interval, or else the default for the length of the range.
    pub fn interval(&self, request: &StatsRequest) -> Interval {
        request
            .interval
            .unwrap_or_else(|| Interval::default_for(self.length_in_seconds()))
    }

    /// Returns the start and the metrics of every interval that the range touches.
    pub fn series(
        &self,
        interval: Interval,
        request: &StatsRequest,
    ) -> Result<Vec<IntervalMetrics>> {
        let mut series = self.click_series(&self.quarters, interval, request)?;
        let starts = starts_of(&series);
        for event in self.conversions.iter().flat_map(|report| &report.timed) {
            add_event(&mut series, &starts, event);
        }
        Ok(series)
    }

    /// Returns a series like that of [`Self::series`] for each of the channels.
    pub fn channel_series(
        &self,
        interval: Interval,
        request: &StatsRequest,
    ) -> Result<Vec<Vec<IntervalMetrics>>> {
        let limit = MAX_CHANNEL_POINTS / self.channels.len().max(1) as i64;
        if !self.channels.is_empty() && interval.points_in(self.length_in_seconds()) > limit {
            return Err(Error::invalid(
                "interval",
                message!("too-many-points", limit = limit),
            ));
        }
        let mut all_series = Vec::new();
        for channel in &self.channels {
            all_series.push(self.click_series(&channel.times, interval, request)?);
        }
        let starts = all_series
            .first()
            .map(|series| starts_of(series))
            .unwrap_or_default();
        for event in self.conversions.iter().flat_map(|report| &report.timed) {
            if let Ok(position) = self
                .channels
                .binary_search_by_key(&event.link, |channel| channel.link.id)
            {
                add_event(&mut all_series[position], &starts, event);
            }
        }
        Ok(all_series)
    }

    /// Returns a name for each of the channels, which differs from those of the others.
    pub fn channel_names(&self, language: Language, may_show_titles: bool) -> Vec<String> {
        channels::names(&self.channels, &self.scope, language, may_show_titles)
    }

    fn click_series(
        &self,
        times: &[TimedMetrics],
        interval: Interval,
        request: &StatsRequest,
    ) -> Result<Vec<IntervalMetrics>> {
        let range = self.from.as_second()..self.to.as_second();
        let starts = interval.starts(&range, &request.zone)?;
        let mut series: Vec<_> = starts
            .iter()
            .map(|start| IntervalMetrics {
                start: time::from_second(*start),
                metrics: ClickMetrics::default(),
                outcome: Outcome::default(),
            })
            .collect();
        for quarter in times {
            // A quarter that begins before the first interval is counted in the first.
            let index = interval_index(&starts, quarter.start).unwrap_or(0);
            if let Some(entry) = series.get_mut(index) {
                entry.metrics += quarter.added_to(interval);
            }
        }
        Ok(series)
    }
}

fn starts_of(series: &[IntervalMetrics]) -> Vec<i64> {
    series.iter().map(|entry| entry.start.as_second()).collect()
}

fn add_event(series: &mut [IntervalMetrics], starts: &[i64], event: &TimedConversion) {
    if let Some(entry) = series.get_mut(interval_index(starts, event.second).unwrap_or(0)) {
        entry.outcome.add_event(event.money);
    }
}
