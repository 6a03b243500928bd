//! One link's page: its statistics and its particulars.

use std::sync::Arc;

use duan_core::clicks::shares::{self, Share};
use duan_core::clicks::stats::Subject;
use duan_core::links::{self, Link};
use leptos::prelude::*;

use super::OwnLink;
use super::form::redirect_name;
use super::row::{LinkActions, ROW_FORM};
use crate::components::{
    Dashboard, DestinationLine, Hidden, Icon, Section, ShortLink, StatusBadge, Symbol, Tags,
};
use crate::pages::stats::erase::EraseStatistics;
use crate::pages::stats::sharing::Sharing;
use crate::pages::stats::{Statistics, StatsQuery, StatsView};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageResult, viewer};

pub async fn show(OwnLink(viewer, link): OwnLink, query: StatsQuery) -> PageResult {
    let (duan, subject) = (&viewer.duan, Subject::of_link(&link));
    let earlier_slugs = links::earlier_slugs(duan, &link).await?;
    let share = shares::of_subject(duan, &subject).await?;
    let (stats, error) = StatsView::load(duan, subject, query, viewer.zone()).await?;
    viewer
        .show_form(error, move || view! { <LinkPage link stats=Arc::new(stats) earlier_slugs share /> })
        .await
}

#[component]
fn LinkPage(
    link: Link,
    stats: Arc<StatsView>,
    earlier_slugs: Vec<String>,
    share: Option<Share>,
) -> impl IntoView {
    let (id, here) = (link.id, routes::of_link(routes::LINK, link.id));
    let title = link.content.title.clone().unwrap_or_else(|| link.slug.clone());
    view! {
        <Dashboard title section=Section::Links here=here.clone()>
            <Heading link=link.clone() here />
            <Statistics stats=stats.clone() />
            <Particulars link earlier_slugs />
            <Sharing stats share />
            <EraseStatistics id />
        </Dashboard>
    }
}

#[component]
fn Heading(link: Link, here: String) -> impl IntoView {
    let short_url = viewer().duan.config.public_url.short_url(&link.slug);
    let delete = routes::with_query(routes::DELETE_LINKS, &[("id", &link.id.to_string()), ("back", &here)]);
    let Link { slug, content, .. } = link.clone();
    view! {
        <header class="stack tight">
            <div class="link-heading">
                <h1><a href=short_url><ShortLink slug /></a></h1>
                <StatusBadge expires_at=content.expires_at />
                <Tags tags=content.tags />
            </div>
            {content.title.map(|title| view! { <p class="few-lines">{title}</p> })}
            <DestinationLine destination=content.destination />
        </header>
        <div class="actions screen-only">
            <LinkActions link />
            <a class="button" href="#sharing">{t!("share-title")}</a>
            <a class="button" href=href(&delete)><Icon symbol=Symbol::Delete />{t!("delete")}</a>
            <form id=ROW_FORM method="post" hidden><Hidden name="back" value=here /></form>
        </div>
    }
}

#[component]
fn Particulars(link: Link, earlier_slugs: Vec<String>) -> impl IntoView {
    let earlier = (!earlier_slugs.is_empty()).then(|| {
        let slugs = earlier_slugs.into_iter().map(|slug| view! { <p><ShortLink slug /></p> });
        view! { <dt>{t!("earlier-slugs")}</dt><dd>{slugs.collect_view()}</dd> }
    });
    let Link { content, created_at, .. } = link;
    let expiry = content.expires_at.map_or_else(|| t!("expiry-never"), text::date_and_time);
    view! {
        <dl class="card particulars">
            <dt>{t!("destination")}</dt>
            <dd class="destination">
                <a href=content.destination.as_str().to_owned() rel="noreferrer" dir="ltr">{content.destination.readable()}</a>
            </dd>
            {earlier}
            <dt>{t!("created")}</dt>
            <dd>{text::date_and_time(created_at)}</dd>
            <dt>{t!("expiry")}</dt>
            <dd>{expiry}</dd>
            <dt>{t!("redirect")}</dt>
            <dd>{redirect_name(content.redirect_status)}</dd>
        </dl>
    }
}
