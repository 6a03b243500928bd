//! Reading and writing timestamps.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Error, Result, message};

/// A zone by its IANA name, given in the input `field`.
pub fn parse_time_zone(field: &str, name: &str) -> Result<TimeZone> {
    (TimeZone::get(name.trim())
        .ok()
        .filter(|zone| zone.iana_name().is_some()))
    .ok_or_else(|| Error::invalid(field, message!("time-zone-unknown")))
}

/// The time `second` seconds after 1970, or the nearest one that can be represented.
pub fn from_second(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(if second < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    })
}

/// An RFC 3339 time, cut to its second.
pub fn parse(text: &str) -> Option<Timestamp> {
    // jiff also reads years with a sign, which RFC 3339 could not write back.
    let time = text
        .parse::<Timestamp>()
        .ok()
        .filter(|time| time.as_second() >= 0)?;
    Some(from_second(time.as_second()))
}

/// For `#[serde(with)]` on an optional time.
pub mod rfc3339 {
    use jiff::Timestamp;
    use serde::de::{Error, Unexpected};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        time: &Option<Timestamp>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.to_string()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Timestamp>, D::Error> {
        let unreadable = || {
            D::Error::invalid_value(
                Unexpected::Other("text"),
                &"a time with its offset, such as 2030-01-31T18:00:00Z",
            )
        };
        Option::<String>::deserialize(deserializer)?
            .map(|text| super::parse(&text).ok_or_else(unreadable))
            .transpose()
    }
}
