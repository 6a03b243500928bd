//! A read-only summary of a link's settings, for the link's page and for the admin's view of it.

use duan_core::model::links::{Destination, Link, Options};
use leptos::prelude::*;

use super::form::redirect_status_label;
use crate::components::ShortLink;
use crate::web::text::{self, t};
use crate::web::viewer;

/// A description list of the link's settings. Those that are not set are left out.
#[component]
pub fn LinkSettings(link: Link) -> impl IntoView {
    let access_rows = render_access_rows(&link);
    let routing_rows = render_routing_rows(&link.content.options);
    let destination_url = link.content.destination.as_str().to_owned();
    let destination_text = link.content.destination.readable();
    let redirect = redirect_status_label(link.content.redirect_status);
    view! {
        <dl class="card particulars">
            <dt>{t!("destination")}</dt>
            <dd class="destination">
                <a href=destination_url rel="noreferrer" dir="ltr">{destination_text}</a>
            </dd>
            <AliasesRow host=link.host aliases=link.aliases />
            <Row label=t!("created") value=Some(text::date_and_time(link.created_at)) />
            <Row label=t!("last-click") value=link.last_clicked_at.map(text::date_and_time) />
            <Row label=t!("notes") value=link.content.notes />
            {access_rows}
            {routing_rows}
            <Row label=t!("redirect") value=Some(redirect) />
            <Row label=t!("external-id") value=link.content.external_id />
            <Row label=t!("flagged") value=link.import_note />
            <Row label=t!("broken") value=link.broken_reason />
        </dl>
    }
}

/// Renders the settings that limit when the link works, how often, and for whom.
fn render_access_rows(link: &Link) -> AnyView {
    let options = &link.content.options;
    let starts_at = options.starts_at.map(text::date_and_time);
    let expiry = match link.expiry(viewer().duan.now()) {
        Some(time) => text::date_and_time(time),
        None => t!("expiry-never"),
    };
    let click_limit = options.max_clicks.map(|limit| {
        let used = text::number(link.uses.min(limit));
        t!("cap-used", used = used, cap = text::number(limit))
    });
    let expired_url = options.expired_url.as_deref().map(readable_url);
    view! {
        <Row label=t!("starts") value=starts_at />
        <Row label=t!("expiry") value=Some(expiry) />
        <Row label=t!("max-clicks") value=click_limit />
        <Row label=t!("expired-url") value=expired_url />
        <FlagRow label=t!("password") is_on=options.password_hash.is_some() />
        <FlagRow label=t!("confirm") is_on=options.confirm />
    }
    .into_any()
}

/// Renders the settings that decide where a visitor is sent, and what a crawler is shown.
fn render_routing_rows(options: &Options) -> AnyView {
    let rule_lines: Vec<String> = options
        .rules
        .iter()
        .map(|rule| readable_url(&rule.url))
        .collect();
    let split_lines: Vec<String> = options
        .split
        .iter()
        .map(|part| format!("{} × {}", part.weight, readable_url(&part.url)))
        .collect();
    view! {
        <Row label=t!("rules") value=join_lines(&rule_lines) />
        <Row label=t!("split") value=join_lines(&split_lines) />
        <FlagRow label=t!("card") is_on=options.preview.is_some() />
        <FlagRow label=t!("forward-query") is_on=options.forward_query />
        <FlagRow label=t!("forward-path") is_on=options.forward_path />
    }
    .into_any()
}

/// One setting, or nothing if it has no value.
#[component]
fn Row(label: String, value: Option<String>) -> impl IntoView {
    value.map(|value| view! { <dt>{label}</dt><dd class="lines">{value}</dd> })
}

/// A setting that is on, or nothing if it is off.
#[component]
fn FlagRow(label: String, is_on: bool) -> impl IntoView {
    let value = is_on.then(|| t!("on"));
    view! { <Row label value /> }
}

/// The link's further slugs, or nothing if it has none.
#[component]
fn AliasesRow(host: Option<String>, aliases: Vec<String>) -> impl IntoView {
    if aliases.is_empty() {
        return None;
    }
    let short_links = aliases
        .into_iter()
        .map(|slug| view! { <p><ShortLink host=host.clone() slug /></p> })
        .collect_view();
    Some(view! { <dt>{t!("aliases")}</dt><dd>{short_links}</dd> })
}

fn readable_url(url: &str) -> String {
    Destination::from_stored(url.to_owned()).readable()
}

/// Joins the lines into one text, or returns `None` if there are no lines.
fn join_lines(lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A notice that says why the link is disabled or that it is in the trash, or else nothing.
#[component]
pub fn DisabledNotice(link: Link) -> impl IntoView {
    let explanation = if let Some(time) = link.deletion_time() {
        t!("trashed-until", time = text::date_and_time(time))
    } else if let Some(reason) = link.disabled_reason {
        t!("disabled-because", reason = reason)
    } else if link.content.options.awaits_password {
        t!("disabled-awaits-password")
    } else if link.is_blocked {
        t!("disabled-by-policy")
    } else {
        return None;
    };
    Some(view! { <p class="notice danger">{explanation}</p> })
}
