//! The tool that sums up statistics.

use std::sync::Arc;

use jiff::tz::TimeZone;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::links;
use super::tool::{Effect, ToolCall, reply};
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::clicks::{Dimension, Subject};
use crate::model::conversions::Outcome;
use crate::stats::{self, StatsParameters, StatsReport, StatsRequest};
use crate::{Duan, Error, Result, message};

const LISTS: [Dimension; 4] = [
    Dimension::Source,
    Dimension::Country,
    Dimension::Device,
    Dimension::UtmSource,
];
const LIST_LENGTH: usize = 10;
const MAX_POINTS: usize = 400;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Statistics {
    /// A short URL or slug. Give at most one of `link`, `tag` and `campaign`. Without any, the
    /// whole workspace counts.
    link: String,
    tag: String,
    /// A campaign's id, from list_campaigns.
    campaign: String,
    /// `today`, `7d`, `30d`, `90d`, `12m` or `all` (the default).
    period: String,
    /// In place of a period: the first date, such as `2030-01-01`.
    from: String,
    /// The last date.
    to: String,
    /// The IANA time zone of dates. UTC unless given.
    tz: String,
    /// `hour`, `day`, `week` or `month` adds the clicks over time.
    interval: String,
}

impl ToolCall for Statistics {
    const NAME: &str = "get_statistics";
    const DESCRIPTION: &str = "Get the clicks of a link, a tag, a campaign or the workspace, with the top ten links, sources, countries and devices. \
        Clicks are by people; bots are counted apart. Revenue is in a currency's minor unit, such as cents.";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let parameters = StatsParameters {
            tag: self.tag,
            campaign: self.campaign,
            period: self.period,
            from: self.from,
            to: self.to,
            tz: self.tz,
            interval: self.interval,
            ..StatsParameters::default()
        };
        let subject = if self.link.is_empty() {
            stats::subject_of(duan, actor, &parameters).await?
        } else if parameters.subject_fields().is_empty() {
            Subject::of_link(&links::find(duan, actor, &self.link).await?)
        } else {
            return Err(Error::invalid("link", message!("one-subject-only")));
        };
        let request = parameters.parse(TimeZone::UTC, duan.now())?;
        let report = stats::report(duan, &subject, &request).await?;
        Ok(reply(summarize(duan, &report, &request)?))
    }
}

fn summarize(duan: &Duan, report: &StatsReport, request: &StatsRequest) -> Result<Value> {
    let mut summary = json!(report.metrics);
    summary["from"] = json!(report.from);
    summary["until"] = json!(report.to);
    summary["clicks_in_period_before"] = json!(report.previous.map(|metrics| metrics.clicks));
    summary["incomplete_before"] = json!(report.clicks_retained_from);
    if let Some(conversions) = &report.conversions {
        add_outcome(&mut summary, &conversions.total);
    }
    for dimension in LISTS {
        let entries = report
            .ranking(dimension)
            .iter()
            .map(|entry| (entry.value.clone(), entry.count));
        summary[dimension.list_name()] = top_entries(entries);
    }
    if report.channels.is_empty() {
        let entries = report
            .top_links
            .iter()
            .map(|entry| (entry.link.short_url(&duan.config.public_url), entry.clicks));
        summary["top_links"] = top_entries(entries);
    } else {
        summary["channels"] = channels(duan, report);
    }
    summary["clicks_over_time"] = series(report, request)?;
    Ok(summary)
}

/// Maps the first names to their clicks. Without any, it gives `null`.
fn top_entries(entries: impl Iterator<Item = (String, i64)>) -> Value {
    let top: Map<String, Value> = entries
        .take(LIST_LENGTH)
        .map(|(name, clicks)| (name, clicks.into()))
        .collect();
    if top.is_empty() {
        Value::Null
    } else {
        top.into()
    }
}

fn channels(duan: &Duan, report: &StatsReport) -> Value {
    let may_show_titles = true;
    let names = report.channel_names(Language::ENGLISH, may_show_titles);
    let mut entries = Vec::new();
    for (channel, name) in report.channels.iter().zip(names) {
        let mut entry = json!({
            "name": name,
            "short_url": duan.short_url(&channel.link),
            "clicks": channel.metrics.clicks,
        });
        if report.conversions.is_some() {
            add_outcome(&mut entry, &channel.outcome);
        }
        entries.push(entry);
    }
    entries.into()
}

fn add_outcome(object: &mut Value, outcome: &Outcome) {
    object["conversions"] = outcome.conversions.into();
    object["revenue"] = json!(outcome.revenue);
}

/// Maps the local start of each interval to its clicks, if the request names an interval.
fn series(report: &StatsReport, request: &StatsRequest) -> Result<Value> {
    let Some(interval) = request.interval else {
        return Ok(Value::Null);
    };
    let points = report.series(interval, request)?;
    if points.len() > MAX_POINTS {
        return Err(Error::invalid(
            "interval",
            message!("too-many-points", limit = MAX_POINTS),
        ));
    }
    let mut clicks_by_start = Map::new();
    for point in points {
        let start = point
            .start
            .display_with_offset(request.zone.to_offset(point.start));
        clicks_by_start.insert(start.to_string(), point.metrics.clicks.into());
    }
    Ok(clicks_by_start.into())
}
