//! The paths that belong to Duan itself, and so can never be a slug.
//!
//! Reserving another path takes it away from the links that already have it as their slug.

/// A part of the URL space that Duan keeps for its own routes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    /// Everything beneath this prefix. The prefix alone, such as `/api/`, is not reserved: it is
    /// the slug `api` with a stray slash.
    Folder(&'static str),
    /// Exactly this path.
    Path(&'static str),
}

pub const JSON_API: Reserved = Reserved::Folder("/api/");
pub const YOURLS_API: Reserved = Reserved::Path("/yourls-api.php");

const ALL: [Reserved; 10] = [
    Reserved::Path("/"),
    // The dashboard
    Reserved::Path("/-"),
    Reserved::Path("/-/"),
    Reserved::Folder("/-/"),
    // The APIs. Nothing is served under `/rest/`, which is where Shlink's clients look.
    JSON_API,
    YOURLS_API,
    Reserved::Folder("/rest/"),
    // What browsers, phones and crawlers ask every host for
    Reserved::Folder("/.well-known/"),
    Reserved::Path("/robots.txt"),
    Reserved::Path("/favicon.ico"),
];

impl Reserved {
    pub fn contains(self, route: &str) -> bool {
        match self {
            Self::Folder(prefix) => route.len() > prefix.len() && route.starts_with(prefix),
            Self::Path(path) => route == path,
        }
    }

    /// The folder's prefix, or the exact path.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Folder(text) | Self::Path(text) => text,
        }
    }
}

/// Whether a route belongs to Duan. A route is a path without the public URL's sub-path.
pub fn is_reserved(route: &str) -> bool {
    ALL.iter().any(|reserved| reserved.contains(route))
}
