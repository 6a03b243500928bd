//! Filling in the report of an import.

use crate::i18n::{Language, Message, refusals};
use crate::links::ImportOutcome;
use crate::model::imports::{ImportReport, Remark, Sample};
use crate::model::links::Link;
use crate::{Duan, Error};

const MAX_REMARKS: usize = 10_000;
const SAMPLES: usize = 5;

impl ImportReport {
    pub(super) fn fail(&mut self, row: i64, error: &Error, language: Language) {
        self.failed_count += 1;
        if self.failed.len() < MAX_REMARKS {
            let reason = error.report(language);
            // As the file names the column, which is in its user's language.
            let header = |field: &str| {
                self.columns
                    .iter()
                    .find(|column| {
                        column.field.is_some_and(|own| own.name() == field)
                            && !column.header.is_empty()
                    })
                    .map(|column| column.header.as_str())
            };
            let reason = error.field().map_or_else(
                || reason.clone(),
                |field| format!("{}: {reason}", header(field).unwrap_or(field)),
            );
            self.failed.push(Remark { row, reason });
        }
    }

    pub(super) fn take(
        &mut self,
        adoption: ImportOutcome,
        row: i64,
        notes: &[Message],
        language: Language,
    ) {
        match adoption {
            ImportOutcome::Created => self.created += 1,
            ImportOutcome::Unchanged => self.unchanged += 1,
        }
        let notes = notes.iter().take(MAX_REMARKS - self.notes.len());
        self.notes.extend(notes.map(|note| Remark {
            row,
            reason: refusals().format(language, note),
        }));
    }

    pub(super) fn sample(&mut self, duan: &Duan, link: &Link) {
        if self.samples.len() < SAMPLES {
            self.samples.push(Sample {
                short_url: (!link.slug.is_empty()).then(|| duan.short_url(link)),
                url: link.content.destination.as_str().to_owned(),
                title: link.content.title.clone(),
                created_at: link.created_at,
                clicks: link.counts.clicks,
            });
        }
    }
}
