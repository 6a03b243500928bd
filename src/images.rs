//! Storing and serving uploaded images, which preview cards and the logos of QR codes use.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use jiff::SignedDuration;
use tokio::sync::OwnedSemaphorePermit;

use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::error::RefusalKind;
use crate::model::image::{self, Image, ROUTE_PREFIX};
use crate::model::links::LinkId;
use crate::model::secret;
use crate::runtime::leases;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// The size limit of an image file.
pub const MAX_MEBIBYTES: usize = 5;
pub const MAX_BYTES: usize = MAX_MEBIBYTES << 20;
/// How much memory the images that are being sent may take together. It needs a limit because
/// anyone may request them, and read the response as slowly as they like.
pub(crate) const MAX_BYTES_IN_FLIGHT: usize = 128 << 20;

/// How many bytes of a SHA-256 hash make up an upload's id.
const ID_BYTES: usize = 20;
/// How long an upload that no link uses is kept.
const UNUSED_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
const CLEANUP_INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// An image's bytes, which count against [`MAX_BYTES_IN_FLIGHT`] until they are dropped.
struct InFlightBytes {
    data: Bytes,
    _permit: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for InFlightBytes {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

impl IntoResponse for Image {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, self.media_type)], self.data).into_response()
    }
}

/// Validates and stores an image, and returns its URL.
pub async fn upload(duan: &Duan, actor: Actor, data: Bytes) -> Result<String> {
    actor.check_editor()?;
    if !actor.is_admin {
        let throttle = &duan.limits.throttles.uploads;
        throttle.take(actor.user, duan.now()).await?;
    }
    let upload = validate(duan, data).await?;
    let served = prepare(duan, upload.data.clone()).await?;
    let id = upload_id(actor.workspace, &upload.data);
    let mut db = duan.store.write().await?;
    store::links::images::put(&mut db, &id, actor.workspace, &upload, duan.now()).await?;
    store::links::images::set_served(&mut db, &id, &served).await?;
    db.commit().await?;
    let route = format!("{ROUTE_PREFIX}{id}");
    Ok(image::absolute_url(&duan.config.public_url, &route))
}

/// Loads an upload to send it. It fails as "busy" if too many bytes are being sent already.
pub async fn find(duan: &Duan, id: &str) -> Result<Image> {
    let stored = store::links::images::find_served(&mut duan.store.read().await?, id).await?;
    let Image { media_type, data } = match stored {
        Some(image) => image,
        None => prepare_stored_upload(duan, id).await?,
    };
    let permit = Arc::clone(&duan.limits.image_bytes)
        .try_acquire_many_owned(data.len() as u32)
        .map_err(|_| Error::busy())?;
    let in_flight = InFlightBytes {
        data,
        _permit: permit,
    };
    Ok(Image {
        media_type,
        data: Bytes::from_owner(in_flight),
    })
}

/// Makes the served form of an upload that has none yet. It is served even if it cannot be stored.
async fn prepare_stored_upload(duan: &Duan, id: &str) -> Result<Image> {
    let upload = store::links::images::find(&mut duan.store.read().await?, id).await?;
    let served = prepare(duan, upload.ok_or_else(Error::not_found)?.data).await?;
    let storing = async {
        let mut db = duan.store.write().await?;
        store::links::images::set_served(&mut db, id, &served).await?;
        db.commit().await
    };
    if let Err(error) = storing.await {
        tracing::warn!(%error, "could not store a resized image");
    }
    Ok(served)
}

async fn prepare(duan: &Duan, data: Bytes) -> Result<Image> {
    let work = move || image::prepare_for_serving(&data);
    duan.limits.image_work.run(work).await?
}

/// Fetches an image from another host on behalf of the dashboard, whose pages load nothing from
/// other hosts themselves.
pub async fn fetch(duan: &Duan, url: &str) -> Result<Image> {
    // One byte more than the limit is read, so that a file which is too large can be told apart.
    let response = duan
        .outbound
        .get(url, "image", MAX_BYTES + 1)
        .await
        .map_err(|_| Error::not_found())?;
    validate(duan, response.body.into()).await
}

/// Builds the refusal for a file that exceeds [`MAX_BYTES`].
pub fn too_large_error() -> Error {
    let reason = message!("image-too-large", limit = MAX_MEBIBYTES);
    Error::refused(RefusalKind::TooLarge, reason)
}

/// Records that a link uses an upload, which is then kept for as long as the link exists.
///
/// `stored` is the image as the link refers to it. Nothing happens if that is `None` or an external
/// URL. If the upload does not exist, the refusal names the input `field`.
pub(crate) async fn attach(
    db: &mut Connection,
    link: LinkId,
    stored: Option<&str>,
    field: &str,
) -> Result<()> {
    let Some(id) = stored.and_then(image::upload_id_from_route) else {
        return Ok(());
    };
    let exists = store::links::images::attach(db, id, link).await?;
    if !exists {
        return Err(Error::invalid(field, message!("image-unknown")));
    }
    Ok(())
}

/// Deletes the uploads that no link uses, unless they are recent.
pub async fn delete_unused(duan: &Duan) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::links::images::delete_unused(&mut db, duan.now() - UNUSED_LIFETIME).await?;
    Ok(db.commit().await?)
}

/// Deletes unused uploads at regular intervals, for as long as the server runs.
pub async fn delete_unused_regularly(duan: Arc<Duan>) {
    leases::run_regularly(&duan, "images", CLEANUP_INTERVAL, || delete_unused(&duan)).await
}

/// Checks that a file is small enough and decodes as an image, and finds its media type.
async fn validate(duan: &Duan, data: Bytes) -> Result<Image> {
    if data.len() > MAX_BYTES {
        return Err(too_large_error());
    }
    let decode = move || {
        let format = image::decode(&data)?.format;
        Ok(Image {
            media_type: format.to_mime_type().to_owned(),
            data,
        })
    };
    duan.limits.image_work.run(decode).await?
}

/// Derives an id from the workspace and the content, so that a workspace stores each file once.
fn upload_id(workspace: WorkspaceId, data: &[u8]) -> String {
    let workspace_bytes = workspace.0.to_le_bytes();
    let hash = secret::sha256([workspace_bytes.as_slice(), data].concat());
    secret::hex(&hash[..ID_BYTES])
}
