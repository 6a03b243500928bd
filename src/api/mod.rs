//! The HTTP APIs. Each is a thin adapter that turns requests into calls of the same operations
//! that the dashboard and the command line use.

pub(crate) mod cors;
mod deserialize;
mod mcp;
mod shlink;
pub mod v1;
mod yourls;

use std::sync::Arc;

use axum::Router;

use crate::Duan;
use crate::http::route_table::Route;
use crate::model::reserved_paths::ReservedPath;

/// Every API that the server answers.
pub(crate) const ADAPTERS: [Adapter; 4] =
    [v1::ADAPTER, mcp::ADAPTER, shlink::ADAPTER, yourls::ADAPTER];

/// What the server has to know of an API.
pub(crate) struct Adapter {
    /// The paths of the API's routes, which no slug may take.
    pub reserved: ReservedPath,
    /// Builds the API's router.
    pub router: fn(&Arc<Duan>) -> Router,
    /// Lists the API's routes that are not in the OpenAPI document.
    pub undocumented_routes: fn() -> Vec<Route>,
    /// Whether a `GET` of this route can change data.
    pub writes_on_get: fn(&str) -> bool,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::reserved_paths::is_reserved;

    #[test]
    fn no_slug_can_take_the_routes_of_an_adapter() {
        for adapter in ADAPTERS {
            let route = match adapter.reserved {
                ReservedPath::Folder(prefix) => format!("{prefix}anything"),
                ReservedPath::Path(path) => path.to_owned(),
            };
            assert!(is_reserved(&route), "{route}");
        }
    }
}
