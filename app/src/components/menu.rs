//! Menus, which are popovers and so open without scripts, and the chips of the filters chosen in them.

use leptos::prelude::*;

use super::{Icon, Symbol};
use crate::web::text::t;

/// A button that opens a menu of its children. With the class `icon-only`, the label is only its name.
#[component]
pub fn Menu(
    id: &'static str,
    symbol: Symbol,
    label: String,
    #[prop(optional)] class: &'static str,
    children: Children,
) -> impl IntoView {
    let tooltip = class.contains("icon-only").then(|| label.clone());
    view! {
        <button type="button" class=class popovertarget=id title=tooltip>
            <Icon symbol />
            <span class="one-line">{label}</span>
        </button>
        <div id=id class="menu" popover="auto">{children()}</div>
    }
}

/// An item of a menu that leads to a page. `shortcut` is the key that follows it too.
#[component]
pub fn MenuLink(
    url: String,
    symbol: Symbol,
    label: String,
    #[prop(optional)] shortcut: Option<&'static str>,
    #[prop(optional)] is_download: bool,
) -> impl IntoView {
    let download = is_download.then_some("");
    view! { <a href=url data-shortcut=shortcut download=download><Icon symbol />{label}</a> }
}

/// A field at the top of a long menu, which hides the options that lack its text.
#[component]
pub fn NarrowingField(label: String, option_count: usize) -> impl IntoView {
    const MIN_OPTIONS: usize = 8;
    (option_count >= MIN_OPTIONS).then(|| {
        view! {
            <input
                class="needs-script"
                type="text"
                aria-label=label.clone()
                placeholder=label
                autocomplete="off"
                data-narrows
            />
        }
    })
}

/// Renders a filter that is in use, as a link to `url_without`, the same page without it.
pub fn filter_chip(name: String, value: String, url_without: String) -> AnyView {
    let label = t!("remove-filter", filter = format!("{name}: {value}"));
    view! {
        <a class="filter-chip" href=url_without aria-label=label>
            <span class="muted">{name}": "</span>
            <bdi class="one-line">{value}</bdi>
            <Icon symbol=Symbol::Close />
        </a>
    }
    .into_any()
}
