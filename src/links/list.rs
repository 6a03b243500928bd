//! Finding and listing links.

use std::sync::Arc;

use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::clicks::Audience;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::{
    Destination, Link, LinkId, ListParameters, ListRequest, Options, Page, RequestedSlug, Status,
    search,
};
use crate::model::site::DomainId;
use crate::runtime::clock::Clock;
use crate::store::links::list::Among;
use crate::store::{self, Connection, Purpose, Question, ReportConnection};
use crate::{Duan, Error, Result, message};

/// A page of up to so many links without a filter costs little, and so does not wait with reports.
const QUICK_LIMIT: usize = 100;
const TAGS_OFFERED: i64 = 500;

/// A search, a filter or a long page waits in the report queue, and may be refused there.
pub async fn list(duan: &Duan, actor: Actor, request: &ListRequest) -> Result<Page> {
    PageQuery::new(duan, Among::Workspace(actor.workspace), request.clone())
        .run(duan)
        .await
}

/// As [`list`], for a change that needs to find its links. It does not wait for other people's reports.
pub(super) async fn list_for_change(
    duan: &Duan,
    actor: Actor,
    request: &ListRequest,
) -> Result<Page> {
    let query = PageQuery::new(duan, Among::Workspace(actor.workspace), request.clone());
    query
        .read(&mut duan.store.read_for(Purpose::Change).await?)
        .await
}

/// All that decides which links are on a page.
#[derive(PartialEq)]
pub(crate) struct PageQuery {
    among: Among,
    request: ListRequest,
    short_url_base: String,
    clock: Clock,
}

impl PageQuery {
    pub fn new(duan: &Duan, among: Among, mut request: ListRequest) -> Self {
        // A link's text holds another domain by its host alone.
        for domain in duan
            .site()
            .domains
            .iter()
            .filter(|domain| !domain.is_default)
        {
            let bases = [
                domain.url.short_url(""),
                crate::model::text::fold::fold(&domain.url.label()),
            ];
            for word in &mut request.words {
                if let Some(slug) = bases.iter().find_map(|base| word.strip_prefix(base)) {
                    *word = format!("{}/{slug}", domain.host);
                }
            }
        }
        let short_url_base = duan.config.public_url.short_url("");
        Self {
            among,
            request,
            short_url_base,
            clock: duan.config.clock.clone(),
        }
    }

    /// A short page without a filter is read at once. Any other waits in the report queue.
    pub async fn run(self, duan: &Duan) -> Result<Page> {
        let has_filter =
            self.request.has_filter() || matches!(self.among, Among::All { made_by: Some(_) });
        if self.request.limit > QUICK_LIMIT {
            // Not shared, or all who waited would copy and serialise a large page at the same moment.
            let read = move |mut db: ReportConnection| async move { self.read(&mut db).await };
            duan.store.report(Audience::Member, read).await
        } else if has_filter {
            duan.store
                .ask(Audience::Member, self)
                .await
                .map(Arc::unwrap_or_clone)
        } else {
            self.read(&mut duan.store.read().await?).await
        }
    }

    async fn read(&self, db: &mut Connection) -> Result<Page> {
        let now = self.clock.now();
        Ok(
            store::links::list::page(db, self.among, &self.request, &self.short_url_base, now)
                .await?,
        )
    }
}

impl Question for PageQuery {
    type Answer = Page;

    async fn answer(&self, db: &mut ReportConnection) -> Result<Page> {
        self.read(db).await
    }
}

/// The actor's newest link on the domain that works and sends everyone straight to this destination.
pub async fn leading_to(
    duan: &Duan,
    actor: Actor,
    domain: DomainId,
    destination: &Destination,
) -> Result<Option<Link>> {
    let words = search::words(destination.as_str()).unwrap_or_default();
    let mut request = ListRequest {
        words,
        url: Some(destination.as_str().to_owned()),
        status: Some(Status::Active),
        ..ListParameters::default().parse()?
    };
    let is_plain =
        |link: &Link| link.domain == domain && link.content.options == Options::default();
    loop {
        let page = list_for_change(duan, actor, &request).await?;
        let found = page.links.into_iter().find(is_plain);
        if found.is_some() || page.next.is_none() {
            return Ok(found);
        }
        request.cursor = page.next;
    }
}

pub async fn find(duan: &Duan, actor: Actor, id: LinkId) -> Result<Link> {
    find_many(duan, actor, &[id])
        .await?
        .pop()
        .ok_or_else(Error::not_found)
}

/// Those of the links that are the actor's.
pub async fn find_many(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    let mut db = duan.store.read().await?;
    check_selection(&mut db, actor, ids).await?;
    Ok(store::links::find(&mut db, actor.workspace, ids).await?)
}

/// Refuses more links, or larger ones, than may be in memory together.
pub(super) async fn check_selection(
    db: &mut Connection,
    actor: Actor,
    ids: &[LinkId],
) -> Result<()> {
    const MAX_MEBIBYTES: i64 = 32;
    if ids.len() > MAX_BATCH {
        return Err(Error::invalid(
            "links",
            message!("too-many-links", limit = MAX_BATCH),
        ));
    }
    if ids.len() > 1
        && store::links::sizes::total(db, actor.workspace, ids).await? > MAX_MEBIBYTES << 20
    {
        return Err(Error::invalid(
            "links",
            message!("selection-too-large", limit = MAX_MEBIBYTES),
        ));
    }
    Ok(())
}

pub async fn tag_names(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    Ok(
        store::links::list::tag_names(&mut duan.store.read().await?, actor.workspace, TAGS_OFFERED)
            .await?,
    )
}

/// The link that a visitor would reach by `route`, whoever owns it.
pub async fn locate(
    duan: &Duan,
    domain: DomainId,
    route: &str,
) -> Result<Option<(WorkspaceId, LinkId)>> {
    let Some(requested) = RequestedSlug::new(domain, route) else {
        return Ok(None);
    };
    let entries =
        store::links::slugs::with_key(&mut duan.store.read().await?, domain, requested.key())
            .await?;
    Ok(requested
        .choose(&entries)
        .and_then(|entry| Some((entry.workspace, entry.target.as_ref()?.link))))
}
