//! Times as shorteners, spreadsheets and people write them.

use jiff::civil::{Date, Time, date};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::model::imports::{DateOrder, Source};
use crate::model::text::fold::fold;
use crate::model::text::line;
use crate::model::time;
use crate::{Error, Result, message};

const NEVER: [&str; 10] = [
    "", "0", "-", "never", "none", "null", "n/a", "永久", "永不", "无",
];
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const FILLERS: [&str; 11] = [
    "st", "nd", "rd", "th", "t", "at", "of", "年", "月", "日", "号",
];

enum Day {
    Known(Date),
    /// Either of the two may be the month.
    Either {
        first: i8,
        second: i8,
        year: i16,
        is_dotted: bool,
    },
}

enum Spelled {
    Never,
    Instant(Timestamp),
    Civil(Day, Time, Option<Offset>),
}

/// The outer `None` if it cannot be read, and the inner one if it says that there is no time.
pub fn read(typed: &str, order: Option<DateOrder>, zone: &TimeZone) -> Option<Option<Timestamp>> {
    let time = match spell(typed)? {
        Spelled::Never => return Some(None),
        Spelled::Instant(time) => time,
        Spelled::Civil(day, time, offset) => {
            let day = match day {
                Day::Known(day) => day,
                Day::Either {
                    first,
                    second,
                    year,
                    ..
                } if order == Some(DateOrder::DayFirst) => Date::new(year, second, first).ok()?,
                Day::Either {
                    first,
                    second,
                    year,
                    ..
                } => Date::new(year, first, second).ok()?,
            };
            offset
                .map_or_else(|| zone.clone(), TimeZone::fixed)
                .to_timestamp(day.to_datetime(time))
                .ok()?
        }
    };
    (time.as_second() >= 0).then(|| Some(time::from_second(time.as_second())))
}

fn spell(typed: &str) -> Option<Spelled> {
    let text = fold(typed.trim());
    if NEVER.contains(&text.as_str()) || text.starts_with("0000-00-00") {
        return Some(Spelled::Never);
    }
    if let Ok(time) = typed.parse() {
        return Some(Spelled::Instant(time));
    }
    if let Ok(number) = text.replace(',', ".").parse() {
        return numeric(number);
    }
    let Some(colon) = text.find(':') else {
        return Some(Spelled::Civil(day(&text)?, Time::midnight(), None));
    };
    let (before, clock) = text.split_at(
        text[..colon]
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len(),
    );
    let halves = [("下午", "pm"), ("上午", "am")];
    let (before, half) = halves
        .into_iter()
        .find_map(|(word, half)| Some((before.trim_end().strip_suffix(word)?, half)))
        .unwrap_or((before, ""));
    let (time, offset) = time_of_day(&format!("{clock}{half}"))?;
    Some(Spelled::Civil(day(before)?, time, offset))
}

/// The ranges of these do not meet: Excel's days, digits without dashes, and Unix seconds and milliseconds.
fn numeric(number: f64) -> Option<Spelled> {
    Some(match number as i64 {
        25_569..100_000 => {
            let moment = date(1899, 12, 30).at(0, 0, 0, 0)
                + SignedDuration::from_secs((number * 86_400.0).round() as i64);
            Spelled::Civil(Day::Known(moment.date()), moment.time(), None)
        }
        digits @ 19_700_101..22_000_000 => {
            let day = Date::new(
                (digits / 10_000) as i16,
                (digits / 100 % 100) as i8,
                (digits % 100) as i8,
            )
            .ok()?;
            Spelled::Civil(Day::Known(day), Time::midnight(), None)
        }
        seconds @ 100_000_000..100_000_000_000 => Spelled::Instant(time::from_second(seconds)),
        milliseconds @ 100_000_000_000..10_000_000_000_000 => {
            Spelled::Instant(time::from_second(milliseconds / 1000))
        }
        _ => return None,
    })
}

fn day(text: &str) -> Option<Day> {
    let numbers = Vec::from_iter(
        text.split(|c: char| !c.is_ascii_digit())
            .filter(|run| !run.is_empty()),
    );
    let is_filler = |word: &str| {
        word.is_empty()
            || FILLERS.contains(&word)
            || WEEKDAYS.iter().any(|day| word.starts_with(day))
    };
    let words = Vec::from_iter(
        text.split(|c: char| !c.is_alphabetic())
            .filter(|word| !is_filler(word)),
    );
    let year = |digits: &str| match (digits.len(), digits.parse::<i16>().ok()?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 70 { 2000 } else { 1900 }),
        _ => None,
    };
    let known = |digits: &str, month: i8, day: &str| {
        Date::new(year(digits)?, month, day.parse().ok()?)
            .ok()
            .map(Day::Known)
    };
    match (words.as_slice(), numbers.as_slice()) {
        ([name], &[first, second]) => {
            let month = 1 + MONTHS.iter().position(|month| name.starts_with(month))? as i8;
            if first.len() == 4 {
                known(first, month, second)
            } else {
                known(second, month, first)
            }
        }
        ([], &[digits, month, day]) if digits.len() == 4 || text.contains('年') => {
            known(digits, month.parse().ok()?, day)
        }
        ([], &[first, second, digits]) => Some(Day::Either {
            first: first.parse().ok()?,
            second: second.parse().ok()?,
            year: year(digits)?,
            is_dotted: text.contains('.'),
        }),
        _ => None,
    }
}

/// Such as `9:30 pm` or `21:30:05.5 gmt+0800 (…)`. The name of a zone is refused: too many are ambiguous.
fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    let (clock, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
            .unwrap_or(text.len()),
    );
    let parts: Vec<i8> = clock
        .split(['.', ','])
        .next()?
        .split(':')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    let (&[hour, minute] | &[hour, minute, _]) = parts.as_slice() else {
        return None;
    };
    let rest = rest.split('(').next()?.replace([' ', '.', ':'], "");
    let (hour, zone) = match (rest.strip_prefix("am"), rest.strip_prefix("pm")) {
        (Some(zone), _) if hour <= 12 => (hour % 12, zone),
        (_, Some(zone)) if hour <= 12 => (hour % 12 + 12, zone),
        _ => (hour, rest.as_str()),
    };
    let time = Time::new(hour, minute, parts.get(2).copied().unwrap_or(0), 0).ok()?;
    let shift = zone
        .trim_start_matches("utc")
        .trim_start_matches("gmt")
        .trim_start_matches('z');
    let seconds = match shift.len() {
        _ if zone.is_empty() => return Some((time, None)),
        0 => 0,
        _ if !shift.starts_with(['+', '-']) => return None,
        2 | 3 => shift.parse::<i32>().ok()? * 3600,
        _ => shift
            .parse::<i16>()
            .ok()
            .map(i32::from)
            .map(|both| both / 100 * 3600 + both % 100 * 60)?,
    };
    Some((time, Some(Offset::from_seconds(seconds).ok()?)))
}

/// What the dates of a whole file say about which of day and month comes first.
#[derive(Default)]
pub struct OrderEvidence {
    day_first: bool,
    month_first: bool,
    has_slashes: bool,
    /// The first that could be either, with its row.
    open: Option<(i64, String)>,
}

impl OrderEvidence {
    pub fn see(&mut self, row: i64, typed: &str) {
        let Some(Spelled::Civil(
            Day::Either {
                first,
                second,
                is_dotted,
                ..
            },
            ..,
        )) = spell(typed)
        else {
            return;
        };
        self.day_first |= first > 12 && second <= 12;
        self.month_first |= second > 12 && first <= 12;
        self.has_slashes |= !is_dotted;
        if first != second && (first.max(second) <= 12 || (self.day_first && self.month_first)) {
            self.open.get_or_insert_with(|| (row, line::excerpt(typed)));
        }
    }

    pub fn settle(self, given: Option<DateOrder>, source: Source) -> Result<Option<DateOrder>> {
        match (self.day_first, self.month_first, self.open) {
            _ if given.is_some() => Ok(given),
            (true, false, _) => Ok(Some(DateOrder::DayFirst)),
            (false, true, _) | (_, _, None) => Ok(Some(DateOrder::MonthFirst)),
            // Whoever writes dots puts the day first, and Bitly the month.
            (false, false, _) if !self.has_slashes => Ok(Some(DateOrder::DayFirst)),
            (false, false, _) if source == Source::Bitly => Ok(Some(DateOrder::MonthFirst)),
            (_, _, Some((row, value))) => Err(Error::invalid(
                "date_order",
                message!("import-date-order", row = row, value = value),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_give_the_same_time() {
        let zone = TimeZone::get("Asia/Shanghai").unwrap();
        let read = |typed: &str| {
            read(typed, Some(DateOrder::DayFirst), &zone)
                .map(|time| time.map(|time| time.to_string()))
        };
        let evening = "2026-03-04T10:00:00Z|2026-03-04T18:00:00+0800|2026-03-04 18:00|2026/3/4 18:00:00|4.3.2026 18:00|04/03/26 6:00 PM|\
            March 4th, 2026 at 6:00 p.m.|Wed, 04 Mar 2026 10:00:00 GMT|2026-03-04 10:00:00.25 UTC|2026年3月4日 下午6:00|46085.75|1772618400|\
            1772618400000|Wed Mar 04 2026 05:00:00 GMT-0500 (Eastern Standard Time)";
        for (spellings, time) in [
            (evening, "2026-03-04T10:00:00Z"),
            (
                "4-Mar-26|20260304|2026-03-04|４/３/２０２６|46085",
                "2026-03-03T16:00:00Z",
            ),
        ] {
            spellings
                .split('|')
                .for_each(|typed| assert_eq!(read(typed), Some(Some(time.to_owned())), "{typed}"));
        }
        "|0|Never|0000-00-00 00:00:00"
            .split('|')
            .for_each(|typed| assert_eq!(read(typed), Some(None), "{typed}"));
        "soon|30|2026-02-30|3/13/2026|2026-03-04 18:00 CST|2026-03-04 25:00|4 Mar|1969-12-31|:"
            .split('|')
            .for_each(|typed| assert_eq!(read(typed), None, "{typed}"));
    }
}
