//! What the tabs of a campaign's page have in common, and the two that other modules fill: its
//! results, and the sharing of its report.

use duan_core::Error;
use duan_core::model::campaigns::Campaign;
use duan_core::model::clicks::Subject;
use duan_core::model::links::readable_url::readable;
use leptos::prelude::*;

use super::ViewerAndCampaign;
use crate::components::{Dashboard, Icon, Section, Symbol, Tab, Tabs};
use crate::pages::stats::sharing::Sharing;
use crate::pages::stats::{OptionalView, StatisticsOrBusy, StatsQuery, StatsView};
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{PageResult, SignedIn, viewer};

pub async fn show_results(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    mut query: StatsQuery,
) -> PageResult {
    query.parameters.clear_subject();
    let subject = Subject::of_campaign(&campaign);
    let OptionalView { stats, error } =
        StatsView::load_unless_busy(&viewer.duan, subject, query, viewer.time_zone()).await?;
    // Without statistics, the error only says that the queue is busy, which the page says too.
    let error = error.filter(|_| stats.is_some());
    render_tab(
        &viewer,
        campaign,
        routes::CAMPAIGN,
        error,
        move || view! { <StatisticsOrBusy stats /> },
    )
    .await
}

pub async fn show_sharing(ViewerAndCampaign(viewer, campaign): ViewerAndCampaign) -> PageResult {
    viewer.actor.check_editor()?;
    let sharing = Sharing::load(&viewer, &Subject::of_campaign(&campaign)).await?;
    render_tab(
        &viewer,
        campaign,
        routes::CAMPAIGN_REPORT,
        None,
        move || sharing.map(Sharing::render),
    )
    .await
}

/// Renders the campaign's page with `content` beneath its tabs, of which that of `tab_route` is current.
pub(super) async fn render_tab<V: IntoView + 'static>(
    viewer: &SignedIn,
    campaign: Campaign,
    tab_route: &'static str,
    error: Option<Error>,
    content: impl FnOnce() -> V + Send + 'static,
) -> PageResult {
    let content: Children = Box::new(move || content().into_any());
    viewer
        .show_form(error, move || render_page(campaign, tab_route, content))
        .await
}

fn render_page(campaign: Campaign, current_route: &'static str, content: Children) -> AnyView {
    let tab = |route: &str, label: String| {
        Tab::new(
            &routes::with_id(route, campaign.id),
            label,
            route == current_route,
        )
    };
    let mut tabs = vec![
        tab(routes::CAMPAIGN, t!("results")),
        tab(routes::CAMPAIGN_LINKS, t!("links")),
    ];
    let may_edit = viewer().may_edit();
    if may_edit {
        tabs.push(tab(routes::CAMPAIGN_REPORT, t!("client-report")));
    }
    let buttons = may_edit.then(|| render_buttons(&campaign));
    let tracking = campaign.tracks_conversions.then(|| {
        view! {
            <a class="badge plain screen-only" href=href(routes::CONVERSIONS)>
                {t!("tracks-conversions")}
            </a>
        }
    });
    let title = campaign.name.clone();
    view! {
        <Dashboard title section=Section::Campaigns>
            <header class="page-header campaign-header">
                <div>
                    <div class="actions"><h1>{campaign.name}</h1>{tracking}</div>
                    <p class="one-line muted" dir="ltr">{readable(&campaign.url)}</p>
                </div>
                {buttons}
            </header>
            <Tabs label=t!("campaign") tabs />
            {content()}
        </Dashboard>
    }
    .into_any()
}

fn render_buttons(campaign: &Campaign) -> AnyView {
    let url_of = |route: &str| href_with_back(&routes::with_id(route, campaign.id));
    view! {
        <div class="actions screen-only">
            <a class="button" href=href(&routes::with_id(routes::ADD_CHANNELS, campaign.id))>
                <Icon symbol=Symbol::Plus />
                {t!("add-channels")}
            </a>
            <a class="button" href=url_of(routes::EDIT_CAMPAIGN) data-shortcut="e">
                <Icon symbol=Symbol::Edit />
                {t!("edit")}
            </a>
            <a class="button icon-only" href=url_of(routes::DELETE_CAMPAIGN) title=t!("delete-campaign")>
                <Icon symbol=Symbol::Delete />
                <span>{t!("delete-campaign")}</span>
            </a>
        </div>
    }
    .into_any()
}
