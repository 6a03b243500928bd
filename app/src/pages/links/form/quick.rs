//! The single field in which a URL is pasted and shortened, and the choice of a domain.

use leptos::prelude::*;

use super::LinkForm;
use crate::components::{FieldMessage, Hidden};
use crate::web::text::t;
use crate::web::{FormError, viewer};

/// The URL, the domain if there is a choice, and the button.
#[component]
pub fn QuickFields(form: LinkForm, autofocus: bool, button_label: String) -> impl IntoView {
    let has_error = FormError::message_for(Some("url")).is_some();
    let workspace = viewer().workspace_id().map(|id| id.to_string());
    view! {
        <div class="quick">
            <input
                id="url"
                name="url"
                type="text"
                value=form.url
                aria-label=t!("url-to-shorten")
                placeholder=t!("url-placeholder")
                inputmode="url"
                autocapitalize="none"
                spellcheck="false"
                required
                autofocus=autofocus || has_error
                aria-invalid=has_error.then_some("true")
                aria-describedby=has_error.then_some("url-message")
            />
            <DomainSelect chosen=form.domain />
            <button class="primary">{button_label}</button>
        </div>
        <FieldMessage name="url" hint=None />
        <FieldMessage name="domain" hint=None />
        <Hidden name="workspace" value=workspace.unwrap_or_default() />
        <Hidden name="fetch_title" value="true" />
        <Hidden name="quick" value="true" />
    }
}

/// A select with the domains that the workspace may use, unless that is only the main one. If `chosen`
/// is empty, the workspace's default is selected.
#[component]
pub fn DomainSelect(chosen: String) -> impl IntoView {
    let viewer = viewer();
    let workspace = viewer.workspace.as_ref()?;
    let site = viewer.duan.site();
    if site
        .domains_open_to(workspace.id)
        .all(|domain| domain.is_default)
    {
        return None;
    }
    let chosen = super::non_blank(&chosen).or(workspace.default_domain.clone());
    let options = site
        .domains_open_to(workspace.id)
        .map(|domain| {
            let is_chosen = chosen.as_ref() == Some(&domain.host);
            view! {
                <option value=domain.host.clone() selected=is_chosen>
                    {domain.url.display_prefix()}
                </option>
            }
        })
        .collect_view();
    Some(view! { <select id="domain" name="domain" aria-label=t!("domain")>{options}</select> })
}
