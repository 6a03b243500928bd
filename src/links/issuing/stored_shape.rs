//! Loading and saving the *shape* of codes: the code settings, such as the alphabet and the secret,
//! that all processes share through the database.

use crate::codes::{CodeFormat, CodeSettings, Codes};
use crate::model::secret;
use crate::store::{self, Store};
use crate::{Duan, Error, Result};

const SETTING_NAME: &str = "code_shape";

/// Builds the code generator from the stored shape, overridden by this process's settings.
pub(super) async fn load(store: &Store, settings: &CodeSettings) -> Result<Codes> {
    let stored = store::site::settings::get(&mut store.read().await?, SETTING_NAME).await?;
    let json = match stored {
        Some(json) => json,
        None => store_first_shape(store, settings).await?,
    };
    let shape = serde_json::from_str(&json)
        .map_err(|error| Error::with_context("cannot read the stored code settings", error))?;
    build_codes(shape, settings)
}

/// Stores this process's shape, and makes all other processes load it.
pub async fn save_code_settings(duan: &Duan) -> Result<()> {
    let json = shape_to_json(&duan.codes())?;
    // The shape is compared first, because an ordinary start must not need a writable database.
    let stored = store::site::settings::get(&mut duan.store.read().await?, SETTING_NAME).await?;
    if stored.as_ref() == Some(&json) {
        return Ok(());
    }
    let mut db = duan.store.write().await?;
    let has_changed = store::site::settings::replace(&mut db, SETTING_NAME, &json).await?;
    if has_changed {
        store::site::changes::begin_epoch(&mut db).await?;
        tracing::info!("stored new code settings");
    }
    Ok(db.commit().await?)
}

/// Gives a new database its shape, with a random secret. Returns the JSON that is stored, which is
/// another process's if that was faster.
async fn store_first_shape(store: &Store, settings: &CodeSettings) -> Result<String> {
    let codes = build_codes(CodeFormat::new(secret::random_token()?), settings)?;
    let proposal = shape_to_json(&codes)?;
    let mut db = store.write().await?;
    let stored = store::site::settings::set_once(&mut db, SETTING_NAME, &proposal).await?;
    db.commit().await?;
    Ok(stored)
}

fn build_codes(shape: CodeFormat, settings: &CodeSettings) -> Result<Codes> {
    Codes::new(settings.apply_to(shape), settings.strategy, settings.length)
        .map_err(Error::internal)
}

fn shape_to_json(codes: &Codes) -> Result<String> {
    serde_json::to_string(codes.shape())
        .map_err(|error| Error::with_context("cannot serialise the code settings", error))
}
