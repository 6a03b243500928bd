//! Finding and listing links.
//!
//! Expensive lists go through the report queue, which limits how many heavy reads run at once.

use std::sync::Arc;

use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::clicks::Audience;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::{
    Cursor, Destination, Link, LinkId, ListParameters, ListRequest, Options, Page, RequestedSlug,
    Sort, Status, search,
};
use crate::model::site::{DomainId, Site};
use crate::model::text::fold::fold;
use crate::runtime::clock::Clock;
use crate::store::links::list::ListScope;
use crate::store::{self, Connection, Purpose, ReportConnection, ReportQuery};
use crate::{Duan, Error, Result, message};

/// An unfiltered page of up to this many links is cheap, and so skips the report queue.
const MAX_QUICK_PAGE_SIZE: usize = 100;
pub const MAX_SUGGESTED_TAGS: i64 = 500;
/// How large the links of one selection may be together, since all are held in memory.
const MAX_SELECTION_MEBIBYTES: i64 = 32;
pub(super) const MAX_SELECTION_BYTES: i64 = MAX_SELECTION_MEBIBYTES << 20;

/// Everything that decides which links are on a page. Equal queries that wait in the report queue
/// together share one result.
#[derive(PartialEq)]
pub(crate) struct PageQuery {
    scope: ListScope,
    request: ListRequest,
    /// What precedes every slug on the default domain.
    short_url_base: String,
    clock: Clock,
}

/// Returns a page of the workspace's links. A search, a filter or a long page waits in the report
/// queue, and may be refused there.
pub async fn list(duan: &Duan, actor: Actor, request: &ListRequest) -> Result<Page> {
    let query = PageQuery::new(duan, ListScope::Workspace(actor.workspace), request.clone());
    query.run(duan).await
}

/// Counts all of the workspace's links that pass the request's filters, in the report queue.
pub async fn count(duan: &Duan, actor: Actor, request: &ListRequest) -> Result<i64> {
    let request = ListRequest {
        cursor: None,
        sort: Sort::Created,
        ..request.clone()
    };
    let query = PageQuery::new(duan, ListScope::Workspace(actor.workspace), request);
    let count = move |mut db: ReportConnection| async move { query.count(&mut db).await };
    duan.store.report(Audience::Member, count).await
}

/// Counts the workspace's archived links, apart from those in the trash.
pub async fn count_archived(duan: &Duan, actor: Actor) -> Result<i64> {
    let request = ListRequest {
        is_archived: Some(true),
        ..ListParameters::default().parse()?
    };
    let query = PageQuery::new(duan, ListScope::Workspace(actor.workspace), request);
    query.count(&mut duan.store.read().await?).await
}

/// Returns the cursor of the page before the requested one, or `None` if that is the first page.
pub async fn previous_cursor(
    duan: &Duan,
    actor: Actor,
    request: &ListRequest,
) -> Result<Option<Cursor>> {
    let query = PageQuery::new(duan, ListScope::Workspace(actor.workspace), request.clone());
    let find = move |mut db: ReportConnection| async move {
        let now = query.clock.now();
        let base = &query.short_url_base;
        let found =
            store::links::list::previous_cursor(&mut db, query.scope, &query.request, base, now);
        Ok(found.await?)
    };
    duan.store.report(Audience::Member, find).await
}

/// Like [`list`], for a write operation that needs to find its links. It skips the report queue,
/// so that it does not wait for other people's reports.
pub(super) async fn list_for_change(
    duan: &Duan,
    actor: Actor,
    request: &ListRequest,
) -> Result<Page> {
    let query = PageQuery::new(duan, ListScope::Workspace(actor.workspace), request.clone());
    let mut db = duan.store.read_for(Purpose::Change).await?;
    query.read(&mut db).await
}

impl PageQuery {
    /// Prepares the query for a page of the links in `scope`.
    pub fn new(duan: &Duan, scope: ListScope, mut request: ListRequest) -> Self {
        normalize_for_store(&duan.site(), &mut request);
        Self {
            scope,
            request,
            short_url_base: duan.config.public_url.short_url(""),
            clock: duan.config.clock.clone(),
        }
    }

    /// Reads the page: at once if it is short and unfiltered, and else through the report queue.
    pub async fn run(self, duan: &Duan) -> Result<Page> {
        let is_costly = self.request.has_selective_filter() || !self.request.sort.is_indexed();
        if self.request.limit > MAX_QUICK_PAGE_SIZE {
            // Equal queries do not share a long page, or all who waited for it would copy and
            // serialise it at the same moment.
            let read = move |mut db: ReportConnection| async move { self.read(&mut db).await };
            duan.store.report(Audience::Member, read).await
        } else if is_costly {
            let shared_page = duan.store.shared_report(Audience::Member, self).await?;
            Ok(Arc::unwrap_or_clone(shared_page))
        } else {
            let mut db = duan.store.read().await?;
            self.read(&mut db).await
        }
    }

    async fn count(&self, db: &mut Connection) -> Result<i64> {
        let now = self.clock.now();
        let base = &self.short_url_base;
        Ok(store::links::list::count(db, self.scope, &self.request, base, now).await?)
    }

    async fn read(&self, db: &mut Connection) -> Result<Page> {
        let now = self.clock.now();
        let base = &self.short_url_base;
        Ok(store::links::list::page(db, self.scope, &self.request, base, now).await?)
    }
}

impl ReportQuery for PageQuery {
    type Output = Page;

    async fn compute(&self, db: &mut ReportConnection) -> Result<Page> {
        self.read(db).await
    }
}

/// Spells the request's hosts and short URLs as the store does.
pub(super) fn normalize_for_store(site: &Site, request: &mut ListRequest) {
    normalize_short_urls(site, &mut request.words);
    if let Some(host) = &mut request.host
        && let Some(domain) = site.find_domain_by_input(host)
    {
        *host = domain.host_unless_default().unwrap_or_default();
    }
}

/// Rewrites search words that are short URLs on an additional domain as `host/slug`, which is the
/// form in which a link's search text holds them.
fn normalize_short_urls(site: &Site, words: &mut [String]) {
    for domain in site.domains.iter().filter(|domain| !domain.is_default) {
        let prefixes = [domain.url.short_url(""), fold(&domain.url.display_prefix())];
        for word in words.iter_mut() {
            if let Some(slug) = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)) {
                *word = format!("{}/{slug}", domain.host);
            }
        }
    }
}

/// Finds the workspace's newest active link on the domain that has no options, and so sends every
/// visitor straight to this destination.
pub async fn find_by_destination(
    duan: &Duan,
    actor: Actor,
    domain: DomainId,
    destination: &Destination,
) -> Result<Option<Link>> {
    let mut request = ListRequest {
        words: search::parse_words(destination.as_str()).unwrap_or_default(),
        url: Some(destination.as_str().to_owned()),
        status: Some(Status::Active),
        ..ListParameters::default().parse()?
    };
    let is_match =
        |link: &Link| link.domain == domain && link.content.options == Options::default();
    loop {
        let page = list_for_change(duan, actor, &request).await?;
        if let Some(link) = page.links.into_iter().find(is_match) {
            return Ok(Some(link));
        }
        let Some(next_cursor) = page.next else {
            return Ok(None);
        };
        request.cursor = Some(next_cursor);
    }
}

/// Returns one of the workspace's links, or a "not found" error.
pub async fn find(duan: &Duan, actor: Actor, id: LinkId) -> Result<Link> {
    let mut links = find_many(duan, actor, &[id]).await?;
    links.pop().ok_or_else(Error::not_found)
}

/// Returns those of the links that are in the actor's workspace.
pub async fn find_many(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    let mut db = duan.store.read().await?;
    check_selection_size(&mut db, actor, ids).await?;
    Ok(store::links::find(&mut db, actor.workspace, ids).await?)
}

/// Refuses more links, or larger ones, than may be in memory together.
pub(super) async fn check_selection_size(
    db: &mut Connection,
    actor: Actor,
    ids: &[LinkId],
) -> Result<()> {
    if ids.len() > MAX_BATCH {
        let reason = message!("too-many-links", limit = MAX_BATCH);
        return Err(Error::invalid("links", reason));
    }
    if ids.len() > 1 {
        let total_bytes = store::links::sizes::total_bytes(db, actor.workspace, ids).await?;
        if total_bytes > MAX_SELECTION_BYTES {
            let reason = message!("selection-too-large", limit = MAX_SELECTION_MEBIBYTES);
            return Err(Error::invalid("links", reason));
        }
    }
    Ok(())
}

/// Returns the workspace's first tags in alphabetical order, to offer as suggestions.
pub async fn tag_names(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    let mut db = duan.store.read().await?;
    Ok(store::links::list::tag_names(&mut db, actor.workspace, MAX_SUGGESTED_TAGS).await?)
}

/// The link that a route reaches, and the workspace that owns it.
pub struct ReachedLink {
    pub id: LinkId,
    pub workspace: WorkspaceId,
}

/// Finds the link whose slug a visitor would reach by the path `route`, whoever owns it.
pub async fn find_by_route(
    duan: &Duan,
    domain: DomainId,
    route: &str,
) -> Result<Option<ReachedLink>> {
    let Some(requested) = RequestedSlug::new(domain, route) else {
        return Ok(None);
    };
    let mut db = duan.store.read().await?;
    let entries = store::links::slugs::find_by_key(&mut db, domain, requested.key()).await?;
    let Some(entry) = requested.choose(&entries) else {
        return Ok(None);
    };
    let target = entry.target.as_ref();
    Ok(target.map(|target| ReachedLink {
        id: target.link,
        workspace: entry.workspace,
    }))
}
