//! The only two components that write a `form` element. Going through them makes every form name
//! its workspace, and gives every POST the token that keeps a repeat from acting twice.

use leptos::prelude::*;

use super::Hidden;
use crate::web::{page_query, routes, viewer};

/// The action URL of the form that is being rendered. It is provided as context, for buttons that
/// add a fragment to it.
#[derive(Clone, Default)]
pub(super) struct FormAction(pub String);

/// A form that changes something. A button that posts it to another route must take its
/// `formaction` from [`routes::action`].
///
/// Autocomplete is off. After Back, a browser would put old values into fields by their position,
/// and by then another row may be in that position.
#[component]
pub fn PostForm(
    #[prop(into)] route: String,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] id: Option<&'static str>,
    /// Whether the form uploads a file.
    #[prop(optional)]
    multipart: bool,
    #[prop(optional)] hidden: bool,
    /// Whether the page's `data-live` parts show what the form would give, as it is being filled in.
    #[prop(optional)]
    has_preview: bool,
    /// Whether what is typed stays while the page around the form changes.
    #[prop(optional)]
    keeps_input: bool,
    children: Children,
) -> impl IntoView {
    let action = routes::action(&route);
    let encoding = multipart.then_some("multipart/form-data");
    provide_context(FormAction(action.clone()));
    view! {
        <form
            id=id
            class=class
            method="post"
            action=action
            enctype=encoding
            autocomplete="off"
            hidden=hidden
            data-preview=has_preview
            data-keeps=keeps_input
        >
            {children()}
        </form>
    }
}

/// A form that only chooses what to show. `route` must have no query, because the browser replaces
/// that with the form's fields.
#[component]
pub fn GetForm(
    #[prop(into)] route: String,
    class: &'static str,
    #[prop(optional)] role: Option<&'static str>,
    /// Whether it is submitted as soon as a field changes.
    #[prop(optional)]
    is_filter: bool,
    /// Whether only the page's `data-live` parts follow its fields.
    #[prop(optional)]
    has_preview: bool,
    children: Children,
) -> impl IntoView {
    let action = viewer().duan.config.public_url.path(&route);
    let workspace = routes::takes_workspace(&route).then(WorkspaceField);
    view! {
        <form class=class role=role action=action data-filters=is_filter data-preview=has_preview>
            {children()}
            {workspace}
        </form>
    }
}

/// A hidden field that names the current workspace, for a form that is sent with GET.
#[component]
pub fn WorkspaceField() -> impl IntoView {
    let id = viewer().workspace_id()?;
    Some(view! { <Hidden name=page_query::WORKSPACE value=id.to_string() /> })
}
