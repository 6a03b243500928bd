//! The calls on users.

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
use crate::api::v1::extract::{JsonBody, Parameters};
use crate::api::v1::workspaces::InvitationJson;
use crate::model::accounts::{Admin, InvitationId, Listing, User, UserId, WorkspaceId};
use crate::model::paging::{PageParameters, Paged};
use crate::{Duan, Error, Result, message};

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
#[utoipa::path(get, path = "/users", params(TextSearch), responses(
    (status = 200, description = "A page of users", body = inline(Paged<UserJson>)),
))]
pub(super) async fn list_users(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    Parameters(search): Parameters<TextSearch>,
) -> Result<Json<Paged<UserJson>>> {
    Ok(Json(
        users::page(&duan, admin, &search.q, &search.cursor)
            .await?
            .map(Into::into),
    ))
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
#[utoipa::path(post, path = "/users", request_body = NewUser, responses(
    (status = 201, description = "Their link", body = Ticket),
))]
pub(super) async fn invite_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(request): JsonBody<NewUser>,
) -> Result<(StatusCode, Json<Ticket>)> {
    let ticket = invitations::invite_user(
        &duan,
        admin,
        &request.email,
        request.role == Some(UserRole::Admin),
    );
    Ok((StatusCode::CREATED, Json(ticket.await?)))
}

/// Read a user
#[utoipa::path(get, path = "/users/{user}", params(("user" = String, Path)), responses(
    (status = 200, description = "The user", body = UserJson),
))]
pub(super) async fn get_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<Json<UserJson>> {
    Ok(Json(users::find(&duan, admin, id).await?.into()))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct UserEdit {
    role: Option<UserRole>,
    /// Suspending ends their logins and deletes their keys. Their links go on working.
    suspended: Option<bool>,
}

/// Change a user's role, or suspend them
#[utoipa::path(patch, path = "/users/{user}", params(("user" = String, Path)),
    request_body = UserEdit, responses(
    (status = 200, description = "The user", body = UserJson),
))]
pub(super) async fn change_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    JsonBody(edit): JsonBody<UserEdit>,
) -> Result<Json<UserJson>> {
    Ok(Json(
        users::change(&duan, admin, id, edit.role, edit.suspended)
            .await?
            .into(),
    ))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Deletion {
    /// `delete` deletes their personal links too. Without it, they must have none.
    links: Option<String>,
}

/// Delete a user
///
/// Links in teams stay. You become the owner of a team that has no other.
#[utoipa::path(delete, path = "/users/{user}", params(("user" = String, Path), Deletion), responses(
    (status = 204, description = "Deleted"),
))]
pub(super) async fn delete_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    Parameters(deletion): Parameters<Deletion>,
) -> Result<StatusCode> {
    if deletion.links.as_ref().is_some_and(|fate| fate != "delete") {
        return Err(Error::invalid(
            "links",
            message!("not-a-choice", choices = "delete"),
        ));
    }
    users::delete(&duan, admin, id, deletion.links.is_some())
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Make a link that sets a new password
#[utoipa::path(post, path = "/users/{user}/password-reset", params(("user" = String, Path)), responses(
    (status = 201, description = "Their link", body = Ticket),
))]
pub(super) async fn reset_password(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<(StatusCode, Json<Ticket>)> {
    Ok((
        StatusCode::CREATED,
        Json(password_resets::issue(&duan, admin, id).await?),
    ))
}

/// Turn off a user's two-factor sign-in
#[utoipa::path(delete, path = "/users/{user}/two-factor", params(("user" = String, Path)), responses(
    (status = 204, description = "It is off"),
))]
pub(super) async fn turn_off_two_factor(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
) -> Result<StatusCode> {
    users::turn_off_two_factor(&duan, admin, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Heir {
    /// Another user's email address.
    to: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct LinkCount {
    pub links: usize,
}

/// Hand a user's links to another
///
/// These are their personal links, with the statistics, and the teams that have no other owner.
#[utoipa::path(post, path = "/users/{user}/hand-over", params(("user" = String, Path)),
    request_body = Heir, responses(
    (status = 200, description = "How many links moved", body = LinkCount),
))]
pub(super) async fn hand_over(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    JsonBody(heir): JsonBody<Heir>,
) -> Result<Json<LinkCount>> {
    Ok(Json(LinkCount {
        links: users::hand_over(&duan, admin, id, &heir.to).await?,
    }))
}

/// Open invitations to an account
#[utoipa::path(get, path = "/invitations", params(PageParameters), responses(
    (status = 200, description = "The invitations", body = inline(Paged<InvitationJson>)),
))]
pub(super) async fn list_user_invitations(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    Parameters(page): Parameters<PageParameters>,
) -> Result<Json<Paged<InvitationJson>>> {
    Ok(Json(
        invitations::list(&duan, Inviter::Admin(admin), page.parse()?)
            .await?
            .map(Into::into),
    ))
}

/// Revoke an invitation to an account
#[utoipa::path(delete, path = "/invitations/{invitation}", params(("invitation" = String, Path)), responses(
    (status = 204, description = "Revoked"),
))]
pub(super) async fn revoke_user_invitation(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: InvitationId,
) -> Result<StatusCode> {
    invitations::revoke(&duan, Inviter::Admin(admin), id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// All workspaces
#[utoipa::path(get, path = "/workspaces", params(PageParameters), responses(
    (status = 200, description = "Shared ones first", body = inline(Paged<Listing>)),
))]
pub(super) async fn list_all_workspaces(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    Parameters(page): Parameters<PageParameters>,
) -> Result<Json<Paged<Listing>>> {
    workspaces::search(&duan, admin, "", page.parse()?)
        .await
        .map(Json)
}
