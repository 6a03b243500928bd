//! From a row's cells to a link.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{dates, numbers};
use crate::accounts::Passwords;
use crate::i18n::{Language, Message};
use crate::links::ImportedLink;
use crate::links::LinkPatch;
use crate::model::accounts::Actor;
use crate::model::clicks::Counts;
use crate::model::imports::{DateOrder, Field, ImportOptions, Source};
use crate::model::links::link::{self, MAX_TITLE_CHARACTERS};
use crate::model::links::{Destination, Link, LinkContent, Options, RedirectStatus, Slug, tags};
use crate::model::site::{Domain, Site};
use crate::model::text::line;
use crate::model::time::parse_time_zone;
use crate::tables::Record;
use crate::transfer::settings::Settings;
use crate::{Duan, Error, Result, message};

const NO: [&str; 8] = ["", "false", "no", "0", "-", "null", "否", "无"];

pub struct Converter<'a> {
    duan: &'a Duan,
    pub actor: Actor,
    pub site: Arc<Site>,
    /// For links whose own is not one of ours.
    pub domain: Arc<Domain>,
    pub zone: TimeZone,
    date_order: Option<DateOrder>,
    own_mark: String,
}

/// What is noted about one row.
#[derive(Default)]
struct Notes {
    all: Vec<Message>,
    /// Why creation would have refused it.
    oddities: Vec<String>,
}

impl<'a> Converter<'a> {
    pub fn new(duan: &'a Duan, actor: Actor, options: &ImportOptions) -> Result<Self> {
        let site = duan.site();
        let domain = match &options.domain {
            Some(typed) => site
                .domain_for_new_link(Some(typed), actor.workspace)?
                .clone(),
            None => site.default_domain().clone(),
        };
        let zone = options
            .time_zone
            .as_deref()
            .map_or(Ok(TimeZone::UTC), |name| parse_time_zone("time_zone", name))?;
        Ok(Self {
            duan,
            actor,
            site,
            domain,
            zone,
            date_order: options.date_order,
            own_mark: duan.mark(),
        })
    }

    pub async fn convert(&self, record: &Record) -> Result<ImportedLink> {
        if let Some(fault) = &record.fault {
            return Err(Error::conflict(fault.clone()));
        }
        let mut notes = Notes::default();
        let settings: Settings = match record.get(Field::Settings) {
            "" => Settings::default(),
            json => serde_json::from_str(json).map_err(|error| {
                Error::invalid(
                    "settings",
                    message!("file-not-json", cause = error.to_string()),
                )
            })?,
        };
        if [Field::Title, Field::Tags]
            .iter()
            .any(|field| record.get(*field).contains(char::REPLACEMENT_CHARACTER))
        {
            notes.all.push(message!("text-garbled"));
        }
        let content = LinkContent {
            destination: self.destination(record.get(Field::Url), &mut notes)?,
            title: fitted(record.get(Field::Title), MAX_TITLE_CHARACTERS, || {
                notes
                    .all
                    .push(message!("title-cut", limit = MAX_TITLE_CHARACTERS))
            }),
            tags: read_tags(record, &mut notes),
            external_id: link::parse_external_id(Some(record.get(Field::ExternalId)))?,
            redirect_status: settings
                .redirect_status
                .map(RedirectStatus::from_code)
                .transpose()?
                .unwrap_or_default(),
            expires_at: self.time(record, Field::ExpiresAt)?,
            planned_expires_at: None,
            options: self.options(record, settings.options, &mut notes).await?,
        };
        let (domain, mut slugs) = self.names(record, &mut notes.all)?;
        for slug in &mut slugs {
            let (text, oddity) = Slug::foreign(slug)?;
            *slug = text;
            oddity
                .map(|refusal| self.tolerate(refusal, &mut notes))
                .transpose()?;
        }
        let counts = Counts {
            clicks: count(record, Field::Clicks)?.unwrap_or(0),
            bots: count(record, Field::Bots)?.unwrap_or(0),
        };
        let banned = is_yes(record.get(Field::Banned))
            .then(|| "Banned where it was imported from".to_owned());
        let qr_style = settings
            .qr_style
            .clone()
            .checked(&self.duan.config.public_url)
            .or_else(|_| {
                notes.all.push(message!("image-left-out"));
                crate::model::qr_style::QrStyle {
                    logo: None,
                    ..settings.qr_style
                }
                .checked(&self.duan.config.public_url)
            });
        let created_at = self
            .time(record, Field::CreatedAt)?
            .unwrap_or_else(|| self.duan.now());
        let link = Link {
            slug: slugs.first().cloned().unwrap_or_default(),
            aliases: slugs.into_iter().skip(1).collect(),
            counts,
            uses: if record.source == Source::Duan {
                settings.uses.max(0)
            } else {
                content
                    .options
                    .max_clicks
                    .map_or(0, |_| counts.clicks + counts.bots)
            },
            is_blocked: content.options.awaits_password,
            disabled_reason: settings
                .disabled_reason
                .as_deref()
                .and_then(|reason| fitted(reason, MAX_TITLE_CHARACTERS, || ()))
                .or(banned),
            import_note: Some(notes.oddities.join(" ")).filter(|note| !note.is_empty()),
            qr_style: qr_style?,
            ..Link::unborn(self.actor, domain, content, created_at)
        };
        let was_counted_here = settings
            .counted_by
            .is_some_and(|mark| mark == self.own_mark);
        Ok(ImportedLink {
            link,
            notes: notes.all,
            is_case_twin: settings.case_twin,
            was_counted_here,
        })
    }

    /// What creation would refuse, but works, goes in for an admin.
    fn tolerate(&self, refusal: Error, notes: &mut Notes) -> Result<()> {
        if !self.actor.is_admin {
            return Err(refusal);
        }
        let reason = refusal.report(Language::ENGLISH);
        notes
            .all
            .push(message!("kept-all-the-same", reason = reason.as_str()));
        notes.oddities.push(reason);
        Ok(())
    }

    fn destination(&self, typed: &str, notes: &mut Notes) -> Result<Destination> {
        check_readable("url", typed)?;
        let destination = Destination::parse(typed).or_else(|refusal| {
            let destination = Destination::parse_with_credentials(typed)?;
            self.tolerate(refusal, notes).map(|()| destination)
        })?;
        self.check_policy("url", destination.as_str(), notes)
            .map(|()| destination)
    }

    fn check_policy(&self, field: &str, address: &str, notes: &mut Notes) -> Result<()> {
        self.site.policy.check_host(field, address)?;
        self.site
            .policy
            .check_scheme(field, address)
            .or_else(|refusal| self.tolerate(refusal, notes))
    }

    fn time(&self, record: &Record, field: Field) -> Result<Option<Timestamp>> {
        let typed = record.get(field);
        dates::read(typed, self.date_order, &self.zone).ok_or_else(|| {
            Error::invalid(
                field.name(),
                message!("import-date", value = line::excerpt(typed)),
            )
        })
    }

    async fn options(&self, record: &Record, given: Options, notes: &mut Notes) -> Result<Options> {
        let had_password = given.awaits_password
            || given.password_hash.is_some()
            || is_yes(record.get(Field::HasPassword));
        let password_hash = given.password_hash.filter(|hash| Passwords::is_own(hash));
        let patch = LinkPatch {
            starts_at: Some(self.time(record, Field::StartsAt)?.or(given.starts_at)),
            max_clicks: Some(
                count(record, Field::MaxClicks)?
                    .filter(|cap| *cap > 0)
                    .or(given.max_clicks),
            ),
            confirm: Some(given.confirm),
            expired_url: Some(given.expired_url),
            forward_query: Some(given.forward_query),
            forward_path: Some(given.forward_path),
            preview: Some(given.preview),
            rules: Some(given.rules),
            split: Some(given.split),
            ..LinkPatch::default()
        };
        let awaits_password = had_password && password_hash.is_none();
        notes
            .all
            .extend(awaits_password.then(|| message!("password-not-in-file")));
        let mut options = Options {
            awaits_password,
            password_hash,
            ..Default::default()
        };
        patch.check(self.duan).await?.apply_options(&mut options);
        options
            .destinations()
            .try_for_each(|(field, address)| self.check_policy(&field, address, notes))?;
        Ok(options)
    }
}

fn is_yes(typed: &str) -> bool {
    !NO.contains(&typed.to_lowercase().as_str())
}

/// A link with a character that the file's encoding could not give would lead astray.
pub(super) fn check_readable(field: &str, text: &str) -> Result<()> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        Err(Error::invalid(field, message!("import-bad-bytes")))
    } else {
        Ok(())
    }
}

fn count(record: &Record, field: Field) -> Result<Option<i64>> {
    let typed = Some(record.get(field)).filter(|typed| !["", "-", "null"].contains(typed));
    typed
        .map(|typed| {
            numbers::count(typed).ok_or_else(|| {
                Error::invalid(
                    field.name(),
                    message!("import-count", value = line::excerpt(typed)),
                )
            })
        })
        .transpose()
}

/// As one line of at most `limit` characters.
fn fitted(text: &str, limit: usize, when_cut: impl FnOnce()) -> Option<String> {
    let text = text.replace(char::is_control, " ");
    let mut characters = text.trim().chars();
    let kept: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        when_cut();
    }
    Some(kept.trim_end().to_owned()).filter(|kept| !kept.is_empty())
}

fn read_tags(record: &Record, notes: &mut Notes) -> Vec<String> {
    let separators: &[char] = match record.source {
        Source::Sheet if !record.get(Field::Tags).contains('\n') => {
            &[',', '，', ';', '；', '|', '、']
        }
        Source::Shlink => &['\n', ',', '，', '|'],
        _ => &['\n', ',', '，'],
    };
    let (mut is_cut, mut typed) = (
        false,
        record
            .get(Field::Tags)
            .split(separators)
            .filter(|tag| !tag.trim().is_empty()),
    );
    let kept = Vec::from_iter(
        typed
            .by_ref()
            .take(tags::MAX_TAGS)
            .filter_map(|tag| fitted(tag, tags::MAX_CHARACTERS, || is_cut = true)),
    );
    if is_cut || typed.next().is_some() {
        notes.all.push(message!(
            "tags-cut",
            count = tags::MAX_TAGS,
            limit = tags::MAX_CHARACTERS
        ));
    }
    tags::parse(&kept).unwrap_or_default()
}
