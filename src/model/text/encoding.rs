//! The encoding of a text from outside: an imported file or a fetched page.

use std::io::{self, BufRead};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// How much the detector reads once it has met a byte outside ASCII, after which it is slow.
const SAMPLE_BYTES: usize = 256 << 10;

/// The encoding that the text is labelled with, or else chardetng's guess. A byte order mark
/// overrides either, because encoding_rs reads it when it decodes.
pub fn labelled_or_guessed(
    label: Option<&'static Encoding>,
    mut text: impl BufRead,
) -> io::Result<&'static Encoding> {
    if let Some(encoding) = label {
        return Ok(encoding);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut sampled = 0;
    while sampled < SAMPLE_BYTES {
        let chunk = text.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            break;
        }
        let has_met_non_ascii = detector.feed(chunk, false);
        if has_met_non_ascii {
            sampled += length;
        }
        text.consume(length);
    }
    Ok(detector.guess(None, Utf8Detection::Allow))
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
        let guess = labelled_or_guessed(None, BufReader::new(&*bytes)).unwrap();
        assert_eq!(guess, WINDOWS_1252);
    }
}
