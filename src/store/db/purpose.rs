//! The purposes that database connections serve. Each purpose has a pool of its own, so that one
//! kind of work cannot use up the connections of another.

use std::ops::Index;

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

    /// Returns the size of this purpose's pool unless the operator has limited the connections.
    pub fn pool_size(self) -> u32 {
        match self {
            Self::Read | Self::Browse | Self::Report => 3,
            Self::Change => 4,
            Self::Lookup | Self::CappedVisit => 2,
            Self::Feed | Self::Counting | Self::Compaction => 1,
        }
    }

    /// Returns the size of this purpose's pool with [`MIN_CONNECTIONS`].
    fn smallest_pool_size(self) -> u32 {
        match self {
            Self::Read | Self::Change => 2,
            Self::Lookup | Self::Feed | Self::Counting | Self::Report => 1,
            Self::Browse | Self::CappedVisit | Self::Compaction => 0,
        }
    }

    /// Returns the purpose whose pool this one shares while it has no connections of its own.
    fn host(self) -> Self {
        match self {
            Self::Browse => Self::Read,
            Self::CappedVisit => Self::Lookup,
            Self::Compaction => Self::Counting,
            other => other,
        }
    }
}

/// The fewest connections to Postgres with which a process works. Two nodes and a command then
/// fit into PgBouncer's default pool of 20.
pub const MIN_CONNECTIONS: u32 = 9;

/// The size of each purpose's pool. docs/scaling.md states them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PoolSizes([u32; Purpose::ALL.len()]);

impl PoolSizes {
    /// The purposes whose pools grow beyond their default size.
    const UNBOUNDED: [Purpose; 5] = [
        Purpose::Change,
        Purpose::Read,
        Purpose::Browse,
        Purpose::Lookup,
        Purpose::CappedVisit,
    ];

    /// Shares out `connections`, one of which is kept for noticing outages. Each further connection
    /// goes to the smallest pool that is below its default size.
    pub fn within(connections: u32) -> Self {
        let mut sizes = Self(Purpose::ALL.map(Purpose::smallest_pool_size));
        for _ in MIN_CONNECTIONS..connections {
            let smallest_below_default = Purpose::ALL
                .into_iter()
                .filter(|purpose| sizes[*purpose] < purpose.pool_size())
                .min_by_key(|purpose| sizes[*purpose]);
            let least_grown = Self::UNBOUNDED
                .into_iter()
                .min_by_key(|purpose| sizes[*purpose].saturating_sub(purpose.pool_size()));
            if let Some(purpose) = smallest_below_default.or(least_grown) {
                sizes.0[purpose as usize] += 1;
            }
        }
        sizes
    }

    /// Returns the purpose whose pool serves `purpose`.
    fn pool_of(&self, purpose: Purpose) -> Purpose {
        if self[purpose] == 0 {
            purpose.host()
        } else {
            purpose
        }
    }
}

impl Default for PoolSizes {
    fn default() -> Self {
        Self(Purpose::ALL.map(Purpose::pool_size))
    }
}

impl Index<Purpose> for PoolSizes {
    type Output = u32;

    fn index(&self, purpose: Purpose) -> &u32 {
        &self.0[purpose as usize]
    }
}

/// A pool for each purpose. A pool opens no connection until one is needed.
#[derive(Debug)]
pub(super) struct Pools<DB: Database> {
    pools: [Pool<DB>; Purpose::ALL.len()],
    pub sizes: PoolSizes,
}

/// How many connections are open, and how many of those are idle.
pub(super) struct ConnectionCounts {
    pub open: usize,
    pub idle: usize,
}

impl<DB: Database> Pools<DB> {
    /// Creates the pools with `pool_of_size`. One whose size is zero is never used.
    pub fn new(sizes: PoolSizes, pool_of_size: impl FnMut(u32) -> Pool<DB>) -> Self {
        let pools = sizes.0.map(|size| size.max(1)).map(pool_of_size);
        Self { pools, sizes }
    }

    /// Puts a new pool in the place of the one that serves `purpose`.
    pub fn replace(&mut self, purpose: Purpose, pool_of_size: impl FnOnce(u32) -> Pool<DB>) {
        let purpose = self.sizes.pool_of(purpose);
        self.pools[purpose as usize] = pool_of_size(self.sizes[purpose]);
    }

    /// Counts the connections of all pools together.
    pub fn connection_counts(&self) -> ConnectionCounts {
        ConnectionCounts {
            open: self.pools.iter().map(|pool| pool.size() as usize).sum(),
            idle: self.pools.iter().map(Pool::num_idle).sum(),
        }
    }

    pub async fn close(&self) {
        join_all(self.pools.iter().map(Pool::close)).await;
    }
}

// Deriving `Clone` would require `DB` to be `Clone` too.
impl<DB: Database> Clone for Pools<DB> {
    fn clone(&self) -> Self {
        Self {
            pools: self.pools.clone(),
            sizes: self.sizes,
        }
    }
}

impl<DB: Database> Index<Purpose> for Pools<DB> {
    type Output = Pool<DB>;

    fn index(&self, purpose: Purpose) -> &Pool<DB> {
        &self.pools[self.sizes.pool_of(purpose) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pools_take_exactly_the_allowed_connections_and_serve_every_purpose() {
        for connections in MIN_CONNECTIONS..100 {
            let sizes = PoolSizes::within(connections);
            assert_eq!(sizes.0.iter().sum::<u32>() + 1, connections);
            for purpose in Purpose::ALL {
                assert!(sizes[sizes.pool_of(purpose)] > 0, "{purpose:?}");
            }
        }
        assert_eq!(PoolSizes::within(21), PoolSizes::default());
    }
}
