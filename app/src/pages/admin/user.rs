//! The admin's page about one user: their role, and actions such as suspending or deleting them.

use duan_core::Error;
use duan_core::accounts::{keepers, password_resets};
use duan_core::admin::links;
use duan_core::admin::users::{self, UserRole};
use duan_core::model::accounts::{KeeperItems, User, UserId};
use leptos::prelude::*;

use super::AsAdmin;
use super::users::{RoleSelect, describe_activity, render_badges};
use crate::components::{
    ActionForm, Checkbox, ConfirmedAction, Field, PauseWarning, fingerprints_field,
};
use crate::web::merge::Input;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, PathParameter, malformed_form_error};

/// These inputs of the role form are merged with concurrent edits when the form is saved.
const ROLE_INPUTS: &[Input] = &[Input::value("role")];

/// Shows the user with this id.
pub async fn show(admin: AsAdmin, PathParameter(id): PathParameter<UserId>) -> PageResult {
    render_page(&admin, id, Fields::default(), None).await
}

/// Handles every form on the page. The form's `intent` names the action.
pub async fn submit(
    admin: AsAdmin,
    PathParameter(id): PathParameter<UserId>,
    form: Fields,
) -> PageResult {
    let flash = match apply_form(&admin, id, &form).await {
        Ok(flash) => flash,
        Err(error) => return render_page(&admin, id, form, Some(error)).await,
    };
    let demoted_self = form.get("role") == UserRole::User.name() && id == admin.viewer.user.id;
    let next_route = if form.intent() == "delete" {
        routes::ADMIN_USERS.to_owned()
    } else if demoted_self {
        // The admin area is closed to someone who has just given up the admin role.
        routes::LINKS.to_owned()
    } else {
        user_route(id)
    };
    Ok(admin.viewer.redirect_with_flash(&next_route, flash))
}

fn user_route(id: UserId) -> String {
    routes::with_id(routes::ADMIN_USER, id)
}

/// Carries out the form's `intent`, and returns the flash message that reports success.
async fn apply_form(admin: &AsAdmin, id: UserId, form: &Fields) -> Result<Flash, Error> {
    let duan = admin.duan();
    let proof = admin.proof;
    match form.intent() {
        "role" => {
            save_role(admin, id, form.clone()).await?;
            Ok(Flash::Saved)
        }
        "suspend" | "reinstate" => {
            let is_suspended = form.intent() == "suspend";
            users::change(duan, proof, id, None, Some(is_suspended)).await?;
            Ok(Flash::Done)
        }
        "reset" => {
            let ticket = password_resets::issue(duan, proof, id).await?;
            Ok(Flash::Ticket(ticket))
        }
        "two-factor" => {
            users::turn_off_two_factor(duan, proof, id).await?;
            Ok(Flash::Done)
        }
        "hand-over" => {
            let count = users::hand_over(duan, proof, id, form.get("to")).await?;
            Ok(Flash::Moved { count })
        }
        "disable" => {
            let count = links::disable_created_by(duan, proof, id, form.get("reason")).await?;
            Ok(Flash::Disabled { count })
        }
        "delete" => {
            users::delete(duan, proof, id, form.is_checked("with_links")).await?;
            Ok(Flash::Done)
        }
        _ => Err(malformed_form_error()),
    }
}

/// Fills the role form with the user's stored role.
fn role_to_form(user: &User) -> Fields {
    let mut form = Fields::default();
    form.push("role", UserRole::of(user.is_admin).name());
    form.record_fingerprints(ROLE_INPUTS);
    form
}

/// Saves the role, unless the admin left it as the form showed it.
///
/// There are only two roles, so two concurrent changes cannot conflict.
async fn save_role(admin: &AsAdmin, id: UserId, mut form: Fields) -> Result<(), Error> {
    let user = users::find(admin.duan(), admin.proof, id).await?;
    let stored = role_to_form(&user);
    form.merge(&stored, ROLE_INPUTS)?;
    let new_role = if form.differs_from(&stored, "role") {
        Some(form.get("role").parse()?)
    } else {
        None
    };
    users::change(admin.duan(), admin.proof, id, new_role, None).await?;
    Ok(())
}

async fn render_page(
    admin: &AsAdmin,
    id: UserId,
    form: Fields,
    error: Option<Error>,
) -> PageResult {
    let user = users::find(admin.duan(), admin.proof, id).await?;
    let would_pause = keepers::of_user(admin.duan(), admin.proof, id).await?;
    let page = move || view! { <UserPage user would_pause form /> };
    admin.render_tab(routes::ADMIN_USERS, error, page).await
}

#[component]
fn UserPage(
    user: User,
    /// These webhooks and shared statistics would pause if the user were suspended or deleted.
    would_pause: KeeperItems,
    /// The form that was just rejected, if any, is shown open and as it was typed.
    form: Fields,
) -> impl IntoView {
    let id = user.id;
    let is_suspended = user.is_suspended;
    let two_factor_form = user
        .has_two_factor
        .then(|| view! { <RemoveTwoFactorForm id /> });
    let hand_over_is_open = form.intent() == "hand-over";
    let disable_is_open = form.intent() == "disable";
    let delete_is_open = form.intent() == "delete";
    view! {
        <AccountSection user />
        <section class="card stack">
            <SuspensionForm id is_suspended would_pause=would_pause.clone() />
            {two_factor_form}
            <HandOverForm id recipient=form.value("to") open=hand_over_is_open />
            <DisableLinksForm id reason=form.value("reason") open=disable_is_open />
            <DeleteUserForm id would_pause open=delete_is_open />
        </section>
    }
}

/// The account's summary and role, with a password reset and shortcuts to its links and log.
#[component]
fn AccountSection(user: User) -> impl IntoView {
    let route = user_route(user.id);
    let stored = role_to_form(&user);
    let links_route = routes::with_query(routes::ADMIN_LINKS, &[("user", user.id)]);
    let audit_route = routes::with_query(routes::ADMIN_AUDIT, &[("q", &user.email)]);
    view! {
        <section class="card stack">
            <header class="stack tight">
                <div class="link-heading"><h2>{user.email.clone()}</h2>{render_badges(&user)}</div>
                <p class="hint">{describe_activity(&user)}</p>
            </header>
            <ActionForm route=route.clone() intent="role" class="field-and-button">
                <RoleSelect value=stored.value("role") />
                {fingerprints_field(&stored)}
                <button>{t!("save")}</button>
            </ActionForm>
            <ActionForm route intent="reset">
                <button>{t!("issue-reset")}</button>
                <a class="button" href=href(&links_route)>{t!("their-links")}</a>
                <a class="button" href=href(&audit_route)>{t!("audit-log")}</a>
            </ActionForm>
        </section>
    }
}

/// The form that suspends an active user, or reinstates a suspended one.
#[component]
fn SuspensionForm(id: UserId, is_suspended: bool, would_pause: KeeperItems) -> impl IntoView {
    let route = user_route(id);
    if is_suspended {
        view! {
            <ActionForm route intent="reinstate"><button>{t!("reinstate")}</button></ActionForm>
        }
        .into_any()
    } else {
        view! {
            <ConfirmedAction
                route
                intent="suspend"
                label=t!("suspend")
                warning=t!("suspend-warning")
            >
                <PauseWarning kept=would_pause />
            </ConfirmedAction>
        }
        .into_any()
    }
}

#[component]
fn RemoveTwoFactorForm(id: UserId) -> impl IntoView {
    view! {
        <ConfirmedAction
            route=user_route(id)
            intent="two-factor"
            label=t!("two-factor-remove")
            warning=t!("two-factor-remove-warning")
        />
    }
}

/// The form that moves the user's links to the user whose email address is `recipient`.
#[component]
fn HandOverForm(id: UserId, recipient: String, open: bool) -> impl IntoView {
    view! {
        <ConfirmedAction
            route=user_route(id)
            intent="hand-over"
            label=t!("hand-over")
            warning=t!("hand-over-warning")
            open
        >
            <Field name="to" label=t!("heir") value=recipient keyboard="email" required=true />
        </ConfirmedAction>
    }
}

/// The form that disables every link that the user has created.
#[component]
fn DisableLinksForm(id: UserId, reason: String, open: bool) -> impl IntoView {
    view! {
        <ConfirmedAction
            route=user_route(id)
            intent="disable"
            label=t!("disable-their-links")
            warning=t!("disable-their-links-warning")
            open
        >
            <Field name="reason" label=t!("reason") value=reason required=true />
        </ConfirmedAction>
    }
}

#[component]
fn DeleteUserForm(id: UserId, would_pause: KeeperItems, open: bool) -> impl IntoView {
    view! {
        <ConfirmedAction
            route=user_route(id)
            intent="delete"
            label=t!("delete-user")
            warning=t!("delete-user-warning")
            open
        >
            <PauseWarning kept=would_pause />
            <Checkbox
                name="with_links"
                label=t!("with-links")
                checked=false
                hint=t!("with-links-hint")
            />
        </ConfirmedAction>
    }
}
