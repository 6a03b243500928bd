//! An invitation to open an account, or to join a workspace.

use jiff::Timestamp;

use super::{Role, User, UserId, WorkspaceId};
use crate::model::macros::id_type;
use crate::model::site::{Policy, SignUp};
use crate::{Error, Result, message};

id_type!(InvitationId);

#[derive(Clone, Debug)]
pub struct Offer {
    pub email: String,
    pub makes_admin: bool,
    pub seat: Option<(WorkspaceId, Role)>,
    /// `None` for someone who is signing up.
    pub by: Option<UserId>,
    pub is_by_admin: bool,
}

impl Offer {
    pub fn workspace(&self) -> Option<WorkspaceId> {
        self.seat.map(|(workspace, _)| workspace)
    }

    pub(crate) fn check_opens_account(&self, policy: &Policy, proves_email: bool) -> Result<()> {
        match (self.by, policy.sign_up) {
            _ if self.is_by_admin => Ok(()),
            (_, SignUp::Open) | (Some(_), SignUp::Invitation) => {
                policy.check_mail_domain(&self.email, proves_email)
            }
            _ => Err(Error::forbidden(message!("sign-up-closed"))),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Invitation {
    pub id: InvitationId,
    pub offer: Offer,
    pub workspace_name: Option<String>,
    /// Its link went only to that address, or through an admin's hands.
    pub proves_email: bool,
    pub expires_at: Timestamp,
}

impl Invitation {
    pub fn check_is_for(&self, user: &User) -> Result<()> {
        let email = self.offer.email.as_str();
        if user.email == email {
            Ok(())
        } else {
            Err(Error::forbidden(message!(
                "invitation-for-another",
                email = email
            )))
        }
    }

    /// Refuses if it is good only for someone who has an account already.
    pub fn check_opens_account(&self, policy: &Policy) -> Result<()> {
        self.offer.check_opens_account(policy, self.proves_email)
    }
}
