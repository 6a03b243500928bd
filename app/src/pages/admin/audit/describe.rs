//! Puts the stored subject and detail of an entry into the viewer's words.
//!
//! A detail mixes fixed words with what people typed. Each action has its own form, so only the
//! places that hold fixed words are translated, and a team called "owner" keeps its name.

use duan_core::model::audit::{Action, AuditEntry};
use duan_core::model::links::readable_url::readable;
use duan_core::model::site::hosts;

use super::labels;
use crate::web::text;

/// Returns whom or what the entry is about, with any host or short link made readable.
pub fn subject(entry: &AuditEntry) -> String {
    match entry.action {
        Action::DomainAdded
        | Action::DomainChanged
        | Action::DomainRemoved
        | Action::WebhookAdded
        | Action::WebhookRemoved
        | Action::WebhookResumed => hosts::readable(&entry.subject),
        Action::LinkDisabled | Action::LinkEnabled | Action::ReportClosed => {
            readable(&entry.subject)
        }
        _ => entry.subject.clone(),
    }
}

/// Returns the entry's detail in the viewer's language.
pub fn detail(entry: &AuditEntry) -> String {
    let action = entry.action;
    let detail = entry.detail.as_str();
    match action {
        Action::UserInvited | Action::MemberSet => match detail.rsplit_once(": ") {
            Some((workspace, role)) => format!("{workspace}: {}", word(action, role)),
            None => word(action, detail),
        },
        Action::KeyCreated => match detail.split_once(' ') {
            Some((access, name)) => format!("{} · {name}", word(action, access)),
            None => word(action, detail),
        },
        Action::LinkDisabled => match detail.split_once(" × ") {
            Some((count, reason)) => format!("{count} × {}", text::disabled_reason(reason)),
            None => text::disabled_reason(detail),
        },
        Action::PolicyChanged | Action::DomainAdded | Action::DomainChanged => {
            map_parts(detail, "; ", |part| change(action, part))
        }
        _ => map_parts(detail, ", ", |part| word(action, part)),
    }
}

/// Describes one changed setting, such as `sign_up: closed → open` or `blocked_hosts: +a.example`.
fn change(action: Action, stored: &str) -> String {
    let Some((setting, values)) = stored.split_once(": ") else {
        return stored.to_owned();
    };
    let values = if values.contains(" → ") {
        map_parts(values, " → ", |value| readable(&word(action, value)))
    } else {
        map_parts(values, " ", list_change)
    };
    format!("{}: {values}", word(action, setting))
}

/// Makes the host readable in an entry that was added to a list or removed from it.
fn list_change(stored: &str) -> String {
    let entry = stored.trim_start_matches(['+', '−']);
    let sign = &stored[..stored.len() - entry.len()];
    format!("{sign}{}", hosts::readable(entry))
}

/// Translates one of the action's fixed words. Any other text stays as it is.
fn word(action: Action, stored: &str) -> String {
    let words = labels::detail_words(action);
    match words.iter().find(|(word, _)| *word == stored) {
        Some((_, message)) => text::translate(message),
        None => stored.to_owned(),
    }
}

fn map_parts(text: &str, separator: &str, convert: impl Fn(&str) -> String) -> String {
    let parts: Vec<String> = text.split(separator).map(convert).collect();
    parts.join(separator)
}
