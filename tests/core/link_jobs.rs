//! Jobs that change any number of links in the background, and counting and paging back in lists.

use std::time::Duration;

use duan_core::i18n::Language;
use duan_core::links::{self, jobs};
use duan_core::model::links::job::{BulkAction, BulkChange, Job, JobStage, Replacement, Selection};
use duan_core::model::links::{LinkId, ListParameters, ListRequest};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, text};

on_both_databases!(
    every_job_is_listed_however_many_previews_follow,
    all_that_match_are_changed_and_only_those_are_changed_back,
    a_refused_link_holds_up_no_other,
    a_repeated_batch_replaces_nothing_twice,
    a_job_ends_when_its_user_may_no_longer_edit,
    links_that_came_after_the_list_was_seen_are_spared,
    an_undo_gives_back_an_expiry_that_has_passed_and_works_once,
    links_that_were_edited_into_the_list_are_reported_and_left,
    an_undo_covers_the_batch_that_a_crash_interrupted,
    undoing_a_reactivation_gives_back_the_old_expiry,
    a_preview_is_confirmed_once,
    a_stopped_job_ends_with_the_record_of_its_last_batch,
    a_job_whose_batches_fail_can_be_stopped,
    a_list_is_counted_and_paged_backwards,
);

/// More links than two batches hold.
const LINK_COUNT: usize = 450;

/// Creates links `s0`, `s1` and so on, of which every third is tagged `other` and the rest `sale`.
async fn add_links(app: &App) {
    let to_row = |number: usize| {
        let tag = if number.is_multiple_of(3) {
            "other"
        } else {
            "sale"
        };
        format!("s{number},https://example.com/old/{number},{tag}\n")
    };
    let rows: String = (0..LINK_COUNT).map(to_row).collect();
    app.import(format!("slug,url,tags\n{rows}")).await;
}

fn parameters(query: &str) -> ListParameters {
    let mut fields = json!({});
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        fields[&*name] = if name == "tag" {
            json!([value])
        } else {
            json!(value)
        };
    }
    serde_json::from_value(fields).unwrap()
}

fn matching(query: &str) -> Selection {
    Selection::Matching {
        filters: Box::new(parameters(query)),
        horizon: None,
    }
}

fn id_of(link: &Value) -> LinkId {
    text(&link["id"]).parse().unwrap()
}

async fn count(app: &App, query: &str) -> i64 {
    let request = parameters(query).parse().unwrap();
    links::count(&app.duan, app.user.actor(), &request)
        .await
        .unwrap()
}

async fn wait_for(app: &App, mut job: Job) -> Job {
    while job.stage == JobStage::Running {
        tokio::time::sleep(Duration::from_millis(20)).await;
        job = jobs::find(&app.duan, app.user.actor(), job.id)
            .await
            .unwrap();
    }
    job
}

async fn change(app: &App, links: Selection, change: BulkChange) -> Job {
    let started = jobs::change(
        &app.duan,
        app.user.actor(),
        Language::default(),
        links,
        change,
    );
    wait_for(app, started.await.unwrap()).await
}

async fn undo(app: &App, job: &Job) -> Job {
    let started = jobs::undo(&app.duan, app.user.actor(), Language::default(), job.id);
    wait_for(app, started.await.unwrap()).await
}

/// Makes the jobs look as if their node had died before it recorded any progress.
async fn forget_progress(app: &App) {
    let progress =
        serde_json::to_string(&duan_core::model::links::job::Progress::default()).unwrap();
    let update =
        format!("UPDATE link_jobs SET stage = 'running', held_until = 0, progress = '{progress}'");
    app.database.execute(&update).await;
}

async fn all_that_match_are_changed_and_only_those_are_changed_back(app: App) {
    add_links(&app).await;
    app.edit(&app.find("s1").await, json!({"archived": true}))
        .await;

    let archive = BulkChange::Action(BulkAction::Archive);
    let job = change(&app, matching("tag=sale&sort=clicks&limit=5"), archive).await;
    assert_eq!(
        [job.progress.total, job.progress.done, job.progress.changed],
        [300, 300, 299]
    );
    assert_eq!(count(&app, "archived=true&tag=sale").await, 300);
    assert_eq!(count(&app, "archived=true").await, 300);

    assert_eq!(undo(&app, &job).await.progress.changed, 299);
    assert_eq!(app.slugs("archived=true").await, ["s1"]);

    let stranger = app.stranger().await;
    let refusal = jobs::find(&app.duan, stranger.user.actor(), job.id)
        .await
        .unwrap_err();
    assert_eq!(refusal.status(), 404);
    let nothing = Selection::Links(Vec::new());
    let trash = BulkChange::Action(BulkAction::Trash);
    let started = jobs::change(
        &app.duan,
        app.user.actor(),
        Language::default(),
        nothing,
        trash,
    );
    assert!(started.await.unwrap_err().is_refusal());
}

async fn a_refused_link_holds_up_no_other(app: App) {
    let full_tags: Vec<String> = (0..50).map(|number| format!("t{number}")).collect();
    let first = app.create_link("first").await;
    let full = app
        .create(json!({"url": "example.com/full", "tags": full_tags}))
        .await;
    let last = app.create_link("last").await;
    app.create_link("unselected").await;

    let selection = Selection::Links([&first, &full, &last].map(id_of).to_vec());
    let retag = BulkChange::Retag {
        add: vec!["new".to_owned()],
        remove: Vec::new(),
    };
    let progress = change(&app, selection, retag).await.progress;

    assert_eq!([progress.changed, progress.failed_count], [2, 1]);
    assert_eq!(progress.failed[0].link, id_of(&full));
    assert!(progress.failed[0].reason.contains("50"));
    assert_eq!(app.slugs("tag=new").await, ["last", "first"]);
}

async fn a_repeated_batch_replaces_nothing_twice(app: App) {
    add_links(&app).await;
    let replacement = Replacement {
        find: "/old/".to_owned(),
        replace: "/old/new/".to_owned(),
        is_dry_run: false,
    };
    let actor = app.user.actor();
    let started = jobs::replace(
        &app.duan,
        actor,
        Language::default(),
        matching("tag=sale"),
        replacement,
    );
    let job = wait_for(&app, started.await.unwrap()).await;

    forget_progress(&app).await;
    jobs::resume_abandoned(&app.duan).await.unwrap();
    let resumed = jobs::find(&app.duan, actor, job.id).await.unwrap();
    assert_eq!(resumed.stage, JobStage::Done);
    assert_eq!(resumed.progress.changed, 300);
    assert_eq!(
        app.visit("s1").await.location(),
        "https://example.com/old/new/1"
    );
    assert_eq!(
        app.visit("s3").await.location(),
        "https://example.com/old/3"
    );

    assert_eq!(undo(&app, &resumed).await.progress.changed, 300);
    assert_eq!(count(&app, "q=/new/").await, 0);
    assert_eq!(
        app.visit("s1").await.location(),
        "https://example.com/old/1"
    );
}

async fn a_job_ends_when_its_user_may_no_longer_edit(app: App) {
    let job = change(&app, matching(""), BulkChange::Action(BulkAction::Trash)).await;
    app.create_link("kept").await;
    forget_progress(&app).await;
    app.database
        .execute("UPDATE members SET role = 'viewer'")
        .await;

    jobs::resume_abandoned(&app.duan).await.unwrap();

    let ended = jobs::find(&app.duan, app.user.actor(), job.id)
        .await
        .unwrap();
    assert_eq!(ended.stage, JobStage::Stopped);
    assert!(ended.progress.refusal.is_some());
    assert_eq!(app.visit("kept").await.status, 302);
}

async fn a_list_is_counted_and_paged_backwards(app: App) {
    add_links(&app).await;
    let rule = json!([{"when": {"country": ["DE"]}, "url": "example.com/straße"}]);
    app.create(json!({"url": "example.com", "rules": rule}))
        .await;
    for (query, expected) in [
        ("", 451),
        ("tag=other", 150),
        ("q=old/44", 11),
        ("q=straße", 1),
        ("status=expired", 0),
    ] {
        assert_eq!(count(&app, query).await, expected, "{query}");
    }

    let actor = app.user.actor();
    for query in [
        "limit=100",
        "limit=40&tag=other",
        "limit=100&sort=clicks",
        "limit=4&q=old/44",
    ] {
        let mut request: ListRequest = parameters(query).parse().unwrap();
        while let Some(next) = links::list(&app.duan, actor, &request).await.unwrap().next {
            let previous = request.cursor.replace(next);
            let found = links::previous_cursor(&app.duan, actor, &request)
                .await
                .unwrap();
            assert_eq!(found, previous, "{query}");
        }
        assert!(request.cursor.is_some(), "{query}");
    }
}

async fn links_that_came_after_the_list_was_seen_are_spared(app: App) {
    let meant = app.create_link("meant").await;
    let mistake = app.create_link("mistake").await;
    app.act_on(&meant, "trash").await.expect_status(200);
    let horizon = Some(jobs::horizon(&app.duan).await.unwrap());
    let as_seen = |query: &str| Selection::Matching {
        filters: Box::new(parameters(query)),
        horizon,
    };
    app.create_link("later").await;
    app.set_time(&(app.duan.now() + Duration::from_secs(5)).to_string());
    app.act_on(&mistake, "trash").await.expect_status(200);

    change(
        &app,
        as_seen("status=trashed"),
        BulkChange::Action(BulkAction::Delete),
    )
    .await;
    change(&app, as_seen(""), BulkChange::Action(BulkAction::Expire)).await;

    assert_eq!(app.slugs("status=trashed").await, ["mistake"]);
    assert_eq!(app.slugs("status=active").await, ["later"]);
}

async fn an_undo_gives_back_an_expiry_that_has_passed_and_works_once(app: App) {
    app.set_time("2029-06-05T00:00:00Z");
    let link = app
        .create(json!({"url": "example.com", "expires_at": "2029-06-10T00:00:00Z"}))
        .await;
    app.create_link("lasting").await;
    let job = change(&app, matching(""), BulkChange::Action(BulkAction::Expire)).await;
    app.set_time("2029-06-12T00:00:00Z");

    undo(&app, &job).await;

    assert_eq!(
        app.get(&link_route(&link)).await["expires_at"],
        link["expires_at"]
    );
    assert_eq!(app.slugs("status=active").await, ["lasting"]);
    let again = jobs::undo(&app.duan, app.user.actor(), Language::default(), job.id);
    assert!(again.await.unwrap_err().is_refusal());
}

async fn a_preview_is_confirmed_once(app: App) {
    app.create(json!({"url": "example.com/old"})).await;
    let actor = app.user.actor();
    let replacement = Replacement {
        find: "old".to_owned(),
        replace: "new".to_owned(),
        is_dry_run: true,
    };
    let started = jobs::replace(
        &app.duan,
        actor,
        Language::default(),
        matching(""),
        replacement,
    );
    let preview = wait_for(&app, started.await.unwrap()).await;
    let confirm = || jobs::confirm(&app.duan, actor, Language::default(), preview.id);

    let job = wait_for(&app, confirm().await.unwrap()).await;
    assert_eq!(count(&app, "q=com/new").await, 1);
    undo(&app, &job).await;

    assert!(confirm().await.unwrap_err().is_refusal());
    assert_eq!(count(&app, "q=com/old").await, 1);
}

async fn a_stopped_job_ends_with_the_record_of_its_last_batch(app: App) {
    add_links(&app).await;
    let actor = app.user.actor();
    let job = change(
        &app,
        matching(""),
        BulkChange::Action(BulkAction::Unarchive),
    )
    .await;
    forget_progress(&app).await;

    jobs::stop(&app.duan, actor, job.id).await.unwrap();
    let find = async || jobs::find(&app.duan, actor, job.id).await.unwrap();
    assert_eq!(find().await.stage, JobStage::Running);
    jobs::resume_abandoned(&app.duan).await.unwrap();

    let stopped = find().await;
    assert_eq!(stopped.stage, JobStage::Stopped);
    assert!((1..LINK_COUNT).contains(&stopped.progress.done));
}

async fn a_job_whose_batches_fail_can_be_stopped(app: App) {
    app.create_link("a").await;
    let actor = app.user.actor();
    let job = change(&app, matching(""), BulkChange::Action(BulkAction::Archive)).await;
    forget_progress(&app).await;
    app.database
        .execute("ALTER TABLE links RENAME COLUMN notes TO away")
        .await;

    jobs::stop(&app.duan, actor, job.id).await.unwrap();
    jobs::resume_abandoned(&app.duan).await.unwrap();

    let stopped = jobs::find(&app.duan, actor, job.id).await.unwrap();
    assert_eq!(stopped.stage, JobStage::Stopped);
}

async fn links_that_were_edited_into_the_list_are_reported_and_left(app: App) {
    app.create(json!({"url": "example.com", "slug": "meant", "tags": ["sale"]}))
        .await;
    let newcomer = app.create_link("newcomer").await;
    let as_seen = Selection::Matching {
        filters: Box::new(parameters("tag=sale")),
        horizon: Some(jobs::horizon(&app.duan).await.unwrap()),
    };
    let wait = || app.set_time(&(app.duan.now() + Duration::from_secs(5)).to_string());
    wait();
    app.edit(&newcomer, json!({"tags": ["sale"]})).await;
    wait();

    let progress = change(&app, as_seen, BulkChange::Action(BulkAction::Expire))
        .await
        .progress;

    assert_eq!(app.slugs("status=expired").await, ["meant"]);
    assert_eq!(progress.failed[0].link, id_of(&newcomer));
    assert!(progress.failed[0].reason.contains("after you saw the list"));
}

async fn an_undo_covers_the_batch_that_a_crash_interrupted(app: App) {
    add_links(&app).await;
    // Without this column, the job changes its first batch and then fails to save its progress.
    let rename =
        |from: &str, to: &str| format!("ALTER TABLE link_jobs RENAME COLUMN {from} TO {to}");
    app.database
        .execute(&rename("is_stop_wanted", "away"))
        .await;
    let actor = app.user.actor();
    let archive = BulkChange::Action(BulkAction::Archive);
    let started = jobs::change(
        &app.duan,
        actor,
        Language::default(),
        matching("archived=false"),
        archive,
    );
    let id = started.await.unwrap().id;
    while count(&app, "archived=true").await == 0 {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    app.database
        .execute("UPDATE link_jobs SET holder = 0, held_until = 0")
        .await;
    app.database
        .execute(&rename("away", "is_stop_wanted"))
        .await;
    let app = app.other_node(|_| ()).await;
    jobs::resume_abandoned(&app.duan).await.unwrap();
    let job = jobs::find(&app.duan, actor, id).await.unwrap();
    assert_eq!(count(&app, "archived=false").await, 0);

    undo(&app, &job).await;

    assert_eq!(count(&app, "archived=true").await, 0);
}

async fn undoing_a_reactivation_gives_back_the_old_expiry(app: App) {
    app.set_time("2029-06-05T00:00:00Z");
    let link = app
        .create(json!({"url": "example.com", "expires_at": "2029-06-10T00:00:00Z"}))
        .await;
    app.set_time("2029-06-12T00:00:00Z");
    let job = change(
        &app,
        matching(""),
        BulkChange::Action(BulkAction::Reactivate),
    )
    .await;
    assert_eq!(app.get(&link_route(&link)).await["expires_at"], Value::Null);

    undo(&app, &job).await;

    assert_eq!(
        app.get(&link_route(&link)).await["expires_at"],
        link["expires_at"]
    );
}

async fn every_job_is_listed_however_many_previews_follow(app: App) {
    app.create_link("a").await;
    let actor = app.user.actor();
    let mut made = Vec::new();
    for number in 0..120 {
        let is_dry_run = number >= 60;
        let replacement = Replacement {
            find: "x".to_owned(),
            replace: "x".to_owned(),
            is_dry_run,
        };
        let job = jobs::replace(
            &app.duan,
            actor,
            Language::default(),
            matching(""),
            replacement,
        )
        .await
        .unwrap();
        while jobs::find(&app.duan, actor, job.id).await.unwrap().stage == JobStage::Running {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        made.extend((!is_dry_run).then_some(job.id));
    }

    let first = jobs::list(&app.duan, actor, "").await.unwrap();
    let second = jobs::list(&app.duan, actor, &first.next.unwrap())
        .await
        .unwrap();

    let listed = first.items.iter().chain(&second.items).map(|job| job.id);
    assert_eq!(listed.rev().collect::<Vec<_>>(), made);
}
