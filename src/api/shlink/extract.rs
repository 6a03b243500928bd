//! Reads the key, the query, the body and the link of a request. Like Shlink, it passes over
//! parameters and fields that it does not know.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::{Problem, Result, domains};
use crate::accounts::api_keys;
use crate::api::deserialize::{self, from_object_leniently, parse_json};
use crate::http::body::{MIB, read_body};
use crate::http::path_ids::path_parameter;
use crate::model::accounts::Actor;
use crate::model::links::Link;
use crate::model::site::DomainId;
use crate::{Duan, links};

const KEY_HEADER: &str = "X-Api-Key";

/// An authenticated request.
pub(super) struct Caller {
    pub duan: Arc<Duan>,
    pub actor: Actor,
    pub query: Query,
}

impl FromRequestParts<Arc<Duan>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let key = parts
            .headers
            .get(KEY_HEADER)
            .and_then(|value| value.to_str().ok());
        let Some(key) = key.filter(|key| !key.is_empty()) else {
            let detail = format!("Send an API key in the header {KEY_HEADER}.");
            let problem = Problem::new(
                StatusCode::UNAUTHORIZED,
                Some("missing-authentication"),
                &detail,
            );
            return Err(problem.with("expectedHeaders", [KEY_HEADER].as_slice()));
        };
        Ok(Self {
            duan: duan.clone(),
            actor: api_keys::authenticate(duan, key.trim()).await?,
            query: Query::of(parts),
        })
    }
}

/// A request for the link that its path and its `domain` parameter name.
pub(super) struct LinkCall {
    pub caller: Caller,
    pub link: Link,
    /// The slug or alias in the path.
    pub slug: String,
}

impl FromRequestParts<Arc<Duan>> for LinkCall {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, duan).await?;
        let slug = path_text(parts, "slug").await?;
        let domain = match caller.query.get("domain") {
            Some(host) => domains::find(duan, host).ok().map(|domain| domain.id),
            None => Some(DomainId::DEFAULT),
        };
        let link = match domain {
            Some(domain) => links::exact::find(duan, caller.actor, domain, &slug).await?,
            None => None,
        };
        match link {
            Some(link) if link.trashed_at.is_none() => Ok(Self { caller, link, slug }),
            _ => {
                let detail = format!("This workspace has no link \"{slug}\" on that domain.");
                Err(Problem::not_found("short-url-not-found", detail).with("shortCode", slug))
            }
        }
    }
}

/// Returns the decoded part of the path that its route calls `name`.
pub(super) async fn path_text(parts: &mut Parts, name: &str) -> Result<String> {
    Ok(path_parameter(parts, name).await?.unwrap_or_default())
}

/// The query's parameters that are not empty, in order.
pub(super) struct Query(Vec<(String, String)>);

impl Query {
    pub fn of(parts: &Parts) -> Self {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        Self(
            pairs
                .into_owned()
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| key == name)?;
        Some(value)
    }

    /// Returns the values of a list, which PHP writes as `tags[]=a` or `tags[0]=a`.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = self
            .0
            .iter()
            .filter(|(key, _)| key.split('[').next() == Some(name));
        entries.map(|(_, value)| value.clone()).collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|value| !matches!(value, "false" | "0"))
    }

    pub fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        // The plus sign of an offset becomes a space in a URL, unless it is escaped.
        parse_time(name, self.get(name).map(|text| text.replace(' ', "+")))
    }

    /// Reads `orderBy`, such as `title-ASC`, whose field must be one of `fields`.
    pub fn order<Field: Copy>(&self, fields: &[(&str, Field)]) -> Result<Option<Order<Field>>> {
        let Some(text) = self.get("orderBy") else {
            return Ok(None);
        };
        let (name, direction) = text.split_once('-').unwrap_or((text, "ASC"));
        match fields.iter().find(|(known, _)| *known == name) {
            Some(&(_, field)) if matches!(direction, "ASC" | "DESC") => Ok(Some(Order {
                field,
                is_descending: direction == "DESC",
            })),
            _ => {
                let names: Vec<&str> = fields.iter().map(|(name, _)| *name).collect();
                let reason = format!("Give one of {}, and then -ASC or -DESC.", names.join(", "));
                Err(Problem::invalid("orderBy", &reason))
            }
        }
    }
}

pub(super) struct Order<Field> {
    pub field: Field,
    pub is_descending: bool,
}

/// Extracts a body that is a JSON object.
pub(super) struct Body<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body(), MIB).await?;
        Ok(Self(from_object_leniently(parse_json(&bytes)?)?))
    }
}

/// A number in a body. Shlink's web client sends the text of its input.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a whole number")]
pub(super) enum Number {
    Plain(i64),
    Text(String),
}

impl Number {
    /// Returns `None` for a missing number and for an empty text.
    pub fn parse(field: &str, number: Option<Self>) -> Result<Option<i64>> {
        match number {
            Some(Self::Plain(number)) => Ok(Some(number)),
            Some(Self::Text(text)) if !text.is_empty() => {
                let number = text
                    .parse()
                    .map_err(|_| Problem::invalid(field, "Give a whole number."))?;
                Ok(Some(number))
            }
            _ => Ok(None),
        }
    }
}

/// Parses a time, for which an empty text means none.
pub(super) fn parse_time(field: &str, text: Option<String>) -> Result<Option<Timestamp>> {
    Ok(deserialize::parse_time(
        field,
        text.filter(|text| !text.is_empty()),
    )?)
}
