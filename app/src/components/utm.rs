//! Helps a workspace to spell its UTM values consistently.

use duan_core::model::campaigns::KnownValues;
use leptos::prelude::*;

use super::Field;
use crate::web::text::{self, t};

/// Renders the earlier values of these parameters, for the page's [`UtmField`]s to suggest.
pub fn utm_suggestions(known: &KnownValues, parameters: &[&str]) -> AnyView {
    let render_list = |parameter: &&str| {
        let options = known
            .of(parameter)
            .iter()
            .map(|value| view! { <option value=value.clone()></option> });
        view! { <datalist id=list_id(parameter)>{options.collect_view()}</datalist> }
    };
    parameters.iter().map(render_list).collect_view().into_any()
}

fn list_id(parameter: &str) -> String {
    format!("{parameter}-values")
}

/// A field for the value of `parameter`, such as `utm_source`. It suggests earlier values, and in a
/// form with a preview it names the `near_miss` as the user types.
#[component]
pub fn UtmField(
    #[prop(into)] name: String,
    parameter: &'static str,
    label: String,
    value: String,
    /// An earlier value that was probably meant.
    near_miss: Option<String>,
    #[prop(optional)] hint: String,
) -> impl IntoView {
    let warning = near_miss
        .map(|earlier| t!("utm-near-miss", value = earlier))
        .unwrap_or_default();
    let id = format!("{name}-near-miss");
    view! {
        <div>
            <Field name label value hint placeholder=parameter.to_owned() list=list_id(parameter) />
            <p id=id class="hint near-miss" role="status" data-live inner_html=text::escaped(&warning)></p>
        </div>
    }
}
