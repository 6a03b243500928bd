//! A line of text as outlines, so that a file needs no font where it is printed.

use std::sync::LazyLock;

use tiny_skia::{Path, Rect, Transform};
use usvg::fontdb::{Database, Source};
use usvg::{FontdbResolver, Group, Node, Resolvers, Tree};

use crate::model::text::line;
use crate::{Error, Result, message};

const FONT_SIZE: f32 = 100.0;

static BUILT_IN: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(built_in));
/// Asked only for what the built-in font lacks, such as Chinese, so that most files are the same on every node.
static WITH_INSTALLED: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        let (mut fonts, mut installed) = (built_in(), Database::new());
        installed.load_system_fonts();
        let mut faces = Vec::from_iter(
            installed
                .faces()
                .filter(|face| !face.post_script_name.contains("Emoji")),
        );
        let is_simplified_sans = |name: &str| name.contains("Sans") && name.contains("sc-");
        faces.sort_by_key(|face| {
            (
                face.weight.0.abs_diff(400),
                face.monospaced,
                !is_simplified_sans(&face.post_script_name),
            )
        });
        faces
            .into_iter()
            .for_each(|face| _ = fonts.push_face_info(face.clone()));
        fonts
    })
});

fn built_in() -> Database {
    let mut fonts = Database::new();
    fonts.load_font_source(Source::Binary(std::sync::Arc::new(dejavu::sans::regular())));
    fonts
}

/// Centred in `area`, and as large as fits.
pub(crate) fn outlines(text: &str, area: Rect) -> Result<Vec<Path>> {
    let glyphs = shape(text, &BUILT_IN).or_else(|_| shape(text, &WITH_INSTALLED))?;
    let bounds = glyphs
        .iter()
        .map(Path::bounds)
        .reduce(|one, other| one.join(&other).unwrap_or(one));
    let Some(bounds) = bounds else {
        return Ok(Vec::new());
    };
    let scale = (area.height() / (1.3 * FONT_SIZE)).min(area.width() / bounds.width());
    let left = area.x() + (area.width() - scale * bounds.width()) / 2.0 - scale * bounds.x();
    let place = Transform::from_row(
        scale,
        0.0,
        0.0,
        scale,
        left,
        area.y() + area.height() / 2.0 + 0.3 * scale * FONT_SIZE,
    );
    Ok(glyphs
        .into_iter()
        .filter_map(|glyph| glyph.transform(place))
        .collect())
}

/// On a baseline at zero.
fn shape(text: &str, fonts: &FontdbResolver) -> Result<Vec<Path>> {
    let escaped = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    // SVG text always starts from the left, so a line that starts from the right is embedded as one.
    let is_from_right = text
        .chars()
        .find(|c| c.is_alphabetic())
        .is_some_and(|c| ('\u{0590}'..='\u{08FF}').contains(&c));
    let escaped = if is_from_right {
        format!("\u{202B}{escaped}\u{202C}")
    } else {
        escaped
    };
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg"><text font-family="DejaVu Sans" font-size="{FONT_SIZE}">{escaped}</text></svg>"#
    );
    let no_font = |text: &str| {
        Error::invalid(
            "caption",
            message!("caption-no-font", character = line::excerpt(text)),
        )
    };
    let tree = Tree::from_str(
        &svg,
        &usvg::Options::default(),
        &Resolvers {
            font: fonts,
            ..Resolvers::default()
        },
    )
    .map_err(|_| no_font(text))?;
    let mut paths = Vec::new();
    for node in tree.root().children() {
        let Node::Text(text) = node else { continue };
        if let Some(missing) = text
            .layouted()
            .iter()
            .flat_map(|span| &span.positioned_glyphs)
            .find(|glyph| glyph.id.0 == 0)
        {
            return Err(no_font(&missing.text));
        }
        collect_paths(text.flattened(), &mut paths);
    }
    Ok(paths)
}

fn collect_paths(group: &Group, paths: &mut Vec<Path>) {
    for node in group.children() {
        match node {
            Node::Path(path) => paths.push(path.data().clone()),
            Node::Group(group) => collect_paths(group, paths),
            Node::Image(_) | Node::Text(_) => {}
        }
    }
}
