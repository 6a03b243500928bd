//! A file as UTF-8 with plain line ends, unpacked if it is gzip, and within limits.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{from_io, too_large};
use crate::model::text::encoding::labelled_or_guessed;
use crate::{Error, Result, message};

const HEAD_BYTES: u64 = 256 << 10;
/// Room for a link with a hundred of the longest destinations.
const MAX_ROW_MEBIBYTES: usize = 4;

/// What a packed file may unpack to. Real ones stay far below it.
pub fn unpacked_limit(file: &File) -> Result<u64> {
    Ok((100 * file.metadata().map_err(Error::internal)?.len()).clamp(64 << 20, 16 << 30))
}

pub fn unpacks_too_far(limit: u64) -> Error {
    too_large(message!("import-unpacks", limit = (limit >> 20) as i64))
}

struct Limited<R> {
    inner: R,
    limit: u64,
    read: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit {
            Err(io::Error::other(unpacks_too_far(self.limit)))
        } else {
            Ok(count)
        }
    }
}

pub fn bytes(mut file: &File) -> Result<Box<dyn Read + '_>> {
    let mut magic = [0; 2];
    file.rewind()
        .and_then(|()| file.read_at(&mut magic, 0))
        .map_err(Error::internal)?;
    if magic != [0x1F, 0x8B] {
        return Ok(Box::new(file));
    }
    Ok(Box::new(Limited {
        inner: MultiGzDecoder::new(BufReader::new(file)),
        limit: unpacked_limit(file)?,
        read: 0,
    }))
}

/// The encoding in which the file is read. `label` is the option `encoding`.
pub fn encoding(file: &File, label: Option<&str>) -> Result<&'static Encoding> {
    let unknown = || Error::invalid("encoding", message!("import-encoding-unknown"));
    let label =
        label.map(|label| Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown));
    let label = label.transpose()?;
    let mut bytes = BufReader::new(bytes(file)?);
    // The decoder follows a byte order mark by itself, and the report must name what it used.
    let marked =
        Encoding::for_bom(bytes.fill_buf().map_err(from_io)?).map(|(encoding, _)| encoding);
    labelled_or_guessed(marked.or(label), bytes).map_err(from_io)
}

/// Enough of the start to tell what kind of file it is.
pub fn head(file: &File, encoding: &'static Encoding) -> Result<String> {
    let mut head = Vec::new();
    Text::open(file, encoding)?
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(from_io)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// The bytes read since the last row ended, which its reader sets back.
pub type RowBytes = Rc<Cell<usize>>;

pub struct Text<'a> {
    decoded: Box<dyn Read + 'a>,
    follows_a_return: bool,
    pub row_bytes: RowBytes,
}

impl<'a> Text<'a> {
    pub fn open(file: &'a File, encoding: &'static Encoding) -> Result<Self> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(bytes(file)?);
        Ok(Self {
            decoded: Box::new(decoded),
            follows_a_return: false,
            row_bytes: RowBytes::default(),
        })
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.decoded.read(buffer)?, 0);
            for place in 0..count {
                let byte = buffer[place];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(
                    !(std::mem::replace(&mut self.follows_a_return, byte == b'\r')
                        && byte == b'\n'),
                );
            }
            if self.row_bytes.replace(self.row_bytes.get() + count) > MAX_ROW_MEBIBYTES << 20 {
                return Err(io::Error::other(too_large(message!(
                    "import-row-too-long",
                    limit = MAX_ROW_MEBIBYTES
                ))));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}
