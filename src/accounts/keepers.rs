//! Pauses webhooks and statistics shares when the member who is responsible for them loses access.
//!
//! Webhooks and shares give a workspace's data to someone outside it, so each has a *keeper*: the
//! member who created it or took it over. Once the keeper would no longer be allowed to create it,
//! it is paused until an owner of the workspace takes it over or deletes it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use tokio::task::JoinHandle;

use crate::clients::mail::Mailer;
use crate::model::accounts::{
    Actor, Admin, KeeperItem, KeeperItems, PausedItem, User, UserId, WorkspaceId,
};
use crate::model::paging::{IdWindow, Paged};
use crate::model::site::hosts;
use crate::store::{self, Connection};
use crate::{Duan, Result, message};

/// The route pattern of the page that lists what is paused in a workspace.
pub const PAUSED_ROUTE: &str = "/-/workspaces/{workspace}/paused";

/// Returns [`PAUSED_ROUTE`] for one workspace.
pub fn paused_route(workspace: WorkspaceId) -> String {
    PAUSED_ROUTE.replace("{workspace}", &workspace.to_string())
}

/// The workspaces in which a transaction has paused something.
#[must_use = "notify the owners once the transaction is committed"]
#[derive(Default)]
pub(crate) struct NewlyPaused {
    workspaces: BTreeSet<WorkspaceId>,
}

impl NewlyPaused {
    /// Adds the workspaces of another transaction, so that each owner gets only one mail.
    pub(crate) fn merge(&mut self, other: Self) {
        self.workspaces.extend(other.workspaces);
    }

    /// Mails the workspaces' owners, if the server sends mail. A failure is only logged: the change
    /// is committed already, and the dashboard notifies the owners too.
    pub(crate) async fn notify_owners(self, duan: &Duan) {
        let Some(mailer) = &duan.config.mail else {
            return;
        };
        let mut mail_tasks = Vec::new();
        for workspace in self.workspaces {
            match active_owners(duan, workspace).await {
                Ok(owners) => {
                    for owner in owners {
                        mail_tasks.push(spawn_mail(duan, mailer, workspace, owner));
                    }
                }
                Err(error) => tracing::warn!(%error, "could not tell owners of what was paused"),
            }
        }
        // A command-line invocation must not exit before the mails are sent.
        join_all(mail_tasks).await;
    }
}

/// Pauses the workspace's webhooks and shares whose keeper is no longer allowed to create them.
/// Call it after a change to the workspace's members, or after links have moved into it.
pub(crate) async fn pause_orphaned(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<NewlyPaused> {
    let workspaces = store::accounts::keepers::pause_orphaned(db, workspace).await?;
    Ok(NewlyPaused { workspaces })
}

/// Pauses all webhooks and shares of a user who is being suspended or deleted.
pub(crate) async fn pause_all_of(db: &mut Connection, user: UserId) -> Result<NewlyPaused> {
    let workspaces = store::accounts::keepers::pause_all_of(db, user).await?;
    Ok(NewlyPaused { workspaces })
}

/// Returns the active webhooks and shares in the actor's workspace, grouped by keeper. An actor
/// who is not an owner sees only their own.
pub async fn by_member(duan: &Duan, actor: Actor) -> Result<BTreeMap<UserId, KeeperItems>> {
    actor.check_unconfined()?;
    let mut db = duan.store.read().await?;
    let mut lists = store::accounts::keepers::active_in_workspace(&mut db, actor.workspace).await?;
    if actor.check_owner().is_err() {
        lists.retain(|keeper, _| *keeper == actor.user);
    }
    Ok(lists)
}

/// Returns the active webhooks and shares that a user keeps in any workspace. The admin sees only
/// a webhook's host, since the rest of its URL is often a secret.
pub async fn of_user(duan: &Duan, _: Admin, user: UserId) -> Result<KeeperItems> {
    let mut db = duan.store.read().await?;
    let mut list = store::accounts::keepers::active_of_user(&mut db, user).await?;
    for item in &mut list.listed {
        if let KeeperItem::Webhook { address: url } = item {
            *url = hosts::host_of_url(url).unwrap_or_default();
        }
    }
    Ok(list)
}

/// Returns a page of the paused webhooks and shares in the actor's workspace, webhooks first. Only
/// an owner may see them.
pub async fn list_paused(duan: &Duan, actor: Actor, cursor: &str) -> Result<Paged<PausedItem>> {
    actor.check_owner()?;
    let mut db = duan.store.read().await?;
    let mut items = store::accounts::keepers::paused_page(&mut db, actor.workspace, cursor).await?;
    // The query reads one row more than a page. If that row exists, the next page starts with it.
    let next = if items.len() as i64 == IdWindow::ROWS {
        items.pop().map(|item| item.handle)
    } else {
        None
    };
    Ok(Paged { items, next })
}

/// Returns the workspace's owners who are not suspended.
pub(crate) async fn active_owners(duan: &Duan, workspace: WorkspaceId) -> Result<Vec<User>> {
    let mut db = duan.store.read().await?;
    let ids = store::accounts::keepers::active_owners(&mut db, workspace).await?;
    Ok(store::accounts::users::find(&mut db, &ids).await?)
}

/// Mails one owner in a task of its own, which goes on even if the request is cancelled.
fn spawn_mail(
    duan: &Duan,
    mailer: &Mailer,
    workspace: WorkspaceId,
    owner: User,
) -> JoinHandle<bool> {
    let site = duan.config.public_url.host();
    let url = format!("{}{}", duan.config.public_url, paused_route(workspace));
    let subject = message!("mail-paused-subject", site = site);
    let body = message!("mail-paused", site = site, url = url.as_str());
    let mailer = mailer.clone();
    tokio::spawn(async move {
        mailer
            .send(&owner.email, owner.language(), subject, body)
            .await
    })
}
