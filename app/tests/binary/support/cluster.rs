//! Several servers ("nodes") on one Postgres database, and background load on them.

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::database::{Database, Engine};
use super::services::Postgres;
use super::{Browser, Page, Server, Site, start, wait_until};

const CLIENTS_PER_ORIGIN: usize = 2;
const HOT_VISITS_PER_PASS: usize = 3;
const PAUSE_BETWEEN_PASSES: Duration = Duration::from_millis(5);
/// The number of further visits that shows that the load is still being served.
const VISITS_TO_WAIT_FOR: usize = 80;

/// An installation on Postgres with one admin, from which a test starts nodes.
pub struct Cluster {
    pub site: Site,
    /// The admin's API key.
    pub key: String,
}

/// What the clients of [`Cluster::under_load`] send.
#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    /// The clients only visit `/hot`.
    Visits,
    /// The clients also create links, and visit each new one once.
    VisitsAndNewLinks,
}

impl Cluster {
    /// Creates a cluster on the Postgres server that all tests share.
    pub async fn new() -> Self {
        Self::with_admin(start(Engine::Postgres).await)
    }

    /// Creates a cluster on a test's own Postgres server.
    pub fn on(postgres: &Postgres) -> Self {
        let database = Database {
            engine: Engine::Postgres,
            url: Postgres::url_at(postgres.port),
            folder: tempfile::tempdir().unwrap(),
        };
        Self::with_admin(Site { database })
    }

    fn with_admin(site: Site) -> Self {
        Self {
            key: site.add_admin(),
            site,
        }
    }

    /// Builds a `duan` command without rate limits, whose data directory is `name`.
    pub fn command(&self, name: &str) -> Command {
        let mut command = self.site.command();
        command
            .env("DUAN_DATA_DIR", name)
            .env("DUAN_RATE_LIMITS", "off");
        command
    }

    /// Starts a server whose data directory is `name`.
    pub fn start_node(&self, name: &str, flags: &[&str]) -> Server {
        Server::start(self.command(name).args(flags))
    }

    /// Sends a request as the admin to a route under `/api/v1`.
    pub fn call_api(&self, node: &Server, method: &str, route: &str, body: Value) -> Page {
        node.browser().call_api(
            &self.key,
            method,
            &format!("/api/v1{route}"),
            &body.to_string(),
        )
    }

    /// Creates a link with these fields, and returns its route in the API.
    #[track_caller]
    pub fn create_link(&self, node: &Server, fields: Value) -> String {
        let response = self.call_api(node, "POST", "/links", fields);
        assert_eq!(response.status, 201, "{}", response.html);
        format!("/links/{}", response.id())
    }

    /// Creates a link to `https://example.com/0`, and returns its route in the API.
    pub fn add_link(&self, node: &Server, slug: &str) -> String {
        self.create_link(node, json!({"url": "https://example.com/0", "slug": slug}))
    }

    /// Changes the destination of the link at this API route to `https://example.com/<page>`.
    #[track_caller]
    pub fn set_destination(&self, node: &Server, link: &str, page: usize) {
        let fields = json!({"url": format!("https://example.com/{page}")});
        assert_eq!(self.call_api(node, "PATCH", link, fields).status, 200);
    }

    /// Waits until each node has counted the clicks in its journal, and returns the total.
    pub fn wait_for_clicks(&self, nodes: &[&Server]) -> usize {
        wait_until("the journals are counted", || {
            nodes
                .iter()
                .all(|node| node.metric(&self.key, "journal_backlog_bytes") == 0)
        });
        self.site.clicks()
    }

    /// Runs `scenario` while clients send `traffic` to each origin, and returns the number of
    /// visits. Every request must succeed, and no two new links may get the same code.
    pub fn under_load(
        &self,
        origins: &[&str],
        traffic: Traffic,
        scenario: impl FnOnce(&Load),
    ) -> usize {
        let load = Load::default();
        let codes: Vec<String> = thread::scope(|scope| {
            let mut clients = Vec::new();
            for _ in 0..CLIENTS_PER_ORIGIN {
                for origin in origins {
                    clients.push(scope.spawn(|| self.run_client(origin, traffic, &load)));
                }
            }
            let stop_guard = StopOnDrop(&load);
            load.wait_for_more_visits();
            scenario(&load);
            load.wait_for_more_visits();
            drop(stop_guard);
            clients
                .into_iter()
                .flat_map(|client| client.join().unwrap())
                .collect()
        });
        let distinct_codes: HashSet<&String> = codes.iter().collect();
        assert_eq!(distinct_codes.len(), codes.len());
        load.visits.into_inner()
    }

    /// Sends `traffic` to `origin` until the load is over, and returns the codes of the new links.
    fn run_client(&self, origin: &str, traffic: Traffic, load: &Load) -> Vec<String> {
        let browser = Browser::new(origin);
        let visit = |slug: &str| {
            let response = browser.get(&format!("/{slug}"));
            assert_eq!(response.status, 302, "{response:?}");
            load.visits.fetch_add(1, Ordering::SeqCst);
        };
        let mut codes = Vec::new();
        while !load.is_over.load(Ordering::SeqCst) {
            for _ in 0..HOT_VISITS_PER_PASS {
                visit("hot");
            }
            if traffic == Traffic::VisitsAndNewLinks {
                let body = r#"{"url": "example.com", "reuse": false}"#;
                let response = browser.call_api(&self.key, "POST", "/api/v1/links", body);
                assert_eq!(response.status, 201, "{response:?}");
                let code = response.between("\"slug\":\"", "\"");
                visit(code);
                codes.push(code.to_owned());
            }
            thread::sleep(PAUSE_BETWEEN_PASSES);
        }
        codes
    }
}

/// The state that a scenario shares with the clients that load the cluster.
#[derive(Default)]
pub struct Load {
    visits: AtomicUsize,
    is_over: AtomicBool,
}

impl Load {
    /// Waits until the clients have made a good many more visits.
    pub fn wait_for_more_visits(&self) {
        let before = self.visits.load(Ordering::SeqCst);
        wait_until("the load goes on", || {
            self.visits.load(Ordering::SeqCst) > before + VISITS_TO_WAIT_FOR
        });
    }
}

/// Stops the clients when dropped, so that a panic in the scenario does not leave them running.
struct StopOnDrop<'a>(&'a Load);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
    }
}

/// Tells whether `slug` redirects to `https://example.com/<page>`. The request is a HEAD, which
/// does not count as a click.
pub fn redirects_to_page(node: &Server, slug: &str, page: usize) -> bool {
    let response = node.browser().send("HEAD", &format!("/{slug}"), &[], "");
    response.header("location") == format!("https://example.com/{page}")
}
