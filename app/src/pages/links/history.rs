//! A link's edit history, and restoring the link to how it was before one of its edits.

use std::sync::Arc;

use duan_core::links::history::{self, RestorePreview};
use duan_core::model::error::{Refusal, RefusalKind};
use duan_core::model::links::options::{Card, Rule, SplitPart};
use duan_core::model::links::readable_url::readable;
use duan_core::model::links::{Change, Edit, Link, Precondition};
use duan_core::model::paging::Paged;
use duan_core::{Error, message};
use duan_core::{campaigns, links};
use leptos::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::form::describe;
use super::{ViewerAndLink, frame};
use crate::components::{Choice, Dialog, DialogButtons, Hidden, NextPage, PostForm};
use crate::pages::campaigns::to_choice;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, FormError, PageResult, Query, SignedIn, viewer};

/// The query parameters of the history page, and the fields of its restore form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HistoryParameters {
    /// Where the page of edits starts. It is empty for the first page.
    cursor: String,
    /// The id of an edit. Restoring undoes that edit and all later ones.
    edit: String,
    /// The link's ETag at the time when the restore preview was shown.
    etag: Option<String>,
}

/// The names of the workspace's campaigns by id, as context for the changes that name one.
#[derive(Clone)]
struct CampaignNames(Arc<[Choice]>);

/// Lists the link's edits. If the query names an edit, it previews the restore instead.
pub async fn show(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Query(query): Query<HistoryParameters>,
) -> PageResult {
    if !query.edit.is_empty() {
        return render_restore_preview(&viewer, link, query.edit, None).await;
    }
    let Paged {
        items: edits,
        next: next_cursor,
    } = history::page(&viewer.duan, &link, &query.cursor).await?;
    let shown_link = link.clone();
    let campaigns = campaigns::newest(&viewer.duan, viewer.actor).await?;
    let content = move || {
        provide_context(CampaignNames(campaigns.iter().map(to_choice).collect()));
        view! { <History link=shown_link edits next_cursor /> }
    };
    frame::render_tab(&viewer, link, routes::LINK_HISTORY, None, content).await
}

/// Restores the link, unless it has changed since the preview. A failure shows a fresh preview.
pub async fn restore(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Form(form): Form<HistoryParameters>,
) -> PageResult {
    let duan = &viewer.duan;
    let precondition = match form.etag {
        Some(etag) => Precondition::Matches(vec![etag]),
        None => Precondition::None,
    };
    match history::restore(duan, viewer.actor, link.id, &form.edit, precondition).await {
        Ok(restored) => {
            let history_route = routes::with_link_id(routes::LINK_HISTORY, restored.id);
            Ok(viewer.redirect_with_flash(&history_route, Flash::Restored))
        }
        Err(error) => {
            let error = reword_if_stale(error);
            let link = links::find(duan, viewer.actor, link.id).await?;
            render_restore_preview(&viewer, link, form.edit, Some(error)).await
        }
    }
}

/// Replaces the error of a failed ETag check with one that is worded for the restore page.
fn reword_if_stale(error: Error) -> Error {
    match error {
        Error::Refused(Refusal {
            kind: RefusalKind::Stale,
            ..
        }) => Error::conflict(message!("restore-changed-meanwhile")),
        other => other,
    }
}

async fn render_restore_preview(
    viewer: &SignedIn,
    link: Link,
    edit_id: String,
    error: Option<Error>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let preview = history::preview_restore(&viewer.duan, &link, &edit_id).await?;
    let page = move || view! { <RestorePage link edit_id preview /> };
    viewer.show_form(error, page).await
}

#[component]
fn History(link: Link, edits: Vec<Edit>, next_cursor: Option<String>) -> impl IntoView {
    let route = routes::with_link_id(routes::LINK_HISTORY, link.id);
    let may_restore = super::may_change(&link, &viewer());
    let intro = if edits.is_empty() {
        t!("history-empty")
    } else {
        t!("history-intro")
    };
    let entries = edits
        .into_iter()
        .map(|edit| view! { <HistoryEntry edit history_route=route.clone() may_restore /> })
        .collect_view();
    view! {
        <p class="muted">{intro}</p>
        {entries}
        <NextPage route cursor=next_cursor />
    }
}

/// One edit: when it was made, by whom, and what it changed.
#[component]
fn HistoryEntry(edit: Edit, history_route: String, may_restore: bool) -> impl IntoView {
    let changes = edit.changes(&viewer().duan.config.public_url);
    let preview_url = href(&routes::with_query(&history_route, &[("edit", edit.id)]));
    let restore_button =
        may_restore.then(|| view! { <a class="button" href=preview_url>{t!("restore")}</a> });
    view! {
        <section class="card stack history-entry">
            <div class="spread">
                <h2>
                    {text::date_and_time(edit.made_at)}
                    " "
                    <span class="hint">{edit.editor}</span>
                </h2>
                {restore_button}
            </div>
            <ChangeList changes />
        </section>
    }
}

/// Shows what restoring would change, and asks for confirmation.
#[component]
fn RestorePage(link: Link, edit_id: String, preview: RestorePreview) -> impl IntoView {
    let history_route = routes::with_link_id(routes::LINK_HISTORY, link.id);
    let etag = link.etag();
    let title = t!("restore-title", time = text::date_and_time(preview.made_at));
    let error_alert = use_context::<FormError>()
        .map(|error| view! { <p class="notice danger" role="alert">{error.text}</p> });

    let has_changes = !preview.changes.is_empty();
    let intro = if has_changes {
        t!("restore-intro")
    } else {
        t!("restore-no-changes")
    };
    let changes = has_changes.then(|| view! { <ChangeList changes=preview.changes /> });
    let warning = preview
        .stops_link
        .then(|| view! { <p class="notice warning">{t!("restore-stops-link")}</p> });
    let confirm_button =
        has_changes.then(|| view! { <button class="primary">{t!("restore-confirm")}</button> });
    view! {
        <Dialog title back=history_route.clone()>
            <PostForm route=history_route.clone() class="stack">
                {error_alert}
                <p class="muted">{intro}</p>
                {changes}
                {warning}
                <Hidden name="edit" value=edit_id />
                <Hidden name="etag" value=etag />
                <DialogButtons back=history_route>{confirm_button}</DialogButtons>
            </PostForm>
        </Dialog>
    }
}

/// The fields that an edit changes, each with its old and its new value.
#[component]
pub fn ChangeList(changes: Vec<Change>) -> impl IntoView {
    let rows = changes.into_iter().map(render_change).collect_view();
    view! { <dl class="particulars">{rows}</dl> }
}

/// Renders a field's label, its old value struck through, and its new value.
fn render_change(change: Change) -> AnyView {
    let Change { field, from, to } = change;
    let old_value = describe_value(&field, &from);
    // A change only records whether there is a password, so replacing one goes from true to true.
    let new_value = if field == "password" && from == to {
        t!("another-password")
    } else {
        describe_value(&field, &to)
    };
    view! {
        <dt>{field_label(&field)}</dt>
        <dd class="change"><del class="muted">{old_value}</del><ins>{new_value}</ins></dd>
    }
    .into_any()
}

/// The label for a field, given its name in the API.
fn field_label(field: &str) -> String {
    match field {
        "url" => t!("destination"),
        "slug" => t!("slug"),
        "aliases" => t!("aliases"),
        "title" => t!("title"),
        "external_id" => t!("external-id"),
        "tags" => t!("tags"),
        "notes" => t!("notes"),
        "archived" => t!("archived"),
        "redirect_status" => t!("redirect"),
        "expires_at" => t!("expiry"),
        "starts_at" => t!("starts"),
        "max_clicks" => t!("max-clicks"),
        "password" => t!("password"),
        "confirm" => t!("confirm"),
        "expired_url" => t!("expired-url"),
        "forward_query" => t!("forward-query"),
        "forward_path" => t!("forward-path"),
        "preview" => t!("card"),
        "rules" => t!("rules"),
        "split" => t!("split"),
        "campaign" => t!("campaign"),
        "track_conversions" => t!("track-conversions"),
        other => other.to_owned(),
    }
}

/// Turns a field's JSON value into text for people. An empty value is described as "none".
fn describe_value(field: &str, value: &Value) -> String {
    let description = match (field, value) {
        ("rules", _) => describe::rules(&Vec::<Rule>::deserialize(value).unwrap_or_default()),
        ("split", _) => describe::split(&Vec::<SplitPart>::deserialize(value).unwrap_or_default()),
        ("campaign", Value::String(id)) => {
            let names = use_context::<CampaignNames>()
                .map(|names| names.0)
                .unwrap_or_default();
            let campaign = names.iter().find(|choice| choice.value == *id);
            campaign.map_or_else(|| t!("earlier-campaign"), |choice| choice.label.clone())
        }
        ("preview", _) => {
            let card = Card::deserialize(value).unwrap_or_default();
            text::join_with_dots([card.title, card.description, card.image])
        }
        ("starts_at" | "expires_at", Value::String(time)) => match time.parse() {
            Ok(timestamp) => text::date_and_time(timestamp),
            Err(_) => time.clone(),
        },
        ("url" | "expired_url", Value::String(url)) => readable(url),
        (_, Value::String(string)) => string.clone(),
        (_, Value::Bool(true)) => t!("on"),
        (_, Value::Bool(false)) => t!("off"),
        (_, Value::Array(items)) => items
            .iter()
            .map(|item| describe_value(field, item))
            .collect::<Vec<_>>()
            .join(", "),
        (_, Value::Null) => String::new(),
        (_, other) => other.to_string(),
    };
    if description.is_empty() {
        t!("none")
    } else {
        description
    }
}
