//! Listing, renaming and deleting tags.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::extract::{Body, Caller, Order};
use super::paging::{ALL, Paging};
use super::{Problem, Result, visits};
use crate::links::tagging::{self, TagEdit};
use crate::model::links::tags::{self, Tag};
use crate::model::paging::PageRequest;
use crate::stats;

#[derive(Clone, Copy)]
enum OrderField {
    Name,
    Links,
    Visits,
    Clicks,
}

const ORDER_FIELDS: [(&str, OrderField); 4] = [
    ("tag", OrderField::Name),
    ("shortUrlsCount", OrderField::Links),
    ("visits", OrderField::Visits),
    ("nonBotVisits", OrderField::Clicks),
];
const BY_NAME: Order<OrderField> = Order {
    field: OrderField::Name,
    is_descending: false,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Renaming {
    old_name: String,
    new_name: String,
}

pub(super) async fn list(caller: Caller) -> Result<Json<Value>> {
    let order = caller.query.order(&ORDER_FIELDS[..1])?.unwrap_or(BY_NAME);
    let mut found = search(&caller).await?;
    if order.is_descending {
        found.reverse();
    }
    let page = Paging::parse(&caller.query, ALL)?.page_of_all(found, |tag| tag.name.into())?;
    Ok(Json(json!({"tags": page})))
}

pub(super) async fn list_with_visits(caller: Caller) -> Result<Json<Value>> {
    let order = caller.query.order(&ORDER_FIELDS)?.unwrap_or(BY_NAME);
    let mut found = search(&caller).await?;
    let totals = stats::totals_by_tag(&caller.duan, caller.actor).await?;
    let counts = |tag: &Tag| {
        totals
            .get(&tags::key(&tag.name))
            .copied()
            .unwrap_or_default()
    };
    found.sort_by_cached_key(|tag| match order.field {
        OrderField::Name => 0,
        OrderField::Links => tag.links,
        OrderField::Visits => counts(tag).clicks + counts(tag).bots,
        OrderField::Clicks => counts(tag).clicks,
    });
    if order.is_descending {
        found.reverse();
    }
    let to_json = |tag: Tag| {
        json!({
            "tag": tag.name,
            "shortUrlsCount": tag.links,
            "visitsSummary": visits::summary(counts(&tag)),
        })
    };
    let page = Paging::parse(&caller.query, ALL)?.page_of_all(found, to_json)?;
    Ok(Json(json!({"tags": page})))
}

/// Returns the tags that hold the `searchTerm`, in alphabetical order.
async fn search(caller: &Caller) -> Result<Vec<Tag>> {
    let term = tags::key(caller.query.get("searchTerm").unwrap_or_default());
    let mut found = tagging::list(&caller.duan, caller.actor, PageRequest::WHOLE)
        .await?
        .items;
    found.retain(|tag| tags::key(&tag.name).contains(&term));
    Ok(found)
}

/// Renames a tag. Unlike Duan's own call, it does not merge two.
pub(super) async fn rename(caller: Caller, Body(body): Body<Renaming>) -> Result<StatusCode> {
    caller.actor.check_editor()?;
    let Renaming { old_name, new_name } = body;
    find(&caller, &old_name).await?;
    let new_key = tags::key(&tags::parse_name(&new_name)?);
    if new_key != tags::key(&old_name)
        && tagging::find(&caller.duan, caller.actor, &new_key)
            .await?
            .is_some()
    {
        let detail = format!("The tag \"{new_name}\" exists already.");
        let problem = Problem::new(StatusCode::CONFLICT, Some("tag-conflict"), &detail);
        return Err(problem.with("oldName", old_name).with("newName", new_name));
    }
    let edit = TagEdit {
        name: Some(new_name),
        color: None,
    };
    tagging::edit(&caller.duan, caller.actor, &old_name, edit).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes tags. As in Shlink, one that does not exist is no error.
pub(super) async fn delete(Caller { duan, actor, query }: Caller) -> Result<StatusCode> {
    actor.check_editor()?;
    for name in tags::parse(&query.list("tags"))? {
        if tagging::find(&duan, actor, &tags::key(&name))
            .await?
            .is_some()
        {
            tagging::delete(&duan, actor, &name).await?;
        }
    }
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn find(caller: &Caller, name: &str) -> Result<Tag> {
    let tag = tagging::find(&caller.duan, caller.actor, &tags::key(name)).await?;
    tag.ok_or_else(|| {
        Problem::not_found("tag-not-found", format!("No link has the tag \"{name}\"."))
            .with("tag", name)
    })
}
