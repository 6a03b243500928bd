//! SQL for campaigns, their links, and the channels and UTM values that a workspace has used.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::campaigns::{Campaign, CampaignId, Channel};
use crate::model::links::LinkId;
use crate::model::paging::IdWindow;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Earlier UTM values are looked for in this many of a workspace's newest links.
const LINKS_SEARCHED_FOR_VALUES: i64 = 1000;
const MAX_SEARCHED_URL_BYTES: i64 = 2048;

/// Stores a campaign, whose own id is ignored, and returns the id that it gets.
pub async fn insert(db: &mut Connection, campaign: &Campaign) -> Result<CampaignId> {
    query(
        "INSERT INTO campaigns (workspace_id, name, url, utm_campaign, tracks_conversions, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         RETURNING id",
    )
    .bind(campaign.workspace.0)
    .bind(campaign.name.as_str())
    .bind(campaign.url.as_str())
    .bind(campaign.utm_campaign.as_str())
    .bind(campaign.tracks_conversions)
    .bind(campaign.created_at)
    .one(db, |row| row.get("id").map(CampaignId))
    .await
}

pub async fn update(db: &mut Connection, campaign: &Campaign) -> Result<()> {
    query("UPDATE campaigns SET name = $2, url = $3, tracks_conversions = $4 WHERE id = $1")
        .bind(campaign.id.0)
        .bind(campaign.name.as_str())
        .bind(campaign.url.as_str())
        .bind(campaign.tracks_conversions)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes a campaign with its share. Its links must have left it.
pub async fn delete(db: &mut Connection, id: CampaignId) -> Result<()> {
    for statement in [
        "DELETE FROM shares WHERE campaign_id = $1",
        "DELETE FROM campaigns WHERE id = $1",
    ] {
        query(statement).bind(id.0).execute(db).await?;
    }
    Ok(())
}

pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    id: CampaignId,
) -> Result<Option<Campaign>> {
    select(db, workspace, id, "").await
}

/// Whether a campaign of any workspace has this id and tracks conversions.
pub async fn tracks_conversions(db: &mut Connection, id: CampaignId) -> Result<bool> {
    let found = query("SELECT * FROM campaigns WHERE id = $1")
        .bind(id.0)
        .optional(db, read_campaign)
        .await?;
    Ok(found.is_some_and(|campaign| campaign.tracks_conversions))
}

/// Finds a campaign and locks it, so that no link joins it until the transaction ends.
pub async fn lock(
    db: &mut Connection,
    workspace: WorkspaceId,
    id: CampaignId,
) -> Result<Option<Campaign>> {
    let lock_clause = db.row_lock_clause();
    select(db, workspace, id, lock_clause).await
}

async fn select(
    db: &mut Connection,
    workspace: WorkspaceId,
    id: CampaignId,
    suffix: &str,
) -> Result<Option<Campaign>> {
    query("SELECT * FROM campaigns WHERE id = $1 AND workspace_id = $2")
        .sql(suffix)
        .bind(id.0)
        .bind(workspace.0)
        .optional(db, read_campaign)
        .await
}

/// Returns up to `limit` of the workspace's campaigns, newest first.
pub async fn list(
    db: &mut Connection,
    workspace: WorkspaceId,
    window: IdWindow,
    limit: i64,
) -> Result<Vec<Campaign>> {
    query("SELECT * FROM campaigns WHERE workspace_id = $1 AND id <= $2 ORDER BY id DESC LIMIT $3")
        .bind(workspace.0)
        .bind(window.max_id)
        .bind(limit)
        .all(db, read_campaign)
        .await
}

/// Returns the campaign's links in order of id, with those in the trash.
pub async fn link_ids(db: &mut Connection, id: CampaignId) -> Result<Vec<LinkId>> {
    query("SELECT id FROM links WHERE campaign_id = $1 ORDER BY id")
        .bind(id.0)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

/// Takes all links out of the campaign. That is no edit, and shows in no link's history.
pub async fn release_links(db: &mut Connection, id: CampaignId) -> Result<()> {
    query("UPDATE links SET campaign_id = NULL WHERE campaign_id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn remember_channel(
    db: &mut Connection,
    workspace: WorkspaceId,
    channel: &Channel,
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO own_channels (workspace_id, source, medium, content, used_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (workspace_id, source, medium, content) DO UPDATE SET used_at = $5",
    )
    .bind(workspace.0)
    .bind(channel.source.as_str())
    .bind(channel.medium.as_str())
    .bind(channel.content.as_str())
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns up to `limit` of the workspace's own channels, the last used first.
pub async fn own_channels(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: i64,
) -> Result<Vec<Channel>> {
    query(
        "SELECT source, medium, content FROM own_channels WHERE workspace_id = $1
         ORDER BY used_at DESC, source, medium, content LIMIT $2",
    )
    .bind(workspace.0)
    .bind(limit)
    .all(db, |row| {
        Ok(Channel {
            source: row.get("source")?,
            medium: row.get("medium")?,
            content: row.get("content")?,
        })
    })
    .await
}

/// Returns the destinations with UTM parameters among the workspace's newest links, one to a line.
pub async fn recent_utm_urls(db: &mut Connection, workspace: WorkspaceId) -> Result<String> {
    let position = db.strpos_function();
    query(format!(
        "SELECT COALESCE(string_agg(url, '\n'), '') AS urls
         FROM (SELECT url FROM links WHERE workspace_id = $1 ORDER BY created_at DESC, id DESC LIMIT $2) AS newest
         WHERE octet_length(url) <= $3 AND {position}(url, 'utm_') > 0"
    ))
    .bind(workspace.0)
    .bind(LINKS_SEARCHED_FOR_VALUES)
    .bind(MAX_SEARCHED_URL_BYTES)
    .one(db, |row| row.get("urls"))
    .await
}

fn read_campaign(row: &Row) -> Result<Campaign> {
    Ok(Campaign {
        id: CampaignId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        name: row.get("name")?,
        url: row.get("url")?,
        utm_campaign: row.get("utm_campaign")?,
        tracks_conversions: row.get("tracks_conversions")?,
        created_at: row.time("created_at")?,
    })
}
