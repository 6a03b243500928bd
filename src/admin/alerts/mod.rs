//! Tells the operator of what goes wrong unnoticed: on the admin's overview, in metrics, and by mail.
//!
//! One node at a time follows the problems of the whole site. Each node also follows its own, in
//! memory, so that it can mail them while the database is away or full.

mod mailing;
pub(crate) mod node;
mod problem;
mod site;

pub(crate) use node::NodeProblems;
pub use problem::{AlertKind, Problem};

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::{sleep, timeout};

use self::mailing::Alert;
use self::node::JournalTrend;
use crate::model::accounts::User;
use crate::runtime::leases;
use crate::store::site::alerts;
use crate::{Duan, Result, store};

const SITE_SCOPE: &str = "site";
const SITE_INTERVAL: SignedDuration = SignedDuration::from_mins(1);
const NODE_INTERVAL: Duration = Duration::from_secs(20);
/// A node that has not stored its alerts for this long has stopped.
const NODE_SILENCE: SignedDuration = SignedDuration::from_mins(3);
/// How long a node's check waits for the database before it goes on without it.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns the problems of the whole site that concern admins.
pub(crate) async fn of_site(duan: &Duan) -> Result<Vec<Problem>> {
    let mut problems = site::find_problems(duan).await?;
    problems.retain(Problem::concerns_admins);
    Ok(problems)
}

/// Returns the problems of the site and of all nodes that concern admins.
pub(crate) async fn current(duan: &Duan) -> Result<Vec<Problem>> {
    let mut problems = of_site(duan).await?;
    problems.extend(duan.problems.get());
    // A command may have the scope of a server, but does not know what that has found.
    let own_scope = duan
        .problems
        .watched_since()
        .map(|_| node::scope(duan))
        .unwrap_or_default();
    let mut db = duan.store.read().await?;
    let of_other_nodes: Vec<Alert> =
        alerts::of_other_scopes(&mut db, [SITE_SCOPE, &own_scope], duan.now() - NODE_SILENCE)
            .await?;
    let present = of_other_nodes
        .into_iter()
        .filter(|alert| alert.absent_since.is_none());
    problems.extend(present.map(|alert| alert.problem));
    Ok(problems)
}

/// Follows the problems of this node and of the site, for as long as the server runs.
pub async fn watch(duan: Arc<Duan>) {
    let mut monitor = NodeMonitor::resume(&duan).await;
    monitor.check(&duan).await;
    let watch_node = async {
        loop {
            sleep(NODE_INTERVAL).await;
            monitor.check(&duan).await;
        }
    };
    tokio::join!(
        watch_node,
        leases::run_regularly(&duan, "alerts", SITE_INTERVAL, || check_site(&duan))
    );
}

/// Looks for the problems of the whole site, and mails the news.
pub async fn check_site(duan: &Duan) -> Result<()> {
    let problems = site::find_problems(duan).await?;
    let mut stored: Vec<Alert> = alerts::get(&mut duan.store.read().await?, SITE_SCOPE).await?;
    if problems.is_empty() && stored.is_empty() {
        return Ok(());
    }
    mailing::update(duan, &mut stored, problems, &active_admins(duan).await?).await;
    save(duan, SITE_SCOPE, &stored).await
}

/// Follows the problems of one node.
#[derive(Default)]
pub struct NodeMonitor {
    alerts: Vec<Alert>,
    /// Whether the database holds alerts of this node.
    has_stored_alerts: bool,
    journal: JournalTrend,
    /// The admins as they were when the database last answered.
    admins: Vec<User>,
}

impl NodeMonitor {
    /// Goes on from the alerts that the node had before its restart, so that none is mailed twice.
    pub async fn resume(duan: &Duan) -> Self {
        let load = async { alerts::get(&mut duan.store.read().await?, &node::scope(duan)).await };
        let alerts: Vec<Alert> = load.await.unwrap_or_default();
        Self {
            has_stored_alerts: !alerts.is_empty(),
            alerts,
            ..Self::default()
        }
    }

    /// Looks for the node's problems, mails the news, and stores its alerts if it can.
    pub async fn check(&mut self, duan: &Duan) {
        let mut problems = self.journal.find_problems(duan);
        problems.extend(node::problems_of_files(duan));
        duan.problems.set(problems.clone(), duan.now());

        if duan.config.mail.is_some()
            && let Ok(Ok(admins)) = timeout(DATABASE_TIMEOUT, active_admins(duan)).await
        {
            self.admins = admins;
        }
        mailing::update(duan, &mut self.alerts, problems, &self.admins).await;

        if self.has_stored_alerts || !self.alerts.is_empty() {
            let outcome = timeout(
                DATABASE_TIMEOUT,
                save(duan, &node::scope(duan), &self.alerts),
            )
            .await;
            let is_cleared = matches!(outcome, Ok(Ok(()))) && self.alerts.is_empty();
            self.has_stored_alerts = !is_cleared;
        }
    }
}

async fn active_admins(duan: &Duan) -> Result<Vec<User>> {
    Ok(store::accounts::users::active_admins(&mut duan.store.read().await?).await?)
}

async fn save(duan: &Duan, scope: &str, alerts: &[Alert]) -> Result<()> {
    let mut db = duan.store.write().await?;
    alerts::put(&mut db, scope, alerts, duan.now()).await?;
    Ok(db.commit().await?)
}
