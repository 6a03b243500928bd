//! The `shorturl` action of the YOURLS API, which creates a link.
//!
//! Field names, their order and the messages are those of YOURLS, which calls a slug a "keyword".

use std::sync::Arc;

use serde_json::json;

use super::formats::{Payload, format_time};
use super::parameters::Parameters;
use crate::accounts::yourls;
use crate::i18n::Language;
use crate::links::{self, LinkPatch, NewLink};
use crate::model::accounts::Actor;
use crate::model::links::{CreatedLink, Destination, Link};
use crate::model::site::{Domain, DomainRoute};
use crate::{Duan, Error, Result};

/// Creates a link to the `url` parameter on `domain`, unless the workspace already has one there
/// and allows no second.
pub(super) async fn shorten(
    duan: &Arc<Duan>,
    actor: Actor,
    domain: &Domain,
    parameters: &Parameters,
) -> Result<Payload> {
    actor.check_editor()?;
    let Ok(destination) = Destination::parse(parameters.get("url")) else {
        return Ok(malformed_url());
    };
    if is_short_link(duan, &destination).await? {
        return Ok(refusal("error:noloop", "URL is a short URL"));
    }

    let mut request = new_link(domain, parameters);
    let mut existing = None;
    if yourls::has_unique_urls(duan, actor).await? {
        existing = links::find_by_destination(duan, actor, domain.id, &destination).await?;
    } else {
        request.separate = true;
    }
    let outcome = match existing {
        Some(link) => Ok(CreatedLink { link, reused: true }),
        None => links::create(duan, actor, request).await,
    };
    match outcome {
        Ok(created) => Ok(link_payload(duan, &destination, &created)),
        Err(error) => refusal_for_error(error, parameters.get("keyword")),
    }
}

/// Returns a link's title. YOURLS has one for every link, and uses the URL where it finds none.
pub(super) fn title_or_url(link: &Link) -> &str {
    let url = link.content.destination.as_str();
    link.content.title.as_deref().unwrap_or(url)
}

/// Whether a destination is itself one of this server's short links.
async fn is_short_link(duan: &Duan, destination: &Destination) -> Result<bool> {
    let Some(DomainRoute { domain, route }) = duan.site().locate(destination.as_str()) else {
        return Ok(false);
    };
    let found = links::find_by_route(duan, domain, &route).await?;
    Ok(found.is_some())
}

fn new_link(domain: &Domain, parameters: &Parameters) -> NewLink {
    let title = parameters.non_empty("title").map(str::to_owned);
    NewLink {
        url: parameters.get("url").to_owned(),
        domain: Some(domain.host.clone()),
        slug: parameters.non_empty("keyword").map(str::to_owned),
        patch: LinkPatch {
            title: Some(title),
            ..LinkPatch::default()
        },
        ..NewLink::default()
    }
}

/// Describes the link. As in YOURLS, one that already existed is reported as a failure, which
/// still carries the link's details.
fn link_payload(duan: &Duan, destination: &Destination, created: &CreatedLink) -> Payload {
    let link = &created.link;
    let url = destination.as_str();
    let short_url = duan.short_url(link);
    let mut details = json!({
        "keyword": link.slug,
        "url": url,
        "title": title_or_url(link),
        "date": format_time(link.created_at),
        "ip": "",
    });

    let mut fields = if created.reused {
        details["clicks"] = link.counts.clicks.into();
        let existing = format!("{}{}", duan.base_of(link).display_prefix(), link.slug);
        let message = format!("{url} already exists in database (short URL: {existing})");
        refusal("error:url", &message).fields
    } else {
        json!({
            "status": "success",
            "code": "",
            "message": format!("{url} added to database"),
            "errorCode": "",
            "statusCode": "200",
        })
    };
    fields["url"] = details;
    fields["title"] = title_or_url(link).into();
    fields["shorturl"] = short_url.as_str().into();
    Payload {
        fields,
        plain_text: short_url,
    }
}

/// Turns an error about a field of the new link into a YOURLS refusal. Other errors are passed on.
fn refusal_for_error(error: Error, keyword: &str) -> Result<Payload> {
    if error.code() == "slug_taken" {
        let message = format!("Short URL {keyword} already exists in database or is reserved");
        return Ok(refusal("error:keyword", &message));
    }
    let yourls_code = match error.field() {
        None => return Err(error),
        Some("url") => return Ok(malformed_url()),
        // An invalid keyword is refused. YOURLS would drop characters from it instead, and create
        // a link that nobody asked for.
        Some("slug") => "error:keyword".to_owned(),
        Some(field) => format!("error:{field}"),
    };
    Ok(refusal(
        &yourls_code,
        &error.log_and_describe(Language::ENGLISH),
    ))
}

fn malformed_url() -> Payload {
    refusal("error:nourl", "Missing or malformed URL")
}

fn refusal(code: &str, message: &str) -> Payload {
    Payload {
        fields: json!({
            "status": "fail",
            "code": code,
            "message": message,
            "errorCode": "400",
            "statusCode": "400",
        }),
        plain_text: String::new(),
    }
}
