//! Webhooks and shared statistics give a workspace's data to someone outside, so each has a keeper
//! who answers for it. When the keeper could no longer make it, it pauses until an owner keeps it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use tokio::task::JoinHandle;

use crate::clients::mail::Mailer;
use crate::model::accounts::{Actor, Admin, Kept, KeptList, PausedItem, User, UserId, WorkspaceId};
use crate::model::paging::{Paged, Window};
use crate::model::site::hosts::of_address;
use crate::store::{self, Connection};
use crate::{Duan, Result, message};

/// The page that lists what is paused in a workspace.
pub const PAUSED_ROUTE: &str = "/-/workspaces/{workspace}/paused";

/// The workspaces in which a transaction has paused something.
#[must_use = "tell the owners once the transaction is committed"]
#[derive(Default)]
pub(crate) struct NewlyPaused(BTreeSet<WorkspaceId>);

pub fn paused_route(workspace: WorkspaceId) -> String {
    PAUSED_ROUTE.replace("{workspace}", &workspace.to_string())
}

/// For after a change to the workspace's members, or after links have moved into it.
pub(crate) async fn pause_unkept(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<NewlyPaused> {
    Ok(NewlyPaused(
        store::accounts::keepers::pause_unkept(db, workspace).await?,
    ))
}

/// For a user who is being suspended or deleted.
pub(crate) async fn pause_all_of(db: &mut Connection, user: UserId) -> Result<NewlyPaused> {
    Ok(NewlyPaused(
        store::accounts::keepers::pause_all_of(db, user).await?,
    ))
}

impl NewlyPaused {
    pub(crate) fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Mails the owners, if the server sends mail. A failure is only logged: the change stands,
    /// and the dashboard tells them too.
    pub(crate) async fn tell_owners(self, duan: &Duan) {
        let Some(mailer) = &duan.config.mail else {
            return;
        };
        let mut mails = Vec::new();
        for workspace in self.0 {
            match active_owners(duan, workspace).await {
                Ok(owners) => mails.extend(
                    owners
                        .into_iter()
                        .map(|owner| mail(duan, mailer, workspace, owner)),
                ),
                Err(error) => tracing::warn!(%error, "could not tell owners of what was paused"),
            }
        }
        // A command must not exit before they are sent.
        join_all(mails).await;
    }
}

async fn active_owners(duan: &Duan, workspace: WorkspaceId) -> Result<Vec<User>> {
    let mut db = duan.store.read().await?;
    let ids = store::accounts::keepers::active_owners(&mut db, workspace).await?;
    Ok(store::accounts::users::find(&mut db, &ids).await?)
}

/// Sends in a task of its own, which goes on if the request is dropped.
fn mail(duan: &Duan, mailer: &Mailer, workspace: WorkspaceId, owner: User) -> JoinHandle<bool> {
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

/// What each member keeps in the actor's workspace. Only an owner learns of other members'.
pub async fn by_member(duan: &Duan, actor: Actor) -> Result<BTreeMap<UserId, KeptList>> {
    actor.check_unconfined()?;
    let mut lists =
        store::accounts::keepers::active_in(&mut duan.store.read().await?, actor.workspace).await?;
    if actor.check_owner().is_err() {
        lists.retain(|keeper, _| *keeper == actor.user);
    }
    Ok(lists)
}

/// What the user keeps in any workspace. An admin learns only a webhook's host, since the rest of
/// its address is often a secret.
pub async fn of_user(duan: &Duan, _: Admin, user: UserId) -> Result<KeptList> {
    let mut list = store::accounts::keepers::active_of(&mut duan.store.read().await?, user).await?;
    for kept in &mut list.named {
        if let Kept::Webhook { address } = kept {
            *address = of_address(address).unwrap_or_default();
        }
    }
    Ok(list)
}

/// What waits for an owner of the actor's workspace to keep or delete it, webhooks first.
pub async fn paused(duan: &Duan, actor: Actor, cursor: &str) -> Result<Paged<PausedItem>> {
    actor.check_owner()?;
    let mut items =
        store::accounts::keepers::paused(&mut duan.store.read().await?, actor.workspace, cursor)
            .await?;
    let is_beyond_page = items.len() as i64 == Window::ROWS;
    let next = items.pop_if(|_| is_beyond_page).map(|item| item.handle);
    Ok(Paged { items, next })
}
