//! Inputs for tests: generated files, public test data, and the settings of property tests.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use proptest::test_runner::{Config as PropertyConfig, RngSeed};

/// Compresses the bytes into a gzip file.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Returns the file of a plain red image.
pub fn red_image(width: u32, height: u32, format: image::ImageFormat) -> Vec<u8> {
    let red = image::Rgb([220, 0, 0]);
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, height, red)
        .write_to(&mut file, format)
        .unwrap();
    file.into_inner()
}

/// Returns the path of a file of the public test data. A test that reads one is marked `#[ignore]`,
/// so that it shows as skipped where there is no data.
pub fn test_data_path(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("DUAN_TEST_DATA").expect("DUAN_TEST_DATA must name the data's folder");
    let path = PathBuf::from(folder).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Reads a text file of the public test data.
pub fn read_test_data(name: &str) -> String {
    std::fs::read_to_string(test_data_path(name)).unwrap()
}

/// Configures a property test to try the same cases on every run.
pub fn seeded_config(cases: u32) -> PropertyConfig {
    PropertyConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
