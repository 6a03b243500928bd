//! Loads what one page of the list of links shows.

use std::collections::{HashMap, HashSet};

use duan_core::accounts::members;
use duan_core::links::{self, site_icons};
use duan_core::model::accounts::Member;
use duan_core::model::clicks::Totals;
use duan_core::model::links::Horizon;
use duan_core::model::links::{LinkId, ListParameters, ListRequest, Page, Status, filter};
use duan_core::model::paging::PageRequest;
use duan_core::stats::{self, SPARKLINE_DAYS};
use duan_core::{Error, Result};
use serde::Deserialize;

use crate::components::KnownTags;
use crate::web::routes::{self, href};
use crate::web::{Checked, SignedIn};

/// In a workspace with more links than this, the matches of a filter are counted only on request.
const MAX_LINKS_COUNTED_AT_ONCE: i64 = 5000;

/// The query parameters that the page has and the API does not.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    /// The cursor of the page that follows the wanted one.
    before: String,
    /// Whether to count the matches however long that takes.
    count: Checked,
}

pub struct Listing {
    /// The filters, order and cursor, as they came in the query string.
    pub parameters: ListParameters,
    pub page: Page,
    /// Why the search text was refused, if it was. The page is then empty.
    pub search_error: Option<Error>,
    /// How many links pass the filters, if they have been counted.
    pub match_count: Option<i64>,
    /// Whether any filter is set, apart from the one that hides archived links.
    pub is_filtered: bool,
    pub tags: KnownTags,
    /// The members of a shared workspace. A personal one has none worth naming.
    pub members: Vec<Member>,
    /// The totals of the whole workspace, whatever the filters.
    pub totals: Totals,
    pub trashed_count: i64,
    horizon: Horizon,
    /// Each link's clicks on each of the last days.
    pub sparklines: HashMap<LinkId, [i64; SPARKLINE_DAYS]>,
    pub hosts_with_icon: HashSet<String>,
}

impl Listing {
    pub async fn load(
        viewer: &SignedIn,
        mut parameters: ListParameters,
        query: ListQuery,
    ) -> Result<Self> {
        let duan = &viewer.duan;
        let actor = viewer.actor;
        if !query.before.is_empty() {
            parameters.cursor = query.before;
            let following = with_defaults(&parameters).parse()?;
            let cursor = links::previous_cursor(duan, actor, &following).await?;
            parameters.cursor = cursor.map(|cursor| cursor.to_string()).unwrap_or_default();
        }
        let horizon = links::jobs::horizon(duan).await?;
        let totals = stats::workspace_totals(duan, actor).await?;

        let mut search_error = None;
        let mut match_count = Some(0);
        let mut is_filtered = true;
        let mut page = Page {
            links: Vec::new(),
            next: None,
        };
        match with_defaults(&parameters).parse() {
            Ok(request) => {
                page = links::list(duan, actor, &request).await?;
                is_filtered = request.has_selective_filter();
                match_count = count_matches(viewer, &request, &page, totals, query.count).await?;
            }
            Err(error) if error.field() == Some("q") => search_error = Some(error),
            Err(error) => return Err(error),
        }

        let is_shared = viewer
            .workspace
            .as_ref()
            .is_some_and(|workspace| workspace.name.is_some());
        let members = if is_shared {
            members::list(duan, actor, PageRequest::WHOLE).await?.items
        } else {
            Vec::new()
        };
        Ok(Self {
            sparklines: stats::sparklines(duan, &page.links, &viewer.time_zone()).await?,
            hosts_with_icon: site_icons::known_hosts(duan, actor, &page.links).await?,
            tags: KnownTags::load(viewer).await?,
            trashed_count: links::trash::count(duan, actor).await?,
            horizon,
            parameters,
            page,
            search_error,
            match_count,
            is_filtered,
            members,
            totals,
        })
    }

    pub fn shows_trash(&self) -> bool {
        shows_trash(&self.parameters)
    }

    /// Returns the URL of the first page of the list that `change` makes of this one.
    pub fn url_with(&self, change: impl FnOnce(&mut ListParameters)) -> String {
        let mut parameters = self.parameters.clone();
        parameters.cursor.clear();
        change(&mut parameters);
        href(&routes::with_query(routes::LINKS, &parameters))
    }

    /// Returns the filters that choose just the listed links, as a selection's form posts them.
    pub fn matching(&self) -> String {
        encode(&with_defaults(&self.parameters), Some(self.horizon))
    }

    /// Returns the same, but with the archived links too, unless the user has filtered by that. They
    /// redirect like any other, so a site that has moved has moved for them as well.
    pub fn matching_with_archived(&self) -> String {
        let mut parameters = self.parameters.clone();
        if parameters.archived.is_empty() {
            parameters.archived = filter::ANY.to_owned();
        }
        encode(&parameters, Some(self.horizon))
    }
}

/// Writes the filters among the parameters, and the horizon, as a query string.
pub fn encode(parameters: &ListParameters, horizon: Option<Horizon>) -> String {
    let mut query = routes::with_query("", &parameters.without_order());
    if let Some(horizon) = horizon {
        query = routes::with_query(&query, &horizon);
    }
    query.trim_start_matches('?').to_owned()
}

fn shows_trash(parameters: &ListParameters) -> bool {
    parameters.status == Status::Trashed.name()
}

/// The list hides archived links unless it is asked for them. The trash shows all that it has.
fn with_defaults(parameters: &ListParameters) -> ListParameters {
    let archived = match parameters.archived.as_str() {
        _ if shows_trash(parameters) => filter::ANY,
        "" => "false",
        chosen => chosen,
    };
    ListParameters {
        archived: archived.to_owned(),
        ..parameters.clone()
    }
}

/// Counts the links that pass the filters, if that is quick or was asked for.
async fn count_matches(
    viewer: &SignedIn,
    request: &ListRequest,
    page: &Page,
    totals: Totals,
    Checked(is_requested): Checked,
) -> Result<Option<i64>> {
    let duan = &viewer.duan;
    let count = if request.cursor.is_none() && page.next.is_none() {
        page.links.len() as i64
    } else if !request.has_selective_filter() {
        match request.is_archived {
            Some(_) => totals.links - links::count_archived(duan, viewer.actor).await?,
            None => totals.links,
        }
    } else if is_requested || totals.links <= MAX_LINKS_COUNTED_AT_ONCE {
        links::count(duan, viewer.actor, request).await?
    } else {
        return Ok(None);
    };
    Ok(Some(count))
}
