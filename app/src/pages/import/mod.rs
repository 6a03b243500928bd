//! The pages that import links from a file: the upload, a preview from a dry run, the progress and
//! the final report.

pub mod job;
mod options;
mod report;
pub mod upload;
