//! Adds the domains again that a restore or a rollback of the database has lost.
//!
//! An unknown host is served as the default domain, where the slugs that were shared on a lost
//! domain may lead elsewhere. So each node keeps a list of the hosts outside the database. A domain
//! that is added again has no links, and is open to no workspace until an admin opens it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tempfile::NamedTempFile;

use super::domains;
use crate::model::audit::Action;
use crate::model::site::{DomainSettings, Site};
use crate::{Duan, Error, Result, store};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);
/// A node may still see a domain for this long after its removal, or its clock may be this far off.
const MAX_LAG: SignedDuration = SignedDuration::from_mins(1);

/// When this node first saw each host.
type SeenHosts = BTreeMap<String, Timestamp>;

/// Recovers lost domains whenever the site has changed, forever.
pub(crate) async fn recover_regularly(duan: Arc<Duan>) {
    loop {
        let site = duan.site();
        if !try_to_recover(&duan).await {
            tokio::time::sleep(RETRY_INTERVAL).await;
            continue;
        }
        while Arc::ptr_eq(&site, &duan.site()) {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }
}

/// Adds the lost domains again, and brings this node's list up to date. Returns whether it could.
/// A failure is only logged, since the server must also run on a full disk.
pub async fn try_to_recover(duan: &Duan) -> bool {
    let outcome = recover(duan).await;
    if let Err(error) = &outcome {
        tracing::warn!(%error, "cannot check for lost domains");
    }
    outcome.is_ok()
}

async fn recover(duan: &Duan) -> Result<()> {
    let path = list_path(duan);
    let file_error = |error| Error::with_context(path.display().to_string(), error);
    let seen = read_list(&path).map_err(file_error)?;
    for (host, seen_at) in &seen {
        let is_missing = duan.site().find_domain_by_host(host).is_none();
        if is_missing && !was_removed(duan, host, *seen_at).await? {
            add_again(duan, host).await?;
        }
    }
    let current = list_hosts(&duan.site(), &seen, duan.now());
    if current != seen {
        let path = path.clone();
        let writing = tokio::task::spawn_blocking(move || write_list(&path, &current));
        writing
            .await
            .map_err(Error::internal)?
            .map_err(file_error)?;
    }
    Ok(())
}

/// Whether someone has removed the domain since this node first saw it.
async fn was_removed(duan: &Duan, host: &str, seen_at: Timestamp) -> Result<bool> {
    let mut db = duan.store.read().await?;
    let since = seen_at - MAX_LAG;
    Ok(store::site::audit::has_entry(&mut db, Action::DomainRemoved, host, since).await?)
}

async fn add_again(duan: &Duan, host: &str) -> Result<()> {
    let settings = DomainSettings {
        workspaces: Some(BTreeSet::new()),
        ..DomainSettings::default()
    };
    domains::add_as(duan, None, None, host, settings).await?;
    tracing::warn!(
        host,
        "the database had lost a domain, which is back without its links"
    );
    Ok(())
}

fn list_hosts(site: &Site, seen: &SeenHosts, now: Timestamp) -> SeenHosts {
    site.domains
        .iter()
        .filter(|domain| !domain.is_default)
        .map(|domain| {
            let seen_at = seen.get(&domain.host).copied().unwrap_or(now);
            (domain.host.clone(), seen_at)
        })
        .collect()
}

/// The name has the database's id, which a backup keeps, so that no other database gets the hosts.
fn list_path(duan: &Duan) -> PathBuf {
    let name = format!("domains-{}.json", duan.instance_id);
    duan.config.data_dir.join(name)
}

fn read_list(path: &Path) -> io::Result<SeenHosts> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(serde_json::from_slice(&bytes)?),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(SeenHosts::new()),
        Err(error) => Err(error),
    }
}

/// Replaces the file in one step, so that a crash leaves either the old list or the new one.
fn write_list(path: &Path, hosts: &SeenHosts) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
    serde_json::to_writer_pretty(&mut file, hosts)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
