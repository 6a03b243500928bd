//! Tags as coloured chips, and the field in which they are chosen.

use std::sync::Arc;

use duan_core::model::links::tags::{self, TagColors};
use duan_core::{Result, links};
use leptos::prelude::*;

use super::fields::message_id;
use super::{FieldMessage, conflict_notice};
use crate::web::text::{self, t};
use crate::web::{FormError, SignedIn};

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
    view! { <span class="chip" data-color=color.to_owned()>{dot}<bdi>{name.to_owned()}</bdi></span> }.into_any()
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
) -> impl IntoView {
    let has_error = FormError::message_for(Some(name)).is_some();
    let list_id = format!("{name}-suggestions");
    let chosen = tags::split(&value);
    let chips = chosen
        .iter()
        .map(|tag| tag.trim())
        .filter(|tag| !tag.is_empty())
        .map(|tag| render_chosen(name, tag, known.colors.of(tag)))
        .collect_view();
    let suggestions = known
        .names
        .iter()
        .enumerate()
        .map(|(index, tag)| {
            let color = known.colors.of(tag).to_owned();
            view! { <li id=format!("{name}-{index}") role="option" data-color=color>{tag.clone()}</li> }
        })
        .collect_view();
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <div class="chips" data-chips>
                {chips}
                <input
                    id=name
                    name=name
                    type="text"
                    role="combobox"
                    placeholder=t!("tags-placeholder")
                    autocomplete="off"
                    autofocus=has_error || autofocus
                    aria-autocomplete="list"
                    aria-expanded="false"
                    aria-controls=list_id.clone()
                    aria-invalid=has_error.then_some("true")
                    aria-describedby=has_error.then(|| message_id(name))
                />
                <ul id=list_id role="listbox" aria-label=t!("suggestions") tabindex="-1" hidden>{suggestions}</ul>
                <template>{render_chosen(name, "", "gray")}</template>
            </div>
            {conflict_notice(name, |form| form.value(name))}
            <FieldMessage name hint=None />
        </div>
    }
}

/// Renders a chosen tag around a checkbox, which is unticked to remove it.
fn render_chosen(field_name: &'static str, tag: &str, color: &str) -> AnyView {
    view! {
        <label class="chip" data-color=color.to_owned() data-key=tag.to_owned()>
            <input type="checkbox" name=field_name value=tag.to_owned() checked />
            <bdi inner_html=text::escaped(tag)></bdi>
        </label>
    }
    .into_any()
}
