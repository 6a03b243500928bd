//! The page for sharing a link on social networks and in chats.

use duan_core::model::links::{Link, LinkId};
use leptos::prelude::*;

use super::ViewerAndLink;
use crate::components::{
    BackToLink, CopyButton, Dashboard, EndedWarning, Icon, Section, ShortLink, Symbol,
};
use crate::pages::qr::LocalUrlWarning;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, viewer};

/// Shows the share page of a link.
pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    viewer.show(move || view! { <SharePage link /> }).await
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
            compose_url: "https://x.com/intent/post",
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
fn SharePage(link: Link) -> impl IntoView {
    let id = link.id;
    let short_url = viewer().duan.short_url(&link);
    let status = link.status(viewer().duan.now());
    let edit_card_button = super::may_change(&link, &viewer()).then(|| {
        let url = href(&routes::with_link_id(routes::EDIT_LINK, id)) + "#card-caption";
        view! { <div><a class="button" href=url>{t!("card")}</a></div> }
    });
    view! {
        <Dashboard title=t!("share") section=Section::Links>
            <BackToLink id host=link.host.clone() slug=link.slug.clone() />
            <EndedWarning status />
            <LocalUrlWarning />
            <div class="card share">
                <div class="stack">
                    <h1>{t!("share")}</h1>
                    <p class="created"><ShortLink host=link.host slug=link.slug /></p>
                    <BrowserButtons short_url=short_url.clone() />
                    <NetworkButtons short_url=short_url.clone() />
                    <p class="hint">{t!("share-card-hint")}</p>
                    {edit_card_button}
                </div>
                <WeChatQrCode id short_url />
            </div>
        </Dashboard>
    }
}

/// The buttons that copy the URL to the clipboard and that open the device's share sheet.
#[component]
fn BrowserButtons(short_url: String) -> impl IntoView {
    view! {
        <div class="actions">
            <CopyButton text=short_url.clone() class="primary" />
            <button type="button" class="needs-share-sheet" data-share=short_url>
                <Icon symbol=Symbol::Share />
                {t!("share-sheet")}
            </button>
        </div>
    }
}

#[component]
fn NetworkButtons(short_url: String) -> impl IntoView {
    let buttons = networks().map(|network| {
        let url = routes::with_query(network.compose_url, &[(network.parameter, &short_url)]);
        view! { <a class="button" href=url target="_blank" rel="noreferrer">{network.name}</a> }
    });
    view! { <div class="actions">{buttons}</div> }
}

/// WeChat has no web page for a new post, so its users scan the link's QR code instead.
#[component]
fn WeChatQrCode(id: LinkId, short_url: String) -> impl IntoView {
    let image_url = href(&routes::with_link_id(routes::LINK_QR_SVG, id));
    let alt_text = t!("qr-alt", link = short_url.as_str());
    view! {
        <figure class="stack tight">
            <img src=image_url alt=alt_text width="200" height="200" />
            <figcaption class="hint">{t!("share-wechat")}</figcaption>
        </figure>
    }
}
