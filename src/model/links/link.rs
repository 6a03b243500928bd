//! A link and its simple parts.

use std::str::FromStr;

use jiff::Timestamp;

use super::options::Card;
use super::{Destination, Options};
use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::model::clicks::Counts;
use crate::model::macros::id_type;
use crate::model::qr_style::QrStyle;
use crate::model::site::{Domain, DomainId};
use crate::model::text::line;
use crate::{Error, Result, message};

pub(crate) const MAX_TITLE_CHARACTERS: usize = 500;

id_type! {
/// Never given to a second link.
LinkId }

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub id: LinkId,
    pub workspace: WorkspaceId,
    pub domain: DomainId,
    /// `None` on the default domain.
    pub host: Option<String>,
    pub created_by: UserId,
    /// Set by an admin.
    pub disabled_reason: Option<String>,
    /// The policy rules one of its destinations out, or it awaits its password.
    pub is_blocked: bool,
    /// Someone has expired it, which holds even if the clock is set back to before its expiry.
    pub is_ended_by_hand: bool,
    /// Why creation would have refused it.
    pub import_note: Option<String>,
    /// What the last of several failed checks of its destination gave.
    pub broken_because: Option<String>,
    /// The slug that is shown.
    pub slug: String,
    /// The others that lead here, in order.
    pub aliases: Vec<String>,
    pub content: LinkContent,
    pub qr_style: QrStyle,
    /// The destination's own card, if it was fetched.
    pub fetched_card: Option<Card>,
    /// Visits that count against its cap.
    pub uses: i64,
    pub created_at: Timestamp,
    pub counts: Counts,
}

/// What a link's owner decides.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkContent {
    pub destination: Destination,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub external_id: Option<String>,
    pub redirect_status: RedirectStatus,
    pub expires_at: Option<Timestamp>,
    /// The expiry that "expire now" replaced.
    pub planned_expires_at: Option<Timestamp>,
    pub options: Options,
}

impl Link {
    /// Before it has an id, a slug or any click.
    pub(crate) fn unborn(
        actor: Actor,
        domain: &Domain,
        content: LinkContent,
        created_at: Timestamp,
    ) -> Self {
        Self {
            id: LinkId(0),
            workspace: actor.workspace,
            domain: domain.id,
            host: domain.own_host(),
            created_by: actor.user,
            disabled_reason: None,
            is_blocked: false,
            is_ended_by_hand: false,
            import_note: None,
            broken_because: None,
            slug: String::new(),
            aliases: Vec::new(),
            content,
            qr_style: QrStyle::default(),
            fetched_card: None,
            uses: 0,
            created_at,
            counts: Counts::default(),
        }
    }

    pub fn status(&self, now: Timestamp) -> Status {
        if self.is_blocked || self.disabled_reason.is_some() {
            return Status::Disabled;
        }
        Status::at(
            now,
            self.expiry(now),
            Some(&self.content.options),
            self.uses,
        )
    }

    /// When it ends or ended. That is never after `now` for a link that was ended by hand.
    pub fn expiry(&self, now: Timestamp) -> Option<Timestamp> {
        self.content.expires_at.map(|time| {
            if self.is_ended_by_hand {
                time.min(now)
            } else {
                time
            }
        })
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expiry(now).is_some_and(|expiry| expiry <= now)
    }

    /// An owner can do nothing with a link that an admin has disabled but delete it.
    pub(crate) fn check_enabled(&self) -> Result<()> {
        match &self.disabled_reason {
            None => Ok(()),
            Some(reason) => Err(Error::forbidden(message!(
                "link-disabled",
                slug = self.slug.as_str(),
                reason = reason.as_str()
            ))),
        }
    }

    pub fn slugs(&self) -> impl Iterator<Item = &String> {
        [&self.slug].into_iter().chain(&self.aliases)
    }
}

impl LinkContent {
    /// Content with nothing but a destination.
    pub fn new(destination: Destination) -> Self {
        Self {
            destination,
            title: None,
            tags: Vec::new(),
            external_id: None,
            redirect_status: RedirectStatus::default(),
            expires_at: None,
            planned_expires_at: None,
            options: Options::default(),
        }
    }

    /// Nothing but a destination. Only such a link is reused.
    pub(crate) fn is_bare(&self) -> bool {
        let Self {
            destination: _,
            title,
            tags,
            external_id,
            redirect_status,
            expires_at,
            planned_expires_at: _,
            options,
        } = self;
        title.is_none()
            && tags.is_empty()
            && external_id.is_none()
            && expires_at.is_none()
            && *options == Options::default()
            && *redirect_status == RedirectStatus::default()
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// Refuses a link that would expire before it starts.
    pub(crate) fn check_lifetime(&self, now: Timestamp) -> Result<()> {
        match self.options.starts_at.zip(self.expires_at) {
            Some((start, end)) if end <= start && end > now => {
                Err(Error::invalid("starts_at", message!("starts-after-expiry")))
            }
            _ => Ok(()),
        }
    }

    /// Everywhere that it may lead, each with the name of its input.
    pub fn destinations(&self) -> impl Iterator<Item = (String, &str)> {
        [("url".to_owned(), self.destination.as_str())]
            .into_iter()
            .chain(self.options.destinations())
    }
}

pub(crate) fn parse_external_id(text: Option<&str>) -> Result<Option<String>> {
    line::parse("external_id", text.unwrap_or_default(), 200)
}

pub(crate) fn parse_title(text: Option<&str>) -> Result<Option<String>> {
    line::parse("title", text.unwrap_or_default(), MAX_TITLE_CHARACTERS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Active,
    Scheduled,
    Expired,
    UsedUp,
    Disabled,
}

impl Status {
    const ALL: [Self; 5] = [
        Self::Active,
        Self::Scheduled,
        Self::Expired,
        Self::UsedUp,
        Self::Disabled,
    ];

    pub fn at(
        now: Timestamp,
        expires_at: Option<Timestamp>,
        options: Option<&Options>,
        uses: i64,
    ) -> Self {
        match options {
            _ if expires_at.is_some_and(|expiry| expiry <= now) => Self::Expired,
            Some(Options {
                max_clicks: Some(cap),
                ..
            }) if uses >= *cap => Self::UsedUp,
            Some(Options {
                starts_at: Some(start),
                ..
            }) if *start > now => Self::Scheduled,
            _ => Self::Active,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Scheduled => "scheduled",
            Self::Expired => "expired",
            Self::UsedUp => "used_up",
            Self::Disabled => "disabled",
        }
    }
}

impl FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|status| status.name() == text)
            .ok_or_else(|| {
                Error::invalid(
                    "status",
                    message!(
                        "not-a-choice",
                        choices = Self::ALL.map(Self::name).join(", ")
                    ),
                )
            })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RedirectStatus {
    #[default]
    Found = 302,
    MovedPermanently = 301,
    Temporary = 307,
    Permanent = 308,
}

impl RedirectStatus {
    pub const ALL: [Self; 4] = [
        Self::Found,
        Self::MovedPermanently,
        Self::Temporary,
        Self::Permanent,
    ];

    pub fn from_code(code: i64) -> Result<Self> {
        (Self::ALL
            .into_iter()
            .find(|status| i64::from(status.code()) == code))
        .ok_or_else(|| {
            Error::invalid(
                "redirect_status",
                message!("not-a-choice", choices = "302, 301, 307, 308"),
            )
        })
    }

    pub fn code(self) -> u16 {
        self as u16
    }

    pub fn is_permanent(self) -> bool {
        matches!(self, Self::MovedPermanently | Self::Permanent)
    }
}

#[derive(Clone, Debug)]
pub struct PurgedLink {
    pub id: LinkId,
    /// `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
    pub expired_at: Timestamp,
    /// Its generated code, if that is free again. All other slugs stay, and answer 410.
    pub recycled_code: Option<String>,
}
