//! `duan serve`: assembling the server, and stopping it without losing a click.

use std::io::{self, Write};

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use duan_core::accounts::setup;
use duan_core::clicks::{self, Ingester, Journal};
use duan_core::front::Front;
use duan_core::outbound::Policy;
use duan_core::redirect::{self, Redirector};
use duan_core::store::IfMissing;
use duan_core::transfer::backup;
use duan_core::{Duan, admin, images, links, webhooks};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::pages;
use crate::settings::Settings;
use crate::web::routes;

/// How long each step of stopping may take.
pub(super) const GRACE: Duration = Duration::from_secs(10);

pub(super) async fn run(mut settings: Settings) -> Result<()> {
    let listener = TcpListener::bind(settings.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}; choose another with --listen", settings.listen))?;
    // Port 0 has now become a real one.
    settings.listen = listener.local_addr()?;
    super::with_duan(&settings, IfMissing::Create, async |duan| serve(duan, &settings, listener).await).await
}

async fn serve(duan: &Arc<Duan>, settings: &Settings, listener: TcpListener) -> Result<()> {
    let journal = open_journal(duan, settings)?;
    duan.geoip.refresh();
    links::keep_code_settings(duan).await?;
    let redirector =
        Redirector { duan: duan.clone(), journal: journal.clone(), pages: pages::for_visitors(duan) };
    let front = Arc::new(Front::new(redirector, pages::router(duan)?));

    let mut background = JoinSet::new();
    background.spawn(redirect::follow_changes(duan.clone()));
    background.spawn(journal.clone().keep_synced());
    background.spawn(duan.store.clone().watch_for_outages());
    if duan.config.redis.is_some() {
        background.spawn(duan.redis.clone().stay_connected());
        background.spawn(redirect::share_regularly(duan.clone()));
        background.spawn(admin::traffic::report_regularly(duan.clone()));
    }
    background.spawn(Ingester::new(duan.clone(), journal.clone()).run());
    background.spawn(clicks::tidy_regularly(duan.clone(), settings.click_retention));
    background.spawn(links::search::keep_indexed(duan.clone()));
    background.spawn(links::fetch_pages(duan.clone()));
    background.spawn(admin::tidy_regularly(duan.clone()));
    background.spawn(images::delete_unused_regularly(duan.clone()));
    background.spawn(webhooks::deliver_regularly(duan.clone()));
    if !matches!(duan.config.outbound, Policy::Off) {
        background.spawn(links::health::check_regularly(duan.clone()));
    }
    if let Some(schedule) = settings.backups.clone() {
        background.spawn(backup::back_up_regularly(duan.clone(), schedule));
    }
    if let Some(quarantine) = settings.purge_after {
        background.spawn(links::purge_regularly(duan.clone(), quarantine));
    }

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let server = tokio::spawn(front.serve(listener, possible_connections(settings.max_connections)?));
    announce(duan, settings).await?;

    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        // Serving on without it would mean stale links or frozen counts.
        Some(Err(panic)) = background.join_next() => Err(panic).context("a background task failed"),
    };
    tracing::info!("stopping");
    duan.stopping.cancel();
    if timeout(GRACE, server).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
    background.shutdown().await;
    journal.close_segment();
    if !matches!(timeout(GRACE, Ingester::new(duan.clone(), journal).drain()).await, Ok(Ok(()))) {
        tracing::warn!("some clicks remain in the journal, and will be counted at the next start");
    }
    outcome
}

/// Raises the limit on open files as far as it may, and leaves some for the database and the journal.
fn possible_connections(wanted: usize) -> Result<usize> {
    const OWN_FILES: usize = 128;
    let files = rlimit::increase_nofile_limit((wanted + OWN_FILES) as u64)? as usize;
    let possible = files.saturating_sub(OWN_FILES).clamp(1, wanted);
    if possible < wanted {
        tracing::warn!(connections = possible, "the limit on open files allows fewer than --max-connections");
    }
    Ok(possible)
}

fn open_journal(duan: &Duan, settings: &Settings) -> Result<Arc<Journal>> {
    let root = settings.data_dir.join("journal");

    Journal::open(&root, &duan.instance_id, settings.journal_limit_bytes)
        .with_context(|| format!("cannot open the click journal in {}", root.display()))
}

/// On standard output and not in the log, since the set-up link is a secret.
async fn announce(duan: &Duan, settings: &Settings) -> Result<()> {
    let (public_url, version) = (&duan.config.public_url, env!("CARGO_PKG_VERSION"));
    let setup_token = setup::issue_token(duan).await?;
    tracing::info!(version, listen = %settings.listen, database = %settings.database, "serving");
    writeln!(io::stdout(), "Dashboard: {public_url}{}", routes::LINKS)?;
    if let Some(token) = setup_token {
        writeln!(
            io::stdout(),
            "Create the first account (the link works once): {public_url}{}?token={token}",
            routes::SETUP
        )?;
    }
    Ok(())
}
