//! What a list of links is asked for, and what it returns.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

use super::{Link, LinkId, Status, search};
use crate::model::public_url::PublicUrl;
use crate::{Error, Result, message};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Created,
    Clicks,
}

impl Sort {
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
        ([Self::Created, Self::Clicks]
            .into_iter()
            .find(|sort| sort.name() == text))
        .ok_or_else(|| {
            Error::invalid(
                "sort",
                message!("not-a-choice", choices = "created, clicks"),
            )
        })
    }
}

/// The last link of a page, after which the next page begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    sort: Sort,
    /// Its creation time or its clicks.
    pub rank: i64,
    pub id: LinkId,
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.sort.name(), self.rank, self.id)
    }
}

impl Cursor {
    /// For a list across workspaces, which goes by id.
    pub(crate) fn before_id(id: i64) -> Self {
        Self {
            sort: Sort::Created,
            rank: id,
            id: LinkId(id),
        }
    }

    fn parse(text: &str, sort: Sort) -> Option<Self> {
        let (rank, id) = text
            .strip_prefix(sort.name())?
            .strip_prefix('.')?
            .split_once('.')?;
        Some(Self {
            sort,
            rank: rank.parse().ok()?,
            id: id.parse().ok()?,
        })
    }

    pub(crate) fn after(sort: Sort, rank: i64, id: LinkId) -> Self {
        Self { sort, rank, id }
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

#[derive(Clone, Debug, PartialEq)]
pub struct ListRequest {
    pub words: Vec<String>,
    pub tag: Option<String>,
    pub status: Option<Status>,
    pub external_id: Option<String>,
    pub only_broken: bool,
    /// Exactly this destination. Its words must be among the others, for the index.
    pub url: Option<String>,
    pub sort: Sort,
    pub limit: usize,
    pub cursor: Option<Cursor>,
}

impl ListRequest {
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
    pub fn parse(&self) -> Result<ListRequest> {
        fn given(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        let sort = given(&self.sort)
            .map(str::parse)
            .transpose()?
            .unwrap_or_default();
        let limit = given(&self.limit).map(|text| {
            (text
                .parse()
                .ok()
                .filter(|limit| (1..=MAX_LIMIT).contains(limit)))
            .ok_or_else(|| {
                Error::invalid(
                    "limit",
                    message!("number-range", min = 1_usize, max = MAX_LIMIT),
                )
            })
        });
        let cursor = given(&self.cursor).map(|text| {
            Cursor::parse(text, sort)
                .ok_or_else(|| Error::invalid("cursor", message!("cursor-invalid")))
        });
        Ok(ListRequest {
            words: search::words(&self.q)?,
            tag: given(&self.tag).map(str::to_owned),
            status: given(&self.status).map(str::parse).transpose()?,
            external_id: given(&self.external_id).map(str::to_owned),
            only_broken: given(&self.broken)
                .map(|text| {
                    text.parse().map_err(|_| {
                        Error::invalid("broken", message!("not-a-choice", choices = "true, false"))
                    })
                })
                .transpose()?
                .unwrap_or(false),
            url: None,
            sort,
            limit: limit.transpose()?.unwrap_or(DEFAULT_LIMIT),
            cursor: cursor.transpose()?,
        })
    }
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
    pub(crate) fn named(&self) -> [(&'static str, Option<&str>); 5] {
        [
            ("q", &self.q),
            ("tag", &self.tag),
            ("status", &self.status),
            ("external_id", &self.external_id),
            ("broken", &self.broken),
        ]
        .map(|(name, value)| (name, value.as_deref()))
    }

    pub fn parse(self) -> Result<ListRequest> {
        let [q, tag, status, external_id, broken] = self
            .named()
            .map(|(_, value)| value.unwrap_or_default().to_owned());
        Ok(ListRequest {
            limit: MAX_LIMIT,
            ..ListParameters {
                q,
                tag,
                status,
                external_id,
                broken,
                ..Default::default()
            }
            .parse()?
        })
    }
}

/// It ends early, with a `next`, where its links are very large.
#[derive(Clone)]
pub struct Page {
    pub links: Vec<Link>,
    pub next: Option<Cursor>,
}

/// What a ranking shows of a link. It leaves out the options, which can be very large.
pub struct LinkLabel {
    pub id: LinkId,
    /// `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
    pub title: Option<String>,
    pub url: String,
    pub created_at: Timestamp,
    /// Over all time.
    pub clicks: i64,
}

impl LinkLabel {
    pub fn short_url(&self, public_url: &PublicUrl) -> String {
        public_url.on(self.host.as_deref()).short_url(&self.slug)
    }
}

impl From<Link> for LinkLabel {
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
