//! The JSON form of a link, which the API, webhooks and exports share.
//!
//! The doc comments of the struct's fields are published in the OpenAPI document.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::options::{Card, Rule, SplitPart};
use super::{Link, Status};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::public_url::PublicUrl;

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkJson {
    pub id: String,
    workspace: WorkspaceId,
    /// The host of the short URL.
    domain: String,
    slug: String,
    /// The link to share, in ASCII.
    short_url: String,
    /// The destination, exactly as the `Location` header carries it.
    url: String,
    #[schema(required)]
    title: Option<String>,
    tags: Vec<String>,
    #[schema(required)]
    notes: Option<String>,
    archived: bool,
    #[schema(required)]
    external_id: Option<String>,
    status: Status,
    /// Why an admin has disabled it. A link that only the policy stops has none.
    #[schema(required)]
    disabled_reason: Option<String>,
    /// Visits by people.
    clicks: i64,
    /// Visits by crawlers, previews and other programs.
    bots: i64,
    /// When a person last clicked it.
    #[schema(required, format = DateTime)]
    last_clicked_at: Option<String>,
    #[schema(format = DateTime)]
    created_at: String,
    /// The user who made it.
    created_by: UserId,
    /// When it was moved to the trash. It is deleted 30 days later.
    #[schema(required, format = DateTime)]
    trashed_at: Option<String>,
    #[schema(required, format = DateTime)]
    expires_at: Option<String>,
    redirect_status: u16,
    aliases: Vec<String>,
    #[schema(required, format = DateTime)]
    starts_at: Option<String>,
    #[schema(required)]
    max_clicks: Option<i64>,
    has_password: bool,
    confirm: bool,
    #[schema(required)]
    expired_url: Option<String>,
    forward_query: bool,
    forward_path: bool,
    #[schema(required)]
    preview: Option<Card>,
    /// The destination's own card, once `fetch_title` has brought it.
    #[schema(required)]
    fetched_preview: Option<Card>,
    rules: Vec<Rule>,
    split: Vec<SplitPart>,
    /// The id of its campaign.
    #[schema(required)]
    campaign: Option<CampaignId>,
    track_conversions: bool,
    /// Its destination has failed several checks in a row.
    broken: bool,
    /// Why creation would have refused a link that an admin imported.
    #[schema(required)]
    import_note: Option<String>,
    /// Only in the answer to a creation: whether an existing link was returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reused: Option<bool>,
}

impl LinkJson {
    /// Converts a link, with the status and expiry that it has at the time `now`.
    pub fn new(link: Link, public_url: &PublicUrl, now: Timestamp) -> Self {
        let status = link.status(now);
        let base_url = public_url.for_host(link.host.as_deref());
        let expiry = link.expiry(now);
        let options = link.content.options;
        Self {
            id: link.id.to_string(),
            workspace: link.workspace,
            domain: base_url.host().to_owned(),
            short_url: base_url.short_url(&link.slug),
            status,
            disabled_reason: link.disabled_reason,
            slug: link.slug,
            url: link.content.destination.as_str().to_owned(),
            title: link.content.title,
            tags: link.content.tags,
            notes: link.content.notes,
            archived: link.content.is_archived,
            external_id: link.content.external_id,
            clicks: link.counts.clicks,
            bots: link.counts.bots,
            last_clicked_at: link.last_clicked_at.map(|time| time.to_string()),
            created_at: link.created_at.to_string(),
            created_by: link.created_by,
            trashed_at: link.trashed_at.map(|time| time.to_string()),
            expires_at: expiry.map(|time| time.to_string()),
            redirect_status: link.content.redirect_status.code(),
            aliases: link.aliases,
            starts_at: options.starts_at.map(|time| time.to_string()),
            max_clicks: options.max_clicks,
            has_password: options.password_hash.is_some(),
            confirm: options.confirm,
            expired_url: options.expired_url,
            forward_query: options.forward_query,
            forward_path: options.forward_path,
            preview: options
                .preview
                .map(|card| card.with_absolute_image_url(public_url)),
            fetched_preview: link.fetched_card,
            rules: options.rules,
            split: options.split,
            campaign: link.content.campaign,
            track_conversions: options.track_conversions,
            broken: link.broken_reason.is_some(),
            import_note: link.import_note,
            reused: None,
        }
    }

    /// Sets `reused`, which says whether a request to create a link returned an existing one.
    pub fn with_reused(self, reused: bool) -> Self {
        Self {
            reused: Some(reused),
            ..self
        }
    }
}
