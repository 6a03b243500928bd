//! The current time, which tests can stop and move.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;

use crate::model::time::from_second;

/// Tells the time in whole seconds, the precision of everything that Duan stores.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The Unix time that a stopped clock shows, or `None` for the system clock.
    stopped_at: Option<Arc<AtomicI64>>,
}

impl Clock {
    /// Creates a clock that moves only when it is set or waited for.
    pub fn stopped_at(time: Timestamp) -> Self {
        Self {
            stopped_at: Some(Arc::new(AtomicI64::new(time.as_second()))),
        }
    }

    /// Moves a stopped clock and all of its clones. It has no effect on the system clock.
    pub fn set(&self, time: Timestamp) {
        if let Some(second) = &self.stopped_at {
            second.store(time.as_second(), Ordering::SeqCst);
        }
    }

    /// Returns the current time, without fractions of a second.
    pub fn now(&self) -> Timestamp {
        let second = match &self.stopped_at {
            Some(second) => second.load(Ordering::SeqCst),
            None => Timestamp::now().as_second(),
        };
        from_second(second)
    }

    /// Waits until the next second begins, and returns it. A stopped clock moves there at once.
    pub async fn wait_for_next_second(&self) -> Timestamp {
        if let Some(second) = &self.stopped_at {
            return from_second(second.fetch_add(1, Ordering::SeqCst) + 1);
        }
        let now = Timestamp::now();
        let next_second = from_second(now.as_second() + 1);
        tokio::time::sleep(now.duration_until(next_second).unsigned_abs()).await;
        next_second
    }
}

/// Two clocks are equal if both are the system clock, or are clones of the same stopped clock.
impl PartialEq for Clock {
    fn eq(&self, other: &Self) -> bool {
        self.stopped_at.as_ref().map(Arc::as_ptr) == other.stopped_at.as_ref().map(Arc::as_ptr)
    }
}
