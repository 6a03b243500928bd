//! The codes of many links at once, each in its saved style.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use tiny_skia::Rect;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{File, file, order};
use crate::model::accounts::Actor;
use crate::model::links::{Link, LinkId};
use crate::qr::drawing::{Drawing, Order};
use crate::qr::pdf::Document;
use crate::qr::{Format, lettering};
use crate::{Duan, Error, Result, links, message};

pub const MAX_SELECTION: usize = 200;

/// In millimetres. The grid also fits US Letter, which is shorter.
const A4: (f32, f32) = (210.0, 297.0);
const COLUMNS: usize = 3;
const PER_PAGE: usize = 4 * COLUMNS;
const GRID_START: f32 = 12.0;
const CELL: (f32, f32) = (62.0, 64.0);
const CODE_WIDTH: f32 = 48.0;

/// A ZIP with a file for each link.
pub async fn archive(duan: &Duan, actor: Actor, ids: &[LinkId], format: Format) -> Result<File> {
    let (mut archive, mut names) = (ZipWriter::new(Cursor::new(Vec::new())), HashSet::new());
    for link in selected(duan, actor, ids).await? {
        let File {
            mut name, bytes, ..
        } = file(duan, &link, link.qr_style.clone(), format)
            .await
            .map_err(|error| about(&link, error))?;
        // Many file systems ignore the case that tells two codes apart.
        while !names.insert(name.to_lowercase()) {
            name = format!("{}-{name}", link.id);
        }
        archive
            .start_file(name, SimpleFileOptions::default())
            .map_err(Error::internal)?;
        archive.write_all(&bytes).map_err(Error::internal)?;
    }
    let bytes = archive.finish().map_err(Error::internal)?.into_inner();
    Ok(File {
        name: "qr-codes.zip".to_owned(),
        media_type: "application/zip",
        bytes,
    })
}

/// A4 pages of codes, each above its short link.
pub async fn sheet(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<File> {
    let mut document = Document::new(A4.0, A4.1);
    for page in selected(duan, actor, ids).await?.chunks(PER_PAGE) {
        for (place, link) in page.iter().enumerate() {
            let order = order(duan, link, link.qr_style.clone()).await?;
            let labels = [
                duan.base_of(link).label() + &link.slug,
                duan.short_url(link),
            ];
            let drawn = duan
                .limits
                .image_work
                .run(move || draw_cell(&mut document, place, &order, &labels).map(|()| document));
            document = drawn.await?.map_err(|error| about(link, error))?;
        }
        document.end_page();
    }
    Ok(File {
        name: "qr-codes.pdf".to_owned(),
        media_type: Format::Pdf.media_type(),
        bytes: document.finish(),
    })
}

/// It writes the first of the labels that there is a font for.
fn draw_cell(
    document: &mut Document,
    place: usize,
    order: &Order,
    labels: &[String],
) -> Result<()> {
    let (left, top) = (
        GRID_START + (place % COLUMNS) as f32 * CELL.0,
        GRID_START + (place / COLUMNS) as f32 * CELL.1,
    );
    let drawing = Drawing::new(order)?;
    document.draw(
        &drawing,
        left + (CELL.0 - CODE_WIDTH) / 2.0,
        top,
        CODE_WIDTH,
    );
    let area = Rect::from_xywh(
        left + 2.0,
        top + CODE_WIDTH * drawing.height / drawing.width as f32 + 1.0,
        CELL.0 - 4.0,
        4.0,
    );
    document.write(
        &labels
            .iter()
            .find_map(|label| lettering::outlines(label, area?).ok())
            .unwrap_or_default(),
    );
    Ok(())
}

async fn selected(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    if ids.len() > MAX_SELECTION {
        return Err(Error::invalid(
            "links",
            message!("too-many-links", limit = MAX_SELECTION),
        ));
    }
    let links = links::find_many(duan, actor, ids).await?;
    let is_whole = !ids.is_empty() && ids.iter().all(|id| links.iter().any(|link| link.id == *id));
    if is_whole {
        Ok(links)
    } else {
        Err(Error::not_found())
    }
}

/// Says which of the links a refusal is about.
fn about(link: &Link, error: Error) -> Error {
    let field = format!("{}: {}", link.slug, error.field().unwrap_or_default());
    error.moved_to(&field)
}
