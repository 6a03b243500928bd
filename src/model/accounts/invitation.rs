//! An invitation to open an account, or to join a workspace.

use jiff::Timestamp;

use super::{Membership, User, UserId, WorkspaceId};
use crate::model::macros::id_type;
use crate::model::site::{Policy, SignUp};
use crate::{Error, Result, message};

id_type!(InvitationId);

/// The terms of an invitation: who is invited, by whom, and to what.
#[derive(Clone, Debug)]
pub struct InvitationTerms {
    pub email: String,
    /// Whether the invitee becomes an admin of the site.
    pub makes_admin: bool,
    /// The workspace that the invitee joins, if any, and their role in it.
    pub membership: Option<Membership>,
    /// The user who invited, or `None` if there is none, as when someone signs up by themselves.
    pub invited_by: Option<UserId>,
    /// Whether an admin invited, in which case the sign-up policy does not apply.
    pub is_by_admin: bool,
}

impl InvitationTerms {
    /// Returns the workspace that the invitee joins, if any.
    pub fn workspace(&self) -> Option<WorkspaceId> {
        self.membership.map(|membership| membership.workspace)
    }

    /// Fails if the site's policy does not let the invitee create an account on these terms.
    ///
    /// `proves_email` says whether accepting shows that the invitee owns the email address.
    pub(crate) fn check_allows_sign_up(&self, policy: &Policy, proves_email: bool) -> Result<()> {
        if self.is_by_admin {
            return Ok(());
        }
        let may_sign_up = match policy.sign_up {
            SignUp::Open => true,
            SignUp::Invitation => self.invited_by.is_some(),
            SignUp::Closed => false,
        };
        if !may_sign_up {
            return Err(Error::forbidden(message!("sign-up-closed")));
        }
        policy.check_mail_domain(&self.email, proves_email)
    }
}

/// A stored invitation that has not been accepted yet.
#[derive(Clone, Debug)]
pub struct Invitation {
    pub id: InvitationId,
    pub terms: InvitationTerms,
    pub workspace_name: Option<String>,
    /// Whether accepting verifies the email address. It does if the invitation's link was sent only
    /// to that address, or was handed over by an admin.
    pub proves_email: bool,
    pub expires_at: Timestamp,
}

impl Invitation {
    /// Fails unless `user` has the email address that was invited.
    pub fn check_is_for(&self, user: &User) -> Result<()> {
        let email = self.terms.email.as_str();
        if user.email == email {
            Ok(())
        } else {
            Err(Error::forbidden(message!(
                "invitation-for-another",
                email = email
            )))
        }
    }

    /// Fails if the policy lets only someone who already has an account accept this invitation.
    pub fn check_allows_sign_up(&self, policy: &Policy) -> Result<()> {
        self.terms.check_allows_sign_up(policy, self.proves_email)
    }
}
