//! The query parameters that filter, sort and page a list of links.
//!
//! The doc comments of `ListParameters` and `Filter` are published in the OpenAPI document.

use super::{Cursor, LinkId, Sort, Status, search, tags};
use crate::model::accounts::UserId;
use crate::model::paging::{MAX_LIMIT, parse_limit};
use crate::{Error, Result, message};

const DEFAULT_LIMIT: usize = 50;
/// The value of a yes-or-no filter that lets every link pass.
pub const ANY: &str = "any";

/// A list's parameters as they stand in an address. An empty one counts as absent.
#[derive(
    Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, utoipa::IntoParams,
)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ListParameters {
    /// Words that a link must all hold, in any order, case or accents: in its slug, short URL,
    /// destination, title, tags or notes.
    pub q: String,
    /// Only links with this tag, in any case. If it is repeated, a link must have them all.
    pub tag: Vec<String>,
    /// Only links with this status. Those in the trash are listed only with `trashed`.
    #[param(value_type = Option<Status>, inline)]
    pub status: String,
    /// Only links with exactly this reference.
    pub external_id: String,
    /// `true` for only those whose destination fails its checks.
    pub broken: String,
    /// `true` for only archived links, `false` for only the others.
    pub archived: String,
    /// `true` for only links that a person has clicked, `false` for only the others.
    pub clicked: String,
    /// Only links on this host.
    pub domain: String,
    /// Only links that the user with this id made.
    pub created_by: String,
    /// `created` (newest first, the default), `clicks` (most clicked first), `last_clicked`,
    /// `created_by` or `domain`.
    #[param(pattern = "^(created|clicks|last_clicked|created_by|domain)?$")]
    pub sort: String,
    /// Links on a page: 50 unless given.
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    pub limit: String,
    /// The `next` of the page before.
    pub cursor: String,
}

/// The parameters that find links exactly. A blank one is refused, since a script with an empty
/// variable would take the newest link for the one that it meant.
#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExactLookup {
    /// Only the link with this slug or alias, on `domain` or else on the workspace's default domain.
    #[param(value_type = Option<String>, nullable = false)]
    pub slug: Option<String>,
    /// Only the link with this short URL.
    #[param(value_type = Option<String>, nullable = false)]
    pub short_url: Option<String>,
    /// Only links whose `url` is exactly this.
    #[param(value_type = Option<String>, nullable = false)]
    pub url: Option<String>,
}

impl ExactLookup {
    pub(crate) const NAMES: [&str; 3] = ["slug", "short_url", "url"];

    pub(crate) fn check_none_blank(&self) -> Result<()> {
        for (name, value) in Self::NAMES
            .into_iter()
            .zip([&self.slug, &self.short_url, &self.url])
        {
            if value
                .as_deref()
                .is_some_and(|text| non_blank(text).is_none())
            {
                return Err(Error::invalid(name, message!("filter-empty")));
            }
        }
        Ok(())
    }
}

/// The moment at which a user saw a list. Links that were made, or moved to the trash, after it are
/// none of those that the user means.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Horizon {
    pub newest_link: i64,
    #[serde(with = "jiff::fmt::serde::timestamp::second::required")]
    pub seen_at: jiff::Timestamp,
}

/// A validated request for one page of links. A link must match every filter that is set.
#[derive(Clone, Debug, PartialEq)]
pub struct ListRequest {
    /// The folded search words, all of which a link must contain.
    pub words: Vec<String>,
    pub tags: Vec<String>,
    /// Without a status, every link matches that is not in the trash.
    pub status: Option<Status>,
    pub external_id: Option<String>,
    /// Whether to list only links whose destination fails its health checks.
    pub only_broken: bool,
    pub is_archived: Option<bool>,
    pub is_clicked: Option<bool>,
    /// The host of the links' domain. The store takes an empty one for the default domain.
    pub host: Option<String>,
    pub created_by: Option<UserId>,
    /// The exact destination to look for. Its words must be in `words` too, so that the search
    /// index can narrow the candidates down.
    pub url: Option<String>,
    /// The only links that may match.
    pub ids: Option<Vec<LinkId>>,
    pub horizon: Option<Horizon>,
    pub sort: Sort,
    pub limit: usize,
    pub cursor: Option<Cursor>,
}

impl ListRequest {
    /// Whether any filter is set.
    pub(crate) fn has_filter(&self) -> bool {
        self.has_selective_filter() || self.is_archived.is_some()
    }

    /// Whether a filter is set that may pass over most links.
    pub fn has_selective_filter(&self) -> bool {
        !self.words.is_empty()
            || !self.tags.is_empty()
            || self.is_archived == Some(true)
            || self.is_clicked.is_some()
            || self.host.is_some()
            || self.created_by.is_some()
            || self.status.is_some()
            || self.external_id.is_some()
            || self.only_broken
            || self.url.is_some()
            || self.ids.is_some()
    }
}

impl ListParameters {
    /// Returns the filters alone, without the order and the paging.
    pub fn without_order(&self) -> Self {
        Self {
            sort: String::new(),
            limit: String::new(),
            cursor: String::new(),
            ..self.clone()
        }
    }

    /// Validates the parameters, and fills in the defaults of those that are blank.
    pub fn parse(&self) -> Result<ListRequest> {
        let sort = match non_blank(&self.sort) {
            Some(text) => text.parse()?,
            None => Sort::default(),
        };
        let words = search::parse_words(&self.q)?;
        let status = non_blank(&self.status).map(str::parse).transpose()?;
        let created_by = non_blank(&self.created_by).map(parse_user).transpose()?;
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
            tags: parse_tags(&self.tag)?,
            status,
            external_id: non_blank(&self.external_id).map(str::to_owned),
            only_broken: parse_flag("broken", &self.broken)? == Some(true),
            is_archived: parse_flag("archived", &self.archived)?,
            is_clicked: parse_flag("clicked", &self.clicked)?,
            host: non_blank(&self.domain).map(str::to_owned),
            created_by,
            url: None,
            ids: None,
            horizon: None,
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

/// Parses a yes-or-no filter. Returns `None` if it lets every link pass.
fn parse_flag(name: &str, text: &str) -> Result<Option<bool>> {
    match text.trim() {
        "" | ANY => Ok(None),
        "true" => Ok(Some(true)),
        "false" => Ok(Some(false)),
        _ => Err(Error::not_a_choice(name, "true, false")),
    }
}

fn parse_tags(typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > tags::MAX_TAGS {
        return Err(Error::invalid(
            "tag",
            message!("too-many-tags", limit = tags::MAX_TAGS),
        ));
    }
    let names = typed.iter().filter_map(|tag| non_blank(tag));
    Ok(names.map(str::to_owned).collect())
}

fn parse_user(text: &str) -> Result<UserId> {
    text.parse()
        .map_err(|_| Error::invalid("created_by", message!("not-a-user-id")))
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
    /// This and the next eight are as in the list of links. A change refuses an empty one.
    #[param(value_type = String)]
    pub q: Option<String>,
    pub tag: Vec<String>,
    #[param(value_type = String)]
    pub status: Option<String>,
    #[param(value_type = String)]
    pub external_id: Option<String>,
    #[param(value_type = String)]
    pub broken: Option<String>,
    #[param(value_type = String)]
    pub archived: Option<String>,
    #[param(value_type = String)]
    pub clicked: Option<String>,
    #[param(value_type = String)]
    pub domain: Option<String>,
    #[param(value_type = String)]
    pub created_by: Option<String>,
    /// A change to every link takes `true` here, so that an empty variable cannot cause one.
    pub all: String,
}

impl Filter {
    /// Returns the name of the first parameter that is given but blank.
    pub(crate) fn find_blank_parameter(&self) -> Option<&'static str> {
        let parameters = [
            ("q", &self.q),
            ("status", &self.status),
            ("external_id", &self.external_id),
            ("broken", &self.broken),
            ("archived", &self.archived),
            ("clicked", &self.clicked),
            ("domain", &self.domain),
            ("created_by", &self.created_by),
        ];
        for (name, value) in parameters {
            if value.as_ref().is_some_and(|text| text.trim().is_empty()) {
                return Some(name);
            }
        }
        let has_blank_tag = self.tag.iter().any(|tag| tag.trim().is_empty());
        has_blank_tag.then_some("tag")
    }

    /// Validates the filter, and returns a request for the largest page of matching links.
    pub fn parse(self) -> Result<ListRequest> {
        let parameters = ListParameters {
            q: self.q.unwrap_or_default(),
            tag: self.tag,
            status: self.status.unwrap_or_default(),
            external_id: self.external_id.unwrap_or_default(),
            broken: self.broken.unwrap_or_default(),
            archived: self.archived.unwrap_or_default(),
            clicked: self.clicked.unwrap_or_default(),
            domain: self.domain.unwrap_or_default(),
            created_by: self.created_by.unwrap_or_default(),
            ..ListParameters::default()
        };
        let mut request = parameters.parse()?;
        request.limit = MAX_LIMIT;
        Ok(request)
    }
}
