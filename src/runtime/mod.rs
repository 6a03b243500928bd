//! General building blocks for a running server: batching, the clock, limits on CPU use and on
//! request rates, leases for periodic jobs, and metrics.

pub mod batcher;
pub mod clock;
pub mod cpu_limiter;
pub mod leases;
pub mod metrics;
pub mod rate_limits;
pub mod throttle;
