//! Builds webhook messages, and queues the events about links and conversions for delivery.

use serde_json::{Value, json};

use crate::model::accounts::WorkspaceId;
use crate::model::conversions::{Conversion, ConversionJson};
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::secret;
use crate::model::webhook::Event;
use crate::store::webhooks::deliveries::{DUE_IMMEDIATELY, NewMessage};
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Queues a message about each link for every webhook that subscribes to `event`.
///
/// `db` is the transaction that changes the links, so that the change and its messages are
/// committed together or not at all. `workspace` is the links' workspace, or `None` to look it up.
pub(crate) async fn queue_link_events(
    duan: &Duan,
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    event: Event,
    links: &[LinkId],
) -> Result<()> {
    for ids in links.chunks(MAX_BATCH) {
        let mut webhooks = match workspace {
            Some(workspace) => store::webhooks::list(db, workspace).await?,
            None => store::webhooks::list_for_links(db, ids).await?,
        };
        webhooks.retain(|webhook| webhook.events.contains(&event));
        for webhook in webhooks {
            let mut messages = Vec::new();
            for link in store::links::find(db, webhook.workspace, ids).await? {
                let data = json!(duan.link_json(link));
                messages.push(build_message(duan, event, data)?);
            }
            store::webhooks::deliveries::insert(db, webhook.id, &messages).await?;
        }
    }
    Ok(())
}

/// Queues a message about a conversion, in the transaction that stores it.
pub(crate) async fn queue_conversion(
    duan: &Duan,
    db: &mut Connection,
    workspace: WorkspaceId,
    conversion: &Conversion,
) -> Result<()> {
    for webhook in store::webhooks::list(db, workspace).await? {
        if webhook.events.contains(&Event::Conversion) {
            let data = json!(ConversionJson::from(conversion));
            let message = build_message(duan, Event::Conversion, data)?;
            store::webhooks::deliveries::insert(db, webhook.id, &[message]).await?;
        }
    }
    Ok(())
}

/// Builds a message that is due immediately. Every attempt sends the same id and body.
pub(super) fn build_message(duan: &Duan, event: Event, data: Value) -> Result<NewMessage> {
    let now = duan.now();
    Ok(NewMessage {
        id: format!("msg_{}", secret::random_token()?),
        event,
        made_at: now,
        body: json!({"type": event, "timestamp": now, "data": data}).to_string(),
        clicks: None,
        due_at: Some(DUE_IMMEDIATELY),
        result: None,
    })
}
