//! Importing the click log of a YOURLS dump as click history.
//!
//! Importing a link gives it its old total as undated clicks. Each log entry then replaces one of
//! those with a dated click, so that people and bots still add up to the old total.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::Ipv4Addr;

use jiff::Timestamp;
use unicode_normalization::UnicodeNormalization;

use super::conversion::Converter;
use super::dates::{self, BareDate};
use crate::clicks::{self, JournalRecord};
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::{LinkId, slug};
use crate::model::site::DomainId;
use crate::store::Connection;
use crate::store::clicks::imported_counts::ImportedCounts;
use crate::store::links::slugs::KeyedEntry;
use crate::tables::LoggedClick;
use crate::{Duan, Result, store};

/// Stores a batch of log entries in one transaction, and returns how many were new. An entry whose
/// time is unreadable or in the future is skipped, and so stays an undated click.
pub async fn store_clicks(
    duan: &Duan,
    actor: Actor,
    converter: &Converter<'_>,
    entries: &[LoggedClick],
) -> Result<i64> {
    let slug_keys: HashSet<String> = entries.iter().map(|entry| slug::key(&entry.slug)).collect();
    let domain = converter.fallback_domain.id;
    clicks::compaction::make_room(duan).await?;
    let mut db = duan.store.write().await?;
    let links_by_slug = find_links(&mut db, actor.workspace, domain, &slug_keys).await?;
    let mut link_ids: Vec<LinkId> = links_by_slug.values().copied().collect();
    link_ids.sort_unstable();
    store::clicks::totals::lock_statistics(&mut db, &link_ids).await?;
    let stored_counts =
        store::clicks::imported_counts::for_links(&mut db, actor.workspace, &link_ids).await?;

    let mut changes: BTreeMap<LinkId, ImportedCounts> = BTreeMap::new();
    let mut new_clicks = Vec::new();
    for entry in entries {
        let slug: String = entry.slug.nfc().collect();
        let Some(&link) = links_by_slug.get(&slug) else {
            continue;
        };
        // Only a link that came from an import has such counts.
        let Some(stored) = stored_counts.get(&link) else {
            continue;
        };
        let zone = &converter.time_zone;
        let Ok(Some(time)) = dates::parse_timestamp(&entry.time, None, zone, BareDate::StartOfDay)
        else {
            continue;
        };
        let is_already_imported = entry.id <= stored.last_click_id;
        if is_already_imported || time > duan.now() {
            continue;
        }
        count_entry(changes.entry(link).or_default(), stored, entry);
        new_clicks.push(to_journal_record(entry, link, time));
    }

    store::clicks::imported_counts::add(&mut db, actor.workspace, &changes).await?;
    clicks::add_imported_clicks(duan, &mut db, &new_clicks).await?;
    db.commit().await?;
    Ok(new_clicks.len() as i64)
}

/// Finds the workspace's links on the domain that have one of these slug keys (slugs with their
/// case folded). Returns them by their exact slug.
async fn find_links(
    db: &mut Connection,
    workspace: WorkspaceId,
    domain: DomainId,
    slug_keys: &HashSet<String>,
) -> Result<HashMap<String, LinkId>> {
    let slug_keys: Vec<&str> = slug_keys.iter().map(String::as_str).collect();
    let mut links_by_slug = HashMap::new();
    for KeyedEntry { entry, .. } in store::links::slugs::find_by_keys(db, &slug_keys).await? {
        if entry.workspace == workspace
            && entry.domain == domain
            && let Some(target) = entry.target
        {
            links_by_slug.insert(entry.slug.into(), target.link);
        }
    }
    Ok(links_by_slug)
}

/// Adds one log entry to `change`, which holds the differences to a link's `stored` counts.
fn count_entry(change: &mut ImportedCounts, stored: &ImportedCounts, entry: &LoggedClick) {
    // The highest id is remembered, so that importing the same log again adds nothing.
    change.last_click_id = change.last_click_id.max(entry.id - stored.last_click_id);
    let undated_clicks_left = stored.undated.clicks + change.undated.clicks;
    if undated_clicks_left > 0 {
        change.undated.clicks -= 1;
    } else {
        // The log has more entries than the link's old total, so the total grows.
        change.visits += 1;
    }
}

fn to_journal_record(entry: &LoggedClick, link: LinkId, time: Timestamp) -> JournalRecord<'_> {
    let ip_address = entry.ip_address.parse();
    JournalRecord {
        link,
        time,
        ip_address: ip_address.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
        is_head: false,
        is_scan: false,
        cap_use: clicks::CapUse::Unknown,
        user_agent: entry.user_agent.as_bytes(),
        referrer: entry.referrer.as_bytes(),
        languages: &[],
        country: entry.country.as_bytes(),
        destination: &[],
        utm_query: &[],
        test_visitor: &[],
    }
}
