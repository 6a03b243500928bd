//! General building blocks for a running server: batching, the clock, limits on CPU use and on
//! request rates, leases for periodic jobs, and metrics.

pub mod batcher;
pub mod clock;
pub mod cpu_limiter;
pub mod leases;
pub mod metrics;
pub mod rate_limits;
pub mod throttle;

use tracing::Instrument;

/// Runs work whose outcome no request waits for. If it fails, the log says that `what` did.
pub(crate) fn spawn_and_log(
    what: &'static str,
    work: impl Future<Output = crate::Result<()>> + Send + 'static,
) {
    let logged = async move {
        if let Err(error) = work.await {
            tracing::warn!(%error, "{what} failed");
        }
    };
    tokio::spawn(logged.in_current_span());
}
