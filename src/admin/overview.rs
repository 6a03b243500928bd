//! The admin overview: the service's totals and health, and how it perceives the admin's own
//! request, which helps to check the set-up of a reverse proxy.

use std::net::IpAddr;

use axum::http::request::Parts;
use serde::Serialize;
use utoipa::ToSchema;

use super::alerts::{self, AlertKind, Problem};
use super::{reports, traffic};
use crate::clicks::Journal;
use crate::http::client_address::{ClientAddress, PeerAddress, is_trusted_proxy};
use crate::http::transport::Transport;
use crate::i18n::{Language, Message, refusals};
use crate::model::accounts::Admin;
use crate::model::clicks::Audience;
use crate::model::site::{Totals, current};
use crate::store::{self, Connection, ReportConnection};
use crate::{Duan, Error, Result};

const MAX_UNKNOWN_SLUGS: i64 = 20;
/// The headers in which proxies pass on the client's IP address.
const CLIENT_IP_HEADERS: [&str; 4] = [
    "x-forwarded-for",
    "forwarded",
    "x-real-ip",
    "cf-connecting-ip",
];
/// The header in which a proxy passes on whether the client used https.
const SCHEME_HEADER: &str = "x-forwarded-proto";

// The doc comments of the next five types are published in the OpenAPI document.

#[derive(Serialize, ToSchema)]
pub struct Overview {
    pub version: &'static str,
    #[serde(flatten)]
    #[schema(inline)]
    pub totals: Totals,
    pub open_reports: i64,
    /// What needs an operator now, on the site or on any node.
    pub alerts: Vec<Alert>,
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

#[derive(Serialize, ToSchema)]
pub struct Alert {
    pub kind: AlertKind,
    /// For people. Its wording may change.
    pub detail: String,
    // The same, for translating.
    #[serde(skip)]
    pub message: Message,
}

impl From<Problem> for Alert {
    fn from(problem: Problem) -> Self {
        let message = problem.message();
        Self {
            kind: problem.kind(),
            detail: refusals().format(Language::ENGLISH, &message),
            message,
        }
    }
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
    /// That of the connection, or as a trusted proxy tells it.
    pub scheme: &'static str,
    pub host: String,
    /// Forwarding headers that were not believed.
    pub ignored_headers: Vec<&'static str>,
}

/// Gathers the overview. `request` is the admin's own request for it.
pub async fn overview(duan: &Duan, admin: Admin, request: &Parts) -> Result<Overview> {
    let journal = duan.clicks.journal();
    let &PeerAddress(peer) = request
        .extensions
        .get()
        .ok_or_else(|| Error::internal("a request did not pass the front door"))?;
    // This node's latest counts are stored first, so that the list includes them. If that fails,
    // the overview is still worth showing.
    let _ = duan.visits.unknown_slugs.flush(duan).await;
    let open_reports = reports::count_open(duan, admin).await?;
    let redirects_a_minute = traffic::redirects_in_last_minute(duan).await;
    let totals = load_totals(duan).await?;
    let problems = alerts::current(duan).await?;
    let mut db = duan.store.read().await?;
    let codes = load_code_space(duan, &mut db).await?;
    let unknown_slugs = load_unknown_slugs(duan, &mut db).await?;
    Ok(Overview {
        version: env!("CARGO_PKG_VERSION"),
        totals,
        open_reports,
        alerts: problems.into_iter().map(Alert::from).collect(),
        journal_backlog_bytes: journal.as_deref().map_or(0, Journal::backlog_bytes),
        dropped_clicks: journal.as_deref().map_or(0, Journal::dropped_clicks),
        redirects_a_minute,
        codes,
        unknown_slugs,
        request: inspect_request(duan, request, peer),
    })
}

/// Reads the site's totals, through the queue for heavy reads.
async fn load_totals(duan: &Duan) -> Result<Totals> {
    let read_totals =
        |mut db: ReportConnection| async move { Ok(store::site::overview::totals(&mut db).await?) };
    duan.store.report(Audience::Member, read_totals).await
}

/// Reads how many of the generated short codes of the current length are used up.
async fn load_code_space(duan: &Duan, db: &mut Connection) -> Result<CodeSpace> {
    let codes = duan.codes();
    let counter = store::links::code_counters::position(db, "permanent").await?;
    let used = counter.max(codes.shape().first_permanent_number());
    Ok(CodeSpace {
        length: codes.code_length(used),
        used,
        capacity: codes.capacity_at(used),
    })
}

/// Reads the most visited slugs that lead to no link, without those on removed domains.
async fn load_unknown_slugs(duan: &Duan, db: &mut Connection) -> Result<Vec<WantedSlug>> {
    let site = duan.site();
    let mut slugs = Vec::new();
    for unknown in store::links::unknown_slugs::most_visited(db, MAX_UNKNOWN_SLUGS).await? {
        if let Some(domain) = site.domain(unknown.domain) {
            slugs.push(WantedSlug {
                domain: domain.host.clone(),
                slug: unknown.slug,
                visits: unknown.visits,
            });
        }
    }
    Ok(slugs)
}

/// Works out the IP address, country, scheme and host that Duan attributes to a request. `peer` is
/// the other end of the connection, whose forwarding headers count only if it is a trusted proxy.
fn inspect_request(duan: &Duan, request: &Parts, peer: IpAddr) -> Detected {
    let config = &duan.config;
    let ClientAddress(client) =
        ClientAddress::from_request(peer, &request.headers, &config.trusted_proxies);
    let is_peer_trusted = is_trusted_proxy(peer, &config.trusted_proxies);

    let proxy_country = match &config.country_header {
        Some(name) if is_peer_trusted => header_text(request, name.as_str()).unwrap_or_default(),
        _ => "",
    };
    let proxy_scheme = header_text(request, SCHEME_HEADER);
    let is_https_at_proxy = is_peer_trusted
        && proxy_scheme.is_some_and(|scheme| scheme.to_ascii_lowercase().starts_with("https"));
    let is_https = is_https_at_proxy || Transport::of(request) == Transport::Tls;

    let address = client.to_string();
    let mut ignored_headers = headers_naming_another_client(request, &address);
    if !is_peer_trusted && proxy_scheme.is_some() {
        ignored_headers.push(SCHEME_HEADER);
    }
    Detected {
        address,
        country: duan
            .clicks
            .geoip
            .locate(client, proxy_country.as_bytes())
            .map(|place| place.country),
        scheme: if is_https { "https" } else { "http" },
        host: current::requested_host(request)
            .unwrap_or_default()
            .to_owned(),
        ignored_headers,
    }
}

/// Returns the forwarding headers whose first entry is not the IP address that Duan has settled on.
fn headers_naming_another_client(request: &Parts, client_ip: &str) -> Vec<&'static str> {
    let names_another_client = |value: &str| {
        let first_entry = value.split(',').next().unwrap_or_default();
        !first_entry.contains(client_ip)
    };
    CLIENT_IP_HEADERS
        .into_iter()
        .filter(|name| header_text(request, name).is_some_and(names_another_client))
        .collect()
}

fn header_text<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}
