//! Answers an authority that checks whether this installation controls a host. The answers are in
//! the database, so it may ask any node.

use std::sync::Arc;

use rcgen::{CertificateParams, CustomExtension, KeyPair};
use rustls::sign::CertifiedKey;

use super::TlsMode;
use crate::clients::outbound::tls_provider;
use crate::model::secret;
use crate::store::run_read_only;
use crate::store::site::certificates::{self, Challenge};
use crate::{Duan, Error, Result};

/// An `http-01` challenge requests its token beneath this path.
pub(crate) const HTTP_PREFIX: &str = "/.well-known/acme-challenge/";
/// A `tls-alpn-01` challenge asks for this protocol.
pub(crate) const ALPN_PROTOCOL: &[u8] = b"acme-tls/1";

/// Returns the body that answers an `http-01` challenge.
pub(crate) async fn http_answer(duan: &Duan, host: &str, token: &str) -> Result<String> {
    let challenge = find(duan, host).await?;
    if challenge.token != token {
        return Err(Error::not_found());
    }
    Ok(challenge.key_authorization)
}

/// Makes the certificate that answers a `tls-alpn-01` challenge (RFC 8737).
pub(crate) async fn alpn_answer(duan: &Duan, host: &str) -> Result<Arc<CertifiedKey>> {
    let digest = secret::sha256(find(duan, host).await?.key_authorization);
    let mut parameters = CertificateParams::new([host.to_owned()]).map_err(Error::internal)?;
    parameters.custom_extensions = vec![CustomExtension::new_acme_identifier(&digest)];
    let key_pair = KeyPair::generate().map_err(Error::internal)?;
    let certificate = parameters.self_signed(&key_pair).map_err(Error::internal)?;
    // The usual constructor would refuse the certificate for its critical extension.
    let key = tls_provider()
        .key_provider
        .load_private_key(key_pair.into())
        .map_err(Error::internal)?;
    Ok(Arc::new(CertifiedKey::new(vec![certificate.into()], key)))
}

async fn find(duan: &Duan, host: &str) -> Result<Challenge> {
    // Only the database decides: this node may not have heard yet of a domain that has just been added.
    if !matches!(duan.config.tls, TlsMode::Auto(_)) {
        return Err(Error::not_found());
    }
    // Anyone can ask, so the lookup must not take the connections that changes need.
    let mut db = run_read_only(duan.store.read()).await?;
    let challenge = certificates::find_challenge(&mut db, &host.to_ascii_lowercase()).await?;
    challenge.ok_or_else(Error::not_found)
}
