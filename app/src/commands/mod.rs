//! The command line: parses the arguments and runs the subcommand.
//!
//! Results go to standard output, and messages to standard error. The doc comments on the clap
//! types here and in the submodules are the text of `--help`.

mod accounts;
mod backup;
mod codes;
mod demo;
mod doctor;
mod export;
mod import;
mod links;
mod listening;
mod purge;
mod serve;
mod shell;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use duan_core::store::{OpenMode, Store};
use duan_core::{Config, Duan, server};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::pages;
use crate::settings::{SETTINGS, Settings};

/// A self-hosted link shortener. Without a command, it serves.
#[derive(Parser)]
#[command(name = "duan", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve short links, the dashboard and the API
    Serve,
    /// Add, list and recover users, and set passwords
    #[command(subcommand)]
    User(accounts::UserCommand),
    /// Make API keys
    #[command(subcommand)]
    Key(accounts::KeyCommand),
    /// Add, expire and list links
    #[command(subcommand)]
    Link(links::LinkCommand),
    /// Inspect generated codes, and move their counters
    #[command(subcommand)]
    Code(codes::CodeCommand),
    /// Delete the links that expired longer ago than --purge-after, and list them
    Purge {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
    /// Import links from another shortener's export, or from a sheet
    Import(import::ImportCommand),
    /// Print links as a file that imports back to the same links
    Export(export::ExportCommand),
    /// Write a copy of the whole database, also while the server runs
    Backup {
        /// A file that does not exist yet, or - for standard output
        file: PathBuf,
    },
    /// Fill an empty database of either kind from a backup
    Restore {
        /// What `duan backup` wrote, or - for standard input
        file: PathBuf,
    },
    /// Check the settings, database, disks, mail, provider, domains and certificates
    Doctor,
    /// Fill an empty account with made-up links and clicks
    Demo(demo::DemoCommand),
    /// Internal, for packaging
    #[command(hide = true)]
    DescribeForShell { share: PathBuf },
    /// Internal, for tests
    #[command(hide = true)]
    ListRoutes,
}

/// Builds the whole command line: the subcommands, and a global flag for each setting.
fn command_line() -> clap::Command {
    Arguments::command().args(SETTINGS.iter().map(|setting| setting.argument()))
}

/// Parses the process's arguments, reads the settings and runs the subcommand.
pub async fn run() -> Result<()> {
    let matches = command_line().get_matches();
    let command = Arguments::from_arg_matches(&matches)?
        .command
        .unwrap_or(Command::Serve);
    let settings = Settings::read(&matches)?;
    start_logging(&settings);
    match command {
        Command::Serve => serve::run(settings).await,
        Command::User(command) => command.run(&settings).await,
        Command::Key(command) => command.run(&settings).await,
        Command::Link(command) => command.run(&settings).await,
        Command::Code(command) => command.run(&settings).await,
        Command::Import(command) => command.run(&settings).await,
        Command::Export(command) => command.run(&settings).await,
        Command::Backup { file } => backup::back_up(&settings, &file).await,
        Command::Restore { file } => backup::restore(&settings, &file).await,
        Command::DescribeForShell { share } => {
            shell::write_man_pages_and_completions(command_line(), &share)
        }
        Command::Doctor => doctor::run(&settings).await,
        Command::ListRoutes => list_routes(),
        Command::Demo(command) => command.run(&settings).await,
        Command::Purge { dry_run } => purge::run(&settings, dry_run).await,
    }
}

/// Prints every route but those of the JSON API, which its OpenAPI document lists.
fn list_routes() -> Result<()> {
    let mut output = io::stdout().lock();
    let mut routes = server::list_routes();
    routes.extend(pages::list_routes());
    for route in routes {
        writeln!(output, "{route}")?;
    }
    Ok(())
}

/// Sends the log to standard error, at the configured level and in the configured format.
fn start_logging(settings: &Settings) {
    // Dependencies log only errors, because only Duan's own log lines are known to be free of
    // secrets and addresses at every level.
    let filter = Targets::new()
        .with_target("duan", settings.log_level)
        .with_default(Level::ERROR);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false);
    let layer = if settings.logs_json {
        layer.json().flatten_event(true).boxed()
    } else {
        layer.boxed()
    };
    tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .init();
}

/// Opens the database, runs `work` with the application's state, and closes the database even if
/// `work` fails.
async fn with_database(
    settings: &Settings,
    mode: OpenMode,
    work: impl AsyncFnOnce(&Arc<Duan>) -> Result<()>,
) -> Result<()> {
    let config = settings.config()?;
    with_store(open_store(settings, mode).await?, config, work).await
}

/// Does the work of [`with_database`] on a database that is open already.
async fn with_store(
    store: Store,
    config: Config,
    work: impl AsyncFnOnce(&Arc<Duan>) -> Result<()>,
) -> Result<()> {
    let outcome = match Duan::open(store.clone(), config).await {
        Ok(duan) => work(&duan).await,
        Err(error) => Err(error.into()),
    };
    let _ = tokio::time::timeout(serve::SHUTDOWN_TIMEOUT, store.close()).await;
    outcome
}

async fn open_store(settings: &Settings, mode: OpenMode) -> Result<Store> {
    Store::open(&settings.database, mode)
        .await
        .with_context(|| format!("cannot open the database at {}", settings.database))
}
