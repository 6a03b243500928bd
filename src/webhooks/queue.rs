//! Putting events into the queue of deliveries.

use serde_json::{Value, json};

use super::{Event, Webhook};
use crate::accounts::WorkspaceId;
use crate::links::{LinkId, LinkJson, MAX_BATCH};
use crate::store::{self, Connection};
use crate::{Duan, Result, secret};

/// Those of a workspace, or with `None` of any, that take the event.
pub(crate) async fn wanting(
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    event: Event,
) -> Result<Vec<Webhook>> {
    Ok(store::webhooks::of(db, workspace)
        .await?
        .into_iter()
        .filter(|hook| hook.events.contains(&event))
        .collect())
}

/// In the transaction of the change, so that neither stands without the other. `workspace` is theirs, where that is known.
pub(crate) async fn announce(
    duan: &Duan,
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    event: Event,
    links: &[LinkId],
) -> Result<()> {
    for hook in wanting(db, workspace, event).await? {
        announce_to(duan, db, &hook, event, links).await?;
    }
    Ok(())
}

pub(super) async fn announce_to(
    duan: &Duan,
    db: &mut Connection,
    hook: &Webhook,
    event: Event,
    links: &[LinkId],
) -> Result<()> {
    for ids in links.chunks(MAX_BATCH) {
        let links = store::links::find(db, hook.workspace, ids).await?;
        enqueue(
            duan,
            db,
            hook,
            event,
            Vec::from_iter(links.into_iter().map(|link| json!(LinkJson::new(duan, link)))),
        )
        .await?;
    }
    Ok(())
}

/// Its id and its body.
pub(super) fn compose(duan: &Duan, event: Event, data: Value) -> Result<(String, String)> {
    Ok((
        format!("msg_{}", secret::random_token()?),
        json!({"type": event, "timestamp": duan.now(), "data": data}).to_string(),
    ))
}

pub(crate) async fn enqueue(
    duan: &Duan,
    db: &mut Connection,
    hook: &Webhook,
    event: Event,
    data: impl IntoIterator<Item = Value>,
) -> Result<()> {
    let messages: Vec<_> = data.into_iter().map(|data| compose(duan, event, data)).collect::<Result<_>>()?;
    Ok(store::deliveries::insert(db, hook.id, event, Some(duan.now()), duan.now(), &messages).await?)
}
