//! The tab of a campaign's page with each of its links to copy, beside its QR code.

use duan_core::links::{self, LinkEdit, LinkPatch};
use duan_core::model::campaigns::{CampaignId, Channel};
use duan_core::model::links::{Link, Precondition};
use duan_core::{Error, campaigns, message};
use leptos::prelude::*;
use serde::Deserialize;

use super::{ViewerAndCampaign, frame};
use crate::components::{
    ActionForm, CopyButton, Icon, LinkBadges, ShortLink, Symbol, describe_destination,
    title_or_destination,
};
use crate::pages::links::may_change;
use crate::pages::qr::LocalUrlWarning;
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{Changed, Flash, Form, PageResult, Undo, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RemovalForm {
    /// The id of the link.
    subject: String,
}

pub async fn show(ViewerAndCampaign(viewer, campaign): ViewerAndCampaign) -> PageResult {
    let id = campaign.id;
    let links = campaigns::find_with_links(&viewer.duan, viewer.actor, id)
        .await?
        .links;
    frame::render_tab(&viewer, campaign, routes::CAMPAIGN_LINKS, None, move || {
        render_links(id, &links)
    })
    .await
}

/// Takes a link out of the campaign. One that has since joined another stays in that.
pub async fn remove(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    Form(form): Form<RemovalForm>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let link = links::find(&viewer.duan, viewer.actor, form.subject.parse()?).await?;
    if link.content.campaign != Some(campaign.id) {
        return Err(Error::conflict(message!("link-left-campaign")).into());
    }
    let edit = LinkEdit {
        patch: LinkPatch {
            campaign: Some(None),
            ..LinkPatch::default()
        },
        precondition: Precondition::unchanged(&link),
        ..LinkEdit::default()
    };
    links::edit(&viewer.duan, viewer.actor, link.id, edit).await?;
    let flash = Flash::Changed {
        what: Changed::LeftCampaign,
        count: 1,
        undo: Some(Undo::Rejoin {
            link: link.id,
            campaign: campaign.id,
        }),
    };
    Ok(viewer.redirect_with_flash(&routes::with_id(routes::CAMPAIGN_LINKS, campaign.id), flash))
}

fn render_links(campaign: CampaignId, links: &[Link]) -> AnyView {
    if links.is_empty() {
        return view! {
            <div class="card empty">
                <Icon symbol=Symbol::Link />
                <h2>{t!("campaign-has-no-links")}</h2>
                <p>{t!("campaign-has-no-links-advice")}</p>
            </div>
        }
        .into_any();
    }
    let rows = links
        .iter()
        .map(|link| render_row(campaign, link))
        .collect_view();
    view! {
        <LocalUrlWarning />
        {render_buttons_for_all(links)}
        <ul class="card flush campaign-rows">{rows}</ul>
    }
    .into_any()
}

/// Renders the buttons that copy all links outside the trash, and that get their QR codes.
fn render_buttons_for_all(links: &[Link]) -> Option<AnyView> {
    let kept: Vec<&Link> = links
        .iter()
        .filter(|link| link.trashed_at.is_none())
        .collect();
    let to_line = |link: &&Link| format!("{}: {}", name_of(link), viewer().duan.short_url(link));
    let lines: Vec<String> = kept.iter().map(to_line).collect();
    let ids: Vec<_> = kept.iter().map(|link| ("id", link.id)).collect();
    let qr_url = href_with_back(&routes::with_query(routes::QR_SELECTION, &ids));
    let buttons = view! {
        <div class="actions">
            <button type="button" class="needs-script" data-copy=lines.join("\n")>
                <Icon symbol=Symbol::Copy />
                {t!("copy-all")}
            </button>
            <a class="button" href=qr_url><Icon symbol=Symbol::Qr />{t!("all-qr-codes")}</a>
        </div>
    };
    (!kept.is_empty()).then(|| buttons.into_any())
}

fn name_of(link: &Link) -> String {
    match Channel::of_url(link.content.destination.as_str()) {
        Some(channel) => channel.name(viewer().language),
        None => title_or_destination(&link.content),
    }
}

fn render_row(campaign: CampaignId, link: &Link) -> AnyView {
    let name = name_of(link);
    let short_url = viewer().duan.short_url(link);
    let is_kept = link.trashed_at.is_none();
    let qr_code = is_kept.then(|| {
        let image_url = href(&routes::with_link_id(routes::LINK_QR_SVG, link.id));
        view! {
            <a href=href_with_back(&routes::with_link_id(routes::LINK_QR, link.id))>
                <img
                    class="qr-sample"
                    src=image_url
                    alt=t!("qr-alt", link = name.as_str())
                    width="56"
                    height="56"
                    loading="lazy"
                />
            </a>
        }
    });
    let copy_button = is_kept.then(|| view! { <CopyButton text=short_url /> });
    let remove_button = may_change(link, &viewer()).then(|| {
        let label = t!("remove-from-campaign", name = name.as_str());
        view! {
            <ActionForm
                route=routes::with_id(routes::CAMPAIGN_LINKS, campaign)
                intent="remove"
                subject=link.id.to_string()
            >
                <button class="quiet icon-only" title=label.clone()>
                    <Icon symbol=Symbol::Close />
                    <span>{label.clone()}</span>
                </button>
            </ActionForm>
        }
    });
    view! {
        <li data-row data-key=link.id.to_string()>
            {qr_code}
            <a class="grow" href=href(&routes::with_link_id(routes::LINK, link.id)) data-row-link>
                <strong class="one-line">{name}</strong>
                <ShortLink host=link.host.clone() slug=link.slug.clone() />
                <span class="one-line muted wide-only" dir="ltr">{describe_destination(&link.content)}</span>
            </a>
            <LinkBadges link=link.clone() />
            {copy_button}
            {remove_button}
        </li>
    }
    .into_any()
}
