//! The pages on which links are created, listed, viewed and changed.

mod builder;
pub mod bulk;
pub mod created;
pub mod detail;
pub mod edit;
pub mod form;
mod frame;
pub mod history;
pub mod home;
pub mod images;
pub mod list;
mod menu;
pub mod new;
pub mod settings_summary;
pub mod share;
pub mod split_test;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use duan_core::model::links::{Link, LinkId};
use duan_core::{Error, links};
use serde::Deserialize;

use crate::web::{PageError, SignedIn, Viewer, routes};

/// Whether the viewer may change the link. One that is disabled or in the trash is read-only.
pub fn may_change(link: &Link, viewer: &Viewer) -> bool {
    viewer.may_edit() && link.check_changeable().is_ok()
}

/// The parameter that names the page from which a dialog was opened.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Back {
    back: String,
}

impl Back {
    /// Returns the route to return to, which never leaves the dashboard, or `fallback` if none is named.
    pub fn or(&self, fallback: &str) -> String {
        routes::return_route_or(&self.back, fallback)
    }
}

/// Extracts the signed-in viewer and the link whose id is in the request's path.
///
/// The viewer enters the link's workspace. A link outside their workspaces is not found.
pub struct ViewerAndLink(pub SignedIn, pub Link);

impl<S: Send + Sync> FromRequestParts<S> for ViewerAndLink {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let mut viewer = SignedIn::from_request_parts(parts, state).await?;
        let id = LinkId::from_request_parts(parts, state)
            .await
            .map_err(error_response)?;
        viewer
            .enter_workspace_of_link(id)
            .await
            .map_err(error_response)?;
        let link = links::find(&viewer.duan, viewer.actor, id)
            .await
            .map_err(error_response)?;
        Ok(Self(viewer, link))
    }
}

fn error_response(error: Error) -> Response {
    PageError::from(error).into_response()
}
