//! Importing links from another link shortener's export, or from a user's own spreadsheet.
//!
//! The file is never held in memory as a whole. It is read in up to three passes: a survey that
//! finds what would stop the import, then one for its links, and last one for its log of clicks.

mod cells;
mod conversion;
mod date_order;
mod dates;
mod history;
mod hosts;
pub mod jobs;
mod numbers;
mod report;
mod slugs;
mod spool;

pub use spool::{MAX_UPLOAD_MEBIBYTES, spool};

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use tokio::runtime::Handle;

use self::conversion::Converter;
use self::date_order::DateOrderEvidence;
use self::hosts::ExportedHosts;
use crate::i18n::Language;
use crate::links::{self, DryRun};
use crate::model::accounts::Actor;
use crate::model::imports::{Field, ImportOptions, ImportReport, Source};
use crate::tables::{self, Item, LoggedClick, Record};
use crate::{Duan, Error, Result, message};

/// A batch is stored once it has this many rows.
const MAX_BATCH_ROWS: usize = 4096;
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
}

/// An import that has ended, whether it completed or failed.
pub struct FinishedImport {
    /// The report tells how far the import came, even if it failed.
    pub report: ImportReport,
    /// The error that stopped the import, if any.
    pub result: Result<()>,
}

/// What the first pass learns from looking at all rows together.
#[derive(Default)]
struct Survey {
    date_order: DateOrderEvidence,
    hosts: ExportedHosts,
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
            report.failed.sort_by_key(|failure| failure.row);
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
        let options = self.complete_options(survey.date_order, report)?;
        let converter = Converter::new(&self.duan, self.actor, &options)?;
        if options.domain.is_none() {
            survey.hosts.check_not_merged(&converter.site)?;
        }

        let mut total_rows = report.rows;
        if self.imports_click_log(report) {
            total_rows += report.log_rows;
        }
        self.progress.total.store(total_rows, Ordering::Relaxed);

        let failed_slugs = self.import_links(runtime, &options, &converter, report)?;
        if self.imports_click_log(report) {
            self.import_click_log(runtime, &options, &converter, &failed_slugs, report)?;
        }
        Ok(())
    }

    /// Makes the first pass, which counts the rows and notes the kind of file in the report.
    fn survey(&self, report: &mut ImportReport) -> Result<Survey> {
        let mut survey = Survey::default();
        let mut link_rows = 0;
        let mut log_rows = 0;
        tables::read_items(&self.file, &self.options, report, &mut |item| {
            match item {
                Item::Link(record) => {
                    link_rows += 1;
                    survey.hosts.observe(&record);
                    for field in Field::TIMES {
                        survey.date_order.observe(record.row, record.get(field));
                    }
                }
                Item::Click(_) => log_rows += 1,
            }
            self.check_not_cancelled()
        })?;
        report.rows = link_rows;
        report.log_rows = log_rows;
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
        report: &mut ImportReport,
    ) -> Result<HashSet<String>> {
        let mut dry_run = self.is_dry_run.then(DryRun::default);
        let mut failed_slugs = HashSet::new();
        self.for_each_batch(options, Item::into_link, Record::size_in_bytes, |records| {
            let storing = self.store_links(converter, records, dry_run.as_mut(), report);
            let failed_in_batch = runtime.block_on(storing)?;
            if self.imports_click_log(report) {
                failed_slugs.extend(failed_in_batch);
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
        let store_batch = |mut clicks: Vec<LoggedClick>| {
            clicks.retain(|click| !failed_slugs.contains(&click.slug));
            let storing = history::store_clicks(&self.duan, self.actor, converter, &clicks);
            report.clicks += runtime.block_on(storing)?;
            Ok(())
        };
        self.for_each_batch(
            options,
            Item::into_click,
            LoggedClick::size_in_bytes,
            store_batch,
        )
    }

    /// Reads the whole file, and passes the items that `select` picks to `store_batch`, in
    /// batches. It updates the progress after each batch.
    fn for_each_batch<T>(
        &self,
        options: &ImportOptions,
        select: fn(Item) -> Option<T>,
        size_in_bytes: fn(&T) -> usize,
        mut store_batch: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut flush = |batch: Vec<T>| -> Result<()> {
            let row_count = batch.len() as i64;
            self.check_not_cancelled()?;
            store_batch(batch)?;
            self.progress.done.fetch_add(row_count, Ordering::Relaxed);
            Ok(())
        };
        let mut batch = Vec::new();
        let mut batch_bytes = 0;
        // The survey has already put what the reader detects into the real report.
        let mut unused_report = ImportReport::default();
        tables::read_items(&self.file, options, &mut unused_report, &mut |item| {
            let Some(selected) = select(item) else {
                return Ok(());
            };
            batch_bytes += size_in_bytes(&selected);
            batch.push(selected);
            if batch.len() >= MAX_BATCH_ROWS || batch_bytes >= MAX_BATCH_BYTES {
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

    /// Converts and stores one batch of links, and notes each row's outcome in the report. Returns
    /// the slugs of the rows that failed.
    async fn store_links(
        &self,
        converter: &Converter<'_>,
        records: Vec<Record>,
        dry_run: Option<&mut DryRun>,
        report: &mut ImportReport,
    ) -> Result<Vec<String>> {
        let mut failed_slugs = Vec::new();
        let mut fail_row = |report: &mut ImportReport, record: &Record, error: &Error| {
            report.add_failure(record.row, error, self.language);
            failed_slugs.push(record.get(Field::Slug).to_owned());
        };

        let mut batch = Vec::new();
        let mut records_in_batch = Vec::new();
        for record in &records {
            match converter.convert(record).await {
                Ok(imported) => {
                    batch.push(imported);
                    records_in_batch.push(record);
                }
                Err(error) => fail_row(report, record, &error),
            }
        }

        let results = links::import_batch(&self.duan, self.actor, &mut batch, dry_run).await?;
        for ((record, imported), result) in records_in_batch.into_iter().zip(&batch).zip(results) {
            match result {
                Ok(outcome) => {
                    report.add_sample(&self.duan, &imported.link);
                    report.add_success(outcome, record.row, &imported.notes, self.language);
                }
                Err(error) => fail_row(report, record, &error),
            }
        }
        Ok(failed_slugs)
    }

    /// Fails if the import was cancelled or the server is shutting down.
    fn check_not_cancelled(&self) -> Result<()> {
        if self.progress.is_cancelled.load(Ordering::Relaxed) || self.duan.stopping.is_cancelled() {
            return Err(Error::conflict(message!("import-interrupted")));
        }
        Ok(())
    }
}
