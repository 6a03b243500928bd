//! The fields of a link's form that few links need, in collapsible sections.

use duan_core::model::links::{Link, Utm};
use leptos::prelude::*;

use super::LinkForm;
use super::campaign::{COMPLETE_CAMPAIGN, count_urls_lacking_campaign};
use super::inputs::STORED_PASSWORD;
use crate::components::{Field, conflict_notice};
use crate::web::Fields;
use crate::web::text::t;

/// A group of fields under a title that opens and closes it.
#[component]
pub fn CollapsibleSection(
    id: &'static str,
    title: String,
    open: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <details id=id class="fold" open=open>
            <summary>{title}</summary>
            <div class="stack">{children()}</div>
        </details>
    }
}

/// The sections that both the form for a new link and the edit form have.
///
/// `stored_link` is the link that is being edited, and `edited_link` is that link as saving the
/// form would leave it. Both are `None` for a new link.
#[component]
pub fn AdvancedSections(
    form: LinkForm,
    stored_link: Option<Link>,
    edited_link: Option<Link>,
) -> impl IntoView {
    let urls_lacking_campaign = stored_link
        .as_ref()
        .map_or(0, |link| count_urls_lacking_campaign(&link.content));
    let has_password = stored_link.is_some_and(|link| {
        let options = &link.content.options;
        options.password_hash.is_some() || options.awaits_password
    });
    (
        render_campaign_section(&form, edited_link, urls_lacking_campaign),
        render_access_section(&form, has_password),
        render_aliases_and_forwarding_section(&form),
    )
}

/// Renders the `utm_` fields, and the destination as it will be with them.
///
/// If some of the link's stored URLs lack the campaign, a checkbox offers to add it to them.
fn render_campaign_section(
    form: &LinkForm,
    edited_link: Option<Link>,
    urls_lacking_campaign: usize,
) -> AnyView {
    let open = form.needs_showing(&Utm::NAMES);
    // The labels are in the order of `Utm::NAMES`.
    let labels = [
        t!("utm-source"),
        t!("utm-medium"),
        t!("utm-campaign"),
        t!("utm-term"),
        t!("utm-content"),
    ];
    let fields = Utm::NAMES
        .into_iter()
        .zip(labels)
        .map(|(name, label)| {
            view! { <Field name label value=form.value(name) hint=name.to_owned() /> }
        })
        .collect_view();
    let complete_checkbox = (urls_lacking_campaign > 0).then(|| {
        let hint = t!("utm-complete-hint", count = urls_lacking_campaign);
        form.checkbox(COMPLETE_CAMPAIGN, t!("utm-complete"), hint)
    });
    let resulting_url = edited_link.map(|link| link.content.destination.as_str().to_owned());
    view! {
        <CollapsibleSection id="campaign" title=t!("utm") open>
            <p class="hint">{t!("utm-intro")}</p>
            <div class="field-grid">{fields}</div>
            {complete_checkbox}
            <code id="campaign-result" class="few-lines" dir="ltr" data-live>{resulting_url}</code>
        </CollapsibleSection>
    }
    .into_any()
}

/// Renders the fields that limit when the link works, how often, and for whom.
fn render_access_section(form: &LinkForm, has_password: bool) -> AnyView {
    let field_names = [
        "starts_at",
        "expired_url",
        "max_clicks",
        "password",
        "confirm",
    ];
    let open = has_password || form.needs_showing(&field_names);
    let password_hint = if has_password {
        t!("link-password-hint-set")
    } else {
        t!("link-password-hint")
    };
    let remove_password_checkbox = has_password
        .then(|| form.checkbox("remove_password", t!("remove-password"), String::new()));
    let fields = view! {
        <div class="field-grid">
            {form.time_field("starts_at", t!("starts"))}
            {form.text_field("expired_url", t!("expired-url"), t!("expired-url-hint"))}
            <Field
                name="max_clicks"
                label=t!("max-clicks")
                value=form.value("max_clicks")
                hint=t!("max-clicks-hint")
                keyboard="numeric"
            />
            <div class="stack tight">
                // The password is a plain text input: it is meant to be handed out, and a browser
                // must not fill in the user's own.
                {form.text_field("password", t!("password"), password_hint)}
                {conflict_notice(STORED_PASSWORD, describe_password)}
            </div>
            {form.checkbox("confirm", t!("confirm"), t!("confirm-hint"))}
            {remove_password_checkbox}
        </div>
    };
    view! { <CollapsibleSection id="access" title=t!("access") open>{fields}</CollapsibleSection> }
        .into_any()
}

/// Describes the password that a form holds, for the notice about a merge conflict. Only a hash of
/// a stored password is known, so that one cannot be shown.
fn describe_password(form: &Fields) -> String {
    if form.non_blank(STORED_PASSWORD).is_some() {
        t!("another-password")
    } else {
        form.value("password")
    }
}

fn render_aliases_and_forwarding_section(form: &LinkForm) -> AnyView {
    let open = form.needs_showing(&["aliases", "forward_query", "forward_path"]);
    let fields = view! {
        <div class="field-grid">
            <div class="wide">{form.text_field("aliases", t!("aliases"), t!("aliases-hint"))}</div>
            {form.checkbox("forward_query", t!("forward-query"), t!("forward-query-hint"))}
            {form.checkbox("forward_path", t!("forward-path"), t!("forward-path-hint"))}
        </div>
    };
    view! { <CollapsibleSection id="reach" title=t!("reach") open>{fields}</CollapsibleSection> }
        .into_any()
}
