//! The domains that a workspace's owners add themselves, where the policy allows it.
//!
//! An owner proves control of a host by a TXT record. Its value is derived from the installation, the
//! workspace and the host, so nothing is stored until the proof holds.

use std::sync::Arc;

use super::domains::{self, AddedBy, LostLinks};
use crate::clients::outbound::OutboundPolicy;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::secret;
use crate::model::site::{Domain, DomainId, DomainSettings, hosts};
use crate::{Duan, Error, Result, message, store};

const MAX_PER_WORKSPACE: usize = 20;
/// The record has a name of its own, because a host with a CNAME can have no other record.
const RECORD_LABEL: &str = "_duan";
const PROOF_BYTES: usize = 16;

/// The TXT record by which a workspace proves that it controls a host.
#[derive(Clone)]
pub struct Proof {
    /// The host, in ASCII.
    pub host: String,
    pub record_name: String,
    pub record_value: String,
}

/// Lists the domains that the actor's workspace has added. Only an owner may do so.
pub fn list(duan: &Duan, actor: Actor) -> Result<Vec<Arc<Domain>>> {
    actor.check_owner()?;
    let site = duan.site();
    let own = site
        .domains
        .iter()
        .filter(|domain| domain.added_by_workspace == Some(actor.workspace));
    Ok(own.cloned().collect())
}

/// Finds one of the domains of [`list`].
pub fn find(duan: &Duan, actor: Actor, id: DomainId) -> Result<Arc<Domain>> {
    let own = list(duan, actor)?;
    own.into_iter()
        .find(|domain| domain.id == id)
        .ok_or_else(Error::not_found)
}

/// Checks that the actor could add the host that they typed, and returns the record that they must set.
pub fn proof_for(duan: &Duan, actor: Actor, input: &str) -> Result<Proof> {
    let own = list(duan, actor)?;
    let site = duan.site();
    if !site.policy.workspace_domains {
        return Err(Error::forbidden(message!("own-domains-off")));
    }
    let host = domains::parse_bare_host(input)?;
    let refuse = |reason| Err(Error::invalid("host", reason));
    if !hosts::is_name(&host) || !host.contains('.') {
        return refuse(message!("own-domain-not-a-name"));
    }
    // A host that differs from a domain's by `www.` serves that domain's links already.
    if site.is_own_host(&host) {
        return refuse(message!("domain-taken", host = hosts::readable(&host)));
    }
    if hosts::covers(&site.policy.blocked_hosts, &host) {
        return refuse(message!("own-domain-blocked"));
    }
    if own.len() >= MAX_PER_WORKSPACE {
        return refuse(message!("too-many-entries", limit = MAX_PER_WORKSPACE));
    }
    let hash = secret::sha256(format!("{} {} {host}", duan.instance_id, actor.workspace));
    Ok(Proof {
        record_name: format!("{RECORD_LABEL}.{host}"),
        record_value: format!("duan-verification={}", secret::hex(&hash[..PROOF_BYTES])),
        host,
    })
}

/// Adds a domain that is open only to the actor's workspace, if DNS has the record of [`proof_for`].
pub async fn add(duan: &Duan, actor: Actor, input: &str) -> Result<Arc<Domain>> {
    let proof = proof_for(duan, actor, input)?;
    if matches!(duan.config.outbound, OutboundPolicy::Off) {
        return Err(Error::conflict(message!("outbound-off")));
    }
    duan.limits
        .throttles
        .domain_proofs
        .take(actor.user, duan.now())
        .await?;
    let name = proof.record_name.as_str();
    let texts = duan.config.name_server.texts(name).await.map_err(|error| {
        tracing::warn!(%error, "could not look up the TXT record of a domain");
        Error::conflict(message!("own-domain-dns-failed"))
    })?;
    if texts.is_empty() {
        return Err(Error::conflict(message!(
            "own-domain-no-record",
            name = name
        )));
    }
    if !texts
        .iter()
        .any(|text| text.trim().trim_matches('"') == proof.record_value)
    {
        return Err(Error::conflict(message!(
            "own-domain-wrong-record",
            name = name
        )));
    }
    let settings = DomainSettings {
        workspaces: Some([actor.workspace].into()),
        ..DomainSettings::default()
    };
    domains::add_as(duan, AddedBy::Owner(actor), &proof.host, settings).await
}

/// Stores the settings that `change` computes from the current ones. Who may use the domain stays
/// an admin's choice, and its URLs must be ones that a link could lead to.
pub async fn change(
    duan: &Duan,
    actor: Actor,
    id: DomainId,
    change: impl FnOnce(DomainSettings) -> Result<DomainSettings>,
) -> Result<Arc<Domain>> {
    find(duan, actor, id)?;
    let change_within_policy = |before: DomainSettings| {
        let workspaces = before.workspaces.clone();
        let after = change(before)?;
        for (field, url) in [
            ("home_url", &after.home_url),
            ("not_found_url", &after.not_found_url),
        ] {
            if let Some(url) = domains::parse_web_url(field, url.clone())? {
                duan.site().policy.check_host(field, &url)?;
            }
        }
        Ok(DomainSettings {
            workspaces,
            ..after
        })
    };
    domains::change_as(duan, Some(actor.user), id, change_within_policy).await
}

/// Removes one of the workspace's domains, if it has never had a link.
pub async fn remove(duan: &Duan, actor: Actor, id: DomainId) -> Result<()> {
    find(duan, actor, id)?;
    domains::remove_as(duan, Some(actor.user), id, LostLinks::Protect).await
}

/// Gives another workspace the domains that one has added, and those that are reserved for it.
pub(crate) async fn hand_over(duan: &Duan, from: WorkspaceId, to: WorkspaceId) -> Result<()> {
    let mut db = super::begin_change(duan).await?;
    for mut domain in store::site::domains::all(&mut db, &duan.config.public_url).await? {
        if let Some(workspaces) = &mut domain.settings.workspaces
            && workspaces.remove(&from)
        {
            workspaces.insert(to);
            store::site::domains::update(&mut db, domain.id, &domain.settings).await?;
        }
        if domain.added_by_workspace == Some(from) {
            store::site::domains::set_added_by(&mut db, domain.id, to).await?;
        }
    }
    super::commit_change(duan, db).await
}
