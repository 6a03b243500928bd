//! `duan serve`, which starts the server and its background jobs, and stops them without losing a
//! click.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use duan_core::accounts::setup;
use duan_core::clicks::{Ingester, Journal};
use duan_core::redirect::Redirector;
use duan_core::server::Server;
use duan_core::server::jobs::{JobSettings, Jobs};
use duan_core::store::{self, IfMissing};
use duan_core::{Duan, links};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::pages;
use crate::settings::Settings;
use crate::web::routes;

/// How long each step of shutting down may take.
pub(super) const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a failed step of start-up waits before it is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How many open files are set aside for the database and the journal, and so not for connections.
const RESERVED_FILES: usize = 128;

/// Binds the listening socket, opens or creates the database, and serves until told to stop.
pub(super) async fn run(mut settings: Settings) -> Result<()> {
    let listener = TcpListener::bind(settings.listen).await.with_context(|| {
        format!(
            "cannot listen on {}; choose another with --listen",
            settings.listen
        )
    })?;
    // If the settings asked for port 0, the operating system has chosen the real port.
    settings.listen = listener.local_addr()?;
    super::with_database(&settings, IfMissing::Create, async |duan| {
        serve(duan, &settings, listener).await
    })
    .await
}

/// Serves until a signal comes or a job panics, and then counts the clicks left in the journal.
async fn serve(duan: &Arc<Duan>, settings: &Settings, listener: TcpListener) -> Result<()> {
    let journal = open_journal(duan, settings)?;
    duan.clicks.geoip.refresh();
    store_code_settings(duan).await?;
    let redirector = Redirector {
        duan: duan.clone(),
        journal: journal.clone(),
        pages: pages::visitor_pages(duan),
    };
    let server = Arc::new(Server::new(redirector, pages::router(duan)?));

    let job_settings = JobSettings {
        click_retention: settings.click_retention,
        backups: settings.backups.clone(),
        purge_after: settings.purge_after,
    };
    let mut jobs = Jobs::start(duan, &journal, job_settings);

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let max_connections = raise_open_file_limit(settings.max_connections)?;
    let server_task = server.spawn(listener, max_connections);
    print_startup_links(duan, settings).await?;

    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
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
    let root = settings.data_dir.join("journal");
    Journal::open(&root, &duan.instance_id, settings.journal_limit_bytes)
        .with_context(|| format!("cannot open the click journal in {}", root.display()))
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
    tracing::info!(version, listen = %settings.listen, database = %settings.database, "serving");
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
