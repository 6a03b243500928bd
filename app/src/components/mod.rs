//! The Leptos components that the dashboard's pages share. They are rendered on the server.

mod actions;
mod chips;
mod choice_fields;
mod conflict;
mod dates;
mod dialog;
mod domain_status;
mod fields;
mod flash_notice;
mod forms;
mod icon;
mod layout;
mod link_parts;
mod live_switch;
mod menu;
mod navigation;
pub mod palette;
mod paused;
mod tabs;
mod tags;
mod utm;

pub use actions::{
    ActionForm, CancelConfirmation, Confirmation, ConfirmedAction, NextPage, Secret, Snippet,
};
pub use chips::{Chip, ChipsField, SharedSuggestions, Suggestions};
pub use choice_fields::{
    Checkbox, CheckboxGroup, Choice, Select, choices, label_of, sorted_choices, time_zone_choices,
};
pub use conflict::{conflict_notice, fingerprints_field};
pub use dates::{Calendar, TimeField};
pub use dialog::{Dialog, DialogButtons};
pub use domain_status::{DnsRecord, DnsRecords, DomainStatusCard};
pub use fields::{
    EmailField, Field, FieldMessage, FormAlert, Hidden, IntentButton, NewPassword, SearchField,
    TextArea, Upload, format_local_time, hidden_fields,
};
pub use flash_notice::{action_route, describe_change};
pub use forms::{GetForm, PostForm, WorkspaceField};
pub use icon::{Icon, Symbol};
pub use layout::{AuthLayout, Dashboard, PageHeader, PublicLayout, Title};
pub use link_parts::{
    CopyButton, DestinationLine, EndedWarning, LinkBadges, ShortLink, SiteMark, Sparkline,
    StatusBadge, describe_destination, has_ended, title_or_destination,
};
pub use live_switch::LiveSwitch;
pub use menu::{Menu, MenuLink, NarrowingField, filter_chip};
pub use navigation::Section;
pub use paused::{PauseWarning, describe_kept};
pub use tabs::{Panel, Tab, TabbedCard, Tabs};
pub use tags::{KnownTags, TagsField, tag_chip};
pub use utm::{UtmField, utm_suggestions};
