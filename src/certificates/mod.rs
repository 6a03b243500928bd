//! The certificates with which the server speaks TLS: read from the operator's files, or ordered by
//! ACME for each of the site's hosts.

mod acme;
mod certificate;
pub(crate) mod challenges;
mod loading;
mod ordering;
mod served;
pub mod status;

pub(crate) use certificate::Certificate;
pub use loading::{load, reload_regularly};
pub use ordering::{order_regularly, retry_soon};
pub(crate) use served::{CertificateResolver, ServedCertificates};

use std::path::PathBuf;

/// Where the server gets its certificates.
#[derive(Clone, Debug)]
pub enum TlsMode {
    /// The server speaks only plain HTTP.
    Off,
    Files(CertificateFiles),
    Auto(AcmeSettings),
}

/// The PEM files of one certificate for all hosts.
#[derive(Clone, Debug)]
pub struct CertificateFiles {
    pub chain: PathBuf,
    pub private_key: PathBuf,
}

/// How certificates are ordered.
#[derive(Clone, Debug)]
pub struct AcmeSettings {
    /// The URL of the authority's directory.
    pub directory: String,
    pub email: Option<String>,
    /// The authorities, as PEM, by which the directory's own certificate is checked. `None` stands for
    /// those of the system.
    pub trusted_authorities: Option<Vec<u8>>,
    /// Whether the server also listens for plain HTTP, which the `http-01` challenge needs.
    pub has_plain_listener: bool,
}
