//! The times in a link's form: their time zone, their format, and the choice of an expiry.

use duan_core::model::time;
use duan_core::{Error, Result, message};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::LinkForm;
use crate::web::{Viewer, viewer};

/// The value of the `expiry` select that leaves the expiry as it is, so that an unrelated edit
/// neither restarts nor rounds it.
pub const EXPIRY_KEEP: &str = "keep";
/// The value of the `expiry` select for a link that does not expire.
pub const EXPIRY_NEVER: &str = "never";
/// The value of the `expiry` select that takes the time from the `expires_at` field.
pub const EXPIRY_ON_DATE: &str = "date";
/// The other values of the `expiry` select, each a number of hours from now.
pub const EXPIRY_PRESET_HOURS: [i64; 5] = [1, 24, 7 * 24, 30 * 24, 365 * 24];

impl LinkForm {
    /// The form's time zone, or the viewer's if the form names no valid one.
    pub fn zone(&self, viewer: &Viewer) -> TimeZone {
        time::parse_time_zone("zone", &self.zone).unwrap_or_else(|_| viewer.time_zone())
    }

    /// The name of the form's time zone. It can only be called while a page is being rendered.
    pub fn zone_name(&self) -> String {
        zone_name(&self.zone(&viewer())).to_owned()
    }

    /// Reads the chosen expiry. `None` leaves the expiry as it is, and `Some(None)` removes it.
    pub(super) fn read_expiry(&self, viewer: &Viewer) -> Result<Option<Option<Timestamp>>> {
        let now = viewer.duan.now();
        let expires_at = match self.expiry.as_str() {
            EXPIRY_KEEP => return Ok(None),
            EXPIRY_NEVER => return Ok(Some(None)),
            "" if self.expires_at.is_empty() => return Ok(None),
            "" | EXPIRY_ON_DATE => read_time("expires_at", &self.expires_at, &self.zone(viewer))?
                .ok_or_else(|| invalid_date("expires_at"))?,
            preset => now + parse_expiry_preset(preset)?,
        };
        // A typo in the year would otherwise end a link that is in use.
        if expires_at <= now {
            return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
        }
        Ok(Some(Some(expires_at)))
    }
}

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

/// Parses one of [`EXPIRY_PRESET_HOURS`]. Any other number is refused.
fn parse_expiry_preset(value: &str) -> Result<SignedDuration> {
    EXPIRY_PRESET_HOURS
        .into_iter()
        .find(|hours| hours.to_string() == value)
        .map(SignedDuration::from_hours)
        .ok_or_else(|| Error::invalid("expiry", message!("form-unreadable")))
}

fn invalid_date(field: &str) -> Error {
    Error::invalid(field, message!("date-invalid"))
}

/// The zone's IANA name, or "UTC" if it has none.
pub(super) fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("UTC")
}

/// Formats a time for a `datetime-local` input, to the minute. `None` gives an empty text.
pub(super) fn format_time(time: Option<Timestamp>, zone: &TimeZone) -> String {
    let Some(time) = time else {
        return String::new();
    };
    let local_time = zone.to_datetime(time);
    local_time.strftime("%Y-%m-%dT%H:%M").to_string()
}
