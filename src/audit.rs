//! The audit log, which records sign-ins and changes to users, keys, workspaces, domains and the
//! site's policy.

use std::collections::HashSet;

use jiff::SignedDuration;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::model::accounts::{Admin, UserId};
use crate::model::audit::{Action, AuditEntry, SearchTerm};
use crate::model::clicks::Audience;
use crate::model::paging::{IdWindow, Paged};
use crate::store::{self, Connection, ReportConnection};
use crate::{Duan, Error, Result};

/// Entries are kept for 400 days.
const RETENTION: SignedDuration = SignedDuration::from_hours(400 * 24);
/// An entry's detail is truncated to this size.
const MAX_DETAIL_BYTES: usize = 2000;
/// The old and the new value of a changed field are each truncated to this length.
const MAX_VALUE_CHARACTERS: usize = 200;

/// Adds an entry, in which `by` is the user who acted and `subject` is what they acted on. The
/// dashboard translates fixed words in `detail` by a table in `pages/admin/audit/labels.rs`.
///
/// Pass the transaction of the change itself, so that neither is committed without the other.
pub(crate) async fn record(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    action: Action,
    subject: &str,
    detail: &str,
) -> Result<()> {
    let detail = &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)];
    store::site::audit::insert(db, duan.now(), by, action, subject, detail).await?;
    Ok(())
}

/// Returns a page of the entries that contain `search` in any of their fields, newest first.
pub async fn page(
    duan: &Duan,
    admin: Admin,
    search: &str,
    cursor: &str,
) -> Result<Paged<AuditEntry>> {
    let term = SearchTerm {
        spellings: vec![search.trim().to_owned()],
        labelled: Vec::new(),
    };
    page_matching(duan, admin, vec![term], cursor).await
}

/// Returns a page of the entries that match all of the terms, newest first.
pub async fn page_matching(
    duan: &Duan,
    _: Admin,
    terms: Vec<SearchTerm>,
    cursor: &str,
) -> Result<Paged<AuditEntry>> {
    let window = IdWindow::from_cursor(cursor)?;
    // A search may scan the whole log, so it runs in the queue for heavy reads.
    let read_page = move |mut db: ReportConnection| async move {
        Ok(store::site::audit::page(&mut db, &terms, window).await?)
    };
    let entries = duan.store.report(Audience::Member, read_page).await?;
    Ok(Paged::from_rows(entries, |entry| entry.id))
}

/// Deletes the entries that are older than the retention period.
pub(crate) async fn delete_expired(duan: &Duan, db: &mut Connection) -> Result<()> {
    store::site::audit::delete_before(db, duan.now() - RETENTION).await?;
    Ok(())
}

/// Describes how two versions of a struct differ, as the detail of an entry. For example:
/// `sign_up: closed → open; blocked_hosts: +a.example −b.example`.
///
/// Both versions must serialize to the same fields in the same order.
pub(crate) fn describe_changes<T: Serialize>(before: &T, after: &T) -> Result<String> {
    let old_fields = to_fields(before)?;
    let new_fields = to_fields(after)?;
    let mut changes = Vec::new();
    for ((name, old), new) in old_fields.iter().zip(new_fields.values()) {
        if old != new {
            changes.push(format!("{name}: {}", describe_change(old, new)));
        }
    }
    Ok(changes.join("; "))
}

fn to_fields(value: &impl Serialize) -> Result<Map<String, Value>> {
    serde_json::to_value(value)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::with_context("comparing settings for the audit log", error))
}

/// Describes the change of one field. Of a list it names only the added and removed entries.
fn describe_change(old: &Value, new: &Value) -> String {
    if let (Value::Array(old), Value::Array(new)) = (old, new) {
        let mut entries = entries_missing_from(new, old, '+');
        entries.extend(entries_missing_from(old, new, '−'));
        return entries.join(" ");
    }
    let old = to_plain_text(old);
    let new = to_plain_text(new);
    format!("{old:.MAX_VALUE_CHARACTERS$} → {new:.MAX_VALUE_CHARACTERS$}")
}

/// Returns the entries of `list` that `other` lacks, each with `sign` in front.
fn entries_missing_from(list: &[Value], other: &[Value], sign: char) -> Vec<String> {
    let other: HashSet<&Value> = other.iter().collect();
    list.iter()
        .filter(|entry| !other.contains(entry))
        .map(|entry| format!("{sign}{}", to_plain_text(entry)))
        .collect()
}

/// Writes a value as JSON, except that a string gets no quotes.
fn to_plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
