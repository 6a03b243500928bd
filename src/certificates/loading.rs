//! Keeps the certificates in memory the same as those in the files or in the database.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Certificate, CertificateFiles, TlsMode};
use crate::model::error::format_with_sources;
use crate::store::site::certificates;
use crate::{Duan, Error, Result};

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// Loads the certificates that are new or have changed. After an error the old ones stay in use.
pub async fn load(duan: &Duan) -> Result<()> {
    match &duan.config.tls {
        TlsMode::Off => Ok(()),
        TlsMode::Files(files) => load_files(duan, files).await,
        TlsMode::Auto(_) => load_stored(duan).await,
    }
}

/// Calls [`load`] for as long as the server runs, and logs an error when it first occurs.
pub async fn reload_regularly(duan: Arc<Duan>) {
    let mut last_error = None;
    loop {
        tokio::time::sleep(RELOAD_INTERVAL).await;
        let error = load(&duan)
            .await
            .err()
            .map(|error| format_with_sources(&error));
        if error.is_some() && error != last_error {
            tracing::warn!(
                error,
                "cannot reload the certificates; the old ones stay in use"
            );
        }
        last_error = error;
    }
}

async fn load_files(duan: &Duan, files: &CertificateFiles) -> Result<()> {
    let files = files.clone();
    let reading = tokio::task::spawn_blocking(move || {
        let read = |path: &Path| {
            std::fs::read(path).map_err(|error| Error::with_context(path.display(), error))
        };
        Certificate::from_pem(&read(&files.chain)?, &read(&files.private_key)?)
    });
    let certificate = reading.await.map_err(Error::internal)??;
    let host = duan.config.public_url.host();
    let served = duan.certificates.get(host);
    if served.is_some_and(|served| served.key.cert != certificate.key.cert) {
        tracing::info!(expires_at = %certificate.expires_at, "loaded a new certificate");
    }
    duan.certificates.put(host, certificate);
    Ok(())
}

async fn load_stored(duan: &Duan) -> Result<()> {
    let mut db = duan.store.read().await?;
    for record in certificates::records(&mut db).await? {
        let served_until = duan
            .certificates
            .get(&record.host)
            .map(|served| served.expires_at);
        if served_until != record.expires_at
            && let Some(pem) = certificates::find_pem(&mut db, &record.host).await?
        {
            match Certificate::from_pem(pem.chain.as_bytes(), pem.private_key.as_bytes()) {
                Ok(certificate) => duan.certificates.put(&record.host, certificate),
                // One damaged row must not keep the other hosts from being served.
                Err(error) => {
                    tracing::error!(host = record.host, %error, "a stored certificate is damaged")
                }
            }
        }
    }
    Ok(())
}
