//! Creating a link, from a JSON body or from a query alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;

use super::extract::{Body, Caller, Number, Query};
use super::short_urls::{Fields, to_json};
use super::{Problem, Result};
use crate::accounts::api_keys;
use crate::api::deserialize::from_object_leniently;
use crate::codes::CodeRequest;
use crate::links::{self, LinkPatch, NewLink, Uniqueness, exact};
use crate::model::accounts::Actor;
use crate::model::links::{ExactLookup, Link, ListParameters, Options, Status, tags};
use crate::{Duan, Error};

/// Shlink allows codes of four characters, and Duan then makes them this long.
const MIN_CODE_LENGTH: i64 = 5;
/// How often a call looks again after a concurrent one has made a link to the same URL.
const MAX_RACES: usize = 5;

/// The fields that only a new link takes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Choices {
    custom_slug: Option<String>,
    path_prefix: Option<String>,
    short_code_length: Option<Number>,
    domain: Option<String>,
    find_if_exists: Option<bool>,
}

pub(super) async fn create(caller: Caller, Body(body): Body<Value>) -> Result<Json<Value>> {
    let fields = from_object_leniently(body.clone())?;
    let link = find_or_create(
        &caller.duan,
        caller.actor,
        fields,
        from_object_leniently(body)?,
    )
    .await?;
    Ok(Json(to_json(&caller.duan, link)))
}

/// Creates a link for a client that can only fetch a URL, and so has its key in the query.
pub(super) async fn shorten(State(duan): State<Arc<Duan>>, parts: Parts) -> Result<Response> {
    let query = Query::of(&parts);
    let Some(key) = query.get("apiKey") else {
        let problem = Problem::new(
            StatusCode::UNAUTHORIZED,
            Some("missing-authentication"),
            "Give an API key as apiKey.",
        );
        return Err(problem.with("param", "apiKey"));
    };
    let actor = api_keys::authenticate(&duan, key).await?;
    let mut fields = Fields::default();
    fields.long_url = query.get("longUrl").map(str::to_owned);
    let link = find_or_create(&duan, actor, fields, Choices::default()).await?;
    let wants_text = match query.get("format") {
        Some(format) => format == "txt",
        None => parts
            .headers
            .get(header::ACCEPT)
            .is_some_and(|types| types.as_bytes().starts_with(b"text/plain")),
    };
    Ok(if wants_text {
        duan.short_url(&link).into_response()
    } else {
        Json(to_json(&duan, link)).into_response()
    })
}

async fn find_or_create(
    duan: &Arc<Duan>,
    actor: Actor,
    fields: Fields,
    choices: Choices,
) -> Result<Link> {
    actor.check_editor()?;
    let may_find = choices.find_if_exists == Some(true);
    let mut request = parse(duan, fields, choices)?;
    if !may_find {
        return create_link(duan, actor, request).await;
    }
    for _ in 0..MAX_RACES {
        request.uniqueness = Some(Uniqueness::destination_from_now(duan).await?);
        if let Some(link) = find_same(duan, actor, &request).await? {
            return Ok(link);
        }
        match links::create(duan, actor, request.clone()).await {
            // A concurrent call has made a link to this URL, which may be the one to find.
            Err(error) if error.code() == "conflict" => {}
            Err(error) => return Err(describe_refusal(error, request.slug)),
            Ok(created) => return Ok(created.link),
        }
    }
    // So many calls make different links to this URL that this one would never get its turn.
    request.uniqueness = None;
    match find_same(duan, actor, &request).await? {
        Some(link) => Ok(link),
        None => create_link(duan, actor, request).await,
    }
}

async fn create_link(duan: &Arc<Duan>, actor: Actor, request: NewLink) -> Result<Link> {
    let slug = request.slug.clone();
    let created = links::create(duan, actor, request).await;
    Ok(created.map_err(|error| describe_refusal(error, slug))?.link)
}

fn describe_refusal(error: Error, slug: Option<String>) -> Problem {
    if error.code() == "slug_taken" {
        Problem::from(error).with("customSlug", slug)
    } else {
        error.into()
    }
}

fn parse(duan: &Duan, mut fields: Fields, choices: Choices) -> Result<NewLink> {
    let non_empty = |text: Option<String>| text.filter(|text| !text.is_empty());
    let url = fields
        .long_url
        .take()
        .ok_or_else(|| Problem::invalid("longUrl", "This field is required."))?;
    let slug = match (
        non_empty(choices.path_prefix),
        non_empty(choices.custom_slug),
    ) {
        (None, slug) => slug,
        (Some(prefix), Some(slug)) => Some(prefix + &slug),
        (Some(_), None) => {
            return Err(Problem::invalid(
                "pathPrefix",
                "Duan takes a prefix only with a customSlug.",
            ));
        }
    };
    let length = Number::parse("shortCodeLength", choices.short_code_length)?
        .map(|length| length.max(MIN_CODE_LENGTH));
    let patch = fields.into_patch()?;
    Ok(NewLink {
        url,
        // Every other call takes a missing domain for the site's default, and not the workspace's.
        domain: non_empty(choices.domain)
            .or_else(|| Some(duan.site().default_domain().host.clone())),
        code: CodeRequest {
            length: length.filter(|_| slug.is_none()),
            ..CodeRequest::default()
        },
        slug,
        fetch_title: non_empty(patch.title.clone().flatten()).is_none(),
        patch: LinkPatch {
            forward_query: patch.forward_query.or(Some(true)),
            ..patch
        },
        separate: true,
        ..NewLink::default()
    })
}

/// Finds a link that works, and that would send visitors where the requested one would.
async fn find_same(duan: &Duan, actor: Actor, request: &NewLink) -> Result<Option<Link>> {
    let parameters = ListParameters {
        domain: request.domain.clone().unwrap_or_default(),
        ..ListParameters::default()
    };
    let lookup = ExactLookup {
        slug: request.slug.clone(),
        url: Some(request.url.clone()),
        short_url: None,
    };
    let mut list = exact::narrow(duan, actor, parameters.parse()?, lookup).await?;
    loop {
        let page = links::list(duan, actor, &list).await?;
        let same = page.links.into_iter().find(|link| {
            matches!(link.status(duan.now()), Status::Active | Status::Scheduled)
                && has_settings(link, &request.patch)
        });
        list.cursor = page.next;
        if same.is_some() || list.cursor.is_none() {
            return Ok(same);
        }
    }
}

fn has_settings(link: &Link, patch: &LinkPatch) -> bool {
    let keys = |names: &[String]| {
        names
            .iter()
            .map(|name| tags::key(name))
            .collect::<BTreeSet<_>>()
    };
    let content = &link.content;
    let wanted_options = Options {
        starts_at: patch.starts_at.flatten(),
        max_clicks: patch.max_clicks.flatten(),
        // Shlink does not compare the forwarding, and knows nothing of the other two.
        forward_query: content.options.forward_query,
        track_conversions: content.options.track_conversions,
        preview: content.options.preview.clone(),
        ..Options::default()
    };
    let wanted_tags = patch.tags.as_deref().unwrap_or_default();
    content.options == wanted_options
        && content.expires_at == patch.expires_at.flatten()
        && (wanted_tags.is_empty() || keys(wanted_tags) == keys(&content.tags))
}
