//! Sends a request to every route as every kind of caller, and checks who is let in.
//!
//! Each row of access.txt names a requirement, a method, a route, the statuses that an admitted
//! caller may get, and a body or query. [`expected_refusal`] defines the requirements. A shared
//! workspace, "the team", owns everything that the routes name.

use std::cell::Cell;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{Browser, PASSWORD, Page, Server, Site};

on_both_databases!(every_route_admits_only_whom_it_should,);

/// This text is in the destination of each of the team's links, so a response with it shows a leak.
const SECRET: &str = "team-secret";

/// This number changes whenever anything of the team's or the admins' does.
const STATE_CHECKSUM: &str = "
    SELECT CAST(
        (SELECT COUNT(*) FROM audit_log WHERE action <> 'sign_in_failed')
        + (SELECT COUNT(*) FROM link_edits)
        + (SELECT COUNT(*) FROM shares)
        + (SELECT COALESCE(SUM(LENGTH(url)), 0) FROM campaigns)
        + (SELECT COUNT(qr_style) + SUM(workspace_id) FROM links)
    AS BIGINT)";

/// The placeholders that [`Fixture::fill`] replaces, in this order. `{home}` and `{own-key}` depend on
/// the caller, so [`Caller::send`] replaces those.
const PLACEHOLDERS: [&str; 20] = [
    "{id}",
    "{slug}",
    "{name}",
    "{workspace}",
    "{file}",
    "{token}",
    "{replacement}",
    "{key}",
    "{import}",
    "{job}",
    "{webhook}",
    "{campaign}",
    "{asset}",
    "{user}",
    "{domain}",
    "{edit}",
    "{report}",
    "{invitation}",
    "{tag}",
    "{host}",
];

/// A kind of caller.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    /// Someone with no session and no valid API key.
    Stranger,
    /// A suspended user who was an admin and an owner of the team.
    Suspended,
    /// The owner of another workspace.
    Outsider,
    /// An API key with read access, of an admin who owns the team.
    ReadKey,
    /// An API key with write access, of an admin who owns the team.
    WriteKey,
    Viewer,
    Editor,
    Owner,
    /// An admin who is no member of the team.
    Admin,
}

/// Returns the status with which the row's route must refuse this caller, or `None` if it must
/// admit them.
fn expected_refusal(row: &Row, who: Who) -> Option<u16> {
    use Who::*;
    let is_api = row.route.starts_with("/api/")
        || row.route.starts_with("/rest/")
        || row.requirement == "scraper";
    let is_key = matches!(who, ReadKey | WriteKey);
    let is_unauthenticated = matches!(who, Stranger | Suspended) || (is_key && !is_api);
    let allowed: &[Who] = match row.requirement {
        "anyone" => return None,
        _ if is_unauthenticated => return Some(if is_api { 401 } else { 303 }),
        // The next four act in the caller's current workspace, which for members is the team.
        "user" => return None,
        "writer" => &[WriteKey, Editor, Owner, Outsider, Admin],
        "keeper" => &[Owner, Outsider, Admin],
        "full" => &[Viewer, Editor, Owner, Outsider, Admin],
        // The next two concern the whole site.
        "admin" => &[Admin],
        "scraper" => &[Admin, ReadKey, WriteKey],
        // The rest name something of the team's, which outsiders must not even learn of.
        _ if matches!(who, Outsider | Admin) => return Some(404),
        "reader" => return None,
        "member" => &[Viewer, Editor, Owner],
        "editor" => &[WriteKey, Editor, Owner],
        "owner" => &[Owner],
        other => panic!("{other} is no requirement"),
    };
    if allowed.contains(&who) {
        None
    } else {
        Some(403)
    }
}

/// One row of access.txt.
struct Row {
    /// The whole line, for messages.
    line: &'static str,
    requirement: &'static str,
    method: &'static str,
    route: &'static str,
    /// The statuses that an admitted caller may get, separated by `|`.
    statuses: &'static str,
    /// The path with its query, and then a space and the body if there is one. It still holds
    /// placeholders.
    request_template: String,
}

impl Row {
    fn parse(line: &'static str) -> Self {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [requirement, method, route, statuses, ref rest @ ..] = words[..] else {
            panic!("{line}")
        };
        let has_query = method == "GET" && !rest.is_empty();
        let separator = if has_query { "?" } else { " " };
        Self {
            line,
            requirement,
            method,
            route,
            statuses,
            request_template: format!("{route}{separator}{}", rest.join(" ")),
        }
    }
}

/// A client that sends both its session cookie, if it has one, and its API key with each request.
struct Caller {
    who: Who,
    browser: Browser,
    key: String,
}

impl Caller {
    /// Sends a request that [`Fixture::fill`] made from a row's template.
    fn send(&self, method: &str, request: &str) -> Page {
        let mut request = request.to_owned();
        if request.contains("{home}") {
            request = request.replace("{home}", &self.first_workspace_id());
        }
        let (path, body) = request.split_once(' ').unwrap_or((&request, ""));
        // The body of a live feed never ends, so only its head is requested.
        let method = if path.ends_with("/live") {
            "HEAD"
        } else {
            method
        };
        let authorization = format!("Bearer {}", self.key);
        let headers = [
            ("authorization", authorization.as_str()),
            ("x-api-key", &self.key),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
        ];
        if path.starts_with("/rest/") || path == "/api/mcp" {
            let path = path.replace("{own-key}", &self.key);
            return self.browser.send(method, &path, &headers, body);
        }
        self.browser.call_api(&self.key, method, path, body)
    }

    /// Returns the id of the caller's first workspace, or a meaningless text if the API refuses
    /// them.
    fn first_workspace_id(&self) -> String {
        /// The place of the id when `{"items":[{"id":"1"` is split at its quotes.
        const ID_POSITION: usize = 5;
        let response = self
            .browser
            .call_api(&self.key, "GET", "/api/v1/workspaces", "");
        let id = response.html.split('"').nth(ID_POSITION);
        id.unwrap_or("0").to_owned()
    }
}

/// A user who has just accepted an invitation, and is signed in.
struct NewUser {
    browser: Browser,
    id: String,
}

/// A server with the team, in which the test creates the callers and whatever the routes name.
struct Fixture {
    server: Server,
    /// The session of the founder: an admin who owns the team, and sets everything up.
    founder: Browser,
    /// The founder's API key for their personal workspace.
    key: String,
    /// The founder's API key for the team.
    team_key: String,
    team_id: String,
    names_used: Cell<u32>,
}

impl Fixture {
    /// Starts a server, and creates the team as the founder's current workspace.
    fn start(site: &Site) -> Self {
        let key = site.add_admin();
        let server = site.serve(&[
            "--rate-limits",
            "off",
            "--outbound",
            "public",
            "--outbound-allow",
            "127.0.0.1",
        ]);
        let founder = server.signed_in();
        let team_id = founder
            .call_api(&key, "POST", "/api/v1/workspaces", r#"{"name": "Team"}"#)
            .id();
        founder.submit(
            "/-/workspaces",
            &[("intent", "switch"), ("subject", &team_id)],
        );
        let team_key = create_key(&founder, "full");
        Self {
            server,
            founder,
            key,
            team_key,
            team_id,
            names_used: Cell::new(0),
        }
    }

    /// Sends a request that must succeed, as the founder, to a route under `/api/v1`.
    #[track_caller]
    fn call_api(&self, method: &str, route: &str, body: Value) -> Page {
        let body = if method == "GET" {
            String::new()
        } else {
            body.to_string()
        };
        let response = self
            .founder
            .call_api(&self.key, method, &format!("/api/v1{route}"), &body);
        assert!(response.status < 300, "{route}: {}", response.html);
        response
    }

    fn unique_name(&self) -> String {
        let number = self.names_used.get();
        self.names_used.set(number + 1);
        format!("name{number}")
    }

    /// Invites a new person into the team with this role, or only to the site if there is no role.
    fn invite(&self, role: Option<&str>) -> Page {
        let route = match role {
            Some(_) => format!("/workspaces/{}/invitations", self.team_id),
            None => "/admin/users".to_owned(),
        };
        let email = format!("{}@example.com", self.unique_name());
        self.call_api("POST", &route, json!({"email": email, "role": role}))
    }

    /// Returns the id of the first item of a list in the API, which is its newest.
    fn newest_id(&self, list_route: &str) -> String {
        self.call_api("GET", list_route, json!(null)).id()
    }

    /// Creates a user who has this role in the team, or is no member if there is no role.
    fn new_user(&self, role: Option<&str>) -> NewUser {
        let browser = self.server.browser();
        let invitation = self.invite(role);
        let token = invitation.between("token=", "\"");
        browser.submit("/-/join", &[("token", token), ("password", PASSWORD)]);
        NewUser {
            browser,
            id: self.newest_id("/admin/users"),
        }
    }

    /// Creates the account or API key for this kind of caller.
    fn new_caller(&self, who: Who) -> Caller {
        let without_session = |key: String| Caller {
            who,
            browser: self.server.browser(),
            key,
        };
        let team_role = match who {
            Who::Stranger => return without_session("none".to_owned()),
            Who::ReadKey => return without_session(create_key(&self.founder, "read")),
            Who::WriteKey => return without_session(create_key(&self.founder, "write")),
            Who::Outsider | Who::Admin => None,
            Who::Viewer => Some("viewer"),
            Who::Editor => Some("editor"),
            Who::Owner | Who::Suspended => Some("owner"),
        };
        let NewUser { browser, id } = self.new_user(team_role);
        let key = create_key(&browser, "full");
        let site_role = matches!(who, Who::Admin | Who::Suspended).then_some("admin");
        let changes = json!({"role": site_role, "suspended": who == Who::Suspended});
        self.call_api("PATCH", &format!("/admin/users/{id}"), changes);
        Caller { who, browser, key }
    }

    /// Creates a link of the team's, and returns its id.
    fn new_link(&self, slug: &str) -> String {
        let url = format!("example.com/{SECRET}");
        let fields = json!({"url": url, "slug": slug, "workspace": self.team_id});
        self.call_api("POST", "/links", fields).id()
    }

    /// Creates a link of the team's with a new tag, and returns the tag.
    fn new_tag(&self) -> String {
        let tag = self.unique_name();
        let id = self.new_link(&self.unique_name());
        self.call_api("PATCH", &format!("/links/{id}"), json!({"tags": [tag]}));
        tag
    }

    /// Creates a webhook of the team's that points at the server itself, and returns its id.
    fn new_webhook(&self) -> String {
        let url = format!("{}/{SECRET}", self.server.origin);
        let body = json!({"url": url, "events": ["link.deleted"]}).to_string();
        self.founder
            .call_api(&self.team_key, "POST", "/api/v1/webhooks", &body)
            .id()
    }

    /// Creates a campaign of the team's with one channel, and returns its id.
    fn new_campaign(&self) -> String {
        let url = format!("example.com/{SECRET}");
        let body = json!({"name": self.unique_name(), "url": url, "channels": [{"source": "x"}]})
            .to_string();
        self.founder
            .call_api(&self.team_key, "POST", "/api/v1/campaigns", &body)
            .id()
    }

    /// Creates a domain, and returns its id.
    fn new_domain(&self) -> String {
        let host = format!("{}.example", self.unique_name());
        self.call_api("POST", "/admin/domains", json!({"host": host}))
            .id()
    }

    /// Edits a link, and returns the id of the entry in its history.
    fn new_edit(&self, link_id: &str) -> String {
        let route = format!("/links/{link_id}");
        self.call_api("PATCH", &route, json!({"title": "Edited"}));
        self.newest_id(&format!("{route}/history"))
    }

    /// Reports a link as spam, and returns the report's id.
    fn new_report(&self, slug: &str) -> String {
        self.founder
            .submit("/-/report", &[("link", slug), ("reason", "spam")]);
        self.newest_id("/admin/reports")
    }

    /// Invites someone to the site, and returns the invitation's id.
    fn new_site_invitation(&self) -> String {
        self.invite(None);
        self.newest_id("/admin/invitations")
    }

    /// Invites someone into the team, and returns the invitation's id.
    fn new_team_invitation(&self) -> String {
        self.invite(Some("viewer"));
        self.newest_id(&format!("/workspaces/{}/invitations", self.team_id))
    }

    /// Returns the file name of an asset that the dashboard uses.
    fn asset_name(&self) -> String {
        let page = self.founder.get("/-/links");
        page.between("/-/assets/", "\"").to_owned()
    }

    /// Replaces each placeholder in a request, creating a new link, user and so on where one is
    /// named.
    fn fill(&self, template: &str) -> String {
        let slug = self.unique_name();
        let needs_link = ["{id}", "{slug}", "{report}"]
            .iter()
            .any(|placeholder| template.contains(placeholder));
        let link_id = if needs_link {
            self.new_link(&slug)
        } else {
            String::new()
        };

        let mut request = template.to_owned();
        for placeholder in PLACEHOLDERS {
            if !request.contains(placeholder) {
                continue;
            }
            let value = match placeholder {
                "{id}" => link_id.clone(),
                "{slug}" => slug.clone(),
                "{name}" => self.unique_name(),
                "{workspace}" => self.team_id.clone(),
                "{file}" => "clicks.csv".to_owned(),
                "{token}" | "{replacement}" => "guess".to_owned(),
                // Key 1 is the founder's.
                "{key}" | "{import}" => "1".to_owned(),
                "{job}" => "0".to_owned(),
                "{webhook}" => self.new_webhook(),
                "{campaign}" => self.new_campaign(),
                "{asset}" => self.asset_name(),
                "{user}" => self.new_user(Some("viewer")).id,
                "{domain}" => self.new_domain(),
                "{edit}" => self.new_edit(&link_id),
                "{report}" => self.new_report(&slug),
                "{tag}" => self.new_tag(),
                "{host}" => "DEFAULT".to_owned(),
                "{invitation}" if template.contains("/admin/") => self.new_site_invitation(),
                "{invitation}" => self.new_team_invitation(),
                other => panic!("{other} has no value"),
            };
            request = request.replace(placeholder, &value);
        }
        request
    }

    /// Returns all routes: those that the binary lists, and those of its OpenAPI document.
    fn routes(&self, site: &Site) -> BTreeSet<String> {
        let mut routes = BTreeSet::from(["GET /api/v1/openapi.json".to_owned()]);
        for route in site.routes() {
            if route.starts_with("GET /-/assets/") {
                routes.insert("GET /-/assets/{asset}".to_owned());
            } else {
                routes.insert(route);
            }
        }
        let document: Value =
            serde_json::from_str(&self.founder.get("/api/v1/openapi.json").html).unwrap();
        for (path, methods) in document["paths"].as_object().unwrap() {
            for method in methods.as_object().unwrap().keys() {
                routes.insert(format!("{} {path}", method.to_uppercase()));
            }
        }
        routes
    }
}

/// Creates an API key for the current workspace of this browser's user.
fn create_key(browser: &Browser, access: &str) -> String {
    let page = browser.submit("/-/settings/keys", &[("access", access)]);
    page.secret().to_owned()
}

fn redirects_to_sign_in(response: &Page) -> bool {
    response.header("location").starts_with("/-/login")
}

/// Tells whether a refusal has the expected status, redirects only to the sign-in page, and shows
/// nothing of the team's to someone outside it.
fn is_proper_refusal(row: &Row, who: Who, response: &Page) -> bool {
    let redirects_elsewhere = response.status == 303 && !redirects_to_sign_in(response);
    let is_member = matches!(who, Who::Viewer | Who::Editor | Who::Owner);
    let leaks = response.html.contains(SECRET) && !is_member;
    Some(response.status) == expected_refusal(row, who) && !redirects_elsewhere && !leaks
}

/// Tells whether an admitted caller got one of the row's statuses, was not sent to sign in, and saw
/// nothing of the team's from outside it. Only the admin routes may show every link.
fn is_proper_admission(row: &Row, who: Who, response: &Page) -> bool {
    use Who::*;
    let is_sent_to_sign_in = row.requirement != "anyone" && redirects_to_sign_in(response);
    let is_outside_team = matches!(who, Stranger | Suspended | Outsider | Admin);
    let leaks = response.html.contains(SECRET) && row.requirement != "admin" && is_outside_team;
    row.statuses.contains(&response.status.to_string()) && !is_sent_to_sign_in && !leaks
}

async fn every_route_admits_only_whom_it_should(site: Site) {
    use Who::*;
    let fixture = Fixture::start(&site);
    let callers = [
        Stranger, Suspended, Outsider, ReadKey, WriteKey, Viewer, Editor, Owner, Admin,
    ]
    .map(|who| fixture.new_caller(who));
    // The team has a link from the start, so that there is something to leak.
    fixture.new_link(&fixture.unique_name());

    let mut covered = BTreeSet::new();
    let mut failures = Vec::new();
    let rows = include_str!("access.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(Row::parse);
    for row in rows {
        let Row {
            line,
            method,
            route,
            ..
        } = row;
        covered.insert(format!("{method} {}", route.split('?').next().unwrap()));
        // Refused requests and GETs change nothing, so they can all name the same objects.
        let shared_request = fixture.fill(&row.request_template);
        let (refused, admitted): (Vec<_>, Vec<_>) = callers
            .iter()
            .partition(|caller| expected_refusal(&row, caller.who).is_some());

        let before = site.database.query_number(STATE_CHECKSUM).await;
        for caller in refused {
            let response = caller.send(method, &shared_request);
            if !is_proper_refusal(&row, caller.who, &response) {
                failures.push(format!("{:?} got {}: {line}", caller.who, response.status));
            }
        }
        assert_eq!(
            site.database.query_number(STATE_CHECKSUM).await,
            before,
            "a refused request changed something: {line}"
        );

        for caller in admitted {
            let request = if method == "GET" {
                shared_request.clone()
            } else {
                fixture.fill(&row.request_template)
            };
            let response = caller.send(method, &request);
            if !is_proper_admission(&row, caller.who, &response) {
                failures.push(format!("{:?} got {}: {line}", caller.who, response.status));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // The table lists every route, and no other.
    assert_eq!(&fixture.routes(&site) ^ &covered, BTreeSet::new());
}
