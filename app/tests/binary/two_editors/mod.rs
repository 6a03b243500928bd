//! A link's edit form saves only what was changed in it, whatever else happened to the link while
//! the form was open. This file holds what the tests beneath it share.

mod campaigns;
mod fields;
mod history;
mod rows;

use serde_json::{Value, json};

use crate::support::open_form::OpenForm;
use crate::support::{Browser, Server, Site};

/// A signed-in admin with an API key, on a server with one link, `menu`. The API plays the second
/// editor.
struct Editor {
    _server: Server,
    browser: Browser,
    key: String,
}

impl Editor {
    /// Starts the server, and gives the link these fields.
    fn start(site: &Site, fields: Value) -> Self {
        let key = site.add_admin();
        let server = site.add_link("menu").serve(&[]);
        let editor = Self {
            browser: server.signed_in(),
            _server: server,
            key,
        };
        editor.patch(fields);
        editor
    }

    /// Opens the link's edit form.
    #[track_caller]
    fn open(&self) -> OpenForm {
        OpenForm::at(&self.browser, "/-/links/1/edit", "name=\"slug\"")
    }

    /// Changes the link through the API.
    #[track_caller]
    fn patch(&self, fields: Value) {
        let response =
            self.browser
                .call_api(&self.key, "PATCH", "/api/v1/links/1", &fields.to_string());
        assert_eq!(response.status, 200, "{}", response.html);
    }

    /// Reads the link through the API.
    fn link(&self) -> Value {
        let response = self
            .browser
            .call_api(&self.key, "GET", "/api/v1/links/1", "");
        serde_json::from_str(&response.html).unwrap()
    }

    /// Returns the URLs in the link's `rules` or `split`, without `https://example.com/`.
    fn destinations(&self, list: &str) -> Vec<String> {
        let short_form = |row: &Value| {
            row["url"]
                .as_str()
                .unwrap()
                .replace("https://example.com/", "")
        };
        self.link()[list]
            .as_array()
            .unwrap()
            .iter()
            .map(short_form)
            .collect()
    }
}

/// Builds a rule for each country, which leads to `example.com/<country>`.
fn rules(countries: &[&str]) -> Value {
    let rule = |country: &&str| {
        let url = format!("example.com/{country}");
        json!({"when": {"country": [country]}, "url": url})
    };
    countries.iter().map(rule).collect()
}

/// Builds an even split with a destination `example.com/<path>` for each path.
fn sides(paths: &[&str]) -> Value {
    paths
        .iter()
        .map(|path| json!({"url": format!("example.com/{path}"), "weight": 1}))
        .collect()
}
