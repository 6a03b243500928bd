//! A read-only summary of a link's settings, for the link's page and for the admin's view of it.

use duan_core::model::links::{Destination, Link, LinkContent, Options};
use duan_core::model::site::hosts;
use leptos::prelude::*;

use super::form::{describe, redirect_status_label};
use crate::components::ShortLink;
use crate::web::text::{self, t};
use crate::web::viewer;

/// A description list of the link's settings. Those that are not set are left out.
#[component]
pub fn LinkSettings(link: Link) -> impl IntoView {
    let broken_reason = link
        .broken_reason
        .as_ref()
        .map(|stored| text::request_result(viewer().language, stored));
    let access_rows = render_access_rows(&link);
    let destination_rows = render_destination_rows(&link.content);
    let flag_rows = render_flag_rows(&link.content.options);
    let redirect = redirect_status_label(link.content.redirect_status);
    view! {
        <dl id="facts" class="facts" data-live>
            {destination_rows}
            <AliasesRow host=link.host aliases=link.aliases />
            <Row label=t!("notes") value=link.content.notes is_wide=true />
            <Row label=t!("created") value=Some(text::date_and_time(link.created_at)) />
            <Row label=t!("last-click") value=link.last_clicked_at.map(text::date_and_time) />
            {access_rows}
            {flag_rows}
            <Row label=t!("redirect") value=Some(redirect) />
            <Row label=t!("external-id") value=link.content.external_id />
            <Row label=t!("flagged") value=link.import_note is_wide=true />
            <Row label=t!("broken") value=broken_reason is_wide=true />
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

/// Renders where visitors are sent: by the rules, and otherwise by the split or to the destination.
fn render_destination_rows(content: &LinkContent) -> AnyView {
    let options = &content.options;
    let rules = (!options.rules.is_empty()).then(|| describe::rules(&options.rules));
    let otherwise = if options.split.is_empty() {
        let label = if rules.is_some() {
            t!("otherwise")
        } else {
            t!("destination")
        };
        let url = content.destination.as_str().to_owned();
        view! {
            <div class="wide">
                <dt>{label}</dt>
                <dd class="few-lines">
                    <a href=url rel="noreferrer" dir="ltr">{content.destination.readable()}</a>
                </dd>
            </div>
        }
        .into_any()
    } else {
        view! { <Row label=t!("split") value=Some(describe::split(&options.split)) is_wide=true /> }
            .into_any()
    };
    view! { <Row label=t!("rules") value=rules is_wide=true />{otherwise} }.into_any()
}

fn render_flag_rows(options: &Options) -> AnyView {
    view! {
        <FlagRow label=t!("track-conversions") is_on=options.track_conversions />
        <FlagRow label=t!("card") is_on=options.preview.is_some() />
        <FlagRow label=t!("forward-query") is_on=options.forward_query />
        <FlagRow label=t!("forward-path") is_on=options.forward_path />
    }
    .into_any()
}

/// One setting, or nothing if it has no value. A wide one has a line of its own.
#[component]
fn Row(label: String, value: Option<String>, #[prop(optional)] is_wide: bool) -> impl IntoView {
    let class = if is_wide { "wide" } else { "" };
    value.map(|value| view! { <div class=class><dt>{label}</dt><dd>{value}</dd></div> })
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
    Some(
        view! { <div class="wide"><dt>{t!("aliases")}</dt><dd class="actions">{short_links}</dd></div> },
    )
}

fn readable_url(url: &str) -> String {
    Destination::from_stored(url.to_owned()).readable()
}

/// A notice that says why the link is disabled or that it is in the trash, or else nothing.
#[component]
pub fn DisabledNotice(link: Link) -> impl IntoView {
    let explanation = if let Some(time) = link.deletion_time() {
        t!("trashed-until", time = text::date_and_time(time))
    } else if let Some(reason) = link.disabled_reason {
        t!("disabled-because", reason = text::disabled_reason(&reason))
    } else if link.content.options.awaits_password {
        t!("disabled-awaits-password")
    } else if link.is_blocked {
        describe_blocking(&link.content)
    } else {
        return None;
    };
    Some(view! { <p class="notice danger">{explanation}</p> })
}

/// Names the host that the site's policy rules out.
fn describe_blocking(content: &LinkContent) -> String {
    let site = viewer().duan.site();
    let mut destinations = content.destinations();
    match destinations.find_map(|destination| site.policy.forbidden_host(destination.url)) {
        Some(host) => t!("disabled-by-host", host = hosts::readable(&host)),
        None => t!("disabled-by-policy"),
    }
}
