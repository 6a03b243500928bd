//! Changing the policy.

use super::blocked_links;
use crate::model::accounts::Admin;
use crate::model::audit::Action;
use crate::model::site::Policy;
use crate::store::site::policy::{SETTING, read};
use crate::{Duan, Error, Result, audit, store};

/// Stores what `change` makes of the policy. It holds for links that exist as soon as this returns.
pub async fn change(
    duan: &std::sync::Arc<Duan>,
    admin: Admin,
    change: impl FnOnce(Policy) -> Result<Policy>,
) -> Result<Policy> {
    let mut db = super::begin_change(duan).await?;
    let before = read(&mut db).await?;
    let can_send_mail = duan.config.mail.is_some();
    let policy = change(before.clone())?.checked(can_send_mail)?;
    if policy == before {
        return Ok(policy);
    }
    store::site::settings::put(
        &mut db,
        SETTING,
        &serde_json::to_string(&policy).map_err(Error::internal)?,
    )
    .await?;
    let detail = audit::differences(&before, &policy)?;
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
    // In a task of its own, so that it finishes even if the admin does not wait.
    tokio::spawn(blocked_links::mark_blocked(duan.clone()))
        .await
        .map_err(Error::internal)??;
    Ok(policy)
}

pub(crate) async fn block(duan: &std::sync::Arc<Duan>, admin: Admin, host: &str) -> Result<()> {
    let add = |mut policy: Policy| {
        policy.blocked_hosts.insert(host.to_owned());
        Ok(policy)
    };
    change(duan, admin, add).await.map(drop)
}
