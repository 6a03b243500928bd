//! A short link as it is stored, and the content that its owner can edit.

use std::iter;

use jiff::{SignedDuration, Timestamp};

use super::options::{Card, DestinationField};
use super::{Destination, Options, RedirectStatus, Status};
use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::clicks::Counts;
use crate::model::macros::id_type;
use crate::model::qr_style::QrStyle;
use crate::model::site::{Domain, DomainId};
use crate::model::text::line;
use crate::{Error, Result, message};

pub(crate) const MAX_TITLE_CHARACTERS: usize = 500;
const MAX_EXTERNAL_ID_CHARACTERS: usize = 200;
pub(crate) const MAX_NOTES_CHARACTERS: usize = 2000;
/// For how many days a link in the trash can be restored.
pub const TRASH_DAYS: i64 = 30;
pub(crate) const TRASH_DURATION: SignedDuration = SignedDuration::from_hours(24 * TRASH_DAYS);

id_type! {
    /// Never given to a second link.
    LinkId
}

/// A short link, with its slugs, its content and its click counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub id: LinkId,
    pub workspace: WorkspaceId,
    pub domain: DomainId,
    /// The host of the link's domain, or `None` on the default domain.
    pub host: Option<String>,
    pub created_by: UserId,
    /// Why an admin disabled the link, if one did.
    pub disabled_reason: Option<String>,
    /// Whether the site's policy forbids one of its destinations, or it was imported without its
    /// password and has not been given one.
    pub is_blocked: bool,
    /// Whether a user expired the link. It then stays expired even if the clock is set back.
    pub is_expired_manually: bool,
    /// For an imported link, why Duan would have refused to create it.
    pub import_note: Option<String>,
    /// The latest failure, if several health checks of the destination have failed in a row.
    pub broken_reason: Option<String>,
    /// The main slug, which is the one that is shown.
    pub slug: String,
    /// The link's other slugs, in order.
    pub aliases: Vec<String>,
    pub content: LinkContent,
    /// The link's own style, or else its workspace's.
    pub qr_style: QrStyle,
    /// The preview card of the destination's page, if it was fetched.
    pub fetched_card: Option<Card>,
    /// The number of clicks that count against the link's click cap.
    pub uses: i64,
    pub created_at: Timestamp,
    /// When the link was moved to the trash, if it is there.
    pub trashed_at: Option<Timestamp>,
    pub counts: Counts,
    /// When a person last clicked the link. Clicks that were imported as bare numbers have no time.
    pub last_clicked_at: Option<Timestamp>,
}

/// The settings of a link that its owner can edit, apart from its slugs.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkContent {
    pub destination: Destination,
    pub title: Option<String>,
    pub tags: Vec<String>,
    /// Text for the workspace's members, which no visitor sees.
    pub notes: Option<String>,
    /// Whether the dashboard's list hides the link. It redirects all the same.
    pub is_archived: bool,
    /// The owner's own reference for the link, such as an id in another system.
    pub external_id: Option<String>,
    pub campaign: Option<CampaignId>,
    pub redirect_status: RedirectStatus,
    pub expires_at: Option<Timestamp>,
    /// The expiry that the link had before a user expired it by hand.
    pub planned_expires_at: Option<Timestamp>,
    pub options: Options,
}

/// An expired link that a purge removes.
#[derive(Clone, Debug)]
pub struct PurgedLink {
    pub id: LinkId,
    /// The host of the link's domain, or `None` on the default domain.
    pub host: Option<String>,
    pub slug: String,
    pub expired_at: Timestamp,
    /// The link's generated code, if that becomes free for a new link. All its other slugs stay
    /// taken, and respond with 410 Gone.
    pub recycled_code: Option<String>,
}

impl Link {
    /// Builds a link that is not stored yet, and so has no id, slug or clicks.
    pub(crate) fn new_unsaved(
        actor: Actor,
        domain: &Domain,
        content: LinkContent,
        created_at: Timestamp,
    ) -> Self {
        Self {
            id: LinkId(0),
            workspace: actor.workspace,
            domain: domain.id,
            host: domain.host_unless_default(),
            created_by: actor.user,
            disabled_reason: None,
            is_blocked: false,
            is_expired_manually: false,
            import_note: None,
            broken_reason: None,
            slug: String::new(),
            aliases: Vec::new(),
            content,
            qr_style: QrStyle::default(),
            fetched_card: None,
            uses: 0,
            created_at,
            trashed_at: None,
            counts: Counts::default(),
            last_clicked_at: None,
        }
    }

    /// Returns the link's status at the time `now`.
    pub fn status(&self, now: Timestamp) -> Status {
        if self.trashed_at.is_some() {
            return Status::Trashed;
        }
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

    /// Returns when the link expires or expired. That is never after `now` if a user expired it.
    pub fn expiry(&self, now: Timestamp) -> Option<Timestamp> {
        let expires_at = self.content.expires_at?;
        if self.is_expired_manually {
            Some(expires_at.min(now))
        } else {
            Some(expires_at)
        }
    }

    /// Whether the link's expiry has passed, or a user has expired it.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expiry(now).is_some_and(|expiry| expiry <= now)
    }

    /// Makes the link expire at `now`, unless it has expired already.
    pub(crate) fn expire(&mut self, now: Timestamp) {
        if !self.has_expired(now) {
            // The planned expiry is kept for when the link is reactivated.
            self.content.planned_expires_at = self.content.expires_at;
            self.content.expires_at = Some(now);
        }
        self.is_expired_manually = true;
    }

    /// Makes an expired link work again. It gets its planned expiry back, if that is still to come.
    pub(crate) fn reactivate(&mut self, now: Timestamp) {
        if self.has_expired(now) {
            let planned_expiry = self.content.planned_expires_at.take();
            self.content.expires_at = planned_expiry.filter(|expiry| *expiry > now);
        }
    }

    /// Gives a link that was expired by hand the expiry that it had before.
    pub(crate) fn unexpire(&mut self) {
        if self.is_expired_manually {
            self.content.expires_at = self.content.planned_expires_at.take();
        }
    }

    /// Makes a reactivated link expired again, as of `former_expiry` if that has passed.
    pub(crate) fn reexpire(&mut self, former_expiry: Option<Timestamp>, now: Timestamp) {
        if !self.has_expired(now) {
            self.expire(now);
            self.content.expires_at = Some(former_expiry.map_or(now, |expiry| expiry.min(now)));
        }
    }

    /// Returns when the link will be deleted for good, if it is in the trash.
    pub fn deletion_time(&self) -> Option<Timestamp> {
        self.trashed_at?.checked_add(TRASH_DURATION).ok()
    }

    /// Fails if the link is in the trash.
    pub(crate) fn check_not_trashed(&self) -> Result<()> {
        if self.trashed_at.is_some() {
            return Err(Error::conflict(message!(
                "link-trashed",
                slug = self.slug.as_str()
            )));
        }
        Ok(())
    }

    /// Fails if the link is in the trash, or if an admin has disabled it.
    pub fn check_changeable(&self) -> Result<()> {
        self.check_not_trashed()?;
        match &self.disabled_reason {
            None => Ok(()),
            Some(reason) => Err(Error::forbidden(message!(
                "link-disabled",
                slug = self.slug.as_str(),
                reason = reason.as_str()
            ))),
        }
    }

    /// Returns the main slug and then the aliases.
    pub fn slugs(&self) -> impl Iterator<Item = &String> {
        iter::once(&self.slug).chain(&self.aliases)
    }
}

impl LinkContent {
    /// Creates content with nothing but a destination.
    pub fn new(destination: Destination) -> Self {
        Self {
            destination,
            title: None,
            tags: Vec::new(),
            notes: None,
            is_archived: false,
            external_id: None,
            campaign: None,
            redirect_status: RedirectStatus::default(),
            expires_at: None,
            planned_expires_at: None,
            options: Options::default(),
        }
    }

    /// Whether nothing but the destination is set. Only such a link is reused when the same URL is
    /// shortened again.
    pub(crate) fn is_plain(&self) -> bool {
        // Every field is named here, so that a new one cannot be forgotten.
        let Self {
            destination: _,
            title,
            tags,
            notes,
            is_archived,
            external_id,
            campaign,
            redirect_status,
            expires_at,
            planned_expires_at: _,
            options,
        } = self;
        title.is_none()
            && tags.is_empty()
            && notes.is_none()
            && !is_archived
            && external_id.is_none()
            && campaign.is_none()
            && expires_at.is_none()
            && *options == Options::default()
            && *redirect_status == RedirectStatus::default()
    }

    /// Whether `expires_at` has passed.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// Fails if the link would expire before it starts, unless it has expired already.
    pub(crate) fn check_lifetime(&self, now: Timestamp) -> Result<()> {
        if let Some(starts_at) = self.options.starts_at
            && let Some(expires_at) = self.expires_at
            && expires_at <= starts_at
            && expires_at > now
        {
            return Err(Error::invalid("starts_at", message!("starts-after-expiry")));
        }
        Ok(())
    }

    /// Returns every destination of the link.
    pub fn destinations(&self) -> impl Iterator<Item = DestinationField<'_>> {
        let main = DestinationField {
            field: "url".to_owned(),
            url: self.destination.as_str(),
        };
        iter::once(main).chain(self.options.destinations())
    }

    /// Changes each destination for which `replace` returns a new URL, which must be a valid one.
    pub(crate) fn replace_destinations(
        &mut self,
        replace: impl Fn(DestinationField) -> Result<Option<String>>,
    ) -> Result<()> {
        let new_urls: Vec<Option<String>> =
            self.destinations().map(replace).collect::<Result<_>>()?;
        let mut new_urls = new_urls.into_iter();
        if let Some(url) = new_urls.next().flatten() {
            self.destination = Destination::from_stored(url);
        }
        for (url, new_url) in self.options.destinations_mut().zip(new_urls) {
            if let Some(new_url) = new_url {
                *url = new_url;
            }
        }
        Ok(())
    }
}

/// Validates a link's external id. Returns `None` if it is missing or blank.
pub(crate) fn parse_external_id(text: Option<&str>) -> Result<Option<String>> {
    line::parse(
        "external_id",
        text.unwrap_or_default(),
        MAX_EXTERNAL_ID_CHARACTERS,
    )
}

/// Validates a link's title. Returns `None` if it is missing or blank.
pub(crate) fn parse_title(text: Option<&str>) -> Result<Option<String>> {
    line::parse("title", text.unwrap_or_default(), MAX_TITLE_CHARACTERS)
}

/// Validates a link's notes, which may have several lines. Returns `None` if they are blank.
pub(crate) fn parse_notes(text: Option<&str>) -> Result<Option<String>> {
    let notes = text
        .unwrap_or_default()
        .trim()
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // A line break passes this check as a space.
    let is_blank = line::parse("notes", &notes, MAX_NOTES_CHARACTERS)?.is_none();
    Ok((!is_blank).then_some(notes))
}
