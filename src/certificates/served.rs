//! The certificates that a process holds in memory, and the choice among them in a handshake.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::Certificate;
use crate::{Duan, Result};

/// The certificates by their hosts. One that is read from files stands under the public host.
#[derive(Debug, Default)]
pub(crate) struct ServedCertificates(RwLock<HashMap<String, Arc<Certificate>>>);

impl ServedCertificates {
    pub fn get(&self, host: &str) -> Option<Arc<Certificate>> {
        let certificates = self.0.read().unwrap_or_else(PoisonError::into_inner);
        certificates.get(host).cloned()
    }

    pub(super) fn put(&self, host: &str, certificate: Certificate) {
        let mut certificates = self.0.write().unwrap_or_else(PoisonError::into_inner);
        certificates.insert(host.to_owned(), Arc::new(certificate));
    }
}

/// Chooses the certificate for a handshake. A host without one of its own gets that of the public
/// host, or else a placeholder, so that the check of a domain can still see whom it has reached.
#[derive(Debug)]
pub(crate) struct CertificateResolver {
    certificates: Arc<ServedCertificates>,
    public_host: String,
    placeholder: Arc<Certificate>,
}

impl CertificateResolver {
    pub fn new(duan: &Duan) -> Result<Self> {
        Ok(Self {
            certificates: duan.certificates.clone(),
            public_host: duan.config.public_url.host().to_owned(),
            placeholder: Arc::new(Certificate::placeholder()?),
        })
    }
}

impl ResolvesServerCert for CertificateResolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let certificate = hello
            .server_name()
            .and_then(|host| self.certificates.get(host.trim_end_matches('.')))
            .or_else(|| self.certificates.get(&self.public_host));
        Some(
            certificate
                .as_ref()
                .unwrap_or(&self.placeholder)
                .key
                .clone(),
        )
    }
}
