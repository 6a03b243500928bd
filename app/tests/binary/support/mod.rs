//! The test harness: a [`Site`] is an installation of the binary in an empty folder, and a
//! [`Server`] is a process that serves it.

mod browser;
pub mod cluster;
pub mod curl;
#[path = "../../../../tests/core/support/database.rs"]
pub mod database;
pub mod open_form;
pub mod services;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use browser::{Browser, Page};
use database::{Database, Engine};

/// The email address of the first user, who owns the links that tests add.
pub const OWNER: &str = "owner@example.com";
/// The password of every user whom a test adds.
pub const PASSWORD: &str = "correct horse";

/// The column of `duan link list` that holds a link's clicks, counted from zero.
const CLICKS_COLUMN: usize = 2;

/// An installation of Duan with a database and a working directory of its own.
pub struct Site {
    pub database: Database,
}

/// Creates an installation with an empty database. It starts no server.
pub async fn start(engine: Engine) -> Site {
    Site {
        database: Database::create(engine).await,
    }
}

/// The result of a command that has ended.
#[derive(Debug)]
pub struct Outcome {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    /// Builds a `duan` command that uses this database, and inherits no environment or settings.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_duan"));
        command.current_dir(self.database.folder.path()).env_clear();
        command
            .env("DUAN_DATABASE_URL", &self.database.url)
            .env("DUAN_OUTBOUND", "off")
            // Nothing can listen there, so no test reaches a real name server.
            .env("DUAN_DNS_SERVER", "127.0.0.1:0")
            .env("DUAN_CONFIG", "/dev/null");
        command
    }

    /// Runs `duan` with these space-separated arguments, and the password on standard input.
    pub fn run(&self, arguments: &str) -> Outcome {
        run(self.command().args(arguments.split(' ')), PASSWORD)
    }

    /// Runs a command that must succeed, and returns its output without the final line break.
    #[track_caller]
    pub fn output(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert!(outcome.succeeded, "{outcome:?}");
        outcome.stdout.trim_end().to_owned()
    }

    /// Runs a command that must fail, and returns its error message.
    #[track_caller]
    pub fn failure(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert!(
            !outcome.succeeded && outcome.stdout.is_empty(),
            "{outcome:?}"
        );
        outcome.stderr
    }

    /// Adds [`OWNER`] as an ordinary user.
    pub fn add_owner(&self) -> &Self {
        self.output(&format!("user add {OWNER} --password-stdin"));
        self
    }

    /// Adds the owner as an admin, and returns an API key of theirs.
    pub fn add_admin(&self) -> String {
        self.output(&format!("user add {OWNER} --admin --password-stdin"));
        self.output(&format!("key add {OWNER}"))
    }

    /// Adds a link of the owner's that redirects to `https://example.com/<slug>`.
    pub fn add_link(&self, slug: &str) -> &Self {
        self.output(&format!(
            "link add https://example.com/{slug} --owner {OWNER} --slug {slug}"
        ));
        self
    }

    /// Adds up the clicks of all links, as `duan link list` prints them.
    pub fn clicks(&self) -> usize {
        self.output("link list")
            .lines()
            .map(|line| line.split('\t').nth(CLICKS_COLUMN).unwrap())
            .map(|clicks| clicks.parse::<usize>().unwrap())
            .sum()
    }

    /// Lists the routes outside the JSON API, each as a method and a path.
    pub fn routes(&self) -> BTreeSet<String> {
        self.output("list-routes")
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// Starts a server with these flags.
    pub fn serve(&self, flags: &[&str]) -> Server {
        Server::start(self.command().arg("serve").args(flags))
    }
}

/// Runs `command` to its end, with `input` as one line on standard input.
pub fn run(command: &mut Command, input: &str) -> Outcome {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The command may have ended without reading.
    let _ = write!(child.stdin.take().unwrap(), "{input}\r\n");
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A running `duan serve`, whose output goes to files that a test can read.
pub struct Server {
    /// The scheme, host and port at which the server listens.
    pub origin: String,
    process: Child,
    /// Holds the files `stdout` and `stderr`.
    streams: tempfile::TempDir,
}

impl Server {
    /// Runs `command` on a free port of loopback, and waits until it has printed its first line.
    pub fn start(command: &mut Command) -> Self {
        let mut server = Self::spawn(command);
        server.wait_until_serving();
        server
    }

    /// Runs `command` on a free port of loopback, and does not wait.
    pub fn spawn(command: &mut Command) -> Self {
        let streams = tempfile::tempdir().unwrap();
        let stream = |name: &str| File::create(streams.path().join(name)).unwrap();
        command
            .env("DUAN_LISTEN", "127.0.0.1:0")
            .stdout(stream("stdout"))
            .stderr(stream("stderr"));
        Self {
            origin: String::new(),
            process: command.spawn().unwrap(),
            streams,
        }
    }

    /// Waits until the server has printed its first line, and sets `origin`.
    pub fn wait_until_serving(&mut self) {
        wait_until("the server is up", || {
            let exit_status = self.process.try_wait().unwrap();
            assert!(exit_status.is_none(), "{}", self.log());
            self.printed().ends_with('\n')
        });
        let port = listening_port(&self.log());
        self.origin = format!("http://127.0.0.1:{port}");
    }

    fn stream_path(&self, name: &str) -> PathBuf {
        self.streams.path().join(name)
    }

    /// Returns what the server has written to standard output so far.
    pub fn printed(&self) -> String {
        fs::read_to_string(self.stream_path("stdout")).unwrap()
    }

    /// Returns what the server has written to standard error so far.
    pub fn log(&self) -> String {
        fs::read_to_string(self.stream_path("stderr")).unwrap()
    }

    /// Creates a client without cookies.
    pub fn browser(&self) -> Browser {
        Browser::new(&self.origin)
    }

    /// Creates a client that is signed in as [`OWNER`].
    pub fn signed_in(&self) -> Browser {
        let browser = self.browser();
        assert_eq!(browser.sign_in(OWNER, PASSWORD).status, 303);
        browser
    }

    /// Returns the id of the process.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Reads the value of a series in `/-/metrics`, such as `visits_total{outcome="gone"}`.
    #[track_caller]
    pub fn metric(&self, key: &str, series: &str) -> u64 {
        let page = self.browser().call_api(key, "GET", "/-/metrics", "");
        page.between(&format!("\nduan_{series} "), "\n")
            .parse()
            .unwrap()
    }

    /// Waits until the server has loaded the existing links into its cache.
    #[track_caller]
    pub fn wait_until_warm(&self, key: &str) {
        wait_until("the cache is warm", || {
            self.metric(key, "cache_warming") == 0
        });
    }

    /// Waits for the set-up link that a server without users prints, and returns its token.
    #[track_caller]
    pub fn wait_for_setup_token(&self) -> String {
        wait_until("the set-up link is printed", || {
            self.printed().contains("token=")
        });
        let printed = self.printed();
        printed.split("token=").nth(1).unwrap().trim().to_owned()
    }

    pub fn send_sigterm(&self) {
        services::signal("TERM", self.id());
    }

    /// Waits for the process to end.
    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }
}

/// Finds the port in the "serving" line of a server's log.
fn listening_port(log: &str) -> String {
    let after_serving = log.split("serving").nth(1).unwrap();
    let after_host = after_serving.split("127.0.0.1:").nth(1).unwrap();
    after_host
        .chars()
        .take_while(char::is_ascii_digit)
        .collect()
}

/// Dropping a server ends it as `kill -9` would, which tests use to simulate a crash.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Polls `condition` until it holds, and panics with `what` after a minute.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
