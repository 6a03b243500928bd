//! One counted click, what is known about it, and what clicks add up to.

use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::links::LinkId;

pub const UNKNOWN: &str = "unknown";
/// The referrer of a click that had none.
pub const DIRECT: &str = "direct";
/// Stands for values that there was no room to keep apart.
pub const OTHER: &str = "other";

pub(crate) const DAY_SECONDS: i64 = 24 * 60 * 60;
/// Quarters of an hour add up to the hours and days of every time zone.
pub(crate) const QUARTER_SECONDS: i64 = 15 * 60;
pub(crate) const DIMENSIONS: usize = Dimension::ALL.len();

/// The UTC day of a second, counted from 1970.
pub(crate) fn day_of(second: i64) -> i64 {
    second.div_euclid(DAY_SECONDS)
}

/// A way to break clicks down. Stored blocks and summaries rely on this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// The referrer's network, or else the app, or else the referrer itself.
    Source,
    Referrer,
    Country,
    /// With its country, as in `London, GB`.
    City,
    Device,
    Browser,
    System,
    Language,
    /// The only one that bot visits have, and that people's clicks have not.
    Bot,
    /// Only for links with rules or a split.
    Destination,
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

    /// As a filter, and as a column.
    pub fn name(self) -> &'static str {
        [
            "source",
            "referrer",
            "country",
            "city",
            "device",
            "browser",
            "system",
            "language",
            "bot",
            "destination",
        ][self as usize]
    }

    /// As a ranked list.
    pub fn list_name(self) -> &'static str {
        let names = [
            "sources",
            "referrers",
            "countries",
            "cities",
            "devices",
            "browsers",
            "systems",
            "languages",
            "bot_names",
            "destinations",
        ];
        names[self as usize]
    }

    /// A value's name, and its country if it is a city.
    pub fn split(self, value: &str) -> (&str, Option<&str>) {
        match value.rsplit_once(", ") {
            Some((city, country)) if self == Self::City => (city, Some(country)),
            _ => (value, None),
        }
    }

    pub(crate) fn matches(self, value: &str, filter: &str) -> bool {
        if self == Self::Destination {
            return value == filter;
        }
        let is_same = |name: &str| {
            name.eq_ignore_ascii_case(filter)
                || (!filter.is_ascii() && name.to_lowercase() == filter.to_lowercase())
        };
        is_same(value) || is_same(self.split(value).0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    pub link: LinkId,
    pub second: i64,
    pub is_bot: bool,
    pub is_scan: bool,
    /// The first click of its visitor on this link and UTC day.
    pub is_first: bool,
    /// By [`Dimension`]. Empty where one does not apply.
    pub values: [Arc<str>; DIMENSIONS],
}

/// The values of a bot's visit.
pub(crate) fn bot_values<T: Copy + Default>(name: T) -> [T; DIMENSIONS] {
    Dimension::ALL.map(|dimension| {
        if dimension == Dimension::Bot {
            name
        } else {
            T::default()
        }
    })
}

impl Click {
    pub fn value(&self, dimension: Dimension) -> &str {
        &self.values[dimension as usize]
    }
}

/// A link's or a workspace's totals over all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub clicks: i64,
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
    pub(crate) fn of_one(is_bot: bool, is_scan: bool, is_first: bool) -> Self {
        Self {
            clicks: (!is_bot).into(),
            visitors: is_first.into(),
            qr_scans: is_scan.into(),
            bots: is_bot.into(),
        }
    }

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

impl std::iter::Sum for ClickMetrics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
