//! The page with the statistics of the whole workspace, of one tag, or of links that are compared.

use std::sync::Arc;

use duan_core::model::clicks::{Scope, Subject};
use duan_core::model::links::tags;
use duan_core::stats::shares;
use leptos::prelude::*;

use super::sharing::Sharing;
use super::{OptionalView, OwnSubject, StatisticsOrBusy, StatsQuery, StatsView};
use crate::components::{
    Dashboard, KnownTags, Menu, NarrowingField, PageHeader, Section, Symbol, tag_chip,
};
use crate::web::PageResult;
use crate::web::routes::{self, href};
use crate::web::text::t;

/// Shows the statistics of the tag or the links in the query, or else those of the workspace.
pub async fn show(OwnSubject { viewer, subject }: OwnSubject, query: StatsQuery) -> PageResult {
    if let Scope::Campaign(id) = subject.scope() {
        let mut query = query;
        query.parameters.clear_subject();
        return Ok(viewer.redirect_to(&query.append_to(&routes::with_id(routes::CAMPAIGN, id))));
    }
    let duan = &viewer.duan;
    let sharing = Sharing::load(&viewer, &subject).await?;
    let mut tags = KnownTags::load(&viewer).await?;
    // A shared tag stays selectable after its last link has gone, so that its share can be revoked.
    let mut names = [
        tags.names.to_vec(),
        shares::shared_tags(duan, viewer.actor).await?,
    ]
    .concat();
    names.sort_by_cached_key(|name| tags::key(name));
    names.dedup_by_key(|name| tags::key(name));
    tags.names = names.into();
    let OptionalView { stats, error } =
        StatsView::load_unless_busy(duan, subject.clone(), query.clone(), viewer.time_zone())
            .await?;
    let page = move || view! { <OverviewPage subject query stats tags sharing /> };
    viewer.show_form(error, page).await
}

#[component]
fn OverviewPage(
    subject: Subject,
    query: StatsQuery,
    stats: Option<Arc<StatsView>>,
    tags: KnownTags,
    sharing: Option<Sharing>,
) -> impl IntoView {
    let (title, offers_tags) = match subject.scope() {
        Scope::Tag(tag) => (t!("tag-statistics", tag = tag.as_str()), true),
        Scope::Links(ids) => (t!("comparison", count = ids.len()), false),
        _ => (t!("statistics"), !tags.names.is_empty()),
    };
    let tag_menu = offers_tags.then(|| view! { <TagMenu tags query /> });
    let sharing = sharing.map(Sharing::render);
    view! {
        <Dashboard title=title.clone() section=Section::Statistics>
            <PageHeader title>{tag_menu}</PageHeader>
            <StatisticsOrBusy stats />
            {sharing}
        </Dashboard>
    }
}

/// The menu that switches to another tag, and keeps the range and the filters.
#[component]
fn TagMenu(tags: KnownTags, query: StatsQuery) -> impl IntoView {
    let chosen = query.parameters.tag.clone();
    let render_option = |name: &str, label: AnyView| {
        let mut query = query.clone();
        name.clone_into(&mut query.parameters.tag);
        let url = href(&query.append_to(routes::STATS));
        let aria_current = (tags::key(name) == tags::key(&chosen)).then_some("true");
        view! { <a class="option" href=url aria-current=aria_current>{label}</a> }
    };
    let all_links = render_option("", t!("all-links").into_any());
    let options = tags
        .names
        .iter()
        .map(|name| render_option(name, tag_chip(name, tags.colors.of(name))))
        .collect_view();
    let option_count = tags.names.len();
    let link_to_more = tags.link_to_more();
    let label = if chosen.is_empty() {
        t!("all-tags")
    } else {
        chosen
    };
    view! {
        <Menu id="tag-menu" symbol=Symbol::Tag label>
            <NarrowingField label=t!("find-tag") option_count />
            {all_links}
            {options}
            {link_to_more}
        </Menu>
    }
}
