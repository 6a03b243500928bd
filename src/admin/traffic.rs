//! Counts the redirects that all nodes together served in the last minute. Each node adds its own
//! to a Redis counter for the current second.

use std::sync::Arc;
use std::time::Duration;

use crate::Duan;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// The number of one-second counters that are added up.
const WINDOW_SECONDS: i32 = 60;
const COUNTER_LIFETIME_SECONDS: i64 = 2 * WINDOW_SECONDS as i64;

/// Adds this node's new redirects to Redis every second, for as long as the process lives.
pub async fn report_regularly(duan: Arc<Duan>) {
    let mut reported_total = 0;
    loop {
        tokio::time::sleep(REPORT_INTERVAL).await;
        let total = duan.metrics.redirect_count();
        let new_redirects = total - reported_total;
        reported_total = total;
        if new_redirects > 0 {
            add_to_current_counter(&duan, new_redirects).await;
        }
    }
}

async fn add_to_current_counter(duan: &Duan, redirects: u64) {
    let key = duan.redis.key(counter_name(duan.now().as_second()));
    duan.redis
        .run::<()>(|commands| {
            commands.atomic();
            commands.incr(&key, redirects).ignore();
            commands.expire(&key, COUNTER_LIFETIME_SECONDS).ignore();
        })
        .await;
}

/// Returns the number of redirects in the last minute, or `None` if Redis is absent or down.
pub(super) async fn redirects_in_last_minute(duan: &Duan) -> Option<i64> {
    let now = duan.now().as_second();
    let names = (0..WINDOW_SECONDS).map(|seconds_ago| counter_name(now - i64::from(seconds_ago)));
    let counters = duan.redis.get_all(names).await;
    if !duan.redis.is_up() {
        return None;
    }
    let counts = counters
        .iter()
        .flatten()
        .filter_map(|digits| str::from_utf8(digits).ok()?.parse::<i64>().ok());
    Some(counts.sum())
}

fn counter_name(unix_second: i64) -> String {
    format!("redirects:{unix_second}")
}
