//! The static assets that are compiled into the binary (stylesheets, the islands' script and wasm,
//! the tracking script, and the icon), and the routes that serve them.

use std::io::Read;
use std::sync::{Arc, LazyLock, OnceLock};

use axum::body::Bytes;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use duan_core::http::route_table::RouteTable;
use duan_core::i18n::ranked_tags;
use flate2::Compression;
use flate2::read::GzEncoder;
use sha2::{Digest, Sha256};

/// How many bytes of the assets' hash go into the name of their folder.
const FOLDER_HASH_BYTES: usize = 6;
const CACHE_FOR_A_DAY: &str = "public, max-age=86400";
const CACHE_FOREVER: &str = "public, max-age=31536000, immutable";

/// A file that is compiled into the binary.
pub struct Asset {
    name: &'static str,
    media_type: &'static str,
    content: &'static [u8],
}

/// Makes a stylesheet by concatenating files from the repository's `style` folder.
macro_rules! stylesheet {
    ($name:literal: $($part:literal),*) => {
        Asset {
            name: $name,
            media_type: "text/css; charset=utf-8",
            content: concat!($(include_str!(concat!("../../../style/", $part, ".css"))),*)
                .as_bytes(),
        }
    };
}

pub const DASHBOARD_STYLE: Asset = stylesheet!(
    "dashboard.css":
    "tokens", "base", "controls", "fields", "overlays", "frame", "layout", "selection", "tags",
    "links", "details", "editor", "qr", "statistics", "campaigns", "calendar", "admin", "import"
);
/// The stylesheet of the pages that a short link's visitors see in place of a redirect.
pub const NOTICE_STYLE: Asset = stylesheet!("notice.css": "tokens", "notice");
pub const ICON: Asset = Asset {
    name: "icon.svg",
    media_type: "image/svg+xml",
    content: include_bytes!("../../../style/icon.svg"),
};
const SCRIPT: Asset = Asset {
    name: "islands.js",
    media_type: "text/javascript",
    content: include_bytes!(concat!(env!("OUT_DIR"), "/islands.js")),
};
const WASM: Asset = Asset {
    name: "islands_bg.wasm",
    media_type: "application/wasm",
    content: include_bytes!(concat!(env!("OUT_DIR"), "/islands_bg.wasm")),
};
/// Other sites name this script by its URL, so that stays the same from one release to the next.
const TRACKING_SCRIPT: Asset = Asset {
    name: "track.js",
    media_type: "text/javascript",
    content: include_bytes!("../../browser/track.js"),
};
const ALL: [Asset; 5] = [DASHBOARD_STYLE, NOTICE_STYLE, ICON, SCRIPT, WASM];

/// Whether the binary has the islands. It does not if it was built without the wasm target.
pub const HAS_ISLANDS: bool = !WASM.content.is_empty();

/// The folder in the assets' URLs. Its name is a hash of their content, so browsers may cache them
/// for ever.
pub static FOLDER: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = Sha256::new();
    for asset in &ALL {
        hasher.update(asset.content);
    }
    let hash: String = hasher.finalize()[..FOLDER_HASH_BYTES]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("-/assets/{hash}")
});

impl Asset {
    /// Returns the route at which the asset is served.
    pub fn route(&self) -> String {
        format!("/{}/{}", *FOLDER, self.name)
    }

    /// Adds a route that serves the asset. The asset is compressed once, for the first request that
    /// accepts gzip.
    fn add_route(&self, table: RouteTable, route: &str, cache_control: &'static str) -> RouteTable {
        let content = self.content;
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CACHE_CONTROL, cache_control),
            (header::VARY, "accept-encoding"),
        ];
        let gzip_cache = Arc::new(OnceLock::new());
        table.get(route, async move |request_headers: HeaderMap| {
            let compressed = if accepts_gzip(&request_headers) {
                gzip_cache.get_or_init(|| gzip(content)).clone()
            } else {
                None
            };
            match compressed {
                Some(body) => (headers, [(header::CONTENT_ENCODING, "gzip")], body).into_response(),
                None => (headers, content).into_response(),
            }
        })
    }
}

fn accepts_gzip(request_headers: &HeaderMap) -> bool {
    let accepted = request_headers
        .get(header::ACCEPT_ENCODING)
        .and_then(|value| value.to_str().ok());
    ranked_tags(accepted.unwrap_or_default()).contains(&"gzip")
}

fn gzip(content: &[u8]) -> Option<Bytes> {
    let mut compressed = Vec::new();
    GzEncoder::new(content, Compression::best())
        .read_to_end(&mut compressed)
        .ok()?;
    Some(compressed.into())
}

/// Returns the routes of all assets, and of `/favicon.ico`.
pub fn routes() -> RouteTable {
    let mut table = ICON.add_route(RouteTable::default(), "/favicon.ico", CACHE_FOR_A_DAY);
    table = TRACKING_SCRIPT.add_route(table, super::routes::TRACKING_SCRIPT, CACHE_FOR_A_DAY);
    for asset in &ALL {
        table = asset.add_route(table, &asset.route(), CACHE_FOREVER);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tracking_script_is_under_two_kilobytes() {
        assert!(TRACKING_SCRIPT.content.len() < 2000);
    }
}
