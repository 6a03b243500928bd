//! The shape of codes as the database keeps it.

use crate::codes::{CodeSettings, Codes, Shape};
use crate::model::secret;
use crate::store::{self, Store};
use crate::{Duan, Error, Result};

const SETTING: &str = "code_shape";

/// The stored shape under this process's settings. A new database gets its shape, and secret, here.
pub(super) async fn load(store: &Store, settings: &CodeSettings) -> Result<Codes> {
    let codes_of = |shape: Shape| {
        Codes::new(settings.reshape(shape), settings.strategy, settings.length)
            .map_err(Error::internal)
    };
    let stored = store::site::settings::get(&mut store.read().await?, SETTING).await?;
    let stored = match stored {
        Some(stored) => stored,
        None => {
            let proposal = to_json(&codes_of(Shape::new(secret::random_token()?))?)?;
            let mut db = store.write().await?;
            let stored = store::site::settings::set_once(&mut db, SETTING, &proposal).await?;
            db.commit().await.map(|()| stored)?
        }
    };
    codes_of(serde_json::from_str(&stored).map_err(Error::internal)?)
}

/// Stores the shape that this process was given, and has all others take it up.
pub async fn keep_code_settings(duan: &Duan) -> Result<()> {
    let shape = to_json(&duan.codes())?;
    // An ordinary start must not need a database that can be written to.
    if store::site::settings::get(&mut duan.store.read().await?, SETTING)
        .await?
        .as_ref()
        == Some(&shape)
    {
        return Ok(());
    }
    let mut db = duan.store.write().await?;
    if store::site::settings::replace(&mut db, SETTING, &shape).await? {
        store::site::changes::begin_epoch(&mut db).await?;
        tracing::info!("stored new code settings");
    }
    Ok(db.commit().await?)
}

fn to_json(codes: &Codes) -> Result<String> {
    serde_json::to_string(codes.shape()).map_err(Error::internal)
}
