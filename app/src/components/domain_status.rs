//! What a domain's page says of its DNS records, of whether it works, and of its certificate.

use std::net::IpAddr;

use duan_core::certificates::TlsMode;
use duan_core::certificates::status::{CertificateStatus, DomainStatus};
use duan_core::model::site::{Domain, hosts};
use duan_core::site::reachability::Reach;
use leptos::prelude::*;

use super::{ActionForm, CopyButton};
use crate::web::text::{self, t};
use crate::web::viewer;

/// A record that someone should set at their DNS provider.
pub struct DnsRecord {
    pub kind: &'static str,
    pub name: String,
    pub value: String,
}

#[component]
pub fn DnsRecords(records: Vec<DnsRecord>) -> impl IntoView {
    let render_row = |record: DnsRecord| {
        view! {
            <tr>
                <th scope="row">{record.kind}</th>
                <td data-label=t!("dns-name")><CopyableCode text=record.name /></td>
                <td data-label=t!("dns-value")><CopyableCode text=record.value /></td>
            </tr>
        }
    };
    view! {
        <table class="dns-records">
            <thead>
                <tr>
                    <th scope="col">{t!("dns-type")}</th>
                    <th scope="col">{t!("dns-name")}</th>
                    <th scope="col">{t!("dns-value")}</th>
                </tr>
            </thead>
            <tbody>{records.into_iter().map(render_row).collect_view()}</tbody>
        </table>
    }
}

#[component]
fn CopyableCode(text: String) -> impl IntoView {
    view! { <div><code dir="ltr">{text.clone()}</code><CopyButton text class="quiet icon-only" /></div> }
}

/// The top of a domain's page. Its button posts the intent `check` to `route`.
#[component]
pub fn DomainStatusCard(domain: Domain, status: DomainStatus, route: String) -> impl IntoView {
    let host = hosts::readable(&domain.host);
    let badge = render_badge(&status);
    let reach = describe_reach(&status);
    let certificate = status.certificate.as_ref().map(|certificate| {
        view! { <dt>{t!("certificate")}</dt><dd class="stack tight">{render_certificate(certificate)}</dd> }
    });
    let records = render_records(&domain, &status.expected_addresses);
    view! {
        <section class="card stack">
            <div class="spread">
                <div class="link-heading grow"><h2>{host}</h2>{badge}</div>
                <ActionForm route intent="check"><button>{t!("check-again")}</button></ActionForm>
            </div>
            <dl class="particulars">
                <dt>{t!("domain-reach")}</dt>
                <dd>{reach}</dd>
                {certificate}
            </dl>
            {records}
        </section>
    }
}

fn render_badge(status: &DomainStatus) -> Option<AnyView> {
    let now = viewer().duan.now();
    let lacks_certificate = status
        .certificate
        .as_ref()
        .is_some_and(|certificate| certificate.expires_at.is_none_or(|end| end <= now));
    let badge = match status.reach {
        Reach::Here if !lacks_certificate => {
            view! { <span class="badge plain">{t!("domain-works")}</span> }
        }
        Reach::NotChecked | Reach::DnsFailed if !lacks_certificate => return None,
        _ => view! { <span class="badge">{t!("domain-not-ready")}</span> },
    };
    Some(badge.into_any())
}

fn describe_reach(status: &DomainStatus) -> String {
    let addresses: Vec<String> = status.addresses.iter().map(IpAddr::to_string).collect();
    let found = addresses.join(", ");
    match status.reach {
        Reach::Here => t!("reach-here"),
        Reach::Untrusted => t!("reach-untrusted"),
        Reach::Elsewhere => t!("reach-elsewhere", found = found),
        Reach::NoAnswer => t!("reach-no-answer", found = found),
        Reach::NoAddress => t!("reach-no-record"),
        Reach::DnsFailed => t!("reach-dns-failed"),
        Reach::NotChecked => t!("reach-not-checked"),
    }
}

fn render_certificate(status: &CertificateStatus) -> AnyView {
    let duan = &viewer().duan;
    let summary = match status.expires_at {
        Some(end) if end <= duan.now() => t!("certificate-ended", time = text::date_and_time(end)),
        Some(end) => t!(
            "certificate-valid",
            issuer = status.issuer.clone().unwrap_or_default(),
            time = text::date_and_time(end)
        ),
        None if matches!(duan.config.tls, TlsMode::Files(_)) => t!("certificate-not-in-file"),
        None if status.error.is_some() => t!("certificate-none"),
        None => t!("certificate-ordering"),
    };
    let error = status.error.clone().map(|cause| {
        view! {
            <p class="notice warning">{t!("certificate-order-failed", cause = cause)}</p>
        }
    });
    let next = status.next_attempt_at.map(|time| {
        let time = text::date_and_time(time.max(duan.now()));
        let line = match status.error {
            Some(_) => t!("certificate-next-attempt", time = time),
            None => t!("certificate-renewal", time = time),
        };
        view! { <p class="hint">{line}</p> }
    });
    view! { <p>{summary}</p>{error}{next} }.into_any()
}

/// Says how to point a domain here: by an alias of the public host, or by that host's IP addresses.
fn render_records(domain: &Domain, addresses: &[IpAddr]) -> AnyView {
    let public_host = viewer().duan.config.public_url.host().to_owned();
    let record = |kind, value| DnsRecord {
        kind,
        name: domain.host.clone(),
        value,
    };
    let can_be_alias = !domain.is_default && hosts::is_name(&public_host);
    let alias = can_be_alias.then(|| {
        let records = vec![record("CNAME", public_host.clone())];
        view! { <p class="muted">{t!("dns-alias-intro")}</p><DnsRecords records /> }
    });
    let records: Vec<DnsRecord> = addresses
        .iter()
        .map(|ip| record(if ip.is_ipv4() { "A" } else { "AAAA" }, ip.to_string()))
        .collect();
    let intro = match (records.is_empty(), can_be_alias) {
        (true, true) => t!("dns-ips-unknown-bare"),
        (true, false) => t!("dns-ips-unknown"),
        (false, true) => t!("dns-ips-intro-bare"),
        (false, false) => t!("dns-ips-intro"),
    };
    let ascii_host = (hosts::readable(&domain.host) != domain.host)
        .then(|| view! { <p class="muted">{t!("domain-in-dns", host = domain.host.clone())}</p> });
    let table = (!records.is_empty()).then(|| view! { <DnsRecords records /> });
    view! {
        <h2>{t!("dns-records")}</h2>
        {ascii_host}
        {alias}
        <p class="muted">{intro}</p>
        {table}
    }
    .into_any()
}
