//! The page that an invitation's link opens, where the invitation is accepted.

use axum::response::Response;
use duan_core::Error;
use duan_core::accounts::{invitations, sessions, users};
use duan_core::model::accounts::Invitation;
use duan_islands::TimeZoneField;
use leptos::prelude::*;

use super::oidc::ProviderButton;
use super::{NewPasswordForm, TokenQuery, sign_in_user};
use crate::components::{AuthLayout, FieldMessage, FormAlert, Hidden, NewPassword, PostForm};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Form, PageResult, Query, Viewer, viewer};

/// Shows the form that accepts the invitation, or the reason why this visitor cannot.
///
/// Opening the page changes nothing, because mail scanners open the links in messages.
pub async fn show(viewer: Viewer, Query(query): Query<TokenQuery>) -> PageResult {
    let token = query.token;
    let invitation = invitations::by_token(&viewer.duan, &token).await?;
    let eligibility = match &viewer.user {
        Some(user) => invitation.check_is_for(user),
        None => {
            let email = &invitation.terms.email;
            let existing_user = users::by_email(&viewer.duan, email).await?;
            if existing_user.is_some() {
                return Ok(redirect_to_sign_in(&viewer, &token, email));
            }
            invitation.check_allows_sign_up(&viewer.duan.site().policy)
        }
    };
    match eligibility {
        Ok(()) => render_page(&viewer, invitation, token, None).await,
        Err(error) => {
            viewer
                .show_form(Some(error.without_field()), RefusedPage)
                .await
        }
    }
}

/// Sends someone who already has an account to sign in, and from there back to the invitation.
fn redirect_to_sign_in(viewer: &Viewer, token: &str, email: &str) -> Response {
    let join_route = routes::with_query(routes::JOIN, &[("token", token)]);
    let parameters = [("next", join_route.as_str()), ("email", email)];
    viewer.redirect_to(&routes::with_query(routes::LOGIN, &parameters))
}

/// Accepts the invitation that the form's `token` names.
pub async fn submit(viewer: Viewer, Form(form): Form<NewPasswordForm>) -> PageResult {
    let invitation = invitations::by_token(&viewer.duan, &form.token).await?;
    match accept_invitation(&viewer, &invitation, &form).await {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, invitation, form.token, Some(error)).await,
    }
}

/// Accepts the invitation for the signed-in user, or else creates an account and signs it in.
/// If the invitation is to a workspace, the session switches to that workspace.
async fn accept_invitation(
    viewer: &Viewer,
    invitation: &Invitation,
    form: &NewPasswordForm,
) -> Result<Response, Error> {
    let duan = &viewer.duan;
    let response = match &viewer.user {
        Some(user) => {
            invitations::accept(duan, user, invitation).await?;
            viewer.redirect_to(routes::LINKS)
        }
        None => {
            let user = invitations::open_account(duan, invitation, &form.password).await?;
            sign_in_user(viewer, user, "password", &form.step).await?
        }
    };
    if let Some(workspace) = invitation.terms.workspace() {
        sessions::choose_workspace(&viewer.session, workspace).await?;
    }
    Ok(response)
}

async fn render_page(
    viewer: &Viewer,
    invitation: Invitation,
    token: String,
    error: Option<Error>,
) -> PageResult {
    let page = move || view! { <JoinPage invitation token /> };
    viewer.show_form(error, page).await
}

#[component]
fn JoinPage(invitation: Invitation, token: String) -> impl IntoView {
    let is_new_user = viewer().user.is_none();
    let intro = describe_invitation(&invitation, is_new_user);
    let email = invitation.terms.email;
    let account_fields =
        is_new_user.then(|| view! { <NewPassword label=t!("password") /><TimeZoneField /> });
    let provider_button = is_new_user.then(|| view! { <ProviderButton next=routes::WORKSPACES /> });
    let submit_label = if is_new_user {
        t!("setup-submit")
    } else {
        t!("join")
    };
    view! {
        <AuthLayout title=t!("setup-title")>
            <p class="muted">{intro}</p>
            <PostForm route=routes::JOIN class="stack">
                <FormAlert />
                <FieldMessage name="email" hint=None />
                // Password managers save the new password under this user name.
                <input hidden name="username" autocomplete="username" value=email />
                {account_fields}
                <Hidden name="token" value=token />
                <button class="primary">{submit_label}</button>
            </PostForm>
            {provider_button}
        </AuthLayout>
    }
}

/// Says why the invitation cannot be accepted, without a form that would only be refused. The
/// OpenID provider may still give the invitee an account.
#[component]
fn RefusedPage() -> impl IntoView {
    let is_new_user = viewer().user.is_none();
    let provider_button = is_new_user.then(|| view! { <ProviderButton next=routes::WORKSPACES /> });
    view! {
        <AuthLayout title=t!("setup-title")>
            <FormAlert />
            {provider_button}
        </AuthLayout>
    }
}

/// Says what the invitation offers: a role in a workspace, an account, or the admin role.
fn describe_invitation(invitation: &Invitation, is_new_user: bool) -> String {
    let email = invitation.terms.email.as_str();
    if let Some(team) = invitation.workspace_name.as_deref()
        && let Some(membership) = invitation.terms.membership
    {
        let role = text::role(membership.role);
        t!("join-team", email = email, team = team, role = role)
    } else if is_new_user {
        t!("join-site", email = email)
    } else {
        t!("join-as-admin", email = email)
    }
}
