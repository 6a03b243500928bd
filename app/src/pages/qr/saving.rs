//! Saving a QR code's style, merged with whatever was saved while its form was open.
//!
//! The form carries fingerprints of the values that it first showed, from which a merge tells what
//! the user changed. Downloading the code saves the style too, but the browser stays on the same
//! page, whose fingerprints are then out of date. The new ones wait in a cookie. Without them, the
//! page's next change would conflict with its own last one.

use std::borrow::Cow;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use duan_core::Result;
use duan_core::links::{self, qr};
use duan_core::model::links::LinkId;
use duan_core::model::qr_style::QrStyle;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::style_form::{INPUTS, read_style, style_to_form};
use crate::components::{Hidden, fingerprints_field};
use crate::web::cookies::JsonCookie;
use crate::web::merge::{FINGERPRINTS, SaveAttempt, retry_while_stale};
use crate::web::{Fields, SignedIn};

/// The hidden field with an id that tells one rendering of the form from the browser's others.
const PAGE_ID_FIELD: &str = "page";
/// A browser may have several codes open in its tabs. This many downloads fit in the cookie.
const MAX_DOWNLOADS: usize = 8;
/// The cookie with the latest [`Download`] of each page, newest first.
const DOWNLOADS_COOKIE: JsonCookie = JsonCookie {
    name: Cow::Borrowed("duan_qr"),
    max_age_minutes: 24 * 60,
    is_sent_cross_site: false,
};

/// What the cookie remembers about a download.
#[derive(Serialize, Deserialize)]
struct Download {
    /// The id of the page from which the code was downloaded.
    page: i64,
    /// The fingerprints of the style that was downloaded.
    shown: String,
}

/// Renders the hidden fields that saving needs: the fingerprints, and a new id for the page.
pub(super) fn render_hidden_fields(form: &Fields) -> AnyView {
    let page_id = jiff::Timestamp::now().as_microsecond().to_string();
    view! {
        {fingerprints_field(form)}
        <Hidden name=PAGE_ID_FIELD value=page_id />
    }
    .into_any()
}

/// Adds a cookie to a download's response, with the fingerprints of the downloaded style.
pub(super) fn remember_download(
    response: Response,
    viewer: &SignedIn,
    request_headers: &HeaderMap,
    form: &Fields,
    style: &QrStyle,
) -> Response {
    let Some(page_id) = read_page_id(form) else {
        return response;
    };
    let latest = Download {
        page: page_id,
        shown: style_to_form(viewer, style).value(FINGERPRINTS),
    };
    let mut downloads = read_downloads(request_headers);
    downloads.retain(|download| download.page != page_id);
    downloads.insert(0, latest);
    downloads.truncate(MAX_DOWNLOADS);

    let cookie =
        DOWNLOADS_COOKIE.set_cookie_header(Some(&downloads), &viewer.duan.config.public_url);
    ([(header::SET_COOKIE, cookie)], response).into_response()
}

/// Replaces the form's fingerprints with those of the last download from its page, if any.
pub(super) fn refresh_fingerprints(form: &mut Fields, request_headers: &HeaderMap) {
    let Some(page_id) = read_page_id(form) else {
        return;
    };
    let last_download = read_downloads(request_headers)
        .into_iter()
        .find(|download| download.page == page_id);
    if let Some(download) = last_download {
        form.set(FINGERPRINTS, download.shown);
    }
}

fn read_page_id(form: &Fields) -> Option<i64> {
    form.get(PAGE_ID_FIELD).parse().ok()
}

fn read_downloads(request_headers: &HeaderMap) -> Vec<Download> {
    DOWNLOADS_COOKIE.read(request_headers).unwrap_or_default()
}

/// Saves the form's style. Even if that fails, `form` is left merged with the stored style, so that
/// it can be shown again.
pub(super) async fn save(viewer: &SignedIn, id: LinkId, form: &mut Fields) -> Result<()> {
    let attempt = move |mut form: Fields| async move {
        let outcome = merge_and_save(viewer, id, &mut form).await;
        SaveAttempt { form, outcome }
    };
    let last_attempt = retry_while_stale(form.clone(), attempt).await;
    *form = last_attempt.form;
    last_attempt.outcome
}

/// Makes one attempt at saving. It fails as stale if the style changes after it is read here.
async fn merge_and_save(viewer: &SignedIn, id: LinkId, form: &mut Fields) -> Result<()> {
    let link = links::find(&viewer.duan, viewer.actor, id).await?;
    let stored_form = style_to_form(viewer, &link.qr_style);
    form.merge(&stored_form, INPUTS)?;

    let style = read_style(viewer, &link.qr_style, form)?;
    let expected_style = Some(&link.qr_style);
    qr::save_style(&viewer.duan, viewer.actor, &link, &style, expected_style).await?;
    Ok(())
}
