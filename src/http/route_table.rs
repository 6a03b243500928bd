//! A router that can list its routes, which axum's own cannot.

use std::fmt;

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodRouter, delete, get, patch, post, put};

/// A method and a path, shown as `GET /-/links/{id}`.
#[derive(Clone)]
pub struct Route {
    method: Method,
    path: String,
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

/// An axum router together with a list of its routes, for the tests that must cover every route.
pub struct RouteTable<S = ()> {
    router: Router<S>,
    routes: Vec<Route>,
}

impl<S: Clone + Send + Sync + 'static> Default for RouteTable<S> {
    fn default() -> Self {
        Self {
            router: Router::new(),
            routes: Vec::new(),
        }
    }
}

impl<S: Clone + Send + Sync + 'static> RouteTable<S> {
    /// Adds a `GET` route.
    pub fn get<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Self {
        self.add(Method::GET, path, get(handler))
    }

    /// Adds a `POST` route.
    pub fn post<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Self {
        self.add(Method::POST, path, post(handler))
    }

    /// Adds a `PUT` route.
    pub fn put<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Self {
        self.add(Method::PUT, path, put(handler))
    }

    /// Adds a `PATCH` route.
    pub fn patch<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Self {
        self.add(Method::PATCH, path, patch(handler))
    }

    /// Adds a `DELETE` route.
    pub fn delete<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Self {
        self.add(Method::DELETE, path, delete(handler))
    }

    /// Adds a page, and the form that it posts to its own URL.
    pub fn form<T: 'static, U: 'static>(
        self,
        path: &str,
        show: impl Handler<T, S>,
        submit: impl Handler<U, S>,
    ) -> Self {
        self.get(path, show).post(path, submit)
    }

    fn add(mut self, method: Method, path: &str, handler: MethodRouter<S>) -> Self {
        self.router = self.router.route(path, handler);
        self.routes.push(Route {
            method,
            path: path.to_owned(),
        });
        self
    }

    /// Adds all the routes of another table.
    pub fn merge(mut self, other: Self) -> Self {
        self.router = self.router.merge(other.router);
        self.routes.extend(other.routes);
        self
    }

    /// Returns the list of routes, in the order in which they were added.
    pub fn into_routes(self) -> Vec<Route> {
        self.routes
    }

    /// Returns the router that serves the routes.
    pub fn into_router(self) -> Router<S> {
        self.router
    }
}
