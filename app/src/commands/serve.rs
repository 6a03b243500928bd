//! `duan serve`, which starts the server and its background jobs, and stops them without losing a
//! click.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use duan_core::accounts::setup;
use duan_core::clicks::{Ingester, Journal, JournalError};
use duan_core::model::error::format_with_sources;
use duan_core::redirect::Redirector;
use duan_core::server::jobs::{JobSettings, Jobs};
use duan_core::server::{Listeners, Server, waiting};
use duan_core::site::lost_domains;
use duan_core::store::{self, DatabaseLocation, OpenError, OpenMode, Store};
use duan_core::{Config, Duan, certificates, links};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::listening;
use crate::pages;
use crate::settings::Settings;
use crate::web::routes;

/// How long each step of shutting down may take.
pub(super) const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a failed step of start-up waits before it is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How many open files are set aside for the database and the journal, and so not for connections.
const RESERVED_FILES: usize = 128;

/// The signals that tell the server to stop.
struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    fn listen() -> Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    async fn wait(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

/// Binds the listening sockets, opens or creates the database, and serves until told to stop.
pub(super) async fn run(mut settings: Settings) -> Result<()> {
    let mut listeners = listening::bind_all(&mut settings).await?;
    let config = settings.config()?;
    // The other server may be of an earlier release, whose database must not be upgraded under it.
    with_journal_root(&settings, Journal::check_unused)?;
    let mut stop_signals = StopSignals::listen()?;
    let store = tokio::select! {
        store = open_when_possible(&settings, &config, &mut listeners) => store?,
        () = stop_signals.wait() => return Ok(()),
    };
    super::with_store(store, config, async |duan| {
        serve(duan, &settings, listeners, stop_signals).await
    })
    .await
}

/// Opens the database. While Postgres is away, it keeps trying, and tells clients that it is not ready.
async fn open_when_possible(
    settings: &Settings,
    config: &Config,
    listeners: &mut Listeners,
) -> Result<Store> {
    let open = || super::open_store(settings, OpenMode::CreateOrUpgrade);
    let is_postgres_away = |error: &anyhow::Error| {
        matches!(settings.database, DatabaseLocation::Postgres { .. })
            && error
                .downcast_ref()
                .is_some_and(OpenError::is_postgres_away)
    };
    let error = match open().await {
        Err(error) if is_postgres_away(&error) => format_with_sources(error.as_ref()),
        outcome => return outcome,
    };
    tracing::warn!(error, listen = %settings.listen, "waiting for Postgres");
    let keep_trying = async {
        loop {
            sleep(RETRY_INTERVAL).await;
            match open().await {
                Err(error) if is_postgres_away(&error) => {}
                outcome => return outcome,
            }
        }
    };
    tokio::select! {
        outcome = keep_trying => outcome,
        never = waiting::answer_not_ready(listeners, &config.trusted_proxies) => match never {},
    }
}

/// Serves until a signal comes or a job panics, and then counts the clicks left in the journal.
async fn serve(
    duan: &Arc<Duan>,
    settings: &Settings,
    listeners: Listeners,
    mut stop_signals: StopSignals,
) -> Result<()> {
    certificates::load(duan)
        .await
        .context("cannot load the certificates")?;
    let journal = open_journal(duan, settings)?;
    duan.clicks.geoip.refresh();
    store_code_settings(duan).await?;
    // This comes before the first visit, which might be for a lost domain.
    lost_domains::recover_at_start(duan).await;
    let redirector = Redirector {
        duan: duan.clone(),
        journal: journal.clone(),
        pages: pages::visitor_pages(duan),
    };
    let server = Arc::new(Server::new(redirector, pages::router(duan)?)?);

    let job_settings = JobSettings {
        click_retention: settings.click_retention,
        purge_after: settings.purge_after,
    };
    let mut jobs = Jobs::start(duan, &journal, job_settings);

    let max_connections = raise_open_file_limit(settings.max_connections)?;
    let server_task = server.spawn(listeners, max_connections);
    print_startup_links(duan, settings).await?;

    let outcome = tokio::select! {
        () = stop_signals.wait() => Ok(()),
        Some(panic) = jobs.first_panic() => Err(panic).context("a background task failed"),
    };
    tracing::info!("stopping");
    duan.stopping.cancel();
    if timeout(SHUTDOWN_TIMEOUT, server_task).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
    jobs.stop().await;
    count_remaining_clicks(duan, journal).await;
    outcome
}

/// Stores the clicks that are still in the journal, as far as the shutdown timeout allows.
async fn count_remaining_clicks(duan: &Arc<Duan>, journal: Arc<Journal>) {
    journal.close_segment();
    let ingester = Ingester::new(duan.clone(), journal);
    let drained = timeout(SHUTDOWN_TIMEOUT, ingester.drain()).await;
    if !matches!(drained, Ok(Ok(()))) {
        tracing::warn!("some clicks remain in the journal, and will be counted at the next start");
    }
}

/// Tries to raise the limit on open files so that it allows the wanted number of connections.
/// Returns how many connections it does allow, which is at most that number.
fn raise_open_file_limit(wanted_connections: usize) -> Result<usize> {
    let wanted_files = wanted_connections + RESERVED_FILES;
    let allowed_files = rlimit::increase_nofile_limit(wanted_files as u64)? as usize;
    let allowed_connections = allowed_files
        .saturating_sub(RESERVED_FILES)
        .clamp(1, wanted_connections);
    if allowed_connections < wanted_connections {
        tracing::warn!(
            connections = allowed_connections,
            "the limit on open files allows fewer than --max-connections"
        );
    }
    Ok(allowed_connections)
}

fn open_journal(duan: &Duan, settings: &Settings) -> Result<Arc<Journal>> {
    with_journal_root(settings, |root| {
        Journal::open(root, &duan.instance_id, settings.journal_limit_bytes)
    })
}

/// Calls `open` with the folder of the click journals, and names that in any error.
fn with_journal_root<T>(
    settings: &Settings,
    open: impl FnOnce(&Path) -> Result<T, JournalError>,
) -> Result<T> {
    let root = settings.data_dir.join("journal");
    open(&root).with_context(|| format!("cannot open the click journal in {}", root.display()))
}

/// Prints where the dashboard is, and the set-up link if there is no account yet. That link is a
/// secret, so it goes to standard output and not to the log.
async fn print_startup_links(duan: &Arc<Duan>, settings: &Settings) -> Result<()> {
    let setup_token = match setup::issue_token(duan).await {
        Err(error) if store::is_database_error(&error) => {
            tracing::warn!(%error, "the set-up link will be printed once it can be stored");
            retry_in_background(duan, |duan| async move {
                print_setup_link(&duan, setup::issue_token(&duan).await?);
                Ok(())
            });
            None
        }
        outcome => outcome?,
    };
    let version = env!("CARGO_PKG_VERSION");
    let http_listen = settings.http_listen.map(tracing::field::display);
    tracing::info!(version, listen = %settings.listen, http_listen, database = %settings.database, "serving");
    print_line(&format!(
        "Dashboard: {}{}",
        duan.config.public_url,
        routes::LINKS
    ));
    print_setup_link(duan, setup_token);
    Ok(())
}

/// Prints the link that creates the first account. There is no token once an account exists.
fn print_setup_link(duan: &Duan, token: Option<String>) {
    if let Some(token) = token {
        let link = format!("{}{}?token={token}", duan.config.public_url, routes::SETUP);
        print_line(&format!(
            "Create the first account (the link works once): {link}"
        ));
    }
}

/// Prints a line, and only logs a failure. Standard output may be a file on a full disk, which is
/// no reason to stop serving.
fn print_line(line: &str) {
    if let Err(error) = writeln!(io::stdout(), "{line}") {
        tracing::warn!(%error, "cannot write to standard output");
    }
}

/// Stores the settings for short codes, or keeps trying in the background if the database fails.
async fn store_code_settings(duan: &Arc<Duan>) -> Result<()> {
    match links::save_code_settings(duan).await {
        Err(error) if store::is_database_error(&error) => {
            tracing::warn!(%error, "the new code settings will be stored once that is possible");
            retry_in_background(duan, |duan| async move {
                links::save_code_settings(&duan).await
            });
            Ok(())
        }
        outcome => Ok(outcome?),
    }
}

/// Repeats a step of start-up until it succeeds, so that visitors need not wait for the database to
/// accept writes.
fn retry_in_background<Step>(duan: &Arc<Duan>, step: impl Fn(Arc<Duan>) -> Step + Send + 'static)
where
    Step: Future<Output = duan_core::Result<()>> + Send + 'static,
{
    let duan = duan.clone();
    tokio::spawn(async move {
        while !duan.stopping.is_cancelled() {
            let attempt = step(duan.clone());
            if attempt.await.is_ok() {
                return;
            }
            sleep(RETRY_INTERVAL).await;
        }
    });
}
