//! Reading the result of a link's A/B test, and ending the test.

use std::sync::Arc;

use jiff::Timestamp;

use super::edit::try_update_locked_link;
use super::save::lock_links;
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::clicks::Audience;
use crate::model::conversions::split_test::{TestKey, TestResult};
use crate::model::conversions::verdict::SideCounts;
use crate::model::error::RefusalKind;
use crate::model::links::{Destination, Link, LinkContent, LinkId};
use crate::store::clicks::locks;
use crate::store::conversions::split_tests;
use crate::store::{Connection, ReportConnection};
use crate::{Duan, Error, Result, clicks, message};

/// Returns the state of the test that the link runs, if any.
pub async fn running(duan: &Duan, link: &Link) -> Result<Option<TestResult>> {
    let Some(test) = TestKey::of(&link.content.options) else {
        return Ok(None);
    };
    let link = link.clone();
    let work = async move |mut db: ReportConnection| count(&mut db, &link, test).await;
    duan.store.report(Audience::Member, work).await.map(Some)
}

/// Returns the results of the link's latest tests that were ended, newest first.
pub async fn ended(duan: &Duan, link: &Link) -> Result<Vec<TestResult>> {
    Ok(split_tests::results(&mut duan.store.read().await?, link.id).await?)
}

/// Returns the running test, or else the one that was ended last.
pub async fn latest(duan: &Duan, link: &Link) -> Result<TestResult> {
    let result = match running(duan, link).await? {
        Some(result) => Some(result),
        None => ended(duan, link).await?.into_iter().next(),
    };
    result.ok_or_else(|| Error::refused(RefusalKind::NotFound, message!("test-missing")))
}

/// Makes the side with this URL the link's destination in place of the split, and keeps the result.
pub async fn end(duan: &Arc<Duan>, actor: Actor, id: LinkId, url: &str) -> Result<TestResult> {
    actor.check_editor()?;
    let link = super::find(duan, actor, id).await?;
    clicks::try_to_count_journal(duan).await;
    if TestKey::of(&link.content.options).is_none() {
        return Err(Error::conflict(message!("test-missing")));
    }
    let chosen = Destination::parse(url)?;
    if !link
        .content
        .options
        .split
        .iter()
        .any(|side| side.url == chosen.as_str())
    {
        return Err(Error::invalid("url", message!("test-side-unknown")));
    }

    let mut db = duan.store.write().await?;
    let before = lock_links(&mut db, actor, &[id])
        .await?
        .pop()
        .ok_or_else(Error::not_found)?;
    if TestKey::of(&before.content.options) != TestKey::of(&link.content.options) {
        return Err(Error::conflict(message!("link-changed-meanwhile")));
    }
    let choose = |link: &mut Link| {
        link.content.destination = chosen;
        link.content.options.split.clear();
        Ok(())
    };
    let updated = try_update_locked_link(duan, &mut db, actor, before, choose).await??;
    let result = split_tests::results(&mut db, id).await?.into_iter().next();
    let changes = Changes {
        changed: updated.stale_keys,
        created: Vec::new(),
    };
    changes.commit(duan, db).await?;
    result.ok_or_else(|| Error::internal("an ended test has no result"))
}

/// If an edit ends the test of `before`, this keeps its result and forgets its visitors.
pub(super) async fn close_if_changed(
    db: &mut Connection,
    before: &Link,
    edited: &LinkContent,
    now: Timestamp,
) -> Result<()> {
    let old_test = TestKey::of(&before.content.options);
    let Some(test) = old_test.filter(|_| old_test != TestKey::of(&edited.options)) else {
        return Ok(());
    };
    // Under this lock no click or conversion can add a visitor to the test.
    locks::lock_all(db).await?;
    let mut result = count(db, before, test).await?;
    let destination = edited.destination.as_str();
    let is_chosen =
        edited.options.split.is_empty() && result.sides.iter().any(|side| side.url == destination);
    result.chosen = is_chosen.then(|| destination.to_owned());
    result.ended_at = Some(now);
    if is_chosen || result.started_at.is_some() {
        split_tests::add_result(db, before.id, &result).await?;
    }
    Ok(split_tests::forget_visitors(db, before.id).await?)
}

async fn count(db: &mut Connection, link: &Link, test: TestKey) -> Result<TestResult> {
    let sides = &link.content.options.split;
    let mut counts: Vec<SideCounts> = sides
        .iter()
        .map(|side| SideCounts {
            weight: side.weight,
            ..SideCounts::default()
        })
        .collect();
    let visitors = split_tests::count_visitors(db, link.id, test).await?;
    for entry in &visitors {
        if let Some(side) = counts.get_mut(entry.side) {
            side.visitors = entry.visitors;
        }
    }
    for index in split_tests::sides_of_converted(db, link.id, test).await? {
        if let Some(side) = counts.get_mut(index as usize) {
            side.converted += 1;
        }
    }
    let started_at = visitors.iter().map(|entry| entry.first_seen_at).min();
    Ok(TestResult::new(sides, &counts, started_at))
}
