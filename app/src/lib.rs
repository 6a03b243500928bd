//! The `duan` program: the command line, the server and the dashboard's pages.
//!
//! It is a library because cargo can compile that while the backend is still being optimised. A
//! binary would have to wait.

// Leptos views are deeply nested types in a build without `--cfg erase_components`.
#![recursion_limit = "256"]

mod commands;
mod components;
mod pages;
mod settings;
mod web;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use duan_core::model::error::format_with_sources;

/// Runs the command that the program's arguments name.
#[tokio::main]
pub async fn run() -> ExitCode {
    match commands::run().await {
        Ok(()) => ExitCode::SUCCESS,
        // The program that read our output, such as `head`, has exited. That is not a failure.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("duan: {}", format_with_sources(error.as_ref()));
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
