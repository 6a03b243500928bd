//! Limits on how often something may happen.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;

use crate::clients::redis::Redis;
use crate::{Error, Result};

/// Gives the seconds to wait, or 0 after counting the attempt.
const TAKE: &str = "if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then
        return math.max(1, redis.call('TTL', KEYS[1])) end
    if redis.call('INCR', KEYS[1]) == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end
    return 0";
const GIVE_BACK: &str = "if redis.call('DECR', KEYS[1]) <= 0 then redis.call('DEL', KEYS[1]) end";

/// Allows each key a number of attempts in a window that opens with its first.
///
/// An attempt is taken before the work and can be given back after it, so only failures count
/// and yet parallel guesses cannot slip through.
/// Each process counts for itself, and with Redis all count together too.
pub struct Throttle<Key> {
    name: &'static str,
    redis: Redis,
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

impl<Key: Hash + Eq + Clone + Debug> Throttle<Key> {
    pub fn new(
        name: &'static str,
        attempts: Option<u32>,
        window_seconds: i64,
        redis: &Redis,
    ) -> Self {
        Self {
            name,
            redis: redis.clone(),
            attempts,
            window_seconds,
            state: Mutex::new(State {
                windows: HashMap::new(),
                next_sweep: 0,
            }),
        }
    }

    pub async fn take(&self, key: Key, now: Timestamp) -> Result<()> {
        self.take_up_to(self.attempts, key, now).await
    }

    /// With a limit that may change while the process runs.
    pub async fn take_up_to(&self, attempts: Option<u32>, key: Key, now: Timestamp) -> Result<()> {
        let Some(attempts) = self.attempts.and(attempts) else {
            return Ok(());
        };
        self.take_here(attempts, key.clone(), now)?;
        let reply = self.redis.run(|commands| {
            _ = commands
                .cmd("EVAL")
                .arg(TAKE)
                .arg(1)
                .arg(self.shared(&key))
                .arg(attempts)
                .arg(self.window_seconds)
        });
        let Some((seconds @ 1..,)) = reply.await else {
            return Ok(());
        };
        self.give_back_here(&key);
        Err(Error::rate_limited(seconds))
    }

    pub async fn give_back(&self, key: &Key) {
        if self.attempts.is_some() {
            self.give_back_here(key);
            self.redis
                .run::<()>(|commands| {
                    _ = commands
                        .cmd("EVAL")
                        .arg(GIVE_BACK)
                        .arg(1)
                        .arg(self.shared(key))
                        .ignore()
                })
                .await;
        }
    }

    fn shared(&self, key: &Key) -> String {
        self.redis.key(format_args!(
            "limit:{}:{}",
            self.name,
            self.redis.veil(&format!("{key:?}"))
        ))
    }

    fn take_here(&self, attempts: u32, key: Key, now: Timestamp) -> Result<()> {
        let now = now.as_second();
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= state.next_sweep {
            state.windows.retain(|_, window| window.ends_at > now);
            state.next_sweep = now + self.window_seconds;
        }
        let window = state.windows.entry(key).or_insert(Window {
            ends_at: now,
            used: 0,
        });
        if window.ends_at <= now {
            *window = Window {
                ends_at: now + self.window_seconds,
                used: 0,
            };
        }
        if window.used >= attempts {
            return Err(Error::rate_limited(window.ends_at - now));
        }
        window.used += 1;
        Ok(())
    }

    fn give_back_here(&self, key: &Key) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match state.windows.get_mut(key) {
            Some(window) if window.used > 1 => window.used -= 1,
            _ => drop(state.windows.remove(key)),
        }
    }
}
