//! Clicks: journalled on the visitor's path, counted in the background, read as statistics.

mod bots;
mod ingest;
mod journal;
mod stats;

pub use bots::is_bot;
pub use ingest::Ingester;
pub use journal::{Click, Journal, JournalError};
pub use stats::{Counts, DayClicks, Tally, WorkspaceTotals, clicks_per_day, workspace_totals};
