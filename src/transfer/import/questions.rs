//! Wording the error with which an import stops to ask what a column holds.
//!
//! Each error asks about one column, and lists the entries for the option `columns` that would
//! answer it.

use super::{cells, dates};
use crate::model::imports::{Field, ImportReport};
use crate::model::links::RedirectStatus;
use crate::tables::{names, urls};
use crate::{Error, message};

/// Why a column has to be asked about.
pub enum Doubt<'a> {
    /// It could hold the destinations, or the short links of those in the column at `rival`.
    MayBeShortLinks {
        rival: usize,
    },
    /// It has this value, which could close a link.
    MayClose {
        value: &'a str,
    },
    /// It says which links are switched on, and some of its cells are empty.
    HasBlankSwitch,
    MayBeSlugs,
}

/// Builds the error about the report's column at `index`.
pub fn ask(report: &ImportReport, index: usize, doubt: Doubt) -> Error {
    let column = &report.columns[index];
    let header = label(&column.header, index);
    let choice = |index: usize, field: &str| {
        format!(
            "{}={field}",
            reference(&report.columns[index].header, index)
        )
    };
    let answers = |first: Field, second: &str| {
        format!("{}\n{}", choice(index, first.name()), choice(index, second))
    };

    let reason = match doubt {
        Doubt::MayBeShortLinks { rival } => message!(
            "import-may-be-short-links",
            column = header,
            other = label(&report.columns[rival].header, rival),
            answers = format!(
                "{}\n{},{}",
                choice(index, "url"),
                choice(index, "short_url"),
                choice(rival, "url")
            )
        ),
        Doubt::MayClose { value } => {
            let is_about_archiving = names::normalize_name(&column.header).contains("archived");
            let harmless = if is_about_archiving {
                Field::Archived.name()
            } else {
                "ignore"
            };
            message!(
                "import-may-close",
                column = header,
                value = value,
                answers = likely_closing_field(&column.header, value)
                    .map_or_else(|| choice(index, harmless), |field| answers(field, harmless))
            )
        }
        Doubt::HasBlankSwitch => {
            message!(
                "import-blank-switch",
                column = header,
                answers = answers(Field::Enabled, "ignore")
            )
        }
        Doubt::MayBeSlugs => {
            let is_url = urls::looks_like_full_url(&column.example);
            let field = if is_url { Field::ShortUrl } else { Field::Slug };
            message!(
                "import-may-be-slugs",
                column = header,
                value = column.example.as_str(),
                answers = answers(field, column.field.map_or("ignore", Field::name))
            )
        }
    };
    Error::invalid("columns", reason)
}

/// Returns an example of the option `columns` that names the column of destinations.
pub fn suggest_destination(report: &ImportReport) -> String {
    let candidates: Vec<String> = report
        .columns
        .iter()
        .enumerate()
        .filter(|(_, column)| column.field.is_none() && urls::looks_like_url(&column.example))
        .map(|(index, column)| format!("{}=url", reference(&column.header, index)))
        .collect();
    if candidates.is_empty() {
        "1=slug,2=url".to_owned()
    } else {
        candidates.join("\n")
    }
}

/// Returns the field to suggest for a column that could close a link, if any suits this value.
fn likely_closing_field(name: &str, value: &str) -> Option<Field> {
    let normalized = names::normalize_name(name);
    let has_word = |words: &[&str]| words.iter().any(|word| normalized.contains(word));
    let number = value.parse::<i64>().ok();
    if names::hints_at_secret(name) {
        Some(Field::HasPassword)
    } else if number.is_some() && has_word(&["limit", "max"]) {
        Some(Field::MaxClicks)
    } else if dates::is_time(value) {
        let is_start = names::hints_at_enabled(name) || has_word(&["start", "begin"]);
        Some(if is_start {
            Field::StartsAt
        } else {
            Field::ExpiresAt
        })
    } else if names::hints_at_enabled(name) {
        Some(Field::Enabled)
    } else if cells::is_yes(value) {
        Some(Field::Closed)
    } else if let Some(number) = number {
        RedirectStatus::from_code(number)
            .is_ok()
            .then_some(Field::RedirectStatus)
    } else {
        Some(Field::Status)
    }
}

/// Returns what a column is called in the report: its header, or else its number from 1.
pub fn label(header: &str, index: usize) -> String {
    if header.is_empty() {
        (index + 1).to_string()
    } else {
        header.to_owned()
    }
}

/// Returns how the option `columns` can name a column: by a simple header, or else by its number.
fn reference(header: &str, index: usize) -> String {
    let is_simple = header.starts_with(char::is_alphabetic)
        && header
            .chars()
            .all(|character| character.is_alphanumeric() || " -_".contains(character));
    label(if is_simple { header } else { "" }, index)
}
