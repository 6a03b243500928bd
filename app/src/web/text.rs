//! Formats messages, numbers and times for a page, in the viewer's language and time zone.

use std::sync::LazyLock;

use duan_core::i18n::Catalogue;
use duan_core::locale_files;
use duan_core::model::accounts::{Role, Workspace};
use jiff::Timestamp;

use super::viewer;

/// The translations of the pages' messages.
pub static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::new(locale_files!("../../../src/i18n/locales", "pages.ftl")));

/// Translates a message for the viewer of the page that is being rendered, as in
/// `t!("links-deleted", count = 3)`.
macro_rules! t {
    ($($message:tt)*) => {
        $crate::web::text::CATALOGUE.format(
            $crate::web::viewer().language,
            &duan_core::message!($($message)*),
        )
    };
}
pub(crate) use t;

/// Formats a number with thousands separators, which are commas in both supported languages.
pub fn number(value: i64) -> String {
    let digits = value.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Formats a time as a date and a time of day, in the viewer's time zone.
pub fn date_and_time(time: Timestamp) -> String {
    viewer()
        .time_zone()
        .to_datetime(time)
        .strftime(&t!("format-date-time"))
        .to_string()
}

/// Formats a time as a date, in the viewer's time zone.
pub fn date(time: Timestamp) -> String {
    viewer()
        .time_zone()
        .to_datetime(time)
        .strftime(&t!("format-date"))
        .to_string()
}

/// Returns the name of the viewer's time zone, such as `Asia/Hong_Kong`.
pub fn zone_name() -> String {
    viewer().time_zone().iana_name().unwrap_or("UTC").to_owned()
}

/// Formats a size in bytes with a decimal unit. Kilobytes are rounded up to a whole number.
pub fn bytes(size: i64) -> String {
    match size {
        ..1_000_000 => format!("{} kB", (size + 999) / 1000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}

/// Returns the translated name of a role.
pub fn role(role: Role) -> String {
    match role {
        Role::Viewer => t!("role-viewer"),
        Role::Editor => t!("role-editor"),
        Role::Owner => t!("role-owner"),
    }
}

/// Returns a workspace's name. A personal workspace has none, and gets a translated label.
pub fn workspace(workspace: &Workspace) -> String {
    workspace
        .name
        .clone()
        .unwrap_or_else(|| t!("workspace-own"))
}

/// Escapes text as HTML, for an element whose content Leptos does not escape.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Joins the parts that are present into one line, with a middle dot between them.
pub fn join_with_dots(parts: impl IntoIterator<Item = Option<String>>) -> String {
    let present: Vec<String> = parts.into_iter().flatten().collect();
    present.join(" · ")
}
