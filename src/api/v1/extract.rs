//! Reading a call's key, path, parameters and body, with every failure as a problem.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::accounts::{api_keys, workspaces};
use crate::http::body::read_body;
use crate::http::path_ids;
use crate::model::accounts::{Actor, Admin, WorkspaceId};
use crate::model::error::RefusalKind;
use crate::model::links::LinkId;
use crate::model::text::line;
use crate::{Duan, Error, Result, message};

/// A parameter that every call takes.
const WORKSPACE: &str = "workspace";

/// The key's user, in the workspace that the request names, or else in the key's own.
impl FromRequestParts<Arc<Duan>> for Actor {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let key_holder = authenticate(duan, parts).await?;
        let named = enter_named_workspace(duan, key_holder, parts).await?;
        Ok(named.unwrap_or(key_holder))
    }
}

/// For a call on one link: the link's id from the path, and who acts on it.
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

/// As the [`Actor`] extractor, for routes whose path may hold a [`LinkId`]. Unless the request names
/// a workspace, the actor is in that link's, if the key can enter it.
pub(super) async fn actor_for_link(duan: &Arc<Duan>, parts: &mut Parts) -> Result<Actor> {
    let key_holder = authenticate(duan, parts).await?;
    if let Some(actor) = enter_named_workspace(duan, key_holder, parts).await? {
        return Ok(actor);
    }
    match path_ids::optional::<LinkId>(parts).await? {
        Some(link) => workspaces::at_link(duan, key_holder, link).await,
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

/// The actor in the workspace that the path or else the query names. `None` if neither names one.
async fn enter_named_workspace(
    duan: &Duan,
    actor: Actor,
    parts: &mut Parts,
) -> Result<Option<Actor>> {
    if let Some(workspace) = path_ids::optional::<WorkspaceId>(parts).await? {
        return workspaces::enter(duan, actor, workspace).await.map(Some);
    }
    let query = parts.uri.query().unwrap_or_default();
    let named = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == WORKSPACE);
    let Some((_, id)) = named else {
        return Ok(None);
    };
    // No workspace has the id 0, so a malformed id is refused like an unknown one.
    let workspace = id.parse().unwrap_or(WorkspaceId(0));
    workspaces::enter_named(duan, actor, workspace)
        .await
        .map(Some)
}

impl FromRequestParts<Arc<Duan>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        Self::of(Actor::from_request_parts(parts, duan).await?)
    }
}

/// A query whose parameters are all known, so that a misspelt filter is not silently dropped.
pub(super) struct Parameters<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let mut object = Map::new();
        for (name, value) in
            url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
        {
            if object.insert(name.to_string(), value.into()).is_some() {
                return Err(Error::invalid(
                    &line::excerpt(&name),
                    message!("given-twice"),
                ));
            }
        }
        object.remove(WORKSPACE);
        from_object(object.into()).map(Self)
    }
}

/// A JSON object of at most `MEBIBYTES`, whatever `Content-Type` says: `curl -d` sends another.
pub(super) struct JsonBody<T, const MEBIBYTES: usize = 1>(pub T);

impl<S: Sync, T: DeserializeOwned, const MEBIBYTES: usize> FromRequest<S>
    for JsonBody<T, MEBIBYTES>
{
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body(), MEBIBYTES << 20).await?;
        let value =
            serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes))
                .map_err(|error| {
                    Error::refused(
                        RefusalKind::Unreadable,
                        message!("not-json", cause = error.to_string()),
                    )
                })?;
        from_object(value).map(Self)
    }
}

/// As in `rules[0].when`.
fn field_name(path: &serde_ignored::Path) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", field_name(parent)),
        Path::Map {
            parent: Path::Root,
            key,
        } => key.clone(),
        Path::Map { parent, key } => format!("{}.{key}", field_name(parent)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => field_name(parent),
    }
}

/// Reads an object into `T`, and names the field that is unknown or of the wrong type.
pub(super) fn from_object<T: DeserializeOwned>(value: Value) -> Result<T> {
    if !value.is_object() {
        return Err(Error::refused(
            RefusalKind::InvalidField,
            message!("not-an-object"),
        ));
    }
    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path| unknown = Some(field_name(&path));
    let outcome = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(
        value,
        &mut note_unknown,
    ));
    if let Some(field) = unknown {
        return Err(Error::at_field(
            RefusalKind::UnknownField,
            &line::excerpt(&field),
            message!("field-unknown"),
        ));
    }
    outcome.map_err(|error| {
        let cause = error.inner().to_string();
        match cause.strip_prefix("missing field `") {
            Some(field) => {
                let field = format!("{}.{}", error.path(), field.trim_end_matches('`'));
                Error::invalid(field.trim_start_matches('.'), message!("field-missing"))
            }
            None => {
                let expected = cause
                    .rsplit_once(", expected ")
                    .map_or(cause.as_str(), |(_, expected)| expected);
                let expected = match expected {
                    "a sequence" => "an array",
                    "i64" | "usize" => "a whole number",
                    "a map" => "an object",
                    other if other.starts_with("struct") => "an object",
                    other => other,
                };
                Error::invalid(
                    &error.path().to_string(),
                    message!("field-type", expected = expected),
                )
            }
        }
    })
}

/// What `current` becomes when it takes the fields that a call gave.
pub(super) fn patched<T: serde::Serialize + DeserializeOwned>(
    current: T,
    given: Map<String, Value>,
) -> Result<T> {
    let mut fields: Map<String, Value> = serde_json::to_value(current)
        .and_then(serde_json::from_value)
        .map_err(Error::internal)?;
    fields.extend(given);
    from_object(fields.into())
}
