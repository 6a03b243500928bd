//! The two values that the settings edit in place: the workspace's name and a member's role.
//!
//! Each form remembers the value that it showed, so that saving it does not silently overwrite a
//! change that someone else has made in the meantime.

use duan_core::Result;
use duan_core::accounts::{members, workspaces};
use duan_core::model::accounts::{Role, UserId};
use leptos::prelude::*;
use serde::Deserialize;

use super::team_form::{RejectedForm, TeamAction};
use crate::components::{Choice, Field, choices, conflict_notice, fingerprints_field, label_of};
use crate::web::merge::Input;
use crate::web::text::{self, t};
use crate::web::{Fields, SignedIn};

const NAME_INPUTS: &[Input] = &[Input::value("name")];
const ROLE_INPUTS: &[Input] = &[Input::value("role")];

/// The value of the rename form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct NameForm {
    name: String,
}

/// The value of a member's role form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RoleForm {
    role: String,
}

/// Fills the rename form with the stored name.
fn name_to_form(name: &str) -> Fields {
    let mut form = Fields::default();
    form.push("name", name);
    form.record_fingerprints(NAME_INPUTS);
    form
}

/// Fills a member's role form with the stored role.
fn role_to_form(role: Role) -> Fields {
    let mut form = Fields::default();
    form.push("role", role.name());
    form.record_fingerprints(ROLE_INPUTS);
    form
}

/// Saves the current workspace's name, or fails if it conflicts with a concurrent edit.
pub(super) async fn save_name(viewer: &SignedIn, form: &mut Fields) -> Result<()> {
    let change = |stored: &str| {
        form.merge(&name_to_form(stored), NAME_INPUTS)?;
        Ok(form.parse::<NameForm>()?.name)
    };
    workspaces::change_name(&viewer.duan, viewer.actor, change).await?;
    Ok(())
}

/// Saves a member's role, or fails if it conflicts with a concurrent edit.
pub(super) async fn save_role(viewer: &SignedIn, member: UserId, form: &mut Fields) -> Result<()> {
    let change = |stored: Role| {
        form.merge(&role_to_form(stored), ROLE_INPUTS)?;
        form.parse::<RoleForm>()?.role.parse()
    };
    members::change_role(&viewer.duan, viewer.actor, member, change).await?;
    Ok(())
}

/// Renders the name field, with the stored name unless the form has come back as it was `typed`.
pub fn render_name_field(stored_name: &str, typed: Option<Fields>) -> AnyView {
    let form = typed.unwrap_or_else(|| name_to_form(stored_name));
    let NameForm { name } = form.parse().unwrap_or_default();
    // This lets the field show a conflict with a concurrent edit.
    form.provide_conflicts();
    view! {
        <Field name="name" label=t!("workspace-name") value=name required=true />
        {fingerprints_field(&form)}
    }
    .into_any()
}

/// Renders a member's role field. It shows the stored role, unless `rejected_form`, which may be
/// any form of the page, is this member's role form.
pub(super) fn render_role_field(
    member: UserId,
    stored_role: Role,
    label: String,
    rejected_form: Option<&RejectedForm>,
) -> AnyView {
    let form = match rejected_form {
        Some(RejectedForm {
            action: TeamAction::Role { subject },
            fields,
        }) if *subject == member.to_string() => fields.clone(),
        _ => role_to_form(stored_role),
    };
    let role_in = |form: &Fields| form.parse::<RoleForm>().unwrap_or_default().role;
    let chosen_role = role_in(&form);
    let roles = choices(Role::ALL, Role::name, text::role);
    // Conflicts are passed through Leptos context by field name. The page has other fields named
    // `role`, so this one gets a context scope of its own.
    let conflict_notice = Owner::new().with(|| {
        form.provide_conflicts();
        conflict_notice("role", |form| label_of(&roles, &role_in(form)))
    });
    let options = roles.into_iter().map(|Choice { value, label }| {
        let is_selected = value == chosen_role;
        view! { <option value=value selected=is_selected>{label}</option> }
    });
    view! {
        <div class="field">
            <select name="role" aria-label=label>{options.collect_view()}</select>
            {conflict_notice}
        </div>
        {fingerprints_field(&form)}
    }
    .into_any()
}
