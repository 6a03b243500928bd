//! Importing a file: its upload, a preview, the progress and the report.

pub mod job;
mod reading;
mod report;
pub mod upload;
