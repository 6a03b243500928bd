//! The parts that pages are built from.

mod chart;
mod fields;
mod flash_notice;
mod icon;
mod layout;
mod link_parts;

pub use chart::DailyChart;
pub use fields::{Checkbox, Choice, Field, FormAlert, Hidden, Select};
pub use icon::{Icon, Symbol};
pub use layout::{Dashboard, Doorway, Section};
pub use link_parts::{BackToLink, CopyButton, DestinationLine, ShortLink, StatusBadge, Tags};
