//! Changes the site's policy: the rules that admins set for signing up, quotas and destinations.

use std::sync::Arc;

use super::blocked_links;
use crate::model::accounts::Admin;
use crate::model::audit::Action;
use crate::model::site::Policy;
use crate::{Duan, Error, Result, audit, store};

/// Validates and stores the policy that `change` computes from the current one. By the time that
/// this returns, the new policy also applies to existing links.
pub async fn change(
    duan: &Arc<Duan>,
    admin: Admin,
    change: impl FnOnce(Policy) -> Result<Policy>,
) -> Result<Policy> {
    let mut db = super::begin_change(duan).await?;
    let before = store::site::policy::read(&mut db).await?;
    let can_send_mail = duan.config.mail.is_some();
    let policy = change(before.clone())?.validate(can_send_mail)?;
    if policy == before {
        return Ok(policy);
    }
    let json = serde_json::to_string(&policy)
        .map_err(|error| Error::with_context("encoding the policy", error))?;
    store::site::settings::put(&mut db, store::site::policy::SETTING, &json).await?;
    let detail = audit::describe_changes(&before, &policy)?;
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::PolicyChanged,
        "",
        &detail,
    )
    .await?;
    super::commit_change(duan, db).await?;

    // The links are updated in a task of its own, which finishes even if the admin does not wait.
    tokio::spawn(blocked_links::update_flags(duan.clone()))
        .await
        .map_err(|error| Error::with_context("updating the blocked links", error))??;
    Ok(policy)
}

/// Adds a host to those that no link may lead to.
pub(crate) async fn block_host(duan: &Arc<Duan>, admin: Admin, host: &str) -> Result<()> {
    let add_host = |mut policy: Policy| {
        policy.blocked_hosts.insert(host.to_owned());
        Ok(policy)
    };
    change(duan, admin, add_host).await?;
    Ok(())
}
