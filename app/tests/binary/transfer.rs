//! The commands that import, export, back up and restore, and the YOURLS clients.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{OWNER, PASSWORD, Site, run, start};

on_both_databases!(links_go_in_and_out_by_command, a_restore_keeps_the_links_and_ends_all_logins);

async fn links_go_in_and_out_by_command(site: Site) {
    let folder = site.add_owner().database.folder.path();
    fs::write(folder.join("links.csv"), "URL,Slug,Owner\nexample.com/a,a,Team\njavascript:1,b,Team\n")
        .unwrap();
    let import = |flags: &str| site.run(&format!("import links.csv --owner {OWNER} {flags}"));
    let rehearsal = import("--dry-run");
    assert_eq!(
        (rehearsal.stdout.as_str(), site.output("link list")),
        ("1 created, 0 unchanged, 1 failed\n", String::new())
    );
    assert!(
        rehearsal.stderr.contains("Row 3 failed: URL") && rehearsal.stderr.contains("\"Owner\": ignored"),
        "{rehearsal:?}"
    );

    let outcome = import("--json");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        (outcome.succeeded, &report["created"], &report["unchanged"], &report["failed"][0]["row"]),
        (false, &json!(1), &json!(0), &json!(3))
    );
    let exported = site.output("export --format json");
    let piped = run(site.command().args(["import", "/dev/stdin", "--owner", OWNER]), &exported);
    assert_eq!((piped.succeeded, piped.stdout.as_str()), (true, "0 created, 1 unchanged, 0 failed\n"));
    assert!(
        site.output(&format!("export --format csv --owner {OWNER}")).contains("/a,https://example.com/a,")
    );
    assert!(site.failure(&format!("import none.csv --owner {OWNER}")).contains("none.csv"));
}

async fn a_restore_keeps_the_links_and_ends_all_logins(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let (browser, file) =
        (server.signed_in(), site.database.folder.path().join("copy").display().to_string());
    site.output(&format!("backup {file}"));
    assert!(site.failure(&format!("restore {file}")).contains("holds data"));

    let other =
        start(if site.database.engine == Engine::Sqlite { Engine::Postgres } else { Engine::Sqlite }).await;
    assert!(
        other.failure("restore /dev/null").contains("no backup")
            && other.failure("link list").contains("no Duan database")
    );
    other.output(&format!("restore {file}"));
    let restored = other.serve(&[]);
    let browser = browser.at(&restored.origin);
    assert_eq!(
        (browser.get("/a").header("location"), browser.is_signed_in()),
        ("https://example.com/a", false)
    );
    assert!(restored.signed_in().is_signed_in());
}

#[tokio::test]
async fn the_python_clients_of_yourls_work_unmodified() {
    let site = start(Engine::Sqlite).await;
    let (key, server) = (site.add_admin(), site.serve(&["--log-level", "debug"]));
    let python = std::env::var("DUAN_TEST_PYTHON")
        .expect("DUAN_TEST_PYTHON must name a Python with the clients; scripts/test makes one");
    let outcome = run(
        Command::new(python).env_clear().args([
            "tests/yourls_clients.py",
            &server.origin,
            &key,
            OWNER,
            PASSWORD,
        ]),
        "",
    );
    assert!(outcome.succeeded, "{}", outcome.stderr);
    assert_eq!(site.output("link list").lines().count(), 4);
    assert!(!server.log().contains(&key) && !server.log().contains("horse"));
}
