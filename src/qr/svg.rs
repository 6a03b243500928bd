//! A drawing as an SVG that refers to nothing outside itself.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tiny_skia::{Path, PathSegment, Point};

use super::drawing::Drawing;
use super::raster;
use crate::Result;
use crate::model::secret;

pub(crate) fn svg(drawing: &Drawing, size: usize) -> Result<Vec<u8>> {
    let Drawing { width, height, .. } = drawing;
    let [foreground, background] =
        [drawing.foreground, drawing.background].map(|colour| secret::hex(&colour));
    let (pixel_height, edges) = (
        (size as f32 * height / *width as f32).round(),
        if drawing.is_plain {
            "crispEdges"
        } else {
            "auto"
        },
    );
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{size}" height="{pixel_height}" viewBox="0 0 {width} {height}"><rect width="{width}" height="{height}" fill="#{background}"/><path fill="#{foreground}" shape-rendering="{edges}" d="{}"/>"##,
        path_data(&drawing.modules)
    );
    for glyphs in &drawing.caption {
        let _ = write!(
            svg,
            r##"<path fill="#{foreground}" d="{}"/>"##,
            path_data(glyphs)
        );
    }
    if let Some((logo, area)) = &drawing.logo {
        let (x, y, width, height) = (area.x(), area.y(), area.width(), area.height());
        let data = STANDARD.encode(raster::encode(logo.width(), logo.height(), logo)?);
        // Design programs know only the older form of href.
        let _ = write!(
            svg,
            r#"<image x="{x}" y="{y}" width="{width}" height="{height}" xlink:href="data:image/png;base64,{data}"/>"#
        );
    }
    Ok((svg + "</svg>\n").into_bytes())
}

fn path_data(path: &Path) -> String {
    let command = |letter: char, points: &[Point]| {
        let numbers = points
            .iter()
            .flat_map(|point| [point.x, point.y])
            .map(|number| ((number * 1000.0).round() / 1000.0).to_string());
        format!("{letter}{}", Vec::from_iter(numbers).join(" "))
    };
    let commands = path.segments().map(|segment| match segment {
        PathSegment::MoveTo(to) => command('M', &[to]),
        PathSegment::LineTo(to) => command('L', &[to]),
        PathSegment::QuadTo(handle, to) => command('Q', &[handle, to]),
        PathSegment::CubicTo(first, second, to) => command('C', &[first, second, to]),
        PathSegment::Close => command('z', &[]),
    });
    commands.collect()
}
