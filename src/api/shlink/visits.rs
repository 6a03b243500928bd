//! Single visits and their totals. Shlink calls a visit that reaches no link an "orphan".

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::Json;
use axum::http::StatusCode;
use axum::http::request::Parts;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::extract::{Caller, LinkCall, path_text};
use super::paging::{ALL, Paging};
use super::{Problem, Result, domains, format_time, tags, user_agent};
use crate::links::exact;
use crate::model::clicks::click::{DIRECT, UNKNOWN};
use crate::model::clicks::{Click, Counts, Dimension, Subject};
use crate::model::public_url::PublicUrl;
use crate::model::time::from_second;
use crate::stats::visits::VisitsRequest;
use crate::stats::{self, NamedClick, StatsRequest, erase};

static COUNTRY_NAMES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let table = include_str!("../../i18n/locales/en/countries.tsv");
    table
        .lines()
        .filter_map(|row| row.split_once('\t'))
        .collect()
});

pub(super) async fn overview(Caller { duan, actor, .. }: Caller) -> Result<Json<Value>> {
    let totals = stats::workspace_totals(&duan, actor).await?;
    // A visit that reaches no link belongs to no workspace.
    let visits = json!({
        "nonOrphanVisits": summary(totals.counts),
        "orphanVisits": summary(Counts::default()),
    });
    Ok(Json(json!({"visits": visits})))
}

pub(super) async fn of_link(LinkCall { caller, link, .. }: LinkCall) -> Result<Json<Value>> {
    list(&caller, Subject::of_link(&link), None).await
}

pub(super) async fn of_tag(caller: Caller, mut parts: Parts) -> Result<Json<Value>> {
    let tag = tags::find(&caller, &path_text(&mut parts, "tag").await?).await?;
    list(
        &caller,
        Subject::of_workspace(caller.actor, &tag.name),
        caller.query.get("domain"),
    )
    .await
}

pub(super) async fn of_domain(caller: Caller, mut parts: Parts) -> Result<Json<Value>> {
    let host = path_text(&mut parts, "host").await?;
    list(
        &caller,
        Subject::of_workspace(caller.actor, ""),
        Some(&host),
    )
    .await
}

pub(super) async fn of_workspace(caller: Caller) -> Result<Json<Value>> {
    list(
        &caller,
        Subject::of_workspace(caller.actor, ""),
        caller.query.get("domain"),
    )
    .await
}

pub(super) async fn of_no_link(_: Caller) -> Problem {
    let detail =
        "Duan keeps no single visits that reach no link. The admin's overview counts them by slug.";
    Problem::new(StatusCode::NOT_IMPLEMENTED, None, detail)
}

pub(super) async fn erase(LinkCall { caller, link, slug }: LinkCall) -> Result<Json<Value>> {
    let Caller { duan, actor, .. } = caller;
    // Clients do not escape slugs, so this request could also mean to delete another link.
    let other_slug = format!("{slug}/visits");
    if exact::find_id(&duan, actor, link.domain, &other_slug)
        .await?
        .is_some()
    {
        let detail = format!(
            "This could mean the link \"{other_slug}\" or the visits of \"{slug}\". Use Duan's dashboard."
        );
        return Err(Problem::new(StatusCode::CONFLICT, None, &detail));
    }
    let erased = erase::erase_statistics(&duan, actor, link.id).await?;
    Ok(Json(json!({"deletedVisits": erased.clicks + erased.bots})))
}

pub(super) fn summary(Counts { clicks, bots }: Counts) -> Value {
    json!({"total": clicks + bots, "nonBots": clicks, "bots": bots})
}

async fn list(caller: &Caller, subject: Subject, host: Option<&str>) -> Result<Json<Value>> {
    let Caller { duan, query, .. } = caller;
    let paging = Paging::parse(query, ALL)?;
    let request = VisitsRequest {
        stats: StatsRequest {
            from: query.time("startDate")?,
            // Shlink's range includes its last second.
            to: query
                .time("endDate")?
                .map(|last| from_second(last.as_second() + 1)),
            zone: TimeZone::UTC,
            interval: None,
            filters: Vec::new(),
            event: None,
        },
        domain: host
            .map(|host| domains::find(duan, host))
            .transpose()?
            .map(|domain| domain.id),
        includes_bots: !query.flag("excludeBots"),
        positions: paging.positions(),
    };
    let found = stats::visits::list(duan, subject, request).await?;
    let page = paging.page(found, |visit| to_json(&visit, &duan.config.public_url))?;
    Ok(Json(json!({"visits": page})))
}

fn to_json(NamedClick { click, link }: &NamedClick, public_url: &PublicUrl) -> Value {
    let referrer = known(click, Dimension::Referrer).filter(|host| *host != DIRECT);
    json!({
        "referer": referrer.map(|host| format!("https://{host}/")).unwrap_or_default(),
        "date": format_time(from_second(click.second)),
        "userAgent": user_agent::describe(click),
        "visitLocation": location(click),
        "potentialBot": click.is_bot,
        "visitedUrl": link.short_url(public_url),
        "redirectUrl": known(click, Dimension::Destination),
    })
}

fn location(click: &Click) -> Option<Value> {
    let country = known(click, Dimension::Country)?;
    Some(json!({
        "countryCode": country,
        "countryName": COUNTRY_NAMES.get(country).unwrap_or(&country),
        "regionName": null,
        "cityName": known(click, Dimension::City).map(|city| Dimension::City.split_city(city).name),
        "latitude": null,
        "longitude": null,
        "timezone": null,
        "isEmpty": false,
    }))
}

fn known(click: &Click, dimension: Dimension) -> Option<&str> {
    Some(click.value(dimension)).filter(|value| !value.is_empty() && *value != UNKNOWN)
}
