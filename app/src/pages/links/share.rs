//! The tab of a link's page for sharing it on social networks and in chats, and for sharing its statistics.

use duan_core::model::clicks::Subject;
use duan_core::model::links::{Link, LinkId};
use leptos::prelude::*;

use super::{ViewerAndLink, frame};
use crate::components::{EndedWarning, Icon, Symbol};
use crate::pages::qr::LocalUrlWarning;
use crate::pages::stats::sharing::Sharing as StatisticsSharing;
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{PageResult, viewer};

pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    let subject = Subject::of_link(&link);
    let sharing = StatisticsSharing::load(&viewer, &subject)
        .await?
        .filter(|_| link.trashed_at.is_none());
    let shown_link = link.clone();
    let content =
        move || view! { <Sharing link=shown_link />{sharing.map(StatisticsSharing::render)} };
    frame::render_tab(&viewer, link, routes::LINK_SHARE, None, content).await
}

/// A social network or chat that the page has a button for.
struct Network {
    name: String,
    /// The network's page for writing a new post.
    compose_url: &'static str,
    /// The query parameter of that page that takes the short URL.
    parameter: &'static str,
}

fn networks() -> [Network; 7] {
    [
        Network {
            name: "X".to_owned(),
            compose_url: "https://x.com/intent/tweet",
            parameter: "url",
        },
        Network {
            name: "Facebook".to_owned(),
            compose_url: "https://www.facebook.com/sharer/sharer.php",
            parameter: "u",
        },
        Network {
            name: "LinkedIn".to_owned(),
            compose_url: "https://www.linkedin.com/sharing/share-offsite/",
            parameter: "url",
        },
        Network {
            name: "Bluesky".to_owned(),
            compose_url: "https://bsky.app/intent/compose",
            parameter: "text",
        },
        Network {
            name: "WhatsApp".to_owned(),
            compose_url: "https://wa.me/",
            parameter: "text",
        },
        Network {
            name: "Telegram".to_owned(),
            compose_url: "https://t.me/share/url",
            parameter: "url",
        },
        Network {
            name: t!("app-weibo"),
            compose_url: "https://service.weibo.com/share/share.php",
            parameter: "url",
        },
    ]
}

#[component]
fn Sharing(link: Link) -> impl IntoView {
    let id = link.id;
    let short_url = viewer().duan.short_url(&link);
    let status = link.status(viewer().duan.now());
    let edit_card_button = super::may_change(&link, &viewer()).then(|| {
        let route = routes::with_query(&routes::with_link_id(routes::EDIT_LINK, id), &[("open", "card")]);
        let url = href_with_back(&route);
        view! { <div><a class="button" href=url><Icon symbol=Symbol::Picture />{t!("card")}</a></div> }
    });
    view! {
        <EndedWarning status />
        <LocalUrlWarning />
        <section class="card share">
            <div class="stack">
                <h2>{t!("share-link")}</h2>
                <NetworkButtons short_url=short_url.clone() />
                <p class="muted">{t!("share-card-hint")}</p>
                {edit_card_button}
            </div>
            <WeChatQrCode id short_url />
        </section>
    }
}

#[component]
fn NetworkButtons(short_url: String) -> impl IntoView {
    let buttons = networks().map(|network| {
        let url = routes::with_query(network.compose_url, &[(network.parameter, &short_url)]);
        view! { <a class="button" href=url target="_blank" rel="noreferrer">{network.name}</a> }
    });
    view! {
        <div class="actions">
            <button type="button" class="needs-share-sheet" data-share=short_url>
                <Icon symbol=Symbol::Share />
                {t!("share-sheet")}
            </button>
            {buttons}
        </div>
    }
}

/// WeChat has no web page for a new post, so its users scan the link's QR code instead.
#[component]
fn WeChatQrCode(id: LinkId, short_url: String) -> impl IntoView {
    let image_url = href(&routes::with_link_id(routes::LINK_QR_SVG, id));
    let alt_text = t!("qr-alt", link = short_url.as_str());
    view! {
        <figure class="stack tight">
            <img src=image_url alt=alt_text width="200" />
            <figcaption class="hint">{t!("share-wechat")}</figcaption>
        </figure>
    }
}
