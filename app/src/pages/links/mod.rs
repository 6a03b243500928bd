//! The pages on which links are made, listed, read and changed.

pub mod created;
pub mod delete;
pub mod detail;
pub mod edit;
pub mod form;
pub mod history;
pub mod home;
mod list;
mod particulars;
pub mod retag;
mod row;
pub mod selection;
pub mod share;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use duan_core::links::{self, Link, LinkId};

use crate::web::{Failure, SignedIn};

/// The signed-in viewer, and their link that the route names.
pub struct OwnLink(pub SignedIn, pub Link);

impl<S: Send + Sync> FromRequestParts<S> for OwnLink {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let viewer = SignedIn::from_request_parts(parts, state).await?;
        let link = async {
            links::find(&viewer.duan, viewer.actor, LinkId::from_request_parts(parts, state).await?).await
        };
        let link = link.await.map_err(|error| Failure::from(error).into_response())?;
        Ok(Self(viewer, link))
    }
}
