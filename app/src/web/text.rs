//! Words, numbers and times in the viewer's language and zone.

use std::sync::LazyLock;

use duan_core::i18n::Catalogue;
use duan_core::locale_files;
use duan_core::model::accounts::{Role, Workspace};
use jiff::Timestamp;

use super::viewer;

/// The texts of the pages.
pub static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::new(locale_files!("../../../src/i18n/locales", "pages.ftl")));

/// A message for the page that is being rendered: `t!("links-deleted", count = 3)`.
macro_rules! t {
    ($($message:tt)*) => {
        $crate::web::text::CATALOGUE.format($crate::web::viewer().language, &duan_core::message!($($message)*))
    };
}
pub(crate) use t;

/// With thousands separators, which both languages write as commas.
pub fn number(value: i64) -> String {
    let digits = value.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub fn date_and_time(time: Timestamp) -> String {
    viewer()
        .time_zone()
        .to_datetime(time)
        .strftime(&t!("format-date-time"))
        .to_string()
}

pub fn date(time: Timestamp) -> String {
    viewer()
        .time_zone()
        .to_datetime(time)
        .strftime(&t!("format-date"))
        .to_string()
}

pub fn zone_name() -> String {
    viewer().time_zone().iana_name().unwrap_or("UTC").to_owned()
}

pub fn bytes(size: i64) -> String {
    match size {
        ..1_000_000 => format!("{} kB", (size + 999) / 1000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}

pub fn role(role: Role) -> String {
    match role {
        Role::Viewer => t!("role-viewer"),
        Role::Editor => t!("role-editor"),
        Role::Owner => t!("role-owner"),
    }
}

pub fn workspace(workspace: &Workspace) -> String {
    workspace
        .name
        .clone()
        .unwrap_or_else(|| t!("workspace-own"))
}

/// For an element whose text Leptos does not escape.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Those that there are, on one line.
pub fn join_with_dots(facts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(facts.into_iter().flatten()).join(" · ")
}
