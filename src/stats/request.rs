//! Which clicks a view is about.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::Interval;
use crate::model::clicks::Dimension;
use crate::model::time::{self, parse_time_zone};
use crate::{Error, Result, message};

pub const PERIODS: [&str; 6] = ["today", "7d", "30d", "90d", "12m", "all"];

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
}

#[derive(Clone, Debug, PartialEq)]
pub struct StatsRequest {
    /// `None` is from the first click on.
    pub from: Option<Timestamp>,
    /// Not included. `None` is up to now.
    pub to: Option<Timestamp>,
    pub zone: TimeZone,
    pub interval: Option<Interval>,
    pub filters: Vec<(Dimension, String)>,
}

impl StatsParameters {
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
        }
    }

    /// `zone` holds unless `tz` names another.
    pub fn parse(mut self, zone: TimeZone, now: Timestamp) -> Result<StatsRequest> {
        let zone = if self.tz.is_empty() {
            zone
        } else {
            parse_time_zone("tz", &self.tz)?
        };
        let (from, to) = match (
            self.period.as_str(),
            self.from.is_empty() && self.to.is_empty(),
        ) {
            ("", _) => (
                parse_bound("from", &self.from, &zone, 0)?,
                parse_bound("to", &self.to, &zone, 1)?,
            ),
            (period, true) => period_bounds(period, &zone, now)?,
            (_, false) => return Err(Error::invalid("period", message!("period-and-range"))),
        };
        if from.zip(to).is_some_and(|(from, to)| to <= from) {
            return Err(Error::invalid("to", message!("range-backwards")));
        }
        let interval = (!self.interval.is_empty())
            .then(|| self.interval.parse())
            .transpose()?;
        let filters =
            Dimension::ALL.map(|dimension| (dimension, std::mem::take(self.filter_mut(dimension))));
        Ok(StatsRequest {
            from,
            to,
            zone,
            interval,
            filters: filters
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        })
    }
}

/// A date stands for its start, `days_later` days on.
fn parse_bound(
    field: &str,
    text: &str,
    zone: &TimeZone,
    days_later: i64,
) -> Result<Option<Timestamp>> {
    if text.is_empty() {
        return Ok(None);
    }
    let time = match text.len() {
        10 => text
            .parse::<Date>()
            .and_then(|date| zone.to_timestamp(date.checked_add(days_later.days())?.into())),
        // An offset's plus becomes a space in an address unless it is escaped.
        _ => text.parse().or_else(|_| text.replace(' ', "+").parse()),
    };
    let time = time
        .ok()
        .filter(|time: &Timestamp| (1969..9000).contains(&TimeZone::UTC.to_datetime(*time).year()));
    let time = time.ok_or_else(|| Error::invalid(field, message!("bound-format")))?;
    Ok(Some(time::from_second(time.as_second())))
}

fn period_bounds(
    period: &str,
    zone: &TimeZone,
    now: Timestamp,
) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    let today = zone.to_datetime(now).date();
    let first = match period {
        "all" => return Ok((None, None)),
        "today" => today,
        "7d" => today - 6.days(),
        "30d" => today - 29.days(),
        "90d" => today - 89.days(),
        "12m" => today.first_of_month() - 11.months(),
        _ => {
            return Err(Error::invalid(
                "period",
                message!("not-a-choice", choices = PERIODS.join(", ")),
            ));
        }
    };
    let start_of = |date: Date| {
        zone.to_timestamp(date.into())
            .map(Some)
            .map_err(Error::internal)
    };
    Ok((start_of(first)?, start_of(today + 1.day())?))
}
