//! The layouts that wrap a page's content in a whole HTML document.

use duan_islands::Clipboard;
use leptos::prelude::*;

use super::flash_notice::FlashNotice;
use super::navigation::{Navigation, Section};
use super::paused::PausedNotices;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{assets, viewer};

/// The layout of a dashboard page, with the top bar and any notices above the content. `here` is
/// the page's own route, to which the Undo button of a notice returns.
#[component]
pub fn Dashboard(
    title: String,
    section: Section,
    #[prop(optional)] here: String,
    children: Children,
) -> impl IntoView {
    view! {
        <Document title>
            <TopBar section />
            <main class=main_class("column")>
                <FlashNotice current_route=here.clone() />
                <PausedNotices current_route=here />
                {children()}
            </main>
        </Document>
    }
}

/// The bar with the logo and, for a signed-in user, the navigation.
#[component]
fn TopBar(section: Section) -> impl IntoView {
    let is_signed_in = viewer().user.is_some();
    let navigation = is_signed_in.then(|| view! { <Navigation section /> });
    view! {
        <header class="top-bar">
            <div class="column">
                <Brand />
                {navigation}
            </div>
        </header>
    }
}

/// Returns the CSS classes of the `main` element.
///
/// After a form, the class `settling` makes the page ignore the pointer for a moment. Otherwise the
/// second click of a double click could land on whatever the first has moved under the pointer.
fn main_class(layout: &str) -> String {
    if viewer().is_form_result() {
        format!("{layout} stack settling")
    } else {
        format!("{layout} stack")
    }
}

/// The layout of a page for outsiders, which has no navigation into the dashboard.
#[component]
pub fn PublicLayout(title: String, children: Children) -> impl IntoView {
    view! { <Document title><main class="column stack">{children()}</main></Document> }
}

/// The narrow layout of a page for someone who is not signed in yet, such as the sign-in page.
#[component]
pub fn AuthLayout(title: String, children: Children) -> impl IntoView {
    view! {
        <Document title=title.clone()>
            <main class=main_class("doorway")>
                <Brand />
                <div class="card stack">
                    <h1>{title}</h1>
                    {children()}
                </div>
            </main>
        </Document>
    }
}

/// The HTML document around every layout, with the stylesheet and the islands' scripts.
#[component]
fn Document(title: String, children: Children) -> impl IntoView {
    let language = viewer().language.tag();
    let class = assets::HAS_ISLANDS.then_some("has-islands");
    let scripts = assets::HAS_ISLANDS.then(IslandScripts);
    view! {
        <!DOCTYPE html>
        <html lang=language class=class>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <Title text=format!("{title} · Duan") />
                <link rel="icon" href=href(&assets::ICON.route()) />
                <link rel="stylesheet" href=href(&assets::DASHBOARD_STYLE.route()) />
                {scripts}
            </head>
            <body>
                {children()}
                <Clipboard copied=t!("copied") failed=t!("copy-failed") />
            </body>
        </html>
    }
}

/// The document's `title` element.
///
/// The component in leptos_meta is not used, because it does not escape its text. The text is set
/// with `inner_html`, because as a child it would get a Leptos marker that shows in the browser's
/// tab.
#[component]
pub fn Title(text: String) -> impl IntoView {
    view! { <title inner_html=text::escaped(&text)></title> }
}

/// The scripts that load the wasm and hydrate the page's islands.
#[component]
fn IslandScripts() -> impl IntoView {
    let options = LeptosOptions::builder()
        .output_name("islands")
        .site_pkg_dir(assets::FOLDER.as_str())
        .build();
    view! { <HydrationScripts options islands=true root=href("") /> }
}

/// The logo and the product's name, which lead to the list of links.
#[component]
fn Brand() -> impl IntoView {
    view! {
        <a class="brand" href=href(routes::LINKS)>
            <img src=href(&assets::ICON.route()) alt="" width="24" height="24" />
            <span>"Duan"</span>
        </a>
    }
}
