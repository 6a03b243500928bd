//! The command palette, which goes to any page or link by its name.

use duan_core::model::accounts::Role;
use duan_core::model::links::{Link, Status};
use leptos::prelude::*;

use super::{GetForm, Icon, ShortLink, Symbol, title_or_destination};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::viewer;

struct Command {
    route: String,
    symbol: Symbol,
    label: String,
}

/// The palette as every page has it, closed and with all commands.
#[component]
pub(super) fn Palette() -> impl IntoView {
    // The page of results has them in its content, under the same id.
    let viewer = viewer();
    (viewer.path() != routes::SEARCH).then(|| {
        // The browser keeps the palette as the user left it, for as long as its key stays.
        let key = format!("palette {} {}", href(routes::LINKS), viewer.language.tag());
        view! {
            <dialog id="palette" aria-label=t!("go-to") data-key=key data-drawn>
                <PaletteForm query=String::new() links=Vec::new() is_live=false />
            </dialog>
        }
    })
}

/// The search field, above the commands and the `links` that match `query`.
#[component]
pub fn PaletteForm(
    query: String,
    links: Vec<Link>,
    /// Whether these results are to replace those of the palette that has asked for them.
    is_live: bool,
) -> impl IntoView {
    let wanted = query.trim().to_lowercase();
    let mut results: Vec<AnyView> = Vec::new();
    for command in commands() {
        if command.label.to_lowercase().contains(&wanted) {
            results.push(render_command(results.len(), command));
        }
    }
    for link in links {
        results.push(render_link(results.len(), link));
    }
    if !wanted.is_empty() {
        let search_list = Command {
            route: routes::with_query(routes::LINKS, &[("q", query.trim())]),
            symbol: Symbol::Search,
            label: t!("search-links-for", text = query.trim()),
        };
        results.push(render_command(results.len(), search_list));
    }
    view! {
        <GetForm route=routes::SEARCH class="palette" has_preview=true>
            <input
                name="q"
                type="text"
                value=query.clone()
                role="combobox"
                aria-label=t!("go-to")
                aria-expanded="true"
                aria-controls="palette-results"
                placeholder=t!("palette-placeholder")
                autocomplete="off"
                spellcheck="false"
            />
            <div
                id="palette-results"
                role="listbox"
                aria-label=t!("go-to")
                data-query=query
                data-live=is_live
            >
                {results}
            </div>
        </GetForm>
    }
}

fn render_command(
    index: usize,
    Command {
        route,
        symbol,
        label,
    }: Command,
) -> AnyView {
    view! {
        <a id=format!("result-{index}") role="option" href=href(&route)><Icon symbol />{label}</a>
    }
    .into_any()
}

fn render_link(index: usize, link: Link) -> AnyView {
    let url = href(&routes::with_link_id(routes::LINK, link.id));
    let detail = title_or_destination(&link.content);
    view! {
        <a id=format!("result-{index}") role="option" href=url>
            <Icon symbol=Symbol::Link />
            <ShortLink host=link.host slug=link.slug />
            <span class="one-line muted">{detail}</span>
        </a>
    }
    .into_any()
}

/// Lists the commands that the viewer may use.
fn commands() -> Vec<Command> {
    let viewer = viewer();
    let mut commands = Vec::new();
    let mut add = |route: &str, symbol: Symbol, label: String| {
        let route = route.to_owned();
        commands.push(Command {
            route,
            symbol,
            label,
        });
    };
    if viewer.may_edit() {
        add(routes::NEW_LINK, Symbol::Plus, t!("new-link"));
        add(routes::NEW_CAMPAIGN, Symbol::Plus, t!("new-campaign"));
    }
    add(routes::LINKS, Symbol::Link, t!("links"));
    add(routes::CAMPAIGNS, Symbol::Campaign, t!("campaigns"));
    add(routes::STATS, Symbol::Chart, t!("statistics"));
    add(routes::QR, Symbol::Qr, t!("qr-codes"));
    add(routes::TAGS, Symbol::Tag, t!("tags"));
    let trash = routes::with_query(routes::LINKS, &[("status", Status::Trashed.name())]);
    add(&trash, Symbol::Delete, t!("trash"));
    if viewer.may_edit() {
        add(routes::IMPORT, Symbol::Upload, t!("import"));
    }
    add(
        routes::WORKSPACE_SETTINGS,
        Symbol::Settings,
        t!("workspace-settings"),
    );
    add(routes::CONVERSIONS, Symbol::Chart, t!("conversions-set-up"));
    if viewer.has_role(Role::Owner) {
        add(routes::WEBHOOKS, Symbol::Redirect, t!("webhooks"));
    }
    add(routes::SETTINGS, Symbol::Account, t!("account-settings"));
    add(routes::KEYS, Symbol::Key, t!("api-keys"));
    if viewer.user.as_ref().is_some_and(|user| user.is_admin) {
        add(routes::ADMIN, Symbol::Admin, t!("admin"));
    }
    commands
}
