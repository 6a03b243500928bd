//! Signing in through an OpenID provider, by the code flow with PKCE.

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
use crate::clients::outbound::ask_service;
use crate::model::accounts::{NewUser, User};
use crate::model::audit::Action;
use crate::model::site::SignUp;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

pub const CALLBACK: &str = "/-/login/oidc/callback";
/// Short, so that the provider's new keys are soon known.
const METADATA_LIFETIME: Duration = Duration::from_secs(60);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

#[derive(Clone, Debug)]
pub struct Provider {
    /// For the button.
    pub name: String,
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    metadata: Arc<Mutex<Option<(Instant, CoreProviderMetadata)>>>,
}

/// What a browser holds while it is away at the provider, and no other browser has.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    state: String,
    nonce: String,
    verifier: String,
}

/// What the provider says about someone.
struct Identity {
    subject: String,
    /// Only if it has verified that.
    email: Option<String>,
}

impl Provider {
    /// Plain http would let anyone on the way sign in as any user.
    pub fn parse_issuer(text: &str) -> Result<IssuerUrl, &'static str> {
        let is_safe = text.starts_with("https://")
            || text
                .parse()
                .is_ok_and(|url: crate::model::public_url::PublicUrl| url.is_local());
        IssuerUrl::new(text.to_owned())
            .ok()
            .filter(|_| is_safe)
            .ok_or("expected the provider's https address, exactly as it names itself")
    }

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
            metadata: Arc::default(),
        }
    }

    async fn client(&self, duan: &Duan) -> Result<Client> {
        let mut known = self.metadata.lock().await;
        let metadata = match known
            .as_ref()
            .filter(|(time, _)| time.elapsed() < METADATA_LIFETIME)
        {
            Some((_, metadata)) => metadata.clone(),
            None => {
                let metadata =
                    CoreProviderMetadata::discover_async(self.issuer.clone(), &ask_service)
                        .await
                        .map_err(failed)?;
                known.insert((Instant::now(), metadata)).1.clone()
            }
        };
        let callback = RedirectUrl::new(format!("{}{CALLBACK}", duan.config.public_url))
            .map_err(Error::internal)?;
        Ok(CoreClient::from_provider_metadata(
            metadata,
            self.client_id.clone(),
            self.client_secret.clone(),
        )
        .set_redirect_uri(callback))
    }

    /// The provider's page to send the browser to.
    pub async fn begin(&self, duan: &Duan) -> Result<(String, Errand)> {
        let (client, (challenge, verifier)) = (
            self.client(duan).await?,
            PkceCodeChallenge::new_random_sha256(),
        );
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        );
        let (url, state, nonce) = request
            .add_scope(Scope::new("email".to_owned()))
            .set_pkce_challenge(challenge)
            .url();
        Ok((
            url.into(),
            Errand {
                state: state.into_secret(),
                nonce: nonce.secret().clone(),
                verifier: verifier.into_secret(),
            },
        ))
    }

    /// The user for what the browser brought back. They may be linked or added just now.
    pub async fn finish(
        &self,
        duan: &Duan,
        errand: Option<Errand>,
        state: &str,
        code: &str,
    ) -> Result<User> {
        let errand = errand
            .filter(|errand| errand.state == state)
            .ok_or_else(|| Error::forbidden(message!("sign-in-lapsed")))?;
        if code.is_empty() {
            return Err(Error::forbidden(message!("provider-refused")));
        }
        let identity = self.identify(duan, errand, code).await?;
        let mut db = store::accounts::begin_change(&duan.store).await?;
        let user = match store::accounts::identities::user(
            &mut db,
            self.issuer.as_str(),
            &identity.subject,
        )
        .await?
        {
            Some(user) => users::stored(&mut db, user).await?,
            None => self.link(duan, &mut db, identity).await?,
        };
        Ok(db.commit().await.map(|()| user)?)
    }

    async fn identify(&self, duan: &Duan, errand: Errand, code: &str) -> Result<Identity> {
        let client = self.client(duan).await?;
        let exchange = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))
            .map_err(failed)?;
        let tokens = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(errand.verifier))
            .request_async(&ask_service)
            .await
            .map_err(failed)?;
        let id_token = tokens
            .id_token()
            .ok_or_else(|| Error::forbidden(message!("provider-failed")))?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(errand.nonce))
            .map_err(failed)?;
        let (mut email, mut is_verified) = (claims.email().cloned(), claims.email_verified());
        // The standard lets a provider keep the address out of the token.
        if is_verified.is_none()
            && let Ok(request) = client.user_info(
                tokens.access_token().clone(),
                Some(claims.subject().clone()),
            )
        {
            let details: CoreUserInfoClaims =
                request.request_async(&ask_service).await.map_err(failed)?;
            (email, is_verified) = (details.email().cloned(), details.email_verified());
        }
        Ok(Identity {
            subject: claims.subject().to_string(),
            email: email
                .filter(|_| is_verified == Some(true))
                .map(String::from),
        })
    }

    async fn link(&self, duan: &Duan, db: &mut Connection, identity: Identity) -> Result<User> {
        let email = identity
            .email
            .and_then(|email| users::parse_email(&email).ok());
        let email = email.ok_or_else(|| Error::forbidden(message!("provider-email-unverified")))?;
        let user = match store::accounts::users::by_email(db, &email).await? {
            Some((user, _)) => user,
            None => add_user(duan, db, email).await?,
        };
        // Someone else may have signed up with the address, and would keep their password.
        if !user.is_verified
            || !store::accounts::identities::insert(
                db,
                self.issuer.as_str(),
                &identity.subject,
                user.id,
            )
            .await?
        {
            return Err(Error::forbidden(message!(
                "provider-cannot-link",
                email = user.email
            )));
        }
        audit::record(
            duan,
            db,
            Some(user.id),
            Action::ProviderLinked,
            &user.email,
            self.issuer.as_str(),
        )
        .await
        .map(|()| user)
    }
}

async fn add_user(duan: &Duan, db: &mut Connection, email: String) -> Result<User> {
    let (site, invited) = (
        duan.site(),
        store::accounts::invitations::to_address(db, &email, duan.now()).await?,
    );
    let new_user = NewUser {
        email,
        password_hash: None,
        is_admin: false,
        is_verified: true,
    };
    let usable = invited
        .into_iter()
        .filter(|invitation| invitation.check_opens_account(&site.policy).is_ok());
    if let Some(invitation) = usable
        .max_by_key(|invitation| (invitation.offer.makes_admin, invitation.offer.by.is_some()))
    {
        return invitations::redeem(duan, db, &invitation, new_user).await;
    }
    if !site.policy.provider_sign_up && site.policy.sign_up != SignUp::Open {
        return Err(Error::forbidden(message!("sign-up-closed")));
    }
    site.policy.check_mail_domain(&new_user.email, true)?;
    new_user.insert(duan, db, None, "provider").await
}

/// The cause goes to the log, where the operator can mend it.
fn failed(error: impl std::error::Error) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    tracing::warn!(
        error = Vec::from_iter(causes.map(ToString::to_string)).join(": "),
        "could not sign in through the provider"
    );
    Error::forbidden(message!("provider-failed"))
}
