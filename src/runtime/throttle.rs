//! A fixed-window rate limiter that counts in memory, and also in Redis if there is one.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use crate::clients::redis::Redis;
use crate::{Error, Result};

/// A Lua script that counts an attempt in `KEYS[1]` and returns 0. If the limit `ARGV[1]` is
/// reached, it returns the seconds to wait instead. `ARGV[2]` is the window's length in seconds.
const TAKE_SCRIPT: &str = "if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then
        return math.max(1, redis.call('TTL', KEYS[1])) end
    if redis.call('INCR', KEYS[1]) == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end
    return 0";
/// A Lua script that subtracts one attempt from `KEYS[1]`, and ends the window if none is left.
const GIVE_BACK_SCRIPT: &str =
    "if redis.call('DECR', KEYS[1]) <= 0 then redis.call('DEL', KEYS[1]) end";
/// How many keys each of the scripts takes, which `EVAL` has to be told.
const SCRIPT_KEY_COUNT: i32 = 1;

/// Allows each key a number of attempts in a window that opens with the key's first attempt.
///
/// An attempt is taken before the work, and can be given back if the work succeeds. That way only
/// failures count, and yet parallel guesses cannot slip through.
///
/// Each process counts for itself. With Redis, all processes also count together.
pub struct Throttle<Key> {
    /// The name tells this throttle's keys in Redis from those of others.
    name: &'static str,
    redis: Redis,
    /// The attempts allowed in a window, or `None` if rate limits are switched off.
    max_attempts: Option<u32>,
    window_seconds: i64,
    local: Mutex<LocalCounts<Key>>,
}

/// The attempts that this process has counted.
struct LocalCounts<Key> {
    windows: HashMap<Key, Window>,
    /// The Unix time at which windows that have ended are next removed.
    next_cleanup_at: i64,
}

struct Window {
    /// The Unix time at which the window ends.
    ends_at: i64,
    attempts: u32,
}

impl<Key: Hash + Eq + Clone + Debug> Throttle<Key> {
    /// Creates a throttle. If `max_attempts` is `None`, it allows everything.
    pub fn new(
        name: &'static str,
        max_attempts: Option<u32>,
        window_seconds: i64,
        redis: &Redis,
    ) -> Self {
        Self {
            name,
            redis: redis.clone(),
            max_attempts,
            window_seconds,
            local: Mutex::new(LocalCounts {
                windows: HashMap::new(),
                next_cleanup_at: 0,
            }),
        }
    }

    /// Counts an attempt, or fails with a rate limit error if the key has none left.
    pub async fn take(&self, key: Key, now: Timestamp) -> Result<()> {
        self.take_up_to(self.max_attempts, key, now).await
    }

    /// Works like [`Self::take`], but with the caller's limit, which may change while the process
    /// runs. `None` means no limit. A throttle that is switched off still allows everything.
    pub async fn take_up_to(
        &self,
        max_attempts: Option<u32>,
        key: Key,
        now: Timestamp,
    ) -> Result<()> {
        if self.max_attempts.is_none() {
            return Ok(());
        }
        let Some(max_attempts) = max_attempts else {
            return Ok(());
        };
        self.take_locally(max_attempts, key.clone(), now)?;
        let replies = self.redis.run::<(i64,)>(|pipeline| {
            pipeline
                .cmd("EVAL")
                .arg(TAKE_SCRIPT)
                .arg(SCRIPT_KEY_COUNT)
                .arg(self.redis_key(&key))
                .arg(max_attempts)
                .arg(self.window_seconds);
        });
        match replies.await {
            Some((seconds_to_wait,)) if seconds_to_wait > 0 => {
                self.give_back_locally(&key);
                Err(Error::rate_limited(seconds_to_wait))
            }
            // Redis has counted the attempt, or it is unavailable and the local count decides.
            _ => Ok(()),
        }
    }

    /// Undoes one [`Self::take`], for an attempt that should not count.
    pub async fn give_back(&self, key: &Key) {
        if self.max_attempts.is_none() {
            return;
        }
        self.give_back_locally(key);
        self.redis
            .run::<()>(|pipeline| {
                pipeline
                    .cmd("EVAL")
                    .arg(GIVE_BACK_SCRIPT)
                    .arg(SCRIPT_KEY_COUNT)
                    .arg(self.redis_key(key))
                    .ignore();
            })
            .await;
    }

    /// Returns the key's name in Redis. The key is hashed, as it may be an IP or email address.
    fn redis_key(&self, key: &Key) -> String {
        let hash = self.redis.salted_hash(&format!("{key:?}"));
        self.redis.key(format_args!("limit:{}:{hash}", self.name))
    }

    fn take_locally(&self, max_attempts: u32, key: Key, now: Timestamp) -> Result<()> {
        let now = now.as_second();
        let mut local = self.lock();
        if now >= local.next_cleanup_at {
            local.windows.retain(|_, window| window.ends_at > now);
            local.next_cleanup_at = now + self.window_seconds;
        }
        let new_window = || Window {
            ends_at: now + self.window_seconds,
            attempts: 0,
        };
        let window = local.windows.entry(key).or_insert_with(new_window);
        if window.ends_at <= now {
            *window = new_window();
        }
        if window.attempts >= max_attempts {
            return Err(Error::rate_limited(window.ends_at - now));
        }
        window.attempts += 1;
        Ok(())
    }

    fn give_back_locally(&self, key: &Key) {
        let mut local = self.lock();
        match local.windows.get_mut(key) {
            Some(window) if window.attempts > 1 => window.attempts -= 1,
            _ => {
                local.windows.remove(key);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, LocalCounts<Key>> {
        self.local.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
