//! Tabs: those that lead to other pages, and those that switch between the panels of a card.

use leptos::prelude::*;

use crate::web::routes::href;

pub struct Tab {
    url: String,
    label: String,
    is_current: bool,
}

impl Tab {
    pub fn new(route: &str, label: String, is_current: bool) -> Self {
        Self {
            url: href(route),
            label,
            is_current,
        }
    }
}

/// A row of tabs that lead to pages. `label` names the row for screen readers.
#[component]
pub fn Tabs(label: String, tabs: Vec<Tab>) -> impl IntoView {
    let render_tab = |tab: Tab| {
        let aria_current = tab.is_current.then_some("page");
        view! { <a href=tab.url aria-current=aria_current>{tab.label}</a> }
    };
    let links = tabs.into_iter().map(render_tab).collect_view();
    view! { <nav class="tabs screen-only" aria-label=label>{links}</nav> }
}

/// One of the panels of a [`TabbedCard`].
pub struct Panel {
    pub id: &'static str,
    pub title: String,
    pub content: AnyView,
}

/// A card that shows one of up to five panels at a time. Its tabs are radio buttons, so they work
/// without scripts. The children stand beside every panel.
#[component]
pub fn TabbedCard(
    id: &'static str,
    label: String,
    panels: Vec<Panel>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    // With other panels the tabs are replaced, since the one that was chosen may be gone.
    let key = panels
        .iter()
        .map(|panel| panel.id)
        .collect::<Vec<_>>()
        .join(" ");
    let mut tabs = Vec::new();
    let mut sections = Vec::new();
    for (index, panel) in panels.into_iter().enumerate() {
        let title = panel.title;
        tabs.push(view! {
            <label data-key=panel.id>
                <input type="radio" name=id checked={index == 0} autocomplete="off" />
                {title.clone()}
            </label>
        });
        sections.push(view! {
            <section id=panel.id data-live>
                <h2 class="print-only">{title}</h2>
                {panel.content}
            </section>
        });
    }
    view! {
        <div id=id class="card tabbed">
            <div class="tabs screen-only" role="radiogroup" aria-label=label data-key=key>{tabs}</div>
            <div class="tab-panels">{sections}</div>
            {children.map(|aside| aside())}
        </div>
    }
}
