//! Signs users in through an OpenID Connect provider, by the authorization code flow with PKCE.
//!
//! The first sign-in links the provider's identity to the account with the same email address, or
//! creates that account if an invitation or the site's policy allows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims,
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{invitations, users};
use crate::clients::outbound::send_to_service;
use crate::model::accounts::{NewUser, User};
use crate::model::audit::Action;
use crate::model::public_url::PublicUrl;
use crate::model::site::SignUp;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// The route to which the provider sends the browser back.
pub const CALLBACK_ROUTE: &str = "/-/login/oidc/callback";
/// The provider's metadata is cached only briefly, so that its new signing keys are soon known.
const METADATA_LIFETIME: Duration = Duration::from_secs(60);

/// A client that was built from discovered metadata. The parameters say which endpoints it knows.
type Client = CoreClient<
    EndpointSet,      // authorization
    EndpointNotSet,   // device authorization
    EndpointNotSet,   // introspection
    EndpointNotSet,   // revocation
    EndpointMaybeSet, // token
    EndpointMaybeSet, // user info
>;

/// The configured OpenID Connect provider.
#[derive(Clone, Debug)]
pub struct Provider {
    /// The name on the sign-in button.
    pub name: String,
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    cached_metadata: Arc<Mutex<Option<CachedMetadata>>>,
}

#[derive(Debug)]
struct CachedMetadata {
    fetched_at: Instant,
    metadata: CoreProviderMetadata,
}

/// The secrets of one sign-in attempt. Only the browser that began the attempt holds them, in a
/// cookie, while it is away at the provider.
#[derive(Serialize, Deserialize)]
pub struct SignInAttempt {
    /// The CSRF token, which the provider echoes in the callback.
    state: String,
    /// The value that the provider has to put into the ID token.
    nonce: String,
    /// The PKCE code verifier.
    verifier: String,
}

/// A sign-in that has begun, and that the browser continues at the provider.
pub struct StartedSignIn {
    /// The provider's URL to send the browser to.
    pub provider_url: String,
    /// The secrets that the browser has to bring back to [`Provider::finish`].
    pub attempt: SignInAttempt,
}

/// Who the provider says that someone is.
struct Identity {
    /// The provider's id for the person.
    subject: String,
    /// Their email address, if the provider has verified it.
    verified_email: Option<String>,
}

impl Provider {
    /// Parses the issuer's URL from the settings. It must be https unless it is local, since plain
    /// http would let anyone on the network path sign in as any user.
    pub fn parse_issuer(text: &str) -> Result<IssuerUrl, &'static str> {
        let is_safe = text.starts_with("https://")
            || text.parse::<PublicUrl>().is_ok_and(|url| url.is_local());
        match IssuerUrl::new(text.to_owned()) {
            Ok(issuer) if is_safe => Ok(issuer),
            _ => Err("expected the provider's https address, exactly as it names itself"),
        }
    }

    /// Creates a provider without contacting it. `name` defaults to the issuer's host.
    pub fn new(
        issuer: IssuerUrl,
        client_id: String,
        client_secret: Option<String>,
        name: Option<String>,
    ) -> Self {
        Self {
            name: name.unwrap_or_else(|| issuer.url().host_str().unwrap_or_default().to_owned()),
            issuer,
            client_id: ClientId::new(client_id),
            client_secret: client_secret.map(ClientSecret::new),
            cached_metadata: Arc::default(),
        }
    }

    /// Begins a sign-in with this provider.
    pub async fn begin(&self, duan: &Duan) -> Result<StartedSignIn> {
        let client = self.client(duan).await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scope(Scope::new("email".to_owned()))
            .set_pkce_challenge(challenge)
            .url();
        let attempt = SignInAttempt {
            state: state.into_secret(),
            nonce: nonce.secret().clone(),
            verifier: verifier.into_secret(),
        };
        Ok(StartedSignIn {
            provider_url: url.into(),
            attempt,
        })
    }

    /// Handles the callback, whose query has `state` and `code`, and returns the authenticated
    /// user. On their first sign-in, this links or creates their account.
    pub async fn finish(
        &self,
        duan: &Duan,
        attempt: Option<SignInAttempt>,
        state: &str,
        code: &str,
    ) -> Result<User> {
        let attempt = attempt
            .filter(|attempt| attempt.state == state)
            .ok_or_else(|| Error::forbidden(message!("sign-in-lapsed")))?;
        if code.is_empty() {
            return Err(Error::forbidden(message!("provider-refused")));
        }
        let identity = self.fetch_identity(duan, attempt, code).await?;

        let issuer = self.issuer.as_str();
        let mut db = store::accounts::begin_change(&duan.store).await?;
        let linked_user =
            store::accounts::identities::find_user(&mut db, issuer, &identity.subject).await?;
        let user = match linked_user {
            Some(id) => users::load(&mut db, id).await?,
            None => self.link_identity(duan, &mut db, identity).await?,
        };
        db.commit().await?;
        Ok(user)
    }

    /// Builds a client from the provider's metadata.
    async fn client(&self, duan: &Duan) -> Result<Client> {
        let metadata = self.metadata().await?;
        let callback = RedirectUrl::new(format!("{}{CALLBACK_ROUTE}", duan.config.public_url))
            .map_err(|error| Error::with_context("building the OpenID callback URL", error))?;
        let client = CoreClient::from_provider_metadata(
            metadata,
            self.client_id.clone(),
            self.client_secret.clone(),
        );
        Ok(client.set_redirect_uri(callback))
    }

    /// Returns the provider's endpoints and keys, from the cache if that is fresh. The lock is held
    /// during discovery, so that concurrent sign-ins share one request.
    async fn metadata(&self) -> Result<CoreProviderMetadata> {
        let mut cache = self.cached_metadata.lock().await;
        if let Some(cached) = cache.as_ref()
            && cached.fetched_at.elapsed() < METADATA_LIFETIME
        {
            return Ok(cached.metadata.clone());
        }
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &send_to_service)
            .await
            .map_err(log_provider_error)?;
        *cache = Some(CachedMetadata {
            fetched_at: Instant::now(),
            metadata: metadata.clone(),
        });
        Ok(metadata)
    }

    /// Exchanges the authorization code for tokens, verifies the ID token, and reads from it who
    /// has signed in.
    async fn fetch_identity(
        &self,
        duan: &Duan,
        attempt: SignInAttempt,
        code: &str,
    ) -> Result<Identity> {
        let client = self.client(duan).await?;
        let tokens = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))
            .map_err(log_provider_error)?
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
            .request_async(&send_to_service)
            .await
            .map_err(log_provider_error)?;
        let id_token = tokens
            .id_token()
            .ok_or_else(|| Error::forbidden(message!("provider-failed")))?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce))
            .map_err(log_provider_error)?;

        let mut email = claims.email().cloned();
        let mut is_verified = claims.email_verified();
        // The standard lets a provider leave the email address out of the ID token. It then comes
        // from the user info endpoint, if the provider has one.
        if is_verified.is_none()
            && let Ok(request) = client.user_info(
                tokens.access_token().clone(),
                Some(claims.subject().clone()),
            )
        {
            let user_info: CoreUserInfoClaims = request
                .request_async(&send_to_service)
                .await
                .map_err(log_provider_error)?;
            email = user_info.email().cloned();
            is_verified = user_info.email_verified();
        }
        let verified_email = match is_verified {
            Some(true) => email.map(String::from),
            Some(false) | None => None,
        };
        Ok(Identity {
            subject: claims.subject().to_string(),
            verified_email,
        })
    }

    /// Links a new identity to the user with its email address, who is created if need be.
    async fn link_identity(
        &self,
        duan: &Duan,
        db: &mut Connection,
        identity: Identity,
    ) -> Result<User> {
        let email = identity
            .verified_email
            .and_then(|email| users::parse_email(&email).ok())
            .ok_or_else(|| Error::forbidden(message!("provider-email-unverified")))?;
        let user = match store::accounts::users::by_email(db, &email).await? {
            Some(user) => user,
            None => create_user(duan, db, email).await?,
        };
        // Someone else may have opened an unverified account, and would still know its password.
        if !user.is_verified {
            return Err(cannot_link_error(&user.email));
        }
        let issuer = self.issuer.as_str();
        let was_linked =
            store::accounts::identities::insert(db, issuer, &identity.subject, user.id).await?;
        if !was_linked {
            return Err(cannot_link_error(&user.email));
        }
        audit::record(
            duan,
            db,
            Some(user.id),
            Action::ProviderLinked,
            &user.email,
            issuer,
        )
        .await?;
        Ok(user)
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

fn cannot_link_error(email: &str) -> Error {
    Error::forbidden(message!("provider-cannot-link", email = email))
}

/// Logs an error and its causes for the operator, and returns a general refusal for the user.
fn log_provider_error(error: impl std::error::Error) -> Error {
    let outermost: &dyn std::error::Error = &error;
    let causes: Vec<String> = std::iter::successors(Some(outermost), |cause| cause.source())
        .map(ToString::to_string)
        .collect();
    tracing::warn!(
        error = causes.join(": "),
        "could not sign in through the provider"
    );
    Error::forbidden(message!("provider-failed"))
}
