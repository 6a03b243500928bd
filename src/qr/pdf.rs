//! Writing QR codes into a vector PDF.
//!
//! Callers give lengths in millimetres, from the top left of a page. PDF itself measures in points
//! from the bottom left.

use miniz_oxide::deflate::compress_to_vec_zlib;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use tiny_skia::{Path, PathSegment, Point};

use super::drawing::{Drawing, Logo};

const POINTS_PER_MILLIMETRE: f32 = 72.0 / 25.4;
const COMPRESSION_LEVEL: u8 = 6;
const BITS_PER_CHANNEL: i32 = 8;
const CATALOG_ID: Ref = Ref::new(1);
const PAGE_TREE_ID: Ref = Ref::new(2);

/// A PDF that is being built, a page at a time.
pub(crate) struct Document {
    pdf: Pdf,
    page_width: f32,
    page_height: f32,
    /// The id that the next PDF object gets.
    next_id: Ref,
    finished_pages: Vec<Ref>,
    /// The drawing operations of the current page.
    content: Content,
    /// The images that the current page uses.
    page_logos: Vec<Ref>,
}

/// Renders a PDF with one page, which is `millimetres` wide and which the drawing fills.
pub(crate) fn render(drawing: &Drawing, millimetres: usize) -> Vec<u8> {
    let width = millimetres as f32;
    let height = width * drawing.height / drawing.width as f32;
    let mut document = Document::new(width, height);
    document.draw_code(drawing, 0.0, 0.0, width);
    document.end_page();
    document.finish()
}

impl Document {
    /// Starts a document whose pages all have this size.
    pub fn new(page_width: f32, page_height: f32) -> Self {
        Self {
            pdf: Pdf::new(),
            page_width,
            page_height,
            next_id: PAGE_TREE_ID.next(),
            finished_pages: Vec::new(),
            content: Content::new(),
            page_logos: Vec::new(),
        }
    }

    /// Draws a code on the current page, scaled to `width`.
    pub fn draw_code(&mut self, drawing: &Drawing, left: f32, top: f32, width: f32) {
        let millimetres_per_module = width / drawing.width as f32;
        self.push_coordinates(left, top, millimetres_per_module);
        self.set_fill_colour(drawing.background);
        self.content
            .rect(0.0, 0.0, drawing.width as f32, drawing.height)
            .fill_nonzero();
        self.set_fill_colour(drawing.foreground);
        self.fill_path(&drawing.modules);
        for shape in &drawing.decorations {
            self.set_fill_colour(shape.colour);
            self.fill_path(&shape.outline);
        }
        if let Some(logo) = &drawing.logo {
            self.draw_logo(logo);
        }
        self.content.restore_state();
    }

    /// Draws glyph outlines in black. Their coordinates are millimetres on the current page.
    pub fn draw_text(&mut self, outlines: &[Path]) {
        self.push_coordinates(0.0, 0.0, 1.0);
        for path in outlines {
            self.fill_path(path);
        }
        self.content.restore_state();
    }

    /// Adds the current page to the document. Whatever is drawn next goes on a new page.
    pub fn end_page(&mut self) {
        let page_id = self.next_id.bump();
        let content_id = self.next_id.bump();
        let content = std::mem::replace(&mut self.content, Content::new()).finish();
        let compressed = compress_to_vec_zlib(&content, COMPRESSION_LEVEL);
        self.pdf
            .stream(content_id, &compressed)
            .filter(Filter::FlateDecode);

        let width_in_points = self.page_width * POINTS_PER_MILLIMETRE;
        let height_in_points = self.page_height * POINTS_PER_MILLIMETRE;
        let mut page = self.pdf.page(page_id);
        page.parent(PAGE_TREE_ID)
            .media_box(Rect::new(0.0, 0.0, width_in_points, height_in_points))
            .contents(content_id);
        let mut resources = page.resources();
        let mut images = resources.x_objects();
        for id in self.page_logos.drain(..) {
            images.pair(Name(logo_name(id).as_bytes()), id);
        }
        self.finished_pages.push(page_id);
    }

    /// Returns the file. The last page must have been ended.
    pub fn finish(mut self) -> Vec<u8> {
        self.pdf.catalog(CATALOG_ID).pages(PAGE_TREE_ID);
        self.pdf
            .pages(PAGE_TREE_ID)
            .count(self.finished_pages.len() as i32)
            .kids(self.finished_pages);
        self.pdf.finish()
    }

    /// Saves the graphics state, and switches to coordinates that start at `left` and `top`, point
    /// down, and have a unit of `scale` millimetres. The caller must restore the state.
    fn push_coordinates(&mut self, left: f32, top: f32, scale: f32) {
        let matrix = [scale, 0.0, 0.0, -scale, left, self.page_height - top];
        let matrix_in_points = matrix.map(|millimetres| millimetres * POINTS_PER_MILLIMETRE);
        self.content.save_state().transform(matrix_in_points);
    }

    /// Embeds the logo's pixels in the file, and draws them. This changes the coordinates, so it
    /// must come last before the state is restored.
    fn draw_logo(&mut self, logo: &Logo) {
        let id = self.next_id.bump();
        let compressed = compress_to_vec_zlib(&logo.image, COMPRESSION_LEVEL);
        let mut image = self.pdf.image_xobject(id, &compressed);
        image.filter(Filter::FlateDecode);
        image
            .width(logo.image.width() as i32)
            .height(logo.image.height() as i32)
            .bits_per_component(BITS_PER_CHANNEL)
            .color_space()
            .device_rgb();
        image.finish();

        // PDF draws an image into the unit square, with the y axis pointing up.
        let area = logo.area;
        let unit_square_to_area = [
            area.width(),
            0.0,
            0.0,
            -area.height(),
            area.x(),
            area.bottom(),
        ];
        self.content.transform(unit_square_to_area);
        self.content.x_object(Name(logo_name(id).as_bytes()));
        self.page_logos.push(id);
    }

    /// A grey is set as grey and not as RGB, so that a press prints black with one ink and its
    /// edges stay sharp.
    fn set_fill_colour(&mut self, [red, green, blue]: [u8; 3]) {
        let fraction = |channel: u8| f32::from(channel) / 255.0;
        if red == green && green == blue {
            self.content.set_fill_gray(fraction(red));
        } else {
            self.content
                .set_fill_rgb(fraction(red), fraction(green), fraction(blue));
        }
    }

    fn fill_path(&mut self, path: &Path) {
        let content = &mut self.content;
        let mut current = Point::zero();
        for segment in path.segments() {
            match segment {
                PathSegment::MoveTo(end) => {
                    content.move_to(end.x, end.y);
                    current = end;
                }
                PathSegment::LineTo(end) => {
                    content.line_to(end.x, end.y);
                    current = end;
                }
                PathSegment::QuadTo(control, end) => {
                    let first = cubic_control_point(current, control);
                    let second = cubic_control_point(end, control);
                    content.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y);
                    current = end;
                }
                PathSegment::CubicTo(first, second, end) => {
                    content.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y);
                    current = end;
                }
                PathSegment::Close => {
                    content.close_path();
                }
            }
        }
        content.fill_nonzero();
    }
}

/// PDF has only cubic curves. The one that equals a quadratic curve has its control points two
/// thirds of the way from each end point to the quadratic curve's control point.
fn cubic_control_point(end_point: Point, quadratic_control: Point) -> Point {
    Point::from_xy(
        (end_point.x + 2.0 * quadratic_control.x) / 3.0,
        (end_point.y + 2.0 * quadratic_control.y) / 3.0,
    )
}

/// Returns the name by which a page's content refers to an embedded logo.
fn logo_name(id: Ref) -> String {
    format!("Logo{}", id.get())
}
