//! Signs users in through an OpenID Connect provider.
//!
//! The first sign-in links the provider's identity to the account with the same email address, or
//! creates that account if an invitation or the site's policy allows it. A user who is signed in
//! can also link an identity themselves, whatever its email address.

mod provider;

pub use provider::{CALLBACK_ROUTE, Callback, Provider, SignInAttempt, StartedSignIn};

use self::provider::{ClaimedEmail, Identity};
use super::{invitations, sign_in, users};
use crate::http::client_address::ClientAddress;
use crate::model::accounts::{NewUser, User};
use crate::model::audit::Action;
use crate::model::site::SignUp;
use crate::store::accounts::identities;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

impl Provider {
    /// Handles the callback of a sign-in, and returns the authenticated user. On their first sign-in,
    /// this links or creates their account.
    pub async fn finish(
        &self,
        duan: &Duan,
        attempt: Option<SignInAttempt>,
        callback: &Callback,
    ) -> Result<User> {
        let identity = self.identify(duan, attempt, callback).await?;
        if let Some(user) = self
            .linked_user(&mut duan.store.read().await?, &identity)
            .await?
        {
            return Ok(user);
        }
        let email = self.email_of(duan, &identity).await?;
        let outcome = self.link_by_email(duan, &identity, email).await;
        if let Err(Error::Refused(refusal)) = &outcome {
            // The message's id names the cause without the email address.
            tracing::warn!(
                subject = identity.subject(),
                cause = refusal.message.id,
                "refused a first sign-in through the provider"
            );
        }
        outcome
    }

    /// Returns whether the user has an identity at this provider.
    pub async fn is_linked(&self, duan: &Duan, user: &User) -> Result<bool> {
        Ok(identities::exists(&mut duan.store.read().await?, self.issuer(), user.id).await?)
    }

    /// Begins to link an identity to the account of a signed-in user, who confirms it by their password.
    pub async fn begin_linking(
        &self,
        duan: &Duan,
        user: &User,
        password: &str,
        client: ClientAddress,
    ) -> Result<StartedSignIn> {
        sign_in::confirm_password(duan, user, "provider_password", password, client).await?;
        self.begin(duan).await
    }

    /// Handles the callback of [`Self::begin_linking`].
    pub async fn finish_linking(
        &self,
        duan: &Duan,
        user: &User,
        attempt: SignInAttempt,
        callback: &Callback,
    ) -> Result<()> {
        let identity = self.identify(duan, Some(attempt), callback).await?;
        let mut db = store::accounts::begin_change(&duan.store).await?;
        let was_linked = match self.linked_user(&mut db, &identity).await? {
            Some(linked) => linked.id == user.id,
            None => self.link(duan, &mut db, &identity, user).await?,
        };
        if !was_linked {
            return Err(Error::conflict(message!("provider-identity-taken")));
        }
        Ok(db.commit().await?)
    }

    /// Removes the link between the user and their identity, unless they could then not sign in.
    pub async fn unlink(&self, duan: &Duan, user: &User) -> Result<()> {
        if !user.has_password {
            return Err(Error::conflict(message!("provider-is-only-way-in")));
        }
        let mut db = store::accounts::begin_change(&duan.store).await?;
        if identities::delete_of_user(&mut db, user.id).await? {
            audit::record(
                duan,
                &mut db,
                Some(user.id),
                Action::ProviderUnlinked,
                &user.email,
                self.issuer(),
            )
            .await?;
        }
        Ok(db.commit().await?)
    }

    async fn linked_user(&self, db: &mut Connection, identity: &Identity) -> Result<Option<User>> {
        match identities::find_user(db, self.issuer(), identity.subject()).await? {
            Some(id) => Ok(Some(users::load(db, id).await?)),
            None => Ok(None),
        }
    }

    /// Links a new identity to the user with its email address, who is created if need be.
    async fn link_by_email(
        &self,
        duan: &Duan,
        identity: &Identity,
        email: ClaimedEmail,
    ) -> Result<User> {
        let Some(address) = email
            .address
            .and_then(|address| users::parse_email(&address).ok())
        else {
            return Err(Error::forbidden(message!("provider-email-missing")));
        };
        if !email.is_verified {
            tracing::warn!(
                "the provider does not say that an email address is verified; if \
                    people cannot choose theirs there, set --oidc-trust-email"
            );
            return Err(Error::forbidden(message!("provider-email-unverified")));
        }
        let mut db = store::accounts::begin_change(&duan.store).await?;
        // A second tab may have got here first.
        if let Some(user) = self.linked_user(&mut db, identity).await? {
            return Ok(user);
        }
        let user = match store::accounts::users::by_email(&mut db, &address).await? {
            Some(user) => user,
            None => create_user(duan, &mut db, address).await?,
        };
        // Someone else may have opened an unverified account, and would still know its password.
        if !user.is_verified || !self.link(duan, &mut db, identity, &user).await? {
            return Err(Error::forbidden(message!(
                "provider-cannot-link",
                email = user.email
            )));
        }
        db.commit().await?;
        Ok(user)
    }

    /// Stores the link. Returns false if the user has another identity at this provider.
    async fn link(
        &self,
        duan: &Duan,
        db: &mut Connection,
        identity: &Identity,
        user: &User,
    ) -> Result<bool> {
        let was_linked = identities::insert(db, self.issuer(), identity.subject(), user.id).await?;
        if was_linked {
            audit::record(
                duan,
                db,
                Some(user.id),
                Action::ProviderLinked,
                &user.email,
                self.issuer(),
            )
            .await?;
        }
        Ok(was_linked)
    }
}

/// Creates an account without a password for an email address that the provider has verified. It
/// uses an invitation if there is one, and otherwise the policy has to allow signing up.
async fn create_user(duan: &Duan, db: &mut Connection, email: String) -> Result<User> {
    let site = duan.site();
    let policy = &site.policy;
    let open_invitations = store::accounts::invitations::by_email(db, &email, duan.now()).await?;
    let new_user = NewUser {
        email,
        password_hash: None,
        is_admin: false,
        is_verified: true,
    };
    // An invitation to be an admin wins, and any invitation by a user wins over a sign-up link.
    let best_invitation = open_invitations
        .into_iter()
        .filter(|invitation| invitation.check_allows_sign_up(policy).is_ok())
        .max_by_key(|invitation| {
            (
                invitation.terms.makes_admin,
                invitation.terms.invited_by.is_some(),
            )
        });
    if let Some(invitation) = best_invitation {
        return invitations::create_invited_user(duan, db, &invitation, new_user).await;
    }
    if !policy.provider_sign_up && policy.sign_up != SignUp::Open {
        return Err(Error::forbidden(message!("sign-up-closed")));
    }
    policy.check_mail_domain(&new_user.email, new_user.is_verified)?;
    new_user.insert(duan, db, None, "provider").await
}
