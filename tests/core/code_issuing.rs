//! Issuing codes (the slugs that Duan generates) against a real database.

use std::collections::HashSet;

use duan_core::cache::feed::catch_up;
use duan_core::codes::{Strategy, is_offensive};
use duan_core::links;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, slug};

on_both_databases!(
    the_counter_starts_at_its_offset_and_steps_over_custom_slugs,
    offensive_codes_are_passed_over,
    a_lost_counter_is_recovered_and_a_deleted_code_is_never_reissued,
    skipping_makes_a_running_server_give_up_its_numbers,
    hash_takes_the_first_free_candidate_and_then_the_sequence,
    one_link_can_have_a_code_of_its_own_kind,
    an_impossible_request_for_a_code_is_refused,
    print_codes_answer_to_any_case_and_claim_it,
    random_characters_must_be_right_too,
    new_settings_reach_other_nodes_and_break_no_link,
    a_wrong_check_character_is_only_a_hint,
    a_node_takes_up_a_stored_alphabet_over_its_own_flags,
    a_word_far_left_in_an_unscrambled_code_does_not_stop_creation,
);

/// The number that is written `kkk` in base 62, which is on the list of offensive words.
const OFFENSIVE_NUMBER: u64 = 20 * 62 * 62 + 20 * 62 + 20;

/// Creates a link with a newly generated code, even if its URL has a link already.
async fn new_link(app: &App) -> Value {
    app.create(json!({"url": "https://example.com/", "reuse": false}))
        .await
}

/// Starts a node whose codes are the plain base-62 numbers from `offset` on, each followed by a
/// check character.
async fn unscrambled_from(app: &App, offset: u64) -> App {
    app.with_codes(|codes| {
        codes.scramble = Some(false);
        codes.length = Some(4);
        codes.offset = Some(offset);
    })
    .await
}

async fn the_counter_starts_at_its_offset_and_steps_over_custom_slugs(app: App) {
    let app = unscrambled_from(&app, 10_000).await;
    // In base 62, 10,000 is written `2Bi`.
    assert!(slug(&new_link(&app).await).starts_with("2Bi"));
    let next = app.duan.codes().encode_number(10_001, 4, &[]).unwrap();
    app.create(json!({"url": "https://example.com/custom", "slug": next.to_uppercase()}))
        .await;
    assert!(slug(&new_link(&app).await).starts_with("2Bk"));
    assert_eq!(
        app.visit(&next).await.location(),
        "https://example.com/custom"
    );
    assert_eq!(app.get("/stats").await["links"], 3);
}

async fn offensive_codes_are_passed_over(app: App) {
    let app = unscrambled_from(&app, OFFENSIVE_NUMBER).await;
    assert!(is_offensive(
        &app.duan
            .codes()
            .encode_number(OFFENSIVE_NUMBER, 4, &[])
            .unwrap()
    ));
    assert!(slug(&new_link(&app).await).starts_with("kkl"));
}

async fn a_lost_counter_is_recovered_and_a_deleted_code_is_never_reissued(app: App) {
    // Scrambling adds a random shift. Without it, a counter that restarts offers the same code.
    let app = app.with_codes(|codes| codes.scramble = Some(false)).await;
    let first = new_link(&app).await;
    app.api_request("DELETE", &link_route(&first), "")
        .await
        .expect_status(204);
    // A longer code cannot collide with the first one, so only the sequence number that is stored
    // with the first slug can keep that number from being issued again.
    app.database.execute("DELETE FROM code_counters").await;
    let longer = app.with_codes(|codes| codes.length = Some(9)).await;
    assert!(
        longer.sequence_number(&new_link(&longer).await).await > app.sequence_number(&first).await
    );

    app.database
        .execute("DELETE FROM code_counters; UPDATE slugs SET sequence_number = NULL")
        .await;
    assert_ne!(
        new_link(&app.with_codes(|_| ()).await).await["slug"],
        first["slug"]
    );
    assert_eq!(app.visit(slug(&first)).await.status, 410);
}

async fn skipping_makes_a_running_server_give_up_its_numbers(app: App) {
    for _ in 0..4 {
        new_link(&app).await;
    }
    let next = links::skip_numbers(&app.with_codes(|_| ()).await.duan, 5000)
        .await
        .unwrap();
    catch_up(&app.duan).await.unwrap();
    assert!(next > 4 + 5000);
    assert!(app.sequence_number(&new_link(&app).await).await >= next);
}

async fn hash_takes_the_first_free_candidate_and_then_the_sequence(app: App) {
    let app = app
        .with_codes(|codes| codes.strategy = Strategy::Hash)
        .await;
    let mut candidates = app
        .duan
        .codes()
        .hash_candidates("https://example.com/")
        .to_vec();
    candidates.retain(|code| !is_offensive(code));
    let taken = candidates.remove(0);
    app.create_link(&taken).await;
    for candidate in candidates {
        assert_eq!(new_link(&app).await["slug"], candidate);
    }
    let fallback = new_link(&app).await;
    assert_eq!(slug(&fallback).len(), 6);
    let found = links::inspect_code(&app.duan, slug(&fallback))
        .await
        .unwrap();
    assert_eq!(found.record.unwrap().origin, "sequence");
}

async fn one_link_can_have_a_code_of_its_own_kind(app: App) {
    let plain = app.create(json!({"url": "example.com"})).await;
    let mut slugs = HashSet::from([slug(&plain).to_owned()]);
    for (code, length, origin) in [
        (json!({"strategy": "random", "length": 10}), 10, "random"),
        (json!({"strategy": "random", "length": 10}), 10, "random"),
        (json!({"strategy": "random"}), 6, "random"),
        (json!({"hard_to_guess": true}), 18, "random"),
        (json!({"strategy": "hash"}), 7, "hash"),
        (json!({"length": 5}), 5, "sequence"),
        (json!({"length": 64}), 64, "sequence"),
    ] {
        let link = app
            .create(json!({"url": "example.com", "code": code}))
            .await;
        let found = links::inspect_code(&app.duan, slug(&link)).await.unwrap();
        assert_eq!(slug(&link).len(), length);
        assert_eq!(found.record.unwrap().origin.as_str(), origin);
        assert!(found.has_right_check_character);
        let is_new_slug = slugs.insert(slug(&link).to_owned());
        assert!(is_new_slug);
        assert_eq!(app.visit(slug(&link)).await.status, 302);
    }
    assert_eq!(
        app.api_request("POST", "/links", json!({"url": "example.com"}))
            .await
            .expect_status(200)["id"],
        plain["id"]
    );
}

async fn an_impossible_request_for_a_code_is_refused(app: App) {
    let print_alphabet_node = app
        .with_codes(|codes| codes.alphabet = "print".parse().ok())
        .await;
    for (node, code, field) in [
        (&app, json!({"strategy": "uuid"}), "code.strategy"),
        (&app, json!({"length": 4}), "code.length"),
        (&app, json!({"length": -6}), "code.length"),
        (
            &app,
            json!({"strategy": "random", "length": 65}),
            "code.length",
        ),
        (
            &app,
            json!({"strategy": "hash", "length": 8}),
            "code.length",
        ),
        (
            &app,
            json!({"hard_to_guess": true, "length": 10}),
            "code.length",
        ),
        (
            &app,
            json!({"hard_to_guess": true, "strategy": "sequence"}),
            "code.strategy",
        ),
        (&app, json!("random"), "code"),
        (
            &print_alphabet_node,
            json!({"strategy": "hash"}),
            "code.strategy",
        ),
    ] {
        node.api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "code": code}),
        )
        .await
        .expect_invalid_field(field);
    }
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.com", "slug": "a", "code": {"length": 8}}),
    )
    .await
    .expect_invalid_field("slug");
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.com", "code": {"size": 8}}),
    )
    .await
    .expect_problem(422, "unknown_field", Some("code.size"));
}

async fn print_codes_answer_to_any_case_and_claim_it(app: App) {
    let app = app
        .with_codes(|codes| codes.alphabet = "print".parse().ok())
        .await;
    for _ in 0..20 {
        let link = new_link(&app).await;
        let code = slug(&link);
        let typed = slug(&link).to_lowercase();
        assert_eq!(code.len(), 6, "{code}");
        assert_eq!(code, code.to_uppercase());
        assert!(!code.contains(['0', 'O', '1', 'I', 'L']), "{code}");
        assert_eq!(app.visit(&typed).await.status, 302);
        assert_eq!(
            app.duan.codes().decode_number(&typed).unwrap(),
            app.duan.codes().decode_number(code).unwrap()
        );
        app.api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": typed}),
        )
        .await
        .expect_status(409);
    }
}

async fn random_characters_must_be_right_too(app: App) {
    let app = app
        .with_codes(|codes| codes.random_positions = "1,3,5".parse().ok())
        .await;
    let link = new_link(&app).await;
    assert_eq!(slug(&link).len(), 9);
    assert_eq!(app.visit(slug(&link)).await.status, 302);
    let number = app.duan.codes().decode_number(slug(&link)).unwrap();
    let guesses = [0, u32::MAX].map(|random| {
        app.duan
            .codes()
            .encode_number(number, 6, &[random; 3])
            .unwrap()
    });
    let wrong_guess = guesses.iter().find(|guess| *guess != slug(&link)).unwrap();
    assert_eq!(app.visit(wrong_guess).await.status, 404);
}

async fn new_settings_reach_other_nodes_and_break_no_link(app: App) {
    let before_change = new_link(&app).await;
    let changed = app
        .with_codes(|codes| {
            codes.alphabet = "0123456789".parse().ok();
            codes.length = Some(9);
        })
        .await;
    let from_changed_node = new_link(&changed).await;
    links::save_code_settings(&changed.duan).await.unwrap();
    catch_up(&app.duan).await.unwrap();
    let from_first_node = new_link(&app).await;
    let random_node = app
        .with_codes(|codes| codes.strategy = Strategy::Random)
        .await;
    let from_random_node = new_link(&random_node).await;

    // The alphabet reaches every node, but the length is each node's own setting.
    for (link, length) in [
        (&from_changed_node, 9),
        (&from_first_node, 7),
        (&from_random_node, 7),
    ] {
        let code = slug(link);
        assert!(code.bytes().all(|byte| byte.is_ascii_digit()), "{code}");
        assert_eq!(code.len(), length, "{code}");
    }
    for link in [
        &before_change,
        &from_changed_node,
        &from_first_node,
        &from_random_node,
    ] {
        assert_eq!(changed.visit(slug(link)).await.status, 302);
    }
    assert!(
        changed.sequence_number(&before_change).await
            < changed.sequence_number(&from_changed_node).await
    );
}

async fn a_wrong_check_character_is_only_a_hint(app: App) {
    let app = unscrambled_from(&app, 10_000).await;
    let typo = slug(&new_link(&app).await).replacen("2Bi", "2Bj", 1);
    let unissued = app.duan.codes().encode_number(9999, 4, &[]).unwrap();
    for (visited, notice) in [
        (typo.as_str(), "Mistyped in en"),
        (&unissued, "NotFound in en"),
        ("Menu", "NotFound in en"),
    ] {
        let response = app.visit(visited).await;
        assert_eq!(response.status, 404);
        assert_eq!(response.body, notice);
    }
    app.create_link(&typo).await;
    assert_eq!(app.visit(&typo).await.status, 302);
}

async fn a_node_takes_up_a_stored_alphabet_over_its_own_flags(app: App) {
    let earlier = app
        .with_codes(|codes| codes.alphabet = "print".parse().ok())
        .await;
    let later = app
        .with_codes(|codes| codes.alphabet = "0123456789".parse().ok())
        .await;
    links::save_code_settings(&later.duan).await.unwrap();
    catch_up(&earlier.duan).await.unwrap();
    assert_eq!(
        String::from(earlier.duan.codes().shape().alphabet.clone()),
        "0123456789"
    );
}

async fn a_word_far_left_in_an_unscrambled_code_does_not_stop_creation(app: App) {
    let offset = OFFENSIVE_NUMBER * 62_u64.pow(5);
    let app = unscrambled_from(&app, offset).await;
    assert_eq!(app.sequence_number(&new_link(&app).await).await, offset);
}
