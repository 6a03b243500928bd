//! Writing a QR code as an SVG file that refers to nothing outside itself.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tiny_skia::{Path, PathSegment, Point};

use super::drawing::{Drawing, Logo};
use super::raster;
use crate::Result;
use crate::model::secret;

const NAMESPACES: &str =
    r#"xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink""#;

/// Renders an SVG file that is `size` pixels wide.
pub(crate) fn render(drawing: &Drawing, size: usize) -> Result<Vec<u8>> {
    let Drawing { width, height, .. } = drawing;
    let foreground = secret::hex(&drawing.foreground);
    let background = secret::hex(&drawing.background);

    let pixel_height = (size as f32 * height / *width as f32).round();
    let pixel_size = format!(r#"width="{size}" height="{pixel_height}""#);
    let mut svg = format!(r#"<svg {NAMESPACES} {pixel_size} viewBox="0 0 {width} {height}">"#);
    svg += &format!(r##"<rect width="{width}" height="{height}" fill="#{background}"/>"##);

    let rendering = if drawing.has_only_squares {
        "crispEdges"
    } else {
        "auto"
    };
    let modules = path_data(&drawing.modules);
    svg +=
        &format!(r##"<path fill="#{foreground}" shape-rendering="{rendering}" d="{modules}"/>"##);
    for shape in &drawing.decorations {
        let colour = secret::hex(&shape.colour);
        let outline = path_data(&shape.outline);
        svg += &format!(r##"<path fill="#{colour}" d="{outline}"/>"##);
    }
    if let Some(logo) = &drawing.logo {
        svg += &logo_element(logo)?;
    }
    svg += "</svg>\n";
    Ok(svg.into_bytes())
}

/// Builds an `image` element that embeds the logo as a PNG.
fn logo_element(Logo { image, area }: &Logo) -> Result<String> {
    let png = raster::encode_png(image.width(), image.height(), image)?;
    let data_url = format!("data:image/png;base64,{}", STANDARD.encode(png));
    let position = format!(r#"x="{}" y="{}""#, area.x(), area.y());
    let size = format!(r#"width="{}" height="{}""#, area.width(), area.height());
    // Design programs know only `xlink:href`, the older form of `href`.
    Ok(format!(
        r#"<image {position} {size} xlink:href="{data_url}"/>"#
    ))
}

/// Returns the value of a `path` element's `d` attribute.
fn path_data(path: &Path) -> String {
    let commands = path.segments().map(|segment| match segment {
        PathSegment::MoveTo(end) => path_command('M', &[end]),
        PathSegment::LineTo(end) => path_command('L', &[end]),
        PathSegment::QuadTo(control, end) => path_command('Q', &[control, end]),
        PathSegment::CubicTo(first, second, end) => path_command('C', &[first, second, end]),
        PathSegment::Close => path_command('z', &[]),
    });
    commands.collect()
}

fn path_command(letter: char, points: &[Point]) -> String {
    let coordinates: Vec<String> = points
        .iter()
        .flat_map(|point| [point.x, point.y])
        .map(|coordinate| round_to_three_decimals(coordinate).to_string())
        .collect();
    format!("{letter}{}", coordinates.join(" "))
}

fn round_to_three_decimals(number: f32) -> f32 {
    (number * 1000.0).round() / 1000.0
}
