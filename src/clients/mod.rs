//! Clients of other services: HTTP, DNS, mail and Redis.

pub mod dns;
pub mod mail;
pub mod outbound;
pub mod redis;
