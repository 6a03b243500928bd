//! Adds, changes and removes the domains that serve short links. Each domain has its own slugs.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use url::Url;

use crate::model::accounts::{Actor, Admin, UserId};
use crate::model::audit::Action;
use crate::model::links::Destination;
use crate::model::public_url::PublicUrl;
use crate::model::site::{Domain, DomainId, DomainSettings, Site, hosts};
use crate::model::{reserved_paths, time};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_DOMAINS: usize = 1000;
/// The size limit of the files that associate a domain with mobile apps. Apple reads no larger one.
const MAX_FILE_BYTES: usize = 128 * 1024;
const BYTE_ORDER_MARK: char = '\u{FEFF}';
/// The setting that holds the time of the database's last restore.
const RESTORED_AT_KEY: &str = "restored_at";
/// A domain that someone adds this soon after a restore may be one that the restore has lost.
const TIME_TO_ADD_AGAIN: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Who adds a domain.
#[derive(Clone, Copy)]
pub(super) enum AddedBy {
    Admin(Admin),
    /// The owner of a workspace, who has proved that the host is theirs.
    Owner(Actor),
    /// The server itself, because a restore has lost the domain.
    Recovery,
}

/// Whether links that a restore may have lost keep their domain from being removed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LostLinks {
    Protect,
    Ignore,
}

/// Returns a domain from this process's copy of the site.
pub fn find(duan: &Duan, _: Admin, id: DomainId) -> Result<Arc<Domain>> {
    find_any(duan, id)
}

/// Adds a domain with the host that the admin typed as `input`.
pub async fn add(
    duan: &Duan,
    admin: Admin,
    input: &str,
    settings: DomainSettings,
) -> Result<Arc<Domain>> {
    let host = parse_bare_host(input)?;
    add_as(duan, AddedBy::Admin(admin), &host, settings).await
}

/// Validates and stores the settings that `change` computes from the domain's current ones.
pub async fn change(
    duan: &Duan,
    admin: Admin,
    id: DomainId,
    change: impl FnOnce(DomainSettings) -> Result<DomainSettings>,
) -> Result<Arc<Domain>> {
    change_as(duan, admin.user(), id, change).await
}

/// Removes a domain, but only one that never had a link. A removed domain's host is served as the
/// default domain, where the same slugs may lead elsewhere.
pub async fn remove(duan: &Duan, admin: Admin, id: DomainId) -> Result<()> {
    remove_as(duan, admin.user(), id, LostLinks::Protect).await
}

/// Removes a domain like [`remove`], even if it may have had links that a restore has lost.
pub async fn force_remove(duan: &Duan, admin: Admin, id: DomainId) -> Result<()> {
    remove_as(duan, admin.user(), id, LostLinks::Ignore).await
}

/// Records that the database is restored from a backup, and so lacks the links made since.
pub(crate) async fn record_restore(db: &mut Connection, now: Timestamp) -> Result<()> {
    store::site::settings::put(db, RESTORED_AT_KEY, &now.to_string()).await?;
    Ok(store::site::domains::mark_links_as_lost(db).await?)
}

async fn was_restored_recently(db: &mut Connection, now: Timestamp) -> Result<bool> {
    let setting = store::site::settings::get(db, RESTORED_AT_KEY).await?;
    let restored_at = setting.as_deref().and_then(time::parse);
    Ok(restored_at.is_some_and(|at| now < at + TIME_TO_ADD_AGAIN))
}

pub(super) fn find_any(duan: &Duan, id: DomainId) -> Result<Arc<Domain>> {
    duan.site().domain(id).cloned().ok_or_else(Error::not_found)
}

pub(super) async fn add_as(
    duan: &Duan,
    added_by: AddedBy,
    host: &str,
    settings: DomainSettings,
) -> Result<Arc<Domain>> {
    let site = duan.site();
    if site.domains.len() >= MAX_DOMAINS {
        let message = message!("too-many-entries", limit = MAX_DOMAINS);
        return Err(Error::invalid("host", message));
    }
    let mut db = super::begin_change(duan).await?;
    let domain_url = duan.config.public_url.for_host(Some(host));
    let settings = validate_settings(&mut db, settings, &site, &domain_url).await?;
    let (by, workspace) = match added_by {
        AddedBy::Admin(admin) => (admin.user(), None),
        AddedBy::Owner(actor) => (Some(actor.user), Some(actor.workspace)),
        AddedBy::Recovery => (None, None),
    };
    let may_have_lost_links =
        matches!(added_by, AddedBy::Recovery) || was_restored_recently(&mut db, duan.now()).await?;
    let inserted =
        store::site::domains::insert(&mut db, host, &settings, workspace, may_have_lost_links)
            .await?;
    // The default domain's host is not in the database, so the insert cannot detect that conflict.
    let id = match inserted {
        Some(id) if host != site.default_domain().host => id,
        _ => {
            let message = message!("domain-taken", host = hosts::readable(host));
            return Err(Error::invalid("host", message));
        }
    };
    let detail = audit::describe_changes(&DomainSettings::default(), &settings)?;
    audit::record(duan, &mut db, by, Action::DomainAdded, host, &detail).await?;
    super::commit_change(duan, db).await?;
    find_any(duan, id)
}

pub(super) async fn change_as(
    duan: &Duan,
    by: Option<UserId>,
    id: DomainId,
    change: impl FnOnce(DomainSettings) -> Result<DomainSettings>,
) -> Result<Arc<Domain>> {
    let mut db = super::begin_change(duan).await?;
    let before = load(duan, &mut db, id).await?;
    let settings = change(before.settings.clone())?;
    let settings = validate_settings(&mut db, settings, &duan.site(), &before.url).await?;
    if settings != before.settings {
        store::site::domains::update(&mut db, id, &settings).await?;
        let detail = audit::describe_changes(&before.settings, &settings)?;
        audit::record(
            duan,
            &mut db,
            by,
            Action::DomainChanged,
            &before.host,
            &detail,
        )
        .await?;
        super::commit_change(duan, db).await?;
    }
    find_any(duan, id)
}

pub(super) async fn remove_as(
    duan: &Duan,
    by: Option<UserId>,
    id: DomainId,
    lost_links: LostLinks,
) -> Result<()> {
    let mut db = super::begin_change(duan).await?;
    let domain = load(duan, &mut db, id).await?;
    let in_use_error = || Error::conflict(message!("domain-in-use"));
    if domain.is_default {
        return Err(in_use_error());
    }
    let was_deleted = store::site::domains::delete_if_unused(&mut db, id).await?;
    if !was_deleted {
        return Err(in_use_error());
    }
    if domain.may_have_lost_links && lost_links == LostLinks::Protect {
        return Err(Error::conflict(message!("domain-lost-links")));
    }
    audit::record(duan, &mut db, by, Action::DomainRemoved, &domain.host, "").await?;
    super::commit_change(duan, db).await
}

/// Reads a domain from the database, which may be ahead of this process's copy.
async fn load(duan: &Duan, db: &mut Connection, id: DomainId) -> Result<Domain> {
    let domains = store::site::domains::all(db, &duan.config.public_url).await?;
    domains
        .into_iter()
        .find(|domain| domain.id == id)
        .ok_or_else(Error::not_found)
}

/// Parses a host, which may be typed with a scheme and a trailing slash. It refuses a path, a port,
/// a wildcard, a user name and an IPv6 address.
pub(super) fn parse_bare_host(input: &str) -> Result<String> {
    let host = hosts::parse("host", input)?;
    let trimmed = input.trim().trim_end_matches('/');
    let without_scheme = trimmed.rsplit("://").next().unwrap_or_default();
    let is_ipv6 = host.starts_with('[');
    if without_scheme.contains(['/', ':', '*', '@']) || is_ipv6 {
        return Err(Error::invalid("host", message!("domain-not-bare")));
    }
    Ok(host)
}

/// Validates and normalizes the settings of the domain that is served at `domain_url`.
async fn validate_settings(
    db: &mut Connection,
    settings: DomainSettings,
    site: &Site,
    domain_url: &PublicUrl,
) -> Result<DomainSettings> {
    for workspace in settings.workspaces.iter().flatten() {
        if !store::accounts::workspaces::exists(db, *workspace).await? {
            return Err(Error::invalid("workspaces", message!("workspace-unknown")));
        }
    }
    // These two URLs may lead to one of Duan's own pages, but not to a short link. Its slug might
    // be unknown, and the visitor would be redirected in a loop.
    let own_route = |url: &Option<String>| find_own_route(site, domain_url, url.as_deref()?);
    let home_url = parse_web_url("home_url", settings.home_url)?;
    if own_route(&home_url).is_some_and(|route| !route.starts_with("/-/")) {
        return Err(Error::invalid("home_url", message!("url-loop")));
    }
    let not_found_url = parse_web_url("not_found_url", settings.not_found_url)?;
    if own_route(&not_found_url).is_some_and(|route| !reserved_paths::is_reserved(&route)) {
        return Err(Error::invalid("not_found_url", message!("url-loop")));
    }
    Ok(DomainSettings {
        home_url,
        not_found_url,
        apple_app_site_association: parse_json_file(
            "apple_app_site_association",
            settings.apple_app_site_association,
        )?,
        asset_links: parse_json_file("asset_links", settings.asset_links)?,
        workspaces: settings.workspaces,
    })
}

/// Returns the route that `url` requests, if it leads to this server. `domain_url` is checked
/// separately, because a domain that is being added is not part of `site` yet.
fn find_own_route(site: &Site, domain_url: &PublicUrl, url: &str) -> Option<String> {
    if let Ok(parsed) = Url::parse(url)
        && let Some(route) = domain_url.route_of(&parsed)
    {
        return Some(route.to_owned());
    }
    Some(site.locate(url)?.route)
}

/// Parses an optional http or https URL from the input `field`.
pub(super) fn parse_web_url(field: &str, input: Option<String>) -> Result<Option<String>> {
    non_blank(input)
        .map(|url| Destination::parse_web(field, &url))
        .transpose()
}

/// Checks that an optional file from the input `field` is JSON, and normalizes its whitespace.
fn parse_json_file(field: &str, input: Option<String>) -> Result<Option<String>> {
    let Some(text) = non_blank(input) else {
        return Ok(None);
    };
    if text.len() > MAX_FILE_BYTES {
        let message = message!("text-too-long", limit = MAX_FILE_BYTES);
        return Err(Error::invalid(field, message));
    }
    let text = text
        .trim_start_matches(BYTE_ORDER_MARK)
        .trim()
        .replace("\r\n", "\n");
    if let Err(error) = serde_json::from_str::<serde_json::Value>(&text) {
        let message = message!("file-not-json", cause = error.to_string());
        return Err(Error::invalid(field, message));
    }
    Ok(Some(text))
}

fn non_blank(input: Option<String>) -> Option<String> {
    input.filter(|text| !text.trim().is_empty())
}
