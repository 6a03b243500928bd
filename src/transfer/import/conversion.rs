//! Converting the text cells of an imported row to a validated link.
//!
//! A person's own sheet is checked as the editor checks a link. An export is treated more
//! leniently, since its links are already in use: an admin may keep one that the editor would
//! refuse.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::cells::{self, LinkState};
use super::dates::BareDate;
use super::fields;
use super::settings_cells::RowSettings;
use super::slugs::DomainAndSlugs;
use crate::i18n::{Language, Message};
use crate::links::{ImportedLink, defaults};
use crate::model::accounts::Actor;
use crate::model::clicks::Counts;
use crate::model::imports::{DateOrder, Field, ImportOptions, Source};
use crate::model::links::link::MAX_TITLE_CHARACTERS;
use crate::model::links::{Destination, Link, LinkContent, Options, Slug, Status};
use crate::model::qr_style::QrStyle;
use crate::model::site::{Domain, Site};
use crate::model::text::line;
use crate::model::time::parse_time_zone;
use crate::tables::names::FAILURE_COLUMN;
use crate::tables::{Record, VISITORS_QUERY_WINS};
use crate::transfer::settings::Settings;
use crate::{Duan, Error, Result, message};

/// Converts the rows of one import to links.
pub struct Converter<'a> {
    pub duan: &'a Duan,
    pub actor: Actor,
    /// The server's domains and policy, as they were when the import started.
    pub site: Arc<Site>,
    /// The domain for links whose own host is not one of this server's domains.
    pub fallback_domain: Arc<Domain>,
    /// The workspace's default domain, if an update must look there too.
    pub workspace_domain: Option<Arc<Domain>>,
    /// The time zone of times that name none.
    pub time_zone: TimeZone,
    pub date_order: Option<DateOrder>,
    /// Whether rows change the links that exist.
    updates: bool,
    /// The text by which this database recognizes its own exports.
    database_fingerprint: String,
}

/// The notes that are collected while one row is converted.
struct Notes {
    /// The notes for the import's report.
    messages: Vec<Message>,
    /// Whether the row may keep what the editor would refuse.
    is_lenient: bool,
    /// The reasons, in English, why creating this link would have been refused. They are stored
    /// with the link.
    tolerated_errors: Vec<String>,
}

impl<'a> Converter<'a> {
    /// Fails if the options name a domain that the workspace may not use, or an unknown time zone.
    pub async fn new(duan: &'a Duan, actor: Actor, options: &ImportOptions) -> Result<Self> {
        let site = duan.site();
        let fallback_domain = match &options.domain {
            Some(host) => site
                .domain_for_new_link(Some(host), actor.workspace)?
                .clone(),
            None => site.default_domain().clone(),
        };
        let workspace_domain = defaults::chosen_domain(duan, &site, actor.workspace)
            .await?
            .filter(|domain| options.update && options.domain.is_none() && !domain.is_default);
        let time_zone = match &options.time_zone {
            Some(name) => parse_time_zone("time_zone", name)?,
            None => TimeZone::UTC,
        };
        Ok(Self {
            duan,
            actor,
            site,
            fallback_domain,
            workspace_domain,
            time_zone,
            date_order: options.date_order,
            updates: options.update,
            database_fingerprint: duan.mark(),
        })
    }

    /// Converts one row to a link that is ready to be stored. An error fails only this row.
    pub async fn convert(&self, record: &Record) -> Result<ImportedLink> {
        if let Some(error) = &record.error {
            return Err(error.clone());
        }
        let is_exported = is_exported(record);
        let mut notes = Notes {
            messages: notes_on_text(record),
            is_lenient: is_exported && self.actor.is_admin,
            tolerated_errors: Vec::new(),
        };
        let settings = RowSettings::read(record, &mut notes.messages)?;
        check_no_pattern(record)?;

        let has_destination = record.has(Field::Url) || !self.updates || !record.has_slug();
        let destination = if has_destination {
            self.parse_destination(record, &mut notes)?
        } else {
            Destination::from_stored(String::new())
        };
        let patch = self.read_patch(record, &settings, &mut notes.messages)?;
        let patch = patch.check(self.duan).await?;
        let password = fields::read_password(record, &settings);
        let mut content = LinkContent::new(destination);
        content.options.forward_query = record.is_on_by_default(Field::ForwardQuery);
        content.options.forward_path = record.is_on_by_default(Field::ForwardPath);
        patch.apply(&mut content)?;
        password.apply(&mut content);
        if content.title.is_none()
            && let Some(label) = &record.label
        {
            content.title = cells::read_title(label, &mut notes.messages);
        }
        for destination in content.options.destinations() {
            self.check_policy(&destination.field, destination.url, &mut notes)?;
        }
        notes.messages.extend(note_on_forwarding(record, &content));
        if !is_exported {
            content.check_lifetime(self.duan.now())?;
        }

        let link = self
            .build_link(record, content, &settings, &mut notes)
            .await?;
        let coverage = fields::read_coverage(record, &settings);
        let is_disabled_without_ban = fields::is_closed_like_a_blocked_link(record)
            && settings.has("disabled_reason")
            && link.disabled_reason.is_none();
        let settings = settings.values;
        let is_closed = fields::read_is_closed(record, &link, &settings)?;
        notes
            .messages
            .extend(self.note_on_state(record, &link, is_closed));
        Ok(ImportedLink {
            has_destination,
            has_conflicting_slugs: self.has_conflicting_slugs(record),
            has_aliases: record.has(Field::Aliases),
            patch,
            password,
            is_closed,
            may_have_been_blocked: is_closed == Some(true)
                && fields::is_closed_like_a_blocked_link(record),
            is_disabled_without_ban,
            coverage,
            has_failed_before: record
                .cells()
                .any(|(column, _)| column.name == FAILURE_COLUMN),
            has_details: record.has_details(),
            expiry_at_start_of_day: self.read_time_as(
                record,
                Field::ExpiresAt,
                BareDate::StartOfDay,
            )?,
            notes: notes.messages,
            is_exported,
            is_case_variant: settings.is_case_variant,
            was_counted_here: self.was_counted_here(record, &settings),
            link,
        })
    }

    /// Adds the slugs, and all that a user cannot edit, to a link's content.
    async fn build_link(
        &self,
        record: &Record,
        content: LinkContent,
        settings: &RowSettings,
        notes: &mut Notes,
    ) -> Result<Link> {
        let exported_uses = settings.has("uses").then_some(settings.values.uses);
        let settings = &settings.values;
        let DomainAndSlugs { domain, slugs } =
            self.read_domain_and_slugs(record, &mut notes.messages)?;
        let slugs = validate_slugs(&slugs, notes)?;
        let domain = match domain {
            Some(domain) => domain,
            None => self.choose_unnamed_domain(slugs.first()).await?,
        };
        let counts = Counts {
            clicks: cells::read_total(record, Field::Clicks, &mut notes.messages),
            bots: cells::read_total(record, Field::Bots, &mut notes.messages),
        };
        let created_at = self.read_created_at(record, notes);
        let qr_style = self.validate_qr_style(settings.qr_style.clone(), notes)?;
        let import_note = notes.tolerated_errors.join(" ");
        Ok(Link {
            slug: slugs.first().cloned().unwrap_or_default(),
            aliases: slugs.into_iter().skip(1).collect(),
            counts,
            uses: uses_against_cap(exported_uses, &content.options, counts),
            is_blocked: content.options.awaits_password,
            disabled_reason: read_disabled_reason(record, settings.disabled_reason.as_deref()),
            import_note: (!import_note.is_empty()).then_some(import_note),
            qr_style,
            ..Link::new_unsaved(self.actor, domain, content, created_at)
        })
    }

    /// Reads when the link was made. It works without that, so a cell that cannot be read is noted.
    fn read_created_at(&self, record: &Record, notes: &mut Notes) -> Timestamp {
        let created_at = self
            .read_time(record, Field::CreatedAt)
            .unwrap_or_else(|_| {
                notes
                    .messages
                    .push(cells::unreadable_cell(record, Field::CreatedAt));
                None
            });
        created_at.unwrap_or_else(|| self.duan.now())
    }

    /// Parses the destination URL. An export may have one with a user name and password.
    fn parse_destination(&self, record: &Record, notes: &mut Notes) -> Result<Destination> {
        let text = record.get(Field::Url);
        cells::check_decoded("url", text)?;
        if text.starts_with('/') && !text.starts_with("//") {
            return Err(Error::invalid(
                "url",
                message!("import-path", value = line::excerpt(text)),
            ));
        }
        let destination = match Destination::parse(text) {
            Ok(destination) => destination,
            Err(error) => {
                let destination = Destination::parse_with_credentials(text)?;
                notes.tolerate(error)?;
                destination
            }
        };
        self.check_policy("url", destination.as_str(), notes)?;
        Ok(destination)
    }

    /// Returns a note if the link works although its status says otherwise.
    fn note_on_state(
        &self,
        record: &Record,
        link: &Link,
        is_closed: Option<bool>,
    ) -> Option<Message> {
        let status = record.get(Field::Status);
        let is_contradicted = cells::parse_state(status, record.source()) == LinkState::Ended
            && is_closed != Some(true)
            && link.status(self.duan.now()) == Status::Active;
        is_contradicted.then(|| message!("status-contradicted", value = line::excerpt(status)))
    }

    /// Returns whether the row's clicks are this database's own, which a link must not gain again.
    ///
    /// An export says so in its settings. But someone who edits it in a spreadsheet may delete that
    /// column, and then it is known by its short links, or by being used for an update.
    fn was_counted_here(&self, record: &Record, settings: &Settings) -> bool {
        if let Some(fingerprint) = &settings.counted_by {
            return *fingerprint == self.database_fingerprint;
        }
        let is_on_this_site = || {
            self.site
                .locate_typed(record.get(Field::ShortUrl))
                .is_some()
        };
        matches!(record.source(), Source::Duan | Source::Sheet)
            && (self.updates || is_on_this_site())
    }

    /// Validates the style of the link's QR code. If that fails, it tries again without the logo.
    fn validate_qr_style(&self, style: QrStyle, notes: &mut Notes) -> Result<QrStyle> {
        let public_url = &self.duan.config.public_url;
        if let Ok(valid) = style.clone().validate(public_url) {
            return Ok(valid);
        }
        notes.messages.push(message!("image-left-out"));
        let without_logo = QrStyle {
            logo: None,
            ..style
        };
        without_logo.validate(public_url)
    }

    /// Checks a URL against the site's policy. A forbidden scheme may be tolerated, but a forbidden
    /// host never is.
    fn check_policy(&self, field_name: &str, url: &str, notes: &mut Notes) -> Result<()> {
        self.site.policy.check_host(field_name, url)?;
        if let Err(error) = self.site.policy.check_scheme(field_name, url) {
            notes.tolerate(error)?;
        }
        Ok(())
    }
}

impl Notes {
    /// Handles an error that would stop a new link from being created, although the link works.
    /// It becomes a note if the row is treated leniently, and else fails the row.
    fn tolerate(&mut self, error: Error) -> Result<()> {
        if !self.is_lenient {
            return Err(error);
        }
        let reason = error.log_and_describe(Language::ENGLISH);
        self.messages
            .push(message!("kept-all-the-same", reason = reason.as_str()));
        self.tolerated_errors.push(reason);
        Ok(())
    }
}

/// Returns whether a row describes a link that already works elsewhere. One that someone has added
/// to an export by hand does not: it lacks the short link that the export has a column for.
fn is_exported(record: &Record) -> bool {
    let lacks_short_url = record.source() == Source::Duan && record.get(Field::ShortUrl).is_empty();
    record.source() != Source::Sheet && record.has_slug() && !lacks_short_url
}

/// Returns the notes on how a row's text was read, and on what of it is left out.
fn notes_on_text(record: &Record) -> Vec<Message> {
    let mut notes = record.notes.clone();
    if cells::has_garbled_text(record) {
        notes.push(message!("text-garbled"));
    } else if cells::has_mojibake(record) {
        notes.push(message!(
            "title-mojibake",
            title = line::excerpt(record.get(Field::Title))
        ));
    }
    if record.source() == Source::Sheet {
        notes.extend(cells::note_on_typed_url(record.get(Field::Url)));
        notes.extend(cells::note_on_typed_slug(record.get(Field::Slug)));
    }
    cells::note_ignored_cells(record, &mut notes);
    notes
}

/// Returns a note if visitors could override the destination's own parameters, which in Duan they
/// cannot.
fn note_on_forwarding(record: &Record, content: &LinkContent) -> Option<Message> {
    let could_override = content.options.forward_query
        && VISITORS_QUERY_WINS.contains(&record.source())
        && content
            .destinations()
            .any(|destination| destination.url.contains('?'));
    could_override.then(|| message!("query-not-overridden"))
}

/// Fails if a row is a pattern or a template in the syntax of its source. Taken as it is written,
/// it would be a link that nobody visits, or one that leads nowhere.
pub fn check_no_pattern(record: &Record) -> Result<()> {
    let slug = record.get(Field::Slug);
    let url = record.get(Field::Url);
    let pattern = match record.source() {
        Source::Golink if url.contains("{{") => url,
        Source::Redirects
            if slug.contains(['*', '?']) || slug.contains("/:") || slug.starts_with('~') =>
        {
            slug
        }
        Source::Redirects if url.contains(":splat") => url,
        _ => return Ok(()),
    };
    Err(Error::conflict(message!(
        "import-pattern",
        text = line::excerpt(pattern)
    )))
}

/// Normalizes the slugs. One that visitors can reach, but that Duan would not let a user choose,
/// may be tolerated.
fn validate_slugs(slugs: &[String], notes: &mut Notes) -> Result<Vec<String>> {
    let mut normalized_slugs = Vec::new();
    for slug in slugs {
        if slug.is_empty() {
            return Err(Error::invalid("slug", message!("import-bare-domain")));
        }
        let imported = Slug::parse_imported(slug)?;
        if let Some(error) = imported.creation_error {
            notes.tolerate(error)?;
        }
        normalized_slugs.push(imported.text);
    }
    Ok(normalized_slugs)
}

/// Returns how many visits count against the link's click cap. Duan exports that number among its
/// settings. For any other capped link, all of its visits count.
fn uses_against_cap(exported_uses: Option<i64>, options: &Options, counts: Counts) -> i64 {
    if let Some(uses) = exported_uses {
        uses.max(0)
    } else if options.max_clicks.is_some() {
        counts.clicks + counts.bots
    } else {
        0
    }
}

/// Returns why the link is disabled: the reason that Duan exported, or else that the row marks it
/// as banned. Returns `None` for a link that is not disabled.
fn read_disabled_reason(record: &Record, exported_reason: Option<&str>) -> Option<String> {
    if let Some(reason) = exported_reason
        && let Some(line) = cells::fit_to_line(reason, MAX_TITLE_CHARACTERS).text
    {
        return Some(line);
    }
    let is_banned = cells::is_any_set(record, Field::Banned);
    is_banned.then(|| "Banned where it was imported from".to_owned())
}
