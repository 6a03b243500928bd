//! One row of the list of links.

use duan_core::model::links::Link;
use duan_core::model::site::hosts::host_of_url;
use leptos::prelude::*;

use super::Listing;
use crate::components::{
    CopyButton, Icon, LinkBadges, ShortLink, SiteMark, Sparkline, Symbol, describe_destination,
    tag_chip,
};
use crate::pages::links::menu::{SHARED_MENU_ID, item_names};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// A row shows this many tags, and then how many more the link has.
const MAX_TAGS: usize = 3;

/// Renders the rows of one page, with what they all have in common worked out once.
pub(super) struct RowRenderer<'a> {
    listing: &'a Listing,
    /// The URL of a link's QR code, with a placeholder for its id.
    qr_url: String,
    qr_label: String,
}

impl<'a> RowRenderer<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        Self {
            listing,
            qr_url: routes::href_with_back(routes::LINK_QR),
            qr_label: t!("qr-code"),
        }
    }

    pub fn render(&self, link: &Link) -> AnyView {
        let page_url = href(&routes::with_link_id(routes::LINK, link.id));
        let destination = link.content.destination.clone();
        let has_icon = host_of_url(destination.as_str())
            .is_some_and(|host| self.listing.hosts_with_icon.contains(&host));
        let checkbox_label = t!("select-link", slug = link.slug.as_str());
        view! {
            <li id=format!("link-{}", link.id) class="link-row" data-row>
                <label class="check">
                    <input
                        type="checkbox"
                        name="id"
                        value=link.id.to_string()
                        aria-label=checkbox_label
                        data-selects="row"
                        data-shortcut="x"
                    />
                </label>
                <SiteMark destination has_icon />
                {self.render_summary(link, &page_url)}
                {self.render_maker(link)}
                <time class="created-on" title=text::date_and_time(link.created_at)>
                    {text::short_date(link.created_at)}
                </time>
                {self.render_clicks(link, &page_url)}
                {self.render_buttons(link, page_url)}
            </li>
        }
        .into_any()
    }

    /// Renders the short link with its badges and tags, above its title and destination.
    fn render_summary(&self, link: &Link, page_url: &str) -> AnyView {
        let content = &link.content;
        let title = content
            .title
            .clone()
            .map(|title| view! { <bdi class="title">{title}</bdi> });
        view! {
            <div class="link-summary">
                <div class="link-heading">
                    <a href=page_url.to_owned() data-row-link>
                        <ShortLink host=link.host.clone() slug=link.slug.clone() />
                    </a>
                    <LinkBadges link=link.clone() />
                    {self.render_tags(&content.tags)}
                </div>
                <p class="one-line muted">{title}<bdi>{describe_destination(content)}</bdi></p>
            </div>
        }
        .into_any()
    }

    /// Renders tags that add themselves to the filters. The keyboard does that in the menu of tags.
    fn render_tags(&self, tags: &[String]) -> AnyView {
        let listing = self.listing;
        let render_tag = |name: &String| {
            let url = listing.url_with(|parameters| {
                parameters.tag.retain(|tag| tag != name);
                parameters.tag.push(name.clone());
            });
            view! { <a href=url tabindex="-1">{tag_chip(name, listing.tags.colors.of(name))}</a> }
        };
        let shown = tags.iter().take(MAX_TAGS).map(render_tag).collect_view();
        let more = tags.get(MAX_TAGS..).filter(|others| !others.is_empty()).map(|others| {
            view! { <span class="chip" title=others.join(", ")>{format!("+{}", others.len())}</span> }
        });
        view! { <span class="tags">{shown}{more}</span> }.into_any()
    }

    fn render_maker(&self, link: &Link) -> Option<AnyView> {
        let members = &self.listing.members;
        if members.is_empty() {
            return None;
        }
        let maker = members.iter().find(|member| member.id == link.created_by);
        let email = maker.map_or_else(|| t!("former-member"), |member| member.email.clone());
        let name = email.split('@').next().unwrap_or_default().to_owned();
        Some(view! { <span class="maker one-line" title=email>{name}</span> }.into_any())
    }

    /// Renders the last click, and the total beside a sparkline. They follow the clicks as they come in.
    fn render_clicks(&self, link: &Link, page_url: &str) -> AnyView {
        let clicks = link.counts.clicks;
        let all_time_url = routes::with_query(page_url, &[("period", "all")]);
        let sparkline = self
            .listing
            .sparklines
            .get(&link.id)
            .map(|&days| view! { <Sparkline days /> });
        let last_click = link.last_clicked_at.map(text::time_since);
        view! {
            <div id=format!("count-{}", link.id) class="link-clicks" data-live>
                <time class="last-click" title=link.last_clicked_at.map(text::date_and_time)>
                    {last_click}
                </time>
                <a class="link-count" href=all_time_url tabindex="-1">
                    {sparkline}
                    <strong>{text::number(clicks)}</strong>
                    " "
                    <span class="visually-hidden">{t!("clicks-unit", count = clicks)}</span>
                </a>
            </div>
        }
        .into_any()
    }

    /// Renders Copy, QR and the button of the menu. Without scripts, the link's page has that menu.
    fn render_buttons(&self, link: &Link, page_url: String) -> AnyView {
        let viewer = viewer();
        let qr_url = routes::with_link_id(&self.qr_url, link.id);
        let menu_label = t!("more-for-link", slug = link.slug.as_str());
        let sharing = link.trashed_at.is_none().then(|| {
            view! {
                <CopyButton text=viewer.duan.short_url(link) class="quiet icon-only" />
                <a class="button quiet icon-only" href=qr_url title=self.qr_label.clone() data-shortcut="q">
                    <Icon symbol=Symbol::Qr />
                    <span>{self.qr_label.clone()}</span>
                </a>
            }
        });
        view! {
            <div class="row-buttons">
                {sharing}
                <button
                    type="button"
                    class="quiet icon-only needs-script"
                    popovertarget=SHARED_MENU_ID
                    aria-label=menu_label.clone()
                    data-link=link.id.to_string()
                    data-items=item_names(link, &viewer)
                >
                    <Icon symbol=Symbol::More />
                </button>
                <a class="button quiet icon-only without-script" href=page_url aria-label=menu_label>
                    <Icon symbol=Symbol::Right />
                </a>
            </div>
        }
        .into_any()
    }
}
