//! The channels through which a campaign is shared, their UTM values, and their names.

use crate::i18n::{Language, refusals};
use crate::model::links::utm::MAX_RECORDED_BYTES;
use crate::model::links::{Link, Utm};
use crate::model::text::line;
use crate::{Error, Result, message};

/// A channel, as the UTM values that its link carries. Only the source is never empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Channel {
    pub source: String,
    pub medium: String,
    pub content: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChannelGroup {
    Mail,
    Western,
    Chinese,
    Print,
}

/// A channel that every workspace is offered.
pub struct Preset {
    pub group: ChannelGroup,
    pub source: &'static str,
    pub medium: &'static str,
}

impl Preset {
    const fn new(group: ChannelGroup, source: &'static str, medium: &'static str) -> Self {
        Self {
            group,
            source,
            medium,
        }
    }

    fn of_source(source: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.source == source)
    }

    pub fn channel(&self) -> Channel {
        Channel {
            source: self.source.to_owned(),
            medium: self.medium.to_owned(),
            content: String::new(),
        }
    }
}

/// The mediums `email`, `social` and `sms` are those by which web analytics group their channels.
pub const PRESETS: &[Preset] = &[
    Preset::new(ChannelGroup::Mail, "newsletter", "email"),
    Preset::new(ChannelGroup::Mail, "email", "email"),
    Preset::new(ChannelGroup::Mail, "sms", "sms"),
    Preset::new(ChannelGroup::Western, "x", "social"),
    Preset::new(ChannelGroup::Western, "facebook", "social"),
    Preset::new(ChannelGroup::Western, "instagram", "social"),
    Preset::new(ChannelGroup::Western, "linkedin", "social"),
    Preset::new(ChannelGroup::Western, "youtube", "social"),
    Preset::new(ChannelGroup::Western, "tiktok", "social"),
    Preset::new(ChannelGroup::Western, "reddit", "social"),
    Preset::new(ChannelGroup::Western, "bluesky", "social"),
    Preset::new(ChannelGroup::Western, "whatsapp", "social"),
    Preset::new(ChannelGroup::Western, "telegram", "social"),
    Preset::new(ChannelGroup::Chinese, "wechat", "social"),
    Preset::new(ChannelGroup::Chinese, "weibo", "social"),
    Preset::new(ChannelGroup::Chinese, "douyin", "social"),
    Preset::new(ChannelGroup::Chinese, "xiaohongshu", "social"),
    Preset::new(ChannelGroup::Chinese, "bilibili", "social"),
    Preset::new(ChannelGroup::Chinese, "zhihu", "social"),
    Preset::new(ChannelGroup::Print, "poster", "print"),
    Preset::new(ChannelGroup::Print, "flyer", "print"),
    Preset::new(ChannelGroup::Print, "packaging", "print"),
];

impl Channel {
    /// Validates typed values, and spells them consistently. Errors name `field` and its parts. A
    /// preset's source brings its medium along, unless another is given.
    pub fn parse(field: &str, typed: &Self) -> Result<Self> {
        let parse = |part: &str, value: &str| parse_value(&format!("{field}.{part}"), value);
        let source = parse("source", &typed.source)?;
        if source.is_empty() {
            return Err(Error::invalid(
                &format!("{field}.source"),
                message!("field-missing"),
            ));
        }
        let mut medium = parse("medium", &typed.medium)?;
        if let Some(preset) = Preset::of_source(&source).filter(|_| medium.is_empty()) {
            medium = preset.medium.to_owned();
        }
        Ok(Self {
            source,
            medium,
            content: parse("content", &typed.content)?,
        })
    }

    /// Puts a UTM value into lower case, with hyphens for spaces. Analytics tell `Mail` from `mail`.
    pub fn spell(value: &str) -> String {
        let words: Vec<&str> = value.split_whitespace().collect();
        words.join("-").to_lowercase()
    }

    /// Reads the channel from a destination, which must have a `utm_source` for that.
    pub fn of_url(url: &str) -> Option<Self> {
        let utm = Utm::from_url(url);
        Some(Self {
            source: utm.source.filter(|source| !source.trim().is_empty())?,
            medium: utm.medium.unwrap_or_default(),
            content: utm.content.unwrap_or_default(),
        })
    }

    /// Returns the channels of those links that are not in the trash.
    pub fn of_links(links: &[Link]) -> Vec<Self> {
        let kept = links.iter().filter(|link| link.trashed_at.is_none());
        kept.filter_map(|link| Self::of_url(link.content.destination.as_str()))
            .collect()
    }

    /// Refuses the channel at `index` of a request, because its campaign has it already.
    pub(crate) fn repeated_error(&self, index: usize, language: Language) -> Error {
        Error::invalid(
            &format!("channels[{index}].source"),
            message!("channel-repeated", name = self.name(language)),
        )
    }

    pub fn is_preset(&self) -> bool {
        Preset::of_source(&self.source).is_some_and(|preset| preset.medium == self.medium)
    }

    /// Returns the parameters of the channel's link. They replace those of the campaign's URL.
    pub(crate) fn utm(&self, campaign: &str) -> Utm {
        Utm {
            source: Some(self.source.clone()),
            medium: Some(self.medium.clone()),
            campaign: Some(campaign.to_owned()),
            term: None,
            content: Some(self.content.clone()),
        }
    }

    /// Names the channel, as in `Poster`, `Facebook (cpc)` or `Poster · station`.
    pub fn name(&self, language: Language) -> String {
        let mut name = source_name(&self.source, language);
        if !self.is_preset() && !self.medium.is_empty() && self.medium != self.source {
            name = format!("{name} ({})", self.medium);
        }
        if !self.content.is_empty() {
            name = format!("{name} · {}", self.content.replace(['-', '_'], " "));
        }
        name
    }
}

/// Validates a UTM value, and spells it as [`Channel::spell`] does.
pub(crate) fn parse_value(field: &str, typed: &str) -> Result<String> {
    // A character has up to three bytes in the scripts that people write, and statistics cut the rest.
    let text = line::parse(field, typed, MAX_RECORDED_BYTES / 3)?.unwrap_or_default();
    Ok(Channel::spell(&text))
}

/// Names a `utm_source`, as in `WeChat` or `Partner blog`.
pub fn source_name(source: &str, language: Language) -> String {
    let translate = |message| refusals().format(language, &message);
    match source {
        "newsletter" => translate(message!("channel-newsletter")),
        "email" => translate(message!("channel-email")),
        "sms" => translate(message!("channel-sms")),
        "x" => "X".to_owned(),
        "facebook" => "Facebook".to_owned(),
        "instagram" => "Instagram".to_owned(),
        "linkedin" => translate(message!("channel-linkedin")),
        "youtube" => "YouTube".to_owned(),
        "tiktok" => "TikTok".to_owned(),
        "reddit" => "Reddit".to_owned(),
        "bluesky" => "Bluesky".to_owned(),
        "whatsapp" => "WhatsApp".to_owned(),
        "telegram" => "Telegram".to_owned(),
        "wechat" => translate(message!("channel-wechat")),
        "weibo" => translate(message!("channel-weibo")),
        "douyin" => translate(message!("channel-douyin")),
        "xiaohongshu" => translate(message!("channel-xiaohongshu")),
        "bilibili" => translate(message!("channel-bilibili")),
        "zhihu" => translate(message!("channel-zhihu")),
        "poster" => translate(message!("channel-poster")),
        "flyer" => translate(message!("channel-flyer")),
        "packaging" => translate(message!("channel-packaging")),
        _ => {
            let words = source.replace(['-', '_'], " ");
            let mut characters = words.chars();
            let initial = characters.next().into_iter().flat_map(char::to_uppercase);
            initial.chain(characters).collect()
        }
    }
}
