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

use tempfile::NamedTempFile;

use super::domains;
use crate::cache::feed;
use crate::model::audit::Action;
use crate::model::site::DomainSettings;
use crate::{Duan, Error, Result, store};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

/// Each host, with the id of the audit entry that added it, or 0 if that entry has expired.
type HostList = BTreeMap<String, i64>;

/// Recovers lost domains whenever the site has changed, forever.
pub(crate) async fn recover_on_change(duan: Arc<Duan>) {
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
    let listed = read_list(&path).map_err(file_error)?;
    for (host, added_in) in &listed {
        let is_missing = duan.site().find_domain_by_host(host).is_none();
        if is_missing && !was_removed(duan, host, *added_in).await? {
            add_again(duan, host).await?;
        }
    }

    let site = duan.site();
    let added_domains = site.domains.iter().filter(|domain| !domain.is_default);
    let hosts: BTreeSet<&String> = added_domains.map(|domain| &domain.host).collect();
    if hosts == listed.keys().collect() {
        return Ok(());
    }
    let additions = latest_entries(duan, Action::DomainAdded).await?;
    let current: HostList = hosts
        .into_iter()
        .map(|host| (host.clone(), additions.get(host).copied().unwrap_or(0)))
        .collect();
    let folder = duan.config.data_dir.clone();
    let target = path.clone();
    tokio::task::spawn_blocking(move || write_list(&folder, &target, &current))
        .await
        .map_err(Error::internal)?
        .map_err(file_error)
}

/// Whether someone has removed the domain since the audit entry `added_in`.
async fn was_removed(duan: &Duan, host: &str, added_in: i64) -> Result<bool> {
    let removals = latest_entries(duan, Action::DomainRemoved).await?;
    Ok(removals.get(host).is_some_and(|id| *id > added_in))
}

async fn latest_entries(duan: &Duan, action: Action) -> Result<HostList> {
    let mut db = duan.store.read().await?;
    Ok(store::site::audit::latest_id_by_subject(&mut db, action).await?)
}

async fn add_again(duan: &Duan, host: &str) -> Result<()> {
    let settings = DomainSettings {
        workspaces: Some(BTreeSet::new()),
        ..DomainSettings::default()
    };
    match domains::add_as(duan, None, None, host, settings).await {
        Ok(_) => tracing::warn!(host, "a lost domain is back, without its links"),
        // Another node may have been quicker.
        Err(error) if error.is_refusal() => {
            tracing::warn!(host, %error, "did not add a lost domain");
            feed::catch_up(duan).await?;
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

/// The name has the database's id, which a backup keeps, so that no other database gets the hosts.
fn list_path(duan: &Duan) -> PathBuf {
    let name = format!("domains-{}.json", duan.instance_id);
    duan.config.data_dir.join(name)
}

/// A list that is missing or damaged reads as empty, so that it is written anew.
fn read_list(path: &Path) -> io::Result<HostList> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(serde_json::from_slice(&bytes).unwrap_or_default()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(HostList::new()),
        Err(error) => Err(error),
    }
}

/// Replaces the file in one step, so that a crash leaves either the old list or the new one.
fn write_list(folder: &Path, path: &Path, hosts: &HostList) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(folder)?;
    serde_json::to_writer_pretty(&mut file, hosts)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
