//! Turning the rows of a CSV file or a workbook into link records.
//!
//! The first rows are buffered until the header has been found and each column has its field.
//! Later rows are passed on as they arrive.

use super::columns::{Layout, normalize_name};
use super::header::{self, HEADERLESS_FIELDS, ROWS_SEARCHED, Row};
use super::{Item, OnItem, Record, spreadsheet, too_large, unreadable};
use crate::model::imports::{Column, Field, ImportOptions, ImportReport, Source};
use crate::model::text::line;
use crate::{Error, Result, message};

/// A table with a row that is wider than this is refused.
pub const MAX_COLUMNS: usize = 200;

/// Receives a table's rows one at a time, and passes a record for each link to a callback.
pub struct Table<'a> {
    options: &'a ImportOptions,
    report: &'a mut ImportReport,
    on_item: OnItem<'a>,
    /// The first rows, which wait here until the columns have been detected.
    buffered_rows: Vec<Row>,
    /// The field of each column, or `None` until the columns have been detected.
    fields: Option<Vec<Option<Field>>>,
    /// The header's cells. This is empty if the table has no header.
    header: Vec<String>,
}

impl<'a> Table<'a> {
    /// Starts an empty table. The source and columns that it detects go into `report`.
    pub fn new(
        options: &'a ImportOptions,
        report: &'a mut ImportReport,
        on_item: OnItem<'a>,
    ) -> Self {
        Self {
            options,
            report,
            on_item,
            buffered_rows: Vec::new(),
            fields: None,
            header: Vec::new(),
        }
    }

    /// Adds the row that has this number in the file. Empty rows are skipped.
    pub fn push(&mut self, number: i64, mut cells: Vec<String>) -> Result<()> {
        while cells.last().is_some_and(|last| last.trim().is_empty()) {
            cells.pop();
        }
        if cells.is_empty() {
            return Ok(());
        }
        if cells.len() > MAX_COLUMNS {
            let reason = message!("import-columns", row = number, limit = MAX_COLUMNS);
            return Err(too_large(reason));
        }
        let row = Row { number, cells };
        if self.fields.is_some() {
            return self.emit(row);
        }
        self.buffered_rows.push(row);
        if self.buffered_rows.len() >= ROWS_SEARCHED {
            self.flush_buffered_rows()?;
        }
        Ok(())
    }

    /// Ends the table, and passes on the rows of one so short that they are all still buffered.
    pub fn finish(mut self) -> Result<()> {
        if self.fields.is_none() {
            self.flush_buffered_rows()?;
        }
        Ok(())
    }

    /// Detects the header and the columns from the buffered rows, and passes on their links.
    fn flush_buffered_rows(&mut self) -> Result<()> {
        let body = self.split_off_header()?;
        self.fields = Some(self.detect_fields(&body)?);
        for row in body {
            self.emit(row)?;
        }
        Ok(())
    }

    /// Empties the buffer, stores the header if there is one, and returns the rows beneath it.
    /// Rows above the header, or above the first link if there is no header, are dropped.
    fn split_off_header(&mut self) -> Result<Vec<Row>> {
        let mut rows = std::mem::take(&mut self.buffered_rows);
        if let Some(header_index) = header::find_header(&rows) {
            self.header = std::mem::take(&mut rows[header_index].cells);
            return Ok(rows.split_off(header_index + 1));
        }
        match header::find_first_link(&rows) {
            Some(first_link) => Ok(rows.split_off(first_link)),
            None => Err(unreadable(message!("import-no-links"))),
        }
    }

    /// Decides each column's field from the header, the first link and the user's options.
    fn detect_fields(&mut self, body: &[Row]) -> Result<Vec<Option<Field>>> {
        let mut layout = Layout::recognize(&self.header);
        let mut width = self.header.len();
        if self.header.is_empty() {
            width = body.iter().map(|row| row.cells.len()).max().unwrap_or(0);
            let field_count = width.max(HEADERLESS_FIELDS.len());
            layout.fields.resize(field_count, None);
        }
        if let Some(first_link) = header::find_first_link(body) {
            header::infer_url_column(&mut layout, &self.header, &body[first_link].cells);
        }

        // The report lists the columns even after an error, so that the user can assign them.
        let overridden = self.apply_column_overrides(&mut layout.fields);
        self.report.source = layout.source;
        self.report.columns = (0..width)
            .map(|index| self.describe_column(index, layout.fields[index], body))
            .collect();
        overridden?;

        if !layout.fields.contains(&Some(Field::Url)) {
            return Err(Error::invalid("columns", message!("import-no-url-column")));
        }
        Ok(layout.fields)
    }

    /// Applies the option `columns`, such as `Website=url,3=slug,Notes=ignore`, which takes
    /// precedence over what was detected.
    fn apply_column_overrides(&self, fields: &mut [Option<Field>]) -> Result<()> {
        let Some(overrides) = &self.options.columns else {
            return Ok(());
        };
        for entry in overrides.split(',') {
            let (column, field_name) = entry.rsplit_once('=').unwrap_or((entry, ""));
            let field = match field_name.trim() {
                "ignore" => None,
                name => Some(name.parse::<Field>()?),
            };
            let index = self.find_column(column, fields.len())?;
            // Only one column can hold a field.
            for other in fields.iter_mut() {
                if *other == field {
                    *other = None;
                }
            }
            fields[index] = field;
        }
        Ok(())
    }

    /// Returns the index of a column that the user gave by its number, from 1, or by its header.
    fn find_column(&self, column: &str, column_count: usize) -> Result<usize> {
        if let Ok(number) = column.trim().parse::<usize>()
            && (1..=column_count).contains(&number)
        {
            return Ok(number - 1);
        }
        let wanted = normalize_name(column);
        self.header
            .iter()
            .position(|name| normalize_name(name) == wanted)
            .ok_or_else(|| {
                let reason = message!("import-no-such-column", column = line::excerpt(column));
                Error::invalid("columns", reason)
            })
    }

    /// Describes a column for the report, with its first non-empty cell as the example.
    fn describe_column(&self, index: usize, field: Option<Field>, body: &[Row]) -> Column {
        let name = self.header.get(index).map_or("", |name| name.trim());
        let example = body
            .iter()
            .filter_map(|row| row.cells.get(index))
            .find(|cell| !cell.trim().is_empty());
        Column {
            header: line::excerpt(name),
            field,
            example: example.map(|cell| line::excerpt(cell)).unwrap_or_default(),
        }
    }

    /// Passes a row to the callback as a link record.
    fn emit(&mut self, row: Row) -> Result<()> {
        // Several exports that were pasted beneath each other repeat the header.
        if row.cells == self.header {
            return Ok(());
        }
        let fields = self.fields.as_deref().unwrap_or_default();
        let source = self.report.source;
        let has_extra_cells = row.cells.len() > fields.len();
        let values = row.cells.into_iter().map(|cell| unescape(cell, source));
        let mut record = Record::new(row.number, source, fields, values);
        if has_extra_cells {
            record.error = Some(message!("import-extra-cells"));
        }
        (self.on_item)(Item::Link(record))
    }
}

/// Removes the apostrophes with which Duan and Dub keep exported cells from running as formulas.
fn unescape(cell: String, source: Source) -> String {
    if matches!(source, Source::Duan | Source::Dub) && cell.contains('\'') {
        spreadsheet::unescape_formulas(cell.trim())
    } else {
        cell
    }
}
