//! The types of click statistics: a click and its metrics, the packed formats in which clicks are
//! stored, the classification of user agents, and the subject that a report is about.

pub mod agent;
pub(crate) mod batch;
pub(crate) mod block;
pub mod bots;
pub mod click;
mod dimension;
pub(crate) mod frequent;
pub(crate) mod link_counts;
mod metrics;
mod packing;
pub(crate) mod removal;
pub(crate) mod rollup;
mod share;
pub mod subject;
pub(crate) mod version1;
pub(crate) mod visitors;

pub use agent::Agent;
pub use click::Click;
pub(crate) use dimension::DIMENSIONS;
pub use dimension::Dimension;
pub use metrics::{ClickMetrics, Counts};
pub use share::{Share, ShareSettings};
pub use subject::{Audience, Scope, Subject, Totals};
