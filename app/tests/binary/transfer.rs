//! The commands that import, export, back up and restore, and the YOURLS clients.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{OWNER, PASSWORD, Server, Site, run, start, wait_until};

on_both_databases!(
    links_go_in_and_out_by_command,
    the_import_command_names_the_flags_that_help,
    a_restore_keeps_the_links_and_ends_all_sessions,
    a_domain_that_a_restore_lost_does_not_serve_the_links_of_another
);

async fn links_go_in_and_out_by_command(site: Site) {
    let folder = site.add_owner().database.folder.path();
    fs::write(
        folder.join("links.csv"),
        "URL,Slug,Owner\nexample.com/a,a,Team\njavascript:1,b,Team\n",
    )
    .unwrap();
    let import = |flags: &str| site.run(&format!("import links.csv --owner {OWNER} {flags}"));
    let dry_run = import("--dry-run");
    assert_eq!(dry_run.stdout, "1 created, 0 unchanged, 1 failed\n");
    assert_eq!(site.output("link list"), "");
    assert!(
        dry_run.stderr.contains("Row 3 failed: URL")
            && dry_run.stderr.contains("\"Owner\": ignored"),
        "{dry_run:?}"
    );

    let outcome = import("--json");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(!outcome.succeeded);
    assert_eq!(report["created"], json!(1));
    assert_eq!(report["unchanged"], json!(0));
    assert_eq!(report["failed"][0]["row"], json!(3));
    let exported = site.output("export --format json");
    let piped = run(
        site.command()
            .args(["import", "/dev/stdin", "--owner", OWNER]),
        &exported,
    );
    assert!(piped.succeeded);
    assert_eq!(piped.stdout, "0 created, 1 unchanged, 0 failed\n");
    assert!(
        site.output(&format!("export --format csv --owner {OWNER}"))
            .contains("/a,https://example.com/a,")
    );
    assert!(
        site.failure(&format!("import none.csv --owner {OWNER}"))
            .contains("none.csv")
    );
}

async fn the_import_command_names_the_flags_that_help(site: Site) {
    let folder = site.add_owner().add_link("a").database.folder.path();
    let page = r#"{"total": 9, "links": [{"url": "example.com/new", "ending": "a"}]}"#;
    fs::write(folder.join("page.json"), page).unwrap();
    let command = format!("import page.json --owner {OWNER}");
    assert!(
        site.failure(&command)
            .contains("--columns ending=slug or --columns ending=ignore")
    );
    let failure = site.run(&format!("{command} --columns ending=slug")).stderr;
    assert!(
        failure.contains("Add --update") && failure.contains("1 of 9 links"),
        "{failure}"
    );
    let updated = site.run(&format!("{command} --columns ending=slug --update"));
    assert!(
        updated
            .stderr
            .contains(r#"url "https://example.com/a" -> "https://example.com/new""#)
    );
    assert_eq!(
        updated.stdout,
        "0 created, 1 updated, 0 unchanged, 0 failed\n"
    );
}

async fn a_restore_keeps_the_links_and_ends_all_sessions(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let file = site
        .database
        .folder
        .path()
        .join("copy")
        .display()
        .to_string();
    let key = site.output(&format!("key add {OWNER} --name deploy"));
    site.output(&format!("backup {file}"));
    assert!(
        site.failure(&format!("restore {file}"))
            .contains("holds data")
    );

    let other_engine = match site.database.engine {
        Engine::Sqlite => Engine::Postgres,
        Engine::Postgres => Engine::Sqlite,
    };
    let other = start(other_engine).await;
    assert!(
        other.failure("restore /dev/null").contains("no backup")
            && other.failure("link list").contains("no Duan database")
    );
    let outcome = other.run(&format!("restore {file}"));
    const SHOWN_KEY_LENGTH: usize = 9;
    let key_start = &key[..SHOWN_KEY_LENGTH];
    let listed = format!("  {OWNER} (user)\n    API key {key_start}… \"deploy\" (full)\n");
    assert!(
        outcome.succeeded && outcome.stderr.contains(&listed),
        "{outcome:?}"
    );
    let restored = other.serve(&[]);
    let browser = browser.at(&restored.origin);
    assert_eq!(
        browser.get("/a").header("location"),
        "https://example.com/a"
    );
    assert!(!browser.is_signed_in());
    assert!(restored.signed_in().is_signed_in());
}

async fn a_domain_that_a_restore_lost_does_not_serve_the_links_of_another(site: Site) {
    const DOMAINS: &str = "/api/v1/admin/domains";
    let key = site.add_admin();
    site.add_link("sale");
    let data = site.database.folder.path().join("data");
    let backups = site.database.folder.path().join("backups");
    let list_in = |folder: &Path| {
        let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
        let list = files.find(|file| file.file_name().to_string_lossy().starts_with("domains-"));
        list.map(|file| file.path())
    };
    let is_listed_in = |folder: &Path, host: &str| {
        list_in(folder).is_some_and(|list| fs::read_to_string(list).unwrap().contains(host))
    };
    let lists_with = |host: &str| [&data, &backups].map(|folder| is_listed_in(folder, host));
    let backup = site.database.folder.path().join("copy");

    let server = site.serve(&["--backup-dir", backups.to_str().unwrap()]);
    let add = |host: &str| {
        let body = json!({"host": host}).to_string();
        let page = server.browser().call_api(&key, "POST", DOMAINS, &body);
        wait_until("the host is listed", || lists_with(host) == [true; 2]);
        serde_json::from_str::<Value>(&page.html).unwrap()
    };
    let add_and_remove = |host: &str| {
        let route = format!("{DOMAINS}/{}", add(host)["id"].as_str().unwrap());
        let removal = server.browser().call_api(&key, "DELETE", &route, "");
        assert_eq!(removal.status, 204);
        wait_until("the host is forgotten", || lists_with(host) == [false; 2]);
    };
    add_and_remove("client.example");
    add("early.example");
    site.output(&format!("backup {}", backup.display()));
    add("client.example");
    add_and_remove("typo.example");
    drop(server);

    let data_flag = ["--data-dir", data.to_str().unwrap()];
    let status_at = |server: &Server, host: &str| {
        let page = server.browser().send("GET", "/sale", &[("Host", host)], "");
        page.status
    };
    let restored = start(site.database.engine).await;
    restored.output(&format!("restore {}", backup.display()));
    let server = restored.serve(&data_flag);
    assert_eq!(status_at(&server, "client.example"), 404);
    assert_eq!(status_at(&server, "typo.example"), 302);
    let link = json!({"url": "example.com", "domain": "client.example"}).to_string();
    let refusal = server
        .browser()
        .call_api(&key, "POST", "/api/v1/links", &link);
    assert_eq!(refusal.status, 422);
    let body = json!({"host": "by-hand.example"}).to_string();
    server.browser().call_api(&key, "POST", DOMAINS, &body);
    let domains = server.browser().call_api(&key, "GET", DOMAINS, "");
    let domains: Value = serde_json::from_str(&domains.html).unwrap();
    let added = &domains["items"].as_array().unwrap()[1..];
    assert_eq!(added.len(), 3, "one from the backup, one lost, one by hand");
    for domain in added {
        let route = format!("{DOMAINS}/{}", domain["id"].as_str().unwrap());
        let removal = server.browser().call_api(&key, "DELETE", &route, "");
        assert_eq!(removal.status, 409);
        assert!(removal.html.contains("were lost"));
    }
    let route = format!("{DOMAINS}/{}?force=true", added[2]["id"].as_str().unwrap());
    assert_eq!(
        server.browser().call_api(&key, "DELETE", &route, "").status,
        204
    );
    drop(server);

    // On a new machine, only the folder of the backups is left.
    let beside_list = backups.join("copy");
    fs::copy(&backup, &beside_list).unwrap();
    let moved = start(site.database.engine).await;
    let outcome = moved.run(&format!("restore {}", beside_list.display()));
    assert!(outcome.stderr.contains(", client.example."), "{outcome:?}");
    let server = moved.serve(&[]);
    assert_eq!(status_at(&server, "client.example"), 404);
    assert_eq!(status_at(&server, "typo.example"), 302);
    drop(server);

    let restored_without_list = start(site.database.engine).await;
    restored_without_list.output(&format!("restore {}", backup.display()));
    let server = restored_without_list.serve(&["--backup-dir", backups.to_str().unwrap()]);
    assert_eq!(status_at(&server, "client.example"), 404);
    drop(server);

    let list = list_in(&backups).unwrap();
    fs::write(&list, "{").unwrap();
    let failure = start(site.database.engine)
        .await
        .failure(&format!("restore {}", beside_list.display()));
    assert!(
        failure.contains("list of domains") && failure.contains(list.to_str().unwrap()),
        "{failure}"
    );

    let unrelated = start(site.database.engine).await;
    let server = unrelated.add_owner().add_link("sale").serve(&data_flag);
    assert_eq!(status_at(&server, "client.example"), 302);
}

#[tokio::test]
async fn a_database_file_that_is_copied_back_gives_no_code_twice() {
    let site = start(Engine::Sqlite).await;
    let folder = site.add_owner().database.folder.path();
    let new_code = |page: &str| {
        let short_url = site.output(&format!("link add example.com/{page} --owner {OWNER}"));
        short_url.rsplit('/').next().unwrap().to_owned()
    };
    // The database is copied with SQLite's side files, in case a command has left any.
    let copy = |from: &str, to: &str| {
        for ending in ["db", "db-wal", "db-shm"] {
            let source = folder.join(from).with_extension(ending);
            let target = folder.join(to).with_extension(ending);
            let _ = fs::remove_file(&target);
            if source.exists() {
                fs::copy(source, target).unwrap();
            }
        }
    };
    copy("duan", "saved");
    let lost = new_code("lost");
    copy("saved", "duan");
    let new = new_code("new");

    let server = site.serve(&[]);
    assert_eq!(server.browser().get(&format!("/{lost}")).status, 404);
    assert_eq!(
        server.browser().get(&format!("/{new}")).header("location"),
        "https://example.com/new"
    );
    let inspection = site.output(&format!("code inspect {lost}"));
    assert!(
        inspection.starts_with("number: ") && inspection.contains("any shift"),
        "{inspection}"
    );
}

#[tokio::test]
async fn the_next_run_removes_what_a_killed_restore_left() {
    let site = start(Engine::Sqlite).await;
    let data = site.database.folder.path().join("data");
    let unpacked_copies = || -> Vec<_> {
        let entries = fs::read_dir(&data).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|folder| folder.join("copy.db").exists())
            .collect()
    };
    // This restore waits for input that never comes.
    let mut restore = site
        .command()
        .args(["restore", "/dev/stdin"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("it has begun to unpack", || !unpacked_copies().is_empty());
    let copies_of_running_restore = unpacked_copies();
    assert!(site.failure("restore /dev/null").contains("no backup"));
    assert_eq!(unpacked_copies(), copies_of_running_restore);
    let metadata = fs::metadata(copies_of_running_restore.first().unwrap()).unwrap();
    let group_and_other_permissions = metadata.permissions().mode() & 0o077;
    assert_eq!(group_and_other_permissions, 0);

    restore.kill().unwrap();
    restore.wait().unwrap();
    assert_eq!(unpacked_copies(), copies_of_running_restore);
    assert!(site.failure("restore /dev/null").contains("no backup"));
    assert_eq!(fs::read_dir(&data).unwrap().count(), 0);
}

#[tokio::test]
async fn the_python_clients_of_yourls_work_unmodified() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let server = site.serve(&["--log-level", "debug"]);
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
