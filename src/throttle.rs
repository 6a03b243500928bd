//! Limits on how often something may happen.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;

use crate::{Error, Result};

/// Allows each key a number of attempts in a window that opens with its first.
///
/// An attempt is taken before the work and can be given back after it, so only failures count
/// and yet parallel guesses cannot slip through.
pub struct Throttle<Key> {
    /// `None` when rate limits are off.
    attempts: Option<u32>,
    window_seconds: i64,
    state: Mutex<State<Key>>,
}

struct State<Key> {
    windows: HashMap<Key, Window>,
    next_sweep: i64,
}

struct Window {
    ends_at: i64,
    used: u32,
}

impl<Key: Hash + Eq> Throttle<Key> {
    pub fn new(attempts: Option<u32>, window_seconds: i64) -> Self {
        Self { attempts, window_seconds, state: Mutex::new(State { windows: HashMap::new(), next_sweep: 0 }) }
    }

    pub fn take(&self, key: Key, now: Timestamp) -> Result<()> {
        self.take_up_to(self.attempts, key, now)
    }

    /// With a limit that may change while the process runs.
    pub fn take_up_to(&self, attempts: Option<u32>, key: Key, now: Timestamp) -> Result<()> {
        let Some(attempts) = self.attempts.and(attempts) else { return Ok(()) };
        let now = now.as_second();
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= state.next_sweep {
            state.windows.retain(|_, window| window.ends_at > now);
            state.next_sweep = now + self.window_seconds;
        }
        let window = state.windows.entry(key).or_insert(Window { ends_at: now, used: 0 });
        if window.ends_at <= now {
            *window = Window { ends_at: now + self.window_seconds, used: 0 };
        }
        if window.used >= attempts {
            return Err(Error::rate_limited(window.ends_at - now));
        }
        window.used += 1;
        Ok(())
    }

    pub fn give_back(&self, key: &Key) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match state.windows.get_mut(key) {
            Some(window) if window.used > 1 => window.used -= 1,
            _ => drop(state.windows.remove(key)),
        }
    }
}
