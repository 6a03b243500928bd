//! One order of a certificate from an authority, by the ACME protocol (RFC 8555).

use std::time::Duration;

use axum::body::Bytes;
use axum::http::Request;
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use instant_acme::{
    Account, AuthorizationStatus, BodyWrapper, BytesResponse, ChallengeType, HttpClient,
    Identifier, NewAccount, NewOrder, Order, OrderStatus, RetryPolicy,
};

use super::AcmeSettings;
use crate::clients::outbound::ServiceClient;
use crate::store::site::certificates::{self, Challenge, PemPair};
use crate::store::site::settings;
use crate::{Duan, Error, Result};

const POLLING: RetryPolicy = RetryPolicy::new()
    .backoff(1.5)
    .timeout(Duration::from_secs(60));
const ACCOUNT_DOES_NOT_EXIST: &str = "urn:ietf:params:acme:error:accountDoesNotExist";

impl HttpClient for ServiceClient {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> BoxFuture<'static, Result<BytesResponse, instant_acme::Error>> {
        let client = self.clone();
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let Ok(body) = body.collect().await;
            let response = client
                .send(Request::from_parts(head, body.to_bytes().into()))
                .await
                .map_err(|error| instant_acme::Error::Other(error.into()))?;
            Ok(response.map(Full::<Bytes>::from).into())
        })
    }
}

/// The installation's account at an authority.
pub(super) struct AcmeAccount {
    account: Account,
    /// The name of the setting that holds its key.
    setting: String,
}

impl AcmeAccount {
    /// Loads the account, or opens one if there is none for this directory and email address.
    pub async fn open(duan: &Duan, acme: &AcmeSettings) -> Result<Self> {
        let client =
            ServiceClient::new(acme.trusted_authorities.as_deref()).map_err(Error::internal)?;
        let builder = Account::builder_with_http(Box::new(client));
        let setting = format!(
            "acme_account {} {}",
            acme.directory,
            acme.email.as_deref().unwrap_or_default()
        );
        let stored = settings::get(&mut duan.store.read().await?, &setting).await?;
        if let Some(json) = stored {
            let credentials = serde_json::from_str(&json).map_err(Error::internal)?;
            let account = builder
                .from_credentials(credentials)
                .await
                .map_err(explain)?;
            return Ok(Self { account, setting });
        }

        let contact = acme.email.as_ref().map(|email| format!("mailto:{email}"));
        let contact = contact.as_deref();
        let request = NewAccount {
            contact: contact.as_slice(),
            terms_of_service_agreed: true,
            only_return_existing: false,
        };
        let (account, credentials) = builder
            .create(&request, acme.directory.clone(), None)
            .await
            .map_err(explain)?;
        let json = serde_json::to_string(&credentials).map_err(Error::internal)?;
        let mut db = duan.store.write().await?;
        settings::put(&mut db, &setting, &json).await?;
        db.commit().await?;
        Ok(Self { account, setting })
    }

    /// Orders a certificate for `host`, with a new private key.
    pub async fn order(
        &self,
        duan: &Duan,
        host: &str,
        challenge_type: ChallengeType,
    ) -> Result<PemPair> {
        let identifiers = [Identifier::Dns(host.to_owned())];
        let mut order = match self.account.new_order(&NewOrder::new(&identifiers)).await {
            Ok(order) => order,
            Err(error) => {
                self.forget_if_unknown(duan, &error).await?;
                return Err(explain(error));
            }
        };
        offer_answer(duan, &mut order, host, challenge_type).await?;
        let status = order.poll_ready(&POLLING).await;
        if !matches!(status, Ok(OrderStatus::Ready)) {
            // The challenge's own error says more than that of the order.
            let error = challenge_error(&mut order).await.or(status.err());
            return Err(error.map_or_else(
                || Error::internal("the authority refused the order"),
                explain,
            ));
        }
        let private_key = order.finalize().await.map_err(explain)?;
        let chain = order.poll_certificate(&POLLING).await.map_err(explain)?;
        Ok(PemPair { chain, private_key })
    }

    /// Deletes the account if the authority no longer knows it, so that the next attempt opens another.
    async fn forget_if_unknown(&self, duan: &Duan, error: &instant_acme::Error) -> Result<()> {
        if let instant_acme::Error::Api(problem) = error
            && problem.r#type.as_deref() == Some(ACCOUNT_DOES_NOT_EXIST)
        {
            let mut db = duan.store.write().await?;
            settings::take(&mut db, &self.setting).await?;
            db.commit().await?;
        }
        Ok(())
    }
}

/// Stores the answer to the order's challenge, and asks the authority to check it. An authority that
/// has checked the host lately sets no challenge.
async fn offer_answer(
    duan: &Duan,
    order: &mut Order,
    host: &str,
    challenge_type: ChallengeType,
) -> Result<()> {
    let mut authorizations = order.authorizations();
    while let Some(authorization) = authorizations.next().await {
        let mut authorization = authorization.map_err(explain)?;
        if authorization.status != AuthorizationStatus::Pending {
            continue;
        }
        let mut challenge = authorization
            .challenge(challenge_type.clone())
            .ok_or_else(|| {
                Error::internal(format!(
                    "the authority offers no {challenge_type:?} challenge"
                ))
            })?;
        let answer = Challenge {
            token: challenge.token.clone(),
            key_authorization: challenge.key_authorization().as_str().to_owned(),
        };
        let mut db = duan.store.write().await?;
        certificates::put_challenge(&mut db, host, &answer).await?;
        db.commit().await?;
        challenge.set_ready().await.map_err(explain)?;
    }
    Ok(())
}

/// Asks the authority why the order's challenge has failed.
async fn challenge_error(order: &mut Order) -> Option<instant_acme::Error> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let challenges = &authorization.refresh().await.ok()?.challenges;
    let problem = challenges
        .iter()
        .find_map(|challenge| challenge.error.clone())?;
    Some(problem.into())
}

/// Turns an error into one that an operator can read: for a refusal, the authority's own sentence.
fn explain(error: instant_acme::Error) -> Error {
    match error {
        instant_acme::Error::Api(instant_acme::Problem {
            detail: Some(detail),
            ..
        }) => Error::internal(detail),
        other => Error::with_context("asking the authority", other),
    }
}
