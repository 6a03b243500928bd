//! `duan export`, which prints links as CSV or JSON that `duan import` can read back.

use std::io::{self, Write};
use std::pin::pin;

use anyhow::Result;
use clap::Args;
use duan_core::model::accounts::Admin;
use duan_core::model::links::Filter;
use duan_core::store::OpenMode;
use duan_core::transfer::export::{self, ExportScope, Format};
use futures_util::TryStreamExt;

use super::accounts::find_actor;
use crate::settings::Settings;

#[derive(Args)]
pub(super) struct ExportCommand {
    #[arg(long, value_name = "csv|json")]
    format: Format,
    /// Only this user's own links [default: everyone's]
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
    /// Those of this shared workspace of theirs instead
    #[arg(long, value_name = "ID", requires = "owner")]
    workspace: Option<String>,
}

impl ExportCommand {
    /// Streams the export to standard output.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        super::with_database(settings, OpenMode::AsItIs, async |duan| {
            let owner = match self.owner {
                Some(email) => {
                    ExportScope::Workspace(find_actor(duan, &email, self.workspace).await?)
                }
                None => ExportScope::Everyone(Admin::OPERATOR),
            };
            let chunks =
                export::stream_chunks(duan.clone(), owner, Filter::default().parse()?, self.format)
                    .await?;
            let mut chunks = pin!(chunks);
            while let Some(chunk) = chunks.try_next().await? {
                io::stdout().write_all(&chunk)?;
            }
            Ok(io::stdout().flush()?)
        })
        .await
    }
}
