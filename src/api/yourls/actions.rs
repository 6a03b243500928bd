//! Dispatches the actions of the YOURLS API, and implements those that only read.
//!
//! Field names, their order and the messages are those of YOURLS, which calls a slug a "keyword".

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::formats::{Payload, format_time};
use super::parameters::Parameters;
use super::shorten::{shorten, title_or_url};
use crate::model::accounts::Actor;
use crate::model::clicks::{Audience, Subject};
use crate::model::links::{Link, LinkId, LinkSummary};
use crate::model::site::{Domain, DomainRoute};
use crate::store::{self, ReportConnection};
use crate::{Duan, Result, links, stats};

/// The release of YOURLS that this API imitates.
const VERSION: &str = "1.10.4";
/// The schema version of that release.
const DATABASE_VERSION: &str = "507";
/// The most links that the `stats` action lists at once.
const MAX_LISTED_LINKS: i64 = 20_000;
const NOT_FOUND_MESSAGE: &str = "Error: short URL not found";

/// The result of looking for the link that a `shorturl` parameter names.
struct LinkLookup {
    /// The slug that was looked for.
    keyword: String,
    /// The link, if it exists and is in the actor's workspace.
    link: Option<Link>,
}

/// Runs the action that the `action` parameter names. `domain` is the one that the request came to.
pub(super) async fn run(
    duan: &Arc<Duan>,
    actor: Actor,
    domain: &Domain,
    parameters: &Parameters,
) -> Result<Payload> {
    match parameters.get("action") {
        "shorturl" => shorten(duan, actor, domain, parameters).await,
        "expand" => {
            let lookup = find_link(duan, actor, domain, parameters.get("shorturl")).await?;
            Ok(expand(duan, lookup))
        }
        "url-stats" => {
            let lookup = find_link(duan, actor, domain, parameters.get("shorturl")).await?;
            Ok(url_stats(duan, lookup))
        }
        "stats" => workspace_stats(duan, actor, parameters).await,
        "db-stats" => db_stats(duan, actor).await,
        "version" => Ok(version(parameters)),
        _ => Ok(unknown_action()),
    }
}

/// The `expand` action tells where a short URL leads.
fn expand(duan: &Duan, lookup: LinkLookup) -> Payload {
    let Some(link) = lookup.link else {
        return Payload {
            fields: json!({
                "keyword": lookup.keyword,
                "message": NOT_FOUND_MESSAGE,
                "errorCode": "404",
            }),
            plain_text: "not found".to_owned(),
        };
    };
    let url = link.content.destination.as_str();
    Payload {
        fields: json!({
            "keyword": link.slug,
            "shorturl": duan.short_url(&link),
            "longurl": url,
            "title": title_or_url(&link),
            "message": "success",
            "statusCode": "200",
        }),
        plain_text: url.to_owned(),
    }
}

/// The `url-stats` action gives one link with its number of clicks.
fn url_stats(duan: &Duan, lookup: LinkLookup) -> Payload {
    let fields = match lookup.link {
        Some(link) => json!({
            "statusCode": "200",
            "message": "success",
            "link": link_summary(duan, &link.into()),
        }),
        None => json!({"statusCode": "404", "message": NOT_FOUND_MESSAGE}),
    };
    stats_payload(fields)
}

/// The `stats` action gives a list of the workspace's links, and its totals.
async fn workspace_stats(
    duan: &Arc<Duan>,
    actor: Actor,
    parameters: &Parameters,
) -> Result<Payload> {
    let links = list_links(duan, actor, parameters).await?;
    let totals = workspace_totals(duan, actor).await?;

    let mut fields = Map::new();
    if !links.is_empty() {
        fields.insert("links".to_owned(), links.into());
    }
    fields.insert("stats".to_owned(), totals);
    fields.insert("statusCode".to_owned(), "200".into());
    fields.insert("message".to_owned(), "success".into());
    Ok(stats_payload(fields.into()))
}

/// The `db-stats` action gives only the workspace's totals.
async fn db_stats(duan: &Duan, actor: Actor) -> Result<Payload> {
    let totals = workspace_totals(duan, actor).await?;
    let fields = json!({"db-stats": totals, "statusCode": "200", "message": "success"});
    Ok(stats_payload(fields))
}

/// The `version` action gives the version of YOURLS, and with `db=1` that of its schema too.
fn version(parameters: &Parameters) -> Payload {
    let fields = if parameters.get("db") == "1" {
        json!({"version": VERSION, "db_version": DATABASE_VERSION})
    } else {
        json!({"version": VERSION})
    };
    Payload {
        fields,
        plain_text: VERSION.to_owned(),
    }
}

fn unknown_action() -> Payload {
    let message = r#"Unknown or missing "action" parameter"#;
    Payload {
        fields: json!({"errorCode": "400", "message": message}),
        plain_text: message.to_owned(),
    }
}

/// Builds the payload of a statistics action, which has no single value to give as plain text.
fn stats_payload(fields: Value) -> Payload {
    Payload {
        fields,
        plain_text: "Need either XML or JSON format for stats".to_owned(),
    }
}

/// Finds one of the actor's links by its whole short URL, or by its slug on the request's domain.
async fn find_link(
    duan: &Duan,
    actor: Actor,
    request_domain: &Domain,
    url_or_slug: &str,
) -> Result<LinkLookup> {
    let url_or_slug = url_or_slug.trim();
    let DomainRoute { domain, route } =
        duan.site()
            .locate(url_or_slug)
            .unwrap_or_else(|| DomainRoute {
                domain: request_domain.id,
                route: format!("/{url_or_slug}"),
            });
    let ids: Vec<LinkId> = match links::find_by_route(duan, domain, &route).await? {
        Some(reached) => vec![reached.id],
        None => Vec::new(),
    };
    // `find_by_route` finds anyone's link, while `find_many` returns only the actor's.
    let found = links::find_many(duan, actor, &ids).await?.pop();
    let link = found.filter(|link| link.trashed_at.is_none());
    let keyword = route.strip_prefix('/').unwrap_or(&route).to_owned();
    Ok(LinkLookup { keyword, link })
}

/// Lists links under the keys `link_1`, `link_2` and so on. The `filter` parameter names their
/// order, and `start` and `limit` choose the page.
async fn list_links(
    duan: &Arc<Duan>,
    actor: Actor,
    parameters: &Parameters,
) -> Result<Map<String, Value>> {
    let start = number_or_zero(parameters.get("start"));
    let limit = number_or_zero(parameters.get("limit")).min(MAX_LISTED_LINKS);
    let order = parameters.get("filter").to_owned();
    let duan_for_report = duan.clone();
    let read = move |mut db: ReportConnection| async move {
        let ids =
            store::accounts::yourls::list_link_ids(&mut db, actor.workspace, &order, start, limit)
                .await?;
        let mut labels = store::links::list::labels(&mut db, actor.workspace, &ids).await?;
        let latest_visits = store::clicks::count_tail::read(&mut db, actor.workspace).await?;
        for label in labels.values_mut() {
            label.clicks += latest_visits.of(label.id).clicks;
        }

        let links_in_order = ids.iter().filter_map(|id| labels.get(id));
        let mut listed = Map::new();
        for (number, link) in (1..).zip(links_in_order) {
            let summary = link_summary(&duan_for_report, link);
            listed.insert(format!("link_{number}"), summary);
        }
        Ok(listed)
    };
    duan.store.report(Audience::Member, read).await
}

/// Parses a whole number, and returns 0 for one that is negative or malformed.
fn number_or_zero(text: &str) -> i64 {
    text.trim().parse::<i64>().unwrap_or(0).max(0)
}

/// Describes a link for the statistics actions. `ip` is empty, since Duan does not store the IP
/// address of a link's creator.
fn link_summary(duan: &Duan, link: &LinkSummary) -> Value {
    json!({
        "shorturl": link.short_url(&duan.config.public_url),
        "url": link.url,
        "title": link.title.as_ref().unwrap_or(&link.url),
        "timestamp": format_time(link.created_at),
        "ip": "",
        "clicks": link.clicks,
    })
}

async fn workspace_totals(duan: &Duan, actor: Actor) -> Result<Value> {
    let no_tag = "";
    let totals = stats::totals(duan, &Subject::of_workspace(actor, no_tag)).await?;
    Ok(json!({"total_links": totals.links, "total_clicks": totals.counts.clicks}))
}
