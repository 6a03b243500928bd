//! The layouts that wrap a page's content in a whole HTML document.

use duan_islands::{Interactions, Texts};
use leptos::prelude::*;

use super::flash_notice::{FlashSecret, FlashToast};
use super::navigation::{Section, SettingsTabs, SideBar};
use super::palette::Palette;
use super::paused::PausedNotices;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{assets, viewer};

/// The layout of a dashboard page: the side bar, and any notices above the content.
#[component]
pub fn Dashboard(title: String, section: Section, children: Children) -> impl IntoView {
    let viewer = viewer();
    let is_signed_in = viewer.user.is_some();
    let side_bar = is_signed_in.then(|| view! { <SideBar section /><Palette /> });
    let has_shortcuts = viewer
        .user
        .as_ref()
        .is_some_and(|user| !user.preferences.has_shortcuts_off);
    let layout = if section.is_wide() {
        "column"
    } else {
        "column narrow"
    };
    view! {
        <Document title is_in_place=is_signed_in>
            <div class="frame" data-shortcuts=has_shortcuts>
                {side_bar}
                <Main layout>
                    <SettingsTabs section />
                    <FlashSecret />
                    <PausedNotices />
                    {children()}
                </Main>
            </div>
        </Document>
    }
}

/// A page's heading, with its buttons at the other end of the line.
#[component]
pub fn PageHeader(title: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <header class="page-header">
            <h1>{title}</h1>
            <div class="actions screen-only">{children.map(|buttons| buttons())}</div>
        </header>
    }
}

/// The `main` element. Its key makes the browser replace it on another path, and morph it otherwise.
#[component]
fn Main(layout: &'static str, children: Children) -> impl IntoView {
    let key = viewer().path().to_owned();
    view! { <main id="main" class=main_class(layout) data-key=key tabindex="-1">{children()}</main> }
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
    view! { <Document title is_in_place=true><Main layout="column">{children()}</Main></Document> }
}

/// The narrow layout of a page for someone who is not signed in yet, such as the sign-in page.
#[component]
pub fn AuthLayout(title: String, children: Children) -> impl IntoView {
    view! {
        <Document title=title.clone() is_in_place=false>
            <Main layout="doorway">
                <Brand />
                <div class="card stack">
                    <h1>{title}</h1>
                    {children()}
                </div>
            </Main>
        </Document>
    }
}

/// The HTML document around every layout, with the stylesheet and the islands' scripts.
#[component]
fn Document(
    title: String,
    /// Whether links to the dashboard are followed, and forms submitted, without loading a whole page.
    is_in_place: bool,
    children: Children,
) -> impl IntoView {
    let dashboard_path = is_in_place.then(|| viewer().duan.config.public_url.path("/-/"));
    let texts = Texts {
        copied: t!("copied"),
        copy_failed: t!("copy-failed"),
        unreachable: t!("server-unreachable"),
        confirm_discarding: t!("confirm-discarding"),
    };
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
                <div id="page" data-in-place=dashboard_path>
                    {children()}
                    <div class="toasts" role="status"><FlashToast /></div>
                </div>
                <Interactions texts />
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
