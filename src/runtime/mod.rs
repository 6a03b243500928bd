//! Machinery that operations run on: batching, permits, leases, throttles and counters.

pub mod batcher;
pub mod clock;
pub mod cpu_limiter;
pub mod leases;
pub mod metrics;
pub mod rate_limits;
pub mod throttle;
