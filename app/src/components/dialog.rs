//! Pages that open in a dialog over the one that leads to them. Opened by their URL, or without
//! scripts, they are whole pages.

use leptos::prelude::*;

use super::{Dashboard, Hidden, Icon, Section, Symbol};
use crate::web::routes::href;
use crate::web::text::t;
use crate::web::viewer;

/// The layout of such a page. `back` is the route to which closing it leads.
#[component]
pub fn Dialog(
    title: String,
    #[prop(default = Section::Links)] section: Section,
    #[prop(into)] back: String,
    /// Whether it has room for two columns.
    #[prop(optional)]
    is_wide: bool,
    children: Children,
) -> impl IntoView {
    let heading = title.clone();
    let key = viewer().path().to_owned();
    let close_url = href(&back);
    view! {
        <Dashboard title section>
            <section class="dialog" class:wide=is_wide data-dialog data-key=key>
                <header>
                    <h1 id="dialog-title" tabindex="-1">{heading}</h1>
                    <a class="button quiet icon-only" href=close_url data-close>
                        <Icon symbol=Symbol::Close />
                        <span>{t!("close")}</span>
                    </a>
                </header>
                {children()}
            </section>
        </Dashboard>
    }
}

/// The last line of a dialog's form: Cancel and the children. The form gets `back` as a field.
#[component]
pub fn DialogButtons(#[prop(into)] back: String, children: Children) -> impl IntoView {
    let cancel_url = href(&back);
    view! {
        <footer class="actions">
            <Hidden name="back" value=back />
            <a class="button" href=cancel_url data-close>{t!("cancel")}</a>
            {children()}
        </footer>
    }
}
