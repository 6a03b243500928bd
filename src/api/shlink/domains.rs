//! Listing domains, and changing where they lead without a link.

use std::sync::Arc;

use axum::Json;
use serde::Deserialize;
use serde_json::{Value, json};

use super::extract::{Body, Caller};
use super::{Problem, Result};
use crate::Duan;
use crate::api::deserialize::deserialize_present;
use crate::model::accounts::Admin;
use crate::model::public_url::PublicUrl;
use crate::model::site::{Domain, DomainSettings};
use crate::site::{domains, own_domains};

/// Shlink's name for the default domain.
const DEFAULT: &str = "DEFAULT";

/// An absent URL stays as it is, and `null` clears it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RedirectsEdit {
    domain: String,
    #[serde(default, deserialize_with = "deserialize_present")]
    base_url_redirect: Option<Option<String>>,
    #[serde(default, deserialize_with = "deserialize_present")]
    regular404_redirect: Option<Option<String>>,
    #[serde(default, deserialize_with = "deserialize_present")]
    invalid_short_url_redirect: Option<Option<String>>,
}

pub(super) async fn list(Caller { duan, actor, .. }: Caller) -> Json<Value> {
    let site = duan.site();
    let to_json = |domain: &Arc<Domain>| {
        json!({
            "domain": authority(&domain.url),
            "isDefault": domain.is_default,
            "redirects": redirects(&domain.settings),
        })
    };
    let data: Vec<Value> = site.domains_open_to(actor.workspace).map(to_json).collect();
    // No domain inherits its redirects from another.
    let inherited = redirects(&DomainSettings::default());
    Json(json!({"domains": {"data": data, "defaultRedirects": inherited}}))
}

/// Changes a domain for an admin, or for an owner of the workspace that has added it.
pub(super) async fn edit_redirects(
    Caller { duan, actor, .. }: Caller,
    Body(edit): Body<RedirectsEdit>,
) -> Result<Json<Value>> {
    let domain = find(&duan, &edit.domain)?;
    let not_found_url = match (edit.invalid_short_url_redirect, edit.regular404_redirect) {
        (Some(one), Some(other)) if one != other => {
            let reason = "Duan has one URL for both kinds of missing page. Give the same as \
                invalidShortUrlRedirect.";
            return Err(Problem::invalid("regular404Redirect", reason));
        }
        (one, other) => one.or(other),
    };
    let change = |before: DomainSettings| {
        Ok(DomainSettings {
            home_url: edit.base_url_redirect.unwrap_or(before.home_url),
            not_found_url: not_found_url.unwrap_or(before.not_found_url),
            ..before
        })
    };
    let changed = match Admin::from_actor(actor) {
        Ok(admin) => domains::change(&duan, admin, domain.id, change).await?,
        Err(_) if domain.added_by_workspace == Some(actor.workspace) => {
            own_domains::change(&duan, actor, domain.id, change).await?
        }
        Err(refusal) => return Err(refusal.into()),
    };
    Ok(Json(redirects(&changed.settings)))
}

pub(super) fn find(duan: &Duan, name: &str) -> Result<Arc<Domain>> {
    let site = duan.site();
    let domain = match name {
        DEFAULT => Some(site.default_domain()),
        host => site.find_domain_by_input(host),
    };
    domain.cloned().ok_or_else(|| {
        Problem::not_found(
            "domain-not-found",
            format!("There is no domain \"{name}\"."),
        )
        .with("authority", name)
    })
}

/// Returns the host with its port, which is how Shlink names a domain.
pub(super) fn authority(url: &PublicUrl) -> String {
    let origin = url.origin();
    origin.rsplit("://").next().unwrap_or_default().to_owned()
}

fn redirects(settings: &DomainSettings) -> Value {
    json!({
        "baseUrlRedirect": settings.home_url,
        "regular404Redirect": settings.not_found_url,
        "invalidShortUrlRedirect": settings.not_found_url,
    })
}
