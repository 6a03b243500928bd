//! The log of sign-ins, and of changes to users, keys, teams, domains and policy.

use jiff::SignedDuration;
use serde::Serialize;
use serde_json::Value;

use crate::model::accounts::{Admin, UserId};
use crate::model::audit::{Action, AuditEntry};
use crate::model::clicks::Audience;
use crate::model::paging::{Paged, Window};
use crate::store::{self, Connection, ReportConnection};
use crate::{Duan, Error, Result};

const RETENTION: SignedDuration = SignedDuration::from_hours(400 * 24);
const MAX_DETAIL_BYTES: usize = 2000;

/// In the transaction of the change, so that neither stands without the other.
pub(crate) async fn record(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    action: Action,
    subject: &str,
    detail: &str,
) -> Result<()> {
    let detail = &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)];
    Ok(store::site::audit::insert(db, duan.now(), by, action, subject, detail).await?)
}

/// The fields that differ, each with its change. Of a list, only what came and went.
pub(crate) fn differences<T: Serialize>(before: &T, after: &T) -> Result<String> {
    let fields = |value: &T| -> Result<serde_json::Map<String, Value>> {
        serde_json::to_value(value)
            .and_then(serde_json::from_value)
            .map_err(Error::internal)
    };
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let only_in = |list: &[Value], other: &[Value], sign: char| {
        let other: std::collections::HashSet<&Value> = other.iter().collect();
        Vec::from_iter(
            list.iter()
                .filter(|entry| !other.contains(entry))
                .map(|entry| format!("{sign}{}", text(entry))),
        )
    };
    let changed = fields(before)?
        .into_iter()
        .zip(fields(after)?.into_values())
        .filter(|((_, old), new)| old != new);
    let changes = changed.map(|((name, old), new)| match (&old, &new) {
        (Value::Array(old), Value::Array(new)) => {
            format!(
                "{name}: {}",
                [only_in(new, old, '+'), only_in(old, new, '−')]
                    .concat()
                    .join(" ")
            )
        }
        _ => format!("{name}: {:.200} → {:.200}", text(&old), text(&new)),
    });
    Ok(Vec::from_iter(changes).join("; "))
}

/// The entries that hold `search` in any of their parts.
pub async fn page(duan: &Duan, _: Admin, search: &str, cursor: &str) -> Result<Paged<AuditEntry>> {
    let window = Window::at(cursor)?;
    let search = search.trim().to_owned();
    let read = move |mut db: ReportConnection| async move {
        Ok(store::site::audit::page(&mut db, &search, window).await?)
    };
    let entries = duan.store.report(Audience::Member, read).await?;
    Ok(Paged::of(entries, |entry| entry.id))
}

pub(crate) async fn forget_old(duan: &Duan, db: &mut Connection) -> Result<()> {
    Ok(store::site::audit::delete_before(db, duan.now() - RETENTION).await?)
}
