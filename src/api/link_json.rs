//! A link as the API reads and writes it.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::codes::CodeRequest;
use crate::links::{Created, Link, LinkEdit, NewLink, RedirectStatus, Status};
use crate::{Duan, Error, Result, clock, message};

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub(super) struct LinkJson {
    pub id: String,
    slug: String,
    /// The link to share, in ASCII.
    short_url: String,
    /// The destination, exactly as the `Location` header carries it.
    url: String,
    #[schema(required)]
    title: Option<String>,
    tags: Vec<String>,
    status: Status,
    /// Visits by people.
    clicks: i64,
    /// Visits by crawlers, previews and other programs.
    bots: i64,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(required, format = DateTime)]
    expires_at: Option<String>,
    redirect_status: u16,
    /// Only in the answer to a creation: whether an existing link was returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reused: Option<bool>,
}

impl LinkJson {
    pub fn new(duan: &Duan, link: Link) -> Self {
        Self {
            id: link.id.to_string(),
            short_url: duan.config.public_url.short_url(&link.slug),
            status: link.status(duan.now()),
            slug: link.slug,
            url: link.content.destination.as_str().to_owned(),
            title: link.content.title,
            tags: link.content.tags,
            clicks: link.counts.clicks,
            bots: link.counts.bots,
            created_at: link.created_at.to_string(),
            expires_at: link.content.expires_at.map(|time| time.to_string()),
            redirect_status: link.content.redirect_status.code(),
            reused: None,
        }
    }

    pub fn created(duan: &Duan, created: Created) -> Self {
        Self { reused: Some(created.reused), ..Self::new(duan, created.link) }
    }
}

#[derive(Deserialize, ToSchema)]
#[schema(as = NewLink)]
pub(super) struct NewLinkJson {
    /// The destination, up to 32 KiB. Without a scheme, https is assumed.
    #[schema(example = "https://example.com/spring-sale")]
    url: String,
    /// Up to 200 letters, digits, emoji, `-`, `_`, `.` and inner `/`. Generated unless given.
    slug: Option<String>,
    code: Option<CodeJson>,
    /// Up to 500 characters.
    title: Option<String>,
    /// Up to 50, each of up to 100 characters and without commas.
    tags: Option<Vec<String>>,
    /// From this second on the link answers 410. It must be in the future.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// 302 (the default), 301, 307 or 308.
    redirect_status: Option<i64>,
    /// Unless false, a request with nothing but `url` gets the existing plain link to it.
    reuse: Option<bool>,
}

/// The kind of code to generate, where the server's settings should not decide.
#[derive(Default, Deserialize, ToSchema)]
#[schema(as = Code)]
struct CodeJson {
    /// `sequence`, `hash` or `random`.
    strategy: Option<String>,
    /// The fewest characters, up to 64. A hash always has 7.
    length: Option<i64>,
    /// A random code of at least 96 bits.
    hard_to_guess: Option<bool>,
}

impl CodeJson {
    fn parse(self) -> Result<CodeRequest> {
        let strategy = self.strategy.as_deref().map(str::parse).transpose()?;
        Ok(CodeRequest { strategy, length: self.length, hard_to_guess: self.hard_to_guess.unwrap_or(false) })
    }
}

impl NewLinkJson {
    pub fn parse(self) -> Result<NewLink> {
        Ok(NewLink {
            url: self.url,
            slug: self.slug,
            code: self.code.unwrap_or_default().parse()?,
            title: self.title,
            tags: self.tags.unwrap_or_default(),
            expires_at: parse_expiry(self.expires_at)?,
            redirect_status: parse_redirect_status(self.redirect_status)?,
            separate: self.reuse == Some(false),
        })
    }
}

/// Only the fields given are changed, and `null` clears one.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = LinkEdit)]
pub(super) struct LinkEditJson {
    #[serde(deserialize_with = "given")]
    #[schema(nullable = false)]
    url: Option<String>,
    /// The old slug goes on working.
    #[serde(deserialize_with = "given")]
    #[schema(nullable = false)]
    slug: Option<String>,
    #[serde(deserialize_with = "given")]
    title: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    tags: Option<Option<Vec<String>>>,
    /// `null` or a future time brings an expired link back.
    #[serde(deserialize_with = "given")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    redirect_status: Option<Option<i64>>,
}

impl LinkEditJson {
    pub fn parse(self) -> Result<LinkEdit> {
        Ok(LinkEdit {
            url: self.url,
            slug: self.slug,
            title: self.title,
            tags: self.tags.map(Option::unwrap_or_default),
            expires_at: self.expires_at.map(parse_expiry).transpose()?,
            redirect_status: self.redirect_status.map(parse_redirect_status).transpose()?,
        })
    }
}

/// Tells a field that is `null` from one that is absent.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn parse_expiry(text: Option<String>) -> Result<Option<Timestamp>> {
    let Some(text) = text else { return Ok(None) };
    // jiff also reads years with a sign, which RFC 3339 could not write back.
    let time = text.parse::<Timestamp>().ok().filter(|time| time.as_second() >= 0);
    let time = time.ok_or_else(|| Error::invalid("expires_at", message!("time-format")))?;
    Ok(Some(clock::from_second(time.as_second())))
}

fn parse_redirect_status(code: Option<i64>) -> Result<RedirectStatus> {
    Ok(code.map(RedirectStatus::from_code).transpose()?.unwrap_or_default())
}
