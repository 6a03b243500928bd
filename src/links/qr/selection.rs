//! The QR codes of many links in one download, as a ZIP archive or as a PDF sheet to print. All
//! get the one style that is given, or else each its own.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use tiny_skia::Rect;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{File, load_drawing_input, render_file};
use crate::model::accounts::Actor;
use crate::model::campaigns::Channel;
use crate::model::links::{Link, LinkId};
use crate::model::qr_style::QrStyle;
use crate::qr::drawing::{Drawing, DrawingInput};
use crate::qr::pdf::Document;
use crate::qr::{Format, lettering};
use crate::{Duan, Error, Result, links, message};

/// How many links one download may have.
pub const MAX_SELECTION: usize = 200;

const COLUMNS: usize = 3;
const ROWS: usize = 4;
const CODES_PER_PAGE: usize = ROWS * COLUMNS;

// The layout of a sheet is in millimetres. The page is A4, and the grid also fits US Letter, which
// is shorter.
const PAGE_WIDTH: f32 = 210.0;
const PAGE_HEIGHT: f32 = 297.0;
const PAGE_MARGIN: f32 = 12.0;
const CELL_WIDTH: f32 = 62.0;
const CELL_HEIGHT: f32 = 64.0;
const CODE_WIDTH: f32 = 48.0;
const LABEL_HEIGHT: f32 = 4.0;
const LABEL_TOP_MARGIN: f32 = 1.0;
const LABEL_SIDE_MARGIN: f32 = 2.0;

/// Builds a ZIP archive with a file for each link.
pub async fn render_archive(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    style: Option<&QrStyle>,
    format: Format,
) -> Result<File> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut used_names = HashSet::new();
    for link in load_selection(duan, actor, ids).await? {
        let code_file = render_file(duan, &link, style.unwrap_or(&link.qr_style).clone(), format)
            .await
            .map_err(|error| attribute_to_link(error, &link))?;
        // Two slugs may differ only in letter case, which many file systems ignore.
        let mut name = code_file.name;
        while used_names.contains(&name.to_lowercase()) {
            name = format!("{}-{name}", link.id);
        }
        used_names.insert(name.to_lowercase());
        archive
            .start_file(name, SimpleFileOptions::default())
            .map_err(|error| Error::with_context("cannot add a QR code to the archive", error))?;
        archive
            .write_all(&code_file.bytes)
            .map_err(|error| Error::with_context("cannot write a QR code to the archive", error))?;
    }
    let buffer = archive
        .finish()
        .map_err(|error| Error::with_context("cannot finish the archive of QR codes", error))?;
    Ok(File {
        name: "qr-codes.zip".to_owned(),
        media_type: "application/zip",
        bytes: buffer.into_inner(),
    })
}

/// Builds a PDF of A4 pages with a grid of codes, each above its short URL.
pub async fn render_sheet(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    style: Option<&QrStyle>,
) -> Result<File> {
    let mut document = Document::new(PAGE_WIDTH, PAGE_HEIGHT);
    let links = load_selection(duan, actor, ids).await?;
    for page_links in links.chunks(CODES_PER_PAGE) {
        for (cell_index, link) in page_links.iter().enumerate() {
            let input =
                load_drawing_input(duan, link, style.unwrap_or(&link.qr_style).clone()).await?;
            // The readable label may need a font that is missing. The URL itself is ASCII.
            let readable_label = duan.base_of(link).display_prefix() + &link.slug;
            let label_with_channel =
                channel_of(link).map(|channel| format!("{channel} · {readable_label}"));
            let labels: Vec<String> = label_with_channel
                .into_iter()
                .chain([readable_label, duan.short_url(link)])
                .collect();
            // The document moves to a blocking thread, and comes back with one more cell.
            let draw = move || {
                draw_cell(&mut document, cell_index, &input, &labels)?;
                Ok(document)
            };
            let result = duan.limits.image_work.run(draw).await?;
            document = result.map_err(|error| attribute_to_link(error, link))?;
        }
        document.end_page();
    }
    Ok(File {
        name: "qr-codes.pdf".to_owned(),
        media_type: Format::Pdf.media_type(),
        bytes: document.finish(),
    })
}

/// Names the channel of a campaign's link, whose code would look like those of its other links.
fn channel_of(link: &Link) -> Option<String> {
    link.content.campaign?;
    let channel = Channel::of_url(link.content.destination.as_str())?;
    Some(
        format!("{} {}", channel.source, channel.content)
            .trim_end()
            .to_owned(),
    )
}

/// Draws a code into a cell of the current page, and beneath it the first of `labels` that there
/// is a font for.
fn draw_cell(
    document: &mut Document,
    cell_index: usize,
    input: &DrawingInput,
    labels: &[String],
) -> Result<()> {
    let cell_left = PAGE_MARGIN + (cell_index % COLUMNS) as f32 * CELL_WIDTH;
    let cell_top = PAGE_MARGIN + (cell_index / COLUMNS) as f32 * CELL_HEIGHT;

    let drawing = Drawing::new(input)?;
    let code_left = cell_left + (CELL_WIDTH - CODE_WIDTH) / 2.0;
    document.draw_code(&drawing, code_left, cell_top, CODE_WIDTH);

    let code_height = CODE_WIDTH * drawing.height / drawing.width as f32;
    let label_area = Rect::from_xywh(
        cell_left + LABEL_SIDE_MARGIN,
        cell_top + code_height + LABEL_TOP_MARGIN,
        CELL_WIDTH - 2.0 * LABEL_SIDE_MARGIN,
        LABEL_HEIGHT,
    );
    let outlines = labels
        .iter()
        .find_map(|label| lettering::outlines(label, label_area?).ok());
    document.draw_text(&outlines.unwrap_or_default());
    Ok(())
}

/// Loads the selected links. It fails unless there are some, and all are in the actor's workspace.
async fn load_selection(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    if ids.len() > MAX_SELECTION {
        let reason = message!("too-many-links", limit = MAX_SELECTION);
        return Err(Error::invalid("links", reason));
    }
    let links = links::find_many(duan, actor, ids).await?;
    let is_found = |id: &LinkId| links.iter().any(|link| link.id == *id);
    if ids.is_empty() || !ids.iter().all(is_found) {
        return Err(Error::not_found());
    }
    Ok(links)
}

/// Prefixes the field of a refusal with the link's slug, so that the user knows which link it is.
fn attribute_to_link(error: Error, link: &Link) -> Error {
    let field = format!("{}: {}", link.slug, error.field().unwrap_or_default());
    error.with_field(&field)
}
