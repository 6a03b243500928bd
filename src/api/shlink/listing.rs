//! Listing links with Shlink's filters and orders.

use axum::Json;
use serde_json::{Value, json};

use super::extract::{Caller, Order, Query};
use super::paging::Paging;
use super::short_urls::to_json;
use super::{Problem, Result, domains};
use crate::links;
use crate::model::links::numbered::{NumberedRequest, OrderField, TagCondition};
use crate::model::links::{ListParameters, tags};

const DEFAULT_PAGE_SIZE: i64 = 10;
const ORDER_FIELDS: [(&str, OrderField); 6] = [
    ("dateCreated", OrderField::CreatedAt),
    ("shortCode", OrderField::Slug),
    ("longUrl", OrderField::Url),
    ("title", OrderField::Title),
    ("visits", OrderField::Visits),
    ("nonBotVisits", OrderField::Clicks),
];
const NEWEST_FIRST: Order<OrderField> = Order {
    field: OrderField::CreatedAt,
    is_descending: true,
};

pub(super) async fn list(Caller { duan, actor, query }: Caller) -> Result<Json<Value>> {
    if query.get("apiKeyName").is_some() {
        return Err(Problem::invalid(
            "apiKeyName",
            "Duan does not record which key made a link.",
        ));
    }
    let domain = query
        .get("domain")
        .map(|host| domains::find(&duan, host))
        .transpose()?;
    let filters = ListParameters {
        q: query.get("searchTerm").unwrap_or_default().to_owned(),
        domain: domain.map(|domain| domain.host.clone()).unwrap_or_default(),
        ..ListParameters::default()
    };
    let order = query.order(&ORDER_FIELDS)?.unwrap_or(NEWEST_FIRST);
    let paging = Paging::parse(&query, DEFAULT_PAGE_SIZE)?;
    let request = NumberedRequest {
        filters: filters.parse()?,
        with_tags: parse_tags(&query, "tags")?,
        without_tags: parse_tags(&query, "excludeTags")?,
        created_from: query.time("startDate")?,
        created_until: query.time("endDate")?,
        hides_used_up: query.flag("excludeMaxVisitsReached"),
        hides_expired: query.flag("excludePastValidUntil"),
        order: order.field,
        is_descending: order.is_descending,
        positions: paging.positions(),
    };
    let found = links::numbered::list(&duan, actor, request).await?;
    let page = paging.page(found, |link| to_json(&duan, link))?;
    Ok(Json(json!({"shortUrls": page})))
}

/// Reads the list `name`, and the parameter that says whether it means `any` or `all` of its tags.
fn parse_tags(query: &Query, name: &str) -> Result<TagCondition> {
    let mode_name = format!("{name}Mode");
    let needs_all = match query.get(&mode_name) {
        None | Some("any") => false,
        Some("all") => true,
        Some(_) => return Err(Problem::invalid(&mode_name, "Choose one of: any, all.")),
    };
    let tags = tags::parse(&query.list(name)).map_err(|error| error.with_field(name))?;
    Ok(TagCondition { tags, needs_all })
}
