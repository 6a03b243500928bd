//! What a connection is for. Each purpose has a pool of its own, so none can use up another's.

use std::ops::{Index, IndexMut};

use futures_util::future::join_all;
use sqlx::{Database, Pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Quick reads that a change or a background job needs, such as finding who asks for it.
    Read,
    /// Quick reads of requests that change nothing. See [`browsing`].
    Browse,
    /// Transactions of users and of background jobs.
    Change,
    /// Finding where a visitor's slug leads.
    Lookup,
    /// Spending one of a capped link's clicks.
    CappedVisit,
    /// Following what other processes have changed.
    Feed,
    /// Storing clicks from the journal.
    Counting,
    /// Work that has had its turn in the report queue.
    Report,
}

tokio::task_local! {
    static BROWSING: ();
}

/// Runs a request that only reads. Its quick reads wait among those of other such requests, so
/// that no number of them holds up a change.
pub(crate) async fn browsing<Work: Future>(work: Work) -> Work::Output {
    BROWSING.scope((), work).await
}

impl Purpose {
    /// In the order of their declaration, by which [`Pools`] finds them.
    const ALL: [Self; 8] = [
        Self::Read,
        Self::Browse,
        Self::Change,
        Self::Lookup,
        Self::CappedVisit,
        Self::Feed,
        Self::Counting,
        Self::Report,
    ];

    /// That of a quick read in the current task.
    pub(super) fn of_quick_read() -> Self {
        BROWSING.try_with(|()| Self::Browse).unwrap_or(Self::Read)
    }

    /// The most connections that are open for this purpose. docs/scaling.md states their sum.
    pub const fn connections(self) -> u32 {
        match self {
            Self::Read | Self::Browse => 3,
            Self::Change => 4,
            Self::Lookup | Self::CappedVisit => 2,
            Self::Feed | Self::Counting => 1,
            Self::Report => 3,
        }
    }
}

/// A pool for each purpose. A pool opens no connection until one is needed.
#[derive(Debug)]
pub(super) struct Pools<DB: Database>([Pool<DB>; Purpose::ALL.len()]);

impl<DB: Database> Pools<DB> {
    pub fn new(pool_for: impl FnMut(Purpose) -> Pool<DB>) -> Self {
        Self(Purpose::ALL.map(pool_for))
    }

    /// The connections that are open, and how many of them are idle.
    pub fn open_and_idle(&self) -> (usize, usize) {
        let open = self.0.iter().map(|pool| pool.size() as usize).sum();
        let idle = self.0.iter().map(Pool::num_idle).sum();
        (open, idle)
    }

    pub async fn close(&self) {
        join_all(self.0.iter().map(Pool::close)).await;
    }
}

/// Deriving it would require `DB` to be `Clone`.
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
