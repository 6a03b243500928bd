//! An HTTP client that keeps cookies and follows no redirect.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use ureq::http::{HeaderMap, HeaderValue, Request};

const IDLE_CONNECTIONS: usize = 10;
const USER_AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/// A client of one server. A clone starts with a copy of the cookies, and keeps its own from then
/// on.
#[derive(Clone)]
pub struct Browser {
    origin: String,
    agent: ureq::Agent,
    /// The agent for requests with a body. A server that refuses such a request unread closes the
    /// connection, and unlike a browser, ureq does not repeat a request that it has sent into a
    /// closing connection.
    agent_without_reuse: ureq::Agent,
    cookies: RefCell<BTreeMap<String, String>>,
}

/// A response of any kind, with its body read whole.
#[derive(Debug)]
pub struct Page {
    pub status: u16,
    /// The body, even if it is JSON or CSV.
    pub html: String,
    headers: HeaderMap,
}

impl Page {
    /// Returns the value of a header, or an empty string if the response has none.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// Returns the cookies that the response sets, each as `name=value`.
    pub fn cookies(&self) -> Vec<&str> {
        self.headers
            .get_all("set-cookie")
            .iter()
            .map(cookie_without_attributes)
            .collect()
    }

    /// Yields the markup of each form, from just after its `<form` to just before its `</form>`.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        self.html
            .split("<form")
            .skip(1)
            .map(|rest| rest.split("</form>").next().unwrap())
    }

    /// Returns the action, with its query, of the first form that posts to this route.
    #[track_caller]
    pub fn action(&self, route: &str) -> String {
        let query = self.between(&format!(" action=\"{route}?"), "\"");
        format!("{route}?{}", query.replace("&amp;", "&"))
    }

    /// Returns the text between the first `start` and the `end` after it.
    #[track_caller]
    pub fn between(&self, start: &str, end: &str) -> &str {
        let (_, rest) = self
            .html
            .split_once(start)
            .unwrap_or_else(|| panic!("no {start} in {}", self.html));
        rest.split(end).next().unwrap()
    }

    /// Returns the secret that the page shows only once, such as a new API key.
    #[track_caller]
    pub fn secret(&self) -> &str {
        self.between("class=\"secret\">", "<")
    }

    /// Returns the first `id` in a response of the JSON API.
    #[track_caller]
    pub fn id(&self) -> String {
        self.between("\"id\":\"", "\"").to_owned()
    }

    /// Returns the value of the input with this name.
    #[track_caller]
    pub fn value(&self, name: &str) -> &str {
        let rest_of_tag = self.between(&format!("name=\"{name}\""), ">");
        let from_value = rest_of_tag.split("value=\"").nth(1).unwrap();
        from_value.split('"').next().unwrap()
    }

    /// Asserts that the form was refused with an error at this field, and returns the error.
    #[track_caller]
    pub fn error_at(&self, name: &str) -> &str {
        assert_eq!(self.status, 422, "{}", self.html);
        let message = self.between(&format!("id=\"{name}-message\""), "</p>");
        assert!(message.contains("role=\"alert\""), "{message}");
        message
    }
}

/// Returns the `name=value` at the start of a `Set-Cookie` header.
fn cookie_without_attributes(header: &HeaderValue) -> &str {
    header.to_str().unwrap().split(';').next().unwrap()
}

/// Builds an agent that follows no redirect, uses no proxy and treats no status as an error.
fn agent(max_idle_connections: usize) -> ureq::Agent {
    let config = ureq::Agent::config_builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(None)
        .user_agent(USER_AGENT)
        .max_idle_connections(max_idle_connections);
    config.build().into()
}

impl Browser {
    pub fn new(origin: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            agent: agent(IDLE_CONNECTIONS),
            agent_without_reuse: agent(0),
            cookies: RefCell::default(),
        }
    }

    /// Creates a client of another server, with a copy of the cookies.
    pub fn at(&self, origin: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            ..self.clone()
        }
    }

    /// Formats the stored cookies as the value of a `Cookie` header.
    pub fn cookie_header(&self) -> String {
        let cookies: Vec<String> = self
            .cookies
            .borrow()
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        cookies.join("; ")
    }

    /// Opens a stream of server-sent events, and yields its `data:` lines until it ends.
    pub fn events(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let request = self
            .agent
            .get(format!("{}{path}", self.origin))
            .header("cookie", self.cookie_header());
        let stream = BufReader::new(request.call().unwrap().into_body().into_reader());
        stream
            .lines()
            .map(Result::unwrap)
            .filter(|line| line.starts_with("data:"))
    }

    /// Posts a form as `multipart/form-data`. The field named `file` is sent as a file.
    pub fn post_multipart(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let boundary = format!("boundary{}", fastrand::u64(..));
        let mut body = String::new();
        for (name, value) in fields {
            let file_name = if *name == "file" {
                "; filename=\"links.csv\""
            } else {
                ""
            };
            body += &format!(
                "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}"
            );
            body += &format!("\r\n\r\n{value}\r\n");
        }
        body += &format!("--{boundary}--\r\n");
        let content_type = format!("multipart/form-data; boundary={boundary}");
        self.send("POST", path, &[("content-type", &content_type)], &body)
    }

    /// Asserts that a form was accepted, and opens the page that it redirects to.
    #[track_caller]
    pub fn follow(&self, response: &Page) -> Page {
        assert_eq!(response.status, 303, "{}", response.html);
        self.get(response.header("location").split('#').next().unwrap())
    }

    /// Sends a request with the stored cookies, and stores those that the response sets.
    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Page, ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin))
            .header("cookie", self.cookie_header());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match method {
            "GET" | "HEAD" => self.agent.run(request.body(())?)?,
            _ => self.agent_without_reuse.run(request.body(body)?)?,
        };
        let (parts, mut body) = response.into_parts();
        for header in parts.headers.get_all("set-cookie") {
            let (name, value) = cookie_without_attributes(header).split_once('=').unwrap();
            self.cookies
                .borrow_mut()
                .insert(name.to_owned(), value.to_owned());
        }
        let html = String::from_utf8_lossy(&body.read_to_vec()?).into_owned();
        Ok(Page {
            status: parts.status.as_u16(),
            html,
            headers: parts.headers,
        })
    }

    /// Sends a request like [`Self::try_send`], and panics if no response arrives.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Page {
        self.try_send(method, path, headers, body).unwrap()
    }

    pub fn get(&self, path: &str) -> Page {
        self.send("GET", path, &[], "")
    }

    /// Posts these fields as a URL-encoded form.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let body = serde_html_form::to_string(fields).unwrap();
        self.send("POST", path, &[], &body)
    }

    /// Posts a form that must be accepted, and returns the page that it leads to.
    #[track_caller]
    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.follow(&self.post(path, fields))
    }

    /// Posts the sign-in form.
    pub fn sign_in(&self, email: &str, password: &str) -> Page {
        self.post("/-/login", &[("email", email), ("password", password)])
    }

    /// Sends a request with an API key as its bearer token.
    pub fn call_api(&self, key: &str, method: &str, path: &str, body: &str) -> Page {
        let authorization = format!("Bearer {key}");
        self.send(method, path, &[("authorization", &authorization)], body)
    }

    /// Tells whether the dashboard opens with the stored cookies.
    pub fn is_signed_in(&self) -> bool {
        self.get("/-/links").status == 200
    }
}
