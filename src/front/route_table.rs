//! A router that says which routes it has.

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodRouter, get, post};

/// It logs each route at the level `debug`, where the test of who may do what reads them.
pub struct RouteTable<S = ()>(Router<S>);

impl<S: Clone + Send + Sync + 'static> Default for RouteTable<S> {
    fn default() -> Self {
        Self(Router::new())
    }
}

impl<S: Clone + Send + Sync + 'static> RouteTable<S> {
    pub fn get<T: 'static>(self, route: &str, handler: impl Handler<T, S>) -> Self {
        self.add("GET", route, get(handler))
    }

    pub fn post<T: 'static>(self, route: &str, handler: impl Handler<T, S>) -> Self {
        self.add("POST", route, post(handler))
    }

    /// A page, and the form that it posts to its own address.
    pub fn form<T: 'static, U: 'static>(
        self,
        route: &str,
        show: impl Handler<T, S>,
        submit: impl Handler<U, S>,
    ) -> Self {
        self.get(route, show).post(route, submit)
    }

    fn add(self, method: &str, route: &str, handler: MethodRouter<S>) -> Self {
        tracing::debug!("offering {method} {route}");
        Self(self.0.route(route, handler))
    }

    pub fn into_router(self) -> Router<S> {
        self.0
    }
}
