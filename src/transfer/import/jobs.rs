//! An import from the dashboard: rehearsed, shown, and carried out when its user says so.
//!
//! The process that received the file keeps it and does the work. Orders and progress go through
//! the database, so any node can show the page.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Import, Progress};
use crate::accounts::{users, workspaces};
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::imports::{ImportId, ImportJob, ImportOptions, Outcome, Stage};
use crate::model::text::line;
use crate::{Duan, Error, Result, store};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const POLLS_BETWEEN_SIGNS_OF_LIFE: u32 = 80;
/// An hour's worth.
const POLLS_FOR_AN_ORDER: u32 = 14_400;

pub async fn begin(
    duan: &Arc<Duan>,
    actor: Actor,
    file: File,
    file_name: &str,
    language: Language,
) -> Result<ImportId> {
    let mut db = duan.store.write().await?;
    let id =
        store::site::imports::insert(&mut db, actor, &line::excerpt(file_name), duan.now()).await?;
    db.commit().await?;
    let work = attend(duan.clone(), actor, id, Arc::new(file), language);
    tokio::spawn(async {
        work.await
            .inspect_err(|error| tracing::warn!(%error, "an import was given up"))
    });
    Ok(id)
}

pub async fn find(duan: &Duan, actor: Actor, id: ImportId) -> Result<ImportJob> {
    store::site::imports::find(&mut duan.store.read().await?, actor.user, id)
        .await?
        .ok_or_else(Error::not_found)
}

/// Has a job that is ready rehearsed again, or carried out.
pub async fn order(
    duan: &Duan,
    actor: Actor,
    id: ImportId,
    stage: Stage,
    options: &ImportOptions,
) -> Result<()> {
    let (job, mut db) = (find(duan, actor, id).await?, duan.store.write().await?);
    store::site::imports::order(&mut db, job.id, stage, options).await?;
    Ok(db.commit().await?)
}

/// What has gone in stays.
pub async fn cancel(duan: &Duan, actor: Actor, id: ImportId) -> Result<()> {
    let (job, mut db) = (find(duan, actor, id).await?, duan.store.write().await?);
    store::site::imports::delete(&mut db, actor.user, job.id).await?;
    Ok(db.commit().await?)
}

async fn attend(
    duan: Arc<Duan>,
    actor: Actor,
    id: ImportId,
    file: Arc<File>,
    language: Language,
) -> Result<()> {
    let mut polls = 0;
    while polls < POLLS_FOR_AN_ORDER {
        // While the database is away, the file goes on waiting.
        let stage = async { store::site::imports::stage(&mut duan.store.read().await?, id).await };
        let stage = stage.await.unwrap_or(Some(Stage::Ready));
        let (is_dry_run, next) = match stage {
            None | Some(Stage::Finished) => break,
            Some(Stage::Checking) => (true, Stage::Ready),
            Some(Stage::Importing) => (false, Stage::Finished),
            Some(Stage::Ready) => {
                polls += 1;
                if polls % POLLS_BETWEEN_SIGNS_OF_LIFE == 0 {
                    let _ = touch(&duan, id, &Progress::default()).await;
                }
                tokio::time::sleep(POLL_INTERVAL).await;
                continue;
            }
        };
        // Their rights may have changed while the file waited.
        let user = users::stored(&mut duan.store.read().await?, actor.user).await?;
        let actor = workspaces::enter(&duan, user.actor(), actor.workspace).await?;
        let (options, progress) = (
            find(&duan, actor, id).await?.options,
            Arc::<Progress>::default(),
        );
        let import = Import {
            duan: duan.clone(),
            actor,
            file: file.clone(),
            options,
            own_time_zone: user
                .preferences
                .time_zone
                .as_ref()
                .and_then(|zone| zone.iana_name())
                .map(str::to_owned),
            is_dry_run,
            language,
            progress: progress.clone(),
        };
        let mut running = std::pin::pin!(import.run());
        let (report, outcome) = loop {
            match tokio::time::timeout(PROGRESS_INTERVAL, &mut running).await {
                Ok(ended) => break ended,
                Err(_) => progress.is_cancelled.store(
                    !touch(&duan, id, &progress).await.unwrap_or(true),
                    Ordering::Relaxed,
                ),
            }
        };
        let error = outcome
            .err()
            .map(|error| (error.report(language), error.field().map(str::to_owned)));
        let mut db = duan.store.write().await?;
        store::site::imports::finish_stage(&mut db, id, next, &Outcome { report, error }).await?;
        db.commit().await?;
        polls = 0;
    }
    Ok(())
}

async fn touch(duan: &Duan, id: ImportId, progress: &Progress) -> Result<bool> {
    let mut db = duan.store.write().await?;
    let is_wanted = store::site::imports::touch(
        &mut db,
        id,
        duan.now(),
        [&progress.done, &progress.total].map(|count| count.load(Ordering::Relaxed)),
    )
    .await?;
    Ok(db.commit().await.map(|()| is_wanted)?)
}
