//! `duan import`, which imports links from another shortener's export or from a spreadsheet.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use duan_core::i18n::Language;
use duan_core::model::imports::{
    DateOrder, Delimiter, ImportOptions, ImportReport, Remark, RowOutcome, RowReport,
};
use duan_core::store::OpenMode;
use duan_core::transfer::import::{FinishedImport, Import, OptionSyntax, with_advice};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc;

use super::accounts::find_actor;
use crate::settings::Settings;

/// How often the progress bar is updated.
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(super) struct ImportCommand {
    /// CSV, xlsx, JSON, an SQL dump or a list of redirects, also in gzip
    file: PathBuf,
    /// The user who will own the links
    #[arg(long, value_name = "EMAIL")]
    owner: String,
    /// A shared workspace of theirs to put them in
    #[arg(long, value_name = "ID")]
    workspace: Option<String>,
    /// Report what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Let each row change the link that has its slug, in the columns that the file has
    #[arg(long)]
    update: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Such as utf-8, gbk or windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What separates cells [default: detected]
    #[arg(long, value_name = "comma|semicolon|tab|none")]
    delimiter: Option<Delimiter>,
    /// How to read dates such as 01/02/2030 [default: detected]
    #[arg(long, value_name = "day-first|month-first")]
    date_order: Option<DateOrder>,
    /// The zone of times that name none [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// For links whose own domain is not one of this server's [default: the default domain]
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
    /// What columns hold, by header or number, such as Website=url,3=slug,Notes=ignore
    #[arg(long, value_name = "LIST")]
    columns: Option<String>,
    /// The worksheet, or table of a dump, to read [default: every sheet that holds links]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl ImportCommand {
    /// Imports the file and prints the report. The command fails if any row has failed.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        let path = self.file;
        let file =
            open_seekable(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let options = ImportOptions {
            encoding: self.encoding,
            delimiter: self.delimiter,
            date_order: self.date_order,
            time_zone: self.time_zone,
            domain: self.domain,
            columns: self.columns,
            sheet: self.sheet,
            update: self.update,
        };
        super::with_database(settings, OpenMode::AsItIs, async |duan| {
            let actor = find_actor(duan, &self.owner, self.workspace).await?;
            let (rows, changed_rows) = mpsc::channel(1);
            let printing = tokio::spawn(print_changes(changed_rows));
            let import = Import {
                duan: duan.clone(),
                actor,
                file: file.into(),
                options,
                user_time_zone: None,
                is_dry_run: self.dry_run,
                language: Language::ENGLISH,
                progress: Arc::default(),
                rows: (self.update && !self.json).then_some(rows),
            };
            let report = run_with_progress_bar(import)
                .await
                .with_context(|| format!("cannot import {}", path.display()))?;
            printing.await?;
            if self.json {
                writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)?;
            } else {
                print_details(&report);
                print_totals(&report, self.dry_run, self.update)?;
            }
            print_warnings(&report);
            ensure!(
                report.failed_count == 0,
                "{} of {} rows failed",
                report.failed_count,
                report.rows
            );
            Ok(())
        })
        .await
    }
}

/// Opens the file to import. The importer reads it several times, which a pipe does not allow, so
/// anything but a regular file is first copied to a temporary one.
fn open_seekable(path: &Path) -> Result<File> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut file, &mut copy)?;
    Ok(copy)
}

/// Runs the import to its end, and shows its progress on standard error meanwhile.
async fn run_with_progress_bar(import: Import) -> Result<ImportReport> {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} rows, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let progress = import.progress.clone();
    let given_columns = import.options.columns.clone();
    let mut running = pin!(import.run());
    let FinishedImport { report, result } = loop {
        if let Ok(finished) = tokio::time::timeout(REDRAW_INTERVAL, &mut running).await {
            break finished;
        }
        bar.set_length(progress.total.load(Ordering::Relaxed).max(1) as u64);
        bar.set_position(progress.done.load(Ordering::Relaxed) as u64);
    };
    bar.finish_and_clear();
    if result.is_err() && report.created + report.updated > 0 {
        eprintln!(
            "{} links went in. Running this again adds the rest.",
            report.created + report.updated
        );
    }
    result.map_err(|error| with_advice(error, OptionSyntax::Flag, given_columns.as_deref()))?;
    Ok(report)
}

/// Prints old beside new for each row that updates a link, to standard error.
async fn print_changes(mut batches: mpsc::Receiver<Vec<RowReport>>) {
    while let Some(rows) = batches.recv().await {
        for row in rows.iter().filter(|row| row.outcome == RowOutcome::Updated) {
            let link = row.short_url.as_deref().unwrap_or_default();
            for change in &row.changes {
                eprintln!("{link}: {} {} -> {}", change.field, change.from, change.to);
            }
        }
    }
}

/// Prints how the file was read, and which rows have notes or have failed, to standard error.
fn print_details(report: &ImportReport) {
    // Only an xlsx workbook has no text encoding.
    let encoding = report.encoding.as_deref().unwrap_or("xlsx");
    eprintln!("Source: {} ({encoding})", report.source.name());
    for (number, column) in (1..).zip(&report.columns) {
        let field = column.field.map_or("ignored", |field| field.name());
        eprintln!("Column {number} {:?}: {field}", column.header);
    }
    print_list("Ignored", &report.ignored_columns);
    print_list("Sheets or tables read", &report.sheets);
    print_list("Sheets or tables not read", &report.ignored_sheets);
    print_list(
        "Hosts that are not this server's, whose slugs are kept",
        &report.other_hosts,
    );
    for note in &report.notes {
        eprintln!("{}: {}", describe_place(note), note.reason);
    }
    for failure in &report.failed {
        eprintln!("{} failed: {}", describe_place(failure), failure.reason);
    }
}

fn print_list(label: &str, names: &[String]) {
    if !names.is_empty() {
        eprintln!("{label}: {}", names.join(", "));
    }
}

fn describe_place(remark: &Remark) -> String {
    match &remark.sheet {
        Some(sheet) => format!("Row {} of {sheet:?}", remark.row),
        None => format!("Row {}", remark.row),
    }
}

/// Prints what the user may still have to do, to standard error.
fn print_warnings(report: &ImportReport) {
    if let Some(incomplete) = report.incomplete {
        let whole = incomplete
            .of
            .map_or("more".to_owned(), |count| count.to_string());
        eprintln!(
            "The file is only a part of its list: it has {} of {whole} links. \
             Import the other pages too.",
            incomplete.has
        );
    }
    if report.updatable > 0 {
        eprintln!(
            "Rows that differ from their links here: {}. Add --update to change those links.",
            report.updatable
        );
    }
}

/// Prints how many links and clicks were imported to standard output.
fn print_totals(report: &ImportReport, is_dry_run: bool, is_update: bool) -> Result<()> {
    let updated = if is_update {
        format!("{} updated, ", report.updated)
    } else {
        String::new()
    };
    writeln!(
        io::stdout(),
        "{} created, {updated}{} unchanged, {} failed",
        report.created,
        report.unchanged,
        report.failed_count
    )?;
    if is_dry_run {
        if report.log_rows > 0 {
            writeln!(
                io::stdout(),
                "{} logged clicks in the file",
                report.log_rows
            )?;
        }
        eprintln!("This was a dry run: nothing was stored.");
    } else if report.log_rows > 0 {
        writeln!(
            io::stdout(),
            "{} of {} logged clicks added to the history",
            report.clicks,
            report.log_rows
        )?;
    }
    Ok(())
}
