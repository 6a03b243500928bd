//! The times in a link's form: their time zone, their format, and the choice of an expiry.

use duan_core::model::time;
use duan_core::{Error, Result, message};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::LinkForm;
use crate::web::local_time::{invalid_date, read_time, zone_name};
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

/// Parses one of [`EXPIRY_PRESET_HOURS`]. Any other number is refused.
fn parse_expiry_preset(value: &str) -> Result<SignedDuration> {
    EXPIRY_PRESET_HOURS
        .into_iter()
        .find(|hours| hours.to_string() == value)
        .map(SignedDuration::from_hours)
        .ok_or_else(|| Error::invalid("expiry", message!("form-unreadable")))
}
