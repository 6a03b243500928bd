//! The list of a workspace's campaigns.

use duan_core::campaigns;
use duan_core::model::campaigns::CampaignSummary;
use duan_core::model::links::readable_url::readable;
use duan_core::model::paging::Paged;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{Dashboard, Icon, NextPage, PageHeader, Section, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageResult, Query, SignedIn, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    cursor: String,
}

pub async fn show(viewer: SignedIn, Query(query): Query<ListQuery>) -> PageResult {
    let page = campaigns::list(&viewer.duan, viewer.actor, &query.cursor).await?;
    viewer.show(move || view! { <CampaignsPage page /> }).await
}

#[component]
fn CampaignsPage(page: Paged<CampaignSummary>) -> impl IntoView {
    let content = if page.items.is_empty() {
        view! {
            <div class="card empty">
                <Icon symbol=Symbol::Campaign />
                <h2>{t!("no-campaigns")}</h2>
                <p>{t!("no-campaigns-advice")}</p>
            </div>
        }
        .into_any()
    } else {
        view! {
            <ul class="card flush campaign-rows">
                {page.items.iter().map(render_row).collect_view()}
            </ul>
        }
        .into_any()
    };
    let new_button = viewer().may_edit().then(|| {
        view! {
            <a class="button primary" href=href(routes::NEW_CAMPAIGN)>
                <Icon symbol=Symbol::Plus />
                {t!("new-campaign")}
            </a>
        }
    });
    view! {
        <Dashboard title=t!("campaigns") section=Section::Campaigns>
            <PageHeader title=t!("campaigns")>{new_button}</PageHeader>
            {content}
            <NextPage route=routes::CAMPAIGNS.to_owned() cursor=page.next />
        </Dashboard>
    }
}

fn render_row(
    CampaignSummary {
        campaign,
        links,
        clicks,
    }: &CampaignSummary,
) -> AnyView {
    let url = href(&routes::with_id(routes::CAMPAIGN, campaign.id));
    view! {
        <li data-row data-key=campaign.id.to_string()>
            <a class="grow" href=url data-row-link>
                <strong class="one-line">{campaign.name.clone()}</strong>
                <span class="one-line muted" dir="ltr">{readable(&campaign.url)}</span>
            </a>
            <span class="muted wide-only">{text::short_date(campaign.created_at)}</span>
            <span class="muted">{t!("total-links", count = *links, number = text::number(*links))}</span>
            <span>{t!("campaign-clicks", count = *clicks, number = text::number(*clicks))}</span>
        </li>
    }
    .into_any()
}
