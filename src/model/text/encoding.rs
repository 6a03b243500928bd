//! Detecting the character encoding of an imported file or a fetched web page.

use std::io::{self, BufRead};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// How many bytes the detector reads once it has met a byte outside ASCII. It skips ASCII quickly,
/// but is slow from then on.
const SAMPLE_BYTES: usize = 256 * 1024;

/// Returns `label`, the encoding that the text declares, or else guesses one from the text.
///
/// A byte order mark overrides either, because encoding_rs reads it when it decodes.
pub fn detect_encoding(
    label: Option<&'static Encoding>,
    mut text: impl BufRead,
) -> io::Result<&'static Encoding> {
    if let Some(encoding) = label {
        return Ok(encoding);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut sampled_bytes = 0;
    while sampled_bytes < SAMPLE_BYTES {
        let chunk = text.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            break;
        }
        let is_last_chunk = false;
        let has_met_non_ascii = detector.feed(chunk, is_last_chunk);
        if has_met_non_ascii {
            sampled_bytes += length;
        }
        text.consume(length);
    }
    let top_level_domain = None;
    Ok(detector.guess(top_level_domain, Utf8Detection::Allow))
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use encoding_rs::WINDOWS_1252;

    use super::*;

    #[test]
    fn an_accent_counts_however_late_it_comes() {
        let text = "plain\n".repeat(SAMPLE_BYTES) + "Café Zürich\n";
        let (bytes, _, _) = WINDOWS_1252.encode(&text);
        let guess = detect_encoding(None, BufReader::new(&*bytes)).unwrap();
        assert_eq!(guess, WINDOWS_1252);
    }
}
