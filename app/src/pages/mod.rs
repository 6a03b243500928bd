//! The server-rendered pages, and the router that leads to them.
//!
//! Each handler authenticates the request, calls an operation of the backend, and then renders a
//! page or redirects.

mod admin;
mod api_docs;
mod auth;
mod campaigns;
mod conversions;
mod domain_form;
mod failure;
mod import;
mod links;
mod qr;
mod report;
mod search;
mod settings;
mod stats;
mod tags;
mod unsubscribe;
mod visitors;
mod webhooks;
mod workspaces;

use std::sync::Arc;

use axum::http::{Extensions, HeaderMap, header};
use axum::response::IntoResponse;
use axum::{Router, middleware};
use duan_core::accounts::sessions;
use duan_core::http::route_table::{Route, RouteTable};
use duan_core::model::links::job::BulkAction;
use duan_core::{Duan, Error, message};
use tower_http::compression::CompressionLayer;
use tower_http::csrf::CsrfLayer;

pub use auth::resume::{ask_to_sign_in, offer_retry};
pub use failure::FailurePage;
pub use visitors::visitor_pages;

use self::links::bulk;
use crate::components::action_route;
use crate::web::{PageError, Viewer, assets, idempotency, routes, with_viewer};

/// Builds the router for the pages and their static assets, with the middleware that pages need.
pub fn router(duan: &Arc<Duan>) -> anyhow::Result<Router> {
    any_spawner::Executor::init_tokio()?;
    let refuse_cross_site =
        |_| PageError::from(Error::forbidden(message!("cross-site-post"))).into_response();
    let same_site_only = CsrfLayer::new().add_trusted_origin(duan.config.public_url.origin())?;
    let is_html = |_, _, headers: &HeaderMap, _: &Extensions| {
        headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|content_type| content_type.as_bytes().starts_with(b"text/html"))
    };
    let pages = page_routes()
        .into_router()
        // A URL that only takes posts may still be opened from the browser's history or address
        // bar, and then leads to the list of links.
        .method_not_allowed_fallback(async |viewer: Viewer| viewer.redirect_to(routes::LINKS))
        .fallback(async || PageError::from(Error::not_found()))
        .layer(middleware::from_fn(idempotency::deduplicate_posts))
        .layer(same_site_only.with_rejection_response(refuse_cross_site))
        .layer(middleware::from_fn_with_state(duan.clone(), with_viewer))
        .layer(sessions::layer(duan))
        .layer(middleware::from_fn_with_state(
            duan.clone(),
            idempotency::record_responses,
        ))
        .layer(CompressionLayer::new().compress_when(is_html));
    Ok(assets::routes().into_router().merge(pages))
}

/// Lists every route that [`router`] serves.
pub fn list_routes() -> Vec<Route> {
    assets::routes().merge(page_routes()).into_routes()
}

fn page_routes() -> RouteTable {
    public_routes()
        .merge(link_routes())
        .merge(bulk_routes())
        .merge(qr_routes())
        .merge(stats_routes())
        .merge(campaign_routes())
        .merge(settings_routes())
        .merge(admin_routes())
}

/// Returns the routes that work without being signed in.
fn public_routes() -> RouteTable {
    let home = async |viewer: Viewer| viewer.redirect_to(routes::LINKS);
    RouteTable::default()
        .get("/", home)
        .get("/-", home)
        .get("/-/", home)
        .form(routes::SETUP, auth::setup::show, auth::setup::submit)
        .form(routes::LOGIN, auth::sign_in::show, auth::sign_in::submit)
        .form(
            routes::LOGIN_CODE,
            auth::two_factor::show,
            auth::two_factor::submit,
        )
        .post(routes::RESUME, auth::resume::show_next_step)
        .get(routes::OIDC_LOGIN, auth::oidc::redirect_to_provider)
        .get(routes::OIDC_CALLBACK, auth::oidc::handle_callback)
        .post(routes::LOGOUT, auth::sign_in::sign_out)
        .form(routes::SIGN_UP, auth::sign_up::show, auth::sign_up::submit)
        .form(routes::JOIN, auth::join::show, auth::join::submit)
        .form(
            routes::FORGOT,
            auth::reset::show_request,
            auth::reset::submit_request,
        )
        .form(routes::RESET, auth::reset::show, auth::reset::submit)
        .form(routes::REPORT, report::show, report::submit)
        .get(routes::SHARED, stats::shared::show)
        .post(routes::SHARED, stats::shared::unlock)
        .form(routes::UNSUBSCRIBE, unsubscribe::show, unsubscribe::submit)
        .get(routes::API_DOCS, api_docs::show)
}

/// Returns the routes for single links, for tags, and for importing.
fn link_routes() -> RouteTable {
    RouteTable::default()
        .form(routes::LINKS, links::home::show, links::new::submit)
        .get(routes::NEW_LINK, links::new::show)
        .get(routes::NEW_LINK_QR, links::new::show_qr_code)
        .get(routes::LINK, links::detail::show)
        .form(routes::EDIT_LINK, links::edit::show, links::edit::submit)
        .post(routes::DUPLICATE_LINK, links::edit::duplicate)
        .form(
            routes::LINK_HISTORY,
            links::history::show,
            links::history::restore,
        )
        .form(
            routes::LINK_TEST,
            links::split_test::show,
            links::split_test::end,
        )
        .get(routes::LINK_SHARE, links::share::show)
        .get(routes::IMAGE, links::images::proxy)
        .get(routes::SITE_ICON, links::images::site_icon)
        .get(routes::SEARCH, search::show)
        .get(routes::TAGS, tags::show_all)
        .form(routes::EDIT_TAG, tags::show, tags::submit)
        .form(routes::DELETE_TAG, tags::confirm_deleting, tags::delete)
        .form(routes::IMPORT, import::upload::show, import::upload::submit)
        .form(routes::IMPORT_JOB, import::job::show, import::job::submit)
        .get(
            routes::IMPORT_FAILED_ROWS,
            import::job::download_failed_rows,
        )
}

/// Returns the routes that act on a selection of links.
fn bulk_routes() -> RouteTable {
    use BulkAction::{Archive, Expire, Reactivate, Reexpire, Restore, Trash, Unarchive, Unexpire};
    let mut table = RouteTable::default()
        .form(routes::TAG_LINKS, bulk::retag::show, bulk::retag::submit)
        .form(routes::MOVE_LINKS, bulk::moving::show, bulk::moving::submit)
        .form(
            routes::DELETE_LINKS,
            bulk::delete::show,
            bulk::delete::submit,
        )
        .form(
            routes::REPLACE_IN_LINKS,
            bulk::replace::show,
            bulk::replace::submit,
        )
        .form(
            routes::ASSIGN_LINKS,
            bulk::assign::show,
            bulk::assign::submit,
        )
        .get(routes::COMPARE_LINKS, bulk::compare)
        .get(routes::EXPORT_LINKS, bulk::export::show)
        .get(routes::EXPORT_CSV, bulk::export::download)
        .get(routes::EXPORT_JSON, bulk::export::download)
        .get(routes::JOBS, bulk::job::show_all)
        .form(routes::JOB, bulk::job::show, bulk::job::submit);
    for action in [
        Expire, Reactivate, Unexpire, Reexpire, Archive, Unarchive, Trash, Restore,
    ] {
        table = table.post(action_route(action), move |viewer, form| {
            bulk::act(viewer, form, action)
        });
    }
    table
}

fn qr_routes() -> RouteTable {
    RouteTable::default()
        .form(routes::QR, qr::start::show, qr::start::shorten)
        .form(
            routes::QR_STYLE,
            qr::workspace_style::show,
            qr::workspace_style::submit,
        )
        .get(routes::QR_SAMPLE, qr::workspace_style::show_sample)
        .get(routes::QR_SELECTION, qr::selection::show)
        .form(routes::LINK_QR, qr::style::show, qr::style::submit)
        .get(routes::LINK_QR_PNG, qr::style::download)
        .get(routes::LINK_QR_SVG, qr::style::download)
        .get(routes::LINK_QR_PDF, qr::style::download)
}

/// Returns the routes for the statistics of a workspace, a tag or a link.
fn stats_routes() -> RouteTable {
    let mut table = RouteTable::default()
        .form(
            routes::ERASE_LINK_STATS,
            stats::erase::show,
            stats::erase::erase,
        )
        .get(routes::STATS, stats::overview::show);
    for folder in [routes::STATS, routes::LINK_STATS] {
        table = table
            .get(&format!("{folder}/live"), stats::endpoints::stream_totals)
            .post(&format!("{folder}/share"), stats::sharing::create)
            .post(&format!("{folder}/unshare"), stats::sharing::revoke)
            .form(
                &format!("{folder}/report"),
                stats::report_settings::show,
                stats::report_settings::submit,
            )
            .get(&format!("{folder}/{{file}}"), stats::endpoints::download);
    }
    table
}

fn campaign_routes() -> RouteTable {
    RouteTable::default()
        .get(routes::CAMPAIGNS, campaigns::list::show)
        .form(
            routes::NEW_CAMPAIGN,
            campaigns::new::show,
            campaigns::new::submit,
        )
        .get(routes::CAMPAIGN, campaigns::frame::show_results)
        .form(
            routes::CAMPAIGN_LINKS,
            campaigns::links::show,
            campaigns::links::remove,
        )
        .get(routes::CAMPAIGN_REPORT, campaigns::frame::show_sharing)
        .form(
            routes::ADD_CHANNELS,
            campaigns::add_channels::show,
            campaigns::add_channels::submit,
        )
        .form(
            routes::EDIT_CAMPAIGN,
            campaigns::edit::show,
            campaigns::edit::submit,
        )
        .form(
            routes::DELETE_CAMPAIGN,
            campaigns::edit::confirm_deleting,
            campaigns::edit::delete,
        )
        .form(
            routes::CONVERSIONS,
            conversions::show,
            conversions::set_default,
        )
}

/// Returns the routes for a user's settings, webhooks and workspaces.
fn settings_routes() -> RouteTable {
    RouteTable::default()
        .form(routes::SETTINGS, settings::show, settings::save_preferences)
        .post(routes::PASSWORD, settings::change_password)
        .post(routes::PROVIDER, settings::provider::submit)
        .form(routes::KEYS, settings::keys::show, settings::keys::create)
        .post(routes::REVOKE_KEY, settings::keys::revoke)
        .post(routes::SESSIONS, settings::sessions::revoke)
        .form(
            routes::TWO_FACTOR,
            settings::two_factor::show,
            settings::two_factor::submit,
        )
        .post(routes::YOURLS_TOKEN, settings::yourls::submit)
        .form(
            routes::SHORTCUTS,
            settings::shortcuts::show,
            settings::shortcuts::submit,
        )
        .form(
            routes::WORKSPACE_SETTINGS,
            settings::workspace::show,
            settings::workspace::set_domain,
        )
        .form(
            routes::DOMAINS,
            settings::domains::show_all,
            settings::domains::add,
        )
        .form(
            routes::DOMAIN,
            settings::domains::show,
            settings::domains::submit,
        )
        .post(routes::LINK_CHECKS, settings::workspace::set_link_checks)
        .post(
            routes::WEEKLY_SUMMARY,
            settings::workspace::set_weekly_summary,
        )
        .form(routes::WEBHOOKS, webhooks::show_all, webhooks::add)
        .form(routes::WEBHOOK, webhooks::show, webhooks::submit)
        .form(
            routes::WORKSPACES,
            workspaces::list::show,
            workspaces::list::submit,
        )
        .form(
            routes::WORKSPACE,
            workspaces::team::show,
            workspaces::team::submit,
        )
        .form(
            routes::PAUSED,
            workspaces::paused::show,
            workspaces::paused::submit,
        )
}

/// Returns the routes of the admin area.
fn admin_routes() -> RouteTable {
    RouteTable::default()
        .get(routes::ADMIN, admin::overview::show)
        .form(
            routes::ADMIN_USERS,
            admin::users::show,
            admin::users::submit,
        )
        .form(routes::ADMIN_USER, admin::user::show, admin::user::submit)
        .get(routes::ADMIN_LINKS, admin::links::show_all)
        .form(routes::ADMIN_LINK, admin::links::show, admin::links::submit)
        .form(
            routes::ADMIN_DOMAINS,
            admin::domains::show_all,
            admin::domains::add,
        )
        .form(
            routes::ADMIN_DOMAIN,
            admin::domains::show,
            admin::domains::submit,
        )
        .form(
            routes::ADMIN_POLICY,
            admin::policy::show,
            admin::policy::submit,
        )
        .form(
            routes::ADMIN_REPORTS,
            admin::reports::show,
            admin::reports::submit,
        )
        .get(routes::ADMIN_AUDIT, admin::audit::show)
}
