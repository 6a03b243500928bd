//! Fetching a destination's title and card in the background, for those who ask.

mod page;

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, mpsc};

use crate::model::accounts::WorkspaceId;
use crate::model::links::{Destination, Link, LinkId};
use crate::{Duan, Error, Result, store};

const MAX_WAITING: usize = 10_000;
const AT_ONCE: usize = 8;
const MAX_PAGE_BYTES: usize = 1 << 20;

type Job = (WorkspaceId, LinkId);

/// In memory: a title that a restart costs can be asked for again.
pub struct FetchQueue {
    sender: mpsc::Sender<Job>,
    receiver: Mutex<mpsc::Receiver<Job>>,
}

impl Default for FetchQueue {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        Self {
            sender,
            receiver: receiver.into(),
        }
    }
}

impl FetchQueue {
    pub(super) fn push(&self, link: &Link) {
        if self.sender.try_send((link.workspace, link.id)).is_err() {
            tracing::warn!(
                link = link.id.0,
                "too many titles are waiting to be fetched; this one is left out"
            );
        }
    }
}

/// Never returns.
pub async fn fetch_pages(duan: Arc<Duan>) {
    let (duan, mut receiver) = (&*duan, duan.links.fetches.receiver.lock().await);
    let work = |(workspace, link): Job| async move {
        if let Err(error) = fetch(duan, workspace, link).await {
            tracing::debug!(%error, link = link.0, "could not fetch a title");
        }
    };
    stream::poll_fn(|context| receiver.poll_recv(context))
        .for_each_concurrent(AT_ONCE, work)
        .await;
}

async fn fetch(duan: &Duan, workspace: WorkspaceId, id: LinkId) -> Result<()> {
    let link = store::links::find(&mut duan.store.read().await?, workspace, &[id])
        .await?
        .pop();
    let destination: Destination = link.ok_or_else(Error::not_found)?.content.destination;
    let page = duan
        .outbound
        .get(destination.as_str(), "html", MAX_PAGE_BYTES)
        .await
        .map_err(Error::internal)?;
    let (title, card) = tokio::task::spawn_blocking(move || page::title_and_card(&page))
        .await
        .map_err(Error::internal)?;

    let mut db = duan.store.write().await?;
    let link = store::links::find_for_change(&mut db, workspace, &[id])
        .await?
        .pop();
    // What the owner has typed meanwhile stands.
    if let Some(mut link) = link.filter(|link| link.content.destination == destination) {
        (link.content.title, link.fetched_card) = (
            link.content.title.or(title),
            card.checked(&duan.config.public_url)?,
        );
        store::links::update_fetched(&mut db, &link).await?;
    }
    Ok(db.commit().await?)
}
