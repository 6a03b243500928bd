//! The addresses under which statistics are shared.

use jiff::tz::TimeZone;

use super::query::{Query, Row, insert_rows, query};
use super::{Connection, Result};
use crate::accounts::WorkspaceId;
use crate::clicks::shares::Share;
use crate::clicks::stats::{Scope, Subject};
use crate::links::{LinkId, tags};

fn read_share(row: &Row) -> Result<Share> {
    let scope = match row.get("link_id")? {
        Some(link) => Scope::Link(LinkId(link)),
        None => Scope::Tag(row.get("tag")?),
    };
    Ok(Share {
        token: row.get("token")?,
        subject: Subject { workspace: WorkspaceId(row.get("workspace_id")?), scope },
        zone: TimeZone::get(&row.get::<String>("time_zone")?).unwrap_or(TimeZone::UTC),
    })
}

fn link_and_tag(subject: &Subject) -> (Option<i64>, Option<&str>) {
    match &subject.scope {
        Scope::Link(link) => (Some(link.0), None),
        Scope::Tag(tag) => (None, Some(tag)),
        Scope::Workspace => (None, None),
    }
}

fn about(statement: &str, subject: &Subject) -> Query {
    let (link, tag) = link_and_tag(subject);
    let statement = query(statement).sql(" WHERE workspace_id = $1 AND (link_id = $2 OR tag_key = $3)");
    statement.bind(subject.workspace.0).bind(link).bind(tag.map(tags::key).as_deref())
}

pub async fn insert(db: &mut Connection, share: &Share) -> Result<()> {
    let (link, tag) = link_and_tag(&share.subject);
    let (key, zone) = (tag.map(tags::key), share.zone.iana_name().unwrap_or("UTC"));
    let row = [
        share.token.as_str().into(),
        share.subject.workspace.0.into(),
        link.into(),
        tag.into(),
        key.as_deref().into(),
        zone.into(),
    ];
    insert_rows(
        db,
        "INSERT INTO shares (token, workspace_id, link_id, tag, tag_key, time_zone)",
        vec![row],
        "ON CONFLICT DO NOTHING",
    )
    .await
}

pub async fn by_token(db: &mut Connection, token: &str) -> Result<Option<Share>> {
    query("SELECT * FROM shares WHERE token = $1").bind(token).optional(db, read_share).await
}

pub async fn of_subject(db: &mut Connection, subject: &Subject) -> Result<Option<Share>> {
    about("SELECT * FROM shares", subject).optional(db, read_share).await
}

pub async fn tags(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<String>> {
    let select =
        query("SELECT tag FROM shares WHERE workspace_id = $1 AND tag_key IS NOT NULL ORDER BY tag_key");
    select.bind(workspace.0).all(db, |row| row.get("tag")).await
}

pub async fn delete(db: &mut Connection, subject: &Subject) -> Result<()> {
    about("DELETE FROM shares", subject).execute(db).await.map(drop)
}
