//! Who is looking at a page.

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use duan_core::accounts::{Actor, User, logins};
use duan_core::text::Language;
use duan_core::{Duan, Error};
use jiff::tz::TimeZone;
use tower_sessions::Session;

use super::{Failure, Flash, routes};

#[derive(Clone)]
pub struct Viewer {
    pub duan: Arc<Duan>,
    pub user: Option<User>,
    pub language: Language,
    /// What the form that led here had to say.
    pub flash: Option<Flash>,
}

/// The viewer of the page that is being rendered.
pub fn viewer() -> Arc<Viewer> {
    leptos::prelude::expect_context()
}

impl Viewer {
    pub fn zone(&self) -> TimeZone {
        self.user.as_ref().and_then(|user| user.preferences.time_zone.clone()).unwrap_or(TimeZone::UTC)
    }

    pub fn go_to(&self, route: &str) -> Response {
        Redirect::to(&self.duan.config.public_url.path(route)).into_response()
    }

    /// Answers a form that worked: on to `route`, where `flash` is shown once.
    pub fn done(&self, route: &str, flash: Flash) -> Response {
        let cookie = Flash::cookie(Some(&flash), &self.duan.config.public_url);
        ([(header::SET_COOKIE, cookie)], self.go_to(route)).into_response()
    }
}

/// Finds the viewer before a handler runs, and shows them any failure after it.
pub async fn with_viewer(
    State(duan): State<Arc<Duan>>,
    session: Session,
    mut request: Request,
    next: Next,
) -> Response {
    let user = logins::current_user(&duan, &session).await;
    let known_user = user.as_ref().ok().cloned().flatten();
    let chosen_language = known_user.as_ref().and_then(|user| user.preferences.language);
    let viewer = Viewer {
        duan,
        language: chosen_language.unwrap_or_else(|| Language::preferred(request.headers())),
        flash: known_user.as_ref().and_then(|_| Flash::read(request.headers())),
        user: known_user,
    };
    request.extensions_mut().insert(viewer.clone());
    let response = match user {
        Ok(_) => next.run(request).await,
        Err(error) => Failure::from(error).into_response(),
    };
    match response.extensions().get::<Failure>() {
        Some(failure) => viewer.explain(failure).await,
        None => response,
    }
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(parts
            .extensions
            .get()
            .cloned()
            .ok_or_else(|| Error::internal("a page is routed outside with_viewer"))?)
    }
}

/// A viewer who is signed in. Anyone else is sent to sign in first.
pub struct SignedIn {
    viewer: Viewer,
    pub user: User,
    pub actor: Actor,
}

impl Deref for SignedIn {
    type Target = Viewer;

    fn deref(&self) -> &Viewer {
        &self.viewer
    }
}

impl<S: Sync> FromRequestParts<S> for SignedIn {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let viewer = Viewer::from_request_parts(parts, state).await.map_err(IntoResponse::into_response)?;
        if let Some(user) = viewer.user.clone() {
            return Ok(Self { actor: user.actor(), user, viewer });
        }
        let wanted = parts.uri.to_string();
        let is_worth_returning_to = parts.method == Method::GET && wanted != routes::LINKS;
        let next = Vec::from_iter(is_worth_returning_to.then_some(("next", wanted)));
        Err(viewer.go_to(&routes::with_query(routes::LOGIN, &next)))
    }
}
