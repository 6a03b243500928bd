//! One row of an import: the link that it describes, and how it changes a link that exists.

use jiff::Timestamp;

use super::Coverage;
use crate::i18n::Message;
use crate::links::CheckedPatch;
use crate::model::imports::RowOutcome;
use crate::model::links::options::rules;
use crate::model::links::version::Change;
use crate::model::links::{Link, LinkContent, UrlKey};
use crate::model::secret;
use crate::model::text::respelling::is_respelling;
use crate::{Result, message};

/// One row of an import.
pub struct ImportedLink {
    /// The link as it is created if it is new, with the click totals that its source gives. An
    /// empty slug gets a generated code.
    pub link: Link,
    /// Whether the file has a column of destinations. Without one, a row can only update a link.
    pub has_destination: bool,
    /// Whether the row's slug and its short URL disagree.
    pub has_conflicting_slugs: bool,
    /// Whether the file has a column of aliases.
    pub has_aliases: bool,
    /// The other fields that the file has columns for. Only these change in a link that exists.
    pub patch: CheckedPatch,
    pub coverage: Coverage,
    pub password: ImportedPassword,
    /// Whether the file has columns for more than destinations, even if this row leaves them empty.
    pub has_details: bool,
    /// Whether the row comes from a file of failed rows, and so has not made a link before.
    pub has_failed_before: bool,
    /// The expiry if a date without a time is read as the start of its day.
    pub expiry_at_start_of_day: Option<Timestamp>,
    /// Whether the row says that its link is switched off, or `None` if it does not say.
    pub is_closed: Option<bool>,
    /// Whether the row's status may just tell that the link's host was blocked when it was exported.
    pub may_have_been_blocked: bool,
    /// Whether the row says `disabled`, and its settings show that no admin has disabled the link.
    /// In an export that nobody has edited, only a blocked host does that.
    pub is_disabled_without_ban: bool,
    /// Messages for the user on what the import changes or leaves out.
    pub notes: Vec<Message>,
    /// Whether the link already works elsewhere. It may then have slugs that the editor refuses.
    pub is_exported: bool,
    /// Whether the slug must match only in its own letter case, because a case variant of it
    /// matches in any case. That holds even if this row comes before that variant.
    pub is_case_variant: bool,
    /// Whether the row's clicks were counted by this database, so that an existing link has them.
    pub was_counted_here: bool,
}

/// What a row says about its link's password.
pub enum ImportedPassword {
    /// The file has no column for it.
    Unknown,
    None,
    Hash(String),
    /// The link had a password, which the file does not give.
    Missing,
}

/// What became of a row.
pub struct RowResult {
    /// The outcome, or the reason for which the row was refused.
    pub outcome: Result<RowOutcome>,
    pub notes: Vec<Message>,
    /// How the row differs from the link that exists.
    pub changes: Vec<Change>,
    /// The link as the import leaves it, unless the row was refused or repeats another.
    pub link: Option<Box<Link>>,
}

impl RowResult {
    /// Builds a result that has nothing but its outcome.
    pub fn new(outcome: Result<RowOutcome>) -> Self {
        Self {
            outcome,
            notes: Vec::new(),
            changes: Vec::new(),
            link: None,
        }
    }
}

impl ImportedPassword {
    /// Writes the password into a link's content. A protected link must not become public, so one
    /// whose password is missing keeps its own, or else is blocked until it gets one.
    pub fn apply(&self, content: &mut LinkContent) {
        let options = &mut content.options;
        match self {
            Self::Unknown => return,
            Self::None => options.password_hash = None,
            Self::Hash(hash) => options.password_hash = Some(hash.clone()),
            Self::Missing => {}
        }
        options.awaits_password = matches!(self, Self::Missing) && options.password_hash.is_none();
    }
}

impl ImportedLink {
    /// Writes the row's columns into a link that exists. Returns a note on each value that stays,
    /// because a spreadsheet seems to have respelled it.
    pub(super) fn apply(&self, link: &mut Link, now: Timestamp) -> Result<Vec<Message>> {
        let before = link.content.clone();
        let had_expired = link.has_expired(now);
        let content = &mut link.content;
        if self.has_destination {
            content.destination = self.link.content.destination.clone();
        }
        self.patch.apply(content)?;
        self.password.apply(content);
        self.coverage
            .restore_uncovered(&mut content.options, &before.options);
        if content.options.rules != before.options.rules {
            rules::check(&mut content.options.rules)?;
        }
        let mut notes = Vec::new();
        notes.extend(undo_respelling(content.title.as_mut(), before.title.iter()));
        notes.extend(undo_respelling(
            content.external_id.as_mut(),
            before.external_id.iter(),
        ));
        if let [only_tag] = &mut content.tags[..] {
            notes.extend(undo_respelling(Some(only_tag), before.tags.iter()));
        }

        // Only an admin can disable a link, so one that the row gives as banned is expired instead.
        // In this site's own export, the ban is one that an admin has lifted since.
        let is_newly_banned = self.link.disabled_reason.is_some()
            && link.disabled_reason.is_none()
            && !self.was_counted_here;
        let is_closed = self.is_closed == Some(true) || is_newly_banned;
        // A row that stays closed must not reopen its link through an empty expiry.
        if is_closed && had_expired && !content.has_expired(now) {
            content.expires_at = before.expires_at;
            content.planned_expires_at = before.planned_expires_at;
        }
        if content.expires_at != before.expires_at {
            link.is_expired_manually = false;
        }
        let may_reopen = link.is_expired_manually && !self.patch.has_expiry();
        if is_closed && !self.may_have_been_blocked && !link.has_expired(now) {
            link.expire(now);
        } else if !is_closed && self.is_closed == Some(false) && may_reopen {
            link.reactivate(now);
            link.is_expired_manually = false;
        }
        link.content.check_lifetime(now)?;
        Ok(notes)
    }

    /// Whether the row has nothing but a destination, so that its link is one that is reused.
    pub(super) fn is_plain(&self) -> bool {
        let link = &self.link;
        link.content.is_plain()
            && link.aliases.is_empty()
            && link.disabled_reason.is_none()
            && self.is_closed != Some(true)
    }

    /// Returns the hashes by which a row without a slug is recognised when it is imported again. A
    /// new link stores the first, so their recipes must stay as they are. A row with a slug has
    /// none.
    pub(super) fn url_keys(&self) -> Vec<UrlKey> {
        if !self.link.slug.is_empty() {
            return Vec::new();
        }
        let content = &self.link.content;
        let mut hashes = Vec::new();
        // This hash marks the link as made for the row, so that it is found once the row is mended.
        if self.has_details || !self.is_plain() {
            hashes.push(self.hash_with_details(content.expires_at));
        }
        // A link that is stored with the other reading of its date is the same link.
        if self.expiry_at_start_of_day != content.expires_at {
            hashes.push(self.hash_with_details(self.expiry_at_start_of_day));
        }
        // This is the hash of a link that is reused whenever its URL is shortened.
        if self.is_plain() {
            hashes.push(secret::sha256(content.destination.as_str()));
        }
        let domain = self.link.domain;
        hashes
            .into_iter()
            .map(|url_hash| UrlKey { domain, url_hash })
            .collect()
    }

    fn hash_with_details(&self, expires_at: Option<Timestamp>) -> Vec<u8> {
        let content = &self.link.content;
        let details = serde_json::json!([
            content.title,
            content.tags,
            content.external_id,
            expires_at,
            self.link.aliases
        ]);
        secret::sha256(format!("{} {details}", content.destination.as_str()))
    }
}

/// Puts an original text back in place of what a spreadsheet has made of it, and returns a note.
fn undo_respelling<'a>(
    text: Option<&mut String>,
    mut originals: impl Iterator<Item = &'a String>,
) -> Option<Message> {
    let text = text?;
    let original = originals.find(|original| is_respelling(original, text))?;
    let saved = std::mem::replace(text, original.clone());
    Some(message!(
        "cell-respelled",
        original = original.as_str(),
        saved = saved
    ))
}
