//! Invitations: one-time links that offer someone an account, or membership of a workspace.
//!
//! This file lists and revokes them. `issuing` creates and sends them, and `accepting` uses them.

mod accepting;
mod issuing;

pub(super) use accepting::create_invited_user;
pub use accepting::{accept, by_token, open_account, pending_for_user};
pub(super) use issuing::{create, settle_after_mail};
pub use issuing::{find_refused_invitees, invite_member, invite_user};

use crate::model::accounts::{Actor, Admin, Invitation, InvitationId, UserId, WorkspaceId};
use crate::model::audit::Action;
use crate::model::paging::{PageRequest, Paged};
use crate::{Duan, Error, Result, audit, store};

/// The page that an invitation's link opens.
pub const ROUTE: &str = "/-/join";
/// The number of days for which an invitation can be used.
pub(super) const LIFETIME_DAYS: i64 = 7;

/// Who is managing invitations, which decides the invitations that they can see and revoke.
#[derive(Clone, Copy)]
pub enum Inviter {
    /// An admin manages the invitations that offer only an account.
    Admin(Admin),
    /// An owner manages the invitations into their workspace.
    Owner(Actor),
}

impl Inviter {
    /// Returns the user whom the audit log names, or `None` for the command line.
    fn user(self) -> Option<UserId> {
        match self {
            Self::Admin(admin) => admin.user(),
            Self::Owner(actor) => Some(actor.user),
        }
    }

    /// Returns the workspace whose invitations are meant, or `None` for an admin. It refuses an
    /// actor who is not an owner.
    fn authorized_workspace(self) -> Result<Option<WorkspaceId>> {
        match self {
            Self::Admin(_) => Ok(None),
            Self::Owner(actor) => {
                actor.check_owner()?;
                Ok(Some(actor.workspace))
            }
        }
    }
}

/// Returns a page of the invitations that can still be used, newest first.
pub async fn list(
    duan: &Duan,
    inviter: Inviter,
    page: PageRequest<InvitationId>,
) -> Result<Paged<Invitation>> {
    let workspace = inviter.authorized_workspace()?;
    let mut db = duan.store.read().await?;
    let invitations =
        store::accounts::invitations::page(&mut db, workspace, duan.now(), &page).await?;
    Ok(page.build_page(invitations, |invitation| invitation.id))
}

/// Deletes an invitation, so that its link stops working.
pub async fn revoke(duan: &Duan, inviter: Inviter, id: InvitationId) -> Result<()> {
    let workspace = inviter.authorized_workspace()?;
    let mut db = duan.store.write().await?;
    let email = store::accounts::invitations::delete(&mut db, id, workspace)
        .await?
        .ok_or_else(Error::not_found)?;
    audit::record(
        duan,
        &mut db,
        inviter.user(),
        Action::InvitationRevoked,
        &email,
        "",
    )
    .await?;
    db.commit().await?;
    Ok(())
}
