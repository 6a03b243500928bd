//! The first tab of a link's page, which has its statistics.

use duan_core::model::clicks::Subject;
use leptos::prelude::*;

use super::{ViewerAndLink, frame};
use crate::pages::stats::{OptionalView, StatisticsOrBusy, StatsQuery, StatsView};
use crate::web::{PageResult, routes};

/// Shows the link's page. The statistics are left out if the report queue is too busy for them.
pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink, query: StatsQuery) -> PageResult {
    let subject = Subject::of_link(&link);
    let OptionalView { stats, error } =
        StatsView::load_unless_busy(&viewer.duan, subject, query, viewer.time_zone()).await?;

    // Without statistics, the error only says that the queue is busy. Saving an edit redirects to
    // this page, and that must not look like a failure just because others are reading reports.
    let error = if stats.is_some() { error } else { None };
    let content = move || view! { <StatisticsOrBusy stats /> };
    frame::render_tab(&viewer, link, routes::LINK, error, content).await
}
