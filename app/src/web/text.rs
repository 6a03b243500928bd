//! Formats messages, numbers and times for a page, in the viewer's language and time zone.

use std::sync::LazyLock;

use duan_core::i18n::{Catalogue, Language, Message};
use duan_core::model::abuse::Reason;
use duan_core::model::accounts::{Role, Workspace};
use duan_core::{locale_files, message};
use jiff::SignedDuration;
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

/// Formats a fraction as a percentage, with two decimals if it is small and otherwise one.
pub fn percentage(fraction: f64) -> String {
    let percent = 100.0 * fraction;
    let decimals = if percent > 0.0 && percent < 1.0 { 2 } else { 1 };
    format!("{percent:.decimals$}%")
}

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

/// Formats a time as a date, which has a year only if that is not the current one.
pub fn short_date(time: Timestamp) -> String {
    let viewer = viewer();
    let zone = viewer.time_zone();
    let local_time = zone.to_datetime(time);
    let pattern = if local_time.year() == zone.to_datetime(viewer.duan.now()).year() {
        t!("format-day")
    } else {
        t!("format-date")
    };
    local_time.strftime(&pattern).to_string()
}

/// Says how long ago a time was, or gives its date if that is a day or more.
pub fn time_since(time: Timestamp) -> String {
    let elapsed = viewer().duan.now().duration_since(time);
    match elapsed.as_hours() {
        ..1 if elapsed.as_mins() < 1 => t!("just-now"),
        ..1 => t!("minutes-ago", count = elapsed.as_mins()),
        hours @ 1..24 => t!("hours-ago", count = hours),
        _ => short_date(time),
    }
}

/// Formats the last day that begins before `end`. What ends at midnight lasts until the day before.
pub fn date_before(end: Timestamp) -> String {
    date(end.checked_sub(SignedDuration::from_secs(1)).unwrap_or(end))
}

/// Returns the name of the viewer's time zone, such as `Asia/Hong_Kong`.
pub fn zone_name() -> String {
    super::local_time::zone_name(&viewer().time_zone()).to_owned()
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

/// Translates a message that was chosen beforehand, for the viewer.
pub fn translate(message: &Message) -> String {
    CATALOGUE.format(viewer().language, message)
}

/// Returns a message's text in every language.
pub fn in_all_languages(message: &Message) -> Vec<String> {
    Language::all()
        .map(|language| CATALOGUE.format(language, message))
        .collect()
}

/// Returns the message that names the reason for an abuse report.
pub fn report_reason_message(reason: Reason) -> Message {
    match reason {
        Reason::Phishing => message!("reason-phishing"),
        Reason::Malware => message!("reason-malware"),
        Reason::Spam => message!("reason-spam"),
        Reason::Illegal => message!("reason-illegal"),
        Reason::Other => message!("reason-other"),
    }
}

/// Returns the messages that Duan itself gives as the reason for disabling a link. Each is stored
/// as text, in the language of whoever disabled the link.
pub fn default_disabled_reasons() -> impl Iterator<Item = Message> {
    let report_reasons = Reason::ALL.iter().copied().map(report_reason_message);
    report_reasons.chain([message!("reason-imported-ban")])
}

/// Translates the stored reason for which a link is disabled, unless an admin typed it.
pub fn disabled_reason(stored: &str) -> String {
    let is_stored = |message: &Message| in_all_languages(message).iter().any(|text| text == stored);
    match default_disabled_reasons().find(is_stored) {
        Some(message) => translate(&message),
        None => stored.to_owned(),
    }
}

/// Translates the result of a webhook's delivery or of a link check, which is stored in English
/// because the API returns it. A status such as `HTTP 500` stays as it is.
pub fn request_result(language: Language, stored: &str) -> String {
    let message = match stored {
        "no answer in time" => message!("request-timed-out"),
        "no connection" => message!("request-no-connection"),
        "no valid answer" => message!("request-invalid-answer"),
        "it redirects in a loop" => message!("request-redirect-loop"),
        "it is of another type" => message!("request-wrong-type"),
        "--outbound does not allow this address" => message!("request-not-allowed"),
        "pruned before they could be sent" => message!("request-pruned"),
        _ => return stored.to_owned(),
    };
    CATALOGUE.format(language, &message)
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
