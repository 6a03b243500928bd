//! `duan backup` and `duan restore`.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};
use duan_core::store::IfMissing;
use duan_core::transfer::backup;

use crate::settings::Settings;

pub(super) async fn back_up(settings: &Settings, file: &Path) -> Result<()> {
    super::with_duan(settings, IfMissing::Fail, async |duan| Ok(backup::back_up(duan, file).await?)).await?;
    eprintln!("Wrote {}. It holds password hashes and secrets, so keep it private.", file.display());
    Ok(())
}

pub(super) async fn restore(settings: &Settings, file: &Path) -> Result<()> {
    let folder = &settings.data_dir;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let verified = backup::verify(file, settings.config()?).await?;
    let store = super::open_store(settings, IfMissing::Create).await?;
    let outcome = verified.restore_into(&store).await;
    store.close().await;
    outcome.with_context(|| format!("cannot restore into {}", settings.database))?;
    eprintln!(
        "Restored the backup of {}. Everyone must sign in again, and the next {} codes are skipped.",
        verified.made_at, verified.margin
    );
    Ok(())
}
