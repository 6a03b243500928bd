//! `duan doctor`, and how a failed backup reaches the operator.

use std::fs;
use std::process::Stdio;

use crate::support::database::on_both_databases;
use crate::support::services::free_port;
use crate::support::{OWNER, Site, start, wait_until};

on_both_databases!(
    the_doctor_names_each_fault_and_fails_only_for_those,
    only_the_server_upgrades_a_database,
    a_failed_backup_shows_everywhere,
    a_backup_goes_through_a_pipe
);

async fn the_doctor_names_each_fault_and_fails_only_for_those(site: Site) {
    let missing = site.run("doctor");
    assert!(
        !missing.succeeded && missing.stdout.contains("WRONG  database"),
        "{missing:?}"
    );
    assert!(missing.stdout.contains("note   mail"), "{missing:?}");

    site.add_owner();
    let healthy = site.output("doctor");
    for line in [
        "ok     database",
        "note   settings",
        "note   backup",
        "note   mail",
    ] {
        assert!(healthy.contains(line), "{healthy}");
    }

    let closed = format!("127.0.0.1:{}", free_port());
    for (flags, line) in [
        (
            "--public-url https://short.test".to_owned(),
            "WRONG  settings",
        ),
        (
            format!("--smtp-url smtp://{closed} --mail-from {OWNER}"),
            "WRONG  mail",
        ),
        (
            format!("--oidc-issuer http://{closed} --oidc-client-id duan"),
            "WRONG  provider",
        ),
        (format!("--redis-url redis://{closed}"), "WRONG  redis"),
        ("--backup-dir /dev/null/backups".to_owned(), "WRONG  backup"),
        ("--geoip absent.mmdb".to_owned(), "WRONG  geoip"),
        (
            "--public-url https://short.test --tls files --tls-cert a --tls-key b".to_owned(),
            "WRONG  certificate",
        ),
    ] {
        let outcome = site.run(&format!("doctor --outbound services {flags}"));
        assert!(
            !outcome.succeeded && outcome.stdout.contains(line),
            "{outcome:?}"
        );
    }
}

async fn only_the_server_upgrades_a_database(site: Site) {
    site.add_owner();
    site.database
        .execute("DELETE FROM _sqlx_migrations WHERE version > 1")
        .await;
    for command in [
        "doctor",
        "backup before-upgrade",
        "export --format csv",
        "link list",
        "user add other@example.com --password-stdin",
    ] {
        let outcome = site.run(command);
        let output = format!("{}{}", outcome.stdout, outcome.stderr);
        assert!(
            !outcome.succeeded && output.contains("earlier release"),
            "{outcome:?}"
        );
    }
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(*) FROM _sqlx_migrations")
            .await,
        1
    );
}

async fn a_failed_backup_shows_everywhere(site: Site) {
    let key = site.add_admin();
    fs::write(site.database.folder.path().join("taken"), "").unwrap();
    let server = site.serve(&["--backup-dir", "taken/backups"]);
    wait_until("the metric shows it", || {
        server.metric(&key, r#"alerts{kind="backup"}"#) == 1
    });
    assert_eq!(server.metric(&key, r#"alerts{kind="webhook"}"#), 0);
    let cause = "The last regular backup failed: taken/backups";
    assert!(server.signed_in().get("/-/admin").html.contains(cause));
    let outcome = site.run("doctor --backup-dir taken/backups");
    assert!(
        !outcome.succeeded && outcome.stdout.contains(cause),
        "{outcome:?}"
    );
}

async fn a_backup_goes_through_a_pipe(site: Site) {
    site.add_owner().add_link("a");
    let target = start(site.database.engine).await;
    let mut backup = site
        .command()
        .args(["backup", "-"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let restore = target
        .command()
        .args(["restore", "-"])
        .stdin(backup.stdout.take().unwrap())
        .output()
        .unwrap();
    assert!(
        backup.wait().unwrap().success() && restore.status.success(),
        "{restore:?}"
    );
    assert_eq!(target.output("link list"), site.output("link list"));

    // A reader that has gone must not look like a backup that worked.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let broken = site
        .command()
        .args(["backup", "-"])
        .stdout(writer)
        .output()
        .unwrap();
    assert!(!broken.status.success());
    assert_eq!(
        fs::read_dir(site.database.folder.path().join("data"))
            .unwrap()
            .count(),
        0
    );
}
