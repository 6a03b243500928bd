//! Listing links by their position, for clients that count pages and have no cursors.

use super::list::{MAX_SELECTION_BYTES, normalize_for_store};
use crate::model::accounts::Actor;
use crate::model::clicks::Audience;
use crate::model::links::Link;
use crate::model::links::creation::MAX_BATCH;
use crate::model::links::numbered::NumberedRequest;
use crate::model::paging::Excerpt;
use crate::store::ReportConnection;
use crate::store::links::list::{self, ListScope};
use crate::store::links::sizes;
use crate::{Duan, Error, Result, message};

/// Returns the links at the request's positions. The work waits in the report queue.
pub async fn list(
    duan: &Duan,
    actor: Actor,
    mut request: NumberedRequest,
) -> Result<Excerpt<Link>> {
    normalize_for_store(&duan.site(), &mut request.filters);
    let base = duan.config.public_url.short_url("");
    let now = duan.now();
    let workspace = actor.workspace;
    let read = move |mut db: ReportConnection| async move {
        let ids = list::numbered::ids(&mut db, workspace, &request, &base, now).await?;
        let mut items = Vec::new();
        let mut bytes = 0;
        for batch in ids.items.chunks(MAX_BATCH) {
            bytes += sizes::total_bytes(&mut db, workspace, batch).await?;
            if bytes > MAX_SELECTION_BYTES {
                return Err(Error::invalid("limit", message!("page-too-large")));
            }
            items.extend(
                list::load_in_order(&mut db, ListScope::Workspace(workspace), batch).await?,
            );
        }
        Ok(Excerpt {
            items,
            total: ids.total,
        })
    };
    duan.store.report(Audience::Member, read).await
}
