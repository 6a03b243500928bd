//! The page of a shared workspace: its members, and for owners its invitations and its name.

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

use super::{INVITATIONS_CURSOR, edits, render_invitation_list};
use crate::components::{
    ActionForm, ConfirmedAction, Dashboard, Field, FormAlert, NextPage, PauseWarning, Section,
    Select, choices,
};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{
    Fields, Flash, PageResult, PathParameter, QueryFields, SignedIn, malformed_form_error, viewer,
};

/// These query parameters say which page of members and which page of invitations is shown.
const CURSOR_PARAMETERS: [&str; 2] = ["cursor", INVITATIONS_CURSOR];

/// Returns the page's route with the cursors in `query`. Forms post to this route and return to
/// it, so that both lists stay on the page where they were.
fn route_with_cursors(id: WorkspaceId, query: &Fields) -> String {
    let cursors = CURSOR_PARAMETERS.map(|name| (name, query.get(name)));
    routes::with_query(&routes::with_id(routes::WORKSPACE, id), &cursors)
}

/// Switches to the workspace, and shows its team.
pub async fn show(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    QueryFields(query): QueryFields,
) -> PageResult {
    viewer.switch_to(id).await?;
    render_page(&viewer, query, None).await
}

/// Handles every form on the page. The form's `intent` names the action.
pub async fn submit(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    QueryFields(query): QueryFields,
    mut form: Fields,
) -> PageResult {
    viewer.switch_to(id).await?;
    // The steps below read the cursors from the form.
    for name in CURSOR_PARAMETERS {
        form.set(name, query.get(name));
    }
    let flash = match apply_form(&viewer, &mut form).await {
        Ok(flash) => flash,
        Err(error) => return render_page(&viewer, form, Some(error)).await,
    };
    let next_route = match form.intent() {
        "leave" | "delete" => routes::WORKSPACES.to_owned(),
        _ => route_with_cursors(id, &form),
    };
    Ok(viewer.redirect_with_flash(&next_route, flash))
}

/// Carries out the form's `intent`, and returns the flash message that reports success.
async fn apply_form(viewer: &SignedIn, form: &mut Fields) -> Result<Flash, Error> {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    match form.intent() {
        "invite" => {
            let role = form.get("role").parse()?;
            let ticket = invitations::invite_member(duan, actor, form.get("email"), role).await?;
            Ok(Flash::Ticket(ticket))
        }
        "revoke" => {
            let invitation_id = form.get("subject").parse()?;
            invitations::revoke(duan, Inviter::Owner(actor), invitation_id).await?;
            Ok(Flash::Done)
        }
        "role" => {
            edits::save_role(viewer, form).await?;
            Ok(Flash::Saved)
        }
        "remove" => {
            let member_id = form.get("subject").parse()?;
            members::remove(duan, actor, member_id).await?;
            Ok(Flash::Done)
        }
        "leave" => {
            members::remove(duan, actor, actor.user).await?;
            Ok(Flash::Done)
        }
        "rename" => {
            edits::save_name(viewer, form).await?;
            Ok(Flash::Saved)
        }
        "delete" => {
            workspaces::delete(duan, actor).await?;
            Ok(Flash::Done)
        }
        _ => Err(malformed_form_error()),
    }
}

/// The stored data that the page shows.
struct Team {
    name: String,
    members: Paged<Member>,
    /// Only owners see the invitations, so this is `None` for other members.
    invitations: Option<Paged<Invitation>>,
    /// For each member, these webhooks and shared statistics would pause if that member left.
    would_pause: BTreeMap<UserId, KeeperItems>,
}

/// Loads the current workspace's team, at the cursors in `query`.
async fn load_team(viewer: &SignedIn, query: &Fields) -> Result<Team, Error> {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    let workspace = workspaces::current(duan, actor).await?;
    // A personal workspace has no name and no team page.
    let name = workspace.name.ok_or_else(Error::not_found)?;
    let members =
        members::list(duan, actor, PageRequest::from_cursor(query.get("cursor"))?).await?;
    let invitations = if actor.role == Role::Owner {
        let page_request = PageRequest::from_cursor(query.get(INVITATIONS_CURSOR))?;
        Some(invitations::list(duan, Inviter::Owner(actor), page_request).await?)
    } else {
        None
    };
    let would_pause = keepers::by_member(duan, actor).await?;
    Ok(Team {
        name,
        members,
        invitations,
        would_pause,
    })
}

/// Renders the page. `form` holds the cursors, and the fields of a rejected form if there is one.
async fn render_page(viewer: &SignedIn, form: Fields, error: Option<Error>) -> PageResult {
    let team = load_team(viewer, &form).await?;
    let actor = viewer.actor;
    let page = move || view! { <TeamPage actor team form /> };
    viewer.show_form(error, page).await
}

#[component]
fn TeamPage(actor: Actor, team: Team, form: Fields) -> impl IntoView {
    let name = team.name;
    let route = route_with_cursors(actor.workspace, &form);
    let members_section =
        render_members_section(actor.workspace, team.members, &team.would_pause, &form);
    let owner_sections = team.invitations.map(|invitations| {
        view! {
            {render_invite_section(&route, invitations, &form)}
            {render_rename_form(&route, &name, &form)}
            <DeleteForm route=route.clone() />
        }
    });
    let would_pause = team.would_pause.get(&actor.user).cloned();
    view! {
        <Dashboard title=name.clone() section=Section::Other>
            <h1>{name}</h1>
            <FormAlert />
            {members_section}
            {owner_sections}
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

/// Renders one page of members. Only an owner gets the forms that change them.
fn render_members_section(
    workspace: WorkspaceId,
    members: Paged<Member>,
    would_pause: &BTreeMap<UserId, KeeperItems>,
    form: &Fields,
) -> AnyView {
    let route = route_with_cursors(workspace, form);
    let is_owner = viewer().has_role(Role::Owner);
    let rows = members.items.into_iter().map(|member| {
        if is_owner {
            let would_pause = would_pause.get(&member.id).cloned().unwrap_or_default();
            render_editable_member(&route, member, would_pause, form)
        } else {
            render_read_only_member(member)
        }
    });
    let first_page_route = routes::with_id(routes::WORKSPACE, workspace);
    let is_later_page = form.non_blank("cursor").is_some();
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
    rejected_form: &Fields,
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
fn render_invite_section(route: &str, invitations: Paged<Invitation>, form: &Fields) -> AnyView {
    let viewer = viewer();
    let is_admin = viewer.user.as_ref().is_some_and(|user| user.is_admin);
    // While sign-up is closed, only an admin can invite someone who has no account yet.
    let existing_users_only = viewer.duan.site().policy.sign_up == SignUp::Closed && !is_admin;
    let restriction_notice =
        existing_users_only.then(|| view! { <p class="muted">{t!("invite-only-users")}</p> });
    let email = form.value("email");
    // The members' forms have a field named `role` too.
    let role = match form.non_blank("role") {
        Some(role) if form.intent() == "invite" => role,
        _ => Role::Editor.name().to_owned(),
    };
    view! {
        <section class="card stack">
            <h2>{t!("invite")}</h2>
            {restriction_notice}
            {render_invitation_list(route, invitations, form)}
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

fn render_rename_form(route: &str, stored_name: &str, rejected_form: &Fields) -> AnyView {
    let name_field = edits::render_name_field(stored_name, rejected_form);
    view! {
        <ActionForm route=route.to_owned() intent="rename" class="card field-and-button">
            {name_field}
            <button>{t!("rename")}</button>
        </ActionForm>
    }
    .into_any()
}

#[component]
fn DeleteForm(route: String) -> impl IntoView {
    view! {
        <ConfirmedAction
            route
            intent="delete"
            label=t!("delete-workspace")
            warning=t!("delete-workspace-warning")
        />
    }
}
