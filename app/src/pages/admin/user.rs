//! The admin's page about one user: their role, and actions such as suspending or deleting them.

use duan_core::Error;
use duan_core::accounts::{keepers, password_resets};
use duan_core::admin::links;
use duan_core::admin::users::{self, UserRole};
use duan_core::model::accounts::{KeeperItems, User, UserId};
use leptos::prelude::*;
use serde::Deserialize;

use super::AsAdmin;
use super::users::{RoleSelect, describe_activity, render_badges};
use crate::components::{
    ActionForm, Checkbox, ConfirmedAction, Field, PauseWarning, fingerprints_field,
};
use crate::web::Changed;
use crate::web::form_values;
use crate::web::merge::Input;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, PathParameter};

/// These inputs of the role form are merged with concurrent edits when the form is saved.
const ROLE_INPUTS: &[Input] = &[Input::value("role")];

/// What the forms on the page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum UserAction {
    Role(RoleForm),
    Suspend,
    Reinstate,
    Reset,
    TwoFactor,
    /// `to` is the email address of the user who gets the links.
    HandOver {
        #[serde(default)]
        to: String,
    },
    Disable {
        #[serde(default)]
        reason: String,
    },
    Delete {
        #[serde(default, deserialize_with = "form_values::checkbox")]
        with_links: bool,
    },
}

/// The value of the role form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RoleForm {
    role: String,
}

/// Shows the user with this id.
pub async fn show(admin: AsAdmin, PathParameter(id): PathParameter<UserId>) -> PageResult {
    render_page(&admin, id, None, None).await
}

/// Handles every form on the page. The form's `intent` names the action.
pub async fn submit(
    admin: AsAdmin,
    PathParameter(id): PathParameter<UserId>,
    form: Fields,
) -> PageResult {
    let action = match form.parse() {
        Ok(action) => action,
        Err(error) => return render_page(&admin, id, None, Some(error)).await,
    };
    let flash = match apply_action(&admin, id, &action, form).await {
        Ok(flash) => flash,
        Err(error) => return render_page(&admin, id, Some(action), Some(error)).await,
    };
    let is_self = id == admin.viewer.user.id;
    let next_route = match action {
        UserAction::Delete { .. } => routes::ADMIN_USERS.to_owned(),
        // The admin area is closed to someone who has just given up the admin role.
        UserAction::Role(form) if is_self && form.role == UserRole::User.name() => {
            routes::LINKS.to_owned()
        }
        _ => user_route(id),
    };
    Ok(admin.viewer.redirect_with_flash(&next_route, flash))
}

fn user_route(id: UserId) -> String {
    routes::with_id(routes::ADMIN_USER, id)
}

/// Carries out the action, and returns the flash message that reports success.
async fn apply_action(
    admin: &AsAdmin,
    id: UserId,
    action: &UserAction,
    form: Fields,
) -> Result<Flash, Error> {
    let duan = admin.duan();
    let proof = admin.proof;
    match action {
        UserAction::Role(_) => {
            save_role(admin, id, form).await?;
            Ok(Flash::Saved)
        }
        UserAction::Suspend | UserAction::Reinstate => {
            let is_suspended = matches!(action, UserAction::Suspend);
            users::change(duan, proof, id, None, Some(is_suspended)).await?;
            Ok(Flash::Done)
        }
        UserAction::Reset => {
            let ticket = password_resets::issue(duan, proof, id).await?;
            Ok(Flash::Ticket(ticket))
        }
        UserAction::TwoFactor => {
            users::turn_off_two_factor(duan, proof, id).await?;
            Ok(Flash::Done)
        }
        UserAction::HandOver { to } => {
            let count = users::hand_over(duan, proof, id, to).await?;
            Ok(Flash::Changed {
                what: Changed::Workspace,
                count,
                undo: None,
            })
        }
        UserAction::Disable { reason } => {
            let count = links::disable_created_by(duan, proof, id, reason).await?;
            Ok(Flash::Disabled { count })
        }
        UserAction::Delete { with_links } => {
            users::delete(duan, proof, id, *with_links).await?;
            Ok(Flash::Done)
        }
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
        Some(form.parse::<RoleForm>()?.role.parse()?)
    } else {
        None
    };
    users::change(admin.duan(), admin.proof, id, new_role, None).await?;
    Ok(())
}

async fn render_page(
    admin: &AsAdmin,
    id: UserId,
    rejected: Option<UserAction>,
    error: Option<Error>,
) -> PageResult {
    let user = users::find(admin.duan(), admin.proof, id).await?;
    let would_pause = keepers::of_user(admin.duan(), admin.proof, id).await?;
    let page = move || view! { <UserPage user would_pause rejected /> };
    admin.render_tab(routes::ADMIN_USERS, error, page).await
}

#[component]
fn UserPage(
    user: User,
    /// These webhooks and shared statistics would pause if the user were suspended or deleted.
    would_pause: KeeperItems,
    /// The form that was just rejected, if any, is shown open and as it was typed.
    rejected: Option<UserAction>,
) -> impl IntoView {
    let id = user.id;
    let is_suspended = user.is_suspended;
    let two_factor_form = user
        .has_two_factor
        .then(|| view! { <RemoveTwoFactorForm id /> });
    let hand_over_is_open = matches!(rejected, Some(UserAction::HandOver { .. }));
    let disable_is_open = matches!(rejected, Some(UserAction::Disable { .. }));
    let delete_is_open = matches!(rejected, Some(UserAction::Delete { .. }));
    let recipient = match &rejected {
        Some(UserAction::HandOver { to }) => to.clone(),
        _ => String::new(),
    };
    let reason = match rejected {
        Some(UserAction::Disable { reason }) => reason,
        _ => String::new(),
    };
    view! {
        <AccountSection user />
        <section class="card actions">
            <SuspensionForm id is_suspended would_pause=would_pause.clone() />
            {two_factor_form}
            <HandOverForm id recipient open=hand_over_is_open />
            <DisableLinksForm id reason open=disable_is_open />
            <DeleteUserForm id would_pause open=delete_is_open />
        </section>
    }
}

/// The account's summary and role, with a password reset and shortcuts to its links and log.
#[component]
fn AccountSection(user: User) -> impl IntoView {
    let route = user_route(user.id);
    let stored = role_to_form(&user);
    let role = UserRole::of(user.is_admin).name();
    let links_route = routes::with_query(routes::ADMIN_LINKS, &[("user", user.id)]);
    let audit_route = routes::with_query(routes::ADMIN_AUDIT, &[("q", &user.email)]);
    view! {
        <section class="card stack">
            <header class="stack tight">
                <div class="link-heading"><h2>{user.email.clone()}</h2>{render_badges(&user)}</div>
                <p class="hint">{describe_activity(&user)}</p>
            </header>
            <ActionForm route=route.clone() intent="role" class="field-and-button">
                <RoleSelect value=role />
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
