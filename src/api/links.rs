//! The calls on links.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{JsonBody, Parameters, from_object};
use super::link_json::{LinkEditJson, LinkJson, NewLinkJson};
use super::problem::Problem;
use crate::accounts::Actor;
use crate::links::options::{Route, SampleVisitor};
use crate::links::{self, LinkId, ListParameters, MAX_BATCH};
use crate::{Duan, Error, Result, message};

/// Create a link
#[utoipa::path(post, path = "/links", request_body = NewLinkJson, responses(
    (status = 201, description = "The new link", body = LinkJson),
    (status = 200, description = "An existing link to the same URL", body = LinkJson),
))]
pub(super) async fn create_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(request): JsonBody<NewLinkJson>,
) -> Result<Response> {
    let created = links::create(&duan, actor, request.parse()?).await?;
    let status = if created.reused { StatusCode::OK } else { StatusCode::CREATED };
    let link = LinkJson::created(&duan, created);
    let location = duan.config.public_url.path(&format!("/api/v1/links/{}", link.id));
    Ok((status, [(header::LOCATION, location)], Json(link)).into_response())
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewLinks {
    /// Up to 1,000.
    #[schema(value_type = Vec<NewLinkJson>)]
    links: Vec<serde_json::Value>,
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
#[utoipa::path(post, path = "/links/bulk", request_body = NewLinks, responses(
    (status = 200, description = "An outcome for each link", body = Outcomes),
))]
pub(super) async fn create_links(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(request): JsonBody<NewLinks, 16>,
) -> Result<Json<Outcomes>> {
    if request.links.len() > MAX_BATCH {
        return Err(Error::invalid("links", message!("too-many-links", limit = MAX_BATCH)));
    }
    let requests = request.links.into_iter().map(|item| from_object::<NewLinkJson>(item)?.parse());
    let outcomes = links::create_many(&duan, actor, requests.collect()).await?;
    let items = outcomes.into_iter().map(|outcome| match outcome {
        Ok(created) => Outcome::Link(LinkJson::created(&duan, created).into()),
        Err(error) => Outcome::Refused { error: Problem::from(&error) },
    });
    Ok(Json(Outcomes { items: items.collect() }))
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
    let items = page.links.into_iter().map(|link| LinkJson::new(&duan, link)).collect();
    Ok(Json(LinkPage { items, next: page.next.map(|cursor| cursor.to_string()) }))
}

/// Read a link
#[utoipa::path(get, path = "/links/{id}", params(("id" = String, Path)), responses(
    (status = 200, description = "The link", body = LinkJson),
))]
pub(super) async fn get_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
) -> Result<Json<LinkJson>> {
    Ok(Json(LinkJson::new(&duan, links::find(&duan, actor, id).await?)))
}

/// Edit a link
#[utoipa::path(patch, path = "/links/{id}", params(("id" = String, Path)), request_body = LinkEditJson, responses(
    (status = 200, description = "The link as it is now", body = LinkJson),
))]
pub(super) async fn edit_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
    JsonBody(edit): JsonBody<LinkEditJson>,
) -> Result<Json<LinkJson>> {
    let new_home = edit.workspace.filter(|workspace| *workspace != actor.workspace);
    if let Some(to) = new_home {
        links::check_move(&duan, actor, &[links::find(&duan, actor, id).await?], to).await?;
    }
    let mut link = links::edit(&duan, actor, id, edit.parse()?).await?;
    if let Some(to) = new_home {
        links::move_to(&duan, actor, &[id], to).await?;
        link.workspace = to;
    }
    Ok(Json(LinkJson::new(&duan, link)))
}

/// Delete a link
///
/// Its statistics go with it. Its slug answers 410, and only this workspace can claim it again.
#[utoipa::path(delete, path = "/links/{id}", params(("id" = String, Path)), responses(
    (status = 204, description = "Deleted"),
))]
pub(super) async fn delete_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
) -> Result<StatusCode> {
    links::delete(&duan, actor, &[id]).await.map(|_| StatusCode::NO_CONTENT)
}

/// Expire a link now
///
/// It answers 410 and keeps its statistics. To bring it back, edit `expires_at`.
#[utoipa::path(post, path = "/links/{id}/expire", params(("id" = String, Path)), responses(
    (status = 200, description = "The expired link", body = LinkJson),
))]
pub(super) async fn expire_link(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
) -> Result<Json<LinkJson>> {
    let link = links::expire(&duan, actor, &[id]).await?.links.pop().ok_or_else(Error::not_found)?;
    Ok(Json(LinkJson::new(&duan, link)))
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
    actor: Actor,
    id: LinkId,
    JsonBody(sample): JsonBody<SampleVisitor>,
) -> Result<Json<Trial>> {
    sample.check()?;
    let content = links::find(&duan, actor, id).await?.content;
    let (route, url) = content.options.route(content.destination.as_str(), &sample.visitor(duan.now()));
    let (rule, split) = match route {
        Route::Main => (None, None),
        Route::Rule(place) => (Some(place), None),
        Route::Split(place) => (None, Some(place)),
    };
    Ok(Json(Trial { url: url.to_owned(), rule, split }))
}
