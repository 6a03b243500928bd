//! The Leptos components that the dashboard's pages share. They are rendered on the server.

mod actions;
mod choice_fields;
mod conflict;
mod fields;
mod flash_notice;
mod forms;
mod icon;
mod layout;
mod link_parts;
mod navigation;
mod paused;

pub use actions::{Ask, NextPage, Post, Secret};
pub use choice_fields::{Checkbox, Choice, Select, Ticks, choices, label_of, zone_choices};
pub use conflict::{clash_notice, shown_values};
pub use fields::{
    EmailField, Field, FieldMessage, FormAlert, Hidden, IntentButton, NewPassword, TextArea,
    Upload, local_time,
};
pub use forms::{GetForm, PostForm, WorkspaceField};
pub use icon::{Icon, Symbol};
pub use layout::{Dashboard, Doorway, Handout, Title};
pub use link_parts::{
    BackToLink, CopyButton, DestinationLine, EndedWarning, Flags, ShortLink, Sparkline,
    StatusBadge, TagSelect, Tags,
};
pub use navigation::Section;
pub use paused::{WillPause, describe_kept};
