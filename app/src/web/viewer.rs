//! Who is looking at a page.

use std::ops::Deref;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use duan_core::accounts::logins::{self, Whence};
use duan_core::accounts::workspaces::{self, Workspace};
use duan_core::accounts::{Actor, Role, User, WorkspaceId};
use duan_core::client_address::ClientAddress;
use duan_core::links::LinkId;
use duan_core::text::Language;
use duan_core::{Duan, Error};
use jiff::tz::TimeZone;
use tower_sessions::Session;

use super::{Failure, Flash, routes};

#[derive(Clone)]
pub struct Viewer {
    pub duan: Arc<Duan>,
    pub session: Session,
    pub whence: Whence,
    pub user: Option<User>,
    /// Those that the user is in.
    pub workspaces: Vec<Workspace>,
    /// The one of them that pages show.
    pub workspace: Option<Workspace>,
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

    pub fn has_role(&self, role: Role) -> bool {
        self.workspace.as_ref().is_some_and(|workspace| workspace.role >= role)
    }

    pub fn may_edit(&self) -> bool {
        self.has_role(Role::Editor)
    }

    async fn recognise(&mut self, headers: &HeaderMap) -> Result<(), Error> {
        let Some(user) = logins::current_user(&self.duan, &self.session).await? else { return Ok(()) };
        let chosen = logins::chosen_workspace(&self.session).await?;
        self.workspaces = workspaces::list(&self.duan, user.actor()).await?;
        self.workspace =
            self.workspaces.iter().find(|own| Some(own.id) == chosen).or(self.workspaces.first()).cloned();
        self.language = user.preferences.language.unwrap_or(self.language);
        (self.flash, self.user) = (super::flash::JAR.read(headers), Some(user));
        Ok(())
    }

    pub fn go_to(&self, route: &str) -> Response {
        Redirect::to(&self.duan.config.public_url.path(route)).into_response()
    }

    /// Answers a form that worked: on to `route`, where `flash` is shown once.
    pub fn done(&self, route: &str, flash: Flash) -> Response {
        let cookie = super::flash::JAR.fill(Some(&flash), &self.duan.config.public_url);
        ([(header::SET_COOKIE, cookie)], self.go_to(route)).into_response()
    }
}

/// Finds the viewer before a handler runs, and shows them any failure after it.
pub async fn with_viewer(
    State(duan): State<Arc<Duan>>,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    mut request: Request,
    next: Next,
) -> Response {
    let (whence, language) = (Whence::of(request.headers(), client), Language::preferred(request.headers()));
    let mut viewer = Viewer {
        duan,
        session,
        whence,
        user: None,
        workspaces: Vec::new(),
        workspace: None,
        language,
        flash: None,
    };
    let recognised = viewer.recognise(request.headers()).await;
    request.extensions_mut().insert(viewer.clone());
    let response = match recognised {
        Ok(()) => next.run(request).await,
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

impl SignedIn {
    /// From now on, pages show this workspace.
    pub async fn switch_to(&mut self, id: WorkspaceId) -> Result<(), Error> {
        if id != self.actor.workspace {
            self.actor = workspaces::enter(&self.duan, self.actor, id).await?;
            self.viewer.workspace = self.workspaces.iter().find(|own| own.id == id).cloned();
            logins::choose_workspace(&self.session, id).await?;
        }
        Ok(())
    }

    /// Switches to the link's workspace, if that is one of the user's: another tab may have left it.
    pub async fn follow(&mut self, link: LinkId) -> Result<(), Error> {
        if self.workspaces.len() == 1 {
            return Ok(());
        }
        self.switch_to(workspaces::at_link(&self.duan, self.actor, link).await?.workspace).await
    }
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
        if let Some((user, workspace)) = viewer.user.clone().zip(viewer.workspace.clone()) {
            let must_pair = viewer.duan.site().policy.require_two_factor && !user.has_two_factor;
            if must_pair && parts.uri.path() != routes::TWO_FACTOR {
                return Err(viewer.go_to(routes::TWO_FACTOR));
            }
            return Ok(Self {
                actor: Actor { workspace: workspace.id, role: workspace.role, ..user.actor() },
                user,
                viewer,
            });
        }
        let wanted = parts.uri.to_string();
        let is_worth_returning_to = parts.method == Method::GET && wanted != routes::LINKS;
        let next = Vec::from_iter(is_worth_returning_to.then_some(("next", wanted)));
        Err(viewer.go_to(&routes::with_query(routes::LOGIN, &next)))
    }
}
