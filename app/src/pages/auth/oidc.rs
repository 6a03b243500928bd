//! Signing in through an OpenID Connect provider: the redirect to it, and the callback from it.

use std::borrow::Cow;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use duan_core::Error;
use duan_core::accounts::oidc::{Callback, SignInAttempt};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::sign_in::{self, SignInQuery};
use super::{StepFields, sign_in_user};
use crate::pages::settings;
use crate::web::cookies::JsonCookie;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, Query, SignedIn, Viewer, viewer};

/// While the browser is at the provider, this cookie holds a [`PendingAttempt`].
///
/// Storing that in the session would let anyone fill the database without signing in.
const ATTEMPT_COOKIE: JsonCookie = JsonCookie {
    name: Cow::Borrowed("duan_provider"),
    max_age_minutes: 15,
    is_sent_cross_site: true,
};

#[derive(Serialize, Deserialize)]
struct PendingAttempt {
    attempt: SignInAttempt,
    /// The route to open after signing in.
    next: String,
}

/// Starts a sign-in attempt, and redirects the browser to the provider.
pub async fn redirect_to_provider(viewer: Viewer, Query(query): Query<SignInQuery>) -> PageResult {
    let config = &viewer.duan.config;
    let provider = config.provider.as_ref().ok_or_else(Error::not_found)?;
    match provider.begin(&viewer.duan).await {
        Ok(started) => {
            let content = PendingAttempt {
                attempt: started.attempt,
                next: query.next,
            };
            let cookie = ATTEMPT_COOKIE.set_cookie_header(Some(&content), &config.public_url);
            let redirect = Redirect::to(&started.provider_url);
            Ok(([(header::SET_COOKIE, cookie)], redirect).into_response())
        }
        Err(error) => sign_in::render_page(&viewer, query, None, Some(error)).await,
    }
}

/// Handles the provider's callback: signs the user in, or shows the sign-in page with the error.
/// In both cases the attempt's cookie is removed. The callback also ends the linking of an identity.
pub async fn handle_callback(
    viewer: Viewer,
    signed_in: Result<SignedIn, Response>,
    headers: HeaderMap,
    Query(query): Query<Callback>,
) -> PageResult {
    let duan = &viewer.duan;
    let provider = duan.config.provider.as_ref().ok_or_else(Error::not_found)?;
    if let Ok(signed_in) = signed_in
        && let Some(attempt) = settings::provider::take_linking_attempt(&signed_in, &query).await?
    {
        return settings::provider::finish_linking(&signed_in, provider, attempt, &query).await;
    }
    let (attempt, next) = ATTEMPT_COOKIE
        .read(&headers)
        .map(|PendingAttempt { attempt, next }| (attempt, next))
        .unzip();
    let step = StepFields {
        next: next.unwrap_or_default(),
        ..StepFields::default()
    };

    let result = match provider.finish(duan, attempt, &query).await {
        Ok(user) => sign_in_user(&viewer, user, "provider", &step).await,
        Err(error) => Err(error),
    };
    let response = match result {
        Ok(response) => response,
        Err(error) => {
            let prefilled = SignInQuery {
                email: String::new(),
                next: step.next,
            };
            sign_in::render_page(&viewer, prefilled, None, Some(error.without_field())).await?
        }
    };
    let removal_cookie = ATTEMPT_COOKIE.set_cookie_header(None::<&()>, &duan.config.public_url);
    Ok(([(header::SET_COOKIE, removal_cookie)], response).into_response())
}

/// The button that signs in through the provider. It renders nothing if none is configured.
///
/// It is a link and not a form, because the content security policy lets no form lead to another
/// site.
#[component]
pub fn ProviderButton(
    /// The browser opens this route after signing in.
    #[prop(into)]
    next: String,
    #[prop(optional)] in_new_tab: bool,
) -> impl IntoView {
    let viewer = viewer();
    let provider = viewer.duan.config.provider.as_ref()?;
    let label = t!("sign-in-with", provider = provider.name.as_str());
    let url = href(&routes::with_query(routes::OIDC_LOGIN, &[("next", next)]));
    let target = in_new_tab.then_some("_blank");
    Some(view! { <a class="button" href=url target=target>{label}</a> })
}
