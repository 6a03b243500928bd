//! Looks up what an append has to know about its links. It is the only part of an append whose cost
//! depends on the number of links, so it reads a single row for thousands of them.

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

const LINKS_PER_QUERY: usize = 16_384;

/// Where some links are. It stays true for as long as the transaction may append.
#[derive(Default)]
pub struct Placement {
    /// The workspace of each of the links that exists.
    pub workspaces: HashMap<LinkId, WorkspaceId>,
    /// Those of the links whose uses are tracked, because they have a click cap or had one.
    pub capped_links: Vec<LinkId>,
    /// For those of the links whose statistics were erased, the Unix time at which that happened.
    pub erased_at: HashMap<LinkId, i64>,
}

/// Looks up links, which should be sorted.
pub async fn find(db: &mut Connection, links: &[LinkId]) -> Result<Placement> {
    let wanted = db.integer_table("$1", "wanted");
    // These are the quickest forms. Postgres goes through an array in one scan of its index.
    let rows = if db.is_postgres() {
        format!("link_counts WHERE link_id = ANY(ARRAY(SELECT value FROM {wanted}))")
    } else {
        format!("{wanted} CROSS JOIN link_counts WHERE link_id = wanted.value")
    };
    let select = format!(
        "SELECT string_agg(CAST(link_id AS TEXT), ',') AS links,
                string_agg(CAST(workspace_id AS TEXT), ',') AS workspaces,
                string_agg(CAST(link_id AS TEXT), ',') FILTER (WHERE has_had_cap) AS capped_links,
                string_agg(link_id || ',' || erased_at, ',')
                    FILTER (WHERE erased_at IS NOT NULL) AS erasures
         FROM {rows}"
    );
    let mut placement = Placement::default();
    placement.workspaces.reserve(links.len());
    for chunk in links.chunks(LINKS_PER_QUERY) {
        let found = query(select.as_str())
            .bind(Value::integers(chunk.iter().map(|link| link.0)))
            .one(db, |row| {
                Ok(Columns {
                    links: row.integers("links")?,
                    workspaces: row.integers("workspaces")?,
                    capped_links: row.integers("capped_links")?,
                    erasures: row.integers("erasures")?,
                })
            })
            .await?;
        for (link, workspace) in found.links.into_iter().zip(found.workspaces) {
            let workspace = WorkspaceId(workspace);
            placement.workspaces.insert(LinkId(link), workspace);
        }
        let capped_links = found.capped_links.into_iter().map(LinkId);
        placement.capped_links.extend(capped_links);
        for [link, second] in found.erasures.as_chunks().0 {
            placement.erased_at.insert(LinkId(*link), *second);
        }
    }
    Ok(placement)
}

struct Columns {
    links: Vec<i64>,
    /// The workspace of each of `links`.
    workspaces: Vec<i64>,
    capped_links: Vec<i64>,
    /// Each erased link, followed by the time of its erasure.
    erasures: Vec<i64>,
}
