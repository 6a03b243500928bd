//! The admin's first page: totals, the state of the service, and checks of its proxy setup.

use axum::http::request::Parts;
use duan_core::admin::overview::{self, Alert, CodeSpace, Detected, Overview, WantedSlug};
use duan_core::certificates::TlsMode;
use duan_core::clients::outbound::OutboundPolicy;
use duan_core::i18n::refusals;
use duan_core::model::site::hosts;
use leptos::prelude::*;

use super::AsAdmin;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageResult, geography, viewer};

/// Shows the overview, which includes how the server understood this very request.
pub async fn show(admin: AsAdmin, request: Parts) -> PageResult {
    let overview = overview::overview(admin.duan(), admin.proof, &request).await?;
    let page = move || view! { <OverviewPage overview /> };
    admin.render_tab(routes::ADMIN, None, page).await
}

#[component]
fn OverviewPage(overview: Overview) -> impl IntoView {
    view! {
        {render_alerts(&overview.alerts)}
        {render_totals(&overview)}
        {render_service_status(&overview)}
        <ThisRequest request=overview.request />
        <UnknownSlugs slugs=overview.unknown_slugs />
    }
}

fn render_alerts(alerts: &[Alert]) -> Option<AnyView> {
    let render_alert = |alert: &Alert| {
        let text = refusals().format(viewer().language, &alert.message);
        view! { <p class="notice danger">{text}</p> }
    };
    (!alerts.is_empty()).then(|| {
        view! {
            <section class="card stack">
                <h2>{t!("alerts")}</h2>
                {alerts.iter().map(render_alert).collect_view()}
            </section>
        }
        .into_any()
    })
}

fn render_totals(overview: &Overview) -> AnyView {
    let totals = &overview.totals;
    view! {
        <div class="card figures">
            <Total label=t!("links") value=text::number(totals.links) />
            <Total label=t!("clicks") value=text::number(totals.clicks) />
            <Total label=t!("users") value=text::number(totals.users) />
            <Total label=t!("storage") value=text::bytes(totals.database_bytes) />
        </div>
    }
    .into_any()
}

#[component]
fn Total(label: String, value: String) -> impl IntoView {
    view! {
        <p class="stack tight">
            <span class="muted">{label}</span>
            <strong class="figure">{value}</strong>
        </p>
    }
}

/// One labelled value in a description list.
#[component]
fn Detail(label: String, value: String) -> impl IntoView {
    view! { <dt>{label}</dt><dd>{value}</dd> }
}

/// Renders the version, the state of click counting, and which optional services are set up.
fn render_service_status(overview: &Overview) -> AnyView {
    let config = &viewer().duan.config;
    let journal_backlog = text::bytes(overview.journal_backlog_bytes as i64);
    let dropped_clicks = text::number(overview.dropped_clicks as i64);
    // The rate of redirects is read from Redis, so it is missing while Redis is unreachable.
    let redis = match overview.redirects_a_minute {
        Some(count) => t!("redis-up", number = text::number(count)),
        None if config.redis.is_some() => t!("redis-away"),
        None => t!("off"),
    };
    let mail = match config.mail {
        Some(_) => t!("on"),
        None => t!("mail-off"),
    };
    let geoip = &viewer().duan.clicks.geoip;
    let locations = match geoip.error() {
        Some(cause) => t!("locations-file-unusable", cause = cause),
        None if geoip.is_loaded() => t!("on"),
        None => t!("locations-setting"),
    };
    let https = match config.tls {
        TlsMode::Auto(_) => t!("https-auto"),
        TlsMode::Files(_) => t!("https-files"),
        TlsMode::Off if config.public_url.is_https() => t!("https-proxy"),
        TlsMode::Off => t!("https-off"),
    };
    let backups = match config.backups {
        Some(_) => t!("on"),
        None => t!("backups-off"),
    };
    let outbound = match config.outbound {
        OutboundPolicy::Off => t!("outbound-setting-off"),
        OutboundPolicy::Public { .. } => t!("outbound-setting-public"),
    };
    let openid_provider = match &config.provider {
        Some(provider) => provider.name.clone(),
        None => t!("off"),
    };
    view! {
        <section class="card stack">
            <h2>{t!("service")}</h2>
            <dl class="particulars">
                <Detail label=t!("version") value=overview.version.to_owned() />
                <Detail label=t!("journal-backlog") value=journal_backlog />
                <Detail label=t!("dropped-clicks") value=dropped_clicks />
                <Detail label="Redis".to_owned() value=redis />
                <Detail label=t!("code-space") value=describe_code_space(&overview.codes) />
                <Detail label="HTTPS".to_owned() value=https />
                <Detail label=t!("regular-backups") value=backups />
                <Detail label=t!("mail") value=mail />
                <Detail label=t!("locations") value=locations />
                <Detail label=t!("outbound") value=outbound />
                <Detail label=t!("provider") value=openid_provider />
            </dl>
        </section>
    }
    .into_any()
}

/// Says what percentage of the short codes of the current length has been used.
fn describe_code_space(codes: &CodeSpace) -> String {
    const SMALLEST_PERCENT_SHOWN: f64 = 0.01;
    let percent = 100.0 * codes.used as f64 / codes.capacity;
    let percent = if percent < SMALLEST_PERCENT_SHOWN {
        format!("< {SMALLEST_PERCENT_SHOWN}")
    } else {
        format!("{percent:.2}")
    };
    t!("code-space-used", percent = percent, length = codes.length)
}

/// What the server detected about the admin's own request, which reveals a misconfigured proxy.
#[component]
fn ThisRequest(request: Detected) -> impl IntoView {
    let warnings = render_proxy_warnings(&request);
    let country = match &request.country {
        Some(code) => geography::country_name(code),
        None => t!("value-unknown"),
    };
    view! {
        <section class="card stack">
            <h2>{t!("this-request")}</h2>
            {warnings}
            <dl class="particulars">
                <Detail label=t!("address") value=request.address />
                <Detail label=t!("dimension-country") value=country />
                <Detail label=t!("scheme") value=request.scheme.to_owned() />
            </dl>
        </section>
    }
}

/// Warns of forwarding headers that were not trusted, of a scheme or host that does not match the
/// configured public URL, and of a public URL that no other device can reach.
fn render_proxy_warnings(request: &Detected) -> AnyView {
    let public_url = &viewer().duan.config.public_url;

    let headers = request.ignored_headers.join(", ");
    let has_ignored_headers = !request.ignored_headers.is_empty();
    let headers_warning = has_ignored_headers.then(|| t!("headers-ignored", headers = headers));

    let scheme_differs = request.scheme == "https" && !public_url.is_https();
    let scheme_warning = scheme_differs.then(|| t!("public-url-not-https"));

    let host = request.host.as_str();
    let origin_suffix = format!("//{}", host.to_lowercase());
    let host_differs = !public_url.origin().ends_with(&origin_suffix);
    let host_warning =
        host_differs.then(|| t!("host-differs", host = host, url = public_url.to_string()));

    let local_warning = public_url.is_local().then(|| t!("public-url-local"));

    [headers_warning, scheme_warning, host_warning, local_warning]
        .map(|warning| warning.map(|text| view! { <p class="notice warning">{text}</p> }))
        .into_any()
}

/// The most visited slugs that no link has, each with a button to create that link.
#[component]
fn UnknownSlugs(slugs: Vec<WantedSlug>) -> impl IntoView {
    let intro = if slugs.is_empty() {
        t!("unknown-slugs-none")
    } else {
        t!("unknown-slugs-intro")
    };
    let rows = slugs.into_iter().map(render_unknown_slug).collect_view();
    view! {
        <section class="card stack">
            <h2>{t!("unknown-slugs")}</h2>
            <p class="muted">{intro}</p>
            <ul class="rows">{rows}</ul>
        </section>
    }
}

fn render_unknown_slug(unknown: WantedSlug) -> AnyView {
    let prefilled_fields = [("slug", &unknown.slug), ("domain", &unknown.domain)];
    let create_url = href(&routes::with_query(routes::LINKS, &prefilled_fields));
    let visits = t!(
        "visits",
        count = unknown.visits,
        number = text::number(unknown.visits)
    );
    view! {
        <li class="spread">
            <p class="short-link grow" dir="ltr">
                <span class="host">{hosts::readable(&unknown.domain) + "/"}</span>
                <bdi>{unknown.slug}</bdi>
            </p>
            <span class="muted">{visits}</span>
            <a class="button" href=create_url>{t!("make-link")}</a>
        </li>
    }
    .into_any()
}
