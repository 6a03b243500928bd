//! The subject of statistics (a workspace, or some of its links), its totals, and who is reading them.

use super::Counts;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::campaigns::{Campaign, CampaignId};
use crate::model::links::{Link, LinkId};

/// The links whose clicks a report covers. Holding a subject is the permission to read those
/// clicks, so its fields cannot be set outside this crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub(crate) workspace: WorkspaceId,
    pub(crate) scope: Scope,
    pub(crate) audience: Audience,
}

/// Which of a workspace's links a [`Subject`] covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Workspace,
    /// The links that currently have the tag, with all of their history.
    Tag(String),
    Link(LinkId),
    /// The links that are currently in the campaign, with all of their history.
    Campaign(CampaignId),
    /// Links that were chosen to be compared, in order of id.
    Links(Vec<LinkId>),
}

impl Scope {
    /// Whether a report shows each link as a channel, beside the others.
    pub fn has_channels(&self) -> bool {
        matches!(self, Self::Campaign(_) | Self::Links(_))
    }
}

/// Whom a report is for, which decides how it waits in the report queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Someone who is signed in or has an API key.
    Member,
    /// Anyone who opens the public URL of a [`super::Share`]. All of them together get one connection.
    Public,
    /// A download that has begun, and would break if it were refused. All downloads together get
    /// one connection.
    Download,
}

impl Subject {
    /// Covers the actor's whole workspace if `tag` is blank, and else its links with that tag.
    pub fn of_workspace(actor: Actor, tag: &str) -> Self {
        let scope = match tag.trim() {
            "" => Scope::Workspace,
            tag => Scope::Tag(tag.to_owned()),
        };
        Self {
            workspace: actor.workspace,
            scope,
            audience: Audience::Member,
        }
    }

    /// Covers one link, which the caller has already been allowed to see.
    pub fn of_link(link: &Link) -> Self {
        Self {
            workspace: link.workspace,
            scope: Scope::Link(link.id),
            audience: Audience::Member,
        }
    }

    /// Covers a campaign, which the caller has already been allowed to see.
    pub fn of_campaign(campaign: &Campaign) -> Self {
        Self {
            workspace: campaign.workspace,
            scope: Scope::Campaign(campaign.id),
            audience: Audience::Member,
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }
}

/// The all-time totals of a [`Subject`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    /// The number of links that the subject covers.
    pub links: i64,
    pub counts: Counts,
    /// The part of `counts` that was imported as bare numbers, without the time of each click.
    pub undated: Counts,
    /// How many conversions the whole workspace has received. It rises with each, and never falls.
    pub conversions_received: i64,
}
