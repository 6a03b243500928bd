//! Reading an imported file as an Excel workbook (xlsx), one cell at a time.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::table::{MAX_COLUMNS, Table};
use super::text::{decompressed_limit, decompressed_too_large};
use super::{OnItem, from_io_error, unreadable};
use crate::model::imports::{ImportOptions, ImportReport};
use crate::{Error, Result, message};

/// The limit for all entries of the workbook's zip archive together.
const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;
/// The limit for the entries that the parser holds in memory, above all the shared strings.
const MAX_IN_MEMORY_BYTES: u64 = 256 << 20;

/// Passes each link to `on_item`. Only the first visible sheet that has any content is read.
pub fn read(
    file: &File,
    options: &ImportOptions,
    report: &mut ImportReport,
    on_item: OnItem,
) -> Result<()> {
    check_decompressed_size(file)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(not_xlsx)?;
    let mut table = Table::new(options, report, on_item);
    let visible_sheets: Vec<String> = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    for sheet in visible_sheets {
        let has_content = read_sheet(&mut workbook, &sheet, &mut table)?;
        if has_content {
            break;
        }
    }
    table.finish()
}

/// Adds a sheet's rows to the table. Returns false if the sheet is empty or is not a worksheet.
fn read_sheet(
    workbook: &mut Xlsx<BufReader<&File>>,
    name: &str,
    table: &mut Table,
) -> Result<bool> {
    let Ok(mut reader) = workbook.worksheet_cells_reader(name) else {
        return Ok(false);
    };
    let mut current_row = None;
    let mut cells = Vec::new();
    while let Some(cell) = reader.next_cell().map_err(not_xlsx)? {
        let text = cell_to_text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        let (row_index, column_index) = cell.get_position();
        let row = i64::from(row_index) + 1;
        if let Some(previous_row) = current_row
            && previous_row != row
        {
            table.push(previous_row, std::mem::take(&mut cells))?;
        }
        current_row = Some(row);

        // One column beyond the limit is enough for the table to refuse the row.
        let column_index = (column_index as usize).min(MAX_COLUMNS);
        if cells.len() <= column_index {
            cells.resize(column_index + 1, String::new());
        }
        cells[column_index] = text;
    }
    let Some(last_row) = current_row else {
        return Ok(false);
    };
    table.push(last_row, cells)?;
    Ok(true)
}

/// Refuses a workbook that would decompress to too much, before the parser sees it.
fn check_decompressed_size(file: &File) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(not_xlsx)?;
    let limit = decompressed_limit(file)?.min(MAX_DECOMPRESSED_BYTES);
    let mut total_bytes: u64 = 0;
    let mut in_memory_bytes = 0;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(not_xlsx)?;
        let declared_size = entry.size();
        total_bytes = total_bytes.saturating_add(declared_size);
        if total_bytes > limit {
            return Err(decompressed_too_large(limit));
        }
        if is_held_in_memory(entry.name_raw()) {
            in_memory_bytes += declared_size;
        }
        if in_memory_bytes > MAX_IN_MEMORY_BYTES {
            return Err(decompressed_too_large(MAX_IN_MEMORY_BYTES));
        }
        // The declared size may be a lie, so each entry is decompressed once only to measure it.
        let mut content = entry.by_ref().take(declared_size + 1);
        let actual_size = io::copy(&mut content, &mut io::sink()).map_err(from_io_error)?;
        if actual_size > declared_size {
            return Err(decompressed_too_large(limit));
        }
    }
    Ok(())
}

/// Returns whether the parser may load this entry whole. It streams sheets and ignores images.
fn is_held_in_memory(entry_name: &[u8]) -> bool {
    !entry_name.starts_with(b"xl/worksheets/") && !entry_name.starts_with(b"xl/media/")
}

fn not_xlsx(cause: impl std::fmt::Display) -> Error {
    unreadable(message!("import-not-xlsx", cause = cause.to_string()))
}

fn cell_to_text(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
