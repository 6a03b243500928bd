//! The types of click statistics: a click and its metrics, the packed formats in which clicks are
//! stored, the classification of user agents, and the subject that a report is about.

pub mod agent;
pub(crate) mod batch;
pub mod block;
pub mod bots;
pub mod click;
mod packing;
pub mod subject;
pub mod summary;

pub use agent::Agent;
pub use block::{Block, Row};
pub use click::{Click, ClickMetrics, Counts, Dimension};
pub use subject::{Audience, Scope, Share, Subject, Totals};
pub use summary::{ClicksByLink, LinkClicks, Summary, TimedMetrics};
