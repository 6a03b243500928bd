//! The background work on statistics: compacting the tail into roll-ups and blocks, adding its
//! counts to the links' totals, and sweeping out the clicks of links that have left a workspace.
//!
//! None of it changes a figure, because readers merge the tail and heed the marks. It all happens
//! in short transactions under one lock, so any node can take the next step, and a crash loses none.

mod blocks;
mod schedule;
mod sweep;
mod tail;
mod totals;

pub use schedule::compact_regularly;
pub use sweep::sweep_step;
pub use tail::compact_tail;
pub use totals::update_totals;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use super::thread::on_own_thread;
use crate::model::accounts::WorkspaceId;
use crate::store::Purpose;
use crate::store::clicks::backlog::{self, Backlog, WaitingClicks};
use crate::{Duan, Error, Result};

/// Reports hold the tail in memory. So once it has this many visits, nodes compact before they
/// append more.
const MAX_TAIL_VISITS: i64 = 1_000_000;
/// How long a download waits for its workspace's clicks to be compacted.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(60);

/// Does all the work that is waiting at this moment.
pub async fn catch_up(duan: &Duan) -> Result<()> {
    compact_tail(duan).await?;
    sweep_all(duan).await?;
    update_totals(duan).await
}

/// Brings all clicks that the workspace has at this moment into its blocks.
pub(crate) async fn complete_blocks(duan: &Arc<Duan>, workspace: WorkspaceId) -> Result<()> {
    let read_waiting = async || {
        let mut db = duan.store.read().await?;
        backlog::of_workspace(&mut db, workspace).await
    };
    if read_waiting().await? == WaitingClicks::None {
        return Ok(());
    }
    let work = async {
        // Downloads take turns, so that any number of them needs one thread.
        let _permit = duan.clicks.compacting_for_download.lock().await;
        let waiting = read_waiting().await?;
        let duan = duan.clone();
        let outcome = on_own_thread(async move || {
            if waiting != WaitingClicks::None {
                compact_tail(&duan).await?;
            }
            if waiting == WaitingClicks::ForSweep {
                sweep_all(&duan).await?;
            }
            Ok(())
        });
        outcome.await.ok_or_else(Error::overloaded)?
    };
    timeout(DOWNLOAD_TIMEOUT, work)
        .await
        .map_err(|_| Error::overloaded())?
}

/// Shortens the tail if it has grown too long. Whoever appends calls this first.
pub(crate) async fn make_room(duan: &Duan) -> Result<()> {
    let is_full = async || {
        let mut db = duan.store.read_for(Purpose::Counting).await?;
        let backlog = backlog::read(&mut db).await?;
        Result::<bool>::Ok(backlog.visits >= MAX_TAIL_VISITS)
    };
    if is_full().await? {
        compact_tail(duan).await?;
        // What is left may be the new clicks of erased links, which wait for the sweep.
        if is_full().await? {
            sweep_all(duan).await?;
        }
    }
    Ok(())
}

/// Sweeps all marks past which the tail has been compacted, and then compacts what had to wait.
async fn sweep_all(duan: &Duan) -> Result<()> {
    if read_backlog(duan).await?.removals > 0 {
        while sweep_step(duan, sweep::BYTES_PER_STEP).await? {}
        compact_tail(duan).await?;
    }
    Ok(())
}

async fn read_backlog(duan: &Duan) -> Result<Backlog> {
    let mut db = duan.store.read_for(Purpose::Compaction).await?;
    Ok(backlog::read(&mut db).await?)
}
