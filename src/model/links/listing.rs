//! Lists of links: their order, their cursors and their results.

use std::fmt;

use jiff::Timestamp;

use super::{Link, LinkId};
use crate::model::macros::choice_type;
use crate::model::public_url::PublicUrl;

choice_type! {
    /// The order of a list of links.
    #[derive(Default)]
    Sort in "sort" {
        /// The newest link comes first.
        #[default]
        Created = "created",
        /// The most clicked link comes first.
        Clicks = "clicks",
        /// The link that was clicked last comes first.
        LastClicked = "last_clicked",
        /// Each maker's links come together, beginning with those of the oldest account.
        CreatedBy = "created_by",
        /// Each domain's links come together, beginning with those of the default domain.
        Domain = "domain",
    }
}

impl Sort {
    /// Whether an index has this order. Without one, each page sorts all of the workspace's links.
    pub(crate) fn is_indexed(self) -> bool {
        matches!(self, Self::Created | Self::Clicks)
    }
}

/// The position of a page's last link, after which the next page begins.
///
/// As text, a cursor is `{sort}.{rank}.{id}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    sort: Sort,
    /// The value by which the link is sorted, such as its creation time.
    pub rank: i64,
    pub id: LinkId,
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.sort.name(), self.rank, self.id)
    }
}

impl Cursor {
    /// Returns the cursor of the page that follows the link with this rank and id.
    pub(crate) fn after(sort: Sort, rank: i64, id: LinkId) -> Self {
        Self { sort, rank, id }
    }

    /// Returns a cursor for the admins' list of all workspaces' links, which is ordered by id.
    pub(crate) fn before_id(id: i64) -> Self {
        Self {
            sort: Sort::Created,
            rank: id,
            id: LinkId(id),
        }
    }

    /// Parses a cursor. Returns `None` if it is malformed or was made for another order.
    pub(crate) fn parse(text: &str, sort: Sort) -> Option<Self> {
        let rank_and_id = text.strip_prefix(sort.name())?.strip_prefix('.')?;
        let (rank, id) = rank_and_id.split_once('.')?;
        Some(Self {
            sort,
            rank: rank.parse().ok()?,
            id: id.parse().ok()?,
        })
    }
}

/// One page of links. If they are very large, it may hold fewer than were requested.
#[derive(Clone)]
pub struct Page {
    pub links: Vec<Link>,
    /// The cursor of the next page, or `None` on the last page.
    pub next: Option<Cursor>,
}

/// The summary of a link that a ranking shows. It leaves out the options, which can be very large.
pub struct LinkSummary {
    pub id: LinkId,
    /// The host of the link's domain, or `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
    pub title: Option<String>,
    pub url: String,
    pub created_at: Timestamp,
    /// The link's clicks over all time.
    pub clicks: i64,
}

impl LinkSummary {
    /// Returns the link's short URL, on its own domain.
    pub fn short_url(&self, public_url: &PublicUrl) -> String {
        public_url
            .for_host(self.host.as_deref())
            .short_url(&self.slug)
    }
}

/// What names the link of a single click. The slug alone is not enough, since each domain has its own.
#[derive(Clone, Debug)]
pub struct ShortName {
    /// The host of the link's domain, or `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
    pub external_id: Option<String>,
}

/// What a webhook is told of a click's link. It is kept for a link that is deleted meanwhile.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct ClickedLink {
    pub slug: String,
    pub external_id: Option<String>,
}

impl ShortName {
    pub fn short_url(&self, public_url: &PublicUrl) -> String {
        public_url
            .for_host(self.host.as_deref())
            .short_url(&self.slug)
    }
}

impl From<Link> for LinkSummary {
    fn from(link: Link) -> Self {
        Self {
            id: link.id,
            host: link.host,
            slug: link.slug,
            title: link.content.title,
            url: link.content.destination.as_str().to_owned(),
            created_at: link.created_at,
            clicks: link.counts.clicks,
        }
    }
}
