//! The page with the statistics of the whole workspace, or of one tag.

use std::sync::Arc;

use duan_core::links;
use duan_core::model::clicks::{Scope, Share, Subject};
use duan_core::stats::{StatsParameters, shares};
use leptos::prelude::*;

use super::sharing::SharingSection;
use super::{OptionalView, OwnSubject, StatisticsOrBusy, StatsQuery, StatsView};
use crate::components::{Dashboard, GetForm, Hidden, Section, TagSelect};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{PageResult, viewer};

/// Shows the statistics of the tag in the query, or else those of the workspace.
pub async fn show(OwnSubject { viewer, subject }: OwnSubject, query: StatsQuery) -> PageResult {
    let duan = &viewer.duan;
    let share = shares::find_by_subject(duan, &subject).await?;
    let mut tags = links::tag_names(duan, viewer.actor).await?;
    // A shared tag stays selectable after its last link has gone, so that its share can be revoked.
    tags.extend(shares::shared_tags(duan, viewer.actor).await?);
    let parameters = query.parameters.clone();
    let OptionalView { stats, error } =
        StatsView::load_unless_busy(duan, subject.clone(), query, viewer.time_zone()).await?;
    let page = move || view! { <OverviewPage subject parameters stats tags share /> };
    viewer.show_form(error, page).await
}

#[component]
fn OverviewPage(
    subject: Subject,
    parameters: StatsParameters,
    stats: Option<Arc<StatsView>>,
    tags: Vec<String>,
    share: Option<Share>,
) -> impl IntoView {
    let is_tag = matches!(subject.scope(), Scope::Tag(_));
    let title = if is_tag {
        t!("tag-statistics", tag = parameters.tag.as_str())
    } else {
        t!("statistics")
    };
    let offers_tags = is_tag || !tags.is_empty();
    let tag_form = offers_tags.then(|| view! { <TagForm tags parameters /> });
    let may_share = is_tag && viewer().may_edit();
    let sharing = may_share.then(|| view! { <SharingSection subject share /> });
    view! {
        <Dashboard title=title.clone() section=Section::Statistics>
            <div class="spread">
                <h1>{title}</h1>
                {tag_form}
            </div>
            <StatisticsOrBusy stats />
            {sharing}
        </Dashboard>
    }
}

/// The form that switches to another tag, and keeps the time range.
#[component]
fn TagForm(tags: Vec<String>, parameters: StatsParameters) -> impl IntoView {
    view! {
        <GetForm route=routes::STATS class="filters tag-choice screen-only">
            <TagSelect tags chosen=parameters.tag />
            <Hidden name="period" value=parameters.period />
            <Hidden name="from" value=parameters.from />
            <Hidden name="to" value=parameters.to />
            <button>{t!("show")}</button>
        </GetForm>
    }
}
