//! A form's outcome, carried across its redirect in a cookie and shown once.
//!
//! Not in the address, where anyone could forge it, and not in the session, which would put a
//! new API key into the database.

use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use duan_core::public_url::PublicUrl;
use serde::{Deserialize, Serialize};
use tower_sessions::cookie::time::Duration;
use tower_sessions::cookie::{Cookie, SameSite};

const COOKIE: &str = "duan_flash";

#[derive(Clone, Serialize, Deserialize)]
pub enum Flash {
    Created {
        id: i64,
        reused: bool,
    },
    Saved,
    /// `undo` holds the links, if they fit a cookie.
    Expired {
        count: usize,
        undo: Vec<i64>,
    },
    BroughtBack {
        count: usize,
        undo: Vec<i64>,
    },
    Tagged {
        count: usize,
    },
    Deleted {
        count: usize,
    },
    Erased,
    Restored,
    PasswordChanged,
    KeyCreated {
        key: String,
    },
    KeyRevoked,
}

impl Flash {
    pub(super) fn read(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == COOKIE)?;
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(cookie.value()).ok()?).ok()
    }

    /// A `Set-Cookie` value that stores the flash, or with `None` removes it.
    pub(super) fn cookie(flash: Option<&Self>, public_url: &PublicUrl) -> String {
        let json = flash.and_then(|flash| serde_json::to_vec(flash).ok()).unwrap_or_default();
        Cookie::build((COOKIE, URL_SAFE_NO_PAD.encode(json)))
            .path(public_url.path("/-"))
            .http_only(true)
            .secure(public_url.is_https())
            .same_site(SameSite::Strict)
            .max_age(if flash.is_some() { Duration::MINUTE } else { Duration::ZERO })
            .to_string()
    }
}
