//! The API endpoints with which admins manage users and their invitations, and list all workspaces.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::TextSearch;
use crate::accounts::invitations::{self, Inviter};
use crate::accounts::{Ticket, password_resets, workspaces};
use crate::admin::users::{self, UserRole};
use crate::api::v1::extract::{JsonBody, StrictQuery};
use crate::api::v1::workspaces::InvitationJson;
use crate::model::accounts::{Admin, InvitationId, User, UserId, WorkspaceId, WorkspaceListing};
use crate::model::paging::{PageParameters, Paged};
use crate::{Duan, Error, Result};

#[derive(Serialize, ToSchema)]
#[schema(as = User)]
pub(in crate::api) struct UserJson {
    id: UserId,
    email: String,
    role: UserRole,
    suspended: bool,
    has_two_factor: bool,
    /// Their personal one.
    workspace: WorkspaceId,
    /// How many they have made that still exist.
    links: i64,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(required, format = DateTime)]
    signed_in_at: Option<String>,
}

impl From<User> for UserJson {
    fn from(user: User) -> Self {
        Self {
            id: user.id,
            email: user.email,
            role: UserRole::of(user.is_admin),
            suspended: user.is_suspended,
            has_two_factor: user.has_two_factor,
            workspace: user.personal_workspace,
            links: user.link_count,
            created_at: user.created_at.to_string(),
            signed_in_at: user.signed_in_at.map(|time| time.to_string()),
        }
    }
}

/// List and search users
#[utoipa::path(
    get,
    path = "/users",
    params(TextSearch),
    responses((status = 200, description = "A page of users", body = inline(Paged<UserJson>))),
)]
pub(super) async fn list_users(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(search): StrictQuery<TextSearch>,
) -> Result<Json<Paged<UserJson>>> {
    let page = users::page(&duan, admin, &search.q, &search.cursor).await?;
    Ok(Json(page.map(UserJson::from)))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewUser {
    email: String,
    /// `user` unless given.
    role: Option<UserRole>,
}

/// Invite a user
///
/// The account exists once they have opened the link and chosen a password.
#[utoipa::path(
    post,
    path = "/users",
    request_body = NewUser,
    responses((status = 201, description = "Their link", body = Ticket)),
)]
pub(super) async fn invite_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(request): JsonBody<NewUser>,
) -> Result<(StatusCode, Json<Ticket>)> {
    let makes_admin = request.role == Some(UserRole::Admin);
    let ticket = invitations::invite_user(&duan, admin, &request.email, makes_admin).await?;
    Ok((StatusCode::CREATED, Json(ticket)))
}

/// Read a user
#[utoipa::path(
    get,
    path = "/users/{user}",
    params(("user" = String, Path)),
    responses((status = 200, description = "The user", body = UserJson)),
)]
pub(super) async fn get_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<Json<UserJson>> {
    let user = users::find(&duan, admin, id).await?;
    Ok(Json(UserJson::from(user)))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct UserEdit {
    role: Option<UserRole>,
    /// Suspending ends their logins and deletes their keys. Their links go on working.
    suspended: Option<bool>,
}

/// Change a user's role, or suspend them
#[utoipa::path(
    patch,
    path = "/users/{user}",
    params(("user" = String, Path)),
    request_body = UserEdit,
    responses((status = 200, description = "The user", body = UserJson)),
)]
pub(super) async fn change_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    JsonBody(edit): JsonBody<UserEdit>,
) -> Result<Json<UserJson>> {
    let user = users::change(&duan, admin, id, edit.role, edit.suspended).await?;
    Ok(Json(UserJson::from(user)))
}

// The query parameters of a request that deletes a user.
#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Deletion {
    /// `delete` deletes their personal links too. Without it, they must have none.
    links: Option<String>,
}

/// Delete a user
///
/// Links in teams stay. You become the owner of a team that has no other.
#[utoipa::path(
    delete,
    path = "/users/{user}",
    params(("user" = String, Path), Deletion),
    responses((status = 204, description = "Deleted")),
)]
pub(super) async fn delete_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    StrictQuery(deletion): StrictQuery<Deletion>,
) -> Result<StatusCode> {
    let delete_links = match deletion.links.as_deref() {
        None => false,
        Some("delete") => true,
        Some(_) => {
            return Err(Error::not_a_choice("links", "delete"));
        }
    };
    users::delete(&duan, admin, id, delete_links).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a link that sets a new password
#[utoipa::path(
    post,
    path = "/users/{user}/password-reset",
    params(("user" = String, Path)),
    responses((status = 201, description = "Their link", body = Ticket)),
)]
pub(super) async fn reset_password(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<(StatusCode, Json<Ticket>)> {
    let ticket = password_resets::issue(&duan, admin, id).await?;
    Ok((StatusCode::CREATED, Json(ticket)))
}

/// Turn off a user's two-factor sign-in
#[utoipa::path(
    delete,
    path = "/users/{user}/two-factor",
    params(("user" = String, Path)),
    responses((status = 204, description = "It is off")),
)]
pub(super) async fn turn_off_two_factor(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<StatusCode> {
    users::turn_off_two_factor(&duan, admin, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

// The body of a request that hands a user's links over. It names the new owner.
#[derive(Deserialize, ToSchema)]
pub(super) struct Heir {
    /// Another user's email address.
    to: String,
}

// The number of links that a request affected.
#[derive(Serialize, ToSchema)]
pub(super) struct LinkCount {
    pub links: usize,
}

/// Hand a user's links to another
///
/// These are their personal links, with the statistics, and the teams that have no other owner.
#[utoipa::path(
    post,
    path = "/users/{user}/hand-over",
    params(("user" = String, Path)),
    request_body = Heir,
    responses((status = 200, description = "How many links moved", body = LinkCount)),
)]
pub(super) async fn hand_over(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    JsonBody(new_owner): JsonBody<Heir>,
) -> Result<Json<LinkCount>> {
    let moved = users::hand_over(&duan, admin, id, &new_owner.to).await?;
    Ok(Json(LinkCount { links: moved }))
}

/// Open invitations to an account
#[utoipa::path(
    get,
    path = "/invitations",
    params(PageParameters),
    responses(
        (status = 200, description = "The invitations", body = inline(Paged<InvitationJson>)),
    ),
)]
pub(super) async fn list_user_invitations(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(page): StrictQuery<PageParameters>,
) -> Result<Json<Paged<InvitationJson>>> {
    let invitations = invitations::list(&duan, Inviter::Admin(admin), page.parse()?).await?;
    Ok(Json(invitations.map(InvitationJson::from)))
}

/// Revoke an invitation to an account
#[utoipa::path(
    delete,
    path = "/invitations/{invitation}",
    params(("invitation" = String, Path)),
    responses((status = 204, description = "Revoked")),
)]
pub(super) async fn revoke_user_invitation(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: InvitationId,
) -> Result<StatusCode> {
    invitations::revoke(&duan, Inviter::Admin(admin), id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// All workspaces
#[utoipa::path(
    get,
    path = "/workspaces",
    params(PageParameters),
    responses((status = 200, description = "Shared ones first", body = inline(Paged<WorkspaceListing>))),
)]
pub(super) async fn list_all_workspaces(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(page): StrictQuery<PageParameters>,
) -> Result<Json<Paged<WorkspaceListing>>> {
    let search_text = "";
    let workspaces = workspaces::search(&duan, admin, search_text, page.parse()?).await?;
    Ok(Json(workspaces))
}
