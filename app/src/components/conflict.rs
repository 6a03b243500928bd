//! The parts of an edit form that detect and show conflicts with changes that someone else saved
//! meanwhile. [`crate::web::merge`] explains how edits are merged.

use leptos::prelude::*;

use super::Hidden;
use crate::web::Fields;
use crate::web::merge::{Conflicts, FINGERPRINTS};
use crate::web::text::t;

/// Renders the hidden field that carries the fingerprints of the values that the form first showed,
/// through each of its posts.
pub fn fingerprints_field(form: &Fields) -> AnyView {
    view! { <Hidden name=FINGERPRINTS value=form.value(FINGERPRINTS) /> }.into_any()
}

/// Renders the stored and the typed value of the input `name`, if they conflict.
/// `describe_value` puts that input's value in a given set of fields into words.
pub fn conflict_notice(name: &str, describe_value: impl Fn(&Fields) -> String) -> Option<AnyView> {
    let conflicts = Conflicts::for_input(name)?;
    let render_side = |label: String, form: &Fields| {
        let mut value = describe_value(form);
        if value.trim().is_empty() {
            value = t!("none");
        }
        view! { <strong>{label}</strong><bdi>{value}</bdi> }
    };
    let stored = render_side(t!("clash-stored"), &conflicts.stored);
    let typed = render_side(t!("clash-typed"), &conflicts.typed);
    let id = format!("{name}-clash");
    // The notice takes the focus, so that a long form opens where the user has to decide.
    let notice = view! {
        <p id=id class="notice warning clash" tabindex="0" autofocus>{stored}{typed}</p>
    };
    Some(notice.into_any())
}
