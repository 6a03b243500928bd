//! Moving in and out: import, export, backup and restore.

pub mod backup;
pub mod export;
pub mod import;
mod settings;
