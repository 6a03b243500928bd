//! The form fields that say how an uploaded file is read: its sheet, encoding, delimiter and dates,
//! and the domain for its links.

use std::collections::BTreeSet;
use std::sync::Arc;

use duan_core::Result;
use duan_core::model::imports::{DateOrder, Delimiter, ImportJob, ImportOptions};
use leptos::prelude::*;

use super::columns::{ColumnMapping, parse_column_mapping};
use super::form::PreviewFields;
use super::update::parse_update;
use crate::components::{Choice, Select, choices, time_zone_choices};
use crate::web::text::t;
use crate::web::{Fields, viewer};

/// The form offers these encodings, for files whose encoding was detected wrongly.
const ENCODINGS: [&str; 10] = [
    "utf-8",
    "utf-16le",
    "gbk",
    "big5",
    "shift_jis",
    "euc-kr",
    "windows-1250",
    "windows-1251",
    "windows-1252",
    "windows-1254",
];

/// Reads the import options from the posted form. An option that is left empty is detected.
pub fn parse_options(
    job: &ImportJob,
    form: &PreviewFields,
    column_fields: &Fields,
) -> Result<ImportOptions> {
    let delimiter = match &form.delimiter {
        Some(name) => Some(name.parse()?),
        None => None,
    };
    let date_order = match &form.date_order {
        Some(name) => Some(name.parse()?),
        None => None,
    };
    let sheet = form.sheet.clone();
    // Another sheet or delimiter gives other columns, so the mapping is discarded.
    let columns = if sheet == job.options.sheet && delimiter == job.options.delimiter {
        parse_column_mapping(job, column_fields)
    } else {
        None
    };
    Ok(ImportOptions {
        encoding: form.encoding.clone(),
        delimiter,
        date_order,
        time_zone: form.time_zone.clone(),
        domain: form.domain.clone(),
        columns,
        sheet,
        update: parse_update(form),
    })
}

/// The fields for a job's options. Those that are seldom needed are folded away, unless the dry run
/// asks for one of them or the user has set one.
#[component]
pub fn OptionFields(job: Arc<ImportJob>) -> impl IntoView {
    let folded_options = ImportOptions {
        columns: None,
        sheet: None,
        update: false,
        ..job.options.clone()
    };
    let may_settle_error =
        job.outcome.error.is_some() && !job.asks_for("columns") && !job.asks_for("sheet");
    let is_open = may_settle_error || folded_options != ImportOptions::default();
    view! {
        {render_sheet_field(&job)}
        <ColumnMapping job=job.clone() />
        <details open=is_open>
            <summary>{t!("import-reading")}</summary>
            <div class="import-fields">
                {render_format_fields(&job.options)}
                {render_domain_field(&job)}
            </div>
        </details>
    }
}

/// Renders the field that chooses one worksheet or table, or nothing if the file has only one.
fn render_sheet_field(job: &ImportJob) -> Option<AnyView> {
    let report = &job.outcome.report;
    // The chosen sheet stays on offer, even if the dry run stopped before it could list any.
    let names: BTreeSet<&String> = report
        .sheets
        .iter()
        .chain(&report.ignored_sheets)
        .chain(&job.options.sheet)
        .collect();
    if names.len() < 2 && job.options.sheet.is_none() && !job.asks_for("sheet") {
        return None;
    }
    let mut choices = vec![Choice::new("", t!("import-detect"))];
    choices.extend(
        names
            .into_iter()
            .map(|name| Choice::new(name, name.clone())),
    );
    let value = job.options.sheet.clone().unwrap_or_default();
    let field = view! {
        <div class="import-fields">
            <Select name="sheet" label=t!("import-sheet-label") choices value />
        </div>
    };
    Some(field.into_any())
}

/// Renders the fields for the file's encoding, delimiter, date order and time zone.
fn render_format_fields(options: &ImportOptions) -> AnyView {
    let encodings = ENCODINGS.map(|name| Choice::new(name, name.to_owned()));
    let delimiters = choices(Delimiter::ALL, Delimiter::name, delimiter_label);
    let date_orders = choices(DateOrder::ALL, DateOrder::name, date_order_label);
    let delimiter = options.delimiter.map_or("", Delimiter::name);
    let date_order = options.date_order.map_or("", DateOrder::name);
    view! {
        <Select
            name="encoding"
            label=t!("import-encoding-label")
            choices=with_detect_choice(encodings.into())
            value=options.encoding.clone().unwrap_or_default()
        />
        <Select
            name="delimiter"
            label=t!("import-delimiter-label")
            choices=with_detect_choice(delimiters)
            value=delimiter.to_owned()
        />
        <Select
            name="date_order"
            label=t!("import-order-label")
            choices=with_detect_choice(date_orders)
            value=date_order.to_owned()
        />
        <Select
            name="time_zone"
            label=t!("time-zone")
            choices=with_detect_choice(time_zone_choices())
            value=options.time_zone.clone().unwrap_or_default()
            hint=t!("import-zone-hint")
        />
    }
    .into_any()
}

/// Puts an empty choice first, which leaves the option for the importer to detect.
fn with_detect_choice(mut choices: Vec<Choice>) -> Vec<Choice> {
    choices.insert(0, Choice::new("", t!("import-detect")));
    choices
}

/// Renders the field that chooses a domain for the links whose own is not on this server, or
/// nothing if there is nothing to choose.
fn render_domain_field(job: &ImportJob) -> Option<AnyView> {
    // The dry run refuses to merge the links of several hosts unless a domain is chosen. The empty
    // value means "not chosen", so after that refusal the default domain's value is its host.
    let default_needs_explicit_value = job.options.domain.is_some() || job.asks_for("domain");

    let site = viewer().duan.site();
    let mut choices: Vec<Choice> = Vec::new();
    for domain in site.domains_open_to(job.workspace) {
        let host = if default_needs_explicit_value {
            domain.host.clone()
        } else {
            domain.host_unless_default().unwrap_or_default()
        };
        choices.push(Choice::new(&host, domain.url.display_prefix()));
    }
    if choices.iter().all(|choice| choice.value.is_empty()) {
        return None;
    }
    let value = job.options.domain.clone().unwrap_or_default();
    let hint = t!("import-domain-hint");
    Some(view! { <Select name="domain" label=t!("domain") choices value hint /> }.into_any())
}

fn delimiter_label(delimiter: Delimiter) -> String {
    match delimiter {
        Delimiter::Comma => t!("import-comma"),
        Delimiter::Semicolon => t!("import-semicolon"),
        Delimiter::Tab => t!("import-tab"),
        Delimiter::None => t!("none"),
    }
}

fn date_order_label(order: DateOrder) -> String {
    match order {
        DateOrder::DayFirst => t!("import-day-first"),
        DateOrder::MonthFirst => t!("import-month-first"),
    }
}
