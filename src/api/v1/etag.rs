//! The `ETag` and `If-Match` headers, which keep an edit from overwriting someone else's.

use axum::Json;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};

use crate::Duan;
use crate::model::links::{Link, Precondition};

/// Builds a response with a link as its JSON body, and with the link's `ETag`.
pub(super) fn link_with_etag(duan: &Duan, link: Link) -> Response {
    let etag = format!("\"{}\"", link.etag());
    ([(header::ETAG, etag)], Json(duan.link_json(link))).into_response()
}

/// Reads a request's `If-Match` headers. A weak tag counts like a strong one, since a proxy that
/// compresses responses weakens their tags.
pub(super) fn parse_if_match(headers: &HeaderMap) -> Precondition {
    let tags: Vec<&str> = headers
        .get_all(header::IF_MATCH)
        .iter()
        .map(|line| line.to_str().unwrap_or_default())
        .flat_map(|line| line.split(','))
        .map(str::trim)
        .collect();
    if tags.is_empty() || tags.contains(&"*") {
        return Precondition::None;
    }
    let bare_tags = tags
        .iter()
        .map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned())
        .collect();
    Precondition::Matches(bare_tags)
}
