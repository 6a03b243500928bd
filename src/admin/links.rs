//! Moderation of links: admins find, disable and re-enable links in any workspace.

use crate::accounts::users;
use crate::cache::Changes;
use crate::links::PageQuery;
use crate::model::abuse::Outcome;
use crate::model::accounts::{Admin, UserId, WorkspaceListing};
use crate::model::audit::Action;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::{Cursor, Link, LinkId, ListParameters};
use crate::model::paging::{IdWindow, Paged};
use crate::model::text::line;
use crate::model::webhook::Event;
use crate::store::links::list::ListScope;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message, webhooks};

const MAX_REASON_CHARACTERS: usize = 500;

/// A link, with the workspace that it is in and the user who created it.
pub struct LinkWithOwner {
    pub link: Link,
    pub workspace: Option<WorkspaceListing>,
    /// The creator's email address, or `None` if that user has been deleted.
    pub created_by: Option<String>,
}

// The query parameters of the admins' list of links. The doc comments are in the OpenAPI document.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// As in the list of one's own links.
    pub q: String,
    /// Only links with this status.
    pub status: String,
    /// Only links that the user with this id made.
    pub user: String,
    /// The `next` of the page before.
    pub cursor: String,
}

/// Returns a page of the links in all workspaces that match the search, newest first.
pub async fn page(duan: &Duan, _: Admin, search: &Search) -> Result<Paged<LinkWithOwner>> {
    let parameters = ListParameters {
        q: search.q.clone(),
        status: search.status.clone(),
        ..Default::default()
    };
    let mut request = parameters.parse()?;
    // An admin list's cursor is the highest id that the page may hold, whereas a link list's cursor
    // is the id just before the page. Converting between them adds 1 here and subtracts 1 below.
    let highest_id = IdWindow::from_cursor(&search.cursor)?.max_id;
    request.cursor = Some(Cursor::before_id(highest_id.saturating_add(1)));
    if !search.user.is_empty() {
        request.created_by = Some(search.user.parse()?);
    }
    let query = PageQuery::new(duan, ListScope::All, request);
    let page = query.run(duan).await?;
    let next = page.next.map(|last| (last.id.0 - 1).to_string());
    let items = with_owners(duan, page.links).await?;
    Ok(Paged { items, next })
}

/// Returns the links with these ids, whoever owns them. An unknown id is skipped.
pub async fn find_many(duan: &Duan, _: Admin, ids: &[LinkId]) -> Result<Vec<LinkWithOwner>> {
    let links = store::links::moderation::find(&mut duan.store.read().await?, ids).await?;
    with_owners(duan, links).await
}

/// Returns one link, whoever owns it.
pub async fn find(duan: &Duan, admin: Admin, id: LinkId) -> Result<LinkWithOwner> {
    find_many(duan, admin, &[id])
        .await?
        .pop()
        .ok_or_else(Error::not_found)
}

/// Disables a link and closes the abuse reports about it. Its owner sees the reason, and can do
/// nothing with the link but delete it.
pub async fn disable(duan: &Duan, admin: Admin, id: LinkId, reason: &str) -> Result<LinkWithOwner> {
    let reason = parse_reason(reason)?;
    let link = find(duan, admin, id).await?.link;
    let mut db = duan.store.write().await?;
    let short_url = duan.short_url(&link);
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::LinkDisabled,
        &short_url,
        &reason,
    )
    .await?;
    commit_disabled_reason(duan, db, &[id], Some(&reason)).await?;
    find(duan, admin, id).await
}

/// Lets a disabled link work again. It does nothing to a link that is not disabled.
pub async fn enable(duan: &Duan, admin: Admin, id: LinkId) -> Result<LinkWithOwner> {
    let link = find(duan, admin, id).await?.link;
    if link.disabled_reason.is_some() {
        let mut db = duan.store.write().await?;
        let short_url = duan.short_url(&link);
        audit::record(
            duan,
            &mut db,
            admin.user(),
            Action::LinkEnabled,
            &short_url,
            "",
        )
        .await?;
        commit_disabled_reason(duan, db, &[id], None).await?;
    }
    find(duan, admin, id).await
}

/// Disables every link that the user created, in any workspace, with one transaction for each
/// batch. Returns how many links it disabled.
pub async fn disable_created_by(
    duan: &Duan,
    admin: Admin,
    user: UserId,
    reason: &str,
) -> Result<usize> {
    let user = users::load(&mut duan.store.read().await?, user).await?;
    let reason = parse_reason(reason)?;
    let mut after = LinkId(0);
    let mut disabled_count = 0;
    loop {
        let mut reader = duan.store.read().await?;
        let ids = store::links::moderation::enabled_ids_created_by(
            &mut reader,
            user.id,
            after,
            MAX_BATCH,
        )
        .await?;
        drop(reader);
        let Some(&last) = ids.last() else {
            return Ok(disabled_count);
        };
        after = last;
        disabled_count += ids.len();

        let detail = format!("{} × {reason}", ids.len());
        let mut db = duan.store.write().await?;
        audit::record(
            duan,
            &mut db,
            admin.user(),
            Action::LinkDisabled,
            &user.email,
            &detail,
        )
        .await?;
        commit_disabled_reason(duan, db, &ids, Some(&reason)).await?;
    }
}

/// Disables the links for `reason`, or enables them if it is `None`. It then queues their webhook
/// events, commits the transaction, and invalidates the cached links.
async fn commit_disabled_reason(
    duan: &Duan,
    mut db: Connection,
    ids: &[LinkId],
    reason: Option<&str>,
) -> Result<()> {
    store::links::moderation::set_disabled(&mut db, ids, reason).await?;
    if reason.is_some() {
        store::site::abuse_reports::close_for_links(&mut db, ids, Outcome::Disabled).await?;
    }
    webhooks::queue_link_events(duan, &mut db, None, Event::Changed, ids).await?;
    let changes = Changes::for_links(&mut db, ids).await?;
    changes.commit(duan, db).await
}

/// Looks up the workspace and the creator of each link.
async fn with_owners(duan: &Duan, links: Vec<Link>) -> Result<Vec<LinkWithOwner>> {
    let workspace_ids: Vec<_> = links.iter().map(|link| link.workspace).collect();
    let creator_ids: Vec<_> = links.iter().map(|link| link.created_by).collect();
    let mut db = duan.store.read().await?;
    let workspaces = store::accounts::workspaces::find(&mut db, &workspace_ids).await?;
    let creators = store::accounts::users::find(&mut db, &creator_ids).await?;

    let attach_owners = |link: Link| {
        let workspace = workspaces
            .iter()
            .find(|workspace| workspace.id == link.workspace);
        let creator = creators.iter().find(|user| user.id == link.created_by);
        LinkWithOwner {
            link,
            workspace: workspace.cloned(),
            created_by: creator.map(|user| user.email.clone()),
        }
    };
    Ok(links.into_iter().map(attach_owners).collect())
}

fn parse_reason(input: &str) -> Result<String> {
    line::parse("reason", input, MAX_REASON_CHARACTERS)?
        .ok_or_else(|| Error::invalid("reason", message!("reason-missing")))
}
