//! The API endpoints that create, list, read, edit, duplicate, expire and delete links.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::fmt::Display;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::etag::{link_with_etag, parse_if_match};
use super::extract::{JsonBody, LinkAccess, ListQuery};
use super::idempotency::{IdempotentJson, StorableResponse};
use super::link_json::{LinkEditJson, NewLinkJson};
use crate::api::deserialize::from_object;
use crate::http::problem::Problem;
use crate::links::{self, LinkEdit, NewLink};
use crate::model::accounts::Actor;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::options::SampleVisitor;
use crate::model::links::{
    CreatedLink, DestinationSource, ExactLookup, IdempotencyRecord, LinkJson, ListParameters,
};
use crate::{Duan, Error, Result, message};

const MAX_LINK_BODY_MEBIBYTES: usize = 1;
const MAX_BULK_BODY_MEBIBYTES: usize = 16;

/// Create a link
#[utoipa::path(
    post,
    path = "/links",
    params(
        (
            "Idempotency-Key" = Option<String>,
            Header,
            description = "For a day, the same call with it gets the same reply."
        ),
    ),
    request_body = NewLinkJson,
    responses(
        (status = 201, description = "The new link", body = LinkJson),
        (status = 200, description = "An existing link to the same URL", body = LinkJson),
    ),
)]
pub(super) async fn create_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    request: IdempotentJson<MAX_LINK_BODY_MEBIBYTES>,
) -> Result<StorableResponse> {
    let create = |body, request_id| create_one(&duan, actor, body, request_id);
    request.run_once(&duan, actor, create).await
}

/// Creates the link in a request's body. `request_id` is set if it has an idempotency key.
async fn create_one(
    duan: &Arc<Duan>,
    actor: Actor,
    body: Value,
    request_id: Option<i64>,
) -> Result<StorableResponse> {
    let position = 0;
    let new_link = parse_new_link(body, request_id, position)?;
    let created = links::create(duan, actor, new_link).await?;
    let status = if created.reused {
        StatusCode::OK
    } else {
        StatusCode::CREATED
    };
    let link = created_json(duan, created);
    StorableResponse::new(status, Some(location_of(duan, &link.id)), &link)
}

/// Returns the path at which the API has a link.
pub(super) fn location_of(duan: &Duan, id: impl Display) -> String {
    duan.config.public_url.path(&format!("/api/v1/links/{id}"))
}

/// Parses the link at `position` in a request. If the request has an idempotency key, the link gets
/// a record of both, by which a retry finds it.
fn parse_new_link(fields: Value, request_id: Option<i64>, position: i64) -> Result<NewLink> {
    let mut new_link = from_object::<NewLinkJson>(fields)?.parse()?;
    new_link.idempotency_record = request_id.map(|request_id| IdempotencyRecord {
        request_id,
        position,
    });
    Ok(new_link)
}

/// Returns the JSON of a link, which also says whether an existing link was reused.
fn created_json(duan: &Duan, created: CreatedLink) -> LinkJson {
    duan.link_json(created.link).with_reused(created.reused)
}

// The body of a bulk request. Each link is parsed by itself, so that a bad one stops no other.
#[derive(Deserialize, ToSchema)]
pub(super) struct NewLinks {
    /// Up to 1,000.
    #[schema(value_type = Vec<NewLinkJson>)]
    links: Vec<Value>,
}

// The response to a bulk request.
#[derive(Serialize, ToSchema)]
pub(super) struct Outcomes {
    /// One for each link asked for, in the same order.
    items: Vec<Outcome>,
}

/// A link, or why it was refused.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum Outcome {
    Link(Box<LinkJson>),
    Refused { error: Problem },
}

/// Create many links
///
/// A link that is refused stops no other. The body may have up to 16 MiB.
#[utoipa::path(
    post,
    path = "/links/bulk",
    params(
        (
            "Idempotency-Key" = Option<String>,
            Header,
            description = "For a day, the same call with it gets the same reply."
        ),
    ),
    request_body = NewLinks,
    responses((status = 200, description = "An outcome for each link", body = Outcomes)),
)]
pub(super) async fn create_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    request: IdempotentJson<MAX_BULK_BODY_MEBIBYTES>,
) -> Result<StorableResponse> {
    let create = |body, request_id| create_all(&duan, actor, body, request_id);
    request.run_once(&duan, actor, create).await
}

/// Creates the links in a bulk request's body. `request_id` is set if it has an idempotency key.
async fn create_all(
    duan: &Duan,
    actor: Actor,
    body: Value,
    request_id: Option<i64>,
) -> Result<StorableResponse> {
    let request: NewLinks = from_object(body)?;
    if request.links.len() > MAX_BATCH {
        let reason = message!("too-many-links", limit = MAX_BATCH);
        return Err(Error::invalid("links", reason));
    }
    let new_links = (0..)
        .zip(request.links)
        .map(|(position, fields)| parse_new_link(fields, request_id, position))
        .collect();
    let results = links::create_many(duan, actor, new_links).await?;
    let items = results
        .into_iter()
        .map(|result| match result {
            Ok(created) => Outcome::Link(Box::new(created_json(duan, created))),
            Err(error) => Outcome::Refused {
                error: Problem::from(&error),
            },
        })
        .collect();
    let location = None;
    StorableResponse::new(StatusCode::OK, location, &Outcomes { items })
}

// One page of a list of links.
#[derive(Serialize, ToSchema)]
pub(super) struct LinkPage {
    items: Vec<LinkJson>,
    /// The `cursor` of the next page, or `null` on the last.
    #[schema(required)]
    next: Option<String>,
}

/// List and search links
#[utoipa::path(
    get,
    path = "/links",
    params(ListParameters, ExactLookup),
    responses((status = 200, description = "A page of links", body = LinkPage)),
)]
pub(super) async fn list_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    ListQuery { parameters, lookup }: ListQuery,
) -> Result<Json<LinkPage>> {
    let request = links::exact::narrow(&duan, actor, parameters.parse()?, lookup).await?;
    let page = links::list(&duan, actor, &request).await?;
    let items = page
        .links
        .into_iter()
        .map(|link| duan.link_json(link))
        .collect();
    Ok(Json(LinkPage {
        items,
        next: page.next.map(|cursor| cursor.to_string()),
    }))
}

/// Read a link
#[utoipa::path(
    get,
    path = "/links/{id}",
    params(("id" = String, Path)),
    responses(
        (
            status = 200,
            description = "The link",
            body = LinkJson,
            headers(
                ("ETag" = String, description = "Changes with every edit, and not with visits."),
            )
        ),
    ),
)]
pub(super) async fn get_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    let link = links::find(&duan, actor, id).await?;
    Ok(link_with_etag(&duan, link))
}

/// Edit a link
#[utoipa::path(
    patch,
    path = "/links/{id}",
    params(
        ("id" = String, Path),
        (
            "If-Match" = Option<String>,
            Header,
            description = "The link's `ETag`. If it has changed since, the answer is 412."
        ),
    ),
    request_body = LinkEditJson,
    responses(
        (
            status = 200,
            description = "The link as it is now",
            body = LinkJson,
            headers(
                ("ETag" = String, description = "Changes with every edit, and not with visits."),
            )
        ),
    ),
)]
pub(super) async fn edit_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    headers: HeaderMap,
    JsonBody(edit): JsonBody<LinkEditJson>,
) -> Result<Response> {
    let new_workspace = edit
        .workspace
        .filter(|workspace| *workspace != actor.workspace);
    // A move is checked before the edit, so that a refused move leaves the link unchanged.
    if let Some(workspace) = new_workspace {
        let link = links::find(&duan, actor, id).await?;
        links::check_move(&duan, actor, &[link], workspace).await?;
    }
    let edit = LinkEdit {
        precondition: parse_if_match(&headers),
        ..edit.parse()?
    };
    let mut link = links::edit(&duan, actor, id, edit).await?;
    if let Some(workspace) = new_workspace {
        links::move_to(&duan, actor, &[id], workspace).await?;
        link.workspace = workspace;
        link.content.campaign = None;
    }
    Ok(link_with_etag(&duan, link))
}

/// Delete a link
///
/// This is final, unlike moving it to the trash. Its statistics go with it. Its slug answers 410,
/// and only this workspace can claim it again.
#[utoipa::path(
    delete,
    path = "/links/{id}",
    params(("id" = String, Path)),
    responses((status = 204, description = "Deleted")),
)]
pub(super) async fn delete_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StatusCode> {
    links::delete(&duan, actor, &[id]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Expire a link now
///
/// It answers 410 and keeps its statistics. To bring it back, edit `expires_at`.
#[utoipa::path(
    post,
    path = "/links/{id}/expire",
    params(("id" = String, Path)),
    responses((status = 200, description = "The expired link", body = LinkJson)),
)]
pub(super) async fn expire_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    let mut expired = links::expire(&duan, actor, &[id]).await?;
    let link = expired.links.pop().ok_or_else(Error::not_found)?;
    Ok(link_with_etag(&duan, link))
}

/// Duplicate a link
///
/// The copy has a new code and no statistics. It gets no aliases, `external_id`, `archived` or past expiry.
#[utoipa::path(
    post,
    path = "/links/{id}/duplicate",
    params(("id" = String, Path)),
    responses((status = 201, description = "The new link", body = LinkJson)),
)]
pub(super) async fn duplicate_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StorableResponse> {
    let copy = duan.link_json(links::duplicate(&duan, actor, id).await?);
    StorableResponse::new(
        StatusCode::CREATED,
        Some(location_of(&duan, &copy.id)),
        &copy,
    )
}

// The destination that a link chose for a sample visitor, and the rule or split that chose it.
#[derive(Serialize, ToSchema)]
pub(super) struct Trial {
    url: String,
    /// The place of the rule that held, from 0.
    #[schema(required)]
    rule: Option<usize>,
    /// The place of the side of the split, which a sample visitor gets by chance.
    #[schema(required)]
    split: Option<usize>,
}

/// Try a link's rules
///
/// Tells which destination its rules and split choose for a made-up visitor, whether or not the
/// link works now. Nothing is counted.
#[utoipa::path(
    post,
    path = "/links/{id}/try",
    params(("id" = String, Path)),
    request_body = SampleVisitor,
    responses((status = 200, description = "The destination, and why", body = Trial)),
)]
pub(super) async fn try_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    JsonBody(sample): JsonBody<SampleVisitor>,
) -> Result<Json<Trial>> {
    sample.check()?;
    let content = links::find(&duan, actor, id).await?.content;
    let visitor = sample.visitor(duan.now());
    let chosen = content
        .options
        .choose_destination(content.destination.as_str(), &visitor);
    let mut trial = Trial {
        url: chosen.url.to_owned(),
        rule: None,
        split: None,
    };
    match chosen.source {
        DestinationSource::Main => {}
        DestinationSource::Rule(index) => trial.rule = Some(index),
        DestinationSource::Split(index) => trial.split = Some(index),
    }
    Ok(Json(trial))
}
