//! QR codes scan in every style and format. librsvg and Poppler rasterize them, and zbar reads
//! them.

use std::io::{Cursor, Read};
use std::process::Command;

use duan_core::model::qr_style::{Corners, SHAPES, SWATCHES};
use image::{ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, link_route, red_image, slug, start};

on_both_databases!(
    a_style_is_saved_with_its_link,
    what_cannot_be_scanned_is_refused_or_warned_of,
    the_smallest_code_has_capitals_where_they_lead_to_the_link,
    a_selection_comes_as_an_archive_or_a_sheet,
);

/// Runs a command with a file that holds `input` as its last argument, and returns what it prints.
fn run_on_file(command: &str, input: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut words = command.split(' ');
    std::fs::write(&file, input).unwrap();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .arg(file.path())
        .output()
        .expect("scripts/test installs it");
    assert!(
        output.stderr.is_empty(),
        "{command}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// Converts a file of this format to a PNG. An SVG is drawn on black, as on a dark page.
fn rasterize(format: &str, file: &[u8]) -> Vec<u8> {
    match format {
        "svg" => run_on_file("rsvg-convert --background-color black", file),
        "pdf" => run_on_file("pdftoppm -png -singlefile -r 200", file),
        _ => file.to_vec(),
    }
}

/// Returns the text of the QR code in a PNG.
fn scan(png: &[u8]) -> String {
    let command = "zbarimg --quiet --raw --nodbus -Sdisable -Sqrcode.enable";
    let output = String::from_utf8(run_on_file(command, png)).unwrap();
    output.trim_end().to_owned()
}

fn decode_png(png: &[u8]) -> RgbImage {
    image::load_from_memory(png).unwrap().into_rgb8()
}

/// Returns the body of an API route, which must respond with 200.
async fn download(app: &App, route: &str) -> Vec<u8> {
    let response = app.api_request("GET", route, "").await;
    assert_eq!(response.status, 200, "{route}: {response:?}");
    response.body.to_vec()
}

/// Downloads the link's QR code in this format, and converts it to a PNG.
async fn qr_as_png(app: &App, link: &Value, format: &str, query: &str) -> Vec<u8> {
    let file = download(app, &format!("{}/qr.{format}?{query}", link_route(link))).await;
    rasterize(format, &file)
}

/// Asserts that a QR code of 500 pixels or 63 mm has that size and a light margin, and that it has
/// a logo and a caption exactly if its style asks for them.
fn assert_layout(image: &RgbImage, format: &str, style: &str) {
    /// This many pixels at each edge are ignored, since rasterizing may blur them.
    const EDGE: u32 = 2;
    let wants_caption = style.contains("caption");
    let is_light = |x: u32, y: u32| {
        let Rgb(channels) = image.get_pixel(x, y);
        channels.iter().all(|channel| *channel > 200)
    };

    // A PDF is rasterized at 200 dots an inch, where 63 mm take 497 pixels.
    let expected_width = if format == "pdf" { 497 } else { 500 };
    let (width, height) = image.dimensions();
    assert_eq!(width, expected_width);
    // The code itself is square, and a caption goes below it.
    let caption_top = width + EDGE;
    assert_eq!(height > caption_top, wants_caption);

    let right = width - 1 - EDGE;
    let has_light_margin = (EDGE..=right)
        .all(|offset| is_light(offset, EDGE) && is_light(EDGE, offset) && is_light(right, offset));
    assert!(has_light_margin, "{format} {style}");

    // The logo is plain red.
    let Rgb([red, green, _]) = *image.get_pixel(width / 2, width / 2);
    let has_logo = red > 200 && green < 20;
    assert_eq!(has_logo, style.contains("logo"), "{format} {style}");

    let caption_bottom = height.max(caption_top) - EDGE;
    let has_caption_text =
        (caption_top..caption_bottom).any(|y| (EDGE..=right).any(|x| !is_light(x, y)));
    assert_eq!(has_caption_text, wants_caption);
}

#[tokio::test]
async fn every_style_scans_in_every_format() {
    let app = start(Engine::Sqlite).await;
    let logo = app.upload(red_image(700, 500, ImageFormat::Jpeg)).await;
    let with_logo = [
        format!("logo={logo}&level=L"),
        format!(
            "logo={logo}&shape=rounded&caption=扫码+Menu+%3C%26%3E\
             &foreground=1a237e&background=fff8e1"
        ),
    ];
    let plain = [
        "",
        "level=L",
        "level=Q",
        "level=H&margin=16",
        "shape=rounded",
        "margin=2&caption=Scan+me",
        "foreground=%23b00&background=fee",
    ];
    for link in [
        app.create_link("a").await,
        app.create_link(&"a-long-slug-春".repeat(4)).await,
    ] {
        for style in plain
            .into_iter()
            .chain(with_logo.iter().map(String::as_str))
        {
            for format in ["png", "svg", "pdf"] {
                let query = format!("size=500&millimetres=63&{style}");
                let png = qr_as_png(&app, &link, format, &query).await;
                assert_eq!(
                    scan(&png),
                    format!("{}?qr", link["short_url"].as_str().unwrap()),
                    "{format} {style}"
                );

                assert_layout(&decode_png(&png), format, style);
            }
        }
    }
}

fn png_of(image: &RgbImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// Uploads logos that look like parts of a code: a dark square, rings, and a chessboard.
async fn upload_awkward_logos(app: &App) -> Vec<String> {
    const SIDE: u32 = 90;
    let patterns: [fn(u32, u32) -> bool; 3] = [
        |_, _| true,
        |x, y| (x.abs_diff(SIDE / 2).max(y.abs_diff(SIDE / 2)) / 9).is_multiple_of(2),
        |x, y| (x / 10 + y / 10).is_multiple_of(2),
    ];
    let mut urls = Vec::new();
    for is_dark in patterns {
        let image = RgbImage::from_fn(SIDE, SIDE, |x, y| {
            Rgb([if is_dark(x, y) { 20 } else { 255 }; 3])
        });
        urls.push(app.upload(png_of(&image)).await);
    }
    urls
}

/// Returns what is wrong if a link with a random slug of this length does not scan in the style.
async fn try_style(
    app: &App,
    random: &mut fastrand::Rng,
    length: usize,
    style: &str,
) -> Option<String> {
    let slug: String = (0..length).map(|_| random.alphanumeric()).collect();
    let link = app.create_link(&slug).await;
    let route = format!("{}/qr.png?size=600&{style}", link_route(&link));
    let response = app.api_request("GET", &route, "").await;
    let expected = format!("{}?qr", link["short_url"].as_str().unwrap());
    let is_read = response.status == 200 && scan(&response.body) == expected;
    (!is_read).then(|| format!("{} for {length}, {style}", response.status))
}

#[tokio::test]
async fn every_combination_of_shapes_scans() {
    let app = start(Engine::Sqlite).await;
    let mut random = fastrand::Rng::with_seed(18);
    let logo = upload_awkward_logos(&app).await.remove(0);
    let mut failures = Vec::new();
    for corners in Corners::ALL {
        for shape in SHAPES {
            for frame in ["false", "true&caption=Scan+me"] {
                for logo in ["", &logo] {
                    let colour = random.choice(SWATCHES).unwrap().trim_start_matches('#');
                    let corners = corners.name();
                    let style = format!(
                        "corners={corners}&shape={shape}&frame={frame}&foreground={colour}&logo={logo}"
                    );
                    for length in [6, random.usize(10..70)] {
                        failures.extend(try_style(&app, &mut random, length, &style).await);
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[tokio::test]
async fn no_logo_misleads_a_reader_at_any_length() {
    let app = start(Engine::Sqlite).await;
    let mut random = fastrand::Rng::with_seed(37);
    let mut failures = Vec::new();
    for logo in upload_awkward_logos(&app).await {
        for length in (5..100).step_by(4) {
            failures.extend(try_style(&app, &mut random, length, &format!("logo={logo}")).await);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[tokio::test]
async fn a_pattern_that_misleads_our_reader_gives_way_to_another() {
    let app = start(Engine::Sqlite).await;
    let app = app
        .other_node(|config| config.public_url = "http://short.example".parse().unwrap())
        .await;
    let logo = app.upload(red_image(50, 50, ImageFormat::Png)).await;
    let link = app.create_link("aeegpffe7fpkhjae24ed7c57d6dagh").await;

    let style = format!("foreground=1a237e&corners=leaf&logo={logo}");
    let png = qr_as_png(&app, &link, "png", &style).await;

    assert_eq!(
        scan(&png),
        format!("{}?qr", link["short_url"].as_str().unwrap())
    );
}

#[tokio::test]
async fn a_frame_and_styled_corners_scan_in_every_format() {
    let app = start(Engine::Sqlite).await;
    let link = app.create_link("menu").await;
    for format in ["png", "svg", "pdf"] {
        let style = "size=450&millimetres=57&corners=leaf&frame=true&margin=0&caption=Scan+me";
        let png = qr_as_png(&app, &link, format, style).await;
        assert_eq!(
            scan(&png),
            format!("{}?qr", link["short_url"].as_str().unwrap())
        );

        // The caption is light on the frame's band, which lies beneath the square of the code.
        let image = decode_png(&png);
        let band_middle = (image.width() + image.height()) / 2 - 10;
        let is_dark_at = |x: u32| image.get_pixel(x, band_middle)[0] < 50;
        assert!(is_dark_at(40), "{format}");
        assert!(!(150..300).all(is_dark_at), "{format}");
    }
}

async fn a_style_is_saved_with_its_link(app: App) {
    let app = app
        .other_node(|config| config.public_url = "https://example.com/s".parse().unwrap())
        .await;
    let link = app.create_link("poster").await;
    let content = format!("https://example.com/s/{}?qr", slug(&link));
    let saved = app
        .api_request(
            "PUT",
            &(link_route(&link) + "/qr"),
            json!({"size": 333, "background": "#FFC"}),
        )
        .await
        .expect_status(200);
    assert_eq!(saved["content"], content);
    assert_eq!(saved["warnings"], json!([]));
    for (query, size) in [("", 333), ("size=150", 150)] {
        let png = qr_as_png(&app, &link, "png", query).await;
        assert_eq!(scan(&png), content);
        let image = decode_png(&png);
        assert_eq!(image.width(), size);
        assert_eq!(*image.get_pixel(0, 0), Rgb([255, 255, 204]));
    }
    app.stranger()
        .await
        .api_request("PUT", &(link_route(&link) + "/qr"), "{}")
        .await
        .expect_status(404);
    assert_eq!(app.get(&(link_route(&link) + "/qr")).await, saved);
}

async fn what_cannot_be_scanned_is_refused_or_warned_of(app: App) {
    let short = app.create_link("a").await;
    let longest = app.create_link(&"🍕".repeat(200)).await;
    for (link, query, field) in [
        (&short, "size=0", "size"),
        (&short, "size=4097", "size"),
        (&short, "size=big", "size"),
        (&short, "size=64&shape=rounded", "size"),
        (&short, "margin=17", "margin"),
        (&short, "shape=hearts", "shape"),
        (&short, "background=red", "background"),
        (&short, "foreground=fff&background=000", "foreground"),
        (&short, "foreground=fafafa", "foreground"),
        (&short, "logo=https://example.com/logo.png", "logo"),
        (&short, "logo=https://short.example/api/v1/images/0", "logo"),
        (&short, "caption=%F4%8F%BF%BD", "caption"),
        (&longest, "size=128", "size"),
        (&longest, "level=H", "level"),
    ] {
        app.api_request("GET", &format!("{}/qr.png?{query}", link_route(link)), "")
            .await
            .expect_invalid_field(field);
    }
    qr_as_png(&app, &short, "png", "size=64").await;
    app.api_request(
        "PUT",
        &(link_route(&short) + "/qr"),
        json!({"size": 64, "shape": "rounded"}),
    )
    .await
    .expect_invalid_field("size");
    assert_eq!(
        scan(&qr_as_png(&app, &longest, "png", "").await),
        format!("{}?qr", longest["short_url"].as_str().unwrap())
    );
    let checked = app
        .get(&format!(
            "{}/qr?foreground=888&margin=1&millimetres=10",
            link_route(&short)
        ))
        .await;
    assert_eq!(
        checked["warnings"],
        json!(["low_contrast", "narrow_margin", "small_print"])
    );
}

async fn the_smallest_code_has_capitals_where_they_lead_to_the_link(app: App) {
    let in_folder = app
        .other_node(|config| config.public_url = "https://example.com/s".parse().unwrap())
        .await;
    let menu = app.create_link("menu").await;
    let generated = app
        .create(json!({"url": "example.com", "code": {"hard_to_guess": true}}))
        .await;
    let with_underscore = app.create_link("a_b").await;
    for (node, link, content) in [
        (&app, &menu, "HTTPS://SHORT.EXAMPLE/MENU"),
        (&app, &with_underscore, "https://short.example/a_b"),
        (&app, &generated, generated["short_url"].as_str().unwrap()),
        (&in_folder, &menu, "https://example.com/s/menu"),
    ] {
        assert_eq!(
            scan(&qr_as_png(node, link, "png", "smallest=true").await),
            content
        );
    }
}

/// Scans one cell of a printable PDF sheet of QR codes, as a camera would.
fn scan_cell(sheet: &[u8], index: usize) -> String {
    const COLUMNS: usize = 3;
    const CELLS_PER_PAGE: usize = 12;
    // These lengths are in pixels. At 127 dots an inch, a millimetre has five.
    const MARGIN: usize = 60;
    const WIDTH: usize = 310;
    const HEIGHT: usize = 320;

    let page = index / CELLS_PER_PAGE + 1;
    let left = MARGIN + index % COLUMNS * WIDTH;
    let top = MARGIN + index % CELLS_PER_PAGE / COLUMNS * HEIGHT;
    let command = format!(
        "pdftoppm -png -singlefile -r 127 -f {page} -x {left} -y {top} -W {WIDTH} -H {HEIGHT}"
    );
    scan(&run_on_file(&command, sheet))
}

async fn a_selection_comes_as_an_archive_or_a_sheet(app: App) {
    let mut slugs: Vec<String> = (0..11).map(|number| format!("n{number}")).collect();
    slugs.extend(["a/b".to_owned(), "a-b".to_owned()]);
    for slug in &slugs {
        app.create_link(slug).await;
    }
    let logo = app.upload(red_image(9, 9, ImageFormat::Png)).await;
    let style = json!({"logo": logo, "caption": "Table 1"});
    app.api_request("PUT", "/links/2/qr", style)
        .await
        .expect_status(200);
    let contents: Vec<String> = slugs
        .iter()
        .map(|slug| format!("https://short.example/{slug}?qr"))
        .collect();
    let ids: Vec<String> = (1..=13).map(|id| id.to_string()).collect();
    let ids = ids.join(",");

    let zip_file = download(&app, &format!("/qr.zip?links={ids}&format=svg")).await;
    let mut archive = zip::ZipArchive::new(Cursor::new(zip_file)).unwrap();
    for (index, content) in contents.iter().enumerate() {
        let mut svg = Vec::new();
        archive
            .by_index(index)
            .unwrap()
            .read_to_end(&mut svg)
            .unwrap();
        assert_eq!(scan(&rasterize("svg", &svg)), *content);
    }
    let sheet = download(&app, &format!("/qr.pdf?links={ids}")).await;
    for (index, content) in contents.iter().enumerate() {
        assert_eq!(scan_cell(&sheet, index), *content);
    }
    app.stranger()
        .await
        .api_request("GET", "/qr.zip?links=1", "")
        .await
        .expect_status(404);
    app.api_request("GET", "/qr.pdf?links=1,x", "")
        .await
        .expect_invalid_field("links");
}
