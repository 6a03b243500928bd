//! `duan code`, which inspects generated short codes and advances the counters that they come from.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use clap::{Subcommand, value_parser};
use duan_core::Duan;
use duan_core::codes::{Lifetime, MAX_NUMBER};
use duan_core::links;
use duan_core::store::OpenMode;

use super::with_database;
use crate::settings::Settings;

#[derive(Subcommand)]
pub(super) enum CodeCommand {
    /// Show a code's sequence number, and what became of it
    Inspect { code: String },
    /// Jump the counters ahead after a rollback, so that codes already shared are not issued again
    Skip {
        /// More than the number of links that may have been lost; with scrambled codes, add 229 million
        #[arg(value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_NUMBER))]
        count: u64,
    },
}

impl CodeCommand {
    /// Runs the `duan code` subcommand.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        with_database(settings, OpenMode::AsItIs, async |duan| match self {
            Self::Inspect { code } => inspect(duan, &code).await,
            Self::Skip { count } => {
                let next_number = links::skip_numbers(duan, count).await?;
                eprintln!("The next permanent number is {next_number}.");
                Ok(())
            }
        })
        .await
    }
}

/// Prints the sequence number behind a code, and the link that has or had the code.
async fn inspect(duan: &Duan, code: &str) -> Result<()> {
    let inspection = links::inspect_code(duan, code).await?;
    ensure!(
        inspection.record.is_some() || inspection.has_right_check_character,
        "{code} is no link's slug, and no code either: \
         a character is wrong, or the alphabet has changed"
    );
    let mut output = io::stdout();
    if let Some(number) = inspection.number {
        let range = inspection.range.map_or("permanent", Lifetime::name);
        writeln!(output, "number: {number}\nrange: {range}")?;
        if inspection.is_shifted {
            writeln!(
                output,
                "note: the number includes any shift that the code was given"
            )?;
        }
    }
    match inspection.record {
        None => writeln!(output, "link: none")?,
        Some(record) => {
            let link = match record.link {
                Some(id) => id.to_string(),
                None => "deleted".to_owned(),
            };
            writeln!(output, "origin: {}\nlink: {link}", record.origin)?;
        }
    }
    Ok(())
}
