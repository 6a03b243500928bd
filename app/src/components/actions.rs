//! Small forms, notices and buttons for the pages that manage things, such as members and webhooks.

use leptos::prelude::*;

use super::{CopyButton, Hidden, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;

/// One of several forms that post to the same route. `intent` tells the handler which action is
/// meant, and `subject` is the id of the thing to act on.
#[component]
pub fn ActionForm(
    #[prop(into)] route: String,
    intent: &'static str,
    #[prop(optional)] subject: String,
    #[prop(default = "actions")] class: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <PostForm route class=class>
            <Hidden name="intent" value=intent />
            <Hidden name="subject" value=subject />
            {children()}
        </PostForm>
    }
}

/// A destructive action behind a confirmation. Clicking `label` reveals `warning`, any fields in
/// `children`, and the button that submits the form.
#[component]
pub fn ConfirmedAction(
    #[prop(into)] route: String,
    intent: &'static str,
    #[prop(optional)] subject: String,
    label: String,
    warning: String,
    #[prop(optional)] open: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let summary = label.clone();
    view! {
        <details class="ask" open=open>
            <summary>{summary}</summary>
            <ActionForm route intent subject class="stack">
                <p>{warning}</p>
                {children.map(|fields| fields())}
                <div><button class="danger">{label}</button></div>
            </ActionForm>
        </details>
    }
}

/// Shows a secret that cannot be shown again, such as a new API key, with a button to copy it.
/// Without `text`, only `intro` is shown.
#[component]
pub fn Secret(intro: String, text: Option<String>) -> impl IntoView {
    let secret = text.map(|text| {
        view! {
            <div class="spread">
                <code class="secret">{text.clone()}</code>
                <CopyButton text class="primary" />
            </div>
        }
    });
    view! {
        <div class="notice success stack tight" role="status">
            <p>{intro}</p>
            {secret}
        </div>
    }
}

/// A button to the next page of a list, if there is a `cursor` for one. `route` includes the list's
/// filters in its query.
#[component]
pub fn NextPage(route: String, cursor: Option<String>) -> impl IntoView {
    let url = href(&routes::with_query(&route, &[("cursor", cursor?)]));
    Some(view! { <div><a class="button" rel="next" href=url>{t!("next-page")}</a></div> })
}
