//! The `duan` binary: the command line, the server and the dashboard's pages.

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

/// The `override` feature of mimalloc replaces C's `malloc`, so SQLite uses this allocator too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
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
