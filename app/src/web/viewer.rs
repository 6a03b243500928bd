//! Who is looking at a page, and in which workspace and language.
//!
//! The middleware [`with_viewer`] builds a [`Viewer`] for every request. A handler extracts that,
//! or [`SignedIn`] if it needs a user. Components reach it through [`viewer`].

use std::ops::Deref;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use duan_core::accounts::sessions::{self, ClientInfo};
use duan_core::accounts::workspaces;
use duan_core::http::client_address::ClientAddress;
use duan_core::i18n::Language;
use duan_core::model::accounts::{Actor, Role, User, Workspace, WorkspaceId};
use duan_core::model::error::RefusalKind;
use duan_core::model::links::LinkId;
use duan_core::{Duan, Error, forms, message};
use jiff::tz::TimeZone;
use tower_sessions::Session;

use super::page_query::{self, NOTICE, PageQuery};
use super::{Flash, PageError, flash, routes};

/// The person who made a request, signed in or not, with what is needed to respond to them.
#[derive(Clone)]
pub struct Viewer {
    pub duan: Arc<Duan>,
    pub session: Session,
    /// Describes the client, for the record of a session that this request starts.
    pub client_info: ClientInfo,
    /// The signed-in user, if any.
    pub user: Option<User>,
    /// All workspaces that the user is a member of.
    pub workspaces: Vec<Workspace>,
    /// The one of `workspaces` that this request is about.
    pub workspace: Option<Workspace>,
    workspace_source: WorkspaceSource,
    pub language: Language,
    /// The outcome of the form that redirected to this page.
    pub flash: Option<Flash>,
    /// The request, without its body.
    pub(super) request: Arc<Parts>,
    pub(super) query: PageQuery,
    /// A new random token, for the forms of the page that this request renders.
    pub(super) form_token: String,
}

/// How the workspace of a request was determined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WorkspaceSource {
    /// The URL names no workspace, so it is the one that the user last switched to.
    Session,
    /// The URL names the workspace, or something in it, such as a link.
    Url,
    /// The URL names a workspace that the user is not in. The session's workspace is used instead,
    /// but only to render the navigation.
    Fallback,
}

/// Returns the viewer of the page that is being rendered. It panics outside of rendering.
pub fn viewer() -> Arc<Viewer> {
    leptos::prelude::expect_context()
}

impl Viewer {
    /// Returns the time zone in which to show times: the user's own, or else UTC.
    pub fn time_zone(&self) -> TimeZone {
        self.user
            .as_ref()
            .and_then(|user| user.preferences.time_zone.clone())
            .unwrap_or(TimeZone::UTC)
    }

    /// Whether the user has at least this role in the current workspace.
    pub fn has_role(&self, role: Role) -> bool {
        self.workspace
            .as_ref()
            .is_some_and(|workspace| workspace.role >= role)
    }

    /// Whether the user may change the links of the current workspace.
    pub fn may_edit(&self) -> bool {
        self.has_role(Role::Editor)
    }

    /// Whether the current workspace's new links track conversions unless they say otherwise.
    pub fn tracks_conversions(&self) -> bool {
        self.workspace
            .as_ref()
            .is_some_and(|workspace| workspace.track_conversions)
    }

    /// Returns the id of the current workspace, or `None` if nobody is signed in.
    pub fn workspace_id(&self) -> Option<WorkspaceId> {
        self.workspace.as_ref().map(|workspace| workspace.id)
    }

    /// Returns the path of the request, without the sub-path.
    pub fn path(&self) -> &str {
        self.request.uri.path()
    }

    /// Returns the route of the requested page, with those parameters that are the page's own.
    pub fn current_route(&self) -> String {
        let query = self.request.uri.query().unwrap_or_default();
        let own_parameters: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| !page_query::ALL.contains(&name.as_ref()))
            .collect();
        routes::with_query(self.path(), &own_parameters)
    }

    /// Returns a text that differs each time a page is rendered.
    pub fn rendering_id(&self) -> &str {
        &self.form_token
    }

    /// Whether the page is the result of posting a form, either directly or after a redirect.
    pub fn is_form_result(&self) -> bool {
        self.request.method == Method::POST || self.flash.is_some()
    }

    /// Whether the request itself determines the workspace, rather than the session.
    pub fn names_workspace(&self) -> bool {
        self.workspace_source != WorkspaceSource::Session
    }

    /// Refuses a request that names a workspace which the user is not in.
    pub fn check_workspace(&self) -> Result<(), Error> {
        if self.workspace_source == WorkspaceSource::Fallback {
            return Err(Error::refused(
                RefusalKind::NotFound,
                message!("workspace-left"),
            ));
        }
        Ok(())
    }

    /// Whether the user to whom the posted form was shown is still the one who is signed in.
    pub(super) fn is_form_author(&self) -> bool {
        let Some(user) = &self.user else { return false };
        self.query
            .author
            .as_ref()
            .is_none_or(|author| *author == user.id.to_string())
    }

    /// Generates the form token and, if the session has a user, loads that user with their
    /// workspaces, language and flash message.
    async fn load(&mut self, headers: &HeaderMap) -> Result<(), Error> {
        self.form_token = forms::new_token()?;
        let Some(user) = sessions::current_user(&self.duan, &self.session).await? else {
            return Ok(());
        };
        let last_used = sessions::chosen_workspace(&self.session).await?;
        self.workspaces = workspaces::list(&self.duan, user.actor()).await?;
        self.choose_workspace(last_used);
        self.language = user.preferences.language.unwrap_or(self.language);
        self.flash = flash::cookie(self.query.flash_page_id.as_deref()).read(headers);
        self.user = Some(user);
        Ok(())
    }

    /// Sets the current workspace: the one that the URL names, or else the one that the user last
    /// switched to, or else their first.
    fn choose_workspace(&mut self, last_used: Option<WorkspaceId>) {
        let requested_id = self.query.workspace.as_ref().and_then(|id| id.parse().ok());
        let requested = self.find_workspace(requested_id);
        let source = if self.query.workspace.is_none() {
            WorkspaceSource::Session
        } else if requested.is_some() {
            WorkspaceSource::Url
        } else {
            WorkspaceSource::Fallback
        };
        self.workspace = requested
            .or(self.find_workspace(last_used))
            .or(self.workspaces.first())
            .cloned();
        self.workspace_source = source;
    }

    /// Finds the workspace with this id among the user's own.
    fn find_workspace(&self, id: Option<WorkspaceId>) -> Option<&Workspace> {
        let id = id?;
        self.workspaces.iter().find(|workspace| workspace.id == id)
    }

    /// Redirects to a route. The new URL names the workspace if the request did.
    pub fn redirect_to(&self, route: &str) -> Response {
        let workspace = if self.names_workspace() {
            self.workspace_id()
        } else {
            None
        };
        let route = routes::in_workspace(route, workspace);
        Redirect::to(&self.duan.config.public_url.path(&route)).into_response()
    }

    /// Responds to a form that has succeeded: redirects to `route`, where `outcome` is shown once.
    pub fn redirect_with_flash(&self, route: &str, outcome: Flash) -> Response {
        let page_id = self.query.form_page_id();
        let cookie = flash::cookie(page_id.as_deref())
            .set_cookie_header(Some(&outcome), &self.duan.config.public_url);
        let route = routes::with_query(route, &[(NOTICE, page_id.unwrap_or_default())]);
        ([(header::SET_COOKIE, cookie)], self.redirect_to(&route)).into_response()
    }

    /// Redirects to the sign-in page, which afterwards returns to the requested page. It does not
    /// return to a post, and it leads to the list of links without being told.
    fn redirect_to_sign_in(&self, request: &Parts) -> Response {
        let requested_url = request.uri.to_string();
        if request.method == Method::GET && requested_url != routes::LINKS {
            self.redirect_to(&routes::with_query(
                routes::LOGIN,
                &[("next", requested_url)],
            ))
        } else {
            self.redirect_to(routes::LOGIN)
        }
    }
}

/// Whether [`with_viewer`] has found a signed-in user for this request.
pub(super) fn is_signed_in(request: &Request) -> bool {
    let viewer = request.extensions().get::<Viewer>();
    viewer.is_some_and(|viewer| viewer.user.is_some())
}

/// The middleware that identifies the viewer before the handler runs. If the handler returns a
/// [`PageError`], this renders it as an error page.
pub async fn with_viewer(
    State(duan): State<Arc<Duan>>,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let mut viewer = Viewer {
        duan,
        session,
        client_info: ClientInfo::from_request(&head.headers, client),
        user: None,
        workspaces: Vec::new(),
        workspace: None,
        workspace_source: WorkspaceSource::Session,
        language: Language::preferred(&head.headers),
        flash: None,
        request: Arc::new(head.clone()),
        query: PageQuery::from_uri(&head.uri),
        form_token: String::new(),
    };
    let loaded = viewer.load(&head.headers).await;
    head.extensions.insert(viewer.clone());
    let response = match loaded {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(error) => PageError::from(error).into_response(),
    };
    match response.extensions().get::<PageError>() {
        Some(failure) => viewer.render_error_page(failure).await,
        None => response,
    }
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, PageError> {
        match parts.extensions.get::<Self>() {
            Some(viewer) => Ok(viewer.clone()),
            None => Err(Error::internal("a page is routed outside with_viewer").into()),
        }
    }
}

/// Extracts a viewer who is signed in. Anyone else is redirected to the sign-in page.
pub struct SignedIn {
    viewer: Viewer,
    pub user: User,
    /// The user with their role in the current workspace, as the backend's operations take it.
    pub actor: Actor,
}

impl SignedIn {
    /// Makes this request act in another of the user's workspaces.
    pub async fn enter_workspace(&mut self, id: WorkspaceId) -> Result<(), Error> {
        if id != self.actor.workspace {
            self.actor = workspaces::enter(&self.duan, self.actor, id).await?;
            self.viewer.workspace = Some(workspaces::current(&self.duan, self.actor).await?);
            self.viewer.workspace_source = WorkspaceSource::Url;
        }
        Ok(())
    }

    /// Enters the workspace, and stores it in the session as the one for URLs that name none.
    pub async fn switch_to(&mut self, id: WorkspaceId) -> Result<(), Error> {
        self.enter_workspace(id).await?;
        sessions::choose_workspace(&self.session, id).await
    }

    /// Makes this request act in the link's workspace, if that is one of the user's.
    pub async fn enter_workspace_of_link(&mut self, link: LinkId) -> Result<(), Error> {
        if self.workspaces.len() == 1 {
            return Ok(());
        }
        let actor_at_link = workspaces::enter_for_link(&self.duan, self.actor, link).await?;
        self.enter_workspace(actor_at_link.workspace).await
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
        let viewer = Viewer::from_request_parts(parts, state)
            .await
            .map_err(IntoResponse::into_response)?;
        let (Some(user), Some(workspace)) = (&viewer.user, &viewer.workspace) else {
            return Err(viewer.redirect_to_sign_in(parts));
        };
        let path = parts.uri.path();
        let must_set_up_two_factor =
            viewer.duan.site().policy.require_two_factor && !user.has_two_factor;
        if must_set_up_two_factor && path != routes::TWO_FACTOR {
            return Err(viewer.redirect_to(routes::TWO_FACTOR));
        }
        if !routes::needs_no_workspace(path) {
            viewer
                .check_workspace()
                .map_err(|error| PageError::from(error).into_response())?;
        }
        let actor = Actor {
            workspace: workspace.id,
            role: workspace.role,
            ..user.actor()
        };
        let user = user.clone();
        Ok(Self {
            viewer,
            user,
            actor,
        })
    }
}
