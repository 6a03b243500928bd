//! Support for the `Idempotency-Key` header. A request that is repeated with the same key gets the
//! first response again, and creates nothing twice.
//!
//! The key is stored before the request runs, and the response afterwards. A retry that arrives in
//! between runs too, but finds the links that were already created by their idempotency records.

use std::sync::Arc;

use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extract::JsonBody;
use crate::model::accounts::Actor;
use crate::model::secret;
use crate::store::links::idempotency::{self, IdempotentRequest};
use crate::{Duan, Error, Result, message};

const HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;
/// How long a key is remembered.
const KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
/// The fastest level of deflate.
const COMPRESSION_LEVEL: u8 = 1;

/// A JSON response that can be stored in the database and sent again.
#[derive(Serialize, Deserialize)]
pub(super) struct StorableResponse {
    status: u16,
    /// The value of the `Location` header.
    location: Option<String>,
    json: String,
}

impl StorableResponse {
    /// Builds a response with `body` as its JSON.
    pub fn new(
        status: StatusCode,
        location: Option<String>,
        body: &impl Serialize,
    ) -> Result<Self> {
        let json = serde_json::to_string(body)
            .map_err(|error| Error::with_context("encoding a response", error))?;
        Ok(Self {
            status: status.as_u16(),
            location,
            json,
        })
    }

    /// Encodes the response for the database, as deflated JSON.
    fn encode(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self)
            .map_err(|error| Error::with_context("encoding a response to store", error))?;
        Ok(miniz_oxide::deflate::compress_to_vec(
            &json,
            COMPRESSION_LEVEL,
        ))
    }

    fn decode(stored: &[u8]) -> Result<Self> {
        let json = miniz_oxide::inflate::decompress_to_vec(stored)
            .map_err(|error| Error::with_context("a stored response", error.to_string()))?;
        serde_json::from_slice(&json)
            .map_err(|error| Error::with_context("a stored response", error))
    }
}

impl IntoResponse for StorableResponse {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or_default();
        let content_type = [(header::CONTENT_TYPE, "application/json")];
        let location = self.location.map(|location| [(header::LOCATION, location)]);
        (status, content_type, location, self.json).into_response()
    }
}

/// Extracts a JSON body of at most `MEBIBYTES`, together with the request's idempotency key.
pub(super) struct IdempotentJson<const MEBIBYTES: usize> {
    key: Option<Vec<u8>>,
    route: String,
    body: Value,
}

impl<S: Sync, const MEBIBYTES: usize> FromRequest<S> for IdempotentJson<MEBIBYTES> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let key_header = request.headers().get(HEADER);
        let key = key_header.map(|key| key.as_bytes().to_vec());
        if let Some(key) = &key
            && !(1..=MAX_KEY_BYTES).contains(&key.len())
        {
            let reason = message!("idempotency-key-length", limit = MAX_KEY_BYTES);
            return Err(Error::invalid(HEADER, reason));
        }
        let route = request.uri().path().to_owned();
        let JsonBody(body) = JsonBody::<Value, MEBIBYTES>::from_request(request, state).await?;
        Ok(Self { key, route, body })
    }
}

impl<const MEBIBYTES: usize> IdempotentJson<MEBIBYTES> {
    /// Runs `handler`, unless a response is already stored for the request's key.
    ///
    /// `handler` gets the body and, if there is a key, the id of the stored request. It must put
    /// that id into the idempotency record of each link that it creates.
    pub async fn run_once<Handling>(
        self,
        duan: &Arc<Duan>,
        actor: Actor,
        handler: impl FnOnce(Value, Option<i64>) -> Handling,
    ) -> Result<StorableResponse>
    where
        Handling: Future<Output = Result<StorableResponse>>,
    {
        let Some(key) = self.key else {
            return handler(self.body, None).await;
        };
        actor.check_editor()?;
        let request_hash = hash_request(&key, &self.route, actor, &self.body);
        let stored = find_or_store_request(duan, actor, &key, &request_hash).await?;
        if stored.request_hash != request_hash {
            return Err(Error::invalid(HEADER, message!("idempotency-key-reused")));
        }
        if let Some(response) = stored.response {
            return StorableResponse::decode(&response);
        }

        let outcome = handler(self.body, Some(stored.id)).await;
        store_outcome(duan, stored.id, outcome).await
    }
}

/// Hashes all that must be the same when a key is used again. The order of JSON fields may differ.
fn hash_request(key: &[u8], route: &str, actor: Actor, body: &Value) -> Vec<u8> {
    let mut sorted_body = body.clone();
    sorted_body.sort_all_objects();
    let request = format!(" {route} {} {sorted_body}", actor.workspace);
    // The key is stored only as a hash, so it works as a secret salt for a password in the body.
    secret::sha256([key, request.as_bytes()].concat())
}

/// Returns the user's earlier request with this key, or stores this request if there is none.
async fn find_or_store_request(
    duan: &Duan,
    actor: Actor,
    key: &[u8],
    request_hash: &[u8],
) -> Result<IdempotentRequest> {
    let mut db = duan.store.write().await?;
    let request = idempotency::begin(
        &mut db,
        actor.user,
        &secret::sha256(key),
        request_hash,
        duan.now(),
        duan.now() - KEY_LIFETIME,
    )
    .await?;
    db.commit().await?;
    Ok(request)
}

/// Records how a request ended, and returns what its client should get. That is `outcome`, unless
/// a concurrent retry stored another response first.
async fn store_outcome(
    duan: &Duan,
    request_id: i64,
    outcome: Result<StorableResponse>,
) -> Result<StorableResponse> {
    let mut db = duan.store.write().await?;
    let earlier_response = match &outcome {
        Ok(response) => {
            let encoded = response.encode()?;
            let stored = idempotency::finish(&mut db, request_id, &encoded).await?;
            stored.filter(|stored| *stored != encoded)
        }
        // A refusal frees the key, so that the client can use it for a corrected request.
        Err(Error::Refused(_)) => {
            idempotency::abandon(&mut db, request_id).await?;
            None
        }
        // After a server error the key stays, since a concurrent retry may still be creating links.
        Err(_) => None,
    };
    db.commit().await?;
    match earlier_response {
        Some(encoded) => StorableResponse::decode(&encoded),
        None => outcome,
    }
}
