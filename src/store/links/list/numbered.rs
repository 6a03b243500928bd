//! Selecting links by their position in a list. It takes longer the more links come before them.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::sql::ListQueries;
use super::{ListScope, SearchTerms, indexed_filters};
use crate::model::accounts::WorkspaceId;
use crate::model::links::numbered::{NumberedRequest, OrderField, TagCondition};
use crate::model::links::{LinkId, ListRequest, Sort, tags};
use crate::model::paging::Excerpt;
use crate::store::db::query::Query;
use crate::store::{Connection, Result};

/// Returns the ids at the request's positions. `short_url_base` is what precedes every slug.
pub async fn ids(
    db: &mut Connection,
    workspace: WorkspaceId,
    request: &NumberedRequest,
    short_url_base: &str,
    now: Timestamp,
) -> Result<Excerpt<LinkId>> {
    // The sort decides whether the links are joined with their counts.
    let needs_counts = matches!(request.order, OrderField::Clicks | OrderField::Visits);
    let filters = ListRequest {
        sort: if needs_counts {
            Sort::Clicks
        } else {
            Sort::Created
        },
        cursor: None,
        ..request.filters.clone()
    };
    let queries = ListQueries::new(
        ListScope::Workspace(workspace),
        &filters,
        short_url_base,
        now,
    );
    let terms = SearchTerms::choose(db, &queries).await?;
    let mut indexes = indexed_filters(&filters);
    indexes.extend(terms.source());

    let count = append_filters(queries.select_count(db, &indexes), request, now);
    let total: i64 = count.one(db, |row| row.get("links")).await?;

    let column = order_column(request.order);
    let direction = if request.is_descending { "DESC" } else { "ASC" };
    let items = append_filters(
        queries.select_from_matches("l.id", db, &indexes),
        request,
        now,
    )
    .sql(&format!(
        " ORDER BY {column} {direction}, l.id {direction} LIMIT "
    ))
    .value(request.positions.len() as i64)
    .sql(" OFFSET ")
    .value(request.positions.start as i64)
    .all(db, |row| row.get("id").map(LinkId))
    .await?;
    Ok(Excerpt {
        items,
        total: total as usize,
    })
}

fn order_column(field: OrderField) -> &'static str {
    match field {
        OrderField::CreatedAt => "l.created_at",
        OrderField::Slug => "lower(l.slug)",
        OrderField::Url => "l.url",
        OrderField::Title => "lower(COALESCE(l.title, ''))",
        OrderField::Clicks => "c.clicks",
        OrderField::Visits => "c.clicks + c.bots",
    }
}

fn append_filters(mut select: Query, request: &NumberedRequest, now: Timestamp) -> Query {
    select = append_tag_filter(select, &request.with_tags, ">=");
    select = append_tag_filter(select, &request.without_tags, "<");
    if let Some(time) = request.created_from {
        select = select.sql(" AND l.created_at >= ").value(time);
    }
    if let Some(time) = request.created_until {
        select = select.sql(" AND l.created_at <= ").value(time);
    }
    if request.hides_used_up {
        select = select.sql(" AND (l.max_clicks IS NULL OR l.uses < l.max_clicks)");
    }
    if request.hides_expired {
        select = select
            .sql(" AND NOT l.is_expired_manually AND (l.expires_at IS NULL OR l.expires_at > ")
            .value(now)
            .sql(")");
    }
    select
}

/// Compares how many of the condition's tags a link has with how many would meet the condition.
fn append_tag_filter(select: Query, condition: &TagCondition, comparison: &str) -> Query {
    let keys: BTreeSet<String> = condition.tags.iter().map(|tag| tags::key(tag)).collect();
    if keys.is_empty() {
        return select;
    }
    let needed = if condition.needs_all { keys.len() } else { 1 };
    select
        .sql(" AND (SELECT COUNT(*) FROM link_tags WHERE link_id = l.id AND tag_key IN ")
        .list(keys.iter().map(String::as_str))
        .sql(&format!(") {comparison} {needed}"))
}
