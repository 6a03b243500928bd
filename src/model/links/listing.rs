//! Listing links: the query parameters that filter, sort and page a list, and its results.
//!
//! The doc comments of `ListParameters` and `Filter` are published in the OpenAPI document.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

use super::{Link, LinkId, Status, search};
use crate::model::paging::{MAX_LIMIT, parse_limit};
use crate::model::public_url::PublicUrl;
use crate::{Error, Result, message};

const DEFAULT_LIMIT: usize = 50;

/// The order of a list of links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    /// The newest link comes first.
    #[default]
    Created,
    /// The most clicked link comes first.
    Clicks,
}

impl Sort {
    /// Returns the value of the `sort` query parameter for this order.
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Clicks => "clicks",
        }
    }
}

impl FromStr for Sort {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Created, Self::Clicks]
            .into_iter()
            .find(|sort| sort.name() == text)
            .ok_or_else(|| {
                let reason = message!("not-a-choice", choices = "created, clicks");
                Error::invalid("sort", reason)
            })
    }
}

/// The position of a page's last link, after which the next page begins.
///
/// As text, a cursor is `{sort}.{rank}.{id}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    sort: Sort,
    /// The value by which the link is sorted: its creation time or its number of clicks.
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
    fn parse(text: &str, sort: Sort) -> Option<Self> {
        let rank_and_id = text.strip_prefix(sort.name())?.strip_prefix('.')?;
        let (rank, id) = rank_and_id.split_once('.')?;
        Some(Self {
            sort,
            rank: rank.parse().ok()?,
            id: id.parse().ok()?,
        })
    }
}

/// A list's parameters as they stand in an address. An empty one counts as absent.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ListParameters {
    /// Words that a link must all hold, in any order, case or accents: in its slug, short URL,
    /// destination, title or tags.
    pub q: String,
    /// Only links with this tag, in any case.
    pub tag: String,
    /// Only links with this status.
    #[param(value_type = Option<Status>, inline)]
    pub status: String,
    /// Only links with exactly this reference.
    pub external_id: String,
    /// `true` for only those whose destination fails its checks.
    pub broken: String,
    /// `created` (newest first, the default) or `clicks` (most clicked first).
    #[param(pattern = "^(created|clicks)?$")]
    pub sort: String,
    /// Links on a page: 50 unless given.
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    pub limit: String,
    /// The `next` of the page before.
    pub cursor: String,
}

/// A validated request for one page of links. A link must match every filter that is set.
#[derive(Clone, Debug, PartialEq)]
pub struct ListRequest {
    /// The folded search words, all of which a link must contain.
    pub words: Vec<String>,
    pub tag: Option<String>,
    pub status: Option<Status>,
    pub external_id: Option<String>,
    /// Whether to list only links whose destination fails its health checks.
    pub only_broken: bool,
    /// The exact destination to look for. Its words must be in `words` too, so that the search
    /// index can narrow the candidates down.
    pub url: Option<String>,
    pub sort: Sort,
    pub limit: usize,
    pub cursor: Option<Cursor>,
}

impl ListRequest {
    /// Whether any filter is set.
    pub(crate) fn has_filter(&self) -> bool {
        !self.words.is_empty()
            || self.tag.is_some()
            || self.status.is_some()
            || self.external_id.is_some()
            || self.only_broken
            || self.url.is_some()
    }
}

impl ListParameters {
    /// Validates the parameters, and fills in the defaults of those that are blank.
    pub fn parse(&self) -> Result<ListRequest> {
        let sort = match non_blank(&self.sort) {
            Some(text) => text.parse()?,
            None => Sort::default(),
        };
        let words = search::parse_words(&self.q)?;
        let status = non_blank(&self.status).map(str::parse).transpose()?;
        let only_broken = match non_blank(&self.broken) {
            Some(text) => parse_broken(text)?,
            None => false,
        };
        let limit = match non_blank(&self.limit) {
            Some(text) => parse_limit(text)?,
            None => DEFAULT_LIMIT,
        };
        let cursor = match non_blank(&self.cursor) {
            Some(text) => Some(parse_cursor(text, sort)?),
            None => None,
        };
        Ok(ListRequest {
            words,
            tag: non_blank(&self.tag).map(str::to_owned),
            status,
            external_id: non_blank(&self.external_id).map(str::to_owned),
            only_broken,
            url: None,
            sort,
            limit,
            cursor,
        })
    }
}

/// Trims `text`, and returns `None` if nothing is left.
fn non_blank(text: &str) -> Option<&str> {
    let text = text.trim();
    if text.is_empty() { None } else { Some(text) }
}

/// Parses the `broken` query parameter.
fn parse_broken(text: &str) -> Result<bool> {
    text.parse()
        .map_err(|_| Error::invalid("broken", message!("not-a-choice", choices = "true, false")))
}

/// Parses the `cursor` query parameter of a list in the order `sort`.
fn parse_cursor(text: &str, sort: Sort) -> Result<Cursor> {
    Cursor::parse(text, sort).ok_or_else(|| Error::invalid("cursor", message!("cursor-invalid")))
}

/// The parameters that choose links, without those of order and paging.
#[derive(Clone, Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// This and the next four are as in the list of links. A change refuses an empty one.
    #[param(value_type = String)]
    pub q: Option<String>,
    #[param(value_type = String)]
    pub tag: Option<String>,
    #[param(value_type = String)]
    pub status: Option<String>,
    #[param(value_type = String)]
    pub external_id: Option<String>,
    #[param(value_type = String)]
    pub broken: Option<String>,
    /// A change to every link takes `true` here, so that an empty variable cannot cause one.
    pub all: String,
}

impl Filter {
    /// Returns the name of the first parameter that is given but blank.
    pub(crate) fn find_blank_parameter(&self) -> Option<&'static str> {
        let parameters = [
            ("q", &self.q),
            ("tag", &self.tag),
            ("status", &self.status),
            ("external_id", &self.external_id),
            ("broken", &self.broken),
        ];
        for (name, value) in parameters {
            if value.as_ref().is_some_and(|text| text.trim().is_empty()) {
                return Some(name);
            }
        }
        None
    }

    /// Validates the filter, and returns a request for the largest page of matching links.
    pub fn parse(self) -> Result<ListRequest> {
        let parameters = ListParameters {
            q: self.q.unwrap_or_default(),
            tag: self.tag.unwrap_or_default(),
            status: self.status.unwrap_or_default(),
            external_id: self.external_id.unwrap_or_default(),
            broken: self.broken.unwrap_or_default(),
            ..ListParameters::default()
        };
        let mut request = parameters.parse()?;
        request.limit = MAX_LIMIT;
        Ok(request)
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

/// What a link's short URL consists of. The slug alone is not enough, since each domain has its own.
#[derive(Clone, Debug)]
pub struct ShortName {
    /// The host of the link's domain, or `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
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
