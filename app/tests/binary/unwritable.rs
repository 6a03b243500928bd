//! The server and the reading commands start on a database that cannot be written to.

use std::fs;
use std::process::Command;

use sqlx::{Connection, Executor, SqliteConnection};

use crate::support::database::Engine;
use crate::support::{Page, Server, Site, run, start, wait_until};

/// This limit is too small for the index of SQLite's write-ahead log, and large enough for a few
/// clicks and log lines.
const FILE_LIMIT_BYTES: usize = 30_000;

/// Builds a `duan` command with a limit on the size of files, which fails writes as a full disk
/// does and needs no privileges. SIGXFSZ is ignored, or it would end the process.
fn on_a_full_disk(site: &Site) -> Command {
    let duan = site.command();
    let script = format!(r#"trap '' XFSZ; exec prlimit --fsize={FILE_LIMIT_BYTES}: "$0" "$@""#);
    let mut command = Command::new("sh");
    command
        .args(["-c", &script])
        .arg(duan.get_program())
        .current_dir(site.database.folder.path());
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command.envs(duan.get_envs().map(|(name, value)| (name, value.unwrap())));
    command
}

/// Lifts the limit on the size of files from a running server.
fn make_room(server: &Server) {
    let status = Command::new("prlimit")
        .arg(format!("--pid={}", server.id()))
        .arg("--fsize=unlimited:")
        .status()
        .unwrap();
    assert!(status.success());
}

/// Requests the new link `/b` through the API.
fn create_link(server: &Server, key: &str) -> Page {
    server.browser().call_api(
        key,
        "POST",
        "/api/v1/links",
        r#"{"url": "https://example.com/b", "slug": "b"}"#,
    )
}

/// Makes the next start believe that it has the last migration still to do.
async fn forget_last_migration(site: &Site) {
    let forget = "
        DELETE FROM _sqlx_migrations
        WHERE version = (SELECT MAX(version) FROM _sqlx_migrations)";
    site.database.execute(forget).await;
}

#[tokio::test]
async fn it_starts_on_a_full_disk_and_recovers_once_there_is_room() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    site.add_link("a");
    // The server must start without the side files, from the database file alone.
    for side_file in ["duan.db-wal", "duan.db-shm", "duan.db.lock"] {
        fs::remove_file(site.database.folder.path().join(side_file)).unwrap();
    }

    let server = Server::start(on_a_full_disk(&site).args(["serve", "--code-alphabet", "print"]));
    assert_eq!(
        server.browser().get("/a").header("location"),
        "https://example.com/a"
    );
    assert!(
        server.log().contains("its disk is full"),
        "{}",
        server.log()
    );
    assert_eq!(
        server
            .browser()
            .call_api(&key, "GET", "/api/v1/stats", "")
            .status,
        200
    );
    let refusal = create_link(&server, &key);
    assert!(
        refusal.status == 503 && refusal.html.contains("disk is full"),
        "{refusal:?}"
    );
    let export = run(
        on_a_full_disk(&site).args(["export", "--format", "csv"]),
        "",
    );
    assert!(
        export.succeeded && export.stdout.contains("https://example.com/a"),
        "{export:?}"
    );

    make_room(&server);
    wait_until("links can be made again", || {
        create_link(&server, &key).status == 201
    });
    wait_until("the click is counted", || site.clicks() == 1);
    wait_until("the settings are stored", || {
        server.log().contains("stored new code settings")
    });
    assert_eq!(server.browser().get("/b").status, 302);
}

#[tokio::test]
async fn after_a_crash_a_full_disk_hides_nothing_that_was_acknowledged() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    // The server is killed, so the link is in the write-ahead log alone.
    assert_eq!(create_link(&site.serve(&[]), &key).status, 201);

    let server = Server::start(on_a_full_disk(&site).arg("serve"));
    assert_eq!(
        server.browser().get("/b").header("location"),
        "https://example.com/b"
    );
}

#[tokio::test]
async fn the_set_up_link_is_printed_once_there_is_room() {
    let site = start(Engine::Sqlite).await;
    drop(site.serve(&[]));

    let server = Server::start(on_a_full_disk(&site).arg("serve"));
    assert!(!server.printed().contains("token="));
    make_room(&server);
    wait_until("the set-up link is printed", || {
        server.printed().contains("token=")
    });
}

#[tokio::test]
async fn it_starts_while_sqlite_is_locked_and_recovers() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    site.add_link("a");
    let mut holder = SqliteConnection::connect(&site.database.url).await.unwrap();
    holder.execute("BEGIN EXCLUSIVE").await.unwrap();

    let server = site.serve(&[]);
    assert_eq!(server.browser().get("/a").status, 302);
    assert!(
        site.output("export --format csv")
            .contains("https://example.com/a")
    );
    site.output("backup copy.backup");
    let refusal = create_link(&server, &key);
    assert!(
        refusal.status == 503 && refusal.html.contains("locked"),
        "{refusal:?}"
    );
    assert!(server.log().contains("it is locked"), "{}", server.log());

    holder.close().await.unwrap();
    wait_until("links can be made again", || {
        create_link(&server, &key).status == 201
    });
    wait_until("the click is counted", || site.clicks() == 1);
}

#[tokio::test]
async fn it_starts_on_a_read_only_postgres() {
    let mut site = start(Engine::Postgres).await;
    let key = site.add_admin();
    site.add_link("a");
    make_read_only(&mut site);

    let server = site.serve(&[]);
    assert_eq!(server.browser().get("/a").status, 302);
    let refusal = create_link(&server, &key);
    assert!(
        refusal.status == 503 && refusal.html.contains("read-only"),
        "{refusal:?}"
    );
    assert!(
        site.output("export --format csv")
            .contains("https://example.com/a")
    );
}

/// Makes all transactions read-only, by adding to the options at the end of the Postgres URL.
fn make_read_only(site: &mut Site) {
    site.database
        .url
        .push_str("%20-c%20default_transaction_read_only%3Don");
}

#[tokio::test]
async fn an_upgrade_that_cannot_write_says_so() {
    let sqlite = start(Engine::Sqlite).await;
    forget_last_migration(sqlite.add_owner()).await;
    let outcome = run(
        on_a_full_disk(&sqlite).args(["serve", "--listen", "127.0.0.1:0"]),
        "",
    );
    assert!(!outcome.succeeded, "{outcome:?}");
    assert!(
        outcome.stderr.contains("upgraded") && outcome.stderr.contains("disk is full"),
        "{outcome:?}"
    );

    let mut postgres = start(Engine::Postgres).await;
    forget_last_migration(postgres.add_owner()).await;
    make_read_only(&mut postgres);
    let message = postgres.failure("serve --listen 127.0.0.1:0");
    assert!(
        message.contains("upgraded") && message.contains("read-only"),
        "{message}"
    );
}
