//! Compatibility between releases: the API and the help match their snapshots, and the databases,
//! journals, backups and exports that each release wrote (in `tests/releases`) still open whole.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::support::database::{Engine, on_both_databases};
use crate::support::{OWNER, Server, Site, start, wait_until};

const RELEASES: [&str; 2] = ["0.1.0", "0.2.0"];

on_both_databases!(
    released_databases_and_journals_open_whole,
    released_backups_and_exports_open_whole
);

/// Compares `actual` with a file in `tests/snapshots`, which `DUAN_UPDATE_SNAPSHOTS` rewrites
/// first.
#[track_caller]
fn check_snapshot(name: &str, actual: &str) {
    let path = Path::new("tests/snapshots").join(name);
    if std::env::var_os("DUAN_UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, actual).unwrap();
    }
    let expected = fs::read_to_string(&path).unwrap();
    let first_difference = expected
        .lines()
        .zip(actual.lines())
        .find(|(expected, actual)| expected != actual);
    assert!(
        expected == actual,
        "{name} has changed; CONTRIBUTING.md says what to do: {first_difference:?}"
    );
}

#[tokio::test]
async fn the_api_is_as_its_snapshot() {
    let site = start(Engine::Sqlite).await;
    let document = site
        .serve(&["--public-url", "https://short.example"])
        .browser()
        .get("/api/v1/openapi.json")
        .html;
    check_snapshot(
        "openapi.json",
        &format!("{:#}\n", serde_json::from_str::<Value>(&document).unwrap()),
    );
}

/// Returns the help of a command and of each command beneath it. `command` is empty or ends with a
/// space. All commands take the same settings, so only the top one's help includes them.
fn help(site: &Site, command: &str) -> String {
    let text = site.output(&format!("{command}--help"));
    let listed = text
        .split_once("Commands:\n")
        .map_or("", |(_, rest)| rest)
        .lines()
        .take_while(|line| !line.is_empty());
    let subcommand_help: String = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .map(|name| help(site, &format!("{command}{name} ")))
        .collect();
    let own_help = if command.is_empty() {
        &text
    } else {
        text.split("\nSettings:").next().unwrap()
    };
    format!(
        "$ duan {command}--help\n{}\n\n{subcommand_help}",
        own_help.trim_end()
    )
}

#[tokio::test]
async fn the_help_is_as_its_snapshot() {
    check_snapshot("help.txt", &help(&start(Engine::Sqlite).await, ""));
}

/// Returns the folder with the files that a release wrote on this engine.
fn release_folder(release: &str, engine: Engine) -> PathBuf {
    let engine_name = match engine {
        Engine::Sqlite => "sqlite",
        Engine::Postgres => "postgres",
    };
    Path::new("tests/releases")
        .join(release)
        .join(engine_name)
        .canonicalize()
        .unwrap()
}

/// Reads a gzipped file.
fn read_gzipped(path: PathBuf) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(File::open(path).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

/// Asserts that `actual` holds everything in `recorded`. A later release may add fields.
#[track_caller]
fn assert_contains(actual: &Value, recorded: &Value, path: &str) {
    match recorded {
        Value::Object(fields) => {
            for (name, field) in fields {
                assert_contains(&actual[name], field, &format!("{path}.{name}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (index, item) in items.iter().enumerate() {
                assert_contains(&actual[index], item, path);
            }
        }
        _ => assert_eq!(actual, recorded, "{path}"),
    }
}

/// Starts a server on a release's data, and checks its API responses against those recorded in
/// `folder`, as well as some redirects.
fn serve_and_check(site: &Site, folder: &Path) -> Server {
    let server = site.serve(&["--public-url", "https://short.example"]);
    let key = fs::read_to_string(folder.join("key.txt")).unwrap();
    let browser = server.signed_in();
    let recorded_responses = fs::read_to_string(folder.join("answers.tsv")).unwrap();
    for (route, recorded) in recorded_responses
        .lines()
        .filter_map(|line| line.split_once('\t'))
    {
        let actual = browser
            .call_api(key.trim(), "GET", &format!("/api/v1{route}"), "")
            .html;
        assert_contains(
            &serde_json::from_str(&actual).unwrap(),
            &serde_json::from_str(recorded).unwrap(),
            route,
        );
    }
    let head = |path: &str| browser.send("HEAD", path, &[], "");
    assert_eq!(
        head("/spring?a=1").header("location"),
        "https://example.com/new?a=1"
    );
    assert_eq!(head("/gone").status, 410);
    let found_by_rule = browser.call_api(key.trim(), "GET", "/api/v1/links?q=com/ios", "");
    assert_eq!(found_by_rule.between("\"slug\":\"", "\""), "春节");
    let image_path = found_by_rule.between("\"image\":\"https://short.example", "\"");
    assert_eq!(head(image_path).header("content-type"), "image/png");
    assert_eq!(
        browser
            .send(
                "POST",
                "/gate",
                &[("host", "other.example")],
                "password=correct+horse"
            )
            .header("location"),
        "https://example.com/gate"
    );
    server
}

async fn released_databases_and_journals_open_whole(site: Site) {
    for release in RELEASES {
        let site = start(site.database.engine).await;
        let folder = release_folder(release, site.database.engine);
        match site.database.engine {
            Engine::Sqlite => {
                let file = read_gzipped(folder.join("database.db.gz"));
                fs::write(site.database.folder.path().join("duan.db"), file).unwrap();
            }
            Engine::Postgres => {
                let dump = read_gzipped(folder.join("database.sql.gz"));
                site.database.execute(str::from_utf8(&dump).unwrap()).await;
            }
        }
        drop(serve_and_check(&site, &folder));

        let copy_status = Command::new("cp")
            .arg("-R")
            .arg(folder.join("journal"))
            .arg(site.database.folder.path().join("data"))
            .status()
            .unwrap();
        assert!(copy_status.success());
        let _server = site.serve(&[]);
        wait_until("the journal is counted", || {
            site.output("link list").contains("/promo\tactive\t15\t")
        });
    }
}

/// Reads the links of a release's JSON export, without the fields that belong to the server and not
/// to the link.
fn exported_links(folder: &Path) -> Vec<Value> {
    let server_fields = [
        "id",
        "workspace",
        "domain",
        "short_url",
        "preview",
        "counted_by",
        "created_by",
        "campaign",
        "last_clicked_at",
    ];
    let export: Value =
        serde_json::from_slice(&fs::read(folder.join("export.json")).unwrap()).unwrap();
    let mut links = export["links"].as_array().unwrap().clone();
    for link in &mut links {
        let fields = link.as_object_mut().unwrap();
        fields.retain(|name, _| !server_fields.contains(&name.as_str()));
    }
    links
}

async fn released_backups_and_exports_open_whole(site: Site) {
    let engine = site.database.engine;
    let other_engine = match engine {
        Engine::Sqlite => Engine::Postgres,
        Engine::Postgres => Engine::Sqlite,
    };
    for release in RELEASES {
        let restored = start(engine).await;
        let folder = release_folder(release, other_engine);
        let restore = restored
            .command()
            .arg("restore")
            .arg(folder.join("backup"))
            .output()
            .unwrap();
        assert!(restore.status.success());
        serve_and_check(&restored, &folder);

        let recorded_links = exported_links(&folder);
        for file in ["export.csv", "export.json"] {
            let site = start(engine).await;
            site.add_owner();
            let import = site
                .command()
                .args(["import", "--owner", OWNER])
                .args(["--public-url", "https://short.example"])
                .args(["--domain", "short.example"])
                .arg(folder.join(file))
                .output()
                .unwrap();
            assert!(import.status.success());
            let export: Value = serde_json::from_str(&site.output("export --format json")).unwrap();
            let links = export["links"].as_array().unwrap();
            for recorded in &recorded_links {
                let actual = links.iter().find(|link| link["slug"] == recorded["slug"]);
                assert_contains(actual.unwrap(), recorded, file);
            }
        }
    }
}
