//! Uploaded images, and which links use them.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::image::Image;
use crate::model::links::LinkId;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

/// Stores an image. If one with this id exists, only its upload time is renewed.
pub async fn put(
    db: &mut Connection,
    id: &str,
    workspace: WorkspaceId,
    image: &Image,
    now: Timestamp,
) -> Result<()> {
    let row = [
        id.into(),
        workspace.0.into(),
        now.into(),
        image.media_type.as_str().into(),
        (*image.data).into(),
    ];
    insert_rows(
        db,
        "INSERT INTO images (id, workspace_id, uploaded_at, media_type, data)",
        vec![row],
        "ON CONFLICT (id) DO UPDATE SET uploaded_at = excluded.uploaded_at",
    )
    .await
}

/// Reads an image as it was uploaded, whichever workspace it belongs to.
pub async fn find(db: &mut Connection, id: &str) -> Result<Option<Image>> {
    query("SELECT media_type, data FROM images WHERE id = $1")
        .bind(id)
        .optional(db, read_image)
        .await
}

/// Reads the form in which an image is served, if that has been made.
pub async fn find_served(db: &mut Connection, id: &str) -> Result<Option<Image>> {
    query(
        "SELECT served_media_type AS media_type, served_data AS data FROM images
         WHERE id = $1 AND served_media_type IS NOT NULL",
    )
    .bind(id)
    .optional(db, read_image)
    .await
}

/// Stores the form in which an image is served.
pub async fn set_served(db: &mut Connection, id: &str, image: &Image) -> Result<()> {
    query("UPDATE images SET served_media_type = $2, served_data = $3 WHERE id = $1")
        .bind(id)
        .bind(image.media_type.as_str())
        .bind(&*image.data)
        .execute(db)
        .await?;
    Ok(())
}

fn read_image(row: &Row) -> Result<Image> {
    Ok(Image {
        media_type: row.get("media_type")?,
        data: row.get::<Vec<u8>>("data")?.into(),
    })
}

/// Returns whether an image is stored, without reading its data.
pub async fn exists(db: &mut Connection, id: &str) -> Result<bool> {
    query("SELECT 1 FROM images WHERE id = $1")
        .bind(id)
        .any(db)
        .await
}

/// Records that the link uses the image, which keeps the image from being deleted. Returns false if
/// there is no such image.
pub async fn attach(db: &mut Connection, id: &str, link: LinkId) -> Result<bool> {
    // The update changes nothing, but makes an image that is already attached count as a row.
    let changed = query(
        "INSERT INTO link_images (image_id, link_id)
         SELECT id, $2 FROM images WHERE id = $1
         ON CONFLICT (image_id, link_id) DO UPDATE SET link_id = $2",
    )
    .bind(id)
    .bind(link.0)
    .execute(db)
    .await?;
    Ok(changed == 1)
}

/// Deletes the images that were uploaded before the given time and that no link, workspace or report uses.
pub async fn delete_unused(db: &mut Connection, uploaded_before: Timestamp) -> Result<()> {
    query(
        "DELETE FROM images
         WHERE uploaded_at < $1
           AND id NOT IN (SELECT image_id FROM link_images)
           AND id NOT IN (SELECT qr_logo_id FROM workspaces WHERE qr_logo_id IS NOT NULL)
           AND id NOT IN (SELECT logo_id FROM shares WHERE logo_id IS NOT NULL)",
    )
    .bind(uploaded_before)
    .execute(db)
    .await?;
    Ok(())
}
