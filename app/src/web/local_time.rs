//! Times as a form's `datetime-local` inputs hold them, which is without their time zone.

use duan_core::model::time;
use duan_core::{Error, Result, message};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Reads what was typed into `field` as a time in `zone`, to the second. It is `None` if nothing was,
/// and an error if the time lies before 1970.
pub fn read_time(field: &str, typed: &str, zone: &TimeZone) -> Result<Option<Timestamp>> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    let local_time: DateTime = typed.trim().parse().map_err(|_| invalid_date(field))?;
    let unix_seconds = zone
        .to_timestamp(local_time)
        .map_err(|_| invalid_date(field))?
        .as_second();
    if unix_seconds < 0 {
        return Err(invalid_date(field));
    }
    Ok(Some(time::from_second(unix_seconds)))
}

pub fn invalid_date(field: &str) -> Error {
    Error::invalid(field, message!("date-invalid"))
}

/// The zone's IANA name, or "UTC" if it has none.
pub fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("UTC")
}

/// Formats a time for a `datetime-local` input, to the minute. `None` gives an empty text.
pub fn format_time(time: Option<Timestamp>, zone: &TimeZone) -> String {
    let Some(time) = time else {
        return String::new();
    };
    let local_time = zone.to_datetime(time);
    local_time.strftime("%Y-%m-%dT%H:%M").to_string()
}
