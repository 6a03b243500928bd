//! The SQL for what concerns the whole installation rather than one workspace, such as its domains,
//! settings, audit log and change feed.

pub mod abuse_reports;
pub mod alerts;
pub mod audit;
pub mod certificates;
pub mod changes;
pub mod domains;
pub mod form_answers;
pub mod import_rows;
pub mod imports;
pub mod leases;
pub mod overview;
pub mod policy;
pub mod settings;

use std::sync::Arc;

use super::{Purpose, Store};
use crate::model::conversions::click_id::ClickIdKey;
use crate::model::public_url::PublicUrl;
use crate::model::site::Site;

/// Reads the policy and all domains, of which every process keeps a copy in memory.
pub(crate) async fn load(store: &Store, public_url: &PublicUrl) -> crate::Result<Site> {
    let db = &mut store.read_for(Purpose::Feed).await?;
    let domains = domains::all(db, public_url).await?;
    let secret = settings::get(db, "click_id_key").await?;
    Ok(Site {
        click_id_key: ClickIdKey::new(&secret.ok_or(sqlx::Error::RowNotFound)?)?,
        policy: policy::read(db).await?,
        domains: domains.into_iter().map(Arc::new).collect(),
    })
}
