//! The range that a report covers when the request leaves it open, and the period before a range.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::StatsRequest;
use super::tally::TimedMetrics;
use crate::model::clicks::click::QUARTER_SECONDS;
use crate::model::time;

/// Returns the exclusive end of the report's range as a Unix time. An open range ends just after
/// `now`, or later if its start or its last visits lie in the future.
pub(super) fn range_end(request: &StatsRequest, quarters: &[TimedMetrics], now: i64) -> i64 {
    if let Some(to) = request.to {
        return to.as_second();
    }
    let last_quarter = quarters.last().map_or(now, |quarter| quarter.start);
    let requested_start = request.from.map_or(now, Timestamp::as_second);
    now.max(last_quarter).max(requested_start) + 1
}

/// Returns the start of the report's range. An open range starts with the local day of the first
/// visit or, if there is none, with the last day before `end`.
pub(super) fn range_start(
    request: &StatsRequest,
    quarters: &[TimedMetrics],
    end: i64,
) -> Timestamp {
    if let Some(from) = request.from {
        return from;
    }
    let first = time::from_second(quarters.first().map_or(end - 1, |quarter| quarter.start));
    let midnight = request.zone.to_datetime(first).start_of_day();
    match request.zone.to_timestamp(midnight) {
        Ok(day_start) => day_start.min(first),
        Err(_) => first,
    }
}

/// Returns the period to compare `range` with, which is as long and lies just before it. If the
/// range is still running, the period covers only as much as has passed of the range.
pub(super) fn previous_period(range: Range<i64>, now: i64, zone: &TimeZone) -> Range<i64> {
    let end_of_this_quarter = now - now % QUARTER_SECONDS + QUARTER_SECONDS;
    let elapsed_until = end_of_this_quarter.clamp(range.start, range.end);
    let shift_back = |second: i64| {
        let length = range.end - range.start;
        shift_back_by_calendar(second, &range, zone).unwrap_or(second - length)
    };
    shift_back(range.start)..shift_back(elapsed_until)
}

/// Moves a Unix time back by as many calendar days as `range` has, since days are not all equally
/// long. Returns `None` unless the range consists of whole local days.
fn shift_back_by_calendar(second: i64, range: &Range<i64>, zone: &TimeZone) -> Option<i64> {
    let local = |second: i64| zone.to_datetime(time::from_second(second));
    let starts_a_day = |second: i64| local(second).date() != local(second - 1).date();
    if !starts_a_day(range.start) || !starts_a_day(range.end) {
        return None;
    }
    let days = local(range.end).date() - local(range.start).date();
    // A day begins after 00:00 if the clocks skip midnight. It still maps to the start of a day.
    let local_time = if starts_a_day(second) {
        local(second).start_of_day()
    } else {
        local(second)
    };
    let shifted = zone.to_timestamp(local_time.checked_sub(days).ok()?).ok()?;
    Some(shifted.as_second())
}
