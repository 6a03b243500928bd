//! Finding and stopping links, whoever owns them.

use crate::accounts::users;
use crate::cache::Changes;
use crate::links::PageQuery;
use crate::model::abuse::Outcome;
use crate::model::accounts::{Admin, Listing, UserId};
use crate::model::audit::Action;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::{Cursor, Link, LinkId, ListParameters, ListRequest};
use crate::model::paging::{Paged, Window};
use crate::model::text::line;
use crate::model::webhook::Event;
use crate::store::links::list::Among;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message, webhooks};

const MAX_REASON_CHARACTERS: usize = 500;

/// A link, and whose it is.
pub struct Owned {
    pub link: Link,
    pub workspace: Option<Listing>,
    /// An email address. `None` once that user is deleted.
    pub made_by: Option<String>,
}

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

pub async fn page(duan: &Duan, _: Admin, search: &Search) -> Result<Paged<Owned>> {
    let request = ListParameters {
        q: search.q.clone(),
        status: search.status.clone(),
        ..Default::default()
    }
    .parse()?;
    let cursor = Some(Cursor::before_id(
        Window::at(&search.cursor)?.latest.saturating_add(1),
    ));
    let made_by = Some(&search.user)
        .filter(|id| !id.is_empty())
        .map(|id| id.parse())
        .transpose()?;
    let query = PageQuery::new(
        duan,
        Among::All { made_by },
        ListRequest { cursor, ..request },
    );
    let page = query.run(duan).await?;
    // The cursor of a window is the highest id that its page may hold.
    let next = page.next.map(|last| (last.id.0 - 1).to_string());
    Ok(Paged {
        items: with_owners(duan, page.links).await?,
        next,
    })
}

pub async fn find_many(duan: &Duan, _: Admin, ids: &[LinkId]) -> Result<Vec<Owned>> {
    let found = store::links::moderation::find(&mut duan.store.read().await?, ids).await?;
    with_owners(duan, found).await
}

pub async fn find(duan: &Duan, admin: Admin, id: LinkId) -> Result<Owned> {
    find_many(duan, admin, &[id])
        .await?
        .pop()
        .ok_or_else(Error::not_found)
}

async fn with_owners(duan: &Duan, links: Vec<Link>) -> Result<Vec<Owned>> {
    let db = &mut duan.store.read().await?;
    let workspaces = store::accounts::workspaces::find(
        db,
        &Vec::from_iter(links.iter().map(|link| link.workspace)),
    )
    .await?;
    let makers = store::accounts::users::find(
        db,
        &Vec::from_iter(links.iter().map(|link| link.created_by)),
    )
    .await?;
    let owned = links.into_iter().map(|link| Owned {
        workspace: workspaces
            .iter()
            .find(|workspace| workspace.id == link.workspace)
            .cloned(),
        made_by: makers
            .iter()
            .find(|user| user.id == link.created_by)
            .map(|user| user.email.clone()),
        link,
    });
    Ok(owned.collect())
}

fn parse_reason(typed: &str) -> Result<String> {
    line::parse("reason", typed, MAX_REASON_CHARACTERS)?
        .ok_or_else(|| Error::invalid("reason", message!("reason-missing")))
}

/// Its owner sees the reason, and can do nothing with the link but delete it. Reports about it are closed.
pub async fn disable(duan: &Duan, admin: Admin, id: LinkId, reason: &str) -> Result<Owned> {
    set_disabled(duan, admin, id, Some(&parse_reason(reason)?)).await
}

pub async fn enable(duan: &Duan, admin: Admin, id: LinkId) -> Result<Owned> {
    set_disabled(duan, admin, id, None).await
}

async fn set_disabled(
    duan: &Duan,
    admin: Admin,
    id: LinkId,
    reason: Option<&str>,
) -> Result<Owned> {
    let link = find(duan, admin, id).await?.link;
    if reason.is_some() || link.disabled_reason.is_some() {
        let action = if reason.is_some() {
            Action::LinkDisabled
        } else {
            Action::LinkEnabled
        };
        let mut db = duan.store.write().await?;
        audit::record(
            duan,
            &mut db,
            admin.user(),
            action,
            &duan.short_url(&link),
            reason.unwrap_or_default(),
        )
        .await?;
        commit_disabled(duan, db, &[id], reason).await?;
    }
    find(duan, admin, id).await
}

async fn commit_disabled(
    duan: &Duan,
    mut db: Connection,
    ids: &[LinkId],
    reason: Option<&str>,
) -> Result<()> {
    store::links::moderation::set_disabled(&mut db, ids, reason).await?;
    if reason.is_some() {
        store::site::abuse_reports::close_about(&mut db, ids, Outcome::Disabled).await?;
    }
    webhooks::announce(duan, &mut db, None, Event::Changed, ids).await?;
    Changes::to_links(&mut db, ids)
        .await?
        .commit(duan, db)
        .await
}

/// In every workspace. Returns how many there were.
pub async fn disable_made_by(
    duan: &Duan,
    admin: Admin,
    user: UserId,
    reason: &str,
) -> Result<usize> {
    let user = users::stored(&mut duan.store.read().await?, user).await?;
    let (reason, mut after, mut count) = (parse_reason(reason)?, LinkId(0), 0);
    loop {
        let ids = store::links::moderation::made_by(
            &mut duan.store.read().await?,
            user.id,
            after,
            MAX_BATCH,
        )
        .await?;
        let Some(last) = ids.last() else {
            return Ok(count);
        };
        (after, count) = (*last, count + ids.len());
        let mut db = duan.store.write().await?;
        audit::record(
            duan,
            &mut db,
            admin.user(),
            Action::LinkDisabled,
            &user.email,
            &format!("{} × {reason}", ids.len()),
        )
        .await?;
        commit_disabled(duan, db, &ids, Some(&reason)).await?;
    }
}
