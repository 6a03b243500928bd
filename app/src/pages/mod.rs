//! The pages. A handler authenticates, calls an operation, and renders or redirects.

mod api_docs;
mod failure;
mod links;

mod qr;
mod settings;
mod sign_in;
mod stats;
mod visitors;

use std::sync::Arc;

use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, middleware};
use duan_core::accounts::logins;
use duan_core::error::RefusalKind;
use duan_core::{Duan, Error, message};
use tower_http::csrf::CsrfLayer;

pub use failure::FailurePage;
pub use visitors::for_visitors;

use crate::web::{Failure, Viewer, assets, routes, with_viewer};

pub fn router(duan: &Arc<Duan>) -> anyhow::Result<Router> {
    any_spawner::Executor::init_tokio()?;
    let refuse_cross_site = |_| {
        Failure::from(Error::refused(RefusalKind::Forbidden, message!("cross-site-post"))).into_response()
    };
    let same_site_only = CsrfLayer::new().add_trusted_origin(duan.config.public_url.origin())?;
    let home = || get(async |viewer: Viewer| viewer.go_to(routes::LINKS));

    let pages = Router::new()
        .route("/", home())
        .route("/-", home())
        .route("/-/", home())
        .route(routes::SETUP, get(sign_in::show_setup).post(sign_in::set_up))
        .route(routes::LOGIN, get(sign_in::show_login).post(sign_in::sign_in))
        .route(routes::LOGOUT, post(sign_in::sign_out))
        .route(routes::LINKS, get(links::home::show).post(links::home::shorten))
        .route(routes::EXPIRE_LINKS, post(links::selection::expire))
        .route(routes::BRING_BACK_LINKS, post(links::selection::bring_back))
        .route(routes::TAG_LINKS, get(links::retag::show).post(links::retag::save))
        .route(routes::DELETE_LINKS, get(links::delete::ask).post(links::delete::confirm))
        .route(routes::LINK, get(links::detail::show))
        .route(routes::EDIT_LINK, get(links::edit::show).post(links::edit::submit))
        .route(routes::PICTURE, get(links::edit::picture))
        .route(routes::LINK_HISTORY, get(links::history::show).post(links::history::restore))
        .route(routes::LINK_SHARE, get(links::share::show))
        .route(routes::LINK_QR, get(qr::style::show).post(qr::style::submit))
        .route(routes::LINK_QR_PNG, get(qr::style::file))
        .route(routes::LINK_QR_SVG, get(qr::style::file))
        .route(routes::LINK_QR_PDF, get(qr::style::file))
        .route(routes::QR_SELECTION, get(qr::selection::show))
        .route(routes::ERASE_LINK_STATS, post(stats::erase::erase))
        .route(routes::STATS, get(stats::overview::show))
        .merge(statistics_parts(routes::STATS))
        .merge(statistics_parts(routes::LINK_STATS))
        .route(routes::SHARED, get(stats::sharing::show))
        .route(routes::QR, get(qr::start::show).post(qr::start::shorten))
        .route(routes::SETTINGS, get(settings::show).post(settings::save_preferences))
        .route(routes::PASSWORD, post(settings::change_password))
        .route(routes::KEYS, post(settings::create_key))
        .route(routes::REVOKE_KEY, post(settings::revoke_key))
        .route(routes::API_DOCS, get(api_docs::show))
        // A form's address, opened from the history or the address bar.
        .method_not_allowed_fallback(async |viewer: Viewer| viewer.go_to(routes::LINKS))
        .fallback(async || Failure::from(Error::not_found()))
        .layer(same_site_only.with_rejection_response(refuse_cross_site))
        .layer(middleware::from_fn_with_state(duan.clone(), with_viewer))
        .layer(logins::layer(duan));
    Ok(assets::router().merge(pages))
}

/// What the statistics of a link and of a workspace both have beneath them.
fn statistics_parts(folder: &str) -> Router {
    Router::new()
        .route(&format!("{folder}/live"), get(stats::feeds::live))
        .route(&format!("{folder}/share"), post(stats::sharing::create))
        .route(&format!("{folder}/unshare"), post(stats::sharing::revoke))
        .route(&format!("{folder}/{{file}}"), get(stats::feeds::download))
}
