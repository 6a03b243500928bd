//! Importing links from another shortener's export, or from a person's own sheet.
//!
//! The file is read several times and never held whole: first to find what would stop the import,
//! then for its links, and last for its log of clicks.

mod conversion;
mod dates;
mod history;
pub mod jobs;
mod names;
mod numbers;
mod report;
mod spool;

pub use spool::{MAX_UPLOAD_MEBIBYTES, spool};

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use tokio::runtime::Handle;

use self::conversion::Converter;
use self::dates::OrderEvidence;
use self::names::ExportedHosts;
use crate::i18n::Language;
use crate::links::{self, DryRun};
use crate::model::accounts::Actor;
use crate::model::imports::{Field, ImportOptions, ImportReport, Source};
use crate::tables::{self, Item, Record};
use crate::{Duan, Error, Result, message};

/// A batch ends at either.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Progress {
    /// Rows, of links and of the log.
    pub done: AtomicI64,
    /// 0 until the file has been read once.
    pub total: AtomicI64,
    pub is_cancelled: AtomicBool,
}

pub struct Import {
    pub duan: Arc<Duan>,
    pub actor: Actor,
    pub file: Arc<File>,
    pub options: ImportOptions,
    /// For a person's own sheet, unless the options name one. Other shorteners export in UTC.
    pub own_time_zone: Option<String>,
    pub is_dry_run: bool,
    /// Of the report.
    pub language: Language,
    pub progress: Arc<Progress>,
}

impl Import {
    /// The report tells how far it came, even if it failed. It goes on if its caller gives up.
    pub async fn run(self) -> (ImportReport, Result<()>) {
        let (runtime, turn) = (
            Handle::current(),
            self.duan.limits.imports.clone().acquire_owned().await,
        );
        // On a thread of its own, so that redirects never wait for it.
        let work = tokio::task::spawn_blocking(move || {
            let (mut report, _turn) = (ImportReport::default(), turn);
            let outcome = self.work(&runtime, &mut report);
            report.failed.sort_by_key(|failure| failure.row);
            (report, outcome)
        });
        work.await
            .unwrap_or_else(|panic| (ImportReport::default(), Err(Error::internal(panic))))
    }

    fn work(&self, runtime: &Handle, report: &mut ImportReport) -> Result<()> {
        self.actor.check_editor()?;
        let mut options = self.options.clone();
        let (evidence, hosts) = self.survey(report)?;
        options.date_order = evidence.settle(options.date_order, report.source)?;
        options.encoding.clone_from(&report.encoding);
        options.time_zone = options.time_zone.or(self
            .own_time_zone
            .clone()
            .filter(|_| report.source == Source::Sheet));
        let converter = Converter::new(&self.duan, self.actor, &options)?;
        if options.domain.is_none() {
            hosts.check_apart(&converter)?;
        }
        self.progress.total.store(
            report.rows + if self.is_dry_run { 0 } else { report.log_rows },
            Ordering::Relaxed,
        );

        let (mut rehearsal, mut refused_slugs) =
            (self.is_dry_run.then(DryRun::default), HashSet::new());
        let has_log = report.log_rows > 0 && !self.is_dry_run;
        let as_link = |item: Item| {
            if let Item::Link(record) = item {
                Some((record.bytes(), record))
            } else {
                None
            }
        };
        self.in_batches(&options, as_link, |records| {
            let refused = runtime.block_on(self.store_links(
                &converter,
                records,
                rehearsal.as_mut(),
                report,
            ))?;
            refused_slugs.extend(refused.into_iter().filter(|_| has_log));
            Ok(())
        })?;
        if !has_log {
            return Ok(());
        }
        let as_click = |item: Item| {
            if let Item::Click(click) = item {
                Some((click.bytes(), click))
            } else {
                None
            }
        };
        self.in_batches(&options, as_click, |mut clicks| {
            clicks.retain(|click| !refused_slugs.contains(&click.slug));
            report.clicks +=
                runtime.block_on(history::store(&self.duan, self.actor, &converter, &clicks))?;
            Ok(())
        })
    }

    fn survey(&self, report: &mut ImportReport) -> Result<(OrderEvidence, ExportedHosts)> {
        let mut hosts = ExportedHosts::default();
        let (mut evidence, mut rows, mut log_rows) = (OrderEvidence::default(), 0, 0);
        tables::each_item(&self.file, &self.options, report, &mut |item| {
            match item {
                Item::Link(record) => {
                    rows += 1;
                    hosts.see(&record);
                    Field::TIMES
                        .into_iter()
                        .for_each(|field| evidence.see(record.number, record.get(field)));
                }
                Item::Click(_) => log_rows += 1,
            }
            self.check_wanted()
        })?;
        (report.rows, report.log_rows) = (rows, log_rows);
        Ok((evidence, hosts))
    }

    fn check_wanted(&self) -> Result<()> {
        let is_cancelled =
            self.progress.is_cancelled.load(Ordering::Relaxed) || self.duan.stopping.is_cancelled();
        if is_cancelled {
            Err(Error::conflict(message!("import-interrupted")))
        } else {
            Ok(())
        }
    }

    /// Reads the file once more. `pick` gives each wanted item with its size.
    fn in_batches<T>(
        &self,
        options: &ImportOptions,
        pick: impl Fn(Item) -> Option<(usize, T)>,
        mut store: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let mut flush = |batch: Vec<T>| {
            let count = batch.len() as i64;
            self.check_wanted()
                .and_then(|()| store(batch))
                .map(|()| _ = self.progress.done.fetch_add(count, Ordering::Relaxed))
        };
        tables::each_item(
            &self.file,
            options,
            &mut ImportReport::default(),
            &mut |item| {
                let Some((size, picked)) = pick(item) else {
                    return Ok(());
                };
                batch.push(picked);
                bytes += size;
                if batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                    return Ok(());
                }
                bytes = 0;
                flush(std::mem::take(&mut batch))
            },
        )?;
        if batch.is_empty() {
            Ok(())
        } else {
            flush(batch)
        }
    }

    /// Returns the slugs of the rows that failed.
    async fn store_links(
        &self,
        converter: &Converter<'_>,
        records: Vec<Record>,
        rehearsal: Option<&mut DryRun>,
        report: &mut ImportReport,
    ) -> Result<Vec<String>> {
        let (mut batch, mut origins, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        let mut fail = |report: &mut ImportReport, record: &Record, error: &Error| {
            report.fail(record.number, error, self.language);
            refused.push(record.get(Field::Slug).to_owned());
        };
        for record in &records {
            match converter.convert(record).await {
                Ok(adoptee) => {
                    batch.push(adoptee);
                    origins.push(record);
                }
                Err(refusal) => fail(report, record, &refusal),
            }
        }
        let outcomes = links::import_batch(&self.duan, self.actor, &mut batch, rehearsal).await?;
        for ((record, adoptee), outcome) in origins.into_iter().zip(&batch).zip(outcomes) {
            if outcome.is_ok() {
                report.sample(&self.duan, &adoptee.link);
            }
            match outcome {
                Ok(adoption) => report.take(adoption, record.number, &adoptee.notes, self.language),
                Err(refusal) => fail(report, record, &refusal),
            }
        }
        Ok(refused)
    }
}
