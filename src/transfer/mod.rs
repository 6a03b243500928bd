//! Moving data in and out: importing and exporting links, and backing up and restoring the
//! database.

pub mod backup;
pub mod export;
pub mod import;
mod settings;
