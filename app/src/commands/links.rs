//! `duan link`.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use clap::Subcommand;
use duan_core::Duan;
use duan_core::accounts::{User, users};
use duan_core::codes::CodeRequest;
use duan_core::links::{self, ListParameters, ListRequest, MAX_BATCH, NewLink};
use duan_core::store::IfMissing;

use super::accounts::find_user;
use crate::settings::Settings;

#[derive(Subcommand)]
pub(super) enum LinkCommand {
    /// Shorten a URL and print the short URL
    Add {
        url: String,
        /// The user who will own the link
        #[arg(long, value_name = "EMAIL")]
        owner: String,
        /// Use this in place of a generated code
        #[arg(long)]
        slug: Option<String>,
        /// Generate a random code of at least 96 bits
        #[arg(long)]
        hard_to_guess: bool,
    },
    /// End a link now. It keeps its statistics
    Expire {
        /// The link's slug, or its whole short URL
        slug: String,
    },
    /// List links: short URL, status, clicks, owner and destination, separated by tabs
    List {
        /// Only this user's
        #[arg(long, value_name = "EMAIL")]
        owner: Option<String>,
    },
}

impl LinkCommand {
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        super::with_duan(settings, IfMissing::Fail, async |duan| match self {
            Self::Add { url, owner, slug, hard_to_guess } => {
                let code = CodeRequest { hard_to_guess, ..Default::default() };
                add(duan, &owner, NewLink { url, slug, code, ..Default::default() }).await
            }
            Self::Expire { slug } => expire(duan, &slug).await,
            Self::List { owner: Some(owner) } => list(duan, &[find_user(duan, &owner).await?]).await,
            Self::List { owner: None } => list(duan, &users::all(duan).await?).await,
        })
        .await
    }
}

async fn add(duan: &std::sync::Arc<Duan>, owner: &str, request: NewLink) -> Result<()> {
    let created = links::create(duan, find_user(duan, owner).await?.actor(), request).await?;
    Ok(writeln!(io::stdout(), "{}", duan.config.public_url.short_url(&created.link.slug))?)
}

async fn expire(duan: &Duan, typed: &str) -> Result<()> {
    let slug = super::slug_in(duan, typed);
    let (workspace, id) =
        links::locate(duan, slug).await?.with_context(|| format!("no link has the slug {slug}"))?;
    let owner = users::all(duan).await?.into_iter().find(|user| user.personal_workspace == workspace);
    let selection = links::expire(duan, owner.context("the link has no owner")?.actor(), &[id]).await?;
    eprintln!("{slug} {}.", if selection.changed.is_empty() { "had already expired" } else { "has expired" });
    Ok(())
}

async fn list(duan: &Duan, owners: &[User]) -> Result<()> {
    let mut output = BufWriter::new(io::stdout());
    for owner in owners {
        let mut request = ListRequest { limit: MAX_BATCH, ..ListParameters::default().parse()? };
        loop {
            let page = links::list(duan, owner.actor(), &request).await?;
            for link in &page.links {
                let (short_url, status) =
                    (duan.config.public_url.short_url(&link.slug), link.status(duan.now()).name());
                let (clicks, url) = (link.counts.clicks, link.content.destination.as_str());
                writeln!(output, "{short_url}\t{status}\t{clicks}\t{}\t{url}", owner.email)?;
            }
            request.cursor = page.next;
            if request.cursor.is_none() {
                break;
            }
        }
    }
    Ok(output.flush()?)
}
