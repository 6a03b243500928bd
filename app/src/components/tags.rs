//! Tags as coloured chips, and the field in which they are chosen.

use std::sync::Arc;

use duan_core::model::links::tags::{self, TagColors};
use duan_core::{Result, links};
use leptos::prelude::*;

use super::{Chip, ChipsField, Suggestions};
use crate::web::SignedIn;
use crate::web::routes::{self, href};
use crate::web::text::t;

/// The workspace's first tags in alphabetical order, and the colours of all.
#[derive(Clone, Default)]
pub struct KnownTags {
    pub names: Arc<[String]>,
    pub colors: Arc<TagColors>,
}

impl KnownTags {
    pub async fn load(viewer: &SignedIn) -> Result<Self> {
        Ok(Self {
            names: links::tag_names(&viewer.duan, viewer.actor).await?.into(),
            colors: links::tagging::colors(&viewer.duan, viewer.actor)
                .await?
                .into(),
        })
    }

    /// Renders the last item of a menu of these tags, if the workspace may have more.
    pub fn link_to_more(&self) -> Option<AnyView> {
        let link = || view! { <a href=href(routes::TAGS)>{t!("more-tags")}</a> }.into_any();
        (self.names.len() as i64 >= links::MAX_SUGGESTED_TAGS).then(link)
    }
}

/// Renders a tag. A colour without a name is shown as a dot, since pages may have no inline styles.
pub fn tag_chip(name: &str, color: &str) -> AnyView {
    let dot = color.starts_with('#').then(|| {
        view! {
            <svg viewBox="0 0 8 8" aria-hidden="true">
                <circle cx="4" cy="4" r="4" fill=color.to_owned() />
            </svg>
        }
    });
    view! {
        <span class="chip" data-color=color.to_owned()>{dot}<bdi>{name.to_owned()}</bdi></span>
    }
    .into_any()
}

/// A field that posts each chosen tag under `name`, and then what is typed after them. `value` has
/// the chosen ones between commas.
#[component]
pub fn TagsField(
    name: &'static str,
    label: String,
    value: String,
    known: KnownTags,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] placeholder: Option<String>,
) -> impl IntoView {
    let to_chip = |tag: &str| Chip {
        value: tag.to_owned(),
        label: tag.to_owned(),
        color: known.colors.of(tag).to_owned(),
    };
    let typed = tags::split(&value);
    let chosen = typed
        .iter()
        .map(|tag| tag.trim())
        .filter(|tag| !tag.is_empty());
    let chosen = chosen.map(to_chip).collect();
    let suggestions = Suggestions::Own(known.names.iter().map(|tag| to_chip(tag)).collect());
    let placeholder = placeholder.unwrap_or_else(|| t!("tags-placeholder"));
    view! { <ChipsField name label chosen suggestions placeholder autofocus /> }
}
