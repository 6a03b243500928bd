//! Uploaded pictures, and the links that use them.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::image::Image;
use crate::model::links::LinkId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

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
    let renew = "ON CONFLICT (id) DO UPDATE SET uploaded_at = excluded.uploaded_at";
    insert_rows(
        db,
        "INSERT INTO images (id, workspace_id, uploaded_at, media_type, data)",
        vec![row],
        renew,
    )
    .await
}

pub async fn find(db: &mut Connection, id: &str) -> Result<Option<Image>> {
    query("SELECT media_type, data FROM images WHERE id = $1")
        .bind(id)
        .optional(db, |row| {
            Ok(Image {
                media_type: row.get("media_type")?,
                data: row.get::<Vec<u8>>("data")?.into(),
            })
        })
        .await
}

/// False if there is no such image.
pub async fn attach(db: &mut Connection, id: &str, link: LinkId) -> Result<bool> {
    let insert = query(
        "INSERT INTO link_images (image_id, link_id) SELECT id, $2 FROM images WHERE id = $1
         ON CONFLICT (image_id, link_id) DO UPDATE SET link_id = $2",
    );
    Ok(insert.bind(id).bind(link.0).execute(db).await? == 1)
}

pub async fn delete_unused(db: &mut Connection, uploaded_before: Timestamp) -> Result<()> {
    let delete = query(
        "DELETE FROM images WHERE uploaded_at < $1 AND id NOT IN (SELECT image_id FROM link_images)",
    );
    delete.bind(uploaded_before).execute(db).await.map(drop)
}

pub async fn exists(db: &mut Connection, id: &str) -> Result<bool> {
    query("SELECT 1 FROM images WHERE id = $1")
        .bind(id)
        .any(db)
        .await
}
