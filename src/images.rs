//! Uploaded pictures, for preview cards and for the logos of QR codes.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use jiff::SignedDuration;
use tokio::sync::OwnedSemaphorePermit;

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::image::{FOLDER, Image, address, decode, id_in};
use crate::model::links::LinkId;
use crate::model::secret;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

pub const MAX_MEBIBYTES: usize = 5;
pub const MAX_BYTES: usize = MAX_MEBIBYTES << 20;
/// Of pictures that are being sent. Anyone may ask for them, and read as slowly as they like.
pub(crate) const BYTES_IN_FLIGHT: usize = 128 << 20;

const UNUSED_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
const TIDY_INTERVAL: SignedDuration = SignedDuration::from_hours(1);

impl IntoResponse for Image {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, self.media_type)], self.data).into_response()
    }
}

/// Stores a picture that decodes, and returns its address.
pub async fn upload(duan: &Duan, actor: Actor, data: Bytes) -> Result<String> {
    actor.check_editor()?;
    if !actor.is_admin {
        duan.limits
            .throttles
            .uploads
            .take(actor.user, duan.now())
            .await?;
    }
    let image = checked(duan, data).await?;
    let id = secret::hex(
        &secret::sha256([&actor.workspace.0.to_le_bytes()[..], &image.data].concat())[..20],
    );
    let mut db = duan.store.write().await?;
    store::links::images::put(&mut db, &id, actor.workspace, &image, duan.now()).await?;
    db.commit().await?;
    Ok(address(&duan.config.public_url, &format!("{FOLDER}{id}")))
}

pub async fn find(duan: &Duan, id: &str) -> Result<Image> {
    let Image { media_type, data } = store::links::images::find(&mut duan.store.read().await?, id)
        .await?
        .ok_or_else(Error::not_found)?;
    let room = duan
        .limits
        .image_bytes
        .clone()
        .try_acquire_many_owned(data.len() as u32)
        .map_err(|_| Error::busy())?;
    Ok(Image {
        media_type,
        data: Bytes::from_owner(InFlight { data, _room: room }),
    })
}

struct InFlight {
    data: Bytes,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for InFlight {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

/// A picture from elsewhere, for the dashboard, which loads nothing from other hosts itself.
pub async fn fetch(duan: &Duan, url: &str) -> Result<Image> {
    let fetched = duan
        .outbound
        .get(url, "image", MAX_BYTES + 1)
        .await
        .map_err(|_| Error::not_found())?;
    checked(duan, fetched.body.into()).await
}

pub fn too_large() -> Error {
    Error::refused(
        RefusalKind::TooLarge,
        message!("image-too-large", limit = MAX_MEBIBYTES),
    )
}

async fn checked(duan: &Duan, data: Bytes) -> Result<Image> {
    if data.len() > MAX_BYTES {
        return Err(too_large());
    }
    let check = move || {
        decode(&data).map(|(format, _)| Image {
            media_type: format.to_mime_type().to_owned(),
            data,
        })
    };
    duan.limits.image_work.run(check).await?
}

/// Keeps an upload for as long as the link exists. `field` is the input that named it.
pub(crate) async fn attach(
    db: &mut Connection,
    link: LinkId,
    stored: Option<&str>,
    field: &str,
) -> Result<()> {
    match stored.and_then(id_in) {
        Some(id) if !store::links::images::attach(db, id, link).await? => {
            Err(Error::invalid(field, message!("image-unknown")))
        }
        _ => Ok(()),
    }
}

pub async fn delete_unused(duan: &Duan) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::links::images::delete_unused(&mut db, duan.now() - UNUSED_LIFETIME).await?;
    Ok(db.commit().await?)
}

/// Never returns.
pub async fn delete_unused_regularly(duan: Arc<Duan>) {
    crate::runtime::leases::run_regularly(&duan, "images", TIDY_INTERVAL, || delete_unused(&duan))
        .await
}
