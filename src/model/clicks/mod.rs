//! A counted click, the formats in which clicks are stored, and whose statistics are meant.

pub mod agent;
pub(crate) mod batch;
pub mod block;
pub mod bots;
pub mod click;
pub mod packing;
pub mod subject;
pub mod summary;

pub use agent::Agent;
pub use block::{Block, Row};
pub use click::{Click, ClickMetrics, Counts, Dimension};
pub use subject::{Audience, Scope, Share, Subject, Totals};
pub use summary::{ClicksByLink, Summary};
