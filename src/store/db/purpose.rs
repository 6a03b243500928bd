//! The purposes that database connections serve. Each purpose has a pool of its own, so that one
//! kind of work cannot use up the connections of another.

use std::ops::{Index, IndexMut};

use futures_util::future::join_all;
use sqlx::{Database, Pool};

/// The kind of work that a connection is for, which decides the pool that it comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Quick reads that a change or a background job needs, such as authenticating its user.
    Read,
    /// Quick reads of requests that change nothing.
    Browse,
    /// Transactions of users and of background jobs.
    Change,
    /// Finding where a visitor's slug leads.
    Lookup,
    /// Spending one of a capped link's clicks.
    CappedVisit,
    /// Polling the change feed for what other processes have changed.
    Feed,
    /// Storing clicks from the journal.
    Counting,
    /// The background work on statistics that are stored.
    Compaction,
    /// Heavy reads that have passed through the report queue.
    Report,
}

tokio::task_local! {
    /// This is set while the task handles a request that only reads.
    static READ_ONLY_REQUEST: ();
}

/// Runs a request that only reads. Its quick reads use the pool of [`Purpose::Browse`], so that no
/// number of such requests holds up a change.
pub(crate) async fn run_read_only<Work: Future>(work: Work) -> Work::Output {
    READ_ONLY_REQUEST.scope((), work).await
}

impl Purpose {
    /// All purposes. They must be in the order of their declaration, by which [`Pools`] is indexed.
    const ALL: [Self; 9] = [
        Self::Read,
        Self::Browse,
        Self::Change,
        Self::Lookup,
        Self::CappedVisit,
        Self::Feed,
        Self::Counting,
        Self::Compaction,
        Self::Report,
    ];

    /// Returns the purpose that a quick read has in the current task.
    pub(super) fn for_quick_read() -> Self {
        READ_ONLY_REQUEST
            .try_with(|()| Self::Browse)
            .unwrap_or(Self::Read)
    }

    /// Returns the size of this purpose's pool. docs/scaling.md states the sum of all sizes.
    pub const fn pool_size(self) -> u32 {
        match self {
            Self::Read | Self::Browse => 3,
            Self::Change => 4,
            Self::Lookup | Self::CappedVisit => 2,
            Self::Feed | Self::Counting | Self::Compaction => 1,
            Self::Report => 3,
        }
    }
}

/// A pool for each purpose. A pool opens no connection until one is needed.
#[derive(Debug)]
pub(super) struct Pools<DB: Database>([Pool<DB>; Purpose::ALL.len()]);

/// How many connections are open, and how many of those are idle.
pub(super) struct ConnectionCounts {
    pub open: usize,
    pub idle: usize,
}

impl<DB: Database> Pools<DB> {
    pub fn new(pool_for: impl FnMut(Purpose) -> Pool<DB>) -> Self {
        Self(Purpose::ALL.map(pool_for))
    }

    /// Counts the connections of all pools together.
    pub fn connection_counts(&self) -> ConnectionCounts {
        ConnectionCounts {
            open: self.0.iter().map(|pool| pool.size() as usize).sum(),
            idle: self.0.iter().map(Pool::num_idle).sum(),
        }
    }

    pub async fn close(&self) {
        join_all(self.0.iter().map(Pool::close)).await;
    }
}

// Deriving `Clone` would require `DB` to be `Clone` too.
impl<DB: Database> Clone for Pools<DB> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<DB: Database> Index<Purpose> for Pools<DB> {
    type Output = Pool<DB>;

    fn index(&self, purpose: Purpose) -> &Pool<DB> {
        &self.0[purpose as usize]
    }
}

impl<DB: Database> IndexMut<Purpose> for Pools<DB> {
    fn index_mut(&mut self, purpose: Purpose) -> &mut Pool<DB> {
        &mut self.0[purpose as usize]
    }
}
