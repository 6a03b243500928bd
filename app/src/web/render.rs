//! Renders a Leptos view on the server into an HTTP response, with its status and security headers.

use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use duan_core::Error;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::{JoinError, spawn_blocking};

use super::{FormError, Viewer, cookies, flash};
use crate::pages::FailurePage;

/// Limits how many pages are rendered at the same time.
static RENDER_PERMITS: Semaphore = Semaphore::const_new(2);

/// What the handler of a page returns.
pub type PageResult = Result<Response, PageError>;

/// An error that [`super::with_viewer`] will show as a page.
#[derive(Clone)]
pub struct PageError(Arc<Error>);

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        Self(Arc::new(error))
    }
}

impl IntoResponse for PageError {
    /// Returns an empty response that carries the failure as an extension. Only the middleware
    /// has the viewer, which is needed to render the page.
    fn into_response(self) -> Response {
        (self.0.status(), axum::Extension(self)).into_response()
    }
}

/// A function that builds a page's view. Boxing it lets all pages share one compiled renderer.
type BoxedView = Box<dyn FnOnce() -> AnyView + Send>;

impl Viewer {
    /// Renders a page for this viewer.
    pub async fn show<V: IntoView + 'static>(
        &self,
        page: impl FnOnce() -> V + Send + 'static,
    ) -> PageResult {
        self.show_form(None, page).await
    }

    /// Renders a page with a form. If the form has just been refused, the page shows `error` and
    /// has an error status.
    pub async fn show_form<V: IntoView + 'static>(
        &self,
        error: Option<Error>,
        page: impl FnOnce() -> V + Send + 'static,
    ) -> PageResult {
        let page: BoxedView = Box::new(move || page().into_any());
        Ok(self.render(error.as_ref(), page).await)
    }

    /// Renders the page that tells the viewer about a failure.
    pub(super) async fn render_error_page(&self, failure: &PageError) -> Response {
        let PageError(error) = failure;
        let status = error.status();
        let page: BoxedView = Box::new(move || view! { <FailurePage status /> }.into_any());
        self.render(Some(error), page).await
    }

    async fn render(&self, error: Option<&Error>, page: BoxedView) -> Response {
        let form_error = error.map(|error| FormError {
            field: error.field().map(str::to_owned),
            text: error.log_and_describe(self.language),
        });
        let rendering = render_buffered(Arc::new(self.clone()), form_error, page);
        let Ok(mut response) = run_on_blocking_thread(rendering).await else {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        };

        *response.status_mut() = match error.map(Error::status) {
            None => StatusCode::OK,
            // A form with a conflict comes back to be corrected, as one with a wrong value does.
            Some(StatusCode::CONFLICT) => StatusCode::UNPROCESSABLE_ENTITY,
            Some(status) => status,
        };
        let headers = response.headers_mut();
        // Under `no-referrer`, browsers would hide the `Origin` that the cross-site check needs.
        headers.insert(
            header::REFERRER_POLICY,
            HeaderValue::from_static("same-origin"),
        );
        if let Some(seconds) = error.and_then(Error::retry_after_seconds) {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if self.flash.is_some() {
            self.remove_flash_cookie(headers);
        }
        if let Some(cookie) = cookies::update_editor_cookie(self) {
            headers.append(header::SET_COOKIE, cookie);
        }
        response
    }

    /// Tells the browser to delete the flash cookie, so that its message is shown only once.
    fn remove_flash_cookie(&self, headers: &mut HeaderMap) {
        let cookie = flash::cookie(self.query.flash_page_id.as_deref());
        let removal = cookie.set_cookie_header(None::<&()>, &self.duan.config.public_url);
        if let Ok(removal) = removal.try_into() {
            headers.append(header::SET_COOKIE, removal);
        }
    }
}

/// Waits for a permit, and renders on a blocking thread.
///
/// That keeps the async workers free to serve redirects. It also means that rendering always
/// finishes once it has begun, which matters because Leptos skips its clean-up if a response is
/// dropped midway.
async fn run_on_blocking_thread(
    rendering: impl Future<Output = Response> + Send + 'static,
) -> Result<Response, JoinError> {
    let permit = RENDER_PERMITS.acquire().await;
    let runtime = Handle::current();
    spawn_blocking(move || {
        let _permit = permit;
        runtime.block_on(rendering)
    })
    .await
}

/// Renders the page with the viewer and the form's error as context. Leptos returns a stream, which
/// is read to its end here, so that no rendering is left for later.
async fn render_buffered(
    viewer: Arc<Viewer>,
    form_error: Option<FormError>,
    page: BoxedView,
) -> Response {
    let request = Request::from_parts(Parts::clone(&viewer.request), Body::empty());
    let set_up_context = move || {
        provide_context(viewer.clone());
        if let Some(error) = form_error.clone() {
            provide_context(error);
        }
        set_content_security_policy();
    };
    // Leptos requires a function that it could call many times, but calls it only once. The mutex
    // lets that one call take the `FnOnce` out.
    let page = Arc::new(Mutex::new(Some(page)));
    let build_view = move || {
        let page = page.lock().ok()?.take()?;
        Some(page())
    };

    let handler = leptos_axum::render_app_async_with_context(set_up_context, build_view);
    let (parts, body) = handler(request).await.into_parts();
    match to_bytes(body, usize::MAX).await {
        Ok(html) => Response::from_parts(parts, Body::from(html)),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Sets the `Content-Security-Policy` of the page that is being rendered. Inline scripts run only
/// with the nonce that Leptos has generated for the page.
fn set_content_security_policy() {
    if let Some(nonce) = use_nonce()
        && let Some(response) = use_context::<ResponseOptions>()
        && let Ok(policy) = content_security_policy(&nonce).try_into()
    {
        response.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
}

fn content_security_policy(nonce: &str) -> String {
    format!(
        "default-src 'none'; \
         script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; \
         style-src 'self'; \
         img-src 'self'; \
         connect-src 'self'; \
         form-action 'self'; \
         base-uri 'none'; \
         frame-ancestors 'none'"
    )
}
