//! The parts that pages are built from.

mod fields;
mod flash_notice;
mod icon;
mod layout;
mod link_parts;

pub use fields::{
    Checkbox, Choice, Field, FieldMessage, FormAlert, Hidden, IntentButton, Select, Ticks, Upload,
};
pub use icon::{Icon, Symbol};
pub use layout::{Dashboard, Doorway, Handout, Section, Title};
pub use link_parts::{
    BackToLink, CopyButton, DestinationLine, ShortLink, Sparkline, StatusBadge, TagSelect, Tags,
};
