//! Small forms, notices and buttons for the pages that manage things, such as members and webhooks.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use leptos::prelude::*;

use super::{CopyButton, Hidden, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::viewer;

/// One of several forms that post to the same route. `intent` tells the handler which action is
/// meant, and `subject` is the id of the thing to act on.
#[component]
pub fn ActionForm(
    #[prop(into)] route: String,
    intent: &'static str,
    #[prop(optional)] subject: String,
    #[prop(default = "actions")] class: &'static str,
    /// Whether what was typed stays when another form changes the page in place.
    #[prop(optional)]
    keeps_input: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <PostForm route class=class keeps_input>
            <Hidden name="intent" value=intent />
            <Hidden name="subject" value=subject />
            {children()}
        </PostForm>
    }
}

/// A destructive action behind a confirmation. Clicking `label` opens a popover with `warning`, any
/// fields in `children`, and the button that submits the form.
#[component]
pub fn ConfirmedAction(
    #[prop(into)] route: String,
    intent: &'static str,
    #[prop(optional)] subject: String,
    label: String,
    warning: String,
    /// Whether the form has come back with an error. It then stands in the page.
    #[prop(optional)]
    open: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    // Two subjects may differ only in punctuation, which an element's id does not keep.
    let subject_hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&subject);
    let name = format!("{route}-{intent}-{subject_hash:x}");
    let heading = label.clone();
    let opener = label.clone();
    view! {
        <Confirmation name label=opener open>
            <ActionForm route intent subject class="stack">
                <h2>{heading}</h2>
                <p>{warning}</p>
                {children.map(|fields| fields())}
                <footer class="actions"><CancelConfirmation /><button class="danger">{label}</button></footer>
            </ActionForm>
        </Confirmation>
    }
}

/// The id of the popover that is being rendered, or `None` if its content stands in the page.
#[derive(Clone)]
struct ConfirmationId(Option<String>);

/// A button that opens its children in a popover. `name` must be unique on the page.
#[component]
pub fn Confirmation(
    name: String,
    label: String,
    /// Whether the children stand in the page instead.
    #[prop(optional)]
    open: bool,
    children: Children,
) -> impl IntoView {
    let id = format!("confirm{name}").replace(|letter: char| !letter.is_alphanumeric(), "-");
    // A new key closes the popover when the page is shown anew.
    let key = format!("{id} {}", viewer().rendering_id());
    let opener = (!open)
        .then(|| view! { <button type="button" popovertarget=id.clone()>{label.clone()}</button> });
    provide_context(ConfirmationId((!open).then(|| id.clone())));
    let content = children();
    view! {
        {opener}
        <div id=id class="ask" popover=(!open).then_some("auto") role="dialog" aria-label=label data-key=key>
            {content}
        </div>
    }
}

/// The button that closes the enclosing [`Confirmation`].
#[component]
pub fn CancelConfirmation() -> impl IntoView {
    let id = use_context::<ConfirmationId>()?.0?;
    Some(view! { <button type="button" popovertarget=id>{t!("cancel")}</button> })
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

/// Code to paste elsewhere, with a button that copies it.
#[component]
pub fn Snippet(code: String) -> impl IntoView {
    view! {
        <div class="snippet">
            <pre dir="ltr">{code.clone()}</pre>
            <CopyButton text=code class="quiet icon-only" />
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
