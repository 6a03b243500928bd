//! From a row's cells to a link.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;
use url::Url;

use super::read::Record;
use super::{DateOrder, Field, Options, Source, dates, numbers};
use crate::accounts::{Actor, Passwords, parse_time_zone};
use crate::clicks::Counts;
use crate::links::{
    self, Adoptee, Destination, Link, LinkContent, MAX_TITLE_CHARACTERS, OptionsEdit, RedirectStatus, Slug,
    tags,
};
use crate::site::{Domain, Site};
use crate::text::{Language, Message, line};
use crate::transfer::settings::Settings;
use crate::{Duan, Error, Result, message};

const NO: [&str; 8] = ["", "false", "no", "0", "-", "null", "否", "无"];

pub struct Converter<'a> {
    duan: &'a Duan,
    actor: Actor,
    site: Arc<Site>,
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
    pub fn new(duan: &'a Duan, actor: Actor, options: &Options) -> Result<Self> {
        let site = duan.site();
        let domain = match &options.domain {
            Some(typed) => site.domain_for_new_link(Some(typed), actor.workspace)?.clone(),
            None => site.default_domain().clone(),
        };
        let zone = options
            .time_zone
            .as_deref()
            .map_or(Ok(TimeZone::UTC), |name| parse_time_zone("time_zone", name))?;
        Ok(Self { duan, actor, site, domain, zone, date_order: options.date_order, own_mark: duan.mark() })
    }

    pub async fn convert(&self, record: &Record) -> Result<Adoptee> {
        if let Some(fault) = &record.fault {
            return Err(Error::conflict(fault.clone()));
        }
        let mut notes = Notes::default();
        let settings: Settings = match record.get(Field::Settings) {
            "" => Settings::default(),
            json => serde_json::from_str(json).map_err(|error| {
                Error::invalid("settings", message!("file-not-json", cause = error.to_string()))
            })?,
        };
        let content = LinkContent {
            destination: self.destination(record.get(Field::Url), &mut notes)?,
            title: fitted(record.get(Field::Title), MAX_TITLE_CHARACTERS, || {
                notes.all.push(message!("title-cut", limit = MAX_TITLE_CHARACTERS))
            }),
            tags: read_tags(record, &mut notes),
            external_id: links::parse_external_id(Some(record.get(Field::ExternalId)))?,
            redirect_status: settings
                .redirect_status
                .map(RedirectStatus::from_code)
                .transpose()?
                .unwrap_or_default(),
            expires_at: self.time(record, Field::ExpiresAt)?,
            planned_expires_at: None,
            options: self.options(record, settings.options, &mut notes).await?,
        };
        let (domain, mut slugs) = self.names(record)?;
        for slug in &mut slugs {
            let (text, oddity) = Slug::foreign(slug)?;
            *slug = text;
            oddity.map(|refusal| self.tolerate(refusal, &mut notes)).transpose()?;
        }
        let counts = Counts {
            clicks: count(record, Field::Clicks)?.unwrap_or(0),
            bots: count(record, Field::Bots)?.unwrap_or(0),
        };
        let banned =
            is_yes(record.get(Field::Banned)).then(|| "Banned where it was imported from".to_owned());
        let qr_style = settings.qr_style.clone().checked(&self.duan.config.public_url).or_else(|_| {
            notes.all.push(message!("image-left-out"));
            crate::qr::Style { logo: None, ..settings.qr_style }.checked(&self.duan.config.public_url)
        });
        let created_at = self.time(record, Field::CreatedAt)?.unwrap_or_else(|| self.duan.now());
        let link = Link {
            slug: slugs.first().cloned().unwrap_or_default(),
            aliases: slugs.into_iter().skip(1).collect(),
            counts,
            uses: if record.source == Source::Duan {
                settings.uses.max(0)
            } else {
                content.options.max_clicks.map_or(0, |_| counts.clicks + counts.bots)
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
        let was_counted_here = settings.counted_by.is_some_and(|mark| mark == self.own_mark);
        Ok(Adoptee { link, notes: notes.all, is_case_twin: settings.case_twin, was_counted_here })
    }

    /// What creation would refuse, but works, goes in for an admin.
    fn tolerate(&self, refusal: Error, notes: &mut Notes) -> Result<()> {
        if !self.actor.is_admin {
            return Err(refusal);
        }
        let reason = refusal.report(Language::English);
        notes.all.push(message!("kept-all-the-same", reason = reason.as_str()));
        notes.oddities.push(reason);
        Ok(())
    }

    fn destination(&self, typed: &str, notes: &mut Notes) -> Result<Destination> {
        check_readable("url", typed)?;
        let destination = Destination::parse(typed).or_else(|refusal| {
            let destination = Destination::parse_with_credentials(typed)?;
            self.tolerate(refusal, notes).map(|()| destination)
        })?;
        self.check_policy("url", destination.as_str(), notes).map(|()| destination)
    }

    fn check_policy(&self, field: &str, address: &str, notes: &mut Notes) -> Result<()> {
        self.site.policy.check_host(field, address)?;
        self.site.policy.check_scheme(field, address).or_else(|refusal| self.tolerate(refusal, notes))
    }

    fn time(&self, record: &Record, field: Field) -> Result<Option<Timestamp>> {
        let typed = record.get(field);
        dates::read(typed, self.date_order, &self.zone).ok_or_else(|| {
            Error::invalid(field.name(), message!("import-date", value = line::excerpt(typed)))
        })
    }

    async fn options(
        &self,
        record: &Record,
        given: links::Options,
        notes: &mut Notes,
    ) -> Result<links::Options> {
        let had_password =
            given.awaits_password || given.password_hash.is_some() || is_yes(record.get(Field::HasPassword));
        let password_hash = given.password_hash.filter(|hash| Passwords::is_own(hash));
        let edit = OptionsEdit {
            starts_at: Some(self.time(record, Field::StartsAt)?.or(given.starts_at)),
            max_clicks: Some(count(record, Field::MaxClicks)?.filter(|cap| *cap > 0).or(given.max_clicks)),
            password: None,
            confirm: Some(given.confirm),
            expired_url: Some(given.expired_url),
            forward_query: Some(given.forward_query),
            forward_path: Some(given.forward_path),
            preview: Some(given.preview),
            rules: Some(given.rules),
            split: Some(given.split),
        };
        let awaits_password = had_password && password_hash.is_none();
        notes.all.extend(awaits_password.then(|| message!("password-not-in-file")));
        let options = edit.check(self.duan).await?.apply(links::Options {
            awaits_password,
            password_hash,
            ..Default::default()
        });
        options.destinations().try_for_each(|(field, address)| self.check_policy(&field, address, notes))?;
        Ok(options)
    }

    /// The link's domain, and its slugs with the one to show first.
    fn names(&self, record: &Record) -> Result<(&Arc<Domain>, Vec<String>)> {
        let links = |field: Field, separators: &[char]| -> Vec<(Option<String>, String)> {
            record
                .get(field)
                .split(separators)
                .map(str::trim)
                .filter(|typed| !typed.is_empty())
                .map(|typed| self.short_link(typed, record.source))
                .collect()
        };
        let is_exact = matches!(record.source, Source::Duan);
        let (short, slug) = (links(Field::ShortUrl, &['\n']).pop(), links(Field::Slug, &['\n']).pop());
        // A spreadsheet makes 7 of the slug 007, and leaves the whole short link alone.
        let is_mangled = |slug: &str, whole: &str| {
            slug != whole && slug.parse::<f64>().is_ok_and(|number| whole.parse() == Ok(number))
        };
        let main = match (slug, short) {
            (Some((None, slug)), Some((host, whole))) => {
                Some((host, if is_mangled(&slug, &whole) { whole } else { slug }))
            }
            (slug, short) => slug.or(short),
        };
        let aliases =
            links(Field::Aliases, if is_exact { &['\n'] } else { &['\n', ',', '，', ';', '|', ' '] });
        let names =
            Vec::from_iter(links(Field::CustomUrl, &['\n', ',', ' ']).into_iter().chain(main).chain(aliases));
        names.iter().try_for_each(|(_, slug)| check_readable("slug", slug))?;

        let named = Some(record.get(Field::Domain))
            .filter(|typed| !typed.is_empty())
            .and_then(|typed| self.site.domain_typed(typed));
        let domain = names
            .iter()
            .find_map(|(host, _)| self.site.domain_named(host.as_deref()?))
            .or(named)
            .unwrap_or(&self.domain);
        if !domain.is_open_to(self.actor.workspace) {
            self.site.domain_for_new_link(Some(&domain.host), self.actor.workspace)?;
        }
        Ok((domain, names.into_iter().map(|(_, slug)| slug).collect()))
    }

    /// The host and the slug of a short link, with or without its scheme, or of a bare slug.
    fn short_link(&self, typed: &str, source: Source) -> (Option<String>, String) {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let has_host = typed
            .split_once('/')
            .is_some_and(|(first, _)| first.contains(['.', ':']) || first == "localhost");
        let has_scheme = typed.starts_with("http://") || typed.starts_with("https://");
        let address = if has_scheme { typed.to_owned() } else { format!("https://{typed}") };
        match Url::parse(&address).ok().filter(|_| has_scheme || (has_host && source != Source::Duan)) {
            Some(url) => {
                let route =
                    self.site.locate(&address).map_or_else(|| url.path().to_owned(), |(_, route)| route);
                (url.host_str().map(str::to_owned), decoded(route.trim_matches('/')))
            }
            None if source == Source::Shlink => (None, decoded(typed)),
            None if source == Source::Duan => (None, typed.to_owned()),
            None => (None, typed.trim_matches('/').to_owned()),
        }
    }
}

fn is_yes(typed: &str) -> bool {
    !NO.contains(&typed.to_lowercase().as_str())
}

/// A link with a character that the file's encoding could not give would lead astray.
fn check_readable(field: &str, text: &str) -> Result<()> {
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
                Error::invalid(field.name(), message!("import-count", value = line::excerpt(typed)))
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
        Source::Sheet if !record.get(Field::Tags).contains('\n') => &[',', '，', ';', '；', '|', '、'],
        Source::Shlink => &['\n', ',', '，', '|'],
        _ => &['\n', ',', '，'],
    };
    let (mut is_cut, mut typed) =
        (false, record.get(Field::Tags).split(separators).filter(|tag| !tag.trim().is_empty()));
    let kept = Vec::from_iter(
        typed
            .by_ref()
            .take(tags::MAX_TAGS)
            .filter_map(|tag| fitted(tag, tags::MAX_CHARACTERS, || is_cut = true)),
    );
    if is_cut || typed.next().is_some() {
        notes.all.push(message!("tags-cut", count = tags::MAX_TAGS, limit = tags::MAX_CHARACTERS));
    }
    tags::parse(&kept).unwrap_or_default()
}
