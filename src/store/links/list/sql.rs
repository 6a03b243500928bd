//! Building the queries for a list of links from its scope, order, cursor and filters.
//!
//! Throughout, `l` stands for the table `links`, and `c` for `link_counts`.

use jiff::Timestamp;

use super::{ListScope, SCAN_LIMIT};
use crate::model::links::{LinkId, ListRequest, Sort, Status, search, tags};
use crate::model::text::fold::fold;
use crate::store::Connection;
use crate::store::db::query::{Query, query};
use crate::store::links::search_index::{self, TextLookup};
use crate::store::links::sizes;

/// A quick way to get the ids of links that may match. The filters then decide which of them do.
#[derive(Clone, Copy)]
pub(super) enum CandidateSource<'a> {
    /// The next [`SCAN_LIMIT`] links in the list's order. Unlike the other sources, each of which
    /// uses the index of one filter, it may miss matches further down the list.
    FirstInOrder,
    /// The links whose text may contain all of the search's words.
    Text(TextLookup<'a>),
    Tag(&'a str),
    /// The links that may have this status, which must not be `Active`.
    Status(Status),
    ExternalId(&'a str),
    /// The links whose destination was found to be broken.
    Broken,
    Archived,
    Ids(&'a [LinkId]),
}

/// All that is needed to build the queries for one page of a list.
pub(super) struct ListQueries<'a> {
    pub scope: ListScope,
    pub request: &'a ListRequest,
    /// What precedes every slug in a short URL, normalised in the same way as the search text.
    pub folded_base_url: String,
    pub now: Timestamp,
    /// The most matches to select.
    pub limit: usize,
    pub direction: Direction,
}

/// Which way a list is walked from its cursor.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    /// From the link after the cursor to the end of the list.
    Forwards,
    /// From the link at the cursor to the start of the list.
    Backwards,
}

impl Direction {
    fn comparison(self) -> &'static str {
        match self {
            Self::Forwards => "<",
            Self::Backwards => ">=",
        }
    }

    fn order(self) -> &'static str {
        match self {
            Self::Forwards => "DESC",
            Self::Backwards => "ASC",
        }
    }
}

/// The table whose index has the list's order, and the columns of that index.
struct SortColumns {
    table: &'static str,
    workspace: &'static str,
    rank: &'static str,
    id: &'static str,
}

impl<'a> ListQueries<'a> {
    pub fn new(
        scope: ListScope,
        request: &'a ListRequest,
        short_url_base: &str,
        now: Timestamp,
    ) -> Self {
        Self {
            scope,
            request,
            folded_base_url: fold(short_url_base),
            now,
            // One match more than a page tells whether another page follows.
            limit: request.limit + 1,
            direction: Direction::Forwards,
        }
    }

    /// Builds the query for the id, rank and size of the next links that pass all filters.
    ///
    /// It checks and sorts the links that all of the `sources` give. Without any source, it walks
    /// the list in its order.
    pub fn select_matches(&self, db: &Connection, sources: &[CandidateSource]) -> Query {
        let SortColumns { rank, id, .. } = self.sort_columns();
        let columns = format!("l.id, {rank} AS list_rank, {}", sizes::LINK_SIZE);
        let plus = index_blocker(sources);
        let order = self.direction.order();
        let limit = self.limit;
        self.select_from_matches(&columns, db, sources)
            .sql(&format!(
                " ORDER BY {plus}{rank} {order}, {id} {order} LIMIT {limit}"
            ))
    }

    /// Builds the query for the number of links that pass all filters, as the column `links`.
    pub fn select_count(&self, db: &Connection, sources: &[CandidateSource]) -> Query {
        self.select_from_matches("COUNT(*) AS links", db, sources)
    }

    /// Begins a query for `columns` of the links that pass all filters. It ends within its `WHERE`.
    pub fn select_from_matches(
        &self,
        columns: &str,
        db: &Connection,
        sources: &[CandidateSource],
    ) -> Query {
        let join = match self.request.sort {
            Sort::Clicks | Sort::LastClicked => "JOIN link_counts c ON c.link_id = l.id",
            Sort::Created | Sort::CreatedBy | Sort::Domain => "",
        };
        let mut select = query(format!("SELECT {columns} FROM links l {join} WHERE "));
        select = self.append_scope_and_cursor(select, index_blocker(sources));
        select = self.append_candidate_condition(select, db, sources);
        self.append_filters(select, db)
    }

    /// Builds a query that gives a row if the rest of the list, before any filter, has more than
    /// [`SCAN_LIMIT`] links.
    pub fn select_link_past_scan_limit(&self) -> Query {
        self.append_all_ids(query(""))
            .sql(&format!(" LIMIT 1 OFFSET {}", hidden_scan_limit()))
    }

    /// Builds a query that gives a row if the source has more than [`SCAN_LIMIT`] candidates.
    pub fn select_candidate_past_scan_limit(
        &self,
        db: &Connection,
        source: CandidateSource,
    ) -> Query {
        self.append_candidates(query(""), db, source)
            .sql(&format!(" LIMIT 1 OFFSET {SCAN_LIMIT}"))
    }

    fn sort_columns(&self) -> SortColumns {
        match (self.scope, self.request.sort) {
            (ListScope::All, _) => SortColumns {
                table: "links l",
                workspace: "l.workspace_id",
                rank: "l.id",
                id: "l.id",
            },
            (ListScope::Workspace(_), Sort::Created) => SortColumns {
                table: "links l",
                workspace: "l.workspace_id",
                rank: "l.created_at",
                id: "l.id",
            },
            (ListScope::Workspace(_), Sort::Clicks) => SortColumns {
                table: "link_counts c",
                workspace: "c.workspace_id",
                rank: "c.clicks",
                id: "c.link_id",
            },
            (ListScope::Workspace(_), Sort::LastClicked) => SortColumns {
                table: "link_counts c",
                workspace: "c.workspace_id",
                rank: "c.last_clicked_at",
                id: "c.link_id",
            },
            // A list runs from the highest rank down, and these run from the lowest id up.
            (ListScope::Workspace(_), Sort::CreatedBy) => SortColumns {
                table: "links l",
                workspace: "l.workspace_id",
                rank: "(0 - l.created_by)",
                id: "l.id",
            },
            (ListScope::Workspace(_), Sort::Domain) => SortColumns {
                table: "links l",
                workspace: "l.workspace_id",
                rank: "(0 - l.domain_id)",
                id: "l.id",
            },
        }
    }

    /// Appends the first conditions of a `WHERE` clause: those for the workspace and the cursor.
    /// `plus` is put before the first column, and is `+` if that column's index must not be used.
    fn append_scope_and_cursor(&self, mut select: Query, plus: &str) -> Query {
        let columns = self.sort_columns();
        let cursor = self.request.cursor;
        match self.scope {
            ListScope::All => {
                let before_id = cursor.map_or(i64::MAX, |cursor| cursor.id.0);
                select
                    .sql(&format!("{plus}{} < ", columns.id))
                    .value(before_id)
            }
            ListScope::Workspace(workspace) => {
                select = select
                    .sql(&format!("{plus}{} = ", columns.workspace))
                    .value(workspace.0);
                if let Some(cursor) = cursor {
                    let SortColumns { rank, id, .. } = columns;
                    let comparison = self.direction.comparison();
                    select = select
                        .sql(&format!(" AND ({rank}, {id}) {comparison} "))
                        .tuple([cursor.rank, cursor.id.0]);
                }
                select
            }
        }
    }

    /// Appends a `SELECT` for the ids of the rest of the list, in order and before any filter.
    fn append_all_ids(&self, mut select: Query) -> Query {
        let SortColumns {
            table, rank, id, ..
        } = self.sort_columns();
        select = select.sql(&format!("SELECT {id} FROM {table} WHERE "));
        select = self.append_scope_and_cursor(select, "");
        let order = self.direction.order();
        select.sql(&format!(" ORDER BY {rank} {order}, {id} {order}"))
    }

    /// Appends the condition that a link is among the candidates of every source.
    fn append_candidate_condition(
        &self,
        mut select: Query,
        db: &Connection,
        sources: &[CandidateSource],
    ) -> Query {
        if sources.is_empty() {
            return select;
        }
        // The array leaves the planner of Postgres no way but to collect the candidates first.
        select = select.sql(if db.is_postgres() {
            " AND l.id = ANY(ARRAY("
        } else {
            " AND l.id IN ("
        });
        let mut separator = "";
        for &source in sources {
            select = select.sql(separator).sql("SELECT * FROM (");
            select = self.append_candidates(select, db, source);
            select = select.sql(") AS candidates");
            separator = " INTERSECT ";
        }
        select.sql(if db.is_postgres() { "))" } else { ")" })
    }

    /// Appends a `SELECT` for the ids that one source gives.
    fn append_candidates(&self, select: Query, db: &Connection, source: CandidateSource) -> Query {
        match source {
            CandidateSource::FirstInOrder => self
                .append_all_ids(select)
                .sql(&format!(" LIMIT {}", hidden_scan_limit())),
            CandidateSource::Text(lookup) => search_index::append_candidates(select, db, lookup),
            CandidateSource::Tag(tag) => {
                let select = select
                    .sql("SELECT link_id FROM link_tags WHERE tag_key = ")
                    .value(tags::key(tag).as_str());
                self.append_workspace_condition(select)
            }
            CandidateSource::ExternalId(external_id) => {
                let select = select
                    .sql("SELECT id FROM links WHERE external_id = ")
                    .value(external_id);
                self.append_workspace_condition(select)
            }
            CandidateSource::Ids(ids) => select
                .sql("SELECT id FROM links WHERE id IN ")
                .list(ids.iter().map(|id| id.0)),
            CandidateSource::Broken => {
                select.sql("SELECT link_id FROM link_checks WHERE broken_because IS NOT NULL")
            }
            CandidateSource::Archived => self
                .append_workspace_condition(select.sql("SELECT id FROM links WHERE is_archived")),
            CandidateSource::Status(Status::Trashed) => {
                let select = select.sql("SELECT id FROM links WHERE trashed_at IS NOT NULL");
                self.append_workspace_condition(select)
            }
            CandidateSource::Status(Status::Expired) => select
                .sql("SELECT id FROM links WHERE expires_at <= ")
                .value(self.now)
                .sql(" UNION ALL SELECT id FROM links WHERE is_expired_manually AND expires_at > ")
                .value(self.now),
            CandidateSource::Status(Status::Disabled) => {
                select.sql("SELECT id FROM links WHERE disabled_reason IS NOT NULL OR is_blocked")
            }
            // Only a link with a start time or a click cap can be scheduled or used up.
            CandidateSource::Status(_) => {
                let select = select.sql(
                    "SELECT id
                     FROM links
                     WHERE (starts_at IS NOT NULL OR max_clicks IS NOT NULL)",
                );
                self.append_workspace_condition(select)
            }
        }
    }

    /// Limits a `SELECT` of candidates to the list's workspace, if it has one.
    fn append_workspace_condition(&self, select: Query) -> Query {
        match self.scope {
            ListScope::Workspace(workspace) => {
                select.sql(" AND workspace_id = ").value(workspace.0)
            }
            ListScope::All => select,
        }
    }

    /// Appends an `AND` condition for each of the request's filters.
    fn append_filters(&self, mut select: Query, db: &Connection) -> Query {
        let request = self.request;
        if let Some(ids) = &request.ids {
            select = select.sql(" AND +l.id IN ").list(ids.iter().map(|id| id.0));
        }
        if let Some(horizon) = request.horizon {
            select = select
                .sql(" AND +l.id <= ")
                .value(horizon.newest_link)
                .sql(" AND COALESCE(l.trashed_at, 0) <= ")
                .value(horizon.seen_at);
        }
        if let Some(user) = request.created_by {
            select = select.sql(" AND l.created_by = ").value(user.0);
        }
        if let Some(external_id) = request.external_id.as_deref() {
            select = select.sql(" AND l.external_id = ").value(external_id);
        }
        if let Some(url) = request.url.as_deref() {
            select = select.sql(" AND l.url = ").value(url);
        }
        if request.only_broken {
            select = select.sql(
                " AND (SELECT broken_because FROM link_checks WHERE link_id = l.id) IS NOT NULL",
            );
        }
        select = match request.status {
            Some(status) => self.append_status_filter(select, status),
            None => select.sql(&format!(" AND {}", exclude("l.trashed_at IS NOT NULL"))),
        };
        if let Some(is_archived) = request.is_archived {
            let unwanted = if is_archived {
                "NOT l.is_archived"
            } else {
                "l.is_archived"
            };
            select = select.sql(&format!(" AND {}", exclude(unwanted)));
        }
        if let Some(is_clicked) = request.is_clicked {
            select = select
                .sql(" AND (SELECT clicks > 0 FROM link_counts WHERE link_id = l.id) = ")
                .value(is_clicked);
        }
        if let Some(host) = request.host.as_deref() {
            select = select
                .sql(" AND l.domain_id = (SELECT id FROM domains WHERE COALESCE(host, '') = ")
                .value(host)
                .sql(")");
        }
        for tag in &request.tags {
            // This avoids EXISTS, which a planner may turn into a walk over all of the tag's links.
            select = select
                .sql(" AND (SELECT 1 FROM link_tags WHERE link_id = l.id AND tag_key = ")
                .value(tags::key(tag).as_str())
                .sql(") = 1");
        }
        for word in &request.words {
            select = self.append_word_filter(select, db, word);
        }
        select
    }

    /// Appends the condition that a link has `status`. It must agree with `Link::status`.
    fn append_status_filter(&self, select: Query, status: Status) -> Query {
        select
            .sql(" AND CASE")
            .sql(" WHEN l.trashed_at IS NOT NULL THEN 'trashed'")
            .sql(" WHEN l.disabled_reason IS NOT NULL OR l.is_blocked THEN 'disabled'")
            .sql(" WHEN l.is_expired_manually OR l.expires_at <= ")
            .value(self.now)
            .sql(" THEN 'expired'")
            .sql(" WHEN l.uses >= l.max_clicks THEN 'used_up'")
            .sql(" WHEN l.starts_at > ")
            .value(self.now)
            .sql(" THEN 'scheduled'")
            .sql(" ELSE 'active' END = ")
            .value(status.name())
    }

    /// Appends the condition that a link's search text contains `word`.
    ///
    /// The stored text has a placeholder for the public URL, which is replaced first, so that a
    /// search for a whole short URL finds its link.
    fn append_word_filter(&self, select: Query, db: &Connection, word: &str) -> Query {
        let find_substring = db.strpos_function();
        select
            .sql(&format!(" AND {find_substring}(replace(l.search_text, "))
            .value(search::PUBLIC_URL_MARK)
            .sql(", ")
            .value(self.folded_base_url.as_str())
            .sql("), ")
            .value(word)
            .sql(") > 0")
    }
}

/// Returns what to put before a column so that the planner starts from the candidates, if there are
/// any. A unary plus keeps it from using that column's index. Its own guesses can be so wrong that a
/// search takes minutes.
fn index_blocker(sources: &[CandidateSource]) -> &'static str {
    if sources.is_empty() { "" } else { "+" }
}

/// Returns [`SCAN_LIMIT`] as a subquery, whose value the planner cannot see.
///
/// Until Postgres has analysed newly made links, it may expect a workspace to have fewer than the
/// limit, and would then read and sort them all. With an unknown limit it walks the index.
fn hidden_scan_limit() -> String {
    format!("(SELECT {SCAN_LIMIT})")
}

/// Returns the opposite of `condition`, in a form that the planner expects nearly all links to meet.
///
/// Until Postgres has analysed newly made links, it expects few to pass a plain `IS NULL`, and would
/// then read and sort them all.
fn exclude(condition: &str) -> String {
    format!("CAST({condition} AS INTEGER) <> 1")
}
