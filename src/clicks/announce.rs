//! Telling webhooks of the clicks that were just counted.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Dimension;
use super::arrivals::{Arrival, Arrivals, Names};
use crate::store::{self, Connection};
use crate::webhooks::{self, Event};
use crate::{Duan, Result, clock};

const CLICKS_PER_MESSAGE: usize = 500;
/// Past so many messages that wait, a receiver gets no more clicks: they could fill the database.
const MAX_WAITING: i64 = 2000;

pub(super) async fn clicks(
    duan: &Duan,
    db: &mut Connection,
    Arrivals { names, clicks }: &Arrivals,
) -> Result<()> {
    for hook in webhooks::wanting(db, None, Event::Clicks).await? {
        let own =
            Vec::from_iter(clicks.iter().filter(|click| click.workspace == hook.workspace && !click.is_bot));
        if own.is_empty() {
            continue;
        }
        if store::deliveries::has_more_waiting(db, hook.id, MAX_WAITING).await? {
            tracing::warn!(
                webhook = hook.id.0,
                clicks = own.len(),
                "a webhook is too far behind to be told of clicks"
            );
            continue;
        }
        let links = Vec::from_iter(BTreeSet::from_iter(own.iter().map(|click| click.link)));
        let slugs = store::links::slugs_of(db, &links).await?;
        for batch in own.chunks(CLICKS_PER_MESSAGE) {
            let clicks =
                Vec::from_iter(batch.iter().map(|click| describe(click, slugs.get(&click.link), names)));
            webhooks::enqueue(duan, db, &hook, Event::Clicks, [json!({"clicks": clicks})]).await?;
        }
    }
    Ok(())
}

fn describe(click: &Arrival, slug: Option<&String>, names: &Names) -> Value {
    let mut described = json!({"link": click.link, "slug": slug, "time": clock::from_second(click.second), "qr_scan": click.is_scan});
    for (dimension, name) in
        Dimension::ALL.into_iter().zip(click.values).filter(|(_, name)| *name != Names::NONE)
    {
        described[dimension.name()] = dimension.split(names.text(name)).0.into();
    }
    described
}
