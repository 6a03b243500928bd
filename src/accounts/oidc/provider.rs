//! The conversation with an OpenID Connect provider: discovery, the authorization code flow with
//! PKCE, and the checks of its ID token.

use std::sync::Arc;
use std::time::{Duration, Instant};

use openidconnect::core::{
    CoreAuthDisplay, CoreAuthPrompt, CoreAuthenticationFlow, CoreClientAuthMethod,
    CoreErrorResponseType, CoreGenderClaim, CoreJsonWebKey, CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm, CoreProviderMetadata, CoreRevocableToken, CoreRevocationErrorResponse,
    CoreTokenIntrospectionResponse, CoreTokenType, CoreUserInfoClaims,
};
use openidconnect::{
    AccessToken, AdditionalClaims, AuthType, AuthorizationCode, ClaimsVerificationError, ClientId,
    ClientSecret, CsrfToken, EmptyExtraTokenFields, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    IdTokenClaims, IdTokenFields, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, StandardErrorResponse,
    StandardTokenResponse, TokenResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::clients::outbound::send_to_service;
use crate::model::error::format_with_sources;
use crate::model::public_url::PublicUrl;
use crate::{Duan, Error, Result, message};

/// The route to which the provider sends the browser back.
pub const CALLBACK_ROUTE: &str = "/-/login/oidc/callback";
const METADATA_LIFETIME: Duration = Duration::from_secs(60);

/// The claims of an ID token that are no part of the standard.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct VendorClaims {
    /// Microsoft Entra sends this in place of `email_verified`: whether the owner of the address's
    /// domain is verified. It is a boolean, or for some accounts text.
    xms_edov: Option<Value>,
}

impl AdditionalClaims for VendorClaims {}

type Claims = IdTokenClaims<VendorClaims, CoreGenderClaim>;
type Tokens = StandardTokenResponse<
    IdTokenFields<
        VendorClaims,
        EmptyExtraTokenFields,
        CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm,
    >,
    CoreTokenType,
>;

/// A client that was built from discovered metadata. The last parameters say which endpoints it knows.
type Client = openidconnect::Client<
    VendorClaims,
    CoreAuthDisplay,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJsonWebKey,
    CoreAuthPrompt,
    StandardErrorResponse<CoreErrorResponseType>,
    Tokens,
    CoreTokenIntrospectionResponse,
    CoreRevocableToken,
    CoreRevocationErrorResponse,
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
    /// Whether the operator vouches for every email address that the provider names.
    pub trusts_email: bool,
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

impl SignInAttempt {
    /// Whether `callback` is the provider's answer to this attempt.
    pub fn is_answered_by(&self, callback: &Callback) -> bool {
        self.state == callback.state
    }
}

/// A sign-in that has begun, and that the browser continues at the provider.
pub struct StartedSignIn {
    /// The provider's URL to send the browser to.
    pub provider_url: String,
    /// The secrets that the browser has to bring back with the [`Callback`].
    pub attempt: SignInAttempt,
}

/// The query with which the provider sends the browser back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    pub state: String,
    pub code: String,
    /// Why there is no code, as in `access_denied`.
    pub error: String,
    pub error_description: String,
}

/// Someone whom the provider has signed in.
pub(super) struct Identity {
    claims: Claims,
    access_token: AccessToken,
}

impl Identity {
    /// Returns the provider's id for the person.
    pub fn subject(&self) -> &str {
        self.claims.subject()
    }
}

/// A person's email address, as the provider names it.
pub(super) struct ClaimedEmail {
    pub address: Option<String>,
    pub is_verified: bool,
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
            trusts_email: false,
            issuer,
            client_id: ClientId::new(client_id),
            client_secret: client_secret.map(ClientSecret::new),
            cached_metadata: Arc::default(),
        }
    }

    /// Begins a sign-in with this provider.
    pub async fn begin(&self, duan: &Duan) -> Result<StartedSignIn> {
        let client = self.client(duan, self.metadata().await?)?;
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

    pub(crate) fn issuer(&self) -> &str {
        self.issuer.as_str()
    }

    /// Exchanges the callback's code for tokens, and verifies the ID token.
    pub(super) async fn identify(
        &self,
        duan: &Duan,
        attempt: Option<SignInAttempt>,
        callback: &Callback,
    ) -> Result<Identity> {
        let attempt = attempt
            .filter(|attempt| attempt.is_answered_by(callback))
            .ok_or_else(|| Error::forbidden(message!("sign-in-lapsed")))?;
        if callback.code.is_empty() {
            tracing::warn!(
                error = callback.error,
                description = callback.error_description,
                "the provider did not sign someone in"
            );
            return Err(Error::forbidden(message!("provider-refused")));
        }
        let metadata = self.metadata().await?;
        let tokens = self
            .exchange_code(duan, &metadata, &attempt, &callback.code)
            .await?;
        let id_token = tokens
            .id_token()
            .ok_or_else(|| log_failure("its answer has no ID token"))?;
        let nonce = Nonce::new(attempt.nonce);
        let verify = |client: Client| {
            // Zitadel lists a whole project as the audience. `azp` then says whom the token is for.
            let verifier = client
                .id_token_verifier()
                .set_other_audience_verifier_fn(|_| true);
            id_token.claims(&verifier, &nonce).cloned()
        };

        let mut outcome = verify(self.client(duan, metadata)?);
        if let Err(ClaimsVerificationError::SignatureVerification(_)) = outcome {
            // The provider may have begun to sign with a new key.
            *self.cached_metadata.lock().await = None;
            outcome = verify(self.client(duan, self.metadata().await?)?);
        }
        let claims = outcome.map_err(log_error)?;
        let is_for_duan = match claims.authorized_party() {
            Some(party) => *party == self.client_id,
            None => claims.audiences().len() == 1,
        };
        if !is_for_duan {
            return Err(log_failure(
                "the azp claim of the ID token does not name this client",
            ));
        }
        Ok(Identity {
            claims,
            access_token: tokens.access_token().clone(),
        })
    }

    /// Returns the person's email address. The standard lets a provider leave it out of the ID
    /// token, and it then comes from the user info endpoint.
    pub(super) async fn email_of(&self, duan: &Duan, identity: &Identity) -> Result<ClaimedEmail> {
        let claims = &identity.claims;
        let is_domain_verified = claims.additional_claims().xms_edov.as_ref().map(is_true);
        let mut address = claims.email().cloned();
        let mut is_verified = claims.email_verified().or(is_domain_verified);

        let is_complete = address.is_some() && (is_verified.is_some() || self.trusts_email);
        let client = self.client(duan, self.metadata().await?)?;
        let subject = Some(claims.subject().clone());
        if !is_complete
            && let Ok(request) = client.user_info(identity.access_token.clone(), subject)
        {
            let user_info: CoreUserInfoClaims = request
                .request_async(&send_to_service)
                .await
                .map_err(log_error)?;
            if user_info.email().is_some() {
                address = user_info.email().cloned();
                is_verified = user_info.email_verified();
            }
        }
        Ok(ClaimedEmail {
            address: address.map(String::from),
            is_verified: is_verified == Some(true) || self.trusts_email,
        })
    }

    /// Fetches the provider's endpoints and keys. The error says why that failed.
    pub(crate) async fn discover(&self) -> Result<CoreProviderMetadata, String> {
        CoreProviderMetadata::discover_async(self.issuer.clone(), &send_to_service)
            .await
            .map_err(|error| format_with_sources(&error))
    }

    /// Asks for the tokens. A provider may offer two ways to send the client's secret and yet accept
    /// only the one that the client was registered with, so the other is tried too.
    async fn exchange_code(
        &self,
        duan: &Duan,
        metadata: &CoreProviderMetadata,
        attempt: &SignInAttempt,
        code: &str,
    ) -> Result<Tokens> {
        let mut methods = vec![AuthType::BasicAuth, AuthType::RequestBody];
        if let Some(supported) = metadata.token_endpoint_auth_methods_supported()
            && !supported.contains(&CoreClientAuthMethod::ClientSecretBasic)
        {
            methods.reverse();
        }
        let mut refusal = String::new();
        for method in methods {
            let client = self.client(duan, metadata.clone())?.set_auth_type(method);
            let outcome = client
                .exchange_code(AuthorizationCode::new(code.to_owned()))
                .map_err(log_error)?
                .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()))
                .request_async(&send_to_service)
                .await;
            match outcome {
                Err(RequestTokenError::ServerResponse(response))
                    if *response.error() == CoreErrorResponseType::InvalidClient =>
                {
                    refusal = response.to_string();
                }
                outcome => return outcome.map_err(log_error),
            }
        }
        Err(log_failure(&refusal))
    }

    fn client(&self, duan: &Duan, metadata: CoreProviderMetadata) -> Result<Client> {
        let callback = RedirectUrl::new(format!("{}{CALLBACK_ROUTE}", duan.config.public_url))
            .map_err(|error| Error::with_context("building the OpenID callback URL", error))?;
        let client = Client::from_provider_metadata(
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
        let metadata = self.discover().await.map_err(|cause| log_failure(&cause))?;
        *cache = Some(CachedMetadata {
            fetched_at: Instant::now(),
            metadata: metadata.clone(),
        });
        Ok(metadata)
    }
}

fn is_true(claim: &Value) -> bool {
    *claim == true || *claim == "true" || *claim == "1"
}

fn log_error(error: impl std::error::Error) -> Error {
    log_failure(&format_with_sources(&error))
}

/// Logs the cause for the operator, and returns a general refusal for the user.
fn log_failure(cause: &str) -> Error {
    tracing::warn!(error = cause, "could not sign in through the provider");
    Error::forbidden(message!("provider-failed"))
}
