//! A certificate with its private key, ready for handshakes.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;

use crate::clients::outbound::tls_provider;
use crate::model::time::from_second;
use crate::{Error, Result};

/// A certificate is near its end for the last sixth of its life, but for no longer than this.
const MAX_WARNING_TIME: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Debug)]
pub(crate) struct Certificate {
    pub key: Arc<CertifiedKey>,
    /// The name of the authority.
    pub issuer: String,
    pub begins_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Certificate {
    /// Parses a chain and its private key, and checks that they belong together.
    pub fn from_pem(chain: &[u8], private_key: &[u8]) -> Result<Self> {
        let chain: Vec<CertificateDer> = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .map_err(|error| Error::with_context("the certificate is not valid PEM", error))?;
        let leaf = chain
            .first()
            .ok_or_else(|| Error::internal("there is no certificate in PEM form"))?;
        let private_key = PrivateKeyDer::from_pem_slice(private_key)
            .map_err(|_| Error::internal("there is no unencrypted private key in PEM form"))?;
        let key = CertifiedKey::from_der(chain.clone(), private_key, &tls_provider()).map_err(
            |error| {
                Error::with_context(
                    "the private key does not go with the first certificate",
                    error,
                )
            },
        )?;

        let (_, parsed) = x509_parser::parse_x509_certificate(leaf).map_err(Error::internal)?;
        let issuer = parsed.issuer();
        let issuer_name = issuer
            .iter_organization()
            .chain(issuer.iter_common_name())
            .find_map(|name| name.as_str().ok());
        Ok(Self {
            key: Arc::new(key),
            issuer: issuer_name.unwrap_or_default().to_owned(),
            begins_at: from_second(parsed.validity().not_before.timestamp()),
            expires_at: from_second(parsed.validity().not_after.timestamp()),
        })
    }

    /// Makes a self-signed certificate that names no real host.
    pub fn placeholder() -> Result<Self> {
        let made = rcgen::generate_simple_self_signed(["duan.invalid".to_owned()])
            .map_err(Error::internal)?;
        Self::from_pem(
            made.cert.pem().as_bytes(),
            made.signing_key.serialize_pem().as_bytes(),
        )
    }

    pub fn lifetime(&self) -> SignedDuration {
        self.expires_at.duration_since(self.begins_at)
    }

    /// Whether it should have been replaced by now.
    pub fn is_near_its_end(&self, now: Timestamp) -> bool {
        self.expires_at.duration_since(now) < (self.lifetime() / 6).min(MAX_WARNING_TIME)
    }

    /// Whether a browser would accept its names for `host`.
    pub fn covers(&self, host: &str) -> bool {
        let leaf = self
            .key
            .end_entity_cert()
            .and_then(ParsedCertificate::try_from);
        match (leaf, ServerName::try_from(host.trim_matches(['[', ']']))) {
            (Ok(leaf), Ok(name)) => rustls::client::verify_server_name(&leaf, &name).is_ok(),
            _ => false,
        }
    }
}
