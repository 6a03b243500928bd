//! The subject of statistics (a link, a tag or a workspace), its totals, and who is reading them.

use jiff::tz::TimeZone;

use super::Counts;
use crate::model::accounts::{Actor, WorkspaceId};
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
}

/// Whom a report is for, which decides how it waits in the report queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Someone who is signed in or has an API key.
    Member,
    /// Anyone who opens the public URL of a [`Share`]. All of them together get one connection.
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

    pub fn scope(&self) -> &Scope {
        &self.scope
    }
}

/// A secret URL at which anyone can read the statistics of a link or a tag. The member who is
/// responsible for a share is called its keeper.
#[derive(Clone, Debug)]
pub struct Share {
    /// The secret part of the URL.
    pub token: String,
    pub subject: Subject,
    /// The keeper's time zone, so that the keeper and the readers see the same days.
    pub zone: TimeZone,
    /// Whether the keeper has left. A paused share shows nothing until an owner takes it over.
    pub is_paused: bool,
}

/// The all-time totals of a [`Subject`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    /// The number of links that the subject covers.
    pub links: i64,
    pub counts: Counts,
    /// The part of `counts` that was imported as bare numbers, without the time of each click.
    pub undated: Counts,
}
