//! The query parameters that any URL of the dashboard may carry, beside those of its own page.
//!
//! Every rendered page gets a random token, which its forms post back. The token's first characters
//! are the page's id.

use axum::http::Uri;

// The names of the parameters. The fields of `PageQuery` say what each means.
pub const WORKSPACE: &str = "workspace";
pub const NOTICE: &str = "notice";
pub const TOKEN: &str = "once";
pub const AFTER: &str = "after";
pub const AUTHOR: &str = "author";

pub const ALL: [&str; 5] = [WORKSPACE, NOTICE, TOKEN, AFTER, AUTHOR];

const PAGE_ID_CHARACTERS: usize = 12;

/// The parsed parameters. One that is empty counts as missing.
#[derive(Clone, Default)]
pub struct PageQuery {
    /// [`WORKSPACE`] is the workspace that the page shows, or that the form acts in.
    pub workspace: Option<String>,
    /// [`NOTICE`] is on the redirect after a form. It is the id of the form's page, and selects the
    /// flash message to show.
    pub flash_page_id: Option<String>,
    /// [`TOKEN`] is on a form's action. It is the random token of the form's page.
    pub token: Option<String>,
    /// [`AFTER`] is on a form's action. It repeats the [`NOTICE`] of the form's page, and so is the
    /// id of the page before that one.
    pub previous_page_id: Option<String>,
    /// [`AUTHOR`] is on a form's action. It is the id of the user to whom the form was shown.
    pub author: Option<String>,
}

impl PageQuery {
    /// Reads the parameters from a request's URI, and ignores all others.
    pub fn from_uri(uri: &Uri) -> Self {
        let encoded = uri.query().unwrap_or_default();
        let mut query = Self::default();
        for (name, value) in url::form_urlencoded::parse(encoded.as_bytes()) {
            let value = if value.is_empty() {
                None
            } else {
                Some(value.into_owned())
            };
            match name.as_ref() {
                WORKSPACE => query.workspace = value,
                NOTICE => query.flash_page_id = value.as_deref().map(page_id),
                TOKEN => query.token = value,
                AFTER => query.previous_page_id = value.as_deref().map(page_id),
                AUTHOR => query.author = value,
                _ => {}
            }
        }
        query
    }

    /// Returns the id of the page that the posted form was on.
    pub fn form_page_id(&self) -> Option<String> {
        self.token.as_deref().map(page_id)
    }
}

/// Derives a page's id from its token. The id has only letters and digits, so it is safe in the
/// name of a cookie.
fn page_id(token: &str) -> String {
    token
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(PAGE_ID_CHARACTERS)
        .collect()
}
