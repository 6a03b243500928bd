//! The endpoints behind a statistics page that return no HTML: CSV downloads, and the stream of
//! server-sent events that tells the page about new clicks.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::RawPathParams;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use duan_core::Duan;
use duan_core::accounts::members;
use duan_core::model::accounts::Actor;
use duan_core::model::clicks::{Scope, Subject, Totals};
use duan_core::stats::{self, csv};
use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::{OwnSubject, StatsQuery};
use crate::web::PageResult;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A stream ends after this time. The browser then reconnects, which checks its session again.
const STREAM_LIFETIME: Duration = Duration::from_secs(60);

/// Sends the CSV file that the path's last parameter names, such as `countries.csv`.
pub async fn download(
    OwnSubject { viewer, subject }: OwnSubject,
    path_parameters: RawPathParams,
    query: StatsQuery,
) -> PageResult {
    let file_name = match path_parameters.iter().last() {
        Some((_key, value)) => value,
        None => "",
    };
    let request = query
        .parameters
        .parse(viewer.time_zone(), viewer.duan.now())?;
    // Spreadsheet programs need a byte order mark to recognise UTF-8.
    let for_spreadsheets = true;
    Ok(csv::download(&viewer.duan, &subject, request, file_name, for_spreadsheets).await?)
}

/// Returns the JSON that an event carries. A page is rendered with the same text, so that the
/// browser can tell whether an event brings anything new.
pub fn totals_json(totals: Totals) -> String {
    let clicks = totals.counts.clicks;
    let bots = totals.counts.bots;
    let conversions = match totals.conversions_received {
        0 => String::new(),
        count => format!(r#","conversions":{count}"#),
    };
    format!(r#"{{"clicks":{clicks},"bots":{bots}{conversions}}}"#)
}

/// Streams server-sent events with the subject's all-time totals: one at once, and another whenever
/// they change. They are read from the database, so they include clicks that other nodes counted.
pub async fn stream_totals(OwnSubject { viewer, subject }: OwnSubject) -> PageResult {
    let watcher = TotalsWatcher::new(viewer.duan.clone(), viewer.actor, subject);
    let events = stream::unfold(watcher, |mut watcher| async move {
        let event = watcher.next_event().await?;
        Some((Ok::<_, Infallible>(event), watcher))
    });
    let shutdown = viewer.duan.stopping.clone().cancelled_owned();
    let events = events.take_until(timeout(STREAM_LIFETIME, shutdown));
    // Without this header, nginx would buffer the events.
    let headers = [("x-accel-buffering", "no")];
    Ok((headers, Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

/// Polls the database for changes in a subject's totals, on behalf of one event stream.
struct TotalsWatcher {
    duan: Arc<Duan>,
    actor: Actor,
    /// Events carry this subject's totals.
    subject: Subject,
    /// A change in this subject's totals triggers an event.
    polled_subject: Subject,
    /// These were the totals of `polled_subject` at the last event.
    last_totals: Option<Totals>,
}

impl TotalsWatcher {
    fn new(duan: Arc<Duan>, actor: Actor, subject: Subject) -> Self {
        // A tag's totals are a costly sum over its links, so they are computed only when the totals
        // of the whole workspace have changed.
        let polled_subject = match subject.scope() {
            Scope::Tag(_) => Subject::of_workspace(actor, ""),
            _ => subject.clone(),
        };
        Self {
            duan,
            actor,
            subject,
            polled_subject,
            last_totals: None,
        }
    }

    /// Waits for the next event. Returns `None`, which ends the stream, if a query fails or the
    /// user has lost access to the workspace.
    async fn next_event(&mut self) -> Option<Event> {
        self.wait_for_change().await?;
        let has_access = members::is_still_active(&self.duan, self.actor).await;
        if !has_access.ok()? {
            return None;
        }
        let totals = stats::totals(&self.duan, &self.subject).await.ok()?;
        Some(Event::default().data(totals_json(totals)))
    }

    /// Polls until the totals differ from those at the last event, or returns `None` if a query
    /// fails. The first call does not wait.
    async fn wait_for_change(&mut self) -> Option<()> {
        loop {
            if self.last_totals.is_some() {
                sleep(POLL_INTERVAL).await;
            }
            let totals = stats::totals(&self.duan, &self.polled_subject).await.ok()?;
            if self.last_totals != Some(totals) {
                self.last_totals = Some(totals);
                return Some(());
            }
        }
    }
}
