//! Recording the outcome of each row in the report of an import.

use crate::i18n::{Language, Message, refusals};
use crate::links::ImportOutcome;
use crate::model::imports::{ImportReport, Remark, Sample};
use crate::model::links::Link;
use crate::{Duan, Error};

/// A report lists at most this many failures, and as many notes.
const MAX_REMARKS: usize = 10_000;
const MAX_SAMPLES: usize = 5;

impl ImportReport {
    /// Counts a row that failed, and lists it with its reason while the list has room.
    pub(super) fn add_failure(&mut self, row: i64, error: &Error, language: Language) {
        self.failed_count += 1;
        if self.failed.len() >= MAX_REMARKS {
            return;
        }
        let mut reason = error.log_and_describe(language);
        if let Some(field_name) = error.field() {
            // The file's own name for the column is preferred, since it is in the user's language.
            let column_name = self.find_header(field_name).unwrap_or(field_name);
            reason = format!("{column_name}: {reason}");
        }
        self.failed.push(Remark { row, reason });
    }

    /// Counts a row that was imported, and lists its notes while the list has room.
    pub(super) fn add_success(
        &mut self,
        outcome: ImportOutcome,
        row: i64,
        notes: &[Message],
        language: Language,
    ) {
        match outcome {
            ImportOutcome::Created => self.created += 1,
            ImportOutcome::Unchanged => self.unchanged += 1,
        }
        let room = MAX_REMARKS - self.notes.len();
        for note in notes.iter().take(room) {
            let reason = refusals().format(language, note);
            self.notes.push(Remark { row, reason });
        }
    }

    /// Lists a link as an example of how the file was read, unless there are enough already.
    pub(super) fn add_sample(&mut self, duan: &Duan, link: &Link) {
        if self.samples.len() >= MAX_SAMPLES {
            return;
        }
        // A link has no slug while its code has yet to be generated.
        let has_slug = !link.slug.is_empty();
        self.samples.push(Sample {
            short_url: has_slug.then(|| duan.short_url(link)),
            url: link.content.destination.as_str().to_owned(),
            title: link.content.title.clone(),
            created_at: link.created_at,
            clicks: link.counts.clicks,
        });
    }

    /// Returns the header of the column that holds the named field, if it has one.
    fn find_header(&self, field_name: &str) -> Option<&str> {
        self.columns
            .iter()
            .filter(|column| column.field.is_some_and(|field| field.name() == field_name))
            .map(|column| column.header.as_str())
            .find(|header| !header.is_empty())
    }
}
