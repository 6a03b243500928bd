//! Markup that is typed into any field of any form stays text on every page.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{Browser, Page, Site};

on_both_databases!(markup_stays_text,);

/// This text closes each element that could hold it, and then opens one of its own. It has no
/// space, comma or @, which some fields refuse.
const MARKUP: &str = "</textarea></title></option></script>'\"><x-typed>";

/// Asserts that the page is no server error, and that it holds the markup nowhere unescaped.
#[track_caller]
fn assert_escaped(page: &Page, path: &str) {
    assert!(page.status < 500, "{path}: {}", page.html);
    assert!(!page.html.contains("<x-typed"), "{path}: {}", page.html);
}

/// Returns the value, still escaped, of an attribute of the first tag in `tag`.
fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = tag.split('>').next()?.split_once(&format!(" {name}=\""))?;
    rest.split('"').next()
}

/// Follows links from `starts` and checks every page. Returns one page for each path, leaving out
/// files, whose paths hold a dot.
fn crawl(browser: &Browser, starts: &[&str]) -> BTreeMap<String, Page> {
    let mut pages = BTreeMap::new();
    let mut waiting: VecDeque<String> = starts.iter().map(|start| (*start).to_owned()).collect();
    while let Some(url) = waiting.pop_front() {
        let path = url.split(['?', '#']).next().unwrap().to_owned();
        if pages.contains_key(&path) || path.contains('.') {
            continue;
        }
        let page = browser.get(&url);
        assert_escaped(&page, &url);
        let links = page
            .html
            .split("<a")
            .filter_map(|tag| attribute(tag, "href"));
        waiting.extend(
            links
                .filter(|link| link.starts_with("/-/"))
                .map(|link| link.replace("&amp;", "&")),
        );
        pages.insert(path, page);
    }
    pages
}

/// A form with the markup in each of its text fields.
#[derive(Default)]
struct FilledForm<'a> {
    /// The names and values to send.
    fields: Vec<(&'a str, &'a str)>,
    /// The names of the fields that hold the markup.
    text_field_names: Vec<&'a str>,
}

/// Puts the markup into each text field of a form. Hidden fields keep their values, a `<select>`
/// takes its first option, and checkboxes and files are left out.
fn fill_form(form: &str) -> FilledForm<'_> {
    let is_control = |tag: &&str| {
        ["input ", "textarea ", "select "]
            .iter()
            .any(|kind| tag.starts_with(kind))
    };
    let mut filled = FilledForm::default();
    for tag in form.split('<').filter(is_control) {
        let Some(name) = attribute(tag, "name") else {
            continue;
        };
        let value = match attribute(tag, "type") {
            Some("hidden") => attribute(tag, "value").unwrap_or_default(),
            Some("checkbox" | "file") => continue,
            _ if tag.starts_with("select") => {
                let options = form.split(tag).nth(1).unwrap();
                attribute(options, "value").unwrap_or_default()
            }
            _ => {
                filled.text_field_names.push(name);
                MARKUP
            }
        };
        filled.fields.push((name, value));
    }
    filled
}

/// Sends each form of the page that has a text field, with the markup in all of those, and checks
/// the response. Returns the names of the text fields.
fn send_forms(browser: &Browser, page: &Page) -> BTreeSet<String> {
    let mut typed = BTreeSet::new();
    for form in page.forms() {
        let Some(action) = attribute(form, "action") else {
            continue;
        };
        let action = &action.replace("&amp;", "&");
        let FilledForm {
            fields,
            text_field_names,
        } = fill_form(form);
        if text_field_names.is_empty() {
            continue;
        }
        typed.extend(text_field_names.into_iter().map(str::to_owned));
        let query = serde_html_form::to_string(&fields).unwrap();
        let response = if attribute(form, "method") == Some("post") {
            browser.post(action, &fields)
        } else {
            browser.get(&format!("{action}?{query}"))
        };
        assert_escaped(&response, action);
        if response.status == 303 {
            assert_escaped(&browser.get(response.header("location")), action);
        }
    }
    typed
}

async fn markup_stays_text(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&["--rate-limits", "off"]);
    let admin = server.signed_in();
    let stranger = server.browser();
    let call_api = |method: &str, route: &str, body: Value| {
        let response = admin.call_api(&key, method, &format!("/api/v1{route}"), &body.to_string());
        assert!(response.status < 300, "{}", response.html);
        response
    };
    // A form with markup in every field is often refused, so these values are stored through the
    // API.
    let url = format!("https://example.com/{MARKUP}");
    let email = "\"'&lt@example.com".to_owned();
    let link = json!({
        "url": url,
        "slug": "a",
        "title": MARKUP,
        "tags": [MARKUP],
        "expired_url": url,
        "utm": {"source": MARKUP},
        "preview": {"title": MARKUP, "description": MARKUP},
        "split": [{"url": url, "weight": 1}],
        "rules": [{"when": {"query": {MARKUP: MARKUP}}, "url": url}],
    });
    call_api("POST", "/links", link);
    call_api("PATCH", "/links/1", json!({"title": format!("{MARKUP}!")}));
    call_api("PATCH", "/admin/policy", json!({"sign_up": "open"}));
    let asset_links = json!([MARKUP]).to_string();
    let domain = json!({"host": "go.example", "home_url": url, "asset_links": asset_links});
    call_api("POST", "/admin/domains", domain);
    let team = call_api("POST", "/workspaces", json!({"name": MARKUP})).id();
    let invitation = call_api(
        "POST",
        &format!("/workspaces/{team}/invitations"),
        json!({"email": email}),
    );
    let join = format!("/-/join?token={}", invitation.between("token=", "\""));
    stranger.submit(
        "/-/report",
        &[
            ("link", "a"),
            ("reason", "spam"),
            ("details", MARKUP),
            ("email", &email),
        ],
    );
    stranger.send(
        "GET",
        "/a",
        &[("referer", &url), ("user-agent", &format!("{MARKUP}bot"))],
        "",
    );
    assert_escaped(&stranger.get("/a+"), "peek");
    assert_escaped(
        &stranger.send("GET", "/a", &[("user-agent", "Twitterbot/1.0")], ""),
        "card",
    );
    site.output(&format!("user add x{email} --password-stdin"));

    let mut typed = BTreeSet::new();
    for page in crawl(&stranger, &["/-/login", &join]).values() {
        typed.extend(send_forms(&server.browser(), page));
    }
    let starts = [
        "/-/links/tags?id=1",
        "/-/links/qr?id=1",
        "/-/links/1",
        "/-/links/1/edit",
        "/-/links",
        "/-/admin/links",
    ];
    for page in crawl(&admin, &starts).values() {
        typed.extend(send_forms(&admin, page));
    }
    for field in [
        "email",
        "details",
        "q",
        "name",
        "reason",
        "caption",
        "blocked_hosts",
        "asset_links",
        "remove_tags",
        "code",
        "host",
    ] {
        assert!(typed.contains(field), "no form had {field}");
    }

    // These pages must show the markup, escaped, or the crawl would prove nothing.
    let pages = crawl(&admin, &starts);
    for path in [
        "links/1",
        "links/1/edit",
        "links/1/history",
        "settings",
        "workspaces",
        "admin/links",
        "admin/links/1",
        "admin/domains/2",
        "admin/audit",
    ] {
        let page = &pages[&format!("/-/{path}")];
        assert!(page.html.contains("&lt;x-typed&gt;"), "{path}");
    }
    assert!(
        admin
            .get("/-/admin/reports?status=closed")
            .html
            .contains("&amp;lt@example.com")
    );
}
