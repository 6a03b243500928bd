//! `duan purge`, which deletes the links that expired longer ago than `--purge-after`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use duan_core::Duan;
use duan_core::links::Purge;
use duan_core::model::links::PurgedLink;
use duan_core::store::OpenMode;

use super::with_database;
use crate::settings::Settings;

/// Deletes the links that are due, and prints a line for each. A dry run only prints them.
pub(super) async fn run(settings: &Settings, is_dry_run: bool) -> Result<()> {
    let purge_after = settings
        .purge_after
        .context("say how long expired links are kept, such as --purge-after 90d")?;
    with_database(settings, OpenMode::AsItIs, async |duan| {
        let mut purge = Purge::new(duan, purge_after, is_dry_run)?;
        let mut total = 0;
        while let Some(links) = purge.next_batch().await? {
            total += links.len();
            for link in links {
                print_link(duan, link)?;
            }
        }
        if is_dry_run {
            eprintln!("Links that would be purged: {total}.");
        } else {
            eprintln!("Links purged: {total}.");
        }
        Ok(())
    })
    .await
}

/// Prints a purged link's short URL, when it expired, and whether its code can be issued again.
fn print_link(duan: &Duan, link: PurgedLink) -> io::Result<()> {
    let (slug, outcome) = match link.recycled_code {
        Some(code) => (code, "recycled"),
        None => (link.slug, "gone"),
    };
    let base_url = duan.config.public_url.for_host(link.host.as_deref());
    let short_url = base_url.short_url(&slug);
    writeln!(io::stdout(), "{short_url}\t{}\t{outcome}", link.expired_at)
}
