//! The API endpoints that manage workspaces, their members and their invitations.
//!
//! No handler reads the `{workspace}` in its path: the [`Actor`] extractor does, and gives an actor
//! who is in that workspace.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Items;
use super::extract::{JsonBody, StrictQuery};
use crate::accounts::invitations::{self, Inviter};
use crate::accounts::yourls;
use crate::accounts::{Ticket, members, workspaces};
use crate::admin::users::UserRole;
use crate::api::deserialize::deserialize_present;
use crate::links::{defaults, health};
use crate::model::accounts::{Actor, Invitation, InvitationId, Member, Role, UserId, Workspace};
use crate::model::paging::{PageParameters, Paged};
use crate::model::qr_style::QrStyle;
use crate::{Duan, Result};

/// Lists the endpoints of this module.
pub(super) fn endpoints() -> OpenApiRouter<Arc<Duan>> {
    OpenApiRouter::new()
        .routes(routes!(list_open_domains))
        .routes(routes!(list_workspaces, create_workspace))
        .routes(routes!(get_workspace, change_workspace, delete_workspace))
        .routes(routes!(list_members))
        .routes(routes!(change_member, remove_member))
        .routes(routes!(list_invitations, invite_member))
        .routes(routes!(revoke_invitation))
}

// A domain on which the actor's workspace may create links.
#[derive(Serialize, ToSchema)]
pub(super) struct OpenDomain {
    host: String,
    is_default: bool,
}

/// The domains on which you can make links
#[utoipa::path(
    get,
    path = "/domains",
    responses((status = 200, description = "The domains", body = inline(Items<OpenDomain>))),
)]
pub(super) async fn list_open_domains(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
) -> Result<Json<Items<OpenDomain>>> {
    let items = duan
        .site()
        .domains_open_to(actor.workspace)
        .map(|domain| OpenDomain {
            host: domain.host.clone(),
            is_default: domain.is_default,
        })
        .collect();
    Ok(Json(Items { items }))
}

/// Your workspaces
#[utoipa::path(
    get,
    path = "/workspaces",
    responses(
        (status = 200, description = "Those that the key reaches", body = inline(Items<Workspace>)),
    ),
)]
pub(super) async fn list_workspaces(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
) -> Result<Json<Items<Workspace>>> {
    let items = workspaces::list(&duan, actor).await?;
    Ok(Json(Items { items }))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct WorkspaceName {
    /// Up to 100 characters.
    name: String,
}

/// Create a workspace
#[utoipa::path(
    post,
    path = "/workspaces",
    request_body = WorkspaceName,
    responses((status = 201, description = "It has you as its owner", body = Workspace)),
)]
pub(super) async fn create_workspace(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(request): JsonBody<WorkspaceName>,
) -> Result<(StatusCode, Json<Workspace>)> {
    let workspace = workspaces::create(&duan, actor, &request.name).await?;
    Ok((StatusCode::CREATED, Json(workspace)))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct WorkspaceEdit {
    name: Option<String>,
    // Whether Duan regularly checks that the destinations of the workspace's links still work.
    check_links: Option<bool>,
    /// The host of new links that name none. `null` for that of the public URL.
    #[serde(default, deserialize_with = "deserialize_present")]
    #[schema(value_type = Option<String>)]
    default_domain: Option<Option<String>>,
    /// Of the links that have no style of their own. A field that is left out gets its default.
    qr_style: Option<QrStyle>,
    /// Whether new links track conversions unless they say otherwise.
    track_conversions: Option<bool>,
    /// Whether the YOURLS API refuses a URL that has a link already.
    yourls_unique_urls: Option<bool>,
}

/// Read a workspace
#[utoipa::path(
    get,
    path = "/workspaces/{workspace}",
    params(("workspace" = String, Path)),
    responses((status = 200, description = "The workspace", body = Workspace)),
)]
pub(super) async fn get_workspace(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
) -> Result<Json<Workspace>> {
    workspaces::current(&duan, actor).await.map(Json)
}

/// Change a workspace
#[utoipa::path(
    patch,
    path = "/workspaces/{workspace}",
    params(("workspace" = String, Path)),
    request_body = WorkspaceEdit,
    responses((status = 200, description = "The workspace", body = Workspace)),
)]
pub(super) async fn change_workspace(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(edit): JsonBody<WorkspaceEdit>,
) -> Result<Json<Workspace>> {
    actor.check_owner()?;
    if let Some(name) = edit.name {
        workspaces::rename(&duan, actor, &name).await?;
    }
    if let Some(enabled) = edit.check_links {
        health::set_checking(&duan, actor, enabled).await?;
    }
    if let Some(host) = edit.default_domain {
        defaults::set_domain(&duan, actor, host.as_deref()).await?;
    }
    if let Some(is_on) = edit.track_conversions {
        defaults::set_tracking(&duan, actor, is_on).await?;
    }
    if let Some(is_on) = edit.yourls_unique_urls {
        yourls::set_unique_urls(&duan, actor, is_on).await?;
    }
    if let Some(style) = edit.qr_style {
        let style = style.validate(&duan.config.public_url)?;
        defaults::set_qr_style(&duan, actor, &style).await?;
    }
    workspaces::current(&duan, actor).await.map(Json)
}

/// Delete a workspace
///
/// It must have no links.
#[utoipa::path(
    delete,
    path = "/workspaces/{workspace}",
    params(("workspace" = String, Path)),
    responses((status = 204, description = "Deleted")),
)]
pub(super) async fn delete_workspace(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
) -> Result<StatusCode> {
    workspaces::delete(&duan, actor).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A workspace's members
#[utoipa::path(
    get,
    path = "/workspaces/{workspace}/members",
    params(("workspace" = String, Path), PageParameters),
    responses(
        (status = 200, description = "The members, by address", body = inline(Paged<Member>)),
    ),
)]
pub(super) async fn list_members(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(page): StrictQuery<PageParameters>,
) -> Result<Json<Paged<Member>>> {
    members::list(&duan, actor, page.parse()?).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub(super) struct MemberEdit {
    role: Role,
}

/// Change a member's role
#[utoipa::path(
    patch,
    path = "/workspaces/{workspace}/members/{user}",
    params(("workspace" = String, Path), ("user" = String, Path)),
    request_body = MemberEdit,
    responses((status = 200, description = "The member", body = Member)),
)]
pub(super) async fn change_member(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    user: UserId,
    JsonBody(edit): JsonBody<MemberEdit>,
) -> Result<Json<Member>> {
    members::set_role(&duan, actor, user, edit.role)
        .await
        .map(Json)
}

/// Remove a member, or leave
///
/// The links stay. The last owner cannot go.
#[utoipa::path(
    delete,
    path = "/workspaces/{workspace}/members/{user}",
    params(("workspace" = String, Path), ("user" = String, Path)),
    responses((status = 204, description = "Removed")),
)]
pub(super) async fn remove_member(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    user: UserId,
) -> Result<StatusCode> {
    members::remove(&duan, actor, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

// An open invitation, either into a workspace or to a new account.
#[derive(Serialize, ToSchema)]
#[schema(as = Invitation)]
pub(super) struct InvitationJson {
    id: InvitationId,
    email: String,
    /// In the workspace, or for an invitation to an account, `user` or `admin`.
    role: &'static str,
    #[schema(format = DateTime)]
    expires_at: String,
}

impl From<Invitation> for InvitationJson {
    fn from(invitation: Invitation) -> Self {
        let terms = invitation.terms;
        let role = match terms.membership {
            Some(membership) => membership.role.name(),
            None => UserRole::of(terms.makes_admin).name(),
        };
        Self {
            id: invitation.id,
            email: terms.email,
            role,
            expires_at: invitation.expires_at.to_string(),
        }
    }
}

/// A workspace's open invitations
#[utoipa::path(
    get,
    path = "/workspaces/{workspace}/invitations",
    params(("workspace" = String, Path), PageParameters),
    responses(
        (status = 200, description = "The invitations", body = inline(Paged<InvitationJson>)),
    ),
)]
pub(super) async fn list_invitations(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(page): StrictQuery<PageParameters>,
) -> Result<Json<Paged<InvitationJson>>> {
    let invitations = invitations::list(&duan, Inviter::Owner(actor), page.parse()?).await?;
    Ok(Json(invitations.map(InvitationJson::from)))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewMember {
    email: String,
    /// `editor` unless given.
    role: Option<Role>,
}

/// Invite someone into a workspace
#[utoipa::path(
    post,
    path = "/workspaces/{workspace}/invitations",
    params(("workspace" = String, Path)),
    request_body = NewMember,
    responses((status = 201, description = "Their link", body = Ticket)),
)]
pub(super) async fn invite_member(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(request): JsonBody<NewMember>,
) -> Result<(StatusCode, Json<Ticket>)> {
    let role = request.role.unwrap_or(Role::Editor);
    let ticket = invitations::invite_member(&duan, actor, &request.email, role).await?;
    Ok((StatusCode::CREATED, Json(ticket)))
}

/// Revoke an invitation into a workspace
#[utoipa::path(
    delete,
    path = "/workspaces/{workspace}/invitations/{invitation}",
    params(("workspace" = String, Path), ("invitation" = String, Path)),
    responses((status = 204, description = "Revoked")),
)]
pub(super) async fn revoke_invitation(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: InvitationId,
) -> Result<StatusCode> {
    invitations::revoke(&duan, Inviter::Owner(actor), id).await?;
    Ok(StatusCode::NO_CONTENT)
}
