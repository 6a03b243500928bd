//! The registry of background jobs: everything that a server does besides answering requests.

use std::sync::Arc;

use jiff::SignedDuration;
use tokio::task::{JoinError, JoinSet};
use tracing::Instrument;

use crate::cache::{feed, redis_tier, warming};
use crate::certificates::{self, TlsMode};
use crate::clicks::{self, Ingester, Journal};
use crate::clients::outbound::OutboundPolicy;
use crate::site::lost_domains;
use crate::transfer::backup;
use crate::transfer::import;
use crate::{Duan, admin, campaigns, images, links, webhooks};

/// The operator's settings that only background jobs need.
pub struct JobSettings {
    /// How long individual clicks are kept. `None` keeps them for ever.
    pub click_retention: Option<SignedDuration>,
    /// How long after its expiry a link is purged. `None` never purges.
    pub purge_after: Option<SignedDuration>,
}

/// The running jobs. Each handles its own errors, and most are loops that run until they are
/// stopped. A job that only one node should run takes a lease: see [`crate::runtime::leases`].
pub struct Jobs {
    duan: Arc<Duan>,
    tasks: JoinSet<()>,
}

impl Jobs {
    /// Starts every job that the settings call for.
    pub fn start(duan: &Arc<Duan>, journal: &Arc<Journal>, settings: JobSettings) -> Self {
        let mut jobs = Self {
            duan: duan.clone(),
            tasks: JoinSet::new(),
        };
        let state = || duan.clone();

        jobs.add("change feed", feed::follow_changes(state()));
        jobs.add("cache warming", warming::warm(state()));
        for folder in duan.config.lasting_folders() {
            jobs.add(
                "lost domains",
                lost_domains::recover_on_change(state(), folder),
            );
        }
        jobs.add("database watch", duan.store.clone().watch_for_outages());
        jobs.add("journal sync", journal.clone().keep_synced());
        let ingester = Ingester::new(state(), journal.clone());
        jobs.add("click counting", ingester.run());
        jobs.add(
            "compaction",
            clicks::compaction::compact_regularly(state(), journal.clone()),
        );
        jobs.add(
            "click upkeep",
            clicks::delete_expired_regularly(state(), settings.click_retention),
        );
        jobs.add("search index", links::search_index::keep_indexed(state()));
        jobs.add("title fetching", links::fetch_pages(state()));
        jobs.add("trash", links::trash::delete_overdue_regularly(state()));
        jobs.add("link jobs", links::jobs::resume_regularly(state()));
        jobs.add("old link jobs", links::jobs::delete_old_regularly(state()));
        jobs.add("admin upkeep", admin::clean_up_regularly(state()));
        jobs.add("alerts", admin::alerts::watch(state()));
        jobs.add("image upkeep", images::delete_unused_regularly(state()));
        jobs.add("webhooks", webhooks::deliver_regularly(state()));
        jobs.add("lost imports", import::jobs::give_up_lost_jobs(state()));

        if duan.config.redis.is_some() {
            jobs.add("Redis connection", duan.redis.clone().stay_connected());
            jobs.add("Redis cache", redis_tier::refresh_regularly(state()));
            jobs.add("traffic report", admin::traffic::report_regularly(state()));
        }
        if !matches!(duan.config.outbound, OutboundPolicy::Off) {
            jobs.add("link checks", links::health::check_regularly(state()));
        }
        if duan.config.mail.is_some() {
            jobs.add(
                "weekly summaries",
                campaigns::weekly::send_regularly(state()),
            );
            jobs.add("broken links", links::broken_mail::send_regularly(state()));
        }
        if duan.config.speaks_tls() {
            jobs.add(
                "certificate loading",
                certificates::reload_regularly(state()),
            );
        }
        if let TlsMode::Auto(acme) = duan.config.tls.clone() {
            jobs.add(
                "certificate orders",
                certificates::order_regularly(state(), acme),
            );
        }
        if let Some(schedule) = duan.config.backups.clone() {
            jobs.add("backups", backup::back_up_regularly(state(), schedule));
        }
        if let Some(delay) = settings.purge_after {
            jobs.add("purge", links::purge_regularly(state(), delay));
        }
        jobs
    }

    /// Spawns a job, whose log lines carry its name.
    fn add(&mut self, name: &'static str, job: impl Future<Output = ()> + Send + 'static) {
        self.tasks
            .spawn(job.instrument(tracing::error_span!("job", name)));
    }

    /// Waits until a job panics, or returns `None` once all have ended. The server should stop
    /// after a panic, since serving without the job would mean stale links or frozen counts.
    pub async fn first_panic(&mut self) -> Option<JoinError> {
        while let Some(outcome) = self.tasks.join_next().await {
            if let Err(panic) = outcome {
                return Some(panic);
            }
        }
        None
    }

    /// Stops all jobs, and waits until they and the dashboard's imports have stopped.
    pub async fn stop(mut self) {
        self.tasks.shutdown().await;
        import::jobs::wait_until_ended(&self.duan).await;
    }
}
