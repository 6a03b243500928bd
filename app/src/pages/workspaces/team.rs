//! The page of a shared workspace: its members, and for owners its invitations.

use std::collections::BTreeMap;

use duan_core::Error;
use duan_core::accounts::invitations::{self, Inviter};
use duan_core::accounts::{keepers, members, workspaces};
use duan_core::model::accounts::{
    Actor, Invitation, KeeperItems, Member, Role, UserId, WorkspaceId,
};
use duan_core::model::paging::{PageRequest, Paged};
use duan_core::model::site::SignUp;
use leptos::prelude::*;

use super::team_form::{Cursors, RejectedForm, TeamAction};
use super::{InvitationForm, edits, render_invitation_list};
use crate::components::{
    ActionForm, ConfirmedAction, Dashboard, Field, FormAlert, NextPage, PauseWarning, Section,
    Select, choices,
};
use crate::pages::settings::workspace as general;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, PathParameter, Query, SignedIn, viewer};

/// Returns the page's route with these cursors. Forms post to this route and return to it, so that
/// both lists stay on the page where they were.
fn route_with_cursors(id: WorkspaceId, cursors: &Cursors) -> String {
    routes::with_query(&routes::with_id(routes::WORKSPACE, id), cursors)
}

/// Switches to the workspace, and shows its team.
pub async fn show(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    Query(cursors): Query<Cursors>,
) -> PageResult {
    viewer.switch_to(id).await?;
    render_page(&viewer, cursors, None, None).await
}

/// Handles every form on the page, and those that rename and delete the workspace. The form's
/// `intent` names the action.
pub async fn submit(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    Query(cursors): Query<Cursors>,
    mut fields: Fields,
) -> PageResult {
    viewer.switch_to(id).await?;
    let action = match fields.parse() {
        Ok(action) => action,
        Err(error) => return render_page(&viewer, cursors, None, Some(error)).await,
    };
    let flash = match apply_action(&viewer, &action, &mut fields).await {
        Ok(flash) => flash,
        Err(error) if matches!(action, TeamAction::Rename | TeamAction::Delete) => {
            let typed_name = matches!(action, TeamAction::Rename).then_some(fields);
            return general::render_page(&viewer, typed_name, Some(error)).await;
        }
        Err(error) => {
            let rejected_form = RejectedForm { action, fields };
            return render_page(&viewer, cursors, Some(rejected_form), Some(error)).await;
        }
    };
    let next_route = match action {
        TeamAction::Leave | TeamAction::Delete => routes::WORKSPACES.to_owned(),
        TeamAction::Rename => routes::WORKSPACE_SETTINGS.to_owned(),
        _ => route_with_cursors(id, &cursors),
    };
    Ok(viewer.redirect_with_flash(&next_route, flash))
}

/// Carries out the action, and returns the flash message that reports success.
async fn apply_action(
    viewer: &SignedIn,
    action: &TeamAction,
    fields: &mut Fields,
) -> Result<Flash, Error> {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    match action {
        TeamAction::Invite(form) => {
            let role = form.role.parse()?;
            let ticket = invitations::invite_member(duan, actor, &form.email, role).await?;
            Ok(Flash::Ticket(ticket))
        }
        TeamAction::Revoke { subject } => {
            let invitation_id = subject.parse()?;
            invitations::revoke(duan, Inviter::Owner(actor), invitation_id).await?;
            Ok(Flash::Done)
        }
        TeamAction::Role { subject } => {
            edits::save_role(viewer, subject.parse()?, fields).await?;
            Ok(Flash::Saved)
        }
        TeamAction::Remove { subject } => {
            let member_id = subject.parse()?;
            members::remove(duan, actor, member_id).await?;
            Ok(Flash::Done)
        }
        TeamAction::Leave => {
            members::remove(duan, actor, actor.user).await?;
            Ok(Flash::Done)
        }
        TeamAction::Rename => {
            edits::save_name(viewer, fields).await?;
            Ok(Flash::Saved)
        }
        TeamAction::Delete => {
            workspaces::delete(duan, actor).await?;
            Ok(Flash::Done)
        }
    }
}

/// The stored data that the page shows.
struct Team {
    name: String,
    members: Paged<Member>,
    /// Only owners see the invitations, so this is `None` for other members.
    invitations: Option<Paged<Invitation>>,
    /// The policy would refuse these of the listed invitees an account.
    refused_invitees: Vec<String>,
    /// For each member, these webhooks and shared statistics would pause if that member left.
    would_pause: BTreeMap<UserId, KeeperItems>,
}

/// Loads the current workspace's team, at these cursors.
async fn load_team(viewer: &SignedIn, cursors: &Cursors) -> Result<Team, Error> {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    let workspace = workspaces::current(duan, actor).await?;
    // A personal workspace has no name and no team page.
    let name = workspace.name.ok_or_else(Error::not_found)?;
    let members = members::list(duan, actor, PageRequest::from_cursor(&cursors.members)?).await?;
    let invitations = if actor.role == Role::Owner {
        let page_request = PageRequest::from_cursor(&cursors.invitations)?;
        Some(invitations::list(duan, Inviter::Owner(actor), page_request).await?)
    } else {
        None
    };
    let refused_invitees = match &invitations {
        Some(listed) => invitations::find_refused_invitees(duan, &listed.items).await?,
        None => Vec::new(),
    };
    let would_pause = keepers::by_member(duan, actor).await?;
    Ok(Team {
        name,
        members,
        invitations,
        refused_invitees,
        would_pause,
    })
}

async fn render_page(
    viewer: &SignedIn,
    cursors: Cursors,
    rejected_form: Option<RejectedForm>,
    error: Option<Error>,
) -> PageResult {
    let team = load_team(viewer, &cursors).await?;
    let actor = viewer.actor;
    let page = move || view! { <TeamPage actor team cursors rejected_form /> };
    viewer.show_form(error, page).await
}

#[component]
fn TeamPage(
    actor: Actor,
    team: Team,
    cursors: Cursors,
    rejected_form: Option<RejectedForm>,
) -> impl IntoView {
    let name = team.name;
    let rejected_form = rejected_form.as_ref();
    let route = route_with_cursors(actor.workspace, &cursors);
    let members_section = render_members_section(
        actor.workspace,
        team.members,
        &team.would_pause,
        &cursors,
        rejected_form,
    );
    let invite_section = team
        .invitations
        .map(|invitations| render_invite_section(&route, invitations, &cursors, rejected_form));
    let would_pause = team.would_pause.get(&actor.user).cloned();
    view! {
        <Dashboard title=name.clone() section=Section::Workspace>
            <h1 class="visually-hidden">{name}</h1>
            <FormAlert />
            <RefusedInvitees emails=team.refused_invitees />
            {members_section}
            {invite_section}
            <ConfirmedAction
                route
                intent="leave"
                label=t!("leave-workspace")
                warning=t!("leave-warning")
            >
                <PauseWarning kept=would_pause.unwrap_or_default() />
            </ConfirmedAction>
        </Dashboard>
    }
}

/// Warns of invitation links that do not work yet. It stands at the top of the page, where the link
/// of a new invitation is shown.
#[component]
fn RefusedInvitees(emails: Vec<String>) -> impl IntoView {
    if emails.is_empty() {
        return None;
    }
    let warning = t!(
        "invitees-refused",
        count = emails.len(),
        emails = emails.join(", ")
    );
    Some(view! { <p class="notice warning">{warning}</p> })
}

/// Renders one page of members. Only an owner gets the forms that change them.
fn render_members_section(
    workspace: WorkspaceId,
    members: Paged<Member>,
    would_pause: &BTreeMap<UserId, KeeperItems>,
    cursors: &Cursors,
    rejected_form: Option<&RejectedForm>,
) -> AnyView {
    let route = route_with_cursors(workspace, cursors);
    let is_owner = viewer().has_role(Role::Owner);
    let rows = members.items.into_iter().map(|member| {
        if is_owner {
            let would_pause = would_pause.get(&member.id).cloned().unwrap_or_default();
            render_editable_member(&route, member, would_pause, rejected_form)
        } else {
            render_read_only_member(member)
        }
    });
    let first_page_route = routes::with_id(routes::WORKSPACE, workspace);
    let is_later_page = !cursors.members.trim().is_empty();
    let first_page_link = is_later_page
        .then(|| view! { <a class="button" href=href(&first_page_route)>{t!("first-page")}</a> });
    view! {
        <section class="card stack">
            <h2>{t!("members")}</h2>
            <p class="muted">{t!("roles-intro")}</p>
            <ul class="rows">{rows.collect_view()}</ul>
            <div class="actions">
                {first_page_link}
                <NextPage route=first_page_route cursor=members.next />
            </div>
        </section>
    }
    .into_any()
}

fn render_read_only_member(member: Member) -> AnyView {
    view! {
        <li class="spread">
            <p>{member.email}</p>
            <p class="muted">{text::role(member.role)}</p>
        </li>
    }
    .into_any()
}

/// Renders a member with the forms that remove them and change their role.
fn render_editable_member(
    route: &str,
    member: Member,
    would_pause: KeeperItems,
    rejected_form: Option<&RejectedForm>,
) -> AnyView {
    let role_label = t!("role-of", email = member.email.as_str());
    let role_field = edits::render_role_field(member.id, member.role, role_label, rejected_form);
    let suspended_badge = member
        .suspended
        .then(|| view! { <span class="badge ended">{t!("suspended")}</span> });
    // Owners remove themselves through the form for leaving, at the end of the page.
    let viewer_id = viewer().user.as_ref().map(|user| user.id);
    let is_self = viewer_id == Some(member.id);
    let remove_form = (!is_self).then(|| {
        view! {
            <ConfirmedAction
                route=route.to_owned()
                intent="remove"
                subject=member.id.to_string()
                label=t!("remove")
                warning=t!("remove-member-warning")
            >
                <PauseWarning kept=would_pause />
            </ConfirmedAction>
        }
    });
    view! {
        <li class="spread">
            <p class="grow">{member.email}" "{suspended_badge}</p>
            {remove_form}
            <ActionForm route=route.to_owned() intent="role" subject=member.id.to_string()>
                {role_field}
                <button>{t!("save")}</button>
            </ActionForm>
        </li>
    }
    .into_any()
}

/// Renders the open invitations, and the form that sends another.
fn render_invite_section(
    route: &str,
    invitations: Paged<Invitation>,
    cursors: &Cursors,
    rejected_form: Option<&RejectedForm>,
) -> AnyView {
    let viewer = viewer();
    let is_admin = viewer.user.as_ref().is_some_and(|user| user.is_admin);
    // While sign-up is closed, only an admin can invite someone who has no account yet.
    let existing_users_only = viewer.duan.site().policy.sign_up == SignUp::Closed && !is_admin;
    let restriction_notice =
        existing_users_only.then(|| view! { <p class="muted">{t!("invite-only-users")}</p> });
    let form = match rejected_form.map(|rejected| &rejected.action) {
        Some(TeamAction::Invite(form)) => form.clone(),
        _ => InvitationForm::default(),
    };
    let email = form.email;
    let role = if form.role.trim().is_empty() {
        Role::Editor.name().to_owned()
    } else {
        form.role
    };
    view! {
        <section class="card stack">
            <h2>{t!("invite")}</h2>
            {restriction_notice}
            {render_invitation_list(route, invitations, &cursors.invitations)}
            <InviteForm route=route.to_owned() email role />
        </section>
    }
    .into_any()
}

#[component]
fn InviteForm(route: String, email: String, role: String) -> impl IntoView {
    let roles = choices(Role::ALL, Role::name, text::role);
    view! {
        <ActionForm route intent="invite" class="stack">
            <div class="field-grid">
                <Field name="email" label=t!("email") value=email keyboard="email" required=true />
                <Select name="role" label=t!("role") choices=roles value=role />
            </div>
            <div><button class="primary">{t!("invite")}</button></div>
        </ActionForm>
    }
}
