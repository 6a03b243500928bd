//! The domains on which links live. Each has slugs of its own.

use std::sync::Arc;

use crate::model::accounts::Admin;
use crate::model::audit::Action;
use crate::model::links::Destination;
use crate::model::public_url::PublicUrl;
use crate::model::reserved_paths;
use crate::model::site::{Domain, DomainId, DomainSettings, Site, hosts};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_DOMAINS: usize = 1000;
/// Apple reads no larger one.
const MAX_FILE_BYTES: usize = 128 << 10;

impl DomainSettings {
    async fn checked(self, db: &mut Connection, site: &Site, url: &PublicUrl) -> Result<Self> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        // A slug of our own might be unknown, and lead here again.
        let address = |field: &str, typed: Option<String>, may_lead_to: fn(&str) -> bool| {
            let Some(typed) = given(typed) else {
                return Ok(None);
            };
            let address = Destination::parse_web(field, &typed)?;
            let here = url::Url::parse(&address)
                .ok()
                .and_then(|parsed| Some(url.route_of(&parsed)?.to_owned()));
            match here.or_else(|| Some(site.locate(&address)?.1)) {
                Some(route) if !may_lead_to(&route) => {
                    Err(Error::invalid(field, message!("url-loop")))
                }
                _ => Ok(Some(address)),
            }
        };
        for workspace in self.workspaces.iter().flatten() {
            if !store::accounts::workspaces::exists(db, *workspace).await? {
                return Err(Error::invalid("workspaces", message!("workspace-unknown")));
            }
        }
        Ok(Self {
            home_url: address("home_url", self.home_url, |route| route.starts_with("/-/"))?,
            not_found_url: address(
                "not_found_url",
                self.not_found_url,
                reserved_paths::is_reserved,
            )?,
            apple_app_site_association: json_file(
                "apple_app_site_association",
                given(self.apple_app_site_association),
            )?,
            asset_links: json_file("asset_links", given(self.asset_links))?,
            workspaces: self.workspaces,
        })
    }
}

fn json_file(field: &str, text: Option<String>) -> Result<Option<String>> {
    let Some(text) = text else { return Ok(None) };
    if text.len() > MAX_FILE_BYTES {
        return Err(Error::invalid(
            field,
            message!("text-too-long", limit = MAX_FILE_BYTES),
        ));
    }
    let text = text
        .trim_start_matches('\u{FEFF}')
        .trim()
        .replace("\r\n", "\n");
    match serde_json::from_str::<serde_json::Value>(&text) {
        Ok(_) => Ok(Some(text)),
        Err(error) => Err(Error::invalid(
            field,
            message!("file-not-json", cause = error.to_string()),
        )),
    }
}

pub fn find(duan: &Duan, _: Admin, id: DomainId) -> Result<Arc<Domain>> {
    duan.site().domain(id).cloned().ok_or_else(Error::not_found)
}

pub async fn add(
    duan: &Duan,
    admin: Admin,
    typed: &str,
    settings: DomainSettings,
) -> Result<Arc<Domain>> {
    let (site, host) = (duan.site(), hosts::parse("host", typed)?);
    let has_more = typed
        .trim()
        .trim_end_matches('/')
        .rsplit("://")
        .next()
        .unwrap_or_default()
        .contains(['/', ':', '*', '@']);
    if has_more || host.starts_with('[') {
        return Err(Error::invalid("host", message!("domain-not-bare")));
    }
    if site.domains.len() >= MAX_DOMAINS {
        return Err(Error::invalid(
            "host",
            message!("too-many-entries", limit = MAX_DOMAINS),
        ));
    }
    let mut db = super::begin_change(duan).await?;
    let settings = settings
        .checked(&mut db, &site, &duan.config.public_url.on(Some(&host)))
        .await?;
    let id = store::site::domains::insert(&mut db, &host, &settings)
        .await?
        .filter(|_| host != site.default_domain().host);
    let id =
        id.ok_or_else(|| Error::invalid("host", message!("domain-taken", host = host.as_str())))?;
    let detail = audit::differences(&DomainSettings::default(), &settings)?;
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::DomainAdded,
        &host,
        &detail,
    )
    .await?;
    super::commit_change(duan, db).await?;
    find(duan, admin, id)
}

pub async fn change(
    duan: &Duan,
    admin: Admin,
    id: DomainId,
    change: impl FnOnce(DomainSettings) -> Result<DomainSettings>,
) -> Result<Arc<Domain>> {
    let mut db = super::begin_change(duan).await?;
    let before = stored(duan, &mut db, id).await?;
    let settings = change(before.settings.clone())?
        .checked(&mut db, &duan.site(), &before.url)
        .await?;
    if settings != before.settings {
        store::site::domains::update(&mut db, id, &settings).await?;
        let detail = audit::differences(&before.settings, &settings)?;
        audit::record(
            duan,
            &mut db,
            admin.user(),
            Action::DomainChanged,
            &before.host,
            &detail,
        )
        .await?;
        super::commit_change(duan, db).await?;
    }
    find(duan, admin, id)
}

/// Only one that never had a link: its host would be served as the default domain, where the same
/// slugs may lead elsewhere.
pub async fn remove(duan: &Duan, admin: Admin, id: DomainId) -> Result<()> {
    let mut db = super::begin_change(duan).await?;
    let domain = stored(duan, &mut db, id).await?;
    if domain.is_default || !store::site::domains::delete_if_unused(&mut db, id).await? {
        return Err(Error::conflict(message!("domain-in-use")));
    }
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::DomainRemoved,
        &domain.host,
        "",
    )
    .await?;
    super::commit_change(duan, db).await
}

async fn stored(duan: &Duan, db: &mut Connection, id: DomainId) -> Result<Domain> {
    let domains = store::site::domains::all(db, &duan.config.public_url).await?;
    domains
        .into_iter()
        .find(|domain| domain.id == id)
        .ok_or_else(Error::not_found)
}
