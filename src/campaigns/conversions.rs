//! Recording the events that a site reports against a click id, from its server or from a browser.

use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};

use crate::clicks::JournalRecord;
use crate::clicks::enrich::source_name;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::clicks::DIMENSIONS;
use crate::model::clicks::click::{DIRECT, UNKNOWN};
use crate::model::conversions::click_id::ClickFacts;
use crate::model::conversions::split_test::TestKey;
use crate::model::conversions::{Conversion, ConversionId, Money, WINDOW_DAYS};
use crate::model::error::RefusalKind;
use crate::model::links::link::parse_external_id;
use crate::model::links::{LinkContent, LinkId};
use crate::model::paging::IdWindow;
use crate::model::text::line;
use crate::model::{secret, time};
use crate::store::clicks::locks;
use crate::store::clicks::placement::Placement;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message, webhooks};

const MAX_EVENT_CHARACTERS: usize = 64;
/// Anyone who has clicked can report events from a browser, so a click gets only this many.
const MAX_BROWSER_EVENTS_OF_A_CLICK: usize = 10;
/// The clock of a site's server may be this far from ours.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_LATEST: i64 = 10;

/// An event as a site has reported it.
#[derive(Clone, Default)]
pub struct NewConversion {
    pub click_id: String,
    pub event: String,
    pub amount: Option<i64>,
    pub currency: Option<String>,
    pub external_id: Option<String>,
    /// `None` means now.
    pub time: Option<Timestamp>,
}

/// The outcome of [`record`].
pub struct Recorded {
    pub conversion: Conversion,
    /// Whether the external id had been reported before. `conversion` is then the earlier one.
    pub is_repeat: bool,
}

/// Records an event that a site's server reports, once for each external id.
pub async fn record(duan: &Duan, actor: Actor, request: NewConversion) -> Result<Recorded> {
    actor.check_editor()?;
    let mut pending = Pending::begin(duan, &request, Some(actor.workspace)).await?;
    if let Some(external_id) = &pending.conversion.external_id
        && let Some(conversion) =
            store::conversions::find_by_external_id(&mut pending.db, actor.workspace, external_id)
                .await?
    {
        return Ok(Recorded {
            conversion,
            is_repeat: true,
        });
    }
    let conversion = pending.commit(duan).await?;
    Ok(Recorded {
        conversion,
        is_repeat: false,
    })
}

/// Records an event that a browser reports, once for each click and event. Returns whether it is new.
pub async fn record_from_browser(
    duan: &Duan,
    client: IpAddr,
    click_id: String,
    event: String,
) -> Result<bool> {
    duan.limits
        .throttles
        .browser_events
        .take(client, duan.now())
        .await?;
    let request = NewConversion {
        click_id,
        event,
        ..NewConversion::default()
    };
    let mut pending = Pending::begin(duan, &request, None).await?;
    let limit = MAX_BROWSER_EVENTS_OF_A_CLICK;
    let events =
        store::conversions::events_of_click(&mut pending.db, pending.conversion.click, limit)
            .await?;
    if events.contains(&pending.conversion.event) {
        return Ok(false);
    }
    if events.len() >= limit {
        return Err(Error::invalid(
            "event",
            message!("too-many-events", limit = limit),
        ));
    }
    pending.commit(duan).await?;
    Ok(true)
}

/// Returns the workspace's latest conversions, newest first.
pub async fn latest(duan: &Duan, actor: Actor) -> Result<Vec<Conversion>> {
    let mut db = duan.store.read().await?;
    Ok(store::conversions::latest(&mut db, actor.workspace, MAX_LATEST).await?)
}

/// A conversion in a transaction during which its link cannot be moved, deleted or erased, and its
/// workspace gets no other conversion.
struct Pending {
    db: Connection,
    workspace: WorkspaceId,
    conversion: Conversion,
}

impl Pending {
    /// Validates the request. Its link must be in `expected_workspace`, if there is one.
    async fn begin(
        duan: &Duan,
        request: &NewConversion,
        expected_workspace: Option<WorkspaceId>,
    ) -> Result<Self> {
        let id = duan.site().click_id_key.open(&request.click_id)?;
        let facts = id.facts()?;
        let link = LinkId(facts.link);
        let event = line::parse_required("event", &request.event, MAX_EVENT_CHARACTERS)?;
        let money = Money::parse(request.amount, request.currency.as_deref())?;
        let external_id = parse_external_id(request.external_id.as_deref())?;

        let mut db = duan.store.write().await?;
        locks::share_appending(&mut db).await?;
        let mut placement = Placement::default();
        placement.add_links(&mut db, &[link]).await?;
        let workspace = placement.workspaces.get(&link).copied();
        let workspace = workspace
            .filter(|workspace| expected_workspace.is_none_or(|expected| expected == *workspace))
            .ok_or_else(|| {
                Error::at_field(
                    RefusalKind::NotFound,
                    "click_id",
                    message!("click-id-elsewhere"),
                )
            })?;
        if placement
            .erased_at
            .get(&link)
            .is_some_and(|erased_at| facts.second < *erased_at)
        {
            return Err(Error::invalid("click_id", message!("click-id-erased")));
        }
        store::conversions::count_received(&mut db, workspace, 1).await?;

        let stored = store::links::find(&mut db, workspace, &[link]).await?.pop();
        let content = stored.ok_or_else(Error::not_found)?.content;
        let destination = find_destination(&mut db, &content, &facts).await?;
        // A visitor's bucket is derived from their IP address, so it is kept only while their test runs.
        let running_test = TestKey::of(&content.options);
        let test_visitor = facts
            .test_visitor
            .filter(|visitor| Some(visitor.test) == running_test);
        let conversion = Conversion {
            id: ConversionId(i64::from_le_bytes(secret::random_bytes()?) & i64::MAX),
            link,
            click: facts.gated_click.unwrap_or(id.number),
            clicked_at: time::from_second(facts.second),
            happened_at: request.time.unwrap_or(duan.now()),
            event,
            money,
            external_id,
            test_visitor,
            values: dimension_values(&facts, &destination).map(str::to_owned),
        };
        Ok(Self {
            db,
            workspace,
            conversion,
        })
    }

    /// Checks the time, and stores the conversion. A repeat is answered before this, however late.
    async fn commit(self, duan: &Duan) -> Result<Conversion> {
        let Self {
            mut db,
            workspace,
            mut conversion,
        } = self;
        conversion.happened_at =
            check_time(conversion.happened_at, conversion.clicked_at, duan.now())?;
        store::conversions::insert(&mut db, workspace, std::slice::from_ref(&conversion)).await?;
        webhooks::queue_conversion(duan, &mut db, workspace, &conversion).await?;
        db.commit().await?;
        Ok(conversion)
    }
}

/// Returns the time of an event in whole seconds, within its click's window and not in the future.
fn check_time(happened_at: Timestamp, clicked_at: Timestamp, now: Timestamp) -> Result<Timestamp> {
    if happened_at > now + CLOCK_TOLERANCE {
        return Err(Error::invalid("time", message!("conversion-in-future")));
    }
    if happened_at < clicked_at - CLOCK_TOLERANCE {
        return Err(Error::invalid(
            "time",
            message!("conversion-before-click", time = clicked_at.to_string()),
        ));
    }
    let happened_at = time::from_second(happened_at.min(now).max(clicked_at).as_second());
    if happened_at > clicked_at + SignedDuration::from_hours(24 * WINDOW_DAYS) {
        return Err(Error::invalid(
            "click_id",
            message!("click-id-too-old", days = WINDOW_DAYS),
        ));
    }
    Ok(happened_at)
}

/// Finds the destination that rules or a split chose for the click, among those that its link has
/// or has lately had.
async fn find_destination(
    db: &mut Connection,
    current: &LinkContent,
    facts: &ClickFacts<'_>,
) -> Result<String> {
    let Some(checksum) = facts.destination_checksum else {
        return Ok(String::new());
    };
    let find_in = |content: &LinkContent| {
        let mut urls = content.destinations().map(|destination| destination.url);
        urls.find(|url| crc32fast::hash(url.as_bytes()) == checksum)
            .map(JournalRecord::destination_label)
    };
    let id = LinkId(facts.link);
    if let Some(label) = find_in(current) {
        return Ok(label);
    }
    for edit in store::links::edits::page(db, id, IdWindow::from_cursor("")?).await? {
        if let Some(label) = find_in(&edit.old.to_content()?) {
            return Ok(label);
        }
    }
    Ok(UNKNOWN.to_owned())
}

/// Returns the values that statistics have for the click, in the order of `Dimension::ALL`.
fn dimension_values<'a>(facts: &ClickFacts<'a>, destination: &'a str) -> [&'a str; DIMENSIONS] {
    let or_unknown = |value: &'a str| if value.is_empty() { UNKNOWN } else { value };
    let referrer = Some(facts.referrer).filter(|host| !host.is_empty());
    let bot_name = "";
    let [utm_source, utm_medium, utm_campaign] = facts.utm;
    [
        source_name(referrer, facts.is_app.then_some(facts.browser)),
        referrer.unwrap_or(DIRECT),
        or_unknown(facts.country),
        or_unknown(facts.city),
        facts.device,
        facts.browser,
        facts.system,
        or_unknown(facts.language),
        bot_name,
        destination,
        utm_source,
        utm_medium,
        utm_campaign,
    ]
}
