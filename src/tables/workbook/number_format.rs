//! Turning the value of a cell into the text that its number format shows.

use std::collections::HashMap;

use calamine::{DataRef, Style};
use ssfmt::ast::{DatePart, FormatPart, TimeUnit};
use ssfmt::{FormatOptions, NumberFormat, Section};

use super::dates::{self, Epoch};

/// Excel allows no longer format code.
const MAX_CODE_CHARACTERS: usize = 255;
/// Excel allows about 250 custom formats in a workbook.
const MAX_CACHED_FORMATS: usize = 1_000;
/// Below this, a floating-point number holds every whole number exactly.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
const DAYS_BETWEEN_EPOCHS: f64 = 1462.0;
/// The spellings of the built-in format for dates.
const DEFAULT_DATE_CODES: [&str; 3] = ["mm-dd-yy", "m/d/yy", "m/d/yyyy"];

/// Parses each number format of a workbook once.
pub struct FormatCache {
    formats: HashMap<u32, Format>,
    epoch: Epoch,
}

/// The number format of a cell.
pub struct Format {
    /// This is `None` for General, and for a code that cannot be parsed.
    parsed: Option<NumberFormat>,
    is_default_date: bool,
    epoch: Epoch,
}

impl FormatCache {
    pub fn new(has_1904_epoch: bool) -> Self {
        let epoch = if has_1904_epoch {
            Epoch::Year1904
        } else {
            Epoch::Year1900
        };
        Self {
            formats: HashMap::new(),
            epoch,
        }
    }

    pub fn get(&mut self, style: Option<&Style>) -> &Format {
        if self.formats.len() > MAX_CACHED_FORMATS {
            self.formats.clear();
        }
        let format = style.and_then(|style| style.number_format.as_ref());
        let id = format.and_then(|format| format.format_id).unwrap_or(0);
        self.formats.entry(id).or_insert_with(|| {
            let code = format.map_or("General", |format| &format.format_code);
            // The built-in East Asian dates and times have no code in the file or in calamine.
            let code = match (code, id) {
                ("General", 32 | 33) => "h:mm:ss",
                ("General", 27..=36 | 50..=58) => "yyyy-mm-dd",
                _ => code,
            };
            Format::parse(code, self.epoch)
        })
    }
}

impl Format {
    pub fn parse(code: &str, epoch: Epoch) -> Self {
        let is_general = code.eq_ignore_ascii_case("General");
        let parsed = if is_general || code.chars().nth(MAX_CODE_CHARACTERS).is_some() {
            None
        } else if code.trim_end().to_ascii_lowercase().ends_with("general") {
            // ssfmt forgets the number in `"id-"General` unless something follows it.
            NumberFormat::parse(&format!(r#"{code}"""#)).ok()
        } else {
            NumberFormat::parse(code).ok()
        };
        Self {
            parsed: parsed.filter(|format| !has_excess_decimals_of_seconds(format)),
            is_default_date: DEFAULT_DATE_CODES.contains(&code),
            epoch,
        }
    }

    /// Returns the text that a cell with this format shows for a value.
    pub fn show(&self, value: &DataRef) -> String {
        let shown = self.parsed.as_ref().and_then(|format| match value {
            DataRef::Float(number) => self.show_number(format, *number),
            DataRef::DateTime(serial) => self.show_number(format, serial.as_f64()),
            DataRef::String(text) => show_text(format, text),
            DataRef::SharedString(text) => show_text(format, text),
            DataRef::DateTimeIso(text) => {
                Some(dates::to_iso(text.parse().ok()?, shows_time(format)))
            }
            _ => None,
        });
        shown.unwrap_or_else(|| unformatted(value))
    }

    /// Returns a date as its format shows it, such as `0305` or `Mar-27`. Returns `None` for any
    /// other value, and for the default format of dates, which looks different in each country.
    pub fn format_date(&self, value: &DataRef) -> Option<String> {
        let format = self
            .parsed
            .as_ref()
            .filter(|format| format.is_date_format())?;
        let mut days = match value {
            DataRef::Float(number) => *number,
            DataRef::DateTime(serial) => serial.as_f64(),
            _ => return None,
        };
        dates::from_serial(days, self.epoch)?;
        if let Epoch::Year1904 = self.epoch {
            days += DAYS_BETWEEN_EPOCHS;
        }
        let shown = format.try_format(days, &FormatOptions::default()).ok()?;
        (!self.is_default_date).then_some(shown)
    }

    /// Gives `None` where the format would lose digits of the number or cannot be applied.
    fn show_number(&self, format: &NumberFormat, number: f64) -> Option<String> {
        if format.is_date_format() {
            return self.show_date(format, number);
        }
        let plain = plain_number(number);
        // ssfmt would shorten a long number to `1.2E+11` in a format such as `"id-"General`.
        if let [section] = format.sections()
            && section.parts.iter().any(is_whole_value)
        {
            return Some(fill_in(section, &plain));
        }
        let mut parts = format.sections().iter().flat_map(|section| &section.parts);
        if parts.any(is_approximation) || number.abs() >= MAX_EXACT_INTEGER {
            return None;
        }
        let shown = format.try_format(number, &FormatOptions::default()).ok()?;
        let is_exact = has_all_digits(&shown, &plain) && !shown.contains("E+");
        is_exact.then(|| shown.trim().to_owned())
    }

    fn show_date(&self, format: &NumberFormat, days: f64) -> Option<String> {
        let moment = dates::from_serial(days, self.epoch)?;
        let section = format.sections().first()?;
        if section.metadata.has_elapsed_time {
            Some(dates::to_duration(days))
        } else if days < 1.0 && shows_time(format) {
            Some(moment.time().to_string())
        } else {
            Some(dates::to_iso(moment, shows_time(format)))
        }
    }
}

/// Returns a value as text without any format, which is how a formula that joins texts sees it.
pub fn unformatted(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => plain_number(*number),
        DataRef::DateTime(serial) => plain_number(serial.as_f64()),
        DataRef::Bool(true) => "TRUE".to_owned(),
        DataRef::Bool(false) => "FALSE".to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Error(error) => error.to_string(),
    }
}

/// Writes a number without an exponent. A fraction is cut to the 15 significant digits that
/// spreadsheets show, which hides the noise of binary arithmetic.
fn plain_number(number: f64) -> String {
    if number == 0.0 {
        return "0".to_owned();
    }
    if number.fract() == 0.0 {
        return number.to_string();
    }
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    rounded.to_string()
}

/// Applies the format's section for text, which is its last, if it has one.
fn show_text(format: &NumberFormat, text: &str) -> Option<String> {
    let section = format.sections().last()?;
    let placeholders = section.parts.iter().filter(|part| is_whole_value(part));
    // A format that repeats the text is not applied, since it could multiply a long one.
    let applies = section.has_text_placeholder() && placeholders.count() == 1;
    (applies && !text.is_empty()).then(|| fill_in(section, text))
}

/// Writes a section's literals with the value in the place of `@` or `General`.
fn fill_in(section: &Section, value: &str) -> String {
    let parts = section.parts.iter();
    parts
        .map(|part| match part {
            FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => text,
            _ if is_whole_value(part) => value,
            _ => "",
        })
        .collect()
}

fn is_whole_value(part: &FormatPart) -> bool {
    matches!(
        part,
        FormatPart::TextPlaceholder | FormatPart::GeneralNumber
    )
}

fn is_approximation(part: &FormatPart) -> bool {
    matches!(
        part,
        FormatPart::Scientific { .. } | FormatPart::Fraction { .. }
    )
}

/// Excel allows three decimals of a second, and ssfmt overflows at more than nine.
fn has_excess_decimals_of_seconds(format: &NumberFormat) -> bool {
    let mut parts = format.sections().iter().flat_map(|section| &section.parts);
    parts.any(|part| matches!(part, FormatPart::DatePart(DatePart::SubSecond(10..))))
}

fn shows_time(format: &NumberFormat) -> bool {
    let mut sections = format.sections().iter();
    sections.any(|section| section.metadata.smallest_time_unit != TimeUnit::None)
}

/// Returns whether the significant digits of a plain number all appear in `shown`, in order.
fn has_all_digits(shown: &str, plain: &str) -> bool {
    let significant = plain.trim_matches(['-', '0', '.']);
    let mut shown = shown.chars();
    significant
        .chars()
        .filter(char::is_ascii_digit)
        .all(|digit| shown.any(|character| character == digit))
}
