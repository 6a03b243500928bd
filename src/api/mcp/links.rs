//! The tools that make, find, change and draw links.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::{Effect, ToolCall, reply};
use crate::api::deserialize::parse_time;
use crate::links::{self, BulkOutcome, LinkEdit, LinkPatch, NewLink, exact, qr, trash};
use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::links::{ExactLookup, Link, ListParameters, Status};
use crate::model::qr_style::QrStyle;
use crate::model::text::line;
use crate::qr::Format;
use crate::{Duan, Error, Result, message};

const PAGE_SIZE: usize = 20;
const QR_CODE_PIXELS: usize = 512;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Shorten {
    /// Where the link leads.
    url: String,
    /// The part after the domain, such as `spring-sale`. Generated unless given.
    slug: Option<String>,
    /// The host of the short link. The workspace's default unless given.
    domain: Option<String>,
    title: Option<String>,
    tags: Option<Vec<String>>,
    /// For the workspace's members. No visitor sees them.
    notes: Option<String>,
    /// When the link stops working, such as `2030-01-31T18:00:00Z`.
    expires_at: Option<String>,
}

impl ToolCall for Shorten {
    const NAME: &str = "shorten";
    const DESCRIPTION: &str = "Create a short link. Given only a URL that has been shortened \
        before, it returns that link.";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let request = NewLink {
            url: self.url,
            slug: self.slug,
            domain: self.domain,
            patch: LinkPatch {
                title: Some(self.title),
                tags: self.tags,
                notes: Some(self.notes),
                expires_at: parse_expiry(self.expires_at)?,
                ..LinkPatch::default()
            },
            ..NewLink::default()
        };
        let created = links::create(duan, actor, request).await?;
        Ok(reply(to_json(duan, &created.link)))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Find {
    /// Words that must all occur in the short URL, destination, title, tags or notes.
    query: String,
    /// Exactly this short URL or slug.
    link: String,
    /// Exactly this destination.
    url: String,
    tag: String,
    /// `active`, `scheduled`, `expired`, `used_up`, `disabled` or `trashed`. Without it, all but `trashed`.
    status: String,
    /// `created` (newest first, the default), `clicks` or `last_clicked`.
    sort: String,
    /// The `next` of the page before.
    cursor: String,
}

impl ToolCall for Find {
    const NAME: &str = "find_links";
    const DESCRIPTION: &str =
        "Search or list links, 20 at a time, with their destinations and all-time clicks.";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let parameters = ListParameters {
            q: self.query,
            tag: vec![self.tag],
            status: self.status,
            sort: self.sort,
            limit: PAGE_SIZE.to_string(),
            cursor: self.cursor,
            ..ListParameters::default()
        };
        let lookup = ExactLookup {
            url: Some(self.url).filter(|url| !url.is_empty()),
            ..ExactLookup::default()
        };
        let mut request = exact::narrow(duan, actor, parameters.parse()?, lookup).await?;
        if !self.link.is_empty() {
            let link = find(duan, actor, &self.link).await?;
            request.ids = Some(vec![link.id]);
            request.status = request
                .status
                .or(link.trashed_at.and(Some(Status::Trashed)));
        }
        let page = links::list(duan, actor, &request).await?;
        let found: Vec<Value> = page.links.iter().map(|link| to_json(duan, link)).collect();
        Ok(reply(
            json!({"links": found, "next": page.next.map(|cursor| cursor.to_string())}),
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edit {
    /// The link's short URL or slug.
    link: String,
    /// A new destination. Everyone who has the short link is sent there from now on.
    url: Option<String>,
    /// A new slug. The old one goes on working.
    slug: Option<String>,
    /// An empty text removes it.
    title: Option<String>,
    /// These replace all of the link's tags.
    tags: Option<Vec<String>>,
    /// An empty text removes them.
    notes: Option<String>,
    /// When the link stops working. An empty text removes the expiry, which brings an expired link back.
    expires_at: Option<String>,
}

impl ToolCall for Edit {
    const NAME: &str = "edit_link";
    const DESCRIPTION: &str =
        "Change a link. Only the fields given change, and the link's history keeps the old values.";
    const EFFECT: Effect = Effect::Changes;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let id = find(duan, actor, &self.link).await?.id;
        let edit = LinkEdit {
            url: self.url,
            slug: self.slug,
            patch: LinkPatch {
                title: self.title.map(Some),
                tags: self.tags,
                notes: self.notes.map(Some),
                expires_at: parse_expiry(self.expires_at)?,
                ..LinkPatch::default()
            },
            ..LinkEdit::default()
        };
        Ok(reply(to_json(
            duan,
            &links::edit(duan, actor, id, edit).await?,
        )))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Expire {
    /// The link's short URL or slug.
    link: String,
}

impl ToolCall for Expire {
    const NAME: &str = "expire_link";
    const DESCRIPTION: &str = "Stop a link from working now. It stays in the list with its \
        statistics, and edit_link can bring it back.";
    const EFFECT: Effect = Effect::Changes;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let id = find(duan, actor, &self.link).await?.id;
        reply_with_link(duan, links::expire(duan, actor, &[id]).await?)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Trash {
    /// The link's short URL or slug.
    link: String,
    /// Takes the link out of the trash instead.
    restore: Option<bool>,
}

impl ToolCall for Trash {
    const NAME: &str = "trash_link";
    const DESCRIPTION: &str = "Move a link to the trash, where it stops working. It can be \
        restored for 30 days, and is deleted after that.";
    const EFFECT: Effect = Effect::Changes;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let ids = [find(duan, actor, &self.link).await?.id];
        let outcome = match self.restore {
            Some(true) => trash::restore(duan, actor, &ids).await?,
            _ => trash::put(duan, actor, &ids).await?,
        };
        reply_with_link(duan, outcome)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct QrCode {
    /// The link's short URL or slug.
    link: String,
}

impl ToolCall for QrCode {
    const NAME: &str = "get_qr_code";
    const DESCRIPTION: &str = "Draw a link's QR code as a PNG, in its saved style.";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let link = find(duan, actor, &self.link).await?;
        let style = QrStyle {
            size: QR_CODE_PIXELS,
            ..link.qr_style.clone()
        };
        let encoded_url = qr::encoded_url(duan, &link, &style).await?;
        let file = qr::render_file(duan, &link, style, Format::Png).await?;
        let status = link.status(duan.now()).name();
        Ok(CallToolResult::success(vec![
            ContentBlock::image(STANDARD.encode(file.bytes), Format::Png.media_type()),
            ContentBlock::text(format!(
                "The code holds {encoded_url}. The link is {status}."
            )),
        ]))
    }
}

/// Finds a link by its short URL, or else by its slug on the workspace's default domain.
pub(super) async fn find(duan: &Duan, actor: Actor, name: &str) -> Result<Link> {
    let mut id = exact::find_id_by_short_url(duan, actor, name).await?;
    if id.is_none() {
        id = exact::find_id_on_host(duan, actor, None, name).await?;
    }
    let unknown = || {
        Error::at_field(
            RefusalKind::NotFound,
            "link",
            message!("link-unknown", link = line::excerpt(name)),
        )
    };
    links::find(duan, actor, id.ok_or_else(unknown)?).await
}

/// Reads an expiry for a patch. An empty text clears it.
fn parse_expiry(text: Option<String>) -> Result<Option<Option<jiff::Timestamp>>> {
    let parse = |text: String| parse_time("expires_at", Some(text).filter(|text| !text.is_empty()));
    text.map(parse).transpose()
}

fn reply_with_link(duan: &Duan, outcome: BulkOutcome) -> Result<CallToolResult> {
    let link = outcome.links.first().ok_or_else(Error::not_found)?;
    Ok(reply(to_json(duan, link)))
}

pub(super) fn to_json(duan: &Duan, link: &Link) -> Value {
    let content = &link.content;
    let options = &content.options;
    let has_other_destinations = !options.rules.is_empty() || !options.split.is_empty();
    json!({
        "short_url": duan.short_url(link),
        "url": content.destination.as_str(),
        "status": link.status(duan.now()),
        "clicks": link.counts.clicks,
        "title": content.title,
        "tags": Some(&content.tags).filter(|tags| !tags.is_empty()),
        "notes": content.notes,
        "created_at": link.created_at,
        "expires_at": link.expiry(duan.now()),
        "campaign": content.campaign,
        "has_password": options.password_hash.is_some().then_some(true),
        "rules_or_split_override_url": has_other_destinations.then_some(true),
    })
}
