//! Putting events into the queue of deliveries.

use serde_json::{Value, json};

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::secret;
use crate::model::webhook::Event;
use crate::store::webhooks::deliveries::{AT_ONCE, NewMessage};
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Queues a message for each link, in the transaction of the change, so that neither stands without
/// the other. `workspace` is that of the links, where it is known.
pub(crate) async fn announce(
    duan: &Duan,
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    event: Event,
    links: &[LinkId],
) -> Result<()> {
    for ids in links.chunks(MAX_BATCH) {
        let mut hooks = match workspace {
            Some(workspace) => store::webhooks::of(db, workspace).await?,
            None => store::webhooks::of_links(db, ids).await?,
        };
        hooks.retain(|hook| hook.events.contains(&event));
        for hook in hooks {
            let mut messages = Vec::new();
            for link in store::links::find(db, hook.workspace, ids).await? {
                messages.push(compose(duan, event, json!(duan.link_json(link)))?);
            }
            store::webhooks::deliveries::insert(db, hook.id, &messages).await?;
        }
    }
    Ok(())
}

/// Makes a message that is due at once. Every attempt sends this very id and body.
pub(super) fn compose(duan: &Duan, event: Event, data: Value) -> Result<NewMessage> {
    let now = duan.now();
    Ok(NewMessage {
        id: format!("msg_{}", secret::random_token()?),
        event,
        made_at: now,
        body: json!({"type": event, "timestamp": now, "data": data}).to_string(),
        clicks: None,
        due_at: Some(AT_ONCE),
        result: None,
    })
}
