//! The dashboard's routes, and the functions that make URLs of them.
//!
//! A route is a path without the sub-path under which Duan may be installed. [`href`] adds the
//! sub-path and the workspace.

use std::fmt::Display;

use duan_core::accounts::{invitations, keepers, oidc, password_resets};
use duan_core::admin::reports;
use duan_core::campaigns::weekly;
use duan_core::model::accounts::WorkspaceId;
use duan_core::model::links::LinkId;
use duan_core::model::reserved_paths;
use serde::Serialize;

use super::page_query::{AFTER, AUTHOR, TOKEN, WORKSPACE as WORKSPACE_PARAMETER};

// Signing in, and the other pages that need no session.
pub const SETUP: &str = "/-/setup";
pub const LOGIN: &str = "/-/login";
/// The second step of signing in, which asks for the two-factor code.
pub const LOGIN_CODE: &str = "/-/login/code";
/// Offers to send again a form that was posted after its author's session had ended.
pub const RESUME: &str = "/-/login/resume";
/// Starts signing in through the OpenID Connect provider.
pub const OIDC_LOGIN: &str = "/-/login/oidc";
pub const OIDC_CALLBACK: &str = oidc::CALLBACK_ROUTE;
pub const SIGN_UP: &str = "/-/signup";
/// Accepts an invitation.
pub const JOIN: &str = invitations::ROUTE;
pub const FORGOT: &str = "/-/forgot";
pub const RESET: &str = password_resets::ROUTE;
/// The public form for reporting an abusive link.
pub const REPORT: &str = reports::ROUTE;
pub const LOGOUT: &str = "/-/logout";
/// Stops the weekly summary of whoever has the link from its mail.
pub const UNSUBSCRIBE: &str = weekly::STOP_ROUTE;
/// The script that sites load to report conversions.
pub const TRACKING_SCRIPT: &str = "/-/track.js";

// Links, their QR codes and their statistics.
pub const LINKS: &str = "/-/links";
pub const NEW_LINK: &str = "/-/links/new";
/// The QR code of a link that is still being typed.
pub const NEW_LINK_QR: &str = "/-/links/new/qr.svg";
pub const EXPIRE_LINKS: &str = "/-/links/expire";
/// Undoes expiring links.
pub const UNEXPIRE_LINKS: &str = "/-/links/unexpire";
/// Makes expired links active again.
pub const REACTIVATE_LINKS: &str = "/-/links/bring-back";
/// Undoes making expired links active again.
pub const REEXPIRE_LINKS: &str = "/-/links/reexpire";
pub const TAG_LINKS: &str = "/-/links/tags";
pub const ARCHIVE_LINKS: &str = "/-/links/archive";
pub const UNARCHIVE_LINKS: &str = "/-/links/unarchive";
pub const TRASH_LINKS: &str = "/-/links/trash";
/// Takes links out of the trash.
pub const RESTORE_LINKS: &str = "/-/links/restore";
/// Deletes links for good.
pub const DELETE_LINKS: &str = "/-/links/delete";
pub const MOVE_LINKS: &str = "/-/links/move";
pub const REPLACE_IN_LINKS: &str = "/-/links/replace";
pub const COMPARE_LINKS: &str = "/-/links/compare";
/// Puts links into a campaign, or takes them out.
pub const ASSIGN_LINKS: &str = "/-/links/campaign";
pub const EXPORT_LINKS: &str = "/-/links/export";
/// The changes to many links that ran in the background.
pub const JOBS: &str = "/-/jobs";
pub const JOB: &str = "/-/jobs/{job}";
pub const TAGS: &str = "/-/tags";
pub const EDIT_TAG: &str = "/-/tags/edit";
pub const DELETE_TAG: &str = "/-/tags/delete";
/// The icon of a site that links lead to.
pub const SITE_ICON: &str = "/-/site-icon";
/// The results of the command palette.
pub const SEARCH: &str = "/-/search";
pub const LINK: &str = "/-/links/{id}";
pub const EDIT_LINK: &str = "/-/links/{id}/edit";
pub const DUPLICATE_LINK: &str = "/-/links/{id}/duplicate";
pub const LINK_QR: &str = "/-/links/{id}/qr";
pub const LINK_QR_PNG: &str = "/-/links/{id}/qr.png";
pub const LINK_QR_SVG: &str = "/-/links/{id}/qr.svg";
pub const LINK_QR_PDF: &str = "/-/links/{id}/qr.pdf";
pub const LINK_SHARE: &str = "/-/links/{id}/share";
pub const LINK_HISTORY: &str = "/-/links/{id}/history";
pub const LINK_TEST: &str = "/-/links/{id}/test";
/// The QR codes of several selected links.
pub const QR_SELECTION: &str = "/-/links/qr";
/// Fetches an image by its URL, for the editor's preview of a link's social card.
pub const IMAGE: &str = "/-/picture";
pub const LINK_STATS: &str = "/-/links/{id}/stats";
pub const ERASE_LINK_STATS: &str = "/-/links/{id}/stats/erase";
pub const STATS: &str = "/-/stats";
/// Statistics that are shared with anyone who has the token.
pub const SHARED: &str = "/-/shared/{token}";
pub const QR: &str = "/-/qr";
/// The style of the workspace's QR codes.
pub const QR_STYLE: &str = "/-/qr/style";
pub const QR_SAMPLE: &str = "/-/qr/sample.svg";

// Campaigns and conversions.
pub const CAMPAIGNS: &str = "/-/campaigns";
pub const NEW_CAMPAIGN: &str = "/-/campaigns/new";
pub const CAMPAIGN: &str = "/-/campaigns/{campaign}";
pub const CAMPAIGN_LINKS: &str = "/-/campaigns/{campaign}/links";
pub const CAMPAIGN_REPORT: &str = "/-/campaigns/{campaign}/report";
pub const ADD_CHANNELS: &str = "/-/campaigns/{campaign}/channels";
pub const EDIT_CAMPAIGN: &str = "/-/campaigns/{campaign}/edit";
pub const DELETE_CAMPAIGN: &str = "/-/campaigns/{campaign}/delete";
/// Explains how a site reports conversions, and shows them arriving.
pub const CONVERSIONS: &str = "/-/conversions";

// The settings of a user or of a workspace.
pub const SETTINGS: &str = "/-/settings";
pub const PASSWORD: &str = "/-/settings/password";
/// Links the account to an identity at the OpenID Connect provider.
pub const PROVIDER: &str = "/-/settings/provider";
pub const KEYS: &str = "/-/settings/keys";
pub const REVOKE_KEY: &str = "/-/settings/keys/revoke";
pub const TWO_FACTOR: &str = "/-/settings/two-factor";
/// The user's sessions.
pub const SESSIONS: &str = "/-/settings/logins";
pub const YOURLS_TOKEN: &str = "/-/settings/yourls";
pub const SHORTCUTS: &str = "/-/settings/shortcuts";
pub const WORKSPACE_SETTINGS: &str = "/-/settings/workspace";
/// The domains that a workspace's owners have added.
pub const DOMAINS: &str = "/-/settings/domains";
pub const DOMAIN: &str = "/-/settings/domains/{domain}";
pub const LINK_CHECKS: &str = "/-/settings/link-checks";
pub const WEEKLY_SUMMARY: &str = "/-/settings/weekly-summary";
pub const WEBHOOKS: &str = "/-/webhooks";
pub const WEBHOOK: &str = "/-/webhooks/{webhook}";
pub const IMPORT: &str = "/-/import";
pub const IMPORT_JOB: &str = "/-/import/{import}";
pub const IMPORT_FAILED_ROWS: &str = "/-/import/{import}/failed.csv";
pub const EXPORT_CSV: &str = "/-/export.csv";
pub const EXPORT_JSON: &str = "/-/export.json";
pub const WORKSPACES: &str = "/-/workspaces";
pub const WORKSPACE: &str = "/-/workspaces/{workspace}";
/// Lists a workspace's webhooks and shared statistics that are paused.
pub const PAUSED: &str = keepers::PAUSED_ROUTE;

// The administration of the whole site.
pub const ADMIN: &str = "/-/admin";
pub const ADMIN_USERS: &str = "/-/admin/users";
pub const ADMIN_USER: &str = "/-/admin/users/{user}";
pub const ADMIN_LINKS: &str = "/-/admin/links";
pub const ADMIN_LINK: &str = "/-/admin/links/{id}";
pub const ADMIN_DOMAINS: &str = "/-/admin/domains";
pub const ADMIN_DOMAIN: &str = "/-/admin/domains/{domain}";
pub const ADMIN_POLICY: &str = "/-/admin/policy";
pub const ADMIN_REPORTS: &str = reports::QUEUE_ROUTE;
pub const ADMIN_AUDIT: &str = "/-/admin/audit";

// The API's documentation.
pub const API_DOCS: &str = "/-/api-docs";
pub const OPENAPI: &str = "/api/v1/openapi.json";

/// The forms that can be posted without being signed in.
pub const PUBLIC_FORMS: [&str; 9] = [
    SETUP, LOGIN, LOGIN_CODE, SIGN_UP, JOIN, FORGOT, RESET, REPORT, SHARED,
];
/// The forms that anyone may post any number of times, to the same effect.
pub const REPEATABLE_FORMS: [&str; 3] = [LOGOUT, RESUME, UNSUBSCRIBE];

/// Returns the URL of a route, in the workspace of the page that is being rendered.
pub fn href(route: &str) -> String {
    let viewer = super::viewer();
    let route = in_workspace(route, viewer.workspace_id());
    viewer.duan.config.public_url.path(&route)
}

/// Returns the URL to which a form posts. This is [`href`] with the parameters that make the form
/// act only once, and only for the user to whom it was shown.
pub fn action(route: &str) -> String {
    let viewer = super::viewer();
    let previous_page_id = viewer.query.flash_page_id.clone();
    let author = viewer.user.as_ref().map(|user| user.id.to_string());
    let parameters = [
        (TOKEN, viewer.form_token.clone()),
        (AFTER, previous_page_id.unwrap_or_default()),
        (AUTHOR, author.unwrap_or_default()),
    ];
    with_query(&href(route), &parameters)
}

/// Returns the URL of a page that leads back to the one being rendered when it is done.
pub fn href_with_back(route: &str) -> String {
    href(&with_back(route, &super::viewer().current_route()))
}

/// Adds the route to which a page leads back when it is done.
pub fn with_back(route: &str, back: &str) -> String {
    with_query(route, &[("back", back)])
}

/// Adds the `workspace` parameter to a route that takes one and does not have it yet.
pub fn in_workspace(route: &str, workspace: Option<WorkspaceId>) -> String {
    match workspace {
        Some(id) if takes_workspace(route) && !has_workspace_parameter(route) => {
            with_query(route, &[(WORKSPACE_PARAMETER, id)])
        }
        _ => route.to_owned(),
    }
}

fn has_workspace_parameter(route: &str) -> bool {
    let mut parameters = route.split(['?', '&']).skip(1);
    parameters.any(|parameter| parameter.split('=').next() == Some(WORKSPACE_PARAMETER))
}

/// Whether a route's URL should name a workspace. It should not if the route lies outside the
/// dashboard, or is meant for people other than the signed-in user.
pub fn takes_workspace(route: &str) -> bool {
    let mut exceptions = PUBLIC_FORMS
        .into_iter()
        .chain([LOGOUT, UNSUBSCRIBE, "/-/assets"]);
    route.starts_with("/-/") && !exceptions.any(|prefix| is_at_or_below(route, prefix))
}

/// Whether a page or form is about the account or the site. It then works even when its URL names
/// a workspace that the user has left. Every other route refuses such a request.
pub fn needs_no_workspace(path: &str) -> bool {
    let prefixes = [
        PASSWORD,
        PROVIDER,
        OIDC_CALLBACK,
        KEYS,
        TWO_FACTOR,
        SESSIONS,
        SHORTCUTS,
        WORKSPACES,
        ADMIN,
    ];
    path == SETTINGS
        || prefixes
            .into_iter()
            .any(|prefix| is_at_or_below(path, prefix))
}

/// Whether `route` starts with the whole path segments of `prefix`.
fn is_at_or_below(route: &str, prefix: &str) -> bool {
    route
        .strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
}

/// Fills in the `{id}` placeholder of one of a link's routes.
pub fn with_link_id(route: &str, id: LinkId) -> String {
    route.replace("{id}", &id.to_string())
}

/// Fills in the one placeholder of a route such as [`WEBHOOK`].
pub fn with_id(route: &str, id: impl Display) -> String {
    let before_placeholder = route.split('{').next().unwrap_or_default();
    let after_placeholder = route.split('}').nth(1).unwrap_or_default();
    format!("{before_placeholder}{id}{after_placeholder}")
}

/// Adds the links that the statistics at `route` are to compare.
pub fn with_compared_links(route: &str, ids: &[LinkId]) -> String {
    let ids: Vec<String> = ids.iter().map(LinkId::to_string).collect();
    with_query(route, &[("links", ids.join(","))])
}

/// Appends query parameters to a route, before its fragment. Empty parameters are left out.
pub fn with_query(route: &str, query: &impl Serialize) -> String {
    let fragment_start = route.find('#').unwrap_or(route.len());
    let (before_fragment, fragment) = route.split_at(fragment_start);
    let query = serde_html_form::to_string(query).unwrap_or_default();
    let mut url = before_fragment.to_owned();
    for parameter in query.split('&') {
        if parameter.is_empty() || parameter.ends_with('=') {
            continue;
        }
        let separator = if url.contains('?') { '&' } else { '?' };
        url.push(separator);
        url.push_str(parameter);
    }
    url + fragment
}

/// Makes a route from the client safe to redirect to: returns `route` if it is a page of the
/// dashboard, and otherwise the list of links.
///
/// The path may hold only letters, digits, `/` and `-`. With dot segments it could climb out to a
/// short link, and from there to any site.
pub fn safe_return_route(route: &str) -> &str {
    let path = route.split('?').next().unwrap_or_default();
    let has_safe_path = path
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/-".contains(&byte));
    let is_valid_in_header = route.bytes().all(|byte| byte.is_ascii_graphic());
    if reserved_paths::is_reserved(path) && has_safe_path && is_valid_in_header {
        route
    } else {
        LINKS
    }
}

/// Returns the safe form of a route from the client, or `fallback` if that is empty.
pub fn return_route_or(route: &str, fallback: &str) -> String {
    if route.is_empty() {
        fallback
    } else {
        safe_return_route(route)
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_return_url_cannot_leave_the_dashboard() {
        assert_eq!(
            safe_return_route("/-/links?q=a.b%20c"),
            "/-/links?q=a.b%20c"
        );
        for route in [
            "",
            "https://example.com",
            "//example.com",
            "/\\example.com",
            "/slug",
            "/-/../slug",
            "/-/%2e%2e/a",
            "/-/?\n",
        ] {
            assert_eq!(safe_return_route(route), LINKS, "{route}");
        }
    }
}
