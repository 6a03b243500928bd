//! The API endpoints under `/api/v1/admin`. They need an admin's full-access API key.

mod moderation;
mod site;
mod users;

pub(super) use moderation::OwnedJson;
pub(super) use users::UserJson;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Duan;

/// Lists the admin endpoints, in the order of the OpenAPI document.
pub(super) fn endpoints() -> OpenApiRouter<Arc<Duan>> {
    OpenApiRouter::new()
        .routes(routes!(site::get_overview))
        .routes(routes!(users::list_users, users::invite_user))
        .routes(routes!(
            users::get_user,
            users::change_user,
            users::delete_user
        ))
        .routes(routes!(users::reset_password))
        .routes(routes!(users::turn_off_two_factor))
        .routes(routes!(users::hand_over))
        .routes(routes!(users::list_user_invitations))
        .routes(routes!(users::revoke_user_invitation))
        .routes(routes!(users::list_all_workspaces))
        .routes(routes!(moderation::disable_links_of_user))
        .routes(routes!(moderation::list_all_links))
        .routes(routes!(moderation::get_any_link))
        .routes(routes!(moderation::disable_link))
        .routes(routes!(moderation::enable_link))
        .routes(routes!(moderation::list_reports))
        .routes(routes!(moderation::close_report))
        .routes(routes!(site::list_domains, site::add_domain))
        .routes(routes!(
            site::get_domain,
            site::change_domain,
            site::remove_domain
        ))
        .routes(routes!(site::check_domain))
        .routes(routes!(site::retry_certificate))
        .routes(routes!(site::get_policy, site::change_policy))
        .routes(routes!(site::list_audit_entries))
}

// The query parameters of a list that can be searched. The `///` comments on its fields are
// published in the OpenAPI document.
#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct TextSearch {
    /// Text that an entry must hold.
    q: String,
    /// The `next` of the page before.
    cursor: String,
}
