//! Checks whether a host leads to this installation, by asking it as a visitor's browser would.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderName};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Duan;
use crate::clients::outbound::{FetchError, OutboundPolicy};
use crate::model::public_url::PublicUrl;

/// The route that says whether a host is one of the site's. Every domain serves it.
pub(crate) const ROUTE: &str = "/-/domain-check";
/// The header in which that route's response tells this installation from others.
pub(crate) const INSTALLATION_HEADER: HeaderName = HeaderName::from_static("duan-installation");

// Where a request to a host ends up. The doc comment is published in the OpenAPI document.
/// `here`: the host reaches this installation. `untrusted`: it does, through a proxy whose
/// certificate is not valid for it.
/// `elsewhere`: another server answers. `no_address`: DNS has none. `not_checked`: `--outbound`
/// forbids the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Here,
    Untrusted,
    Elsewhere,
    NoAnswer,
    NoAddress,
    DnsFailed,
    NotChecked,
}

/// The outcome of a check.
pub(crate) struct Reachability {
    pub reach: Reach,
    /// The IP addresses that DNS has for the host.
    pub addresses: Vec<IpAddr>,
}

/// Checks the host of a domain's base URL.
pub(crate) async fn check(duan: &Duan, url: &PublicUrl) -> Reachability {
    let without_addresses = |reach| Reachability {
        reach,
        addresses: Vec::new(),
    };
    if matches!(duan.config.outbound, OutboundPolicy::Off) {
        return without_addresses(Reach::NotChecked);
    }
    match duan.config.name_server.addresses(url.host()).await {
        Err(_) => without_addresses(Reach::DnsFailed),
        Ok(addresses) if addresses.is_empty() => without_addresses(Reach::NoAddress),
        Ok(addresses) => Reachability {
            reach: ask(duan, url, &addresses).await,
            addresses,
        },
    }
}

/// Returns the IP addresses of the public host, to which other domains should point too.
pub(crate) async fn public_addresses(duan: &Duan) -> Vec<IpAddr> {
    if matches!(duan.config.outbound, OutboundPolicy::Off) {
        return Vec::new();
    }
    let host = duan.config.public_url.host();
    duan.config
        .name_server
        .addresses(host)
        .await
        .unwrap_or_default()
}

async fn ask(duan: &Duan, base: &PublicUrl, addresses: &[IpAddr]) -> Reach {
    let url = format!("{base}{ROUTE}?domain={}", base.host());
    let is_ours = |headers: &HeaderMap| {
        headers
            .get(INSTALLATION_HEADER)
            .is_some_and(|mark| *mark == duan.mark())
    };
    // The host may have no certificate yet.
    let accepts_any_certificate = true;
    match duan
        .outbound
        .headers_at(&url, addresses, accepts_any_certificate)
        .await
    {
        Ok(headers) if is_ours(&headers) => {}
        Ok(_) => return Reach::Elsewhere,
        Err(FetchError::NotAllowed) => return Reach::NotChecked,
        Err(_) => return Reach::NoAnswer,
    }
    // Duan knows its own certificates, but can judge a proxy's only by using it.
    let has_proxy_certificate = base.is_https() && !duan.config.speaks_tls();
    if has_proxy_certificate
        && duan
            .outbound
            .headers_at(&url, addresses, !accepts_any_certificate)
            .await
            .is_err()
    {
        return Reach::Untrusted;
    }
    Reach::Here
}
