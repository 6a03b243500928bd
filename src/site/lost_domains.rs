//! Adds the domains again that a restore or a rollback of the database has lost.
//!
//! An unknown host is served as the default domain, where the slugs that were shared on a lost
//! domain may lead elsewhere. So the hosts are also listed outside the database: in each node's data
//! directory, and beside the scheduled backups. A domain that is added again has no links, and is
//! open to no workspace until an admin opens it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::DirBuilder;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::domains::{self, AddedBy};
use crate::cache::feed;
use crate::model::audit::Action;
use crate::model::site::DomainSettings;
use crate::{Duan, Error, Result, store};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);
/// How long a server's start waits for the list in one folder, which may be on a network drive.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const OWNER_ONLY_MODE: u32 = 0o700;

/// Each host, with the id of the audit entry that added it, or 0 if that entry has expired.
type HostList = BTreeMap<String, i64>;

/// Keeps the list in `folder` and the database in step whenever the site has changed, forever.
pub(crate) async fn recover_on_change(duan: Arc<Duan>, folder: PathBuf) {
    loop {
        let site = duan.site();
        let has_failed = !try_to_recover(&duan, &folder).await;
        let retry_at = has_failed.then(|| Instant::now() + RETRY_INTERVAL);
        while Arc::ptr_eq(&site, &duan.site()) && retry_at.is_none_or(|at| Instant::now() < at) {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }
}

/// Recovers lost domains from all lists. A server does so before its first visit.
pub async fn recover_at_start(duan: &Duan) {
    for folder in duan.config.lasting_folders() {
        let recovery = try_to_recover(duan, &folder);
        if tokio::time::timeout(START_TIMEOUT, recovery).await.is_err() {
            tracing::warn!(folder = %folder.display(), "starting before lost domains are checked");
        }
    }
}

/// Recovers lost domains for a restore, from the list in `folder` if there is one.
pub(crate) async fn recover_for_restore(duan: &Duan, folder: &Path) -> Result<()> {
    let listed = with_list_file(duan, folder, read_list)
        .await
        .map_err(|error| {
            let advice =
                "cannot read a list of domains; mend it, or move it away to restore without it";
            Error::with_context(advice, error)
        })?;
    recover(duan, &listed).await
}

/// Adds the lost domains again, and brings the list in `folder` up to date. Returns whether it
/// could. A failure is only logged, since the server must also run on a full disk.
async fn try_to_recover(duan: &Duan, folder: &Path) -> bool {
    let work = async {
        let listed = with_list_file(duan, folder, read_or_discard_list).await?;
        recover(duan, &listed).await?;
        update_list(duan, folder, &listed).await
    };
    let outcome = work.await;
    if let Err(error) = &outcome {
        tracing::warn!(%error, "cannot check for lost domains");
    }
    outcome.is_ok()
}

/// Adds the domains again that are `listed` and that the database has lost.
async fn recover(duan: &Duan, listed: &HostList) -> Result<()> {
    for (host, added_in) in listed {
        let is_missing = duan.site().find_domain_by_host(host).is_none();
        if is_missing && !was_removed(duan, host, *added_in).await? {
            add_again(duan, host).await?;
        }
    }
    Ok(())
}

/// Writes the site's hosts to the list in `folder`, unless they are those that are `listed` there.
async fn update_list(duan: &Duan, folder: &Path, listed: &HostList) -> Result<()> {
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
    with_list_file(duan, folder, move |path| write_list(path, &current)).await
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
    match domains::add_as(duan, AddedBy::Recovery, host, settings).await {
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

/// Runs `work` on the path of the list in `folder`, on a thread that may wait for a slow disk.
async fn with_list_file<T: Send + 'static>(
    duan: &Duan,
    folder: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T> {
    // The name has the database's id, which a backup keeps, so that no other database gets the hosts.
    let path = folder.join(format!("domains-{}.json", duan.instance_id));
    let work =
        move || work(&path).map_err(|error| Error::with_context(path.display().to_string(), error));
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::internal)?
}

/// A list that is missing reads as empty.
fn read_list(path: &Path) -> io::Result<HostList> {
    match std::fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map_err(|error| io::Error::new(ErrorKind::InvalidData, error)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(HostList::new()),
        Err(error) => Err(error),
    }
}

/// A list that is damaged reads as empty too, so that it is written anew.
fn read_or_discard_list(path: &Path) -> io::Result<HostList> {
    match read_list(path) {
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            tracing::warn!(file = %path.display(), %error, "discarding a damaged list of domains");
            write_list(path, &HostList::new())?;
            Ok(HostList::new())
        }
        other => other,
    }
}

/// Replaces the file in one step, so that a crash leaves either the old list or the new one.
fn write_list(path: &Path, hosts: &HostList) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new()
        .recursive(true)
        .mode(OWNER_ONLY_MODE)
        .create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    serde_json::to_writer_pretty(&mut file, hosts)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
