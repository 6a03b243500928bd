//! The section of the edit form for the preview card, which social networks and chats show when
//! the link is posted.

use duan_core::model::image;
use duan_core::model::links::options::Card;
use leptos::prelude::*;

use super::LinkForm;
use super::sections::CollapsibleSection;
use crate::components::{Field, IntentButton, Upload};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::viewer;

/// The `intent` of the button that copies the destination's own card into the form.
pub const COPY_FETCHED_CARD: &str = "copy_card";

/// The card's fields beside a preview of it. `fetched_card` is the destination's own card, which
/// networks show while the fields are empty.
#[component]
pub fn CardSection(form: LinkForm, fetched_card: Option<Card>) -> impl IntoView {
    let open = form.needs_showing(&[
        "preview.title",
        "preview.description",
        "preview.image",
        "upload",
    ]);
    let typed_card = form.read_card();
    let is_custom = typed_card != Card::default();
    let copy_button = (!is_custom && fetched_card.is_some()).then(|| {
        let label = t!("card-copy");
        view! { <div><IntentButton intent=COPY_FETCHED_CARD label anchor="card" /></div> }
    });
    let preview = if is_custom {
        view! { <CardPreview card=typed_card caption=t!("card-custom") /> }
    } else {
        let card = fetched_card.unwrap_or_default();
        view! { <CardPreview card caption=t!("card-not-custom") /> }
    };
    view! {
        <CollapsibleSection id="card" title=t!("card") open>
            <div class="field-grid">
                <div class="stack">
                    <Field
                        name="preview.title"
                        label=t!("card-title")
                        value=form.value("preview.title")
                    />
                    <Field
                        name="preview.description"
                        label=t!("card-description")
                        value=form.value("preview.description")
                    />
                    {form.text_field("preview.image", t!("card-image"), t!("card-image-hint"))}
                    <Upload label=t!("card-upload") anchor="card" />
                    {copy_button}
                </div>
                {preview}
            </div>
        </CollapsibleSection>
    }
}

/// The card as a social network would show it. Its `data-live` parts are redrawn as the user types.
#[component]
fn CardPreview(card: Card, caption: String) -> impl IntoView {
    let public_url = viewer().duan.config.public_url.clone();
    let host = public_url
        .display_prefix()
        .split('/')
        .next()
        .map(str::to_owned);
    let image = card.image.map(|image_url| {
        // An uploaded image has a route of its own. Any other is loaded through the image proxy.
        let route = image::upload_route(&public_url, &image_url)
            .unwrap_or_else(|| routes::with_query(routes::IMAGE, &[("url", image_url.trim())]));
        view! { <img src=href(&route) alt=t!("card-image-alt") /> }
    });
    view! {
        <figure class="stack tight">
            <div class="social-card">
                // The image is redrawn apart from the text, so that typing does not reload it.
                <div id="card-picture" data-live>{image}</div>
                <div id="card-text" data-live>
                    <p class="hint">{host}</p>
                    <p class="one-line"><strong>{card.title}</strong></p>
                    <p class="few-lines muted">{card.description}</p>
                </div>
            </div>
            <figcaption id="card-caption" class="hint" data-live>{caption}</figcaption>
        </figure>
    }
}
