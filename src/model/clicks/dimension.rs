//! The dimensions by which clicks are broken down, such as the country or the browser.

use std::collections::BTreeMap;

use super::packing::{FormatError, Unpacked};
use crate::model::conversions::summary;

pub(crate) const DIMENSIONS: usize = Dimension::ALL.len();

/// A way to break clicks down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// This and the next two are parameters of the URL that the visitor was sent to, if it had them.
    UtmSource,
    UtmMedium,
    UtmCampaign,
}

/// How a dimension is known in stored data and in the API.
struct Descriptor {
    /// This id must never change, nor be given to another dimension.
    stored_id: u8,
    name: &'static str,
    list_name: &'static str,
}

impl Descriptor {
    const fn new(stored_id: u8, name: &'static str, list_name: &'static str) -> Self {
        Self {
            stored_id,
            name,
            list_name,
        }
    }
}

/// A value of a dimension, split into its name and, for a city, its country.
pub struct SplitValue<'a> {
    pub name: &'a str,
    pub country: Option<&'a str>,
}

impl Dimension {
    pub const ALL: [Self; 13] = [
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
        Self::UtmSource,
        Self::UtmMedium,
        Self::UtmCampaign,
    ];
    pub const UTM: [Self; 3] = [Self::UtmSource, Self::UtmMedium, Self::UtmCampaign];

    /// The table of all dimensions. To add one, give it the next id: stored clicks and roll-ups
    /// list the dimensions that they have, so older ones simply lack it.
    const fn descriptor(self) -> Descriptor {
        match self {
            Self::Source => Descriptor::new(1, "source", "sources"),
            Self::Referrer => Descriptor::new(2, "referrer", "referrers"),
            Self::Country => Descriptor::new(3, "country", "countries"),
            Self::City => Descriptor::new(4, "city", "cities"),
            Self::Device => Descriptor::new(5, "device", "devices"),
            Self::Browser => Descriptor::new(6, "browser", "browsers"),
            Self::System => Descriptor::new(7, "system", "systems"),
            Self::Language => Descriptor::new(8, "language", "languages"),
            Self::Bot => Descriptor::new(9, "bot", "bot_names"),
            Self::Destination => Descriptor::new(10, "destination", "destinations"),
            Self::UtmSource => Descriptor::new(11, "utm_source", "utm_sources"),
            Self::UtmMedium => Descriptor::new(12, "utm_medium", "utm_mediums"),
            Self::UtmCampaign => Descriptor::new(13, "utm_campaign", "utm_campaigns"),
        }
    }

    /// Returns the name of the dimension's filter parameter and CSV column.
    pub fn name(self) -> &'static str {
        self.descriptor().name
    }

    /// Returns the name of the dimension's ranked list, in the API and as a CSV file.
    pub fn list_name(self) -> &'static str {
        self.descriptor().list_name
    }

    /// Whether the values come from the URL that the visitor was sent to. Only some clicks have one.
    fn is_part_of_url(self) -> bool {
        self == Self::Destination || Self::UTM.contains(&self)
    }

    /// Whether the dimension's list can be ranked by conversions and revenue.
    pub fn lists_conversions(self) -> bool {
        summary::LISTED.contains(&self)
    }

    /// Maps each dimension's name to its value, as the API shows it. Empty values are left out.
    pub(crate) fn name_values<'a>(value_of: impl Fn(Self) -> &'a str) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        for dimension in Self::ALL {
            let value = dimension.split_city(value_of(dimension)).name;
            if !value.is_empty() {
                values.insert(dimension.name().to_owned(), value.to_owned());
            }
        }
        values
    }

    pub(super) fn stored_id(self) -> u8 {
        self.descriptor().stored_id
    }

    pub(super) fn from_stored_id(id: u8) -> Unpacked<Self> {
        Self::ALL
            .into_iter()
            .find(|dimension| dimension.stored_id() == id)
            .ok_or(FormatError::Unknown)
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
            _ if self.is_part_of_url() => 0,
            _ => clicks,
        }
    }

    /// Whether a stored value passes a filter. A part of a URL must match exactly. Other values
    /// match in any letter case, and a city matches with or without its country.
    pub(crate) fn matches(self, value: &str, filter: &str) -> bool {
        if self.is_part_of_url() {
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
