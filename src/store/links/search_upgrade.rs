//! Completes the search texts of release 0.1.0, which lack the destinations of rules, of a split and
//! for after the expiry. It can be interrupted and run again.

use super::search_index::{self, SearchText};
use crate::model::links::{LinkId, Options, search};
use crate::store::db::query::{Row, query};
use crate::store::{Result, Store};

const LINKS_PER_STEP: i64 = 200;

struct StoredText {
    link: LinkId,
    text: String,
    options: Options,
}

pub async fn add_missing_destinations(store: &Store) -> Result<()> {
    let mut after = LinkId(0);
    loop {
        let mut db = store.write().await?;
        let links = query(
            "SELECT id, search_text, options FROM links
             WHERE id > $1 AND options LIKE '%url\":%'
             ORDER BY id
             LIMIT $2",
        )
        .bind(after.0)
        .bind(LINKS_PER_STEP)
        .all(&mut db, read_stored_text)
        .await?;
        let Some(last) = links.last() else {
            return Ok(());
        };
        after = last.link;

        let mut completed = Vec::new();
        for StoredText {
            link,
            text,
            options,
        } in links
        {
            let whole = search::with_destinations_of(text.clone(), &options);
            if whole != text {
                query("UPDATE links SET search_text = $3 WHERE id = $1 AND search_text = $2")
                    .bind(link.0)
                    .bind(text.as_str())
                    .bind(whole.as_str())
                    .execute(&mut db)
                    .await?;
                completed.push(SearchText { link, text: whole });
            }
        }
        search_index::add_to_backlog(&mut db, &completed).await?;
        db.commit().await?;
    }
}

fn read_stored_text(row: &Row) -> Result<StoredText> {
    Ok(StoredText {
        link: LinkId(row.get("id")?),
        text: row.get("search_text")?,
        options: row.json("options")?.unwrap_or_default(),
    })
}
