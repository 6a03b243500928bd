//! The six actions.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::Parameters;
use super::formats::Answer;
use crate::i18n::Language;
use crate::links::LinkPatch;
use crate::links::{self, NewLink};
use crate::model::accounts::Actor;
use crate::model::clicks::{Audience, Subject};
use crate::model::links::{Created, Destination, Link, LinkLabel};
use crate::model::site::{Domain, DomainId};
use crate::store::{self, ReportConnection};
use crate::{Duan, Result, stats};

/// The release of YOURLS whose answers these are.
const VERSION: &str = "1.10.4";
const DATABASE_VERSION: &str = "507";
const MAX_LISTED: i64 = 20_000;
const NOT_FOUND: &str = "Error: short URL not found";
const NOT_SIMPLE: &str = "Need either XML or JSON format for stats";

/// `domain` is the one that the request came to.
pub async fn act(
    duan: &Arc<Duan>,
    actor: Actor,
    domain: &Domain,
    given: &Parameters,
) -> Result<Answer> {
    let (fields, simple) = match given.get("action") {
        "shorturl" => return shorten(duan, actor, domain, given).await,
        "expand" => match own_link(duan, actor, domain, given.get("shorturl")).await? {
            (_, Some(link)) => {
                let (url, title) = (link.content.destination.as_str(), title(&link));
                (
                    json!({"keyword": link.slug, "shorturl": duan.short_url(&link), "longurl": url, "title": title, "message": "success", "statusCode": "200"}),
                    url.to_owned(),
                )
            }
            (keyword, None) => (
                json!({"keyword": keyword, "message": NOT_FOUND, "errorCode": "404"}),
                "not found".to_owned(),
            ),
        },
        "url-stats" => match own_link(duan, actor, domain, given.get("shorturl"))
            .await?
            .1
        {
            Some(link) => (
                json!({"statusCode": "200", "message": "success", "link": figures(duan, &link.into())}),
                NOT_SIMPLE.to_owned(),
            ),
            None => (
                json!({"statusCode": "404", "message": NOT_FOUND}),
                NOT_SIMPLE.to_owned(),
            ),
        },
        "stats" => {
            let mut fields = json!({"links": ranked(duan, actor, given).await?, "stats": totals(duan, actor).await?, "statusCode": "200", "message": "success"});
            fields
                .as_object_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|_, value| *value != json!({})));
            (fields, NOT_SIMPLE.to_owned())
        }
        "db-stats" => (
            json!({"db-stats": totals(duan, actor).await?, "statusCode": "200", "message": "success"}),
            NOT_SIMPLE.to_owned(),
        ),
        "version" if given.get("db") == "1" => (
            json!({"version": VERSION, "db_version": DATABASE_VERSION}),
            VERSION.to_owned(),
        ),
        "version" => (json!({"version": VERSION}), VERSION.to_owned()),
        _ => {
            let message = r#"Unknown or missing "action" parameter"#;
            (
                json!({"errorCode": "400", "message": message}),
                message.to_owned(),
            )
        }
    };
    Ok(Answer { fields, simple })
}

/// YOURLS has a title for every link, and takes the address where it finds none.
fn title(link: &Link) -> &str {
    link.content
        .title
        .as_deref()
        .unwrap_or(link.content.destination.as_str())
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// The address of a link's maker is not kept, so `ip` is empty.
fn figures(duan: &Duan, link: &LinkLabel) -> Value {
    json!({
        "shorturl": link.short_url(&duan.config.public_url),
        "url": link.url,
        "title": link.title.as_ref().unwrap_or(&link.url),
        "timestamp": date(link.created_at),
        "ip": "",
        "clicks": link.clicks,
    })
}

async fn totals(duan: &Duan, actor: Actor) -> Result<Value> {
    let totals = stats::totals(duan, &Subject::of_workspace(actor, "")).await?;
    Ok(json!({"total_links": totals.links, "total_clicks": totals.counts.clicks}))
}

/// The keyword in what was given, and the actor's link that has it.
async fn own_link(
    duan: &Duan,
    actor: Actor,
    here: &Domain,
    typed: &str,
) -> Result<(String, Option<Link>)> {
    let (domain, route): (DomainId, _) = duan
        .site()
        .locate(typed.trim())
        .unwrap_or_else(|| (here.id, format!("/{}", typed.trim())));
    let ids = Vec::from_iter(links::locate(duan, domain, &route).await?.map(|(_, id)| id));
    Ok((
        route[1..].to_owned(),
        links::find_many(duan, actor, &ids).await?.pop(),
    ))
}

async fn ranked(duan: &Arc<Duan>, actor: Actor, given: &Parameters) -> Result<Map<String, Value>> {
    let number = |name: &str| given.get(name).trim().parse::<i64>().unwrap_or(0).max(0);
    let (start, limit) = (number("start"), number("limit").min(MAX_LISTED));
    let order = given.get("filter").to_owned();
    let instance = duan.clone();
    let read = move |mut db: ReportConnection| async move {
        let ids =
            store::accounts::yourls::ranked(&mut db, actor.workspace, &order, start, limit).await?;
        let labels = store::links::list::labels(&mut db, actor.workspace, &ids).await?;
        let links = ids.iter().filter_map(|id| labels.get(id));
        Ok((1..)
            .zip(links)
            .map(|(place, link)| (format!("link_{place}"), figures(&instance, link)))
            .collect())
    };
    duan.store.report(Audience::Member, read).await
}

fn refusal(code: &str, message: &str) -> Answer {
    Answer {
        fields: json!({"status": "fail", "code": code, "message": message, "errorCode": "400", "statusCode": "400"}),
        simple: String::new(),
    }
}

async fn shorten(
    duan: &Arc<Duan>,
    actor: Actor,
    domain: &Domain,
    given: &Parameters,
) -> Result<Answer> {
    actor.check_editor()?;
    let malformed = || refusal("error:nourl", "Missing or malformed URL");
    let Ok(destination) = Destination::parse(given.get("url")) else {
        return Ok(malformed());
    };
    if let Some((domain, route)) = duan.site().locate(destination.as_str())
        && links::locate(duan, domain, &route).await?.is_some()
    {
        return Ok(refusal("error:noloop", "URL is a short URL"));
    }
    let optional = |name: &str| Some(given.get(name).to_owned()).filter(|text| !text.is_empty());
    let request = NewLink {
        url: given.get("url").to_owned(),
        domain: domain.own_host(),
        slug: optional("keyword"),
        patch: LinkPatch {
            title: Some(optional("title")),
            ..LinkPatch::default()
        },
        ..NewLink::default()
    };
    let outcome = match links::leading_to(duan, actor, domain.id, &destination).await? {
        Some(link) => Ok(Created { link, reused: true }),
        None => links::create(duan, actor, request).await,
    };
    let Created { link, reused } = match outcome {
        Ok(created) => created,
        Err(error) => {
            return match (error.field(), error.status_and_code().1) {
                (_, "slug_taken") => Ok(refusal(
                    "error:keyword",
                    &format!(
                        "Short URL {} already exists in database or is reserved",
                        given.get("keyword")
                    ),
                )),
                // YOURLS would drop characters from the keyword, and make a link that nobody asked for.
                (Some("slug"), _) => Ok(refusal("error:keyword", &error.report(Language::ENGLISH))),
                (Some("url"), _) => Ok(malformed()),
                (Some(field), _) => Ok(refusal(
                    &format!("error:{field}"),
                    &error.report(Language::ENGLISH),
                )),
                (None, _) => Err(error),
            };
        }
    };

    let (url, short_url) = (destination.as_str(), duan.short_url(&link));
    let mut details = json!({"keyword": link.slug, "url": url, "title": title(&link), "date": date(link.created_at), "ip": ""});
    let mut fields = if reused {
        details["clicks"] = link.counts.clicks.into();
        refusal(
            "error:url",
            &format!(
                "{url} already exists in database (short URL: {}{})",
                duan.base_of(&link).label(),
                link.slug
            ),
        )
        .fields
    } else {
        json!({"status": "success", "code": "", "message": format!("{url} added to database"), "errorCode": "", "statusCode": "200"})
    };
    for (name, value) in [
        ("url", details),
        ("title", title(&link).into()),
        ("shorturl", short_url.as_str().into()),
    ] {
        fields[name] = value;
    }
    Ok(Answer {
        fields,
        simple: short_url,
    })
}
