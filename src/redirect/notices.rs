//! The small pages for visitors who cannot be redirected, rendered once at start-up.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::text::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    NotFound,
    /// Not found, and it looks like a code with a wrong character.
    Mistyped,
    Expired,
    Deleted,
    Unavailable,
}

impl Notice {
    const ALL: [Self; 5] = [Self::NotFound, Self::Mistyped, Self::Expired, Self::Deleted, Self::Unavailable];

    fn status(self) -> StatusCode {
        match self {
            Self::NotFound | Self::Mistyped => StatusCode::NOT_FOUND,
            Self::Expired | Self::Deleted => StatusCode::GONE,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

pub struct NoticePages(HashMap<(Notice, Language), Bytes>);

impl NoticePages {
    pub fn new(render: impl Fn(Notice, Language) -> String) -> Self {
        let keys =
            Notice::ALL.into_iter().flat_map(|notice| Language::ALL.map(|language| (notice, language)));
        Self(keys.map(|key| (key, render(key.0, key.1).into())).collect())
    }

    pub fn reply(&self, notice: Notice, request_headers: &HeaderMap) -> Response {
        let page = self.0.get(&(notice, Language::preferred(request_headers))).cloned().unwrap_or_default();
        let headers = [
            (header::CONTENT_TYPE, "text/html; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'self'; img-src 'self'"),
        ];
        (notice.status(), headers, page).into_response()
    }
}
