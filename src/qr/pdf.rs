//! Drawings as a vector PDF. One unit is one millimetre, from the top left of a page.

use miniz_oxide::deflate::compress_to_vec_zlib;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use tiny_skia::{Path, PathSegment, Point};

use super::drawing::Drawing;

const POINTS_PER_MILLIMETRE: f32 = 72.0 / 25.4;
const COMPRESSION_LEVEL: u8 = 6;
const CATALOGUE: Ref = Ref::new(1);
const PAGE_TREE: Ref = Ref::new(2);

pub(crate) fn single(drawing: &Drawing, millimetres: usize) -> Vec<u8> {
    let width = millimetres as f32;
    let mut document = Document::new(width, width * drawing.height / drawing.width as f32);
    document.draw(drawing, 0.0, 0.0, width);
    document.end_page();
    document.finish()
}

pub(crate) struct Document {
    pdf: Pdf,
    width: f32,
    height: f32,
    next_object: Ref,
    pages: Vec<Ref>,
    /// Of the page that is being drawn.
    content: Content,
    logos: Vec<Ref>,
}

impl Document {
    pub fn new(width: f32, height: f32) -> Self {
        Self {
            pdf: Pdf::new(),
            width,
            height,
            next_object: PAGE_TREE.next(),
            pages: Vec::new(),
            content: Content::new(),
            logos: Vec::new(),
        }
    }

    pub fn draw(&mut self, drawing: &Drawing, left: f32, top: f32, width: f32) {
        self.begin_at(left, top, width / drawing.width as f32);
        self.set_colour(drawing.background);
        self.content
            .rect(0.0, 0.0, drawing.width as f32, drawing.height)
            .fill_nonzero();
        self.set_colour(drawing.foreground);
        [&drawing.modules]
            .into_iter()
            .chain(&drawing.caption)
            .for_each(|path| self.fill(path));
        if let Some((logo, area)) = &drawing.logo {
            let (id, pixels) = (
                self.next_object.bump(),
                compress_to_vec_zlib(logo, COMPRESSION_LEVEL),
            );
            let mut image = self.pdf.image_xobject(id, &pixels);
            image.filter(Filter::FlateDecode);
            image
                .width(logo.width() as i32)
                .height(logo.height() as i32)
                .bits_per_component(8)
                .color_space()
                .device_rgb();
            image.finish();
            self.content.transform([
                area.width(),
                0.0,
                0.0,
                -area.height(),
                area.x(),
                area.bottom(),
            ]);
            self.content.x_object(Name(name_of(id).as_bytes()));
            self.logos.push(id);
        }
        self.content.restore_state();
    }

    /// Outlines that are placed in millimetres already.
    pub fn write(&mut self, outlines: &[Path]) {
        self.begin_at(0.0, 0.0, 1.0);
        outlines.iter().for_each(|path| self.fill(path));
        self.content.restore_state();
    }

    pub fn end_page(&mut self) {
        let (page_id, content_id) = (self.next_object.bump(), self.next_object.bump());
        let content = std::mem::replace(&mut self.content, Content::new()).finish();
        self.pdf
            .stream(
                content_id,
                &compress_to_vec_zlib(&content, COMPRESSION_LEVEL),
            )
            .filter(Filter::FlateDecode);
        let mut page = self.pdf.page(page_id);
        let bounds = Rect::new(
            0.0,
            0.0,
            self.width * POINTS_PER_MILLIMETRE,
            self.height * POINTS_PER_MILLIMETRE,
        );
        page.parent(PAGE_TREE)
            .media_box(bounds)
            .contents(content_id);
        let mut resources = page.resources();
        let mut images = resources.x_objects();
        self.logos
            .drain(..)
            .for_each(|id| _ = images.pair(Name(name_of(id).as_bytes()), id));
        self.pages.push(page_id);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.pdf.catalog(CATALOGUE).pages(PAGE_TREE);
        self.pdf
            .pages(PAGE_TREE)
            .count(self.pages.len() as i32)
            .kids(self.pages);
        self.pdf.finish()
    }

    fn begin_at(&mut self, left: f32, top: f32, scale: f32) {
        let matrix = [scale, 0.0, 0.0, -scale, left, self.height - top];
        self.content
            .save_state()
            .transform(matrix.map(|millimetres| millimetres * POINTS_PER_MILLIMETRE));
    }

    /// A grey is set as one, so that a press prints black with one ink and its edges stay sharp.
    fn set_colour(&mut self, colour: [u8; 3]) {
        match colour.map(|channel| f32::from(channel) / 255.0) {
            [grey, ..] if colour == [colour[0]; 3] => self.content.set_fill_gray(grey),
            [red, green, blue] => self.content.set_fill_rgb(red, green, blue),
        };
    }

    fn fill(&mut self, path: &Path) {
        let (content, mut at) = (&mut self.content, Point::zero());
        for segment in path.segments() {
            let (_, end) = match segment {
                PathSegment::MoveTo(to) => (content.move_to(to.x, to.y), to),
                PathSegment::LineTo(to) => (content.line_to(to.x, to.y), to),
                // PDF has only cubic curves.
                PathSegment::QuadTo(handle, to) => {
                    let [(x1, y1), (x2, y2)] = [at, to].map(|end| {
                        (
                            (end.x + 2.0 * handle.x) / 3.0,
                            (end.y + 2.0 * handle.y) / 3.0,
                        )
                    });
                    (content.cubic_to(x1, y1, x2, y2, to.x, to.y), to)
                }
                PathSegment::CubicTo(first, second, to) => (
                    content.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y),
                    to,
                ),
                PathSegment::Close => (content.close_path(), at),
            };
            at = end;
        }
        content.fill_nonzero();
    }
}

fn name_of(image: Ref) -> String {
    format!("Logo{}", image.get())
}
