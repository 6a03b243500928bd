//! `Idempotency-Key`: a call that is repeated gets its first reply, and makes nothing twice.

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
use crate::{Duan, Error, Result, message, store};

const HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;
const MEMORY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    status: u16,
    location: Option<String>,
    json: String,
}

impl Reply {
    pub fn new(
        status: StatusCode,
        location: Option<String>,
        body: &impl Serialize,
    ) -> Result<Self> {
        Ok(Self {
            status: status.as_u16(),
            location,
            json: serde_json::to_string(body).map_err(Error::internal)?,
        })
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let (status, location) = (
            StatusCode::from_u16(self.status).unwrap_or_default(),
            self.location.map(|location| [(header::LOCATION, location)]),
        );
        (
            status,
            [(header::CONTENT_TYPE, "application/json")],
            location,
            self.json,
        )
            .into_response()
    }
}

/// A JSON body, and the key that came with it.
pub(super) struct Repeatable<const MEBIBYTES: usize> {
    key: Option<Vec<u8>>,
    route: String,
    body: Value,
}

impl<S: Sync, const MEBIBYTES: usize> FromRequest<S> for Repeatable<MEBIBYTES> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let (key, route) = (
            request
                .headers()
                .get(HEADER)
                .map(|key| key.as_bytes().to_vec()),
            request.uri().path().to_owned(),
        );
        if key
            .as_ref()
            .is_some_and(|key| !(1..=MAX_KEY_BYTES).contains(&key.len()))
        {
            return Err(Error::invalid(
                HEADER,
                message!("idempotency-key-length", limit = MAX_KEY_BYTES),
            ));
        }
        Ok(Self {
            key,
            route,
            body: JsonBody::<Value, MEBIBYTES>::from_request(request, state)
                .await?
                .0,
        })
    }
}

impl<const MEBIBYTES: usize> Repeatable<MEBIBYTES> {
    /// `work` gets the body, and the number under which it must leave a receipt with each link.
    pub async fn answer<Work>(
        self,
        duan: &Arc<Duan>,
        actor: Actor,
        work: impl FnOnce(Value, Option<i64>) -> Work,
    ) -> Result<Reply>
    where
        Work: Future<Output = Result<Reply>>,
    {
        let Some(key) = self.key else {
            return work(self.body, None).await;
        };
        actor.check_editor()?;
        let mut sorted = self.body.clone();
        sorted.sort_all_objects();
        // The key is stored only as a hash, so it salts a password in the body.
        let request_hash = secret::sha256(
            [
                &key,
                format!(" {} {} {sorted}", self.route, actor.workspace).as_bytes(),
            ]
            .concat(),
        );
        let mut db = duan.store.write().await?;
        let call = store::links::idempotency::begin(
            &mut db,
            actor.user,
            &secret::sha256(&key),
            &request_hash,
            duan.now(),
            duan.now() - MEMORY,
        )
        .await?;
        db.commit().await?;
        if call.request_hash != request_hash {
            return Err(Error::invalid(HEADER, message!("idempotency-key-reused")));
        }
        if let Some(packed) = call.reply {
            return unpack(&packed);
        }

        let outcome = work(self.body, Some(call.id)).await;
        let mut db = duan.store.write().await?;
        let first = match &outcome {
            Ok(reply) => {
                let packed = miniz_oxide::deflate::compress_to_vec(
                    &serde_json::to_vec(reply).map_err(Error::internal)?,
                    1,
                );
                store::links::idempotency::finish(&mut db, call.id, &packed)
                    .await?
                    .filter(|first| *first != packed)
            }
            // After a fault, a twin of the call may still be making its links.
            Err(Error::Refused(_)) => store::links::idempotency::abandon(&mut db, call.id)
                .await
                .map(|()| None)?,
            Err(_) => None,
        };
        db.commit().await?;
        first.map_or(outcome, |packed| unpack(&packed))
    }
}

fn unpack(packed: &[u8]) -> Result<Reply> {
    serde_json::from_slice(
        &miniz_oxide::inflate::decompress_to_vec(packed)
            .map_err(|error| Error::with_context("a stored response", error.to_string()))?,
    )
    .map_err(Error::internal)
}
