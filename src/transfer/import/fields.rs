//! Reading the columns of an imported row into a patch, such as an edit of a link gives.
//!
//! A field is in the patch only if the file has a column for it. An empty cell then clears it.

use jiff::Timestamp;

use super::cells::{self, LinkState};
use super::conversion::Converter;
use super::dates::{self, BareDate};
use super::routing;
use super::settings_cells::RowSettings;
use crate::accounts::Passwords;
use crate::i18n::Message;
use crate::links::{Coverage, ImportedPassword, LinkPatch, RuleKind};
use crate::model::imports::{Field, Source};
use crate::model::links::Status;
use crate::model::links::options::Card;
use crate::model::links::{Link, RedirectStatus};
use crate::model::text::line;
use crate::tables::Record;
use crate::transfer::settings::Settings;
use crate::{Error, Result, message};

/// HTTP's "See Other", which for a visit does the same as the default status.
const SEE_OTHER: i64 = 303;

impl Converter<'_> {
    /// Reads all that a user can edit, apart from the destination, the slugs and the password.
    pub(super) fn read_patch(
        &self,
        record: &Record,
        settings: &RowSettings,
        notes: &mut Vec<Message>,
    ) -> Result<LinkPatch> {
        let options = &settings.values.options;
        // An option can have a column of its own, which takes precedence over the settings.
        let has = |field: Field| record.has(field) || settings.has(field.name());
        let flag = |field: Field, in_settings: bool| -> Result<Option<bool>> {
            let value = cells::read_flag(record, field)?.unwrap_or(in_settings);
            Ok(has(field).then_some(value))
        };
        let title = cells::read_title(record.get(Field::Title), notes);
        let starts_at = self
            .read_time(record, Field::StartsAt)?
            .or(options.starts_at);
        let expires_at = self.read_time(record, Field::ExpiresAt)?;
        let max_clicks = cells::read_click_limit(record)?.or(options.max_clicks);
        let expired_url = non_empty(record, Field::ExpiredUrl).or(options.expired_url.clone());
        let link_notes =
            cells::read_notes(record.get(Field::Notes), notes).or(settings.values.notes.clone());
        let mut rules = routing::read_rules(record)?;
        if settings.has("rules") {
            rules
                .get_or_insert_default()
                .extend_from_slice(&options.rules);
        }
        let exported_card = settings.has("preview").then(|| options.preview.clone());
        Ok(LinkPatch {
            preview: read_card(record, title.as_deref(), notes).or(exported_card),
            title: record.has(Field::Title).then_some(title),
            tags: record
                .has(Field::Tags)
                .then(|| cells::read_tags(record, notes)),
            notes: has(Field::Notes).then_some(link_notes),
            is_archived: flag(Field::Archived, settings.values.archived)?,
            external_id: record
                .has(Field::ExternalId)
                .then(|| non_empty(record, Field::ExternalId)),
            redirect_status: read_redirect_status(record, settings)?,
            expires_at: record.has(Field::ExpiresAt).then_some(expires_at),
            starts_at: has(Field::StartsAt).then_some(starts_at),
            max_clicks: has(Field::MaxClicks).then_some(max_clicks),
            confirm: flag(Field::Confirm, options.confirm)?,
            expired_url: has(Field::ExpiredUrl).then_some(expired_url),
            forward_query: flag(Field::ForwardQuery, options.forward_query)?,
            forward_path: flag(Field::ForwardPath, options.forward_path)?,
            rules,
            track_conversions: settings
                .has("track_conversions")
                .then_some(options.track_conversions),
            split: settings.has("split").then(|| options.split.clone()),
            ..LinkPatch::default()
        })
    }

    /// Reads a cell that holds a time. Returns `None` if it is empty or says "never".
    pub(super) fn read_time(&self, record: &Record, field: Field) -> Result<Option<Timestamp>> {
        let bare_date = match field {
            Field::ExpiresAt => BareDate::EndOfDay,
            _ => BareDate::StartOfDay,
        };
        self.read_time_as(record, field, bare_date)
    }

    /// Works like [`Self::read_time`], with this meaning for a date that has no time of day.
    pub(super) fn read_time_as(
        &self,
        record: &Record,
        field: Field,
        bare_date: BareDate,
    ) -> Result<Option<Timestamp>> {
        let text = record.get(field);
        if text.is_empty() {
            return Ok(None);
        }
        dates::parse_timestamp(text, self.date_order, &self.time_zone, bare_date).map_err(|_| {
            let reason = message!("import-date", value = line::excerpt(text));
            Error::invalid(field.name(), reason)
        })
    }
}

fn non_empty(record: &Record, field: Field) -> Option<String> {
    let text = record.get(field);
    (!text.is_empty()).then(|| text.to_owned())
}

/// Reads the preview card from columns of its own. Returns `None` if the row has none for it.
fn read_card(
    record: &Record,
    title: Option<&str>,
    notes: &mut Vec<Message>,
) -> Option<Option<Card>> {
    // In Sink, a link's title is that of its card.
    let has_card_title = record.source() == Source::Sink && title.is_some();
    if !has_card_title && !record.has(Field::CardDescription) && !record.has(Field::CardImage) {
        return None;
    }
    let description = record.get(Field::CardDescription);
    let description = cells::fit_to_line(description, Card::MAX_DESCRIPTION_CHARACTERS);
    if description.was_truncated {
        notes.push(message!(
            "description-cut",
            limit = Card::MAX_DESCRIPTION_CHARACTERS
        ));
    }
    let mut image = non_empty(record, Field::CardImage);
    // A path stands for an upload to the old server.
    if image.take_if(|url| url.starts_with('/')).is_some() {
        notes.push(message!("image-left-out"));
    }
    let has_card = has_card_title || description.text.is_some() || image.is_some();
    Some(has_card.then(|| Card {
        title: title.map(str::to_owned),
        description: description.text,
        image,
    }))
}

/// Reads the HTTP status of the redirect. Returns `None` if the row does not give one.
fn read_redirect_status(record: &Record, settings: &RowSettings) -> Result<Option<RedirectStatus>> {
    let field = Field::RedirectStatus;
    let text = record.get(field);
    let refusal = || {
        let reason = message!("import-http-status", value = line::excerpt(text));
        Error::invalid(field.name(), reason)
    };
    let code = match text {
        "" => settings.values.redirect_status,
        _ => Some(text.parse().map_err(|_| refusal())?),
    };
    match code {
        Some(SEE_OTHER) => Ok(Some(RedirectStatus::Found)),
        Some(code) if text.is_empty() => RedirectStatus::from_code(code).map(Some),
        Some(code) => RedirectStatus::from_code(code)
            .map(Some)
            .map_err(|_| refusal()),
        None => Ok(settings
            .has("redirect_status")
            .then(RedirectStatus::default)),
    }
}

/// Reads what a row says about its link's password.
pub fn read_password(record: &Record, settings: &RowSettings) -> ImportedPassword {
    let options = &settings.values.options;
    match &options.password_hash {
        // Verifying a hash that Duan did not make could take any amount of memory.
        Some(hash) if Passwords::is_supported_hash(hash) => ImportedPassword::Hash(hash.clone()),
        Some(_) => ImportedPassword::Missing,
        None if options.awaits_password || cells::is_any_set(record, Field::HasPassword) => {
            ImportedPassword::Missing
        }
        None if record.has(Field::HasPassword) || settings.has("password_hash") => {
            ImportedPassword::None
        }
        None => ImportedPassword::Unknown,
    }
}

/// Reads whether a row's link is switched off. Returns `None` if the row does not say. `link` is
/// the link that the row's other columns describe.
pub fn read_is_closed(record: &Record, link: &Link, settings: &Settings) -> Result<Option<bool>> {
    let mut answers = Vec::new();
    let status = record.get(Field::Status);
    // Duan's status only follows from its other columns. So does "expired" beside an expiry, which
    // must not close a link whose expiry someone has just put off.
    let is_from_duan = record.source() == Source::Duan;
    match cells::parse_state(status, record.source()) {
        LinkState::NotGiven => {}
        LinkState::Ended if is_from_duan || link.content.expires_at.is_some() => {}
        LinkState::Closed
            if has_disabled_status(record)
                && (link.is_blocked || settings.blocked || link.disabled_reason.is_some()) => {}
        LinkState::Open => answers.push(false),
        LinkState::Closed | LinkState::Ended => answers.push(true),
        LinkState::Unknown => {
            let reason = message!("import-state", value = line::excerpt(status));
            return Err(Error::invalid(Field::Status.name(), reason));
        }
    }
    if record.has(Field::Closed) {
        let closes = |text: &str| {
            cells::is_yes(text)
                || (cells::is_set(text)
                    && cells::parse_state(text, record.source()) != LinkState::Open)
        };
        answers.push(record.cells_of(Field::Closed).any(|(_, text)| closes(text)));
    }
    match cells::read_flag(record, Field::Enabled)? {
        Some(is_enabled) => answers.push(!is_enabled),
        // The user has been asked about the empty cells, and has said that they mean no.
        None if record
            .cells_of(Field::Enabled)
            .any(|(column, _)| column.is_chosen) =>
        {
            answers.push(true)
        }
        None => {}
    }
    Ok((!answers.is_empty()).then(|| answers.contains(&true)))
}

/// Whether all that closes the row's link is the status that an export gives to a blocked link.
/// The block itself is only in the column of settings, and not in the exports of 0.1.0.
pub fn is_closed_like_a_blocked_link(record: &Record) -> bool {
    has_disabled_status(record) && !record.has(Field::Closed) && !record.has(Field::Enabled)
}

/// Whether the row is from Duan's own export, and says `disabled` just as that spells it. Any other
/// word or spelling is someone's edit.
fn has_disabled_status(record: &Record) -> bool {
    record.source() == Source::Duan && record.get(Field::Status) == Status::Disabled.name()
}

/// Returns which parts of the rules and of the card the row has columns for.
pub fn read_coverage(record: &Record, settings: &RowSettings) -> Coverage {
    let rule_kinds = [
        (Field::IosUrl, RuleKind::Ios),
        (Field::AndroidUrl, RuleKind::Android),
        (Field::DesktopUrl, RuleKind::Desktop),
        (Field::CountryUrls, RuleKind::Country),
    ];
    let given_kinds = rule_kinds
        .into_iter()
        .filter(|(field, _)| record.has(*field));
    let has_whole_card = settings.has("preview");
    Coverage {
        has_all_rules: settings.has("rules"),
        rule_kinds: given_kinds.map(|(_, kind)| kind).collect(),
        has_card_title: has_whole_card
            || (record.source() == Source::Sink && record.has(Field::Title)),
        has_card_description: has_whole_card || record.has(Field::CardDescription),
        has_card_image: has_whole_card || record.has(Field::CardImage),
    }
}
