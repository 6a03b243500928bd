//! The axum extractors of the JSON API. They authenticate a request and read its query parameters
//! and body, and reject it with an [`Error`], which is sent as problem details.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::accounts::{api_keys, workspaces};
use crate::api::deserialize::{from_object, parse_json};
use crate::http::body::{MIB, read_body};
use crate::http::path_ids;
use crate::model::accounts::{Actor, Admin, WorkspaceId};
use crate::model::error::RefusalKind;
use crate::model::links::{ExactLookup, LinkId, ListParameters};
use crate::model::text::line;
use crate::{Duan, Error, Result, message};

/// The query parameter with which any request can name the workspace that it acts in.
const WORKSPACE_PARAMETER: &str = "workspace";
/// No workspace has this id.
const UNKNOWN_WORKSPACE: WorkspaceId = WorkspaceId(0);

/// Extracts the API key's user, in the workspace that the request names or else in the key's own.
impl FromRequestParts<Arc<Duan>> for Actor {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let key_holder = authenticate(duan, parts).await?;
        let named = enter_named_workspace(duan, key_holder, parts).await?;
        Ok(named.unwrap_or(key_holder))
    }
}

/// Extracts the id of the link that the path names, and the user who acts on that link.
pub(super) struct LinkAccess {
    pub actor: Actor,
    pub id: LinkId,
}

impl FromRequestParts<Arc<Duan>> for LinkAccess {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let actor = actor_for_link(duan, parts).await?;
        let id = path_ids::required(parts).await?;
        Ok(Self { actor, id })
    }
}

/// Works like the [`Actor`] extractor, for routes whose path may hold a [`LinkId`]. Unless the
/// request names a workspace, the actor is in the link's workspace, if the key has access to it.
pub(super) async fn actor_for_link(duan: &Arc<Duan>, parts: &mut Parts) -> Result<Actor> {
    let key_holder = authenticate(duan, parts).await?;
    if let Some(actor) = enter_named_workspace(duan, key_holder, parts).await? {
        return Ok(actor);
    }
    match path_ids::optional::<LinkId>(parts).await? {
        Some(link) => workspaces::enter_for_link(duan, key_holder, link).await,
        None => Ok(key_holder),
    }
}

/// Checks the request's bearer key, and returns its user in the key's own workspace.
async fn authenticate(duan: &Arc<Duan>, parts: &Parts) -> Result<Actor> {
    let authorization = parts
        .headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    match authorization.and_then(|value| value.split_once(' ')) {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => {
            api_keys::authenticate(duan, key.trim()).await
        }
        _ => Err(Error::refused(
            RefusalKind::Unauthenticated,
            message!("key-missing"),
        )),
    }
}

/// Switches the actor to the workspace that the path or else the query names. Returns `None` if
/// neither names one.
async fn enter_named_workspace(
    duan: &Duan,
    actor: Actor,
    parts: &mut Parts,
) -> Result<Option<Actor>> {
    if let Some(workspace) = path_ids::optional::<WorkspaceId>(parts).await? {
        return workspaces::enter(duan, actor, workspace).await.map(Some);
    }
    let query = parts.uri.query().unwrap_or_default();
    let named =
        url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == WORKSPACE_PARAMETER);
    let Some((_, id)) = named else {
        return Ok(None);
    };
    // A malformed id is refused in the same way as an unknown one.
    let workspace = id.parse().unwrap_or(UNKNOWN_WORKSPACE);
    workspaces::enter_from_input(duan, actor, workspace)
        .await
        .map(Some)
}

/// Extracts the API key's user, and refuses the request unless they may act as an admin.
impl FromRequestParts<Arc<Duan>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        Self::from_actor(Actor::from_request_parts(parts, duan).await?)
    }
}

/// Extracts the query parameters. Unlike axum's `Query`, it refuses unknown and repeated ones, so
/// that a misspelt filter is not silently dropped.
pub(super) struct StrictQuery<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for StrictQuery<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let object = query_as_object(parts, None)?;
        from_object(object.into()).map(Self)
    }
}

/// Works like [`StrictQuery`] for the filters of a list of links, in which `tag` may be repeated.
pub(super) struct LinkQuery<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for LinkQuery<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let object = query_as_object(parts, Some("tag"))?;
        from_object(object.into()).map(Self)
    }
}

/// Extracts the parameters of a list of links, with those that look up links exactly.
pub(super) struct ListQuery {
    pub parameters: ListParameters,
    pub lookup: ExactLookup,
}

impl<S: Sync> FromRequestParts<S> for ListQuery {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let (exact, others): (Map<_, _>, Map<_, _>) = query_as_object(parts, Some("tag"))?
            .into_iter()
            .partition(|(name, _)| ExactLookup::NAMES.contains(&name.as_str()));
        Ok(Self {
            parameters: from_object(others.into())?,
            lookup: from_object(exact.into())?,
        })
    }
}

/// Removes a query parameter that is `true` or `false`, and returns it. It is false if it is
/// absent.
pub(super) fn take_flag(parameters: &mut Map<String, Value>, name: &str) -> Result<bool> {
    let Some(value) = parameters.remove(name) else {
        return Ok(false);
    };
    match value.as_str() {
        Some("true") => Ok(true),
        Some("false") => Ok(false),
        _ => Err(Error::not_a_choice(name, "true, false")),
    }
}

/// Collects the query parameters as a JSON object of strings. The `repeatable` one becomes an array.
fn query_as_object(parts: &Parts, repeatable: Option<&str>) -> Result<Map<String, Value>> {
    let query = parts.uri.query().unwrap_or_default();
    let mut object = Map::new();
    let mut repeated = Vec::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        if repeatable == Some(name.as_ref()) {
            repeated.push(value);
            continue;
        }
        if object.contains_key(name.as_ref()) {
            let field = line::excerpt(&name);
            return Err(Error::invalid(&field, message!("given-twice")));
        }
        object.insert(name.into_owned(), value.into());
    }
    object.extend(repeatable.map(|name| (name.to_owned(), repeated.into())));
    // The workspace is read by the `Actor` extractor, and is no parameter of the handler.
    object.remove(WORKSPACE_PARAMETER);
    Ok(object)
}

/// Extracts a body that is a JSON object of at most `MEBIBYTES`. It ignores `Content-Type`, since
/// `curl -d` labels its data as a form.
pub(super) struct JsonBody<T, const MEBIBYTES: usize = 1>(pub T);

impl<S: Sync, T: DeserializeOwned, const MEBIBYTES: usize> FromRequest<S>
    for JsonBody<T, MEBIBYTES>
{
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body(), MEBIBYTES * MIB).await?;
        from_object(parse_json(&bytes)?).map(Self)
    }
}
