//! SQL for `shares`: the secret URLs at which anyone can read a subject's statistics.
//! The column `created_by` holds the share's keeper, the member who is responsible for it.

use jiff::tz::TimeZone;

use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::clicks::{Audience, Scope, Share, ShareSettings, Subject};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{Query, Row, Value, insert_rows, query};
use crate::store::{Connection, Result};

const SELECT_SHARES: &str =
    "SELECT s.*, u.time_zone FROM shares s LEFT JOIN users u ON u.id = s.created_by";

/// The columns that say what is shared. One of them is set, or none for a whole workspace.
#[derive(Default)]
struct ScopeColumns<'a> {
    link_id: Option<i64>,
    tag: Option<&'a str>,
    campaign_id: Option<i64>,
}

/// Inserts a share, unless the subject already has one.
pub async fn insert(
    db: &mut Connection,
    token: &str,
    subject: &Subject,
    keeper: UserId,
    settings: &ShareSettings,
) -> Result<()> {
    let ScopeColumns {
        link_id,
        tag,
        campaign_id,
    } = scope_columns(&subject.scope);
    let row = [
        token.into(),
        subject.workspace.0.into(),
        link_id.into(),
        tag.into(),
        tag.map(tags::key).as_deref().into(),
        campaign_id.into(),
        keeper.0.into(),
        Value::json_unless_default(settings)?,
    ];
    insert_rows(
        db,
        "INSERT INTO shares (token, workspace_id, link_id, tag, tag_key, campaign_id, created_by, settings)",
        vec![row],
        "ON CONFLICT DO NOTHING",
    )
    .await
}

/// Returns the share with this token, even if it is paused, unless its link is in the trash.
pub async fn find_by_token(db: &mut Connection, token: &str) -> Result<Option<Share>> {
    query(SELECT_SHARES)
        .sql(" WHERE token = $1")
        .sql(" AND (SELECT trashed_at FROM links WHERE id = s.link_id) IS NULL")
        .bind(token)
        .optional(db, read_share)
        .await
}

/// Returns the subject's share, even if it is paused.
pub async fn find_by_subject(db: &mut Connection, subject: &Subject) -> Result<Option<Share>> {
    where_subject(SELECT_SHARES, subject)
        .sql(" ORDER BY merged_key IS NOT NULL, token LIMIT 1")
        .optional(db, read_share)
        .await
}

/// Returns the workspace's tags that have a share, sorted.
pub async fn list_shared_tags(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<String>> {
    query(
        "SELECT MIN(tag) AS tag FROM shares
         WHERE workspace_id = $1 AND tag IS NOT NULL
         GROUP BY COALESCE(tag_key, merged_key)
         ORDER BY COALESCE(tag_key, merged_key)",
    )
    .bind(workspace.0)
    .all(db, |row| row.get("tag"))
    .await
}

/// Replaces the share's settings, and returns false if they are no longer those of `share`. The upload
/// with the id `logo` is then kept.
pub async fn set_settings(
    db: &mut Connection,
    share: &Share,
    settings: &ShareSettings,
    logo: Option<&str>,
) -> Result<bool> {
    let stored = query("SELECT settings FROM shares WHERE token = $1")
        .sql(db.row_lock_clause())
        .bind(share.token.as_str())
        .optional(db, |row| row.json::<ShareSettings>("settings"))
        .await?;
    if stored.is_none_or(|stored| stored.unwrap_or_default() != share.settings) {
        return Ok(false);
    }
    // A merged tag has several shares, which must all get a new password.
    where_subject(
        "UPDATE shares SET settings = $6, logo_id = $7",
        &share.subject,
    )
    .bind(Value::json_unless_default(settings)?)
    .bind(logo)
    .execute(db)
    .await?;
    Ok(true)
}

/// Makes the share active under a new keeper. Returns false if the workspace has no such share.
pub async fn resume(
    db: &mut Connection,
    workspace: WorkspaceId,
    token: &str,
    keeper: UserId,
) -> Result<bool> {
    let updated_rows = query(
        "UPDATE shares SET is_paused = FALSE, created_by = $3
         WHERE workspace_id = $1 AND token = $2",
    )
    .bind(workspace.0)
    .bind(token)
    .bind(keeper.0)
    .execute(db)
    .await?;
    Ok(updated_rows == 1)
}

/// Makes the shares of the tag with the key `old_key` show the tag `new_name`. If that has a share
/// already, both go on working.
pub async fn rename_tag(
    db: &mut Connection,
    workspace: WorkspaceId,
    old_key: &str,
    new_name: &str,
) -> Result<()> {
    let new_key = tags::key(new_name);
    let is_taken = new_key != old_key
        && query("SELECT 1 FROM shares WHERE workspace_id = $1 AND tag_key = $2")
            .bind(workspace.0)
            .bind(new_key.as_str())
            .any(db)
            .await?;
    query(
        "UPDATE shares
         SET tag = $3,
             tag_key = CASE WHEN tag_key IS NOT NULL AND NOT $5 THEN $4 END,
             merged_key = CASE WHEN tag_key IS NULL OR $5 THEN $4 END
         WHERE workspace_id = $1 AND (tag_key = $2 OR merged_key = $2)",
    )
    .bind(workspace.0)
    .bind(old_key)
    .bind(new_name)
    .bind(new_key.as_str())
    .bind(is_taken)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the subject's share, if it has one.
pub async fn delete_by_subject(db: &mut Connection, subject: &Subject) -> Result<()> {
    where_subject("DELETE FROM shares", subject)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the share with this token. Returns false if the workspace has no such share.
pub async fn delete_by_token(
    db: &mut Connection,
    workspace: WorkspaceId,
    token: &str,
) -> Result<bool> {
    let deleted_rows = query("DELETE FROM shares WHERE workspace_id = $1 AND token = $2")
        .bind(workspace.0)
        .bind(token)
        .execute(db)
        .await?;
    Ok(deleted_rows == 1)
}

/// Appends to `statement` a `WHERE` clause that selects the subject's share.
fn where_subject(statement: &str, subject: &Subject) -> Query {
    let ScopeColumns {
        link_id,
        tag,
        campaign_id,
    } = scope_columns(&subject.scope);
    query(statement)
        .sql(
            " WHERE workspace_id = $1
               AND (link_id = $2 OR tag_key = $3 OR merged_key = $3 OR campaign_id = $4
                    OR ($5 AND link_id IS NULL AND tag IS NULL AND campaign_id IS NULL))",
        )
        .bind(subject.workspace.0)
        .bind(link_id)
        .bind(tag.map(tags::key).as_deref())
        .bind(campaign_id)
        .bind(subject.scope == Scope::Workspace)
}

fn scope_columns(scope: &Scope) -> ScopeColumns<'_> {
    let mut columns = ScopeColumns::default();
    match scope {
        Scope::Link(link) => columns.link_id = Some(link.0),
        Scope::Tag(tag) => columns.tag = Some(tag),
        Scope::Campaign(campaign) => columns.campaign_id = Some(campaign.0),
        Scope::Workspace | Scope::Links(_) => {}
    }
    columns
}

fn read_share(row: &Row) -> Result<Share> {
    let link = row
        .get::<Option<i64>>("link_id")?
        .map(LinkId)
        .map(Scope::Link);
    let tag = row.get::<Option<String>>("tag")?.map(Scope::Tag);
    let campaign = row
        .get::<Option<i64>>("campaign_id")?
        .map(CampaignId)
        .map(Scope::Campaign);
    let scope = link.or(tag).or(campaign).unwrap_or(Scope::Workspace);
    let zone_name: Option<String> = row.get("time_zone")?;
    let zone = zone_name.and_then(|name| TimeZone::get(&name).ok());
    Ok(Share {
        token: row.get("token")?,
        subject: Subject {
            workspace: WorkspaceId(row.get("workspace_id")?),
            scope,
            audience: Audience::Public,
        },
        settings: row.json("settings")?.unwrap_or_default(),
        is_paused: row.get("is_paused")?,
        zone: zone.unwrap_or(TimeZone::UTC),
    })
}
