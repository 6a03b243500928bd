//! The API endpoints that create, list, change and delete campaigns.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{JsonBody, StrictQuery};
use crate::campaigns::{self, CampaignEdit, CampaignLinks, NewCampaign, NewChannel, NewChannels};
use crate::i18n::Language;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::campaigns::{Campaign, CampaignId, Channel};
use crate::model::links::LinkJson;
use crate::model::paging::Paged;
use crate::{Duan, Result};

#[derive(Deserialize, ToSchema)]
#[schema(as = NewCampaign)]
pub(super) struct NewCampaignJson {
    /// Up to 100 characters.
    #[schema(example = "Spring launch")]
    name: String,
    /// The web page to which every channel leads.
    #[schema(example = "https://example.com/spring")]
    url: String,
    /// Up to 100. Each gets a link.
    #[serde(default)]
    channels: Vec<ChannelJson>,
    /// The workspace's default unless given.
    track_conversions: Option<bool>,
    /// Made from the name unless given: `spring-launch`.
    utm_campaign: Option<String>,
    /// The host of the links. The workspace's default domain unless given.
    domain: Option<String>,
}

/// UTM values of up to 50 characters. They are put into lower case, with hyphens for spaces.
#[derive(Deserialize, ToSchema)]
#[schema(as = NewChannel)]
struct ChannelJson {
    #[schema(example = "newsletter")]
    source: String,
    /// Unless given, that of the preset with this source, if there is one.
    medium: Option<String>,
    /// Tells apart two links of one source.
    content: Option<String>,
    /// Generated unless given.
    slug: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = NewChannels)]
pub(super) struct NewChannelsJson {
    channels: Vec<ChannelJson>,
    /// The host of the links. The workspace's default domain unless given.
    domain: Option<String>,
}

/// Only the fields given are changed.
#[derive(Deserialize, ToSchema)]
#[schema(as = CampaignEdit)]
pub(super) struct CampaignEditJson {
    /// The links keep their UTM values and titles.
    name: Option<String>,
    /// Where further channels lead. Existing links stay as they are.
    url: Option<String>,
    /// This is set on all of its links too.
    track_conversions: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = CampaignFields)]
struct CampaignFields {
    id: CampaignId,
    workspace: WorkspaceId,
    name: String,
    url: String,
    utm_campaign: String,
    track_conversions: bool,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Campaign)]
pub(super) struct CampaignJson {
    #[serde(flatten)]
    #[schema(inline)]
    fields: CampaignFields,
    /// Oldest first, with those in the trash.
    links: Vec<LinkJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = CampaignSummary)]
pub(super) struct CampaignSummaryJson {
    #[serde(flatten)]
    #[schema(inline)]
    fields: CampaignFields,
    link_count: i64,
    /// Over all time.
    clicks: i64,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// The `next` of the page before.
    cursor: String,
}

impl From<Campaign> for CampaignFields {
    fn from(campaign: Campaign) -> Self {
        Self {
            id: campaign.id,
            workspace: campaign.workspace,
            name: campaign.name,
            url: campaign.url,
            utm_campaign: campaign.utm_campaign,
            track_conversions: campaign.tracks_conversions,
            created_at: campaign.created_at,
        }
    }
}

fn to_json(duan: &Duan, CampaignLinks { campaign, links }: CampaignLinks) -> Json<CampaignJson> {
    Json(CampaignJson {
        fields: campaign.into(),
        links: links.into_iter().map(|link| duan.link_json(link)).collect(),
    })
}

fn parse_channels(channels: Vec<ChannelJson>, domain: Option<String>) -> NewChannels {
    let parse = |json: ChannelJson| NewChannel {
        channel: Channel {
            source: json.source,
            medium: json.medium.unwrap_or_default(),
            content: json.content.unwrap_or_default(),
        },
        slug: json.slug,
    };
    NewChannels {
        channels: channels.into_iter().map(parse).collect(),
        domain,
        language: Language::default(),
    }
}

/// Create a campaign
///
/// It gets a link for each channel. All of them are made, or none.
#[utoipa::path(
    post,
    path = "/campaigns",
    request_body = NewCampaignJson,
    responses((status = 201, description = "The new campaign", body = CampaignJson)),
)]
pub(super) async fn create_campaign(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(body): JsonBody<NewCampaignJson>,
) -> Result<(StatusCode, Json<CampaignJson>)> {
    let request = NewCampaign {
        name: body.name,
        url: body.url,
        utm_campaign: body.utm_campaign.unwrap_or_default(),
        tracks_conversions: body.track_conversions,
        channels: parse_channels(body.channels, body.domain),
    };
    let created = campaigns::create(&duan, actor, request).await?;
    Ok((StatusCode::CREATED, to_json(&duan, created)))
}

/// List the campaigns
#[utoipa::path(
    get,
    path = "/campaigns",
    params(ListQuery),
    responses((status = 200, description = "The campaigns", body = Paged<CampaignSummaryJson>)),
)]
pub(super) async fn list_campaigns(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(query): StrictQuery<ListQuery>,
) -> Result<Json<Paged<CampaignSummaryJson>>> {
    let page = campaigns::list(&duan, actor, &query.cursor).await?;
    Ok(Json(page.map(|summary| CampaignSummaryJson {
        fields: summary.campaign.into(),
        link_count: summary.links,
        clicks: summary.clicks,
    })))
}

/// A campaign with its links
#[utoipa::path(
    get,
    path = "/campaigns/{campaign}",
    params(("campaign" = String, Path)),
    responses((status = 200, description = "The campaign", body = CampaignJson)),
)]
pub(super) async fn get_campaign(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: CampaignId,
) -> Result<Json<CampaignJson>> {
    Ok(to_json(
        &duan,
        campaigns::find_with_links(&duan, actor, id).await?,
    ))
}

/// Change a campaign
#[utoipa::path(
    patch,
    path = "/campaigns/{campaign}",
    params(("campaign" = String, Path)),
    request_body = CampaignEditJson,
    responses((status = 200, description = "The campaign", body = CampaignJson)),
)]
pub(super) async fn edit_campaign(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: CampaignId,
    JsonBody(body): JsonBody<CampaignEditJson>,
) -> Result<Json<CampaignJson>> {
    let edit = CampaignEdit {
        name: body.name,
        url: body.url,
        tracks_conversions: body.track_conversions,
    };
    campaigns::edit(&duan, actor, id, |_| Ok(edit)).await?;
    get_campaign(State(duan), actor, id).await
}

/// Delete a campaign
///
/// Its links stay, with their statistics. Its shared report stops working.
#[utoipa::path(
    delete,
    path = "/campaigns/{campaign}",
    params(("campaign" = String, Path)),
    responses((status = 204, description = "Deleted")),
)]
pub(super) async fn delete_campaign(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: CampaignId,
) -> Result<StatusCode> {
    campaigns::delete(&duan, actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Add channels to a campaign
///
/// All of their links are made, or none. An existing link joins through its own field `campaign`.
#[utoipa::path(
    post,
    path = "/campaigns/{campaign}/channels",
    params(("campaign" = String, Path)),
    request_body = NewChannelsJson,
    responses((status = 201, description = "The campaign, with its new links last", body = CampaignJson)),
)]
pub(super) async fn add_channels(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: CampaignId,
    JsonBody(body): JsonBody<NewChannelsJson>,
) -> Result<(StatusCode, Json<CampaignJson>)> {
    campaigns::add_channels(&duan, actor, id, parse_channels(body.channels, body.domain)).await?;
    Ok((
        StatusCode::CREATED,
        get_campaign(State(duan), actor, id).await?,
    ))
}
