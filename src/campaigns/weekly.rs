//! The weekly summary of a workspace, which members can have mailed to them.
//!
//! It is due on Monday morning in the member's time zone, and covers the week before.

use std::sync::Arc;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::clients::mail::Mailer;
use crate::i18n::{Language, Message, refusals};
use crate::model::accounts::{Actor, User};
use crate::model::clicks::Subject;
use crate::model::secret;
use crate::runtime::leases;
use crate::stats::{self, RankedLink, StatsParameters, StatsReport};
use crate::store::accounts::weekly_summaries::{self, Subscription};
use crate::{Duan, Error, Result, message, store};

/// The page to which the link in each mail leads, and to which a mail program posts.
pub const STOP_ROUTE: &str = "/-/unsubscribe";
const STATISTICS_ROUTE: &str = "/-/stats";
const DUE_TIME: Time = Time::constant(8, 0, 0, 0);
/// A mail is not due this soon after the last, so that a change of time zone cannot repeat a week.
const MIN_PAUSE: SignedDuration = SignedDuration::from_hours(48);
const CHECK_INTERVAL: SignedDuration = SignedDuration::from_mins(15);
const SUBSCRIPTIONS_PER_READ: i64 = 200;
const MAX_LISTED_LINKS: usize = 5;

pub async fn is_subscribed(duan: &Duan, actor: Actor) -> Result<bool> {
    let token = weekly_summaries::find_token(&mut duan.store.read().await?, actor).await?;
    Ok(token.is_some())
}

/// Starts or stops the actor's summaries of their workspace.
pub async fn set_subscribed(duan: &Duan, actor: Actor, is_on: bool) -> Result<()> {
    if is_on && duan.config.mail.is_none() {
        return Err(Error::conflict(message!("summary-needs-mail")));
    }
    let mut db = duan.store.write().await?;
    if is_on {
        // This makes the next Monday the first that is due, however near it is.
        let last_due = duan.now() - MIN_PAUSE;
        weekly_summaries::insert(&mut db, actor, &secret::random_token()?, last_due).await?;
    } else if let Some(token) = weekly_summaries::find_token(&mut db, actor).await? {
        weekly_summaries::delete(&mut db, &token).await?;
    }
    Ok(db.commit().await?)
}

/// Stops the summaries whose mails have this token, if they have not been stopped already.
pub async fn stop(duan: &Duan, token: &str) -> Result<()> {
    let mut db = duan.store.write().await?;
    weekly_summaries::delete(&mut db, token).await?;
    Ok(db.commit().await?)
}

/// Sends the summaries as they become due, for as long as the server runs.
pub async fn send_regularly(duan: Arc<Duan>) {
    leases::run_regularly(&duan, "weekly summaries", CHECK_INTERVAL, || {
        send_due(&duan)
    })
    .await;
}

/// Sends each summary that is due. Any number of nodes may do this at the same time.
pub async fn send_due(duan: &Duan) -> Result<()> {
    let Some(mailer) = &duan.config.mail else {
        return Ok(());
    };
    let mut after_token = String::new();
    loop {
        let page = weekly_summaries::page(
            &mut duan.store.read().await?,
            &after_token,
            SUBSCRIPTIONS_PER_READ,
        )
        .await?;
        let Some(last) = page.last() else {
            return Ok(());
        };
        after_token.clone_from(&last.token);
        for subscription in &page {
            if let Err(error) = send_if_due(duan, mailer, subscription).await {
                tracing::warn!(%error, "could not make a weekly summary");
            }
        }
    }
}

async fn send_if_due(duan: &Duan, mailer: &Mailer, subscription: &Subscription) -> Result<()> {
    let users =
        store::accounts::users::find(&mut duan.store.read().await?, &[subscription.user]).await?;
    let Some(user) = users.first() else {
        return Ok(());
    };
    let zone = user.preferences.time_zone.clone().unwrap_or(TimeZone::UTC);
    let today = zone.to_datetime(duan.now()).date();
    let monday = today - today.weekday().to_monday_zero_offset().days();
    let due_at = zone
        .to_timestamp(monday.to_datetime(DUE_TIME))
        .map_err(Error::internal)?;
    let is_sent = subscription.sent_at > due_at - MIN_PAUSE;
    if duan.now() < due_at || is_sent {
        return Ok(());
    }

    let mail = compose(duan, subscription, user, zone, monday).await?;
    // The mail is marked as sent first, so that no other node sends it too.
    if mark(duan, subscription, subscription.sent_at, due_at).await? {
        let language = user.language();
        let is_accepted = mailer
            .send_to_subscriber(
                &user.email,
                language,
                mail.subject,
                mail.body,
                &mail.stop_url,
            )
            .await;
        if !is_accepted {
            mark(duan, subscription, due_at, subscription.sent_at).await?;
        }
    }
    Ok(())
}

async fn mark(
    duan: &Duan,
    subscription: &Subscription,
    from: Timestamp,
    to: Timestamp,
) -> Result<bool> {
    let mut db = duan.store.write().await?;
    let is_marked =
        weekly_summaries::replace_sent_at(&mut db, &subscription.token, from, to).await?;
    db.commit().await?;
    Ok(is_marked)
}

struct SummaryMail {
    subject: Message,
    body: Message,
    stop_url: String,
}

/// Writes the mail about the week that ends before `monday`.
async fn compose(
    duan: &Duan,
    subscription: &Subscription,
    user: &User,
    zone: TimeZone,
    monday: Date,
) -> Result<SummaryMail> {
    let workspace = subscription.workspace;
    let from = (monday - 7.days()).to_string();
    let to = (monday - 1.day()).to_string();
    let parameters = StatsParameters {
        from: from.clone(),
        to: to.clone(),
        ..StatsParameters::default()
    };
    let subject = Subject::of_workspace(
        Actor {
            workspace,
            ..user.actor()
        },
        "",
    );
    let report = stats::report(duan, &subject, &parameters.parse(zone, duan.now())?).await?;

    let public_url = &duan.config.public_url;
    let listing = store::accounts::workspaces::find(&mut duan.store.read().await?, &[workspace])
        .await?
        .pop();
    let name = listing
        .and_then(|listing| listing.name)
        .unwrap_or_else(|| public_url.host().to_owned());
    let stop_url = format!("{public_url}{STOP_ROUTE}?token={}", subscription.token);
    Ok(SummaryMail {
        subject: message!("mail-summary-subject", name = name.as_str()),
        body: message!(
            "mail-summary",
            name = name,
            from = from.as_str(),
            to = to.as_str(),
            figures = describe(&report, user.language()),
            url =
                format!("{public_url}{STATISTICS_ROUTE}?workspace={workspace}&from={from}&to={to}"),
            stop = stop_url.as_str()
        ),
        stop_url,
    })
}

/// Lists the week's figures, and then its most clicked links.
fn describe(report: &StatsReport, language: Language) -> String {
    let translate = |message: Message| refusals().format(language, &message);
    let previous = report.previous.unwrap_or_default();
    let mut lines = vec![
        translate(message!(
            "summary-clicks",
            count = report.metrics.clicks,
            previous = previous.clicks
        )),
        translate(message!(
            "summary-visitors",
            count = report.metrics.visitors,
            previous = previous.visitors
        )),
    ];
    if let Some(conversions) = &report.conversions {
        let count = conversions.total.conversions;
        lines.push(translate(message!(
            "summary-conversions",
            count = count,
            previous = conversions.previous.conversions
        )));
        for money in conversions.total.revenue.amounts() {
            let previous = conversions.previous.revenue.in_currency(money.currency);
            lines.push(translate(message!(
                "summary-revenue",
                amount = money.to_string(),
                previous = previous.to_string()
            )));
        }
    }
    if !report.top_links.is_empty() {
        lines.extend([String::new(), translate(message!("summary-top-links"))]);
    }
    for RankedLink { link, clicks } in report.top_links.iter().take(MAX_LISTED_LINKS) {
        // A whole short URL would be visited, and so counted, by mail scanners.
        let name = link
            .title
            .clone()
            .unwrap_or_else(|| format!("/{}", link.slug));
        lines.push(format!("{clicks:>8}  {name}"));
    }
    lines.join("\n")
}
