//! Adding new and changed links to the search index, in the background.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::model::links::trigrams::document;
use crate::{Duan, Result, store};

const BATCH: usize = 2048;
const IDLE_INTERVAL: Duration = Duration::from_secs(2);

/// Takes some of the backlog into the index. Returns about how much is left.
pub async fn update_index(duan: &Duan) -> Result<i64> {
    if store::links::search_index::backlog(&mut duan.store.read().await?).await? == 0 {
        return Ok(0);
    }
    let mut db = duan.store.write().await?;
    let texts = store::links::search_index::take_backlog(&mut db, BATCH).await?;
    let documents = tokio::task::spawn_blocking(|| {
        texts
            .into_iter()
            .map(|(link, text)| (link, document(&text)))
            .collect()
    });
    store::links::search_index::insert(&mut db, documents.await.map_err(crate::Error::internal)?)
        .await?;
    let left = store::links::search_index::backlog(&mut db).await?;
    Ok(db.commit().await.map(|()| left)?)
}

/// Never returns. It leaves other writers their turns, and nearly all while links are pouring in.
pub async fn keep_indexed(duan: Arc<Duan>) {
    let mut last_backlog = 0;
    loop {
        let began = Instant::now();
        let left = update_index(&duan)
            .await
            .inspect_err(|error| tracing::debug!(%error, "could not update the search index"))
            .unwrap_or(0);
        let rest = match left {
            0 => IDLE_INTERVAL,
            left if left > last_backlog => (20 * began.elapsed()).min(IDLE_INTERVAL),
            _ => began.elapsed() / 2,
        };
        last_backlog = left;
        tokio::time::sleep(rest).await;
    }
}
