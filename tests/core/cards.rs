//! Preview cards for social media crawlers, their uploaded images, and the `/{slug}+` page that
//! shows where a link leads.

use duan_core::images;
use image::ImageEncoder;
use image::ImageFormat;
use image::codecs::jpeg::JpegEncoder;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, link_route, red_image};

on_both_databases!(
    only_preview_crawlers_get_the_card,
    an_upload_is_served_by_every_node_and_kept_while_it_is_used,
    a_photo_is_served_small_upright_and_without_its_metadata,
    what_is_no_image_or_too_large_is_refused,
    a_plus_shows_the_destination_without_a_click,
);

async fn only_preview_crawlers_get_the_card(app: App) {
    let link = app
        .create(json!({
            "url": "https://example.com/",
            "slug": "a",
            "preview": {"title": "Spring", "image": "example.com/a.png"},
        }))
        .await;
    assert_eq!(
        link["preview"],
        json!({"title": "Spring", "description": null, "image": "https://example.com/a.png"})
    );
    let crawlers = [
        "Twitterbot/1.0",
        "LinkedInBot/1.0",
        "WhatsApp/2.23",
        "Mozilla/5.0 (compatible; Bluesky Cardyb/1.1)",
        "http.rb/5.1.1 (Mastodon/4.2.0)",
        &format!("{IPHONE} facebookexternalhit/1.1 Facebot Twitterbot/1.0"),
    ];
    for agent in crawlers {
        let response = app
            .visit_with("/a", &[("user-agent", agent), ("range", "bytes=0-524287")])
            .await;
        assert!(
            response.status == 200 && response.text().contains("Spring"),
            "{agent}"
        );
    }
    for agent in [
        BROWSER,
        &format!("{IPHONE} [Pinterest/iOS]"),
        "Mozilla/5.0 (compatible; Googlebot/2.1)",
        "curl/8.5.0",
    ] {
        assert_eq!(
            app.visit_with("/a", &[("user-agent", agent)]).await.status,
            302,
            "{agent}"
        );
    }
    assert_eq!(app.counts(&link).await, (2, 8));
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"preview": {"image": "mailto:a@example.com"}}),
    )
    .await
    .expect_invalid_field("preview.image");
    assert!(app.edit(&link, json!({"preview": {"title": " "}})).await["preview"].is_null());
    assert_eq!(
        app.visit_with("/a", &[("user-agent", crawlers[0])])
            .await
            .status,
        302
    );
}

async fn an_upload_is_served_by_every_node_and_kept_while_it_is_used(app: App) {
    let other_node = app
        .other_node(|config| config.public_url = "https://moved.example".parse().unwrap())
        .await;
    let mut paths = Vec::new();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        let path = app
            .upload(red_image(30, 20, format))
            .await
            .replace("https://short.example", "");
        let served = other_node.send("GET", &path, &[], "").await;
        let served_format = if format == ImageFormat::Jpeg {
            format
        } else {
            ImageFormat::Png
        };
        assert_eq!(served.header("content-type"), served_format.to_mime_type());
        let pixels = image::load_from_memory_with_format(&served.body, served_format)
            .unwrap()
            .into_rgb8();
        assert_eq!(pixels.dimensions(), (30, 20));
        assert!(
            pixels
                .pixels()
                .all(|pixel| pixel[0].abs_diff(220) < 4 && pixel[1] < 4)
        );
        paths.push(path);
    }
    let with_image = |path: &str| {
        let image_url = format!("https://short.example{path}");
        json!({"url": "example.com", "preview": {"image": image_url}})
    };
    let [replaced_image, current_image, unused_image] = paths.try_into().unwrap();
    let link = app.create(with_image(&replaced_image)).await;
    app.edit(&link, with_image(&current_image)).await;
    assert_eq!(
        other_node.get(&link_route(&link)).await["preview"]["image"],
        format!("https://moved.example{current_image}")
    );

    app.set_time("2029-06-03T00:00:00Z");
    images::delete_unused(&app.duan).await.unwrap();
    // The replaced image stays, because the link's history still refers to it.
    for (path, status) in [
        (&replaced_image, 200),
        (&current_image, 200),
        (&unused_image, 404),
    ] {
        assert_eq!(app.send("GET", path, &[], "").await.status, status);
    }
    app.api_request("POST", "/links", with_image(&unused_image))
        .await
        .expect_invalid_field("preview.image");
    assert_eq!(app.slugs("").await.len(), 1);
}

async fn what_is_no_image_or_too_large_is_refused(app: App) {
    let valid_png = red_image(300, 300, ImageFormat::Png);
    let authorization = format!("Bearer {}", app.key);
    for (file, status, reason) in [
        (
            b"<svg xmlns='http://www.w3.org/2000/svg'/>".to_vec(),
            422,
            "PNG, JPEG or WebP",
        ),
        (valid_png[..valid_png.len() / 2].to_vec(), 422, "whole"),
        (red_image(4097, 1, ImageFormat::Png), 422, "4096"),
        (vec![0; (5 << 20) + 1], 413, "5 MiB"),
    ] {
        let problem = app
            .send(
                "POST",
                "/api/v1/images",
                &[("authorization", &authorization)],
                file,
            )
            .await
            .expect_status(status);
        assert!(
            problem["detail"].as_str().unwrap().contains(reason),
            "{problem}"
        );
    }
    app.send("POST", "/api/v1/images", &[], valid_png)
        .await
        .expect_status(401);
}

async fn a_plus_shows_the_destination_without_a_click(app: App) {
    let link = app
        .create(json!({"url": "https://example.com/where", "slug": "a", "title": "My own note"}))
        .await;
    for path in ["a+", "A%2B"] {
        let page = app.visit(path).await;
        assert_eq!(page.status, 200);
        assert!(page.text().contains("example.com/where"));
        assert!(!page.text().contains("note"));
    }
    assert_eq!(app.counts(&link).await, (0, 0));
    assert_eq!(app.visit("b+").await.status, 404);
    app.api_request("POST", &(link_route(&link) + "/expire"), "")
        .await
        .expect_status(200);
    assert_eq!(app.visit("a+").await.status, 410);
}

async fn a_photo_is_served_small_upright_and_without_its_metadata(app: App) {
    // This EXIF block says to turn the picture by a quarter, and then names a place.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0taken at home";
    let mut random = fastrand::Rng::with_seed(1);
    let noise = image::RgbImage::from_fn(1300, 975, |_, _| {
        image::Rgb([(); 3].map(|()| random.u8(..)))
    });
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut photo, 95);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    noise.write_with_encoder(encoder).unwrap();
    let names_place = |file: &[u8]| memchr::memmem::find(file, b"taken at home").is_some();
    assert!(photo.len() > 1_000_000 && names_place(&photo));

    let path = app.upload(photo).await.replace("https://short.example", "");
    let served = app.send("GET", &path, &[], "").await.body;
    assert!(served.len() < 600_000 && !names_place(&served));
    assert_eq!(
        image::load_from_memory(&served)
            .unwrap()
            .into_rgb8()
            .dimensions(),
        (900, 1200)
    );

    // The first release stored only the upload.
    app.database
        .execute("UPDATE images SET served_media_type = NULL, served_data = NULL")
        .await;
    assert_eq!(app.send("GET", &path, &[], "").await.body, served);
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(served_data) FROM images")
            .await,
        1
    );
}
