//! The site's policy: the rules that admins set for all users. It is stored as one JSON setting.

use super::settings;
use crate::model::site::Policy;
use crate::store::Connection;
use crate::{Error, Result};

/// The name of the setting that holds the policy.
pub(crate) const SETTING: &str = "policy";

/// Reads the policy, which has all its defaults if none is stored.
pub(crate) async fn read(db: &mut Connection) -> Result<Policy> {
    let stored = settings::get(db, SETTING).await?;
    serde_json::from_str(stored.as_deref().unwrap_or("{}"))
        .map_err(|error| Error::with_context("reading the stored policy", error))
}
