//! The form fields that say what each column of an uploaded file holds.

use std::sync::Arc;

use duan_core::model::imports::{Column, Field, ImportJob};
use leptos::prelude::*;

use crate::components::{Choice, Select, choices};
use crate::web::Fields;
use crate::web::text::t;

/// A column that is mapped to this name is not imported.
const IGNORE: &str = "ignore";
/// The mapping of a file with more columns than this starts folded away.
const MAX_UNFOLDED_COLUMNS: usize = 4;

/// Returns the mapping of the columns that the user has set, now or for an earlier dry run, such as
/// `1=url,3=slug`. Columns are numbered from 1. The importer detects the others.
pub fn parse_column_mapping(job: &ImportJob, form: &Fields) -> Option<String> {
    let columns = &job.outcome.report.columns;
    if columns.is_empty() {
        // The dry run stopped before it found the columns, so the form had no fields for them.
        return job.options.columns.clone();
    }
    let mut kept_entries = Vec::new();
    let mut changed_entries = Vec::new();
    for (number, column) in (1..).zip(columns) {
        let Some(choice) = form.non_blank(&input_name(number)) else {
            continue;
        };
        let entry = format!("{number}={choice}");
        if choice != shown_choice(column) {
            changed_entries.push(entry);
        } else if was_set_earlier(job, number) {
            kept_entries.push(entry);
        }
    }
    // Where two columns claim a field that only one can hold, the later entry wins.
    let mapping = [kept_entries, changed_entries].concat().join(",");
    (!mapping.is_empty()).then_some(mapping)
}

fn was_set_earlier(job: &ImportJob, number: usize) -> bool {
    let mapping = job.options.columns.as_deref().unwrap_or_default();
    let entry_start = format!("{number}=");
    mapping
        .split(',')
        .any(|entry| entry.starts_with(&entry_start))
}

fn input_name(number: usize) -> String {
    format!("column{number}")
}

/// Returns the value that a column's field starts with. It is empty where the user has to choose,
/// so that choosing to ignore the column is a change too.
fn shown_choice(column: &Column) -> &'static str {
    if column.needs_choice {
        ""
    } else {
        column.field.map_or(IGNORE, Field::name)
    }
}

/// A drop-down list for each column. Those that need a choice stand above the fold of the others.
#[component]
pub fn ColumnMapping(job: Arc<ImportJob>) -> impl IntoView {
    let columns = &job.outcome.report.columns;
    let mut undecided = Vec::new();
    let mut decided = Vec::new();
    for (number, column) in (1..).zip(columns) {
        let select = view! { <ColumnSelect number column=column.clone() /> };
        if column.needs_choice {
            undecided.push(select);
        } else {
            decided.push(select);
        }
    }
    let may_settle_error = job.asks_for("columns") && undecided.is_empty();
    let is_open = may_settle_error || columns.len() <= MAX_UNFOLDED_COLUMNS;
    let used = columns.iter().filter_map(|column| column.field).count();
    let usage = t!("import-columns-used", used = used, total = columns.len());

    let questions = (!undecided.is_empty()).then(|| {
        view! {
            <fieldset class="import-fields needs-choice">
                <legend>{t!("import-needs-choice")}</legend>
                {undecided}
            </fieldset>
        }
    });
    let others = (!decided.is_empty()).then(|| {
        view! {
            <details open=is_open>
                <summary>{t!("import-column-heading")}" · "{usage}</summary>
                <div class="import-fields columns">{decided}</div>
            </details>
        }
    });
    view! {
        {questions}
        {others}
    }
}

#[component]
fn ColumnSelect(number: usize, column: Column) -> impl IntoView {
    let label = if column.header.is_empty() {
        t!("import-column", number = number)
    } else {
        column.header.clone()
    };
    let mut fields = Vec::new();
    if column.needs_choice {
        fields.push(Choice::new("", t!("import-choose")));
    }
    fields.push(Choice::new(IGNORE, t!("import-ignore")));
    fields.extend(choices(Field::ALL, Field::name, field_label));
    let value = shown_choice(&column).to_owned();
    view! { <Select name=input_name(number) label choices=fields value hint=column.example /> }
}

fn field_label(field: Field) -> String {
    match field {
        Field::Url => t!("destination"),
        Field::Slug => t!("slug"),
        Field::ShortUrl => t!("field-short-url"),
        Field::CustomUrl => t!("field-custom-url"),
        Field::Aliases => t!("aliases"),
        Field::Domain => t!("domain"),
        Field::Title => t!("title"),
        Field::Tags => t!("tags"),
        Field::Notes => t!("notes"),
        Field::Archived => t!("archived"),
        Field::CreatedAt => t!("created"),
        Field::StartsAt => t!("starts"),
        Field::ExpiresAt => t!("expiry"),
        Field::MaxClicks => t!("max-clicks"),
        Field::Clicks => t!("clicks"),
        Field::Bots => t!("bots"),
        Field::ExternalId => t!("external-id"),
        Field::HasPassword => t!("field-has-password"),
        Field::Banned => t!("field-banned"),
        Field::Closed => t!("field-closed"),
        Field::Enabled => t!("field-enabled"),
        Field::Status => t!("field-status"),
        Field::RedirectStatus => t!("field-redirect-status"),
        Field::ForwardQuery => t!("forward-query"),
        Field::ForwardPath => t!("forward-path"),
        Field::Confirm => t!("confirm"),
        Field::ExpiredUrl => t!("field-expired-url"),
        Field::IosUrl => t!("field-ios-url"),
        Field::AndroidUrl => t!("field-android-url"),
        Field::DesktopUrl => t!("field-desktop-url"),
        Field::CountryUrls => t!("field-country-urls"),
        Field::CardDescription => t!("field-card-description"),
        Field::CardImage => t!("field-card-image"),
        Field::Settings => t!("field-settings"),
    }
}
