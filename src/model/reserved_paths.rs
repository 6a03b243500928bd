//! The paths that belong to Duan itself, and so can never be a slug.
//!
//! Reserving another path takes it away from the links that already have it as their slug.

/// A part of the URL space that Duan keeps for its own routes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReservedPath {
    /// Every path beneath this prefix is reserved. The prefix alone, such as `/api/`, is not: it is
    /// the slug `api` with a stray slash.
    Folder(&'static str),
    /// Exactly this path is reserved.
    Path(&'static str),
}

/// The paths of Duan's own API.
pub const JSON_API: ReservedPath = ReservedPath::Folder("/api/");
/// The endpoint for clients of YOURLS, another link shortener.
pub const YOURLS_API: ReservedPath = ReservedPath::Path("/yourls-api.php");
/// The paths for clients of Shlink, another link shortener.
pub const SHLINK_API: ReservedPath = ReservedPath::Folder("/rest/");

const ALL: [ReservedPath; 10] = [
    ReservedPath::Path("/"),
    // The dashboard lives under `/-/`.
    ReservedPath::Path("/-"),
    ReservedPath::Path("/-/"),
    ReservedPath::Folder("/-/"),
    JSON_API,
    YOURLS_API,
    SHLINK_API,
    // Browsers, phones and crawlers request these from every host.
    ReservedPath::Folder("/.well-known/"),
    ReservedPath::Path("/robots.txt"),
    ReservedPath::Path("/favicon.ico"),
];

impl ReservedPath {
    /// Whether `route` lies in this part of the URL space.
    pub fn contains(self, route: &str) -> bool {
        match self {
            Self::Folder(prefix) => route.len() > prefix.len() && route.starts_with(prefix),
            Self::Path(path) => route == path,
        }
    }

    /// Returns the folder's prefix, or the exact path.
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
