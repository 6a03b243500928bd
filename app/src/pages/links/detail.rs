//! One link's page: its numbers, its chart and its particulars.

use duan_core::clicks::{self, Counts, DayClicks};
use duan_core::links::{self, Link};
use leptos::prelude::*;

use super::OwnLink;
use super::form::redirect_name;
use super::row::{LinkActions, ROW_FORM};
use crate::components::{
    DailyChart, Dashboard, DestinationLine, Hidden, Icon, Section, ShortLink, StatusBadge, Symbol, Tags,
};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageResult, viewer};

const CHART_DAYS: i16 = 30;

pub async fn show(OwnLink(viewer, link): OwnLink) -> PageResult {
    let days = clicks::clicks_per_day(&viewer.duan, &link, &viewer.zone(), CHART_DAYS).await?;
    let earlier_slugs = links::earlier_slugs(&viewer.duan, &link).await?;
    viewer.show(move || view! { <LinkPage link days earlier_slugs /> }).await
}

#[component]
fn LinkPage(link: Link, days: Vec<DayClicks>, earlier_slugs: Vec<String>) -> impl IntoView {
    let here = routes::of_link(routes::LINK, link.id);
    let title = link.content.title.clone().unwrap_or_else(|| link.slug.clone());
    let today = days.last().map_or(0, |day| day.clicks);
    view! {
        <Dashboard title section=Section::Links here=here.clone()>
            <Heading link=link.clone() here />
            <Numbers counts=link.counts today />
            <section class="card stack">
                <div class="spread">
                    <h2>{t!("clicks-per-day")}</h2>
                    <p class="muted">{t!("chart-range", days = days.len(), zone = text::zone_name())}</p>
                </div>
                {(link.counts.clicks == 0).then(|| view! { <p class="muted">{t!("no-clicks")}</p> })}
                <DailyChart days />
            </section>
            <Particulars link earlier_slugs />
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
        <div class="actions">
            <LinkActions link />
            <a class="button" href=href(&delete)><Icon symbol=Symbol::Delete />{t!("delete")}</a>
            <form id=ROW_FORM method="post" hidden><Hidden name="back" value=here /></form>
        </div>
    }
}

#[component]
fn Numbers(counts: Counts, today: i64) -> impl IntoView {
    let figure = |name: &'static str, label: String, value: i64, note: String| {
        view! {
            <div>
                <dt>{label}</dt>
                <dd class="figure" data-figure=name>{text::number(value)}</dd>
                <dd class="hint">{note}</dd>
            </div>
        }
    };
    view! {
        <dl class="card figures">
            {figure("clicks", t!("clicks"), counts.clicks, t!("clicks-note"))}
            {figure("today", t!("today"), today, t!("today-note"))}
            {figure("bots", t!("bots"), counts.bots, t!("bots-note"))}
        </dl>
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
