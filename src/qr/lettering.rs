//! Turning a line of text into glyph outlines, so that a file needs no font where it is printed.
//!
//! The text is shaped by putting it into a small SVG document, which `usvg` then converts to paths.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use tiny_skia::{Path, Rect, Transform};
use usvg::fontdb::{Database, FaceInfo, Source, Weight};
use usvg::{FontdbResolver, Group, Node, Resolvers, Tree};

use crate::model::text::line;
use crate::{Error, Result, message};

/// The size at which text is shaped, before it is scaled to fit.
const FONT_SIZE: f32 = 100.0;
/// The height of a line, as a multiple of the font size.
const LINE_HEIGHT: f32 = 1.3;
/// How far the baseline lies below the middle of the line, as a multiple of the font size.
const BASELINE_OFFSET: f32 = 0.3;
/// The glyph that a font gives for a character which it lacks.
const MISSING_GLYPH_ID: u32 = 0;

/// The Unicode blocks of Hebrew, Arabic and the other scripts that run from right to left.
const RIGHT_TO_LEFT_SCRIPTS: RangeInclusive<char> = '\u{0590}'..='\u{08FF}';
const RIGHT_TO_LEFT_EMBEDDING: char = '\u{202B}';
const POP_DIRECTIONAL_FORMATTING: char = '\u{202C}';

static BUILT_IN_FONT: LazyLock<FontdbResolver> =
    LazyLock::new(|| FontdbResolver::new(load_built_in_font));
/// The system's fonts are used only for text that the built-in font lacks, such as Chinese, so
/// that most files are the same on every server.
static ALL_FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(load_all_fonts));

/// Returns the outlines of the text, centred in `area` and as large as fits. It refuses text with
/// a character that no font has.
pub(crate) fn outlines(text: &str, area: Rect) -> Result<Vec<Path>> {
    let glyphs = shape_text(text, &BUILT_IN_FONT).or_else(|_| shape_text(text, &ALL_FONTS))?;
    let bounds = glyphs
        .iter()
        .map(Path::bounds)
        .reduce(|joined, next| joined.join(&next).unwrap_or(joined));
    let Some(bounds) = bounds else {
        return Ok(Vec::new());
    };

    let scale_to_fit_height = area.height() / (LINE_HEIGHT * FONT_SIZE);
    let scale_to_fit_width = area.width() / bounds.width();
    let scale = scale_to_fit_height.min(scale_to_fit_width);
    let spare_width = area.width() - scale * bounds.width();
    let left = area.x() + spare_width / 2.0 - scale * bounds.x();
    let baseline = area.y() + area.height() / 2.0 + BASELINE_OFFSET * scale * FONT_SIZE;
    let transform = Transform::from_row(scale, 0.0, 0.0, scale, left, baseline);
    Ok(glyphs
        .into_iter()
        .filter_map(|glyph| glyph.transform(transform))
        .collect())
}

fn load_built_in_font() -> Database {
    let mut fonts = Database::new();
    fonts.load_font_source(Source::Binary(Arc::new(dejavu::sans::regular())));
    fonts
}

/// Loads the built-in font, and then the system's fonts in the order in which they are tried.
fn load_all_fonts() -> Database {
    let mut fonts = load_built_in_font();
    let mut system_fonts = Database::new();
    system_fonts.load_system_fonts();
    let mut faces: Vec<&FaceInfo> = system_fonts
        .faces()
        .filter(|face| !face.post_script_name.contains("Emoji"))
        .collect();
    // Regular weight is preferred, then proportional width, then a Simplified Chinese sans-serif.
    faces.sort_by_key(|face| {
        let distance_from_regular = face.weight.0.abs_diff(Weight::NORMAL.0);
        let name = &face.post_script_name;
        let is_simplified_chinese_sans = name.contains("Sans") && name.contains("sc-");
        (
            distance_from_regular,
            face.monospaced,
            !is_simplified_chinese_sans,
        )
    });
    for face in faces {
        fonts.push_face_info(face.clone());
    }
    fonts
}

/// Returns the outlines of the text at [`FONT_SIZE`], with its baseline at zero.
fn shape_text(text: &str, fonts: &FontdbResolver) -> Result<Vec<Path>> {
    let resolvers = Resolvers {
        font: fonts,
        ..Resolvers::default()
    };
    let tree = Tree::from_str(&svg_with_text(text), &usvg::Options::default(), &resolvers)
        .map_err(|_| no_font_error(text))?;
    let mut paths = Vec::new();
    for node in tree.root().children() {
        let Node::Text(text_node) = node else {
            continue;
        };
        let missing_glyph = text_node
            .layouted()
            .iter()
            .flat_map(|span| &span.positioned_glyphs)
            .find(|glyph| glyph.id.0 == MISSING_GLYPH_ID);
        if let Some(glyph) = missing_glyph {
            return Err(no_font_error(&glyph.text));
        }
        collect_paths(text_node.flattened(), &mut paths);
    }
    Ok(paths)
}

/// Builds an SVG document that holds nothing but the text.
fn svg_with_text(text: &str) -> String {
    let mut escaped = quick_xml::escape::partial_escape(text).into_owned();
    // SVG text always starts from the left, so a right-to-left line must be marked as one.
    let first_letter = text.chars().find(|character| character.is_alphabetic());
    if first_letter.is_some_and(|letter| RIGHT_TO_LEFT_SCRIPTS.contains(&letter)) {
        escaped = format!("{RIGHT_TO_LEFT_EMBEDDING}{escaped}{POP_DIRECTIONAL_FORMATTING}");
    }
    let font = format!(r#"font-family="DejaVu Sans" font-size="{FONT_SIZE}""#);
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg"><text {font}>{escaped}</text></svg>"#)
}

fn no_font_error(text: &str) -> Error {
    let reason = message!("caption-no-font", character = line::excerpt(text));
    Error::invalid("caption", reason)
}

/// Adds the paths of the group, and of all groups within it, to `paths`.
fn collect_paths(group: &Group, paths: &mut Vec<Path>) {
    for node in group.children() {
        match node {
            Node::Path(path) => paths.push(path.data().clone()),
            Node::Group(group) => collect_paths(group, paths),
            Node::Image(_) | Node::Text(_) => {}
        }
    }
}
