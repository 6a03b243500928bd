//! The calls on links.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::extract::LinkAccess;
use super::extract::{JsonBody, Parameters, from_object};
use super::idempotency::{Repeatable, Reply};
use super::link_json::{LinkEditJson, NewLinkJson};
use crate::http::problem::Problem;
use crate::links::{self, LinkEdit, NewLink};
use crate::model::accounts::Actor;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::options::SampleVisitor;
use crate::model::links::{IdempotencyRecord, Link, LinkJson, ListParameters, Precondition, Route};
use crate::{Duan, Error, Result, message};

/// Create a link
#[utoipa::path(post, path = "/links", params(
    ("Idempotency-Key" = Option<String>, Header, description = "For a day, the same call with it gets the same reply."),
), request_body = NewLinkJson, responses(
    (status = 201, description = "The new link", body = LinkJson),
    (status = 200, description = "An existing link to the same URL", body = LinkJson),
))]
pub(super) async fn create_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    call: Repeatable<1>,
) -> Result<Reply> {
    let duan = &duan;
    let work = |body: Value, call: Option<i64>| async move {
        let created = links::create(duan, actor, new_link(body, call, 0)?).await?;
        let status = if created.reused {
            StatusCode::OK
        } else {
            StatusCode::CREATED
        };
        let link = duan.link_json(created.link).with_reused(created.reused);
        Reply::new(
            status,
            Some(
                duan.config
                    .public_url
                    .path(&format!("/api/v1/links/{}", link.id)),
            ),
            &link,
        )
    };
    call.answer(duan, actor, work).await
}

fn new_link(fields: Value, call: Option<i64>, position: i64) -> Result<NewLink> {
    Ok(NewLink {
        receipt: call.map(|call| IdempotencyRecord { call, position }),
        ..from_object::<NewLinkJson>(fields)?.parse()?
    })
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewLinks {
    /// Up to 1,000.
    #[schema(value_type = Vec<NewLinkJson>)]
    links: Vec<Value>,
}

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
#[utoipa::path(post, path = "/links/bulk", params(
    ("Idempotency-Key" = Option<String>, Header, description = "For a day, the same call with it gets the same reply."),
), request_body = NewLinks, responses(
    (status = 200, description = "An outcome for each link", body = Outcomes),
))]
pub(super) async fn create_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    call: Repeatable<16>,
) -> Result<Reply> {
    call.answer(&duan, actor, |body, call| {
        create_all(&duan, actor, body, call)
    })
    .await
}

async fn create_all(duan: &Duan, actor: Actor, body: Value, call: Option<i64>) -> Result<Reply> {
    let request: NewLinks = from_object(body)?;
    if request.links.len() > MAX_BATCH {
        return Err(Error::invalid(
            "links",
            message!("too-many-links", limit = MAX_BATCH),
        ));
    }
    let requests = request
        .links
        .into_iter()
        .zip(0..)
        .map(|(fields, position)| new_link(fields, call, position));
    let outcomes = links::create_many(duan, actor, requests.collect()).await?;
    let items = outcomes.into_iter().map(|outcome| match outcome {
        Ok(created) => Outcome::Link(
            duan.link_json(created.link)
                .with_reused(created.reused)
                .into(),
        ),
        Err(error) => Outcome::Refused {
            error: Problem::from(&error),
        },
    });
    Reply::new(
        StatusCode::OK,
        None,
        &Outcomes {
            items: items.collect(),
        },
    )
}

#[derive(Serialize, ToSchema)]
pub(super) struct LinkPage {
    items: Vec<LinkJson>,
    /// The `cursor` of the next page, or `null` on the last.
    #[schema(required)]
    next: Option<String>,
}

/// List and search links
#[utoipa::path(get, path = "/links", params(ListParameters), responses(
    (status = 200, description = "A page of links", body = LinkPage),
))]
pub(super) async fn list_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(parameters): Parameters<ListParameters>,
) -> Result<Json<LinkPage>> {
    let page = links::list(&duan, actor, &parameters.parse()?).await?;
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

/// A link with its `ETag`.
pub(super) fn tagged(duan: &Duan, link: Link) -> Response {
    let etag = format!("\"{}\"", link.etag());
    ([(header::ETAG, etag)], Json(duan.link_json(link))).into_response()
}

/// What a call's `If-Match` asks for. A weak tag counts too, since a proxy that compresses replies weakens theirs.
pub(super) fn if_match(headers: &HeaderMap) -> Precondition {
    let lines = headers
        .get_all(header::IF_MATCH)
        .iter()
        .map(|line| line.to_str().unwrap_or_default());
    let tags: Vec<&str> = lines
        .flat_map(|line| line.split(','))
        .map(str::trim)
        .collect();
    if tags.is_empty() || tags.contains(&"*") {
        return Precondition::None;
    }
    Precondition::Matches(
        tags.iter()
            .map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned())
            .collect(),
    )
}

/// Read a link
#[utoipa::path(get, path = "/links/{id}", params(("id" = String, Path)), responses(
    (status = 200, description = "The link", body = LinkJson,
        headers(("ETag" = String, description = "Changes with every edit, and not with visits."))),
))]
pub(super) async fn get_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    Ok(tagged(&duan, links::find(&duan, actor, id).await?))
}

/// Edit a link
#[utoipa::path(patch, path = "/links/{id}", params(
    ("id" = String, Path),
    ("If-Match" = Option<String>, Header, description = "The link's `ETag`. If it has changed since, the answer is 412."),
), request_body = LinkEditJson, responses(
    (status = 200, description = "The link as it is now", body = LinkJson,
        headers(("ETag" = String, description = "Changes with every edit, and not with visits."))),
))]
pub(super) async fn edit_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    headers: HeaderMap,
    JsonBody(edit): JsonBody<LinkEditJson>,
) -> Result<Response> {
    let new_home = edit
        .workspace
        .filter(|workspace| *workspace != actor.workspace);
    if let Some(to) = new_home {
        links::check_move(&duan, actor, &[links::find(&duan, actor, id).await?], to).await?;
    }
    let edit = LinkEdit {
        precondition: if_match(&headers),
        ..edit.parse()?
    };
    let mut link = links::edit(&duan, actor, id, edit).await?;
    if let Some(to) = new_home {
        links::move_to(&duan, actor, &[id], to).await?;
        link.workspace = to;
    }
    Ok(tagged(&duan, link))
}

/// Delete a link
///
/// Its statistics go with it. Its slug answers 410, and only this workspace can claim it again.
#[utoipa::path(delete, path = "/links/{id}", params(("id" = String, Path)), responses(
    (status = 204, description = "Deleted"),
))]
pub(super) async fn delete_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StatusCode> {
    links::delete(&duan, actor, &[id])
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// Expire a link now
///
/// It answers 410 and keeps its statistics. To bring it back, edit `expires_at`.
#[utoipa::path(post, path = "/links/{id}/expire", params(("id" = String, Path)), responses(
    (status = 200, description = "The expired link", body = LinkJson),
))]
pub(super) async fn expire_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    let link = links::expire(&duan, actor, &[id])
        .await?
        .links
        .pop()
        .ok_or_else(Error::not_found)?;
    Ok(tagged(&duan, link))
}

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
/// Tells which destination its rules and split choose for a made-up visitor, whether or not the link works now. Nothing is counted.
#[utoipa::path(post, path = "/links/{id}/try", params(("id" = String, Path)), request_body = SampleVisitor, responses(
    (status = 200, description = "The destination, and why", body = Trial),
))]
pub(super) async fn try_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    JsonBody(sample): JsonBody<SampleVisitor>,
) -> Result<Json<Trial>> {
    sample.check()?;
    let content = links::find(&duan, actor, id).await?.content;
    let (route, url) = content
        .options
        .route(content.destination.as_str(), &sample.visitor(duan.now()));
    let (rule, split) = match route {
        Route::Main => (None, None),
        Route::Rule(place) => (Some(place), None),
        Route::Split(place) => (None, Some(place)),
    };
    Ok(Json(Trial {
        url: url.to_owned(),
        rule,
        split,
    }))
}
