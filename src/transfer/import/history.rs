//! Turning a YOURLS log into click history. Each entry takes the place of one undated click, so
//! people and bots add up to the old total.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::Ipv4Addr;

use unicode_normalization::UnicodeNormalization;

use super::conversion::Converter;
use super::dates;
use crate::clicks::{self, JournalRecord};
use crate::model::accounts::Actor;
use crate::model::links::{LinkId, slug};
use crate::store::clicks::imported_counts::Imported;
use crate::tables::LoggedClick;
use crate::{Duan, Result, store};

/// Returns how many were new. One that is unreadable stays an undated click.
pub async fn store(
    duan: &Duan,
    actor: Actor,
    converter: &Converter<'_>,
    entries: &[LoggedClick],
) -> Result<i64> {
    let keys = HashSet::<String>::from_iter(entries.iter().map(|entry| slug::key(&entry.slug)));
    let mut db = duan.store.write().await?;
    let stored =
        store::links::slugs::with_keys(&mut db, &Vec::from_iter(keys.iter().map(String::as_str)))
            .await?
            .into_iter()
            .map(|(_, entry)| entry);
    let own = stored
        .filter(|entry| entry.workspace == actor.workspace && entry.domain == converter.domain.id);
    let links: HashMap<String, LinkId> = own
        .filter_map(|entry| Some((entry.slug.into(), entry.target?.link)))
        .collect();
    let mut ids = Vec::from_iter(links.values().copied());
    ids.sort_unstable();
    store::clicks::totals::lock(&mut db, &ids, None).await?;
    let before = store::clicks::imported_counts::of(&mut db, &ids).await?;

    let (mut changes, mut new) = (BTreeMap::<LinkId, Imported>::new(), Vec::new());
    for entry in entries {
        let Some((link, before)) = links
            .get(&entry.slug.nfc().collect::<String>())
            .and_then(|link| before.get_key_value(link))
        else {
            continue;
        };
        let time = dates::read(&entry.time, None, &converter.zone)
            .flatten()
            .filter(|time| entry.id > before.click_id && *time <= duan.now());
        let Some(time) = time else { continue };
        let change = changes.entry(*link).or_default();
        change.click_id = change.click_id.max(entry.id - before.click_id);
        if before.undated.clicks + change.undated.clicks > 0 {
            change.undated.clicks -= 1
        } else {
            change.visits += 1
        }
        new.push(JournalRecord {
            link: *link,
            time,
            address: entry
                .address
                .parse()
                .unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
            is_head: false,
            is_scan: false,
            cap_use: clicks::CapUse::Unknown,
            user_agent: entry.user_agent.as_bytes(),
            referrer: entry.referrer.as_bytes(),
            languages: &[],
            country: entry.country.as_bytes(),
            destination: &[],
        });
    }
    store::clicks::imported_counts::add(&mut db, actor.workspace, &changes).await?;
    clicks::add_history(duan, &mut db, &new).await?;
    Ok(db.commit().await.map(|()| new.len() as i64)?)
}
