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

pub use actions::{ActionForm, ConfirmedAction, NextPage, Secret};
pub use choice_fields::{
    Checkbox, CheckboxGroup, Choice, Select, choices, label_of, time_zone_choices,
};
pub use conflict::{conflict_notice, fingerprints_field};
pub use fields::{
    EmailField, Field, FieldMessage, FormAlert, Hidden, IntentButton, NewPassword, TextArea,
    Upload, format_local_time,
};
pub use forms::{GetForm, PostForm, WorkspaceField};
pub use icon::{Icon, Symbol};
pub use layout::{AuthLayout, Dashboard, PublicLayout, Title};
pub use link_parts::{
    ArchivedBadge, AttentionBadges, BackToLink, CopyButton, DestinationLine, EndedWarning,
    ShortLink, Sparkline, StatusBadge, TagSelect, Tags,
};
pub use navigation::Section;
pub use paused::{PauseWarning, describe_kept};
