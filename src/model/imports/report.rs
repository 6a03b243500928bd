//! The report of what an import found in its file and what it stored.
//!
//! The doc comments on these types are published in the OpenAPI document.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Field, Source};

// The result of an import or a dry run. `rows` counts the links in the file, and `log_rows` the
// entries of its click log, which only a YOURLS dump has.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = ImportReport)]
pub struct ImportReport {
    /// Links that are new.
    pub created: i64,
    /// Links that `update` changed.
    pub updated: i64,
    /// Without `update`, the rows that differ from their link here, and would change it.
    pub updatable: i64,
    /// Links that were here already. They may have gained clicks or aliases.
    pub unchanged: i64,
    /// The first 10,000 rows that failed.
    pub failed: Vec<Remark>,
    pub failed_count: i64,
    /// What was changed, left out or kept against the rules, in rows that went in. The first 10,000.
    pub notes: Vec<Remark>,
    /// Entries of a log that became history.
    pub clicks: i64,
    /// Of links in the file.
    pub rows: i64,
    pub log_rows: i64,
    pub source: Source,
    /// `null` for a workbook.
    pub encoding: Option<String>,
    /// The columns of a table, or the keys of JSON. The option `columns` counts them in this order.
    pub columns: Vec<Column>,
    /// The columns, keys and settings that are not carried over.
    pub ignored_columns: Vec<String>,
    /// The worksheets, or tables of a database, whose links were read.
    pub sheets: Vec<String>,
    /// Those that were not read: they hold no links, are hidden, or `sheet` names another.
    pub ignored_sheets: Vec<String>,
    /// Hosts of short links that are not this server's. Their slugs go to the import's domain.
    pub other_hosts: Vec<String>,
    /// `null` unless the file says that it is only a part of a longer list.
    #[schema(required)]
    pub incomplete: Option<Incomplete>,
    /// The first links that did not fail, as they were read.
    pub samples: Vec<Sample>,
}

// How much of a longer list a file holds.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct Incomplete {
    /// Links in the file.
    pub has: i64,
    /// Links in the whole list, or `null` if the file says only that more follow.
    #[schema(required)]
    pub of: Option<i64>,
}

// An error or a note about one row of the file.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Remark {
    /// The line of a text file, the row of a sheet, or a link's place in JSON or a dump, from 1.
    pub row: i64,
    /// Only for a workbook with links on several sheets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub sheet: Option<String>,
    pub reason: String,
}

// One column of the file, with the field that it is imported into and its first value.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Column {
    /// Empty where the table has none.
    pub header: String,
    /// `null` if it is ignored.
    pub field: Option<Field>,
    pub example: String,
    // Whether the import has stopped until the user says what the column holds. Only the dashboard
    // gets the report of such an import.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schema(ignore)]
    pub needs_choice: bool,
}

// One link as it was read, so that the user can check that the file was understood.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Sample {
    /// `null` where a code is to be generated.
    pub short_url: Option<String>,
    pub url: String,
    pub title: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: jiff::Timestamp,
    pub clicks: i64,
}
