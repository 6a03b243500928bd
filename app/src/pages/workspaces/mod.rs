//! The pages that manage workspaces and their members, and the list of open invitations, which the
//! admin area shows too.

pub mod edits;
pub mod list;
pub mod paused;
pub mod team;
mod team_form;

use duan_core::model::accounts::Invitation;
use duan_core::model::paging::Paged;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::ActionForm;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};

/// The form that invites someone, as it was typed.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct InvitationForm {
    pub email: String,
    pub role: String,
}

/// Renders one page of open invitations, each with a button that posts the intent `revoke` to
/// `route`. `cursor` is the query parameter `invited`, which says what page this is.
pub fn render_invitation_list(
    route: &str,
    invitations: Paged<Invitation>,
    cursor: &str,
) -> AnyView {
    let rows = invitations
        .items
        .into_iter()
        .map(|invitation| render_invitation_row(route, invitation))
        .collect_view();
    let path = route.split('?').next().unwrap_or_default();
    let is_later_page = !cursor.trim().is_empty();
    let first_page_link =
        is_later_page.then(|| view! { <a class="button" href=href(path)>{t!("first-page")}</a> });
    let next_page_link = invitations.next.map(|cursor| {
        let url = href(&routes::with_query(path, &[("invited", cursor)]));
        view! { <a class="button" href=url>{t!("older-invitations")}</a> }
    });
    let has_other_pages = first_page_link.is_some() || next_page_link.is_some();
    let pagination = has_other_pages
        .then(|| view! { <div class="actions">{first_page_link}{next_page_link}</div> });
    view! { <ul class="rows">{rows}</ul>{pagination} }.into_any()
}

fn render_invitation_row(route: &str, invitation: Invitation) -> AnyView {
    let terms = invitation.terms;
    let role = match terms.membership {
        Some(membership) => Some(text::role(membership.role)),
        None if terms.makes_admin => Some(t!("role-admin")),
        None => None,
    };
    let expiry = t!("invited-until", date = text::date(invitation.expires_at));
    view! {
        <li class="spread">
            <div>
                <p>{terms.email}</p>
                <p class="hint">{text::join_with_dots([role, Some(expiry)])}</p>
            </div>
            <ActionForm route=route.to_owned() intent="revoke" subject=invitation.id.to_string()>
                <button>{t!("revoke")}</button>
            </ActionForm>
        </li>
    }
    .into_any()
}
