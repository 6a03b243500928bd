//! The dashboard's cookies, apart from that of the session.

use std::borrow::Cow;

use axum::http::{HeaderMap, HeaderValue, header};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use duan_core::model::public_url::PublicUrl;
use duan_core::redirect::EDITOR_COOKIE;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower_sessions::cookie::time::Duration;
use tower_sessions::cookie::{Cookie, SameSite};

use super::Viewer;

const EDITOR_COOKIE_LIFETIME: Duration = Duration::days(14);

/// Returns the value of the request's cookie with this name.
pub fn find_value(headers: &HeaderMap, name: &str) -> Option<String> {
    let cookie = headers
        .get_all(header::COOKIE)
        .into_iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(Cookie::split_parse)
        .filter_map(Result::ok)
        .find(|cookie| cookie.name() == name)?;
    Some(cookie.value().to_owned())
}

/// Returns a `Set-Cookie` value if the browser has to gain or lose the cookie that tells short links
/// that an editor is signed in.
pub(super) fn update_editor_cookie(viewer: &Viewer) -> Option<HeaderValue> {
    let has_cookie = find_value(&viewer.request.headers, EDITOR_COOKIE).is_some();
    let max_age = match (viewer.may_edit(), has_cookie) {
        (true, false) => EDITOR_COOKIE_LIFETIME,
        (false, true) => Duration::ZERO,
        _ => return None,
    };
    let public_url = &viewer.duan.config.public_url;
    let cookie = Cookie::build((EDITOR_COOKIE, "1"))
        .path(public_url.path("/"))
        .http_only(true)
        .secure(public_url.is_https())
        .same_site(SameSite::Lax)
        .max_age(max_age);
    cookie.to_string().try_into().ok()
}

/// Describes a dashboard cookie that holds a value as JSON in Base64. The value is not signed.
pub struct JsonCookie {
    pub name: Cow<'static, str>,
    /// How long the browser keeps the cookie.
    pub max_age_minutes: i64,
    /// Whether the browser also sends the cookie when another site leads here (`SameSite=Lax`).
    pub is_sent_cross_site: bool,
}

impl JsonCookie {
    /// Reads the value from a request. Returns `None` if the cookie is missing or malformed.
    pub fn read<T: DeserializeOwned>(&self, headers: &HeaderMap) -> Option<T> {
        let encoded = find_value(headers, &self.name)?;
        let json = URL_SAFE_NO_PAD.decode(encoded).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Returns a `Set-Cookie` value that stores `content`, or with `None` removes the cookie.
    pub fn set_cookie_header(
        &self,
        content: Option<&impl Serialize>,
        public_url: &PublicUrl,
    ) -> String {
        let json = content
            .and_then(|content| serde_json::to_vec(content).ok())
            .unwrap_or_default();
        let same_site = if self.is_sent_cross_site {
            SameSite::Lax
        } else {
            SameSite::Strict
        };
        let max_age = match content {
            Some(_) => Duration::minutes(self.max_age_minutes),
            None => Duration::ZERO,
        };
        Cookie::build((self.name.clone(), URL_SAFE_NO_PAD.encode(json)))
            .path(public_url.path("/-"))
            .http_only(true)
            .secure(public_url.is_https())
            .same_site(same_site)
            .max_age(max_age)
            .to_string()
    }
}
