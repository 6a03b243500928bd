//! Clients of other services: HTTP, mail and Redis.

pub mod mail;
pub mod outbound;
pub mod redis;
