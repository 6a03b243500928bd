//! Duan's backend: links, redirects, clicks, accounts and the JSON API.
//!
//! Every Rust item here is internal and may change in any release.

pub mod accounts;
pub mod admin;
pub mod api;
pub mod audit;
pub mod cache;
pub mod campaigns;
pub mod certificates;
pub mod clicks;
pub mod clients;
pub mod codes;
pub mod forms;
pub mod http;
pub mod i18n;
pub mod images;
pub mod links;
pub mod model;
pub mod qr;
pub mod redirect;
pub mod runtime;
pub mod server;
pub mod site;
mod state;
pub mod stats;
pub mod store;
pub mod tables;
pub mod transfer;
pub mod webhooks;

pub use model::error::{Error, Result};
pub use state::{Config, Duan};
