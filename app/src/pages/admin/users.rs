//! The admin's list of users, with the form that invites new ones.

use duan_core::Error;
use duan_core::accounts::invitations::{self, Inviter};
use duan_core::admin::users::{self, UserRole};
use duan_core::model::accounts::User;
use duan_core::model::paging::PageRequest;
use leptos::prelude::*;
use serde::Deserialize;

use super::{AsAdmin, Results, SearchForm};
use crate::components::{ActionForm, Field, Select, choices};
use crate::pages::workspaces::{InvitationForm, render_invitation_list};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, Query};

/// The query parameters of the page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UsersQuery {
    q: String,
    /// The cursor of the users.
    cursor: String,
    /// The cursor of the invitations.
    invited: String,
}

/// What the forms on the page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum UsersAction {
    Invite(InvitationForm),
    /// `subject` is the id of the invitation to revoke.
    Revoke {
        #[serde(default)]
        subject: String,
    },
}

/// Lists the open invitations, and the users whose email address matches the search.
pub async fn show(admin: AsAdmin, Query(query): Query<UsersQuery>) -> PageResult {
    render_page(&admin, query, InvitationForm::default(), None).await
}

/// Invites a user or revokes an invitation, as the form's `intent` says.
pub async fn submit(admin: AsAdmin, form: Fields) -> PageResult {
    match apply_form(&admin, &form).await {
        Ok(flash) => Ok(admin.viewer.redirect_with_flash(routes::ADMIN_USERS, flash)),
        Err(error) => {
            let typed = form.parse().unwrap_or_default();
            render_page(&admin, UsersQuery::default(), typed, Some(error)).await
        }
    }
}

/// Carries out the form's `intent`, and returns the flash message that reports success.
async fn apply_form(admin: &AsAdmin, form: &Fields) -> Result<Flash, Error> {
    let duan = admin.duan();
    match form.parse()? {
        UsersAction::Invite(InvitationForm { email, role }) => {
            let role: UserRole = role.parse()?;
            let makes_admin = role == UserRole::Admin;
            let ticket = invitations::invite_user(duan, admin.proof, &email, makes_admin).await?;
            Ok(Flash::Ticket(ticket))
        }
        UsersAction::Revoke { subject } => {
            let invitation_id = subject.parse()?;
            invitations::revoke(duan, Inviter::Admin(admin.proof), invitation_id).await?;
            Ok(Flash::Done)
        }
    }
}

/// Renders the page. `form` is what the admin typed into a rejected invitation.
async fn render_page(
    admin: &AsAdmin,
    query: UsersQuery,
    form: InvitationForm,
    error: Option<Error>,
) -> PageResult {
    let duan = admin.duan();
    let search_text = query.q;
    let users = users::page(duan, admin.proof, &search_text, &query.cursor).await?;
    let page_request = PageRequest::from_cursor(&query.invited)?;
    let invitations = invitations::list(duan, Inviter::Admin(admin.proof), page_request).await?;
    let route = routes::with_query(routes::ADMIN_USERS, &[("q", &search_text)]);
    let page = move || {
        let rows = users.items.into_iter().map(render_row).collect();
        view! {
            <section class="card stack">
                <h2>{t!("invite")}</h2>
                {render_invitation_list(routes::ADMIN_USERS, invitations, &query.invited)}
                <InviteForm email=form.email role=form.role />
            </section>
            <SearchForm route=routes::ADMIN_USERS search_text />
            <Results rows route next_cursor=users.next empty_text=t!("nothing-matches") />
        }
    };
    admin.render_tab(routes::ADMIN_USERS, error, page).await
}

#[component]
fn InviteForm(email: String, role: String) -> impl IntoView {
    view! {
        <ActionForm route=routes::ADMIN_USERS intent="invite" class="stack">
            <div class="field-grid">
                <Field name="email" label=t!("email") value=email keyboard="email" required=true />
                <RoleSelect value=role />
            </div>
            <div><button class="primary">{t!("invite")}</button></div>
        </ActionForm>
    }
}

/// The drop-down list that chooses between an ordinary user and an admin.
#[component]
pub(super) fn RoleSelect(#[prop(into)] value: String) -> impl IntoView {
    let choices = choices(UserRole::ALL, UserRole::name, role_label);
    view! { <Select name="role" label=t!("role") choices value /> }
}

fn role_label(role: UserRole) -> String {
    match role {
        UserRole::Admin => t!("role-admin"),
        UserRole::User => t!("role-user"),
    }
}

/// Renders a badge for each notable state of an account, such as being suspended.
pub(super) fn render_badges(user: &User) -> AnyView {
    let badges = [
        (user.is_admin, "badge plain", t!("role-admin")),
        (user.has_two_factor, "badge plain", t!("two-factor")),
        (!user.is_verified, "badge", t!("unverified")),
        (user.is_suspended, "badge ended", t!("suspended")),
    ];
    badges
        .map(|(applies, class, label)| applies.then(|| view! { <span class=class>{label}</span> }))
        .into_any()
}

/// Says in one line how many links the user has, and when they last signed in.
pub(super) fn describe_activity(user: &User) -> String {
    let link_count = t!(
        "total-links",
        count = user.link_count,
        number = text::number(user.link_count)
    );
    let last_sign_in = match user.signed_in_at {
        Some(time) => t!("login-began", time = text::date_and_time(time)),
        None => t!("never-signed-in"),
    };
    format!("{link_count} · {last_sign_in}")
}

fn render_row(user: User) -> AnyView {
    let url = href(&routes::with_id(routes::ADMIN_USER, user.id));
    view! {
        <li class="spread">
            <div class="link-heading">
                <a href=url>{user.email.clone()}</a>
                {render_badges(&user)}
            </div>
            <p class="hint">{describe_activity(&user)}</p>
        </li>
    }
    .into_any()
}
