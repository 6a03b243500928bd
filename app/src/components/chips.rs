//! A field in which several values are chosen from suggestions, or typed, and then shown as chips.

use leptos::prelude::*;

use super::fields::message_id;
use super::{Choice, FieldMessage, conflict_notice};
use crate::web::FormError;
use crate::web::text::{self, t};

const NEUTRAL_COLOR: &str = "gray";

/// A value that is chosen or suggested.
pub struct Chip {
    pub value: String,
    pub label: String,
    pub color: String,
}

impl From<Choice> for Chip {
    fn from(Choice { value, label }: Choice) -> Self {
        Self {
            value,
            label,
            color: NEUTRAL_COLOR.to_owned(),
        }
    }
}

/// What a field suggests.
pub enum Suggestions {
    Own(Vec<Chip>),
    /// The id of a [`SharedSuggestions`], which keeps a page with many such fields small.
    Shared(&'static str),
}

/// A field that posts each chosen value under `name`, and then what is typed after them.
#[component]
pub fn ChipsField(
    #[prop(into)] name: String,
    label: String,
    chosen: Vec<Chip>,
    suggestions: Suggestions,
    placeholder: String,
    #[prop(optional)] hint: String,
    #[prop(optional)] autofocus: bool,
) -> impl IntoView {
    let has_error = FormError::message_for(Some(&name)).is_some();
    let described_by = (has_error || !hint.is_empty()).then(|| message_id(&name));
    let list_id = format!("{name}-suggestions");
    let chips = chosen
        .into_iter()
        .map(|chip| render_chosen(&name, chip))
        .collect_view();
    let blank_chip = render_chosen(&name, Choice::new("", String::new()).into());
    let shared_id = match suggestions {
        Suggestions::Shared(id) => Some(id),
        Suggestions::Own(_) => None,
    };
    let options = match suggestions {
        Suggestions::Shared(_) => None,
        Suggestions::Own(chips) => Some(chips.into_iter().map(render_option).collect_view()),
    };
    let conflict = conflict_notice(&name, |form| form.value(&name));
    view! {
        <div class="field">
            <label for=name.clone()>{label}</label>
            <div class="chips" data-chips>
                {chips}
                <input
                    id=name.clone()
                    name=name.clone()
                    type="text"
                    role="combobox"
                    placeholder=placeholder
                    autocomplete="off"
                    autofocus=has_error || autofocus
                    aria-autocomplete="list"
                    aria-expanded="false"
                    aria-controls=list_id.clone()
                    aria-invalid=has_error.then_some("true")
                    aria-describedby=described_by
                />
                <ul
                    id=list_id
                    role="listbox"
                    aria-label=t!("suggestions")
                    tabindex="-1"
                    data-options=shared_id
                    hidden
                >
                    {options}
                </ul>
                <template>{blank_chip}</template>
            </div>
            {conflict}
            <FieldMessage name=name.clone() hint=Some(hint) />
        </div>
    }
}

/// The suggestions of all fields that name this `id`.
#[component]
pub fn SharedSuggestions(id: &'static str, choices: Vec<Choice>) -> impl IntoView {
    let options = choices.into_iter().map(Chip::from).map(render_option);
    view! { <template id=id>{options.collect_view()}</template> }
}

fn render_option(
    Chip {
        value,
        label,
        color,
    }: Chip,
) -> AnyView {
    view! { <li role="option" data-value=value data-color=color>{label}</li> }.into_any()
}

/// Renders a chosen value around a checkbox, which is unticked to remove it.
fn render_chosen(
    field_name: &str,
    Chip {
        value,
        label,
        color,
    }: Chip,
) -> AnyView {
    let key = value.clone();
    view! {
        <label class="chip" data-color=color data-key=key>
            <input type="checkbox" name=field_name.to_owned() value=value checked />
            <bdi inner_html=text::escaped(&label)></bdi>
        </label>
    }
    .into_any()
}
