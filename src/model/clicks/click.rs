//! A stored click, the dimensions by which clicks are broken down, and the metrics they add up to.

use std::iter::Sum;
use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::links::LinkId;

/// The value of a dimension that the request did not reveal.
pub const UNKNOWN: &str = "unknown";
/// The referrer of a click that had none.
pub const DIRECT: &str = "direct";
/// The value that replaces all further ones once a dimension has too many distinct values.
pub const OTHER: &str = "other";

pub(crate) const DAY_SECONDS: i64 = 24 * 60 * 60;
/// Metrics are stored by the quarter of an hour, since quarters add up to the hours and days of
/// every time zone.
pub(crate) const QUARTER_SECONDS: i64 = 15 * 60;
pub(crate) const DIMENSIONS: usize = Dimension::ALL.len();

/// Returns the UTC day of a Unix time, in days since 1970.
pub(crate) fn day_of(second: i64) -> i64 {
    second.div_euclid(DAY_SECONDS)
}

/// Returns the quarter of an hour within its UTC day that a Unix time falls into, from 0 to 95.
pub(crate) fn quarter_of_day(second: i64) -> usize {
    (second.rem_euclid(DAY_SECONDS) / QUARTER_SECONDS) as usize
}

/// A way to break clicks down. Stored blocks and summaries rely on this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// The site that the referrer belongs to, such as `Facebook`, or else the referrer's host.
    /// Without a referrer, it is the app whose built-in browser was used.
    Source,
    Referrer,
    Country,
    /// The city with its country, as in `London, GB`.
    City,
    Device,
    Browser,
    /// The operating system.
    System,
    Language,
    /// The bot's name. Bot visits have only this dimension, and people's clicks lack it.
    Bot,
    /// The URL that the visitor was sent to. Only links with rules or a split record it.
    Destination,
}

/// A value of a dimension, split into its name and, for a city, its country.
pub struct SplitValue<'a> {
    pub name: &'a str,
    pub country: Option<&'a str>,
}

impl Dimension {
    pub const ALL: [Self; 10] = [
        Self::Source,
        Self::Referrer,
        Self::Country,
        Self::City,
        Self::Device,
        Self::Browser,
        Self::System,
        Self::Language,
        Self::Bot,
        Self::Destination,
    ];

    /// Returns the name of the dimension's filter parameter and CSV column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Referrer => "referrer",
            Self::Country => "country",
            Self::City => "city",
            Self::Device => "device",
            Self::Browser => "browser",
            Self::System => "system",
            Self::Language => "language",
            Self::Bot => "bot",
            Self::Destination => "destination",
        }
    }

    /// Returns the name of the dimension's ranked list, in the API and as a CSV file.
    pub fn list_name(self) -> &'static str {
        match self {
            Self::Source => "sources",
            Self::Referrer => "referrers",
            Self::Country => "countries",
            Self::City => "cities",
            Self::Device => "devices",
            Self::Browser => "browsers",
            Self::System => "systems",
            Self::Language => "languages",
            Self::Bot => "bot_names",
            Self::Destination => "destinations",
        }
    }

    /// Splits a city such as `London, GB` into its name and its country. Any other value is
    /// returned whole, without a country.
    pub fn split_city(self, value: &str) -> SplitValue<'_> {
        match value.rsplit_once(", ") {
            Some((city, country)) if self == Self::City => SplitValue {
                name: city,
                country: Some(country),
            },
            _ => SplitValue {
                name: value,
                country: None,
            },
        }
    }

    /// Returns how many visits are sure to have a value in this dimension, out of so many clicks by
    /// people and visits by bots.
    pub(crate) fn visits_with_a_value(self, clicks: i64, bots: i64) -> i64 {
        match self {
            Self::Bot => bots,
            Self::Destination => 0,
            _ => clicks,
        }
    }

    /// Whether a stored value passes a filter. A destination must match exactly. Other values match
    /// in any letter case, and a city matches with or without its country.
    pub(crate) fn matches(self, value: &str, filter: &str) -> bool {
        if self == Self::Destination {
            return value == filter;
        }
        let equals_filter = |name: &str| {
            name.eq_ignore_ascii_case(filter)
                || (!filter.is_ascii() && name.to_lowercase() == filter.to_lowercase())
        };
        if equals_filter(value) {
            return true;
        }
        equals_filter(self.split_city(value).name)
    }
}

/// One stored visit to a link, by a person or a bot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    pub link: LinkId,
    /// The time of the click, in Unix seconds.
    pub second: i64,
    pub is_bot: bool,
    /// Whether the click came from a QR code.
    pub is_scan: bool,
    /// Whether this is the visitor's first click on this link and UTC day.
    pub is_first: bool,
    /// The values in the order of [`Dimension::ALL`]. A dimension that does not apply is empty.
    pub values: [Arc<str>; DIMENSIONS],
}

impl Click {
    /// Returns the click's value in a dimension, which is empty if the dimension does not apply.
    pub fn value(&self, dimension: Dimension) -> &str {
        &self.values[dimension as usize]
    }
}

/// Returns the values of a bot's visit: its name in [`Dimension::Bot`], and nothing in the others.
pub(crate) fn bot_values<T: Copy + Default>(name: T) -> [T; DIMENSIONS] {
    let mut values = [T::default(); DIMENSIONS];
    values[Dimension::Bot as usize] = name;
    values
}

/// A link's or a workspace's totals over all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Visits by people.
    pub clicks: i64,
    /// Visits by crawlers, previews and other programs.
    pub bots: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = Figures)]
pub struct ClickMetrics {
    /// Visits by people.
    pub clicks: i64,
    /// Distinct people for each link and UTC day, summed.
    pub visitors: i64,
    /// The clicks that came from a QR code.
    pub qr_scans: i64,
    /// Visits by crawlers, previews and other programs.
    pub bots: i64,
}

impl ClickMetrics {
    /// Returns the metrics of a single visit, each of which is 0 or 1.
    pub(crate) fn of_one_click(is_bot: bool, is_scan: bool, is_first: bool) -> Self {
        Self {
            clicks: (!is_bot).into(),
            visitors: is_first.into(),
            qr_scans: is_scan.into(),
            bots: is_bot.into(),
        }
    }

    /// Returns the metrics that undo these when they are added.
    pub(crate) fn negated(self) -> Self {
        Self {
            clicks: -self.clicks,
            visitors: -self.visitors,
            qr_scans: -self.qr_scans,
            bots: -self.bots,
        }
    }
}

impl AddAssign for ClickMetrics {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.visitors += other.visitors;
        self.qr_scans += other.qr_scans;
        self.bots += other.bots;
    }
}

impl Sum for ClickMetrics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum += part;
        }
        sum
    }
}
