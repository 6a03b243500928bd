//! SQL for users, workspaces, and the credentials and invitations that give access to them.

pub mod api_keys;
pub mod identities;
pub mod invitations;
pub mod keepers;
pub mod members;
pub mod password_resets;
pub mod sessions;
pub mod two_factor;
pub mod users;
pub mod weekly_summaries;
pub mod workspaces;
pub mod yourls;

use super::{Connection, Result, Store};
use crate::Error;
use crate::model::accounts::Actor;

/// Begins a transaction that changes who may do what. Such transactions hold a common lock, so that
/// two of them cannot each remove the other admin or owner.
pub(crate) async fn begin_change(store: &Store) -> Result<Connection> {
    let mut db = store.write().await?;
    db.advisory_lock("accounts").await?;
    Ok(db)
}

/// Begins the transaction in which the actor becomes the keeper of a webhook or a statistics share
/// (the member who is responsible for it), and returns the actor with their current role. The
/// transaction locks out removals of members, so that nothing is left with a keeper who has just
/// gone.
pub(crate) async fn begin_as_keeper(
    store: &Store,
    actor: Actor,
) -> crate::Result<(Connection, Actor)> {
    let mut db = begin_change(store).await?;
    let role = keepers::active_role(&mut db, actor.workspace, actor.user).await?;
    let role = role.ok_or_else(Error::not_found)?;
    Ok((db, Actor { role, ..actor }))
}
