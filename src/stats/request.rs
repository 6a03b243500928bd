//! The query parameters of a request for statistics, and their parsing into a range of time, a time
//! zone, an interval and filters.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::Interval;
use crate::model::clicks::Dimension;
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::time::{self, parse_time_zone};
use crate::{Error, Result, message};

/// The values that the `period` parameter accepts.
pub const PERIODS: [&str; 6] = ["today", "7d", "30d", "90d", "12m", "all"];

/// A `from` or `to` in any other year is refused.
const ACCEPTED_YEARS: Range<i16> = 1969..9000;
/// A `from` or `to` of this length is read as a date, and any other as RFC 3339.
const DATE_LENGTH: usize = "2000-01-31".len();

// The raw query parameters. Their doc comments are published in the OpenAPI document.
/// As they stand in an address. An empty one counts as absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct StatsParameters {
    /// `today`, `7d`, `30d`, `90d`, `12m` or `all` (the default), each ending with today.
    pub period: String,
    /// In place of a period: the first moment, in RFC 3339, or the first date.
    pub from: String,
    /// The moment at which the range has ended, or its last date.
    pub to: String,
    /// The IANA time zone of dates and intervals: UTC unless given.
    pub tz: String,
    /// `hour`, `day` (the default), `week` or `month`.
    pub interval: String,
    /// For the workspace's statistics: only the links with this tag.
    pub tag: String,
    /// For the workspace's statistics: only the links of the campaign with this id.
    pub campaign: String,
    /// For the workspace's statistics: the ids of up to 100 links to compare, between commas.
    pub links: String,
    /// Only clicks from this network, app or site.
    pub source: String,
    /// Only clicks from this host.
    pub referrer: String,
    /// Only clicks from the country with this ISO code.
    pub country: String,
    /// Only clicks from cities of this name.
    pub city: String,
    /// Only clicks on this kind of device.
    pub device: String,
    /// Only clicks in this browser.
    pub browser: String,
    /// Only clicks on this system.
    pub system: String,
    /// Only clicks in this language.
    pub language: String,
    /// Only visits by this bot.
    pub bot: String,
    /// Only clicks that rules or a split sent to this address.
    pub destination: String,
    /// Only clicks that were sent to an address with exactly this `utm_source`.
    pub utm_source: String,
    /// The same for `utm_medium`.
    pub utm_medium: String,
    /// The same for `utm_campaign`.
    pub utm_campaign: String,
    /// Only conversions of this event. Clicks count all the same.
    pub event: String,
}

/// The parsed and validated form of [`StatsParameters`].
#[derive(Clone, Debug, PartialEq)]
pub struct StatsRequest {
    /// The start of the range. Without one, the range starts with the first click.
    pub from: Option<Timestamp>,
    /// The exclusive end of the range. Without one, the range goes up to the present.
    pub to: Option<Timestamp>,
    pub zone: TimeZone,
    pub interval: Option<Interval>,
    /// A click counts only if it passes all of these.
    pub filters: Vec<DimensionFilter>,
    /// The only event whose conversions count.
    pub event: Option<String>,
}

/// A condition on a click's value in one dimension.
#[derive(Clone, Debug, PartialEq)]
pub struct DimensionFilter {
    pub dimension: Dimension,
    /// The value that a click must have.
    pub value: String,
}

impl DimensionFilter {
    /// Whether a click with this value in the filter's dimension passes.
    pub(super) fn accepts(&self, value: &str) -> bool {
        self.dimension.matches(value, &self.value)
    }
}

impl StatsRequest {
    /// Whether the request is for all time, without filters.
    pub(super) fn covers_all_clicks(&self) -> bool {
        self.from.is_none() && self.to.is_none() && self.filters.is_empty()
    }

    /// Returns the shortest interval that a series for this request can have. A page chooses hours by
    /// itself for a range of a few days.
    pub(super) fn shortest_interval(&self, now: i64) -> Interval {
        let end = self.to.map_or(now, Timestamp::as_second);
        let is_short = self
            .from
            .is_some_and(|from| end - from.as_second() < 7 * DAY_SECONDS);
        if is_short || self.interval == Some(Interval::Hour) {
            Interval::Hour
        } else {
            Interval::Day
        }
    }
}

/// A range of time that may be open at either end.
#[derive(Default)]
struct Bounds {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

/// Which moment a bare date stands for.
#[derive(Clone, Copy)]
enum DateMeans {
    StartOfDay,
    EndOfDay,
}

impl StatsParameters {
    /// Returns the names of those parameters that are set and choose among a workspace's links.
    pub fn subject_fields(&self) -> Vec<&'static str> {
        let fields = [
            ("tag", &self.tag),
            ("campaign", &self.campaign),
            ("links", &self.links),
        ];
        let given = fields
            .into_iter()
            .filter(|(_, value)| !value.trim().is_empty());
        given.map(|(name, _)| name).collect()
    }

    pub fn clear_subject(&mut self) {
        self.tag.clear();
        self.campaign.clear();
        self.links.clear();
    }

    /// Returns the parameter that filters by a dimension.
    pub fn filter_mut(&mut self, dimension: Dimension) -> &mut String {
        match dimension {
            Dimension::Source => &mut self.source,
            Dimension::Referrer => &mut self.referrer,
            Dimension::Country => &mut self.country,
            Dimension::City => &mut self.city,
            Dimension::Device => &mut self.device,
            Dimension::Browser => &mut self.browser,
            Dimension::System => &mut self.system,
            Dimension::Language => &mut self.language,
            Dimension::Bot => &mut self.bot,
            Dimension::Destination => &mut self.destination,
            Dimension::UtmSource => &mut self.utm_source,
            Dimension::UtmMedium => &mut self.utm_medium,
            Dimension::UtmCampaign => &mut self.utm_campaign,
        }
    }

    /// Validates the parameters. `default_zone` applies unless `tz` names another.
    pub fn parse(mut self, default_zone: TimeZone, now: Timestamp) -> Result<StatsRequest> {
        let zone = match self.tz.as_str() {
            "" => default_zone,
            name => parse_time_zone("tz", name)?,
        };
        let Bounds { from, to } = self.parse_bounds(&zone, now)?;
        if let (Some(from), Some(to)) = (from, to)
            && to <= from
        {
            return Err(Error::invalid("to", message!("range-backwards")));
        }
        let interval = match self.interval.as_str() {
            "" => None,
            name => Some(name.parse()?),
        };
        Ok(StatsRequest {
            from,
            to,
            zone,
            interval,
            filters: self.take_filters(),
            event: Some(self.event).filter(|event| !event.is_empty()),
        })
    }

    /// Reads the range from either `period`, or `from` and `to`.
    fn parse_bounds(&self, zone: &TimeZone, now: Timestamp) -> Result<Bounds> {
        if self.period.is_empty() {
            return Ok(Bounds {
                from: parse_bound("from", &self.from, zone, DateMeans::StartOfDay)?,
                to: parse_bound("to", &self.to, zone, DateMeans::EndOfDay)?,
            });
        }
        if !self.from.is_empty() || !self.to.is_empty() {
            return Err(Error::invalid("period", message!("period-and-range")));
        }
        period_bounds(&self.period, zone, now)
    }

    /// Moves out the filters that are set.
    fn take_filters(&mut self) -> Vec<DimensionFilter> {
        let mut filters = Vec::new();
        for dimension in Dimension::ALL {
            let value = std::mem::take(self.filter_mut(dimension));
            if !value.is_empty() {
                filters.push(DimensionFilter { dimension, value });
            }
        }
        filters
    }
}

/// Parses the parameter `field`, which holds a date, an RFC 3339 time, or nothing. Fractions of a
/// second are dropped.
fn parse_bound(
    field: &str,
    text: &str,
    zone: &TimeZone,
    date_means: DateMeans,
) -> Result<Option<Timestamp>> {
    if text.is_empty() {
        return Ok(None);
    }
    let parsed = if text.len() == DATE_LENGTH {
        parse_date(text, zone, date_means)
    } else {
        // The plus sign of an offset becomes a space in a URL, unless it is escaped.
        text.parse().or_else(|_| text.replace(' ', "+").parse())
    };
    match parsed {
        Ok(time) if ACCEPTED_YEARS.contains(&TimeZone::UTC.to_datetime(time).year()) => {
            Ok(Some(time::from_second(time.as_second())))
        }
        _ => Err(Error::invalid(field, message!("bound-format"))),
    }
}

fn parse_date(text: &str, zone: &TimeZone, means: DateMeans) -> Result<Timestamp, jiff::Error> {
    let date: Date = text.parse()?;
    let date = match means {
        DateMeans::StartOfDay => date,
        DateMeans::EndOfDay => date.checked_add(1.day())?,
    };
    zone.to_timestamp(date.into())
}

/// Returns the range of a named period, which ends with the end of today in `zone`.
fn period_bounds(period: &str, zone: &TimeZone, now: Timestamp) -> Result<Bounds> {
    let today = zone.to_datetime(now).date();
    let first_date = match period {
        "all" => return Ok(Bounds::default()),
        "today" => today,
        "7d" => today - 6.days(),
        "30d" => today - 29.days(),
        "90d" => today - 89.days(),
        "12m" => today.first_of_month() - 11.months(),
        _ => {
            return Err(Error::not_a_choice("period", &PERIODS.join(", ")));
        }
    };
    let start_of = |date: Date| zone.to_timestamp(date.into()).map_err(Error::internal);
    Ok(Bounds {
        from: Some(start_of(first_date)?),
        to: Some(start_of(today + 1.day())?),
    })
}
