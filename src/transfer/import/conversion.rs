//! Converting the text cells of an imported row to a validated link.
//!
//! An import is more lenient than creating a link, since the link is already in use elsewhere.
//! Where it can, it repairs or tolerates a problem, and adds a note to the report.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::slugs::DomainAndSlugs;
use super::{cells, dates};
use crate::accounts::Passwords;
use crate::i18n::{Language, Message};
use crate::links::{ImportedLink, LinkPatch};
use crate::model::accounts::Actor;
use crate::model::clicks::Counts;
use crate::model::imports::{DateOrder, Field, ImportOptions, Source};
use crate::model::links::link::{self, MAX_TITLE_CHARACTERS};
use crate::model::links::{Destination, Link, LinkContent, Options, RedirectStatus, Slug};
use crate::model::qr_style::QrStyle;
use crate::model::site::{Domain, Site};
use crate::model::text::line;
use crate::model::time::parse_time_zone;
use crate::tables::Record;
use crate::transfer::settings::Settings;
use crate::{Duan, Error, Result, message};

/// Converts the rows of one import to links.
pub struct Converter<'a> {
    duan: &'a Duan,
    pub actor: Actor,
    /// The server's domains and policy, as they were when the import started.
    pub site: Arc<Site>,
    /// The domain for links whose own host is not one of this server's domains.
    pub fallback_domain: Arc<Domain>,
    /// The time zone of times that name none.
    pub time_zone: TimeZone,
    date_order: Option<DateOrder>,
    /// The text by which this database recognizes its own exports.
    database_fingerprint: String,
}

/// The notes that are collected while one row is converted.
#[derive(Default)]
struct Notes {
    /// The notes for the import's report.
    messages: Vec<Message>,
    /// The reasons, in English, why creating this link would have been refused. They are stored
    /// with the link.
    tolerated_errors: Vec<String>,
}

impl<'a> Converter<'a> {
    /// Fails if the options name a domain that the workspace may not use, or an unknown time zone.
    pub fn new(duan: &'a Duan, actor: Actor, options: &ImportOptions) -> Result<Self> {
        let site = duan.site();
        let fallback_domain = match &options.domain {
            Some(host) => site
                .domain_for_new_link(Some(host), actor.workspace)?
                .clone(),
            None => site.default_domain().clone(),
        };
        let time_zone = match &options.time_zone {
            Some(name) => parse_time_zone("time_zone", name)?,
            None => TimeZone::UTC,
        };
        Ok(Self {
            duan,
            actor,
            site,
            fallback_domain,
            time_zone,
            date_order: options.date_order,
            database_fingerprint: duan.mark(),
        })
    }

    /// Converts one row to a link that is ready to be stored. An error fails only this row.
    pub async fn convert(&self, record: &Record) -> Result<ImportedLink> {
        if let Some(error) = &record.error {
            return Err(Error::conflict(error.clone()));
        }
        let settings = read_settings(record)?;
        let mut notes = Notes::default();
        if cells::has_garbled_text(record) {
            notes.messages.push(message!("text-garbled"));
        }

        let content = self
            .read_content(
                record,
                settings.redirect_status,
                settings.options,
                &mut notes,
            )
            .await?;
        let DomainAndSlugs { domain, slugs } =
            self.read_domain_and_slugs(record, &mut notes.messages)?;
        let slugs = self.validate_slugs(&slugs, &mut notes)?;
        let counts = Counts {
            clicks: cells::read_count(record, Field::Clicks)?.unwrap_or(0),
            bots: cells::read_count(record, Field::Bots)?.unwrap_or(0),
        };
        let created_at = self
            .read_time(record, Field::CreatedAt)?
            .unwrap_or_else(|| self.duan.now());
        let qr_style = self.validate_qr_style(settings.qr_style, &mut notes)?;
        let import_note = notes.tolerated_errors.join(" ");

        let link = Link {
            slug: slugs.first().cloned().unwrap_or_default(),
            aliases: slugs.into_iter().skip(1).collect(),
            counts,
            uses: uses_against_cap(record.source, settings.uses, &content.options, counts),
            is_blocked: content.options.awaits_password,
            disabled_reason: read_disabled_reason(record, settings.disabled_reason.as_deref()),
            import_note: (!import_note.is_empty()).then_some(import_note),
            qr_style,
            ..Link::new_unsaved(self.actor, domain, content, created_at)
        };
        Ok(ImportedLink {
            link,
            notes: notes.messages,
            is_case_variant: settings.is_case_variant,
            was_counted_here: settings.counted_by.as_ref() == Some(&self.database_fingerprint),
        })
    }

    /// Reads the parts of a link that a user can edit. `redirect_status` and `exported_options`
    /// come from the row's `settings` cell.
    async fn read_content(
        &self,
        record: &Record,
        redirect_status: Option<i64>,
        exported_options: Options,
        notes: &mut Notes,
    ) -> Result<LinkContent> {
        Ok(LinkContent {
            destination: self.parse_destination(record.get(Field::Url), notes)?,
            title: cells::read_title(record, &mut notes.messages),
            tags: cells::read_tags(record, &mut notes.messages),
            external_id: link::parse_external_id(Some(record.get(Field::ExternalId)))?,
            redirect_status: match redirect_status {
                Some(code) => RedirectStatus::from_code(code)?,
                None => RedirectStatus::default(),
            },
            expires_at: self.read_time(record, Field::ExpiresAt)?,
            planned_expires_at: None,
            options: self.read_options(record, exported_options, notes).await?,
        })
    }

    /// Parses the destination URL. One with a user name and password is tolerated from an admin.
    fn parse_destination(&self, text: &str, notes: &mut Notes) -> Result<Destination> {
        cells::check_decoded("url", text)?;
        let destination = match Destination::parse(text) {
            Ok(destination) => destination,
            Err(error) => {
                let destination = Destination::parse_with_credentials(text)?;
                self.tolerate_for_admin(error, notes)?;
                destination
            }
        };
        self.check_policy("url", destination.as_str(), notes)?;
        Ok(destination)
    }

    /// Combines the options from the row's `settings` cell with those that have columns of their
    /// own, which take precedence. They are validated as an edit of a link would be.
    async fn read_options(
        &self,
        record: &Record,
        exported: Options,
        notes: &mut Notes,
    ) -> Result<Options> {
        let had_password = exported.awaits_password
            || exported.password_hash.is_some()
            || cells::read_flag(record, Field::HasPassword);
        // Verifying a hash that Duan did not make could take any amount of memory.
        let password_hash = exported
            .password_hash
            .filter(|hash| Passwords::is_supported_hash(hash));
        // A protected link must not become public, so it is blocked until it gets a new password.
        let awaits_password = had_password && password_hash.is_none();
        if awaits_password {
            notes.messages.push(message!("password-not-in-file"));
        }

        let starts_at = self.read_time(record, Field::StartsAt)?;
        let max_clicks = cells::read_count(record, Field::MaxClicks)?.filter(|cap| *cap > 0);
        let patch = LinkPatch {
            starts_at: Some(starts_at.or(exported.starts_at)),
            max_clicks: Some(max_clicks.or(exported.max_clicks)),
            confirm: Some(exported.confirm),
            expired_url: Some(exported.expired_url),
            forward_query: Some(exported.forward_query),
            forward_path: Some(exported.forward_path),
            preview: Some(exported.preview),
            rules: Some(exported.rules),
            split: Some(exported.split),
            ..LinkPatch::default()
        };
        let mut options = Options {
            awaits_password,
            password_hash,
            ..Options::default()
        };
        patch.check(self.duan).await?.apply_options(&mut options);
        for destination in options.destinations() {
            self.check_policy(&destination.field, destination.url, notes)?;
        }
        Ok(options)
    }

    /// Reads a cell that holds a time. Returns `None` if it is empty or says "never".
    fn read_time(&self, record: &Record, field: Field) -> Result<Option<Timestamp>> {
        let text = record.get(field);
        dates::parse_timestamp(text, self.date_order, &self.time_zone).map_err(|_| {
            let reason = message!("import-date", value = line::excerpt(text));
            Error::invalid(field.name(), reason)
        })
    }

    /// Normalizes the slugs. One that visitors can reach, but that Duan would not let a user
    /// choose, is tolerated from an admin.
    fn validate_slugs(&self, slugs: &[String], notes: &mut Notes) -> Result<Vec<String>> {
        let mut normalized_slugs = Vec::new();
        for slug in slugs {
            let imported = Slug::parse_imported(slug)?;
            if let Some(error) = imported.creation_error {
                self.tolerate_for_admin(error, notes)?;
            }
            normalized_slugs.push(imported.text);
        }
        Ok(normalized_slugs)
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

    /// Checks a URL against the site's policy. A forbidden scheme is tolerated from an admin, but
    /// a forbidden host never is.
    fn check_policy(&self, field_name: &str, url: &str, notes: &mut Notes) -> Result<()> {
        self.site.policy.check_host(field_name, url)?;
        if let Err(error) = self.site.policy.check_scheme(field_name, url) {
            self.tolerate_for_admin(error, notes)?;
        }
        Ok(())
    }

    /// Handles an error that would stop a new link from being created, although the link works.
    /// For an admin it becomes a note, and for anyone else it fails the row.
    fn tolerate_for_admin(&self, error: Error, notes: &mut Notes) -> Result<()> {
        if !self.actor.is_admin {
            return Err(error);
        }
        let reason = error.log_and_describe(Language::ENGLISH);
        let note = message!("kept-all-the-same", reason = reason.as_str());
        notes.messages.push(note);
        notes.tolerated_errors.push(reason);
        Ok(())
    }
}

/// Parses the JSON in the row's `settings` cell, which Duan's own exports have.
fn read_settings(record: &Record) -> Result<Settings> {
    let json = record.get(Field::Settings);
    if json.is_empty() {
        return Ok(Settings::default());
    }
    serde_json::from_str(json).map_err(|error| {
        let reason = message!("file-not-json", cause = error.to_string());
        Error::invalid("settings", reason)
    })
}

/// Returns how many visits count against the link's click cap. Duan exports that number. For a
/// capped link from any other source, all of its visits count.
fn uses_against_cap(source: Source, exported_uses: i64, options: &Options, counts: Counts) -> i64 {
    if source == Source::Duan {
        exported_uses.max(0)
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
    let is_banned = cells::read_flag(record, Field::Banned);
    is_banned.then(|| "Banned where it was imported from".to_owned())
}
