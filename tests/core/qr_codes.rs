//! QR codes, read back by another library.

use std::io::Cursor;

use crate::support::database::on_both_databases;
use crate::support::{App, route};

on_both_databases!(both_formats_decode_to_the_short_url_at_the_size_asked_for, impossible_sizes_are_refused);

/// Decodes a square picture, and checks that four modules on every side are light.
fn decode(size: usize, is_dark: impl Fn(usize, usize) -> bool) -> String {
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(size, size, &is_dark);
    let (metadata, text) = image.detect_grids()[0].decode().unwrap();
    let dark: Vec<usize> = (0..size * size)
        .filter(|at| is_dark(at % size, at / size))
        .flat_map(|at| [at % size, at / size])
        .collect();
    let (first, last) = (*dark.iter().min().unwrap(), *dark.iter().max().unwrap());
    let module = (last + 1 - first) / metadata.version.to_size();
    assert!(first >= 4 * module && size - 1 - last >= 4 * module);
    text
}

async fn both_formats_decode_to_the_short_url_at_the_size_asked_for(app: App) {
    let app = app.other_node(|config| config.public_url = "https://example.com/s".parse().unwrap()).await;
    let link = app.link("春").await;
    let short_url = "https://example.com/s/%E6%98%A5?qr";
    for size in [150, 333] {
        let reply = app.call("GET", &format!("{}/qr.png?size={size}", route(&link)), "").await;
        assert_eq!(reply.header("content-type"), "image/png");
        let mut decoder = png::Decoder::new(Cursor::new(reply.body));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut pixels = vec![0; size * size];
        assert_eq!(decoder.read_info().unwrap().next_frame(&mut pixels).unwrap().width as usize, size);
        assert_eq!(decode(size, |x, y| pixels[y * size + x] == 0), short_url);
    }

    let reply = app.call("GET", &format!("{}/qr.svg?size=500", route(&link)), "").await;
    let svg = str::from_utf8(&reply.body).unwrap();
    assert!(svg.contains(r#"width="500" height="500""#) && reply.header("content-type") == "image/svg+xml");
    let numbers = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect::<Vec<usize>>()
    };
    let width = numbers(svg.split("viewBox").nth(1).unwrap())[2];
    let runs: Vec<Vec<usize>> = svg.split('M').skip(1).map(numbers).collect();
    let is_dark = |x: usize, y: usize| {
        runs.iter().any(|run| run[1] == y / 4 && (run[0]..run[0] + run[2]).contains(&(x / 4)))
    };
    assert_eq!(decode(width * 4, is_dark), short_url);
}

async fn impossible_sizes_are_refused(app: App) {
    let (short, longest) = (app.link("a").await, app.link(&"🍕".repeat(200)).await);
    for (link, size) in [(&short, "0"), (&short, "4097"), (&short, "big"), (&longest, "128")] {
        assert!(
            app.call("GET", &format!("{}/qr.png?size={size}", route(link)), "")
                .await
                .invalid("size")
                .contains("4096")
        );
    }
    app.call("GET", &format!("{}/qr.png?size=64", route(&short)), "").await.expect(200);
    app.call("GET", &format!("{}/qr.png", route(&longest)), "").await.expect(200);
}
