//! `duan backup` and `duan restore`, which copy the whole database to and from a file.

use std::fs::DirBuilder;
use std::io::{self, BufWriter, IsTerminal};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use duan_core::store::OpenMode;
use duan_core::transfer::backup::{self, Account, VerifiedBackup};

use crate::settings::Settings;

/// The Unix permissions of a folder that only its owner may use.
const OWNER_ONLY: u32 = 0o700;
/// The file name that stands for standard output or standard input.
const STANDARD_STREAM: &str = "-";

/// Writes a backup of the database to `file`.
pub(super) async fn back_up(settings: &Settings, file: &Path) -> Result<()> {
    if file == STANDARD_STREAM {
        return back_up_to_standard_output(settings).await;
    }
    super::with_database(settings, OpenMode::AsItIs, async |duan| {
        Ok(backup::back_up(duan, file).await?)
    })
    .await?;
    eprintln!(
        "Wrote {}. It holds password hashes and secrets, so keep it private.",
        file.display()
    );
    Ok(())
}

async fn back_up_to_standard_output(settings: &Settings) -> Result<()> {
    ensure!(
        !io::stdout().is_terminal(),
        "a backup is not text; pipe it into a program, or name a file"
    );
    super::with_database(settings, OpenMode::AsItIs, async |duan| {
        create_data_dir(settings)?;
        Ok(backup::back_up_to_stream(duan, BufWriter::new(io::stdout())).await?)
    })
    .await
}

/// Creates the folder in which a backup lies unpacked. A command on Postgres may have none yet.
fn create_data_dir(settings: &Settings) -> Result<()> {
    let folder = &settings.data_dir;
    DirBuilder::new()
        .recursive(true)
        .mode(OWNER_ONLY)
        .create(folder)
        .with_context(|| format!("cannot create {}", folder.display()))
}

/// Verifies the backup in `file`, and restores it into the configured database, which must be
/// empty.
pub(super) async fn restore(settings: &Settings, file: &Path) -> Result<()> {
    create_data_dir(settings)?;
    let file = if file == STANDARD_STREAM {
        Path::new("/dev/stdin")
    } else {
        file
    };
    let verified = backup::verify(file, settings.config()?).await?;
    let store = super::open_store(settings, OpenMode::Create).await?;
    let outcome = verified.restore_into(&store).await;
    store.close().await;
    outcome.with_context(|| format!("cannot restore into {}", settings.database))?;
    print_restore_summary(&verified);
    Ok(())
}

/// Tells the operator what was restored, including access that may have been revoked since the
/// backup was made.
fn print_restore_summary(backup: &VerifiedBackup) {
    eprintln!(
        "Restored the backup of {}. Everyone must sign in again, \
         and the next {} codes are skipped.",
        backup.made_at, backup.skipped_codes
    );
    eprintln!(
        "The domains are: {}. If you had others, add them before visitors come, since an unknown \
         host serves the default domain's links.",
        backup.hosts.join(", ")
    );
    if backup.accounts.is_empty() {
        return;
    }
    eprintln!("These users and keys are back as they were then:");
    for account in &backup.accounts {
        print_account(account);
    }
    eprintln!(
        "So are passwords, members, invitations, webhooks and shared statistics. \
         Whatever was revoked, removed or changed since then must be so again."
    );
}

/// Prints a restored user with their API keys and YOURLS token.
fn print_account(account: &Account) {
    let user = &account.user;
    let status = if user.is_suspended {
        "suspended"
    } else if user.is_admin {
        "admin"
    } else {
        "user"
    };
    eprintln!("  {} ({status})", user.email);
    for key in &account.keys {
        let access = key.access.name();
        eprintln!("    API key {}… {:?} ({access})", key.hint, key.name);
    }
    if account.has_yourls_token {
        eprintln!("    YOURLS token");
    }
}
