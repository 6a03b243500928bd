//! Sends HTTP requests straight to the router, as an API client or as a visitor.

use axum::body::Body;
use axum::extract::Request;
use duan_core::http::transport::Transport;
use serde_json::Value;

use super::{App, BROWSER, TestResponse};

impl App {
    /// Sends a request with exactly these headers from 127.0.0.1, and reads the whole response.
    pub async fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> TestResponse {
        let mut builder = Request::builder().method(method).uri(path);
        for (name, value) in headers {
            builder = builder.header(*name, *value);
        }
        let request = builder.body(body.into()).unwrap();
        let response = self
            .service
            .handle(request, [127, 0, 0, 1].into(), Transport::Plain)
            .await;
        TestResponse::read(response).await
    }

    /// Begins a visit and drops it unanswered, as the server does if the client has already left.
    pub fn abandon_visit(&self, path: &str) {
        let request = Request::builder().uri(path).body(Body::empty()).unwrap();
        drop(
            self.service
                .handle(request, [127, 0, 0, 1].into(), Transport::Plain),
        );
    }

    /// Sends a request with the user's API key to a route under `/api/v1`.
    pub async fn api_request(
        &self,
        method: &str,
        route: &str,
        body: impl ToString,
    ) -> TestResponse {
        let path = self.duan.config.public_url.path(&format!("/api/v1{route}"));
        let headers = [("authorization", &*format!("Bearer {}", self.key))];
        self.send(method, &path, &headers, body.to_string()).await
    }

    /// Returns the JSON of an API route, which must respond with 200.
    pub async fn get(&self, route: &str) -> Value {
        self.api_request("GET", route, "").await.expect_status(200)
    }

    /// Visits `/{slug}` as a person, with the slug escaped as a browser would escape it.
    pub async fn visit(&self, slug: &str) -> TestResponse {
        let url = url::Url::parse(&format!("{}/{slug}", self.duan.config.public_url)).unwrap();
        let path_and_query = &url[url::Position::BeforePath..];
        self.send("GET", path_and_query, &[("user-agent", BROWSER)], "")
            .await
    }

    /// Visits a path as [`BROWSER`], unless the headers name another user agent.
    pub async fn visit_with(&self, path: &str, headers: &[(&str, &str)]) -> TestResponse {
        let headers = [headers, &[("user-agent", BROWSER)]].concat();
        self.send("GET", path, &headers, "").await
    }

    /// Opens a link that shows a password or confirmation form, and returns the body that pressing
    /// the form's button would post.
    pub async fn gate_form(&self, path: &str, headers: &[(&str, &str)]) -> String {
        let page = self.visit_with(path, headers).await;
        assert_eq!(
            (page.status, page.header("cache-control")),
            (200, "no-store"),
            "{page:?}"
        );
        // The harness renders a page as its `Debug` text, which contains `token: "..."`.
        let (_, from_token) = page.text().split_once("token: \"").expect("a form");
        format!("duan_token={}", from_token.split('"').next().unwrap())
    }
}
