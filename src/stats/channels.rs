//! The channels of a report on a campaign or on links that are compared: each link's own figures.

use super::tally::TimedMetrics;
use crate::i18n::{Language, refusals};
use crate::message;
use crate::model::campaigns::Channel;
use crate::model::clicks::{ClickMetrics, Scope};
use crate::model::conversions::Outcome;
use crate::model::links::Link;

pub struct ChannelReport {
    pub link: Link,
    pub metrics: ClickMetrics,
    pub outcome: Outcome,
    pub(super) times: Vec<TimedMetrics>,
}

/// Names each of the channels, differently from all others.
///
/// In a campaign, a link goes by its UTM values, or else by its title. Links that were only chosen to
/// be compared go by their titles first. Without `may_show_titles`, no title is used.
pub(super) fn names(
    channels: &[ChannelReport],
    scope: &Scope,
    language: Language,
    may_show_titles: bool,
) -> Vec<String> {
    let is_campaign = matches!(scope, Scope::Campaign(_));
    let name_of = |ChannelReport { link, .. }: &ChannelReport| {
        let channel = Channel::of_url(link.content.destination.as_str())
            .map(|channel| channel.name(language));
        let title = link.content.title.clone().filter(|_| may_show_titles);
        if is_campaign {
            channel.or(title)
        } else {
            title.or(channel)
        }
    };
    let names: Vec<Option<String>> = channels.iter().map(name_of).collect();
    let is_shared = |name: &Option<String>| names.iter().filter(|other| *other == name).count() > 1;
    let make_distinct = |(channel, name): (&ChannelReport, &Option<String>)| {
        let host = channel.link.host.as_deref().unwrap_or_default();
        let short_link = format!("{host}/{}", channel.link.slug);
        match name {
            None if is_campaign => {
                refusals().format(language, &message!("channel-unnamed", link = short_link))
            }
            None => short_link,
            Some(text) if is_shared(name) => format!("{text} ({short_link})"),
            Some(text) => text.clone(),
        }
    };
    channels.iter().zip(&names).map(make_distinct).collect()
}
