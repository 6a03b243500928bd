//! What the tabs of a link's page have in common: its heading, its buttons and its settings in words.

use duan_core::links::site_icons;
use duan_core::model::campaigns::Campaign;
use duan_core::model::links::Link;
use duan_core::{Error, Result, campaigns};
use leptos::prelude::*;

use super::may_change;
use super::menu::LinkMenu;
use super::settings_summary::{DisabledNotice, LinkSettings};
use crate::components::{
    CopyButton, Dashboard, Icon, KnownTags, LinkBadges, Section, ShortLink, SiteMark, Symbol, Tab,
    Tabs, tag_chip,
};
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{PageResult, SignedIn, viewer};

struct Frame {
    link: Link,
    has_icon: bool,
    tags: KnownTags,
    campaign: Option<Campaign>,
}

impl Frame {
    async fn load(viewer: &SignedIn, link: Link) -> Result<Self> {
        let links = std::slice::from_ref(&link);
        let campaign = match link.content.campaign {
            Some(id) => Some(campaigns::find(&viewer.duan, viewer.actor, id).await?),
            None => None,
        };
        Ok(Self {
            campaign,
            has_icon: !site_icons::known_hosts(&viewer.duan, viewer.actor, links)
                .await?
                .is_empty(),
            tags: KnownTags::load(viewer).await?,
            link,
        })
    }
}

/// Renders the link's page with `content` beneath its tabs, of which that of `tab_route` is current.
pub(super) async fn render_tab<V: IntoView + 'static>(
    viewer: &SignedIn,
    link: Link,
    tab_route: &'static str,
    error: Option<Error>,
    content: impl FnOnce() -> V + Send + 'static,
) -> PageResult {
    let frame = Frame::load(viewer, link).await?;
    let content: Children = Box::new(move || content().into_any());
    viewer
        .show_form(error, move || render_page(frame, tab_route, content))
        .await
}

fn render_page(frame: Frame, current_route: &'static str, content: Children) -> AnyView {
    let link = frame.link.clone();
    let title = link.content.title.as_ref().unwrap_or(&link.slug).clone();
    let tab = |route: &str, label: String| {
        Tab::new(
            &routes::with_link_id(route, link.id),
            label,
            route == current_route,
        )
    };
    let mut tabs = vec![
        tab(routes::LINK, t!("statistics")),
        tab(routes::LINK_TEST, t!("split-test")),
        tab(routes::LINK_HISTORY, t!("history")),
    ];
    if link.trashed_at.is_none() {
        tabs.push(tab(routes::LINK_SHARE, t!("sharing")));
    }
    view! {
        <Dashboard title section=Section::Links>
            {render_heading(&frame)}
            <DisabledNotice link=link.clone() />
            <LinkSettings link />
            <Tabs label=t!("link-tabs") tabs />
            {content()}
        </Dashboard>
    }
    .into_any()
}

fn render_heading(
    Frame {
        link,
        has_icon,
        tags,
        campaign,
    }: &Frame,
) -> AnyView {
    let short_url = viewer().duan.short_url(link);
    let title = link
        .content
        .title
        .clone()
        .map(|title| view! { <p class="few-lines muted">{title}</p> });
    let render_tag = |name: &String| {
        let url = href(&routes::with_query(routes::LINKS, &[("tag", name)]));
        view! { <a href=url>{tag_chip(name, tags.colors.of(name))}</a> }
    };
    let chips = link.content.tags.iter().map(render_tag).collect_view();
    let campaign = campaign.as_ref().map(|campaign| {
        let url = href(&routes::with_id(routes::CAMPAIGN, campaign.id));
        view! {
            <a href=url>
                <span class="chip">
                    <Icon symbol=Symbol::Campaign />
                    <bdi>{campaign.name.clone()}</bdi>
                </span>
            </a>
        }
    });
    view! {
        <header class="page-header link-header">
            <SiteMark destination=link.content.destination.clone() has_icon=*has_icon />
            <div>
                <div class="link-heading">
                    <h1><a href=short_url><ShortLink host=link.host.clone() slug=link.slug.clone() /></a></h1>
                    <LinkBadges link=link.clone() />
                    {campaign}
                    {chips}
                </div>
                {title}
            </div>
            {render_buttons(link)}
        </header>
    }
    .into_any()
}

fn render_buttons(link: &Link) -> AnyView {
    let viewer = viewer();
    let dialog_button = |route: &str, symbol: Symbol, label: String, shortcut: &'static str| {
        let url = href_with_back(&routes::with_link_id(route, link.id));
        view! { <a class="button" href=url data-shortcut=shortcut><Icon symbol />{label}</a> }
    };
    let sharing = link.trashed_at.is_none().then(|| {
        view! {
            <CopyButton text=viewer.duan.short_url(link) class="primary" />
            {dialog_button(routes::LINK_QR, Symbol::Qr, t!("qr-code"), "q")}
        }
    });
    let edit = may_change(link, &viewer)
        .then(|| dialog_button(routes::EDIT_LINK, Symbol::Edit, t!("edit"), "e"));
    view! { <div class="actions screen-only">{sharing}{edit}<LinkMenu link=link.clone() /></div> }
        .into_any()
}
