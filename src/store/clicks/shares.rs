//! The addresses under which statistics are shared.

use jiff::tz::TimeZone;

use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::clicks::{Audience, Scope, Share, Subject};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{Query, Row, insert_rows, query};
use crate::store::{Connection, Result};

const SELECT_SHARES: &str =
    "SELECT s.*, u.time_zone FROM shares s LEFT JOIN users u ON u.id = s.created_by";

fn read_share(row: &Row) -> Result<Share> {
    let scope = match row.get("link_id")? {
        Some(link) => Scope::Link(LinkId(link)),
        None => Scope::Tag(row.get("tag")?),
    };
    Ok(Share {
        token: row.get("token")?,
        subject: Subject {
            workspace: WorkspaceId(row.get("workspace_id")?),
            scope,
            audience: Audience::Stranger,
        },
        is_paused: row.get("is_paused")?,
        zone: row
            .get::<Option<String>>("time_zone")?
            .and_then(|name| TimeZone::get(&name).ok())
            .unwrap_or(TimeZone::UTC),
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
    let statement =
        query(statement).sql(" WHERE workspace_id = $1 AND (link_id = $2 OR tag_key = $3)");
    statement
        .bind(subject.workspace.0)
        .bind(link)
        .bind(tag.map(tags::key).as_deref())
}

pub async fn insert(
    db: &mut Connection,
    token: &str,
    subject: &Subject,
    user: UserId,
) -> Result<()> {
    let (link, tag) = link_and_tag(subject);
    let row = [
        token.into(),
        subject.workspace.0.into(),
        link.into(),
        tag.into(),
        tag.map(tags::key).as_deref().into(),
        user.0.into(),
    ];
    insert_rows(
        db,
        "INSERT INTO shares (token, workspace_id, link_id, tag, tag_key, created_by)",
        vec![row],
        "ON CONFLICT DO NOTHING",
    )
    .await
}

pub async fn by_token(db: &mut Connection, token: &str) -> Result<Option<Share>> {
    query(SELECT_SHARES)
        .sql(" WHERE token = $1")
        .bind(token)
        .optional(db, read_share)
        .await
}

pub async fn of_subject(db: &mut Connection, subject: &Subject) -> Result<Option<Share>> {
    about(SELECT_SHARES, subject).optional(db, read_share).await
}

pub async fn tags(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<String>> {
    let select = query(
        "SELECT tag FROM shares WHERE workspace_id = $1 AND tag_key IS NOT NULL ORDER BY tag_key",
    );
    select.bind(workspace.0).all(db, |row| row.get("tag")).await
}

pub async fn delete(db: &mut Connection, subject: &Subject) -> Result<()> {
    about("DELETE FROM shares", subject)
        .execute(db)
        .await
        .map(drop)
}

/// Makes the share active under a new keeper. False if the workspace has no such share.
pub async fn resume(
    db: &mut Connection,
    workspace: WorkspaceId,
    token: &str,
    keeper: UserId,
) -> Result<bool> {
    let update = query(
        "UPDATE shares SET is_paused = FALSE, created_by = $3 WHERE workspace_id = $1 AND token = $2",
    );
    Ok(update
        .bind(workspace.0)
        .bind(token)
        .bind(keeper.0)
        .execute(db)
        .await?
        == 1)
}

/// False if the workspace has no such share.
pub async fn delete_by_token(
    db: &mut Connection,
    workspace: WorkspaceId,
    token: &str,
) -> Result<bool> {
    let delete = query("DELETE FROM shares WHERE workspace_id = $1 AND token = $2");
    Ok(delete.bind(workspace.0).bind(token).execute(db).await? == 1)
}
