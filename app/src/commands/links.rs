//! `duan link`, which adds, expires and lists links.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Subcommand;
use duan_core::Duan;
use duan_core::accounts::workspaces;
use duan_core::codes::CodeRequest;
use duan_core::links::{self, NewLink};
use duan_core::model::accounts::{Actor, Admin, Role, WorkspaceListing};
use duan_core::model::links::creation::MAX_BATCH;
use duan_core::model::links::{ListParameters, ListRequest};
use duan_core::model::paging::PageRequest;
use duan_core::model::site::DomainRoute;
use duan_core::store::OpenMode;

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
        /// Another domain than the default one
        #[arg(long, value_name = "HOST")]
        domain: Option<String>,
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
    /// Runs the `duan link` subcommand.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        super::with_database(settings, OpenMode::AsItIs, async |duan| match self {
            Self::Add {
                url,
                owner,
                slug,
                domain,
                hard_to_guess,
            } => {
                let code = CodeRequest {
                    hard_to_guess,
                    ..Default::default()
                };
                let new_link = NewLink {
                    url,
                    slug,
                    domain,
                    code,
                    ..Default::default()
                };
                add(duan, &owner, new_link).await
            }
            Self::Expire { slug } => expire(duan, &slug).await,
            Self::List { owner } => list(duan, owner).await,
        })
        .await
    }
}

/// Creates a link in its owner's own workspace, and prints the short URL.
async fn add(duan: &Arc<Duan>, owner_email: &str, new_link: NewLink) -> Result<()> {
    let actor = find_user(duan, owner_email).await?.actor();
    let created = links::create(duan, actor, new_link).await?;
    writeln!(io::stdout(), "{}", duan.short_url(&created.link))?;
    Ok(())
}

/// Returns the workspace's owner as an actor who reaches only that workspace's links. Operations
/// on links need an acting user, and the operator is not one.
fn owner_as_actor(workspace: &WorkspaceListing) -> Actor {
    Actor {
        user: workspace.owner,
        workspace: workspace.id,
        role: Role::Owner,
        is_admin: false,
        is_confined_to_workspace: true,
    }
}

/// Expires the link with this slug or short URL, whoever owns it.
async fn expire(duan: &Duan, slug_or_url: &str) -> Result<()> {
    let DomainRoute { domain, route } = duan.site().parse_short_link(slug_or_url);
    let slug = route.strip_prefix('/').unwrap_or(&route);
    let link_id = links::find_by_route(duan, domain, &route)
        .await?
        .with_context(|| format!("no link has the slug {slug}"))?
        .id;
    let workspace = duan_core::admin::links::find(duan, Admin::OPERATOR, link_id)
        .await?
        .workspace
        .context("the link has no owner")?;
    let selection = links::expire(duan, owner_as_actor(&workspace), &[link_id]).await?;
    if selection.changed.is_empty() {
        eprintln!("{slug} had already expired.");
    } else {
        eprintln!("{slug} has expired.");
    }
    Ok(())
}

/// Prints the links of every workspace, or only of the workspaces that one user owns.
async fn list(duan: &Duan, owner_email: Option<String>) -> Result<()> {
    let mut workspaces = workspaces::search(duan, Admin::OPERATOR, "", PageRequest::WHOLE)
        .await?
        .items;
    if let Some(email) = owner_email {
        let user = find_user(duan, &email).await?;
        workspaces.retain(|workspace| workspace.owner == user.id);
    }
    let mut output = BufWriter::new(io::stdout());
    for workspace in workspaces {
        write_workspace_links(duan, &workspace, &mut output).await?;
    }
    Ok(output.flush()?)
}

/// Writes a tab-separated line for each link of the workspace, reading them a page at a time.
async fn write_workspace_links(
    duan: &Duan,
    workspace: &WorkspaceListing,
    output: &mut BufWriter<io::Stdout>,
) -> Result<()> {
    let owner = &workspace.owner_email;
    let mut request = ListRequest {
        limit: MAX_BATCH,
        ..ListParameters::default().parse()?
    };
    loop {
        let page = links::list(duan, owner_as_actor(workspace), &request).await?;
        for link in &page.links {
            let short_url = duan.short_url(link);
            let status = link.status(duan.now()).name();
            let clicks = link.counts.clicks;
            let url = link.content.destination.as_str();
            writeln!(output, "{short_url}\t{status}\t{clicks}\t{owner}\t{url}")?;
        }
        if page.next.is_none() {
            return Ok(());
        }
        request.cursor = page.next;
    }
}
