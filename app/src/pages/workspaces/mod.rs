//! The pages for workspaces and their teams.

pub mod list;
pub mod team;

use duan_core::accounts::invitations::Invitation;
use leptos::prelude::*;

use crate::components::Post;
use crate::web::text::{self, t};

/// An invitation that is still open, with a button that posts `revoke` to `route`.
pub fn invitation_row(route: &str, Invitation { id, offer, expires_at, .. }: Invitation) -> AnyView {
    let role =
        offer.seat.map(|(_, role)| text::role(role)).or_else(|| offer.makes_admin.then(|| t!("role-admin")));
    view! {
        <li class="spread">
            <div>
                <p>{offer.email}</p>
                <p class="hint">{text::facts([role, Some(t!("invited-until", date = text::date(expires_at)))])}</p>
            </div>
            <Post route=route.to_owned() intent="revoke" subject=id.to_string()><button>{t!("revoke")}</button></Post>
        </li>
    }
    .into_any()
}
