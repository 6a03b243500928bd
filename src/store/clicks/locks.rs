//! The two locks of statistics, each of which lasts until the transaction ends. SQLite needs
//! neither, since it runs only one write transaction at a time.
//!
//! A transaction locks rows of `links` first, then compaction, and then appending. It never waits
//! for them in another order, so that none deadlock.

use std::time::Duration;

use crate::store::db::query::query;
use crate::store::{Connection, Purpose, Result, Store};

/// Guards all statistics but the appending of rows to the tails. A migration names this lock too.
const COMPACTION: &str = "compaction";
/// All nodes share this while they append. Whoever changes what an append looks up about its links
/// takes it alone.
const APPENDING: &str = "appending";
/// The average wait before another try at the lock for compaction.
const RETRY_DELAY: Duration = Duration::from_millis(50);

/// Waits until clicks may be appended. Any number of transactions can append at the same time.
pub async fn share_appending(db: &mut Connection) -> Result<()> {
    db.shared_advisory_lock(APPENDING).await
}

/// Takes the lock for changing roll-ups, blocks and totals, or returns false if another has it.
pub async fn try_lock_compaction(db: &mut Connection) -> Result<bool> {
    let is_locked = db.try_advisory_lock(COMPACTION).await?;
    if is_locked && db.is_postgres() {
        // A plan that was made while a table was small would go on scanning it as it grows.
        query("SET LOCAL enable_seqscan = off").execute(db).await?;
    }
    Ok(is_locked)
}

/// Begins a transaction that holds the lock for compaction. It waits for the lock by trying again,
/// since waiting in the database would time out, and users would have to queue behind it.
pub async fn begin_compacting(store: &Store) -> Result<Connection> {
    loop {
        let mut db = store.write_for(Purpose::Compaction).await?;
        if try_lock_compaction(&mut db).await? {
            return Ok(db);
        }
        drop(db);
        let jitter = 0.5 + fastrand::f32();
        tokio::time::sleep(RETRY_DELAY.mul_f32(jitter)).await;
    }
}

/// Waits until nobody else can change any statistics.
pub async fn lock_all(db: &mut Connection) -> Result<()> {
    db.advisory_lock(COMPACTION).await?;
    db.advisory_lock(APPENDING).await
}
