//! Whether a domain works: its DNS records, whether it reaches this installation, and its certificate.
//!
//! The doc comments of the types are published in the OpenAPI document.

use std::net::IpAddr;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::TlsMode;
use crate::model::site::Domain;
use crate::site::reachability::{self, Reach};
use crate::store::site::certificates::{self, OrderRecord};
use crate::{Duan, Result};

#[derive(Clone, Serialize, ToSchema)]
pub struct DomainStatus {
    pub reach: Reach,
    /// What DNS has for its host.
    #[schema(value_type = Vec<String>)]
    pub addresses: Vec<IpAddr>,
    /// What DNS has for the host of the public URL.
    #[schema(value_type = Vec<String>)]
    pub expected_addresses: Vec<IpAddr>,
    /// `null` unless Duan itself speaks TLS.
    #[schema(required)]
    pub certificate: Option<CertificateStatus>,
}

#[derive(Clone, Default, Serialize, ToSchema)]
pub struct CertificateStatus {
    /// `null` if the host has no certificate.
    #[schema(required)]
    pub issuer: Option<String>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// Why the last order failed. For people.
    #[schema(required)]
    pub error: Option<String>,
    /// When it is next ordered or renewed.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub next_attempt_at: Option<Timestamp>,
}

/// Checks a domain now. That takes a few seconds if something does not answer.
pub async fn check(duan: &Duan, domain: &Domain) -> Result<DomainStatus> {
    let (found, expected_addresses) = tokio::join!(
        reachability::check(duan, &domain.url),
        reachability::public_addresses(duan)
    );
    Ok(DomainStatus {
        reach: found.reach,
        addresses: found.addresses,
        expected_addresses,
        certificate: certificate_status(duan, &domain.host).await?,
    })
}

async fn certificate_status(duan: &Duan, host: &str) -> Result<Option<CertificateStatus>> {
    let mut status = CertificateStatus::default();
    let certificate = match &duan.config.tls {
        TlsMode::Off => return Ok(None),
        TlsMode::Files(_) => {
            let certificate = duan.certificates.get(duan.config.public_url.host());
            certificate.filter(|certificate| certificate.covers(host))
        }
        TlsMode::Auto(_) => {
            let records = certificates::records(&mut duan.store.read().await?).await?;
            if let Some(OrderRecord {
                last_error,
                next_attempt_at,
                ..
            }) = records.into_iter().find(|record| record.host == host)
            {
                status.error = last_error;
                status.next_attempt_at = Some(next_attempt_at);
            }
            duan.certificates.get(host)
        }
    };
    if let Some(certificate) = certificate {
        status.issuer = Some(certificate.issuer.clone());
        status.expires_at = Some(certificate.expires_at);
    }
    Ok(Some(status))
}
