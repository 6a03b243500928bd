//! Which encoding a text file has.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{from_io, text};
use crate::text::line;
use crate::{Error, Result, message};

const SAMPLE_BYTES: usize = 256 << 10;
/// With fewer bytes outside ASCII, the detector's word is taken only where it agrees with their pattern.
const CONVINCING_BYTES: usize = 200;

pub fn of(file: &File, given: Option<&str>) -> Result<&'static Encoding> {
    if let Some(label) = given {
        return Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Error::invalid("encoding", message!("import-encoding-unknown")));
    }
    let mut reader = BufReader::new(text::bytes(file)?);
    let start = reader.fill_buf().map_err(from_io)?;
    let zeros = |parity: usize| {
        5 * start.iter().skip(parity).step_by(2).filter(|byte| **byte == 0).count() > start.len()
    };
    match (Encoding::for_bom(start), zeros(0), zeros(1)) {
        (Some((encoding, _)), ..) => return Ok(encoding),
        (_, false, true) => return Ok(UTF_16LE),
        (_, true, false) => return Ok(UTF_16BE),
        _ => {}
    }
    // The first accent may come after a million lines.
    let (mut sample, mut line) = (Vec::new(), Vec::new());
    while sample.len() < SAMPLE_BYTES
        && reader.by_ref().take(SAMPLE_BYTES as u64).read_until(b'\n', &mut line).map_err(from_io)? > 0
    {
        if !line.is_ascii() {
            sample.extend(&line);
        }
        line.clear();
    }
    guess(&sample)
}

fn guess(sample: &[u8]) -> Result<&'static Encoding> {
    let valid: usize = sample
        .utf8_chunks()
        .map(|chunk| chunk.valid().chars().filter(|character| !character.is_ascii()).count())
        .sum();
    if valid >= 4 * sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count()
        || sample.contains(&0)
    {
        return Ok(UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let runs = Vec::from_iter(sample.split(u8::is_ascii).map(<[u8]>::len));
    let (high, alone) = (runs.iter().sum::<usize>(), runs.iter().filter(|length| **length == 1).count());
    // Chinese takes two such bytes for a character, while an accented letter mostly stands alone.
    let as_chinese =
        GBK.decode_without_bom_handling_and_without_replacement(sample).filter(|_| 5 * alone <= high);
    let has_chinese_header = as_chinese
        .as_ref()
        .is_some_and(|text| ["网址", "链接", "标题", "短码"].iter().any(|word| text.contains(word)));
    match (detector.guess(None, Utf8Detection::Deny), as_chinese.is_some()) {
        _ if has_chinese_header => Ok(GBK),
        (guess, is_paired)
            if high >= CONVINCING_BYTES || guess == if is_paired { GBK } else { WINDOWS_1252 } =>
        {
            Ok(guess)
        }
        (guess, is_paired) => {
            let start = sample.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(8);
            let spot = sample[start..]
                .split(|byte| b"\r\n".contains(byte))
                .find(|part| !part.is_ascii())
                .unwrap_or_default();
            let read = |encoding: &'static Encoding| {
                format!(
                    "“{}” ({})",
                    line::excerpt(&encoding.decode(spot).0),
                    encoding.name().to_ascii_lowercase()
                )
            };
            Err(Error::invalid(
                "encoding",
                message!(
                    "import-encoding",
                    one = read(if is_paired { GBK } else { WINDOWS_1252 }),
                    other = read(guess)
                ),
            ))
        }
    }
}
