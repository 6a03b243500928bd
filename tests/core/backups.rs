//! Backups, and restoring them into either database.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use duan_core::Result;
use duan_core::accounts::password_resets;
use duan_core::links::trash;
use duan_core::model::accounts::Admin;
use duan_core::store::{OpenMode, Store};
use duan_core::transfer::backup::{self, Schedule};
use jiff::SignedDuration;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection, query_scalar};

use crate::support::database::{Database, Engine, on_both_databases};
use crate::support::{App, PASSWORD, gzip, link_route, red_image, slug, start};

on_both_databases!(
    the_trash_of_an_old_backup_lasts_another_week,
    a_code_shared_after_the_backup_is_never_issued_again,
    a_restore_that_fails_leaves_nothing,
    a_spent_password_link_stays_spent
);

/// A restore advances the link ids by at least this much, past any that were issued after the
/// backup was taken.
const RESTORE_ID_MARGIN: u64 = 10_000_000;

/// A gzip file ends with a CRC-32 and a length, of four bytes each.
const GZIP_TRAILER_BYTES: usize = 8;

/// Builds one query for each table of a SQLite database, which returns each row as a line of text.
/// It leaves out SQLite's and sqlx's own tables, and the counters and epoch that a restore changes.
const ROW_QUERIES_SQL: &str = r#"
    SELECT format(
        'SELECT ''%s '' || %s FROM %s',
        t.name,
        group_concat(format('quote("%s")', c.name), ' || '),
        t.name
    )
    FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.type = 'table'
        AND t.name NOT GLOB '*sql*'
        AND t.name NOT IN ('code_counters', 'skipped_numbers')
        AND c.name <> 'epoch'
    GROUP BY t.name"#;

/// Writes a backup into the database's temporary folder, and returns its path.
pub async fn back_up(app: &App) -> PathBuf {
    let path = app.database.folder.path().join("backup");
    backup::back_up(&app.duan, &path).await.unwrap();
    path
}

/// Opens the database, and creates its tables if it has none.
async fn open_store(database: &Database) -> Store {
    Store::open(&database.url.parse().unwrap(), OpenMode::CreateOrUpgrade)
        .await
        .unwrap()
}

/// Verifies the backup at `path` and restores it into a database.
async fn restore(app: &App, path: &Path, into: &Database) -> Result<()> {
    let verified = backup::verify(path, app.duan.config.clone()).await?;
    verified.restore_into(&open_store(into).await).await
}

/// Restores the backup into a new database of `engine`, and starts a server on that.
pub async fn start_from_backup(app: &App, path: &Path, engine: Engine) -> App {
    let database = Database::create(engine).await;
    restore(app, path, &database).await.unwrap();
    app.on_database(database).await
}

/// Whether Postgres's planner has statistics on this column.
pub async fn has_statistics(database: &Database, table: &str, column: &str) -> bool {
    let count = format!(
        "SELECT COUNT(*) FROM pg_stats
         WHERE schemaname = current_schema() AND tablename = '{table}' AND attname = '{column}'"
    );
    database.query_number(&count).await == 1
}

/// Returns every row of a backup as sorted lines of text. A backup is a gzipped SQLite file.
async fn rows_in(path: &Path) -> Vec<String> {
    let unpacked = path.with_extension("db");
    let mut packed = flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap());
    std::io::copy(&mut packed, &mut std::fs::File::create(&unpacked).unwrap()).unwrap();
    let mut db = SqliteConnection::connect(&format!("sqlite:{}", unpacked.display()))
        .await
        .unwrap();
    let row_queries: Vec<String> = query_scalar(ROW_QUERIES_SQL)
        .fetch_all(&mut db)
        .await
        .unwrap();
    let mut rows = Vec::new();
    for query in row_queries {
        let table_rows: Vec<String> = query_scalar(AssertSqlSafe(query))
            .fetch_all(&mut db)
            .await
            .unwrap();
        rows.extend(table_rows);
    }
    // A restore records its own time.
    rows.retain(|row| !row.starts_with("settings 'restored_at'"));
    rows.sort();
    rows
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_backup_taken_under_load_goes_to_postgres_and_back_unchanged() {
    let app = start(Engine::Sqlite).await;
    let admin = app.admin().await;
    let image = app.upload(red_image(8, 8, image::ImageFormat::Png)).await;
    app.team(&[(&admin, "viewer")]).await;
    admin
        .set_policy(json!({"blocked_hosts": ["bad.example"]}))
        .await;
    let link = app
        .create(json!({
            "url": "example.com",
            "slug": "a",
            "tags": ["春"],
            "aliases": ["b"],
            "preview": {"image": image},
        }))
        .await;
    app.edit(&link, json!({"title": "Annual report"})).await;
    app.create(json!({"url": "example.com", "password": PASSWORD}))
        .await;
    let file: String = (0..2500)
        .map(|row| format!("example.com/{row},s{row}\n"))
        .collect();
    app.import(file).await;

    let is_done = Arc::new(AtomicBool::new(false));
    let write_some_data = async |app: &App| {
        app.create(json!({"url": "example.com", "reuse": false}))
            .await;
        app.visit("a").await;
        app.count_clicks().await;
    };
    write_some_data(&app).await;
    let load = async {
        while !is_done.load(Ordering::SeqCst) {
            write_some_data(&app).await;
        }
    };
    let take_backup = async {
        let path = back_up(&app).await;
        is_done.store(true, Ordering::SeqCst);
        path
    };
    let (first_backup, ()) = tokio::join!(take_backup, load);

    let postgres = start_from_backup(&app, &first_backup, Engine::Postgres).await;
    let second_backup = back_up(&postgres).await;
    let sqlite = start_from_backup(&app, &second_backup, Engine::Sqlite).await;
    let rows = rows_in(&first_backup).await;
    let third_backup = back_up(&sqlite).await;
    assert!(rows.len() > 7500);
    for copied_rows in [rows_in(&second_backup).await, rows_in(&third_backup).await] {
        let first_difference = rows
            .iter()
            .zip(&copied_rows)
            .find(|(row, copy)| row != copy);
        assert_eq!(first_difference, None);
        assert_eq!(rows.len(), copied_rows.len());
    }
    let mut statistics = Vec::new();
    for restored in [postgres, sqlite] {
        let totals = restored.get("/stats").await;
        assert_eq!(
            totals["links"],
            restored
                .database
                .query_number("SELECT COUNT(*) FROM links")
                .await
        );
        assert_eq!(
            totals["clicks"],
            restored.get(&link_route(&link)).await["clicks"]
        );
        assert_eq!(restored.slugs("q=annual").await, ["a"]);
        write_some_data(&restored).await;
        statistics.push(restored.stats(&link, "").await);
    }
    assert_eq!(statistics[0], statistics[1]);
}

async fn a_code_shared_after_the_backup_is_never_issued_again(app: App) {
    let create_link = async |app: &App| {
        app.create(json!({"url": "example.com", "reuse": false}))
            .await
    };
    create_link(&app).await;
    let path = back_up(&app).await;
    let mut lost_links = vec![create_link(&app).await];
    // The clock is stopped, so only randomness keeps the two restores from issuing the same code.
    for _ in 0..2 {
        let restored = start_from_backup(&app, &path, app.database.engine).await;
        let new_link = create_link(&restored).await;
        let first_lost_number = app
            .duan
            .codes()
            .decode_number(slug(&lost_links[0]))
            .unwrap();
        assert!(restored.sequence_number(&new_link).await > first_lost_number);
        let id: u64 = new_link["id"].as_str().unwrap().parse().unwrap();
        assert!(id > RESTORE_ID_MARGIN);
        assert_eq!(slug(&new_link).len(), 6);
        for link in &lost_links {
            assert_ne!(link["id"], new_link["id"]);
            assert_eq!(restored.visit(slug(link)).await.status, 404);
        }
        lost_links.push(new_link);
    }
}

async fn a_spent_password_link_stays_spent(app: App) {
    let reset_link = password_resets::issue(&app.duan, Admin::OPERATOR, app.user.id)
        .await
        .unwrap();
    let url = reset_link.url.unwrap();
    let (_, token) = url.split_once("token=").unwrap();
    let path = back_up(&app).await;
    password_resets::redeem(&app.duan, token, PASSWORD)
        .await
        .unwrap();

    let restored = start_from_backup(&app, &path, app.database.engine).await;
    assert!(
        password_resets::find_user(&restored.duan, token)
            .await
            .is_err()
    );
}

/// Returns the sorted names of a folder's entries.
fn file_names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_run_removes_what_ended_runs_left_and_nothing_else() {
    let data_dir = tempfile::tempdir().unwrap();
    let app = start(Engine::Sqlite)
        .await
        .other_node(|config| config.data_dir = data_dir.path().to_owned())
        .await;
    app.create_link("a").await;
    let path = back_up(&app).await;
    let running_restore = backup::verify(&path, app.duan.config.clone())
        .await
        .unwrap();
    let mut expected = file_names_in(data_dir.path());

    let create_folder = |folder: &str, files: &[&str]| {
        let folder = data_dir.path().join(folder);
        std::fs::create_dir(&folder).unwrap();
        for file in files {
            std::fs::write(folder.join(file), "").unwrap();
        }
    };
    // The first two look like the working folders of runs that died. The others are not Duan's.
    create_folder(".duanKilled", &["in-use", "copy.db"]);
    create_folder(".duanNoLock", &["copy.db"]);
    create_folder(".duanconfig", &["notes.txt"]);
    create_folder(".duan-of-my-own", &["copy.db"]);
    expected.extend([".duanconfig".to_owned(), ".duan-of-my-own".to_owned()]);
    expected.sort();
    backup::back_up(&app.duan, &path.with_extension("second"))
        .await
        .unwrap();
    assert_eq!(file_names_in(data_dir.path()), expected);

    let empty = Database::create(Engine::Sqlite).await;
    let target = open_store(&empty).await;
    running_restore.restore_into(&target).await.unwrap();
    assert_eq!(app.on_database(empty).await.slugs("").await, ["a"]);
}

async fn a_restore_that_fails_leaves_nothing(app: App) {
    app.create_link("a").await;
    let path = back_up(&app).await;
    let empty = Database::create(app.database.engine).await;
    assert!(backup::back_up(&app.duan, &path).await.is_err());
    assert!(
        restore(&app, &path, &app.database)
            .await
            .unwrap_err()
            .to_string()
            .contains("holds data")
    );
    let intact = std::fs::read(&path).unwrap();
    let damaged = path.with_extension("damaged");
    let mut flipped = intact.clone();
    // The bit is flipped in the checksum, because a flipped bit among runs of zeros may unpack to
    // the same bytes.
    flipped[intact.len() - GZIP_TRAILER_BYTES] ^= 1;
    let mut overwritten = intact.clone();
    overwritten[intact.len() / 2..][..200].fill(0xFF);
    for file in [
        &intact[..intact.len() - 1],
        &flipped,
        &overwritten,
        &gzip(b""),
        b"text",
    ] {
        std::fs::write(&damaged, file).unwrap();
        assert!(
            restore(&app, &damaged, &empty)
                .await
                .unwrap_err()
                .to_string()
                .contains("damaged")
        );
    }
    // A renamed column makes the restore fail late, after the links have been copied.
    open_store(&empty).await;
    empty
        .execute("ALTER TABLE slugs RENAME COLUMN origin TO other")
        .await;
    assert!(restore(&app, &path, &empty).await.is_err());
    assert_eq!(
        empty
            .query_number("SELECT (SELECT COUNT(*) FROM links) + (SELECT COUNT(*) FROM users)")
            .await,
        0
    );
    empty
        .execute("ALTER TABLE slugs RENAME COLUMN other TO origin")
        .await;
    restore(&app, &path, &empty).await.unwrap();
    assert_eq!(app.on_database(empty).await.slugs("").await, ["a"]);
}

#[tokio::test]
async fn regular_backups_keep_the_newest_and_touch_no_other_file() {
    let app = start(Engine::Sqlite).await;
    let schedule = Schedule {
        folder: app.database.folder.path().join("backups"),
        interval: SignedDuration::from_hours(24),
        keep_count: 2,
    };
    for day_and_hour in ["01T12", "02T12", "02T18", "03T12"] {
        app.set_time(&format!("2029-06-{day_and_hour}:00:00Z"));
        backup::back_up_if_due(&app.duan, &schedule).await.unwrap();
        std::fs::write(schedule.folder.join("duan-mine.backup"), "").unwrap();
    }
    assert_eq!(
        file_names_in(&schedule.folder),
        [
            "duan-20290602T120000Z.backup",
            "duan-20290603T120000Z.backup",
            "duan-mine.backup"
        ]
    );
}

async fn the_trash_of_an_old_backup_lasts_another_week(app: App) {
    let link = app.create_link("a").await;
    app.act_on(&link, "trash").await.expect_status(200);
    let path = back_up(&app).await;
    app.set_time("2030-01-01T00:00:00Z");
    let restored = start_from_backup(&app, &path, app.database.engine).await;

    for (time, left) in [("2030-01-07T00:00:00Z", 1), ("2030-01-09T00:00:00Z", 0)] {
        restored.set_time(time);
        trash::delete_overdue(&restored.duan).await.unwrap();
        assert_eq!(restored.slugs("status=trashed").await.len(), left);
    }
}

#[tokio::test]
async fn postgres_can_plan_for_a_restored_database_at_once() {
    let app = start(Engine::Sqlite).await;
    app.create_link("a").await;
    let target = Database::create(Engine::Postgres).await;
    restore(&app, &back_up(&app).await, &target).await.unwrap();
    assert!(has_statistics(&target, "slugs", "slug_key").await);
}
