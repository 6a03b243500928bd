//! Whose statistics are meant: those of a link, a tag or a workspace.

use jiff::tz::TimeZone;

use super::Counts;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::{Link, LinkId};

#[derive(Clone, Debug)]
pub struct Share {
    /// The secret part of its address.
    pub token: String,
    pub subject: Subject,
    /// Its keeper's, so that both see the same days.
    pub zone: TimeZone,
    /// Its keeper has gone, and it shows nothing until an owner keeps it.
    pub is_paused: bool,
}

/// Whose clicks are meant. Holding one is the permission to read them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub(crate) workspace: WorkspaceId,
    pub(crate) scope: Scope,
    pub(crate) audience: Audience,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Workspace,
    /// The links that have the tag now, with all of their history.
    Tag(String),
    Link(LinkId),
}

impl Subject {
    /// The actor's workspace, or if `tag` is not empty, its links with that tag.
    pub fn of_workspace(actor: Actor, tag: &str) -> Self {
        let scope = if tag.trim().is_empty() {
            Scope::Workspace
        } else {
            Scope::Tag(tag.trim().to_owned())
        };
        Self {
            workspace: actor.workspace,
            scope,
            audience: Audience::Member,
        }
    }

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    pub links: i64,
    pub counts: Counts,
    /// The part of those that was imported without history.
    pub undated: Counts,
}

/// Whom a report is for, which decides how it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Someone who is signed in or has a key.
    Member,
    /// Anyone at a shared address. All of them together get one connection.
    Stranger,
    /// A download that has begun, and would break if it were refused. All together get one connection.
    Download,
}
