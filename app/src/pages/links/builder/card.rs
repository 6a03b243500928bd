//! The fields and the preview of the card, which social networks and chats show when a link is posted.

use duan_core::model::image;
use duan_core::model::links::options::Card;
use duan_core::model::site::hosts::host_of_url;
use leptos::prelude::*;

use super::{Builder, COPY_FETCHED_CARD, text_field};
use crate::components::{Field, Icon, IntentButton, Symbol, Upload};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::viewer;

/// Returns the destination's own card, which networks show while the fields are empty.
fn fetched_card(builder: &Builder) -> Option<Card> {
    let link = builder.stored.as_ref()?;
    link.fetched_card
        .clone()
        .filter(|_| builder.form.url == link.content.destination.as_str())
}

pub(super) fn render_fields(builder: &Builder) -> AnyView {
    let form = builder.form.clone();
    let may_copy = form.read_card() == Card::default() && fetched_card(builder).is_some();
    let copy_button = may_copy.then(|| {
        view! {
            <div><IntentButton intent=COPY_FETCHED_CARD label=t!("card-copy") anchor="card" /></div>
        }
    });
    view! {
        {copy_button}
        <Field name="preview.title" label=t!("card-title") value=form.card_title />
        <Field name="preview.description" label=t!("card-description") value=form.card_description />
        {text_field("preview.image", t!("card-image"), &form.card_image, t!("card-image-hint"))}
        <Upload label=t!("card-upload") anchor="card" />
    }
    .into_any()
}

/// Renders the card as a social network would show it. It is redrawn as the user types.
pub(super) fn render_preview(builder: &Builder) -> AnyView {
    let public_url = viewer().duan.config.public_url.clone();
    let typed_card = builder.form.read_card();
    let (card, caption) = if typed_card == Card::default() {
        (
            fetched_card(builder).unwrap_or_default(),
            t!("card-not-custom"),
        )
    } else {
        (typed_card, t!("card-custom"))
    };
    let edited = builder.dry_run.as_ref().ok();
    let short_host = public_url
        .for_host(edited.and_then(|link| link.host.as_deref()))
        .display_prefix();
    let destination_host = edited.and_then(|link| host_of_url(link.content.destination.as_str()));
    let title = card
        .title
        .or(destination_host)
        .unwrap_or_else(|| t!("card"));
    let image = match card.image {
        Some(image_url) => {
            // An uploaded image has a route of its own. Any other is loaded through the image proxy.
            let route = image::upload_route(&public_url, &image_url)
                .unwrap_or_else(|| routes::with_query(routes::IMAGE, &[("url", image_url.trim())]));
            view! { <img src=href(&route) alt=t!("card-image-alt") /> }.into_any()
        }
        None => view! { <Icon symbol=Symbol::Picture /> }.into_any(),
    };
    view! {
        <figure id="card-preview" class="stack tight" data-live>
            <div class="social-card">
                <div id="card-picture">{image}</div>
                <div id="card-text">
                    <p class="hint one-line">{short_host.split('/').next().map(str::to_owned)}</p>
                    <p class="one-line"><strong>{title}</strong></p>
                    <p class="few-lines hint">{card.description}</p>
                </div>
            </div>
            <figcaption id="card-caption" class="hint">{caption}</figcaption>
        </figure>
    }
    .into_any()
}
