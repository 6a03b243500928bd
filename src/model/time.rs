//! Parsing and serializing timestamps and time zones. Duan keeps time in whole seconds.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Error, Result, message};

/// Looks a time zone up by its IANA name. An unknown name is an error about the input `field`.
pub fn parse_time_zone(field: &str, name: &str) -> Result<TimeZone> {
    match TimeZone::get(name.trim()) {
        Ok(zone) if zone.iana_name().is_some() => Ok(zone),
        _ => Err(Error::invalid(field, message!("time-zone-unknown"))),
    }
}

/// Converts Unix time to a timestamp, clamping it to the range that can be represented.
pub fn from_second(second: i64) -> Timestamp {
    match Timestamp::from_second(second) {
        Ok(time) => time,
        Err(_) if second < 0 => Timestamp::MIN,
        Err(_) => Timestamp::MAX,
    }
}

/// Parses an RFC 3339 time from 1970 on, and drops any fraction of a second.
pub fn parse(text: &str) -> Option<Timestamp> {
    let second = text.parse::<Timestamp>().ok()?.as_second();
    // jiff also reads negative years, which could not be written back as RFC 3339.
    if second < 0 {
        return None;
    }
    Some(from_second(second))
}

/// Serializes an `Option<Timestamp>` as RFC 3339 text, for use in `#[serde(with = "…")]`.
pub mod rfc3339 {
    use jiff::Timestamp;
    use serde::de::{Error, Unexpected};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Writes the time as a string, or `None` as null.
    pub fn serialize<S: Serializer>(
        time: &Option<Timestamp>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.to_string()).serialize(serializer)
    }

    /// Reads null, or a string that [`super::parse`] accepts.
    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Timestamp>, D::Error> {
        let Some(text) = Option::<String>::deserialize(deserializer)? else {
            return Ok(None);
        };
        match super::parse(&text) {
            Some(time) => Ok(Some(time)),
            None => Err(D::Error::invalid_value(
                Unexpected::Other("text"),
                &"a time with its offset, such as 2030-01-31T18:00:00Z",
            )),
        }
    }
}
