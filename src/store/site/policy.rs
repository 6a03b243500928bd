//! The policy, which is stored as JSON among the settings.

use crate::model::site::Policy;
use crate::store::{self, Connection};
use crate::{Error, Result};

pub(crate) const SETTING: &str = "policy";

pub(crate) async fn read(db: &mut Connection) -> Result<Policy> {
    let stored = store::site::settings::get(db, SETTING).await?;
    serde_json::from_str(stored.as_deref().unwrap_or("{}")).map_err(Error::internal)
}
