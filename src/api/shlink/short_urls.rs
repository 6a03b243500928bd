//! Reading, editing and deleting one link, and the JSON of a link.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::extract::{Body, LinkCall, Number, parse_time};
use super::{Problem, Result, domains, format_time, visits};
use crate::Duan;
use crate::api::deserialize::deserialize_present;
use crate::links::{self, LinkEdit, LinkPatch};
use crate::model::links::Link;
use crate::model::links::slug::key;

/// The fields that creating and editing share. An absent one stays as it is, and `null` clears it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Fields {
    pub long_url: Option<String>,
    #[serde(deserialize_with = "deserialize_present")]
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    #[serde(deserialize_with = "deserialize_present")]
    valid_since: Option<Option<String>>,
    #[serde(deserialize_with = "deserialize_present")]
    valid_until: Option<Option<String>>,
    #[serde(deserialize_with = "deserialize_present")]
    max_visits: Option<Option<Number>>,
    forward_query: Option<bool>,
    crawlable: Option<bool>,
}

impl Fields {
    /// Converts all but the destination.
    pub fn into_patch(self) -> Result<LinkPatch> {
        Ok(LinkPatch {
            title: self.title,
            tags: self.tags,
            starts_at: self
                .valid_since
                .map(|text| parse_time("validSince", text))
                .transpose()?,
            expires_at: self
                .valid_until
                .map(|text| parse_time("validUntil", text))
                .transpose()?,
            max_clicks: self
                .max_visits
                .map(|number| Number::parse("maxVisits", number))
                .transpose()?,
            forward_query: self.forward_query,
            ..LinkPatch::default()
        })
    }
}

pub(super) async fn get(LinkCall { caller, link, .. }: LinkCall) -> Json<Value> {
    Json(to_json(&caller.duan, link))
}

pub(super) async fn edit(
    LinkCall { caller, link, .. }: LinkCall,
    Body(mut fields): Body<Fields>,
) -> Result<Json<Value>> {
    if fields.crawlable == Some(false) {
        let reason = "Duan's robots.txt lets crawlers follow every link, since previews need that.";
        return Err(Problem::invalid("crawlable", reason));
    }
    let edit = LinkEdit {
        url: fields.long_url.take(),
        patch: fields.into_patch()?,
        ..LinkEdit::default()
    };
    let link = links::edit(&caller.duan, caller.actor, link.id, edit).await?;
    Ok(Json(to_json(&caller.duan, link)))
}

/// Deletes a link for good, as Shlink does.
pub(super) async fn delete(LinkCall { caller, link, slug }: LinkCall) -> Result<StatusCode> {
    // Shlink has no aliases, so its client cannot mean to delete a link of another name.
    if key(&slug) != key(&link.slug) {
        let detail = format!(
            "\"{slug}\" is an alias of \"{}\". Delete the link by that name.",
            link.slug
        );
        return Err(Problem::new(StatusCode::CONFLICT, None, &detail));
    }
    links::delete(&caller.duan, caller.actor, &[link.id]).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) fn to_json(duan: &Duan, link: Link) -> Value {
    let content = &link.content;
    let options = &content.options;
    json!({
        "shortCode": link.slug,
        "shortUrl": duan.short_url(&link),
        "longUrl": content.destination.as_str(),
        "dateCreated": format_time(link.created_at),
        "visitsSummary": visits::summary(link.counts),
        "tags": content.tags,
        "meta": {
            "validSince": options.starts_at.map(format_time),
            "validUntil": link.expiry(duan.now()).map(format_time),
            "maxVisits": options.max_clicks,
        },
        "domain": link.host.is_some().then(|| domains::authority(&duan.base_of(&link))),
        "title": content.title,
        "crawlable": true,
        "forwardQuery": options.forward_query,
        "hasRedirectRules": !options.rules.is_empty(),
    })
}
