//! Importing links from another link shortener's export, or from a user's own spreadsheet.
//!
//! The file is never held in memory as a whole. It is read in up to three passes: a survey that
//! finds what would stop the import, then one for its links, and last one for its log of clicks.

mod advice;
mod cells;
mod conversion;
mod date_order;
mod dates;
mod doubts;
mod failed_rows;
mod fields;
mod history;
mod hosts;
pub mod jobs;
mod numbers;
mod questions;
mod report;
mod routing;
mod settings_cells;
mod slugs;
mod spool;
mod survey;

pub use advice::{OptionSyntax, with_advice};
pub use spool::{MAX_UPLOAD_MEBIBYTES, spool};

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use tokio::runtime::Handle;
use tokio::sync::mpsc;

use self::conversion::Converter;
use self::date_order::DateOrderEvidence;
use self::failed_rows::FailedRowsTable;
use self::report::Reporter;
use self::survey::Survey;
use crate::clicks::compaction;
use crate::i18n::Language;
use crate::links::{Importer, RowResult};
use crate::model::accounts::Actor;
use crate::model::imports::{Field, ImportOptions, ImportReport, RowReport, Source};
use crate::tables::{self, Item, Record};
use crate::{Duan, Error, Result, message};

/// A batch is stored once it has this many rows.
const MAX_BATCH_ROWS: usize = 4096;
/// An update edits its links one by one, and other writers wait meanwhile, so it has fewer.
const MAX_UPDATE_BATCH_ROWS: usize = 256;
/// A batch is also stored once its text has this many bytes.
const MAX_BATCH_BYTES: usize = 4 << 20;

/// The state that a running import shares with whoever watches it.
#[derive(Default)]
pub struct Progress {
    /// How many rows, of links and of the click log, have been processed.
    pub done: AtomicI64,
    /// How many rows there are to process. It is 0 until the file has been read once.
    pub total: AtomicI64,
    /// The watcher sets this to stop the import before its next batch.
    pub is_cancelled: AtomicBool,
}

/// One import, or dry run, of one file into the actor's workspace.
pub struct Import {
    pub duan: Arc<Duan>,
    pub actor: Actor,
    pub file: Arc<File>,
    pub options: ImportOptions,
    /// The user's time zone, which applies to their own spreadsheet unless the options name one.
    /// Other link shorteners export in UTC.
    pub user_time_zone: Option<String>,
    /// Whether to produce the report without storing anything.
    pub is_dry_run: bool,
    /// The language of the report.
    pub language: Language,
    pub progress: Arc<Progress>,
    /// Receives the outcome of every row, a batch at a time. The import waits while it is full.
    pub rows: Option<mpsc::Sender<Vec<RowReport>>>,
}

/// An import that has ended, whether it completed or failed.
pub struct FinishedImport {
    /// The report tells how far the import came, even if it failed.
    pub report: ImportReport,
    /// The error that stopped the import, if any.
    pub result: Result<()>,
}

impl Import {
    /// Runs the import. Once started, it goes on even if this future is dropped.
    pub async fn run(self) -> FinishedImport {
        let runtime = Handle::current();
        let permit = self.duan.limits.imports.clone().acquire_owned().await;
        // The import has a thread of its own, so that redirects never wait for it.
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let mut report = ImportReport::default();
            let result = self.run_blocking(&runtime, &mut report);
            FinishedImport { report, result }
        });
        task.await.unwrap_or_else(|panic| FinishedImport {
            report: ImportReport::default(),
            result: Err(Error::internal(panic)),
        })
    }

    fn run_blocking(&self, runtime: &Handle, report: &mut ImportReport) -> Result<()> {
        self.actor.check_editor()?;
        let survey = self.survey(report)?;
        survey.columns.conclude(report, self.options.update)?;
        let options = self.complete_options(survey.date_order, report)?;
        let converter = runtime.block_on(Converter::new(&self.duan, self.actor, &options))?;
        report.other_hosts = survey.hosts.others(&converter.site);
        if options.domain.is_none() {
            survey.hosts.check_not_merged(&converter.site)?;
        }

        let mut total_rows = report.rows;
        if self.imports_click_log(report) {
            total_rows += report.log_rows;
        }
        self.progress.total.store(total_rows, Ordering::Relaxed);

        let importer = runtime.block_on(Importer::new(
            &self.duan,
            self.actor,
            self.is_dry_run,
            options.update,
            survey.slugless_rows,
        ))?;
        let failed_slugs = self.import_links(runtime, &options, &converter, importer, report)?;
        if self.imports_click_log(report) {
            self.import_click_log(runtime, &options, &converter, &failed_slugs, report)?;
        }
        Ok(())
    }

    /// Makes the first pass, which counts the rows and notes the kind of file in the report.
    fn survey(&self, report: &mut ImportReport) -> Result<Survey> {
        let mut survey = Survey::default();
        tables::read_items(&self.file, &self.options, report, &mut |item| {
            survey.observe(&item);
            self.check_not_cancelled()
        })?;
        report.rows = survey.link_rows;
        report.log_rows = survey.log_rows;
        Ok(survey)
    }

    /// Returns the user's options, with what the survey detected filled in.
    fn complete_options(
        &self,
        evidence: DateOrderEvidence,
        report: &ImportReport,
    ) -> Result<ImportOptions> {
        let mut options = self.options.clone();
        if options.date_order.is_none() {
            options.date_order = Some(evidence.decide(report.source)?);
        }
        options.encoding.clone_from(&report.encoding);
        if options.time_zone.is_none() && report.source == Source::Sheet {
            options.time_zone.clone_from(&self.user_time_zone);
        }
        Ok(options)
    }

    fn imports_click_log(&self, report: &ImportReport) -> bool {
        report.log_rows > 0 && !self.is_dry_run
    }

    /// Makes the second pass, which stores the links. If a click log will be imported, it returns
    /// the slugs of the rows that failed, so that their clicks can be skipped.
    fn import_links(
        &self,
        runtime: &Handle,
        options: &ImportOptions,
        converter: &Converter<'_>,
        mut importer: Importer<'_>,
        report: &mut ImportReport,
    ) -> Result<HashSet<String>> {
        let imports_click_log = self.imports_click_log(report);
        let failed_rows = FailedRowsTable::new(report);
        let mut failed_slugs = HashSet::new();
        let is_line_of_links = |item: &Item| !matches!(item, Item::Click(_));
        self.for_each_batch(options, is_line_of_links, |items| {
            let records = items.iter().filter_map(Item::as_link).collect();
            let results = runtime.block_on(store_links(converter, &mut importer, records))?;
            let mut results = results.into_iter();
            let mut reporter = Reporter {
                duan: &self.duan,
                language: self.language,
                updates: options.update,
                converter,
                failed_rows: &failed_rows,
                report,
                rows: self.rows.is_some().then(Vec::new),
            };
            for item in &items {
                if let Item::Skipped(line) = item {
                    reporter.add_skipped(line);
                } else if let Item::Link(record) = item
                    && let Some(result) = results.next()
                {
                    if imports_click_log && result.outcome.is_err() {
                        failed_slugs.insert(record.get(Field::Slug).to_owned());
                    }
                    reporter.add_link(record, result);
                }
            }
            if let (Some(sender), Some(rows)) = (&self.rows, reporter.rows) {
                sender.blocking_send(rows).map_err(|_| interrupted())?;
            }
            Ok(())
        })?;
        Ok(failed_slugs)
    }

    /// Makes the third pass, which stores the click log as click history.
    fn import_click_log(
        &self,
        runtime: &Handle,
        options: &ImportOptions,
        converter: &Converter<'_>,
        failed_slugs: &HashSet<String>,
        report: &mut ImportReport,
    ) -> Result<()> {
        let is_click = |item: &Item| matches!(item, Item::Click(_));
        self.for_each_batch(options, is_click, |items| {
            let mut clicks: Vec<_> = items.into_iter().filter_map(Item::into_click).collect();
            clicks.retain(|click| !failed_slugs.contains(&click.slug));
            let storing = history::store_clicks(&self.duan, self.actor, converter, &clicks);
            report.clicks += runtime.block_on(storing)?;
            Ok(())
        })?;
        // A command has no background jobs. The clicks are counted whether or not this works.
        if report.clicks > 0
            && let Err(error) = runtime.block_on(compaction::catch_up(&self.duan))
        {
            tracing::warn!(%error, "the imported clicks will be compacted later");
        }
        Ok(())
    }

    /// Reads the whole file, and passes the items that are wanted to `store_batch`, in batches. It
    /// updates the progress after each batch.
    fn for_each_batch(
        &self,
        options: &ImportOptions,
        is_wanted: fn(&Item) -> bool,
        mut store_batch: impl FnMut(Vec<Item>) -> Result<()>,
    ) -> Result<()> {
        let mut flush = |batch: Vec<Item>| -> Result<()> {
            let row_count = batch
                .iter()
                .filter(|item| !matches!(item, Item::Skipped(_)))
                .count();
            self.check_not_cancelled()?;
            store_batch(batch)?;
            self.progress
                .done
                .fetch_add(row_count as i64, Ordering::Relaxed);
            Ok(())
        };
        let max_rows = if options.update {
            MAX_UPDATE_BATCH_ROWS
        } else {
            MAX_BATCH_ROWS
        };
        let mut batch = Vec::new();
        let mut batch_bytes = 0;
        // The survey has already put what the reader detects into the real report.
        let mut unused_report = ImportReport::default();
        tables::read_items(&self.file, options, &mut unused_report, &mut |item| {
            if !is_wanted(&item) {
                return Ok(());
            }
            batch_bytes += item.size_in_bytes();
            batch.push(item);
            if batch.len() >= max_rows || batch_bytes >= MAX_BATCH_BYTES {
                batch_bytes = 0;
                flush(std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        if !batch.is_empty() {
            flush(batch)?;
        }
        Ok(())
    }

    /// Fails if the import was cancelled or the server is shutting down.
    fn check_not_cancelled(&self) -> Result<()> {
        if self.progress.is_cancelled.load(Ordering::Relaxed) || self.duan.stopping.is_cancelled() {
            return Err(interrupted());
        }
        Ok(())
    }
}

fn interrupted() -> Error {
    Error::conflict(message!("import-interrupted"))
}

/// Converts and stores one batch of rows, and returns a result for each.
async fn store_links(
    converter: &Converter<'_>,
    importer: &mut Importer<'_>,
    records: Vec<&Record>,
) -> Result<Vec<RowResult>> {
    let mut links = Vec::new();
    // Each row's entry is its result if it fails here, and `None` if it goes on to be stored.
    let mut failures = Vec::new();
    for record in records {
        match converter.convert(record).await {
            Ok(link) => {
                links.push(link);
                failures.push(None);
            }
            Err(error) => failures.push(Some(RowResult::new(Err(error)))),
        }
    }
    let mut stored = importer.import_batch(&links).await?.into_iter();
    let results = failures
        .into_iter()
        .filter_map(|failure| failure.or_else(|| stored.next()));
    Ok(results.collect())
}
