//! How the service is doing, and how it sees the request that asks.

use axum::http::request::Parts;
use serde::Serialize;
use std::net::IpAddr;
use utoipa::ToSchema;

use crate::clicks::Journal;
use crate::http::client_address::PeerAddress;
use crate::http::client_address::{ClientAddress, is_trusted};
use crate::model::accounts::Admin;
use crate::model::clicks::Audience;
use crate::model::site::{Totals, current};
use crate::store::{self, ReportConnection};
use crate::{Duan, Error, Result};

const UNKNOWN_SLUGS: i64 = 20;
const FORWARDING_HEADERS: [&str; 4] = [
    "x-forwarded-for",
    "forwarded",
    "x-real-ip",
    "cf-connecting-ip",
];

#[derive(Serialize, ToSchema)]
pub struct Overview {
    pub version: &'static str,
    #[serde(flatten)]
    #[schema(inline)]
    pub totals: Totals,
    pub open_reports: i64,
    /// Of clicks that wait to be counted, on the node that answered.
    pub journal_backlog_bytes: u64,
    /// Since that node started.
    pub dropped_clicks: u64,
    /// In the last minute, on all nodes. `null` without Redis.
    #[schema(required)]
    pub redirects_a_minute: Option<i64>,
    pub codes: CodeSpace,
    /// The 20 most visited of the last 30 days. The counts may be too low.
    pub unknown_slugs: Vec<WantedSlug>,
    pub request: Detected,
}

/// When `used` reaches `capacity`, sequence codes grow by a character.
#[derive(Serialize, ToSchema)]
pub struct CodeSpace {
    pub length: usize,
    pub used: u64,
    pub capacity: f64,
}

#[derive(Serialize, ToSchema)]
pub struct WantedSlug {
    /// Its host.
    pub domain: String,
    pub slug: String,
    pub visits: i64,
}

/// What a click by this request would be counted as.
#[derive(Serialize, ToSchema)]
pub struct Detected {
    pub address: String,
    #[schema(required)]
    pub country: Option<String>,
    /// As a trusted proxy tells it. Duan itself speaks only http.
    pub scheme: &'static str,
    pub host: String,
    /// Forwarding headers that were not believed.
    pub ignored_headers: Vec<&'static str>,
}

pub async fn overview(duan: &Duan, admin: Admin, request: &Parts) -> Result<Overview> {
    let journal = duan.clicks.journal();
    let &PeerAddress(peer) = request
        .extensions
        .get()
        .ok_or_else(|| Error::internal("a request did not pass the front door"))?;
    let _ = duan.visits.unknown_slugs.store(duan).await;
    let open_reports = super::reports::count_open(duan, admin).await?;
    let redirects_a_minute = super::traffic::last_minute(duan).await;
    let read_totals =
        |mut db: ReportConnection| async move { Ok(store::site::overview::totals(&mut db).await?) };
    let totals = duan.store.report(Audience::Member, read_totals).await?;
    let (db, site, codes) = (&mut duan.store.read().await?, duan.site(), duan.codes());
    let used = store::links::code_counters::position(db, "permanent")
        .await?
        .max(codes.shape().first_permanent_number());
    let (length, capacity) = codes.space_at(used);
    let unknown_slugs = store::links::unknown_slugs::most_visited(db, UNKNOWN_SLUGS)
        .await?
        .into_iter()
        .filter_map(|unknown| {
            Some(WantedSlug {
                domain: site.domain(unknown.domain)?.host.clone(),
                slug: unknown.slug,
                visits: unknown.visits,
            })
        });
    Ok(Overview {
        version: env!("CARGO_PKG_VERSION"),
        unknown_slugs: unknown_slugs.collect(),
        totals,
        redirects_a_minute,
        open_reports,
        journal_backlog_bytes: journal.as_deref().map_or(0, Journal::backlog_bytes),
        dropped_clicks: journal.as_deref().map_or(0, Journal::dropped_clicks),
        codes: CodeSpace {
            length,
            used,
            capacity,
        },
        request: detect(duan, request, peer),
    })
}

fn detect(duan: &Duan, request: &Parts, peer: IpAddr) -> Detected {
    let (config, text) = (&duan.config, |name: &str| {
        request
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
    });
    let ClientAddress(client) = ClientAddress::of(peer, &request.headers, &config.trusted_proxies);
    let is_believed = is_trusted(peer, &config.trusted_proxies);
    let told_country = config
        .country_header
        .as_ref()
        .filter(|_| is_believed)
        .and_then(|name| text(name.as_str()));
    let is_https = is_believed
        && text("x-forwarded-proto")
            .is_some_and(|scheme| scheme.to_ascii_lowercase().starts_with("https"));
    let address = client.to_string();
    let names_another = |name: &&str| {
        text(name).is_some_and(|value| {
            !value
                .split(',')
                .next()
                .unwrap_or_default()
                .contains(&address)
        })
    };
    Detected {
        country: duan
            .clicks
            .geoip
            .country(client, told_country.unwrap_or_default().as_bytes())
            .map(|code| code.to_string()),
        scheme: if is_https { "https" } else { "http" },
        host: current::requested_host(request)
            .unwrap_or_default()
            .to_owned(),
        ignored_headers: FORWARDING_HEADERS
            .into_iter()
            .filter(names_another)
            .chain(Some("x-forwarded-proto").filter(|name| !is_believed && text(name).is_some()))
            .collect(),
        address,
    }
}
