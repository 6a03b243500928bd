//! Fetching the title, the preview card and the icon of a link's destination in the background,
//! when the user has asked for that.

mod page;
pub mod site_icons;

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, mpsc};

use self::page::PageMetadata;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{Destination, Link, LinkId};
use crate::{Duan, Error, Result, store};

const MAX_QUEUED_JOBS: usize = 10_000;
const MAX_CONCURRENT_FETCHES: usize = 8;
const MAX_PAGE_BYTES: usize = 1 << 20;

/// A link whose destination is to be fetched.
#[derive(Clone, Copy)]
struct FetchJob {
    workspace: WorkspaceId,
    link: LinkId,
}

/// The links that wait to be fetched. The queue is only in memory: if a restart loses a job, the
/// user can ask for the title again.
pub struct FetchQueue {
    sender: mpsc::Sender<FetchJob>,
    receiver: Mutex<mpsc::Receiver<FetchJob>>,
}

impl Default for FetchQueue {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MAX_QUEUED_JOBS);
        Self {
            sender,
            receiver: Mutex::new(receiver),
        }
    }
}

impl FetchQueue {
    /// Queues a link, or leaves it out with a warning if the queue is full.
    pub(super) fn push(&self, link: &Link) {
        let job = FetchJob {
            workspace: link.workspace,
            link: link.id,
        };
        if self.sender.try_send(job).is_err() {
            tracing::warn!(
                link = link.id.0,
                "too many titles are waiting to be fetched; this one is left out"
            );
        }
    }
}

/// Works off the queue for as long as the server runs. A fetch that fails is not retried.
pub async fn fetch_pages(duan: Arc<Duan>) {
    let duan = &*duan;
    let mut receiver = duan.links.fetches.receiver.lock().await;
    let jobs = stream::poll_fn(|context| receiver.poll_recv(context));
    jobs.for_each_concurrent(MAX_CONCURRENT_FETCHES, |job| async move {
        if let Err(error) = run_job(duan, job).await {
            tracing::debug!(%error, link = job.link.0, "could not fetch a title");
        }
    })
    .await;
}

async fn run_job(duan: &Duan, job: FetchJob) -> Result<()> {
    let destination = load_destination(duan, job).await?;
    let metadata = fetch_metadata(duan, &destination).await?;
    let icon_url = metadata.icon_url.clone();
    save_metadata(duan, job, &destination, metadata).await?;
    match icon_url {
        Some(url) => site_icons::renew(duan, job.workspace, &destination, &url).await,
        None => Ok(()),
    }
}

async fn load_destination(duan: &Duan, job: FetchJob) -> Result<Destination> {
    let mut db = duan.store.read().await?;
    let mut links = store::links::find(&mut db, job.workspace, &[job.link]).await?;
    let link = links.pop().ok_or_else(Error::not_found)?;
    Ok(link.content.destination)
}

async fn fetch_metadata(duan: &Duan, destination: &Destination) -> Result<PageMetadata> {
    let page = duan
        .outbound
        .get(destination.as_str(), "html", MAX_PAGE_BYTES)
        .await
        .map_err(Error::internal)?;
    tokio::task::spawn_blocking(move || page::read_metadata(&page))
        .await
        .map_err(|error| Error::with_context("cannot parse the fetched page", error))
}

/// Stores what was fetched from `destination`, unless the link has got another one meanwhile.
async fn save_metadata(
    duan: &Duan,
    job: FetchJob,
    destination: &Destination,
    metadata: PageMetadata,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    let mut locked = store::links::find_for_update(&mut db, job.workspace, &[job.link]).await?;
    if let Some(mut link) = locked.pop()
        && link.content.destination == *destination
    {
        // A title that someone has typed is kept, and one from an earlier fetch is replaced.
        let mut fetched_title = store::links::fetched_title(&mut db, link.id).await?;
        if link.content.title.is_none() || link.content.title == fetched_title {
            link.content.title.clone_from(&metadata.title);
            fetched_title = metadata.title;
        }
        link.fetched_card = metadata.card.validate(&duan.config.public_url)?;
        store::links::update_fetched(&mut db, &link, fetched_title.as_deref()).await?;
    }
    Ok(db.commit().await?)
}
