//! A tokenizer for MySQL dumps. The SQL is only ever parsed, and never executed.

use std::io::{BufRead, BufReader};

use crate::tables::text::{RowSize, TextReader};
use crate::tables::{from_io_error, unreadable};
use crate::{Error, Result, message};

const BACKSPACE: u8 = 0x08;
const CONTROL_Z: u8 = 0x1A;

/// One token of SQL. Whitespace and comments produce none.
#[derive(Debug, PartialEq)]
pub enum Token {
    /// A keyword, an unquoted name or a number.
    Word(String),
    /// A string or a quoted name, without its quotes and with its escapes resolved.
    Quoted(String),
    /// Any other character, such as a parenthesis or a comma.
    Symbol(u8),
}

/// Splits a dump into tokens as it reads it.
pub struct Tokenizer<'a> {
    reader: BufReader<TextReader<'a>>,
    row_size: RowSize,
}

/// Builds the error for a dump that ends in the middle of a statement.
pub fn truncated_dump() -> Error {
    unreadable(message!("import-dump-cut-off"))
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: TextReader<'a>) -> Self {
        Self {
            row_size: text.row_size(),
            reader: BufReader::new(text),
        }
    }

    /// Marks the end of a row or statement, so that the limit on a row's length starts again.
    pub fn end_row(&self) {
        self.row_size.reset();
    }

    /// Returns the next token, or `None` at the end of the file.
    pub fn next_token(&mut self) -> Result<Option<Token>> {
        while let Some(first) = self.next_byte()? {
            let token = match first {
                b'#' => {
                    self.skip_line()?;
                    continue;
                }
                b'-' if self.peek_byte()? == Some(b'-') => {
                    self.skip_line()?;
                    continue;
                }
                b'/' if self.peek_byte()? == Some(b'*') => {
                    self.skip_peeked_byte();
                    self.skip_block_comment()?;
                    continue;
                }
                b'\'' | b'"' | b'`' => Token::Quoted(self.read_quoted(first)?),
                _ if first.is_ascii_whitespace() => continue,
                _ if is_word_byte(first) => Token::Word(self.read_word(first)?),
                symbol => Token::Symbol(symbol),
            };
            return Ok(Some(token));
        }
        Ok(None)
    }

    fn skip_line(&mut self) -> Result<()> {
        self.reader.skip_until(b'\n').map_err(from_io_error)?;
        Ok(())
    }

    /// Skips the rest of a comment whose `/*` has been read.
    fn skip_block_comment(&mut self) -> Result<()> {
        loop {
            let byte = self.require_byte()?;
            if byte == b'*' && self.peek_byte()? == Some(b'/') {
                self.skip_peeked_byte();
                return Ok(());
            }
        }
    }

    /// Reads the rest of a word whose first byte has been read.
    fn read_word(&mut self, first: u8) -> Result<String> {
        let mut word = vec![first];
        while let Some(byte) = self.peek_byte()?
            && is_word_byte(byte)
        {
            self.skip_peeked_byte();
            word.push(byte);
        }
        Ok(String::from_utf8_lossy(&word).into_owned())
    }

    /// Reads the rest of a string or name whose opening quote has been read.
    fn read_quoted(&mut self, quote: u8) -> Result<String> {
        // In a name between backticks, a backslash is an ordinary character.
        let has_escapes = quote != b'`';
        let mut text = Vec::new();
        loop {
            let byte = self.require_byte()?;
            if byte == b'\\' && has_escapes {
                push_unescaped(&mut text, self.require_byte()?);
            } else if byte != quote {
                text.push(byte);
            } else if self.peek_byte()? == Some(quote) {
                // A doubled quote stands for one.
                self.skip_peeked_byte();
                text.push(quote);
            } else {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
        }
    }

    fn peek_byte(&mut self) -> Result<Option<u8>> {
        let buffer = self.reader.fill_buf().map_err(from_io_error)?;
        Ok(buffer.first().copied())
    }

    fn skip_peeked_byte(&mut self) {
        self.reader.consume(1);
    }

    fn next_byte(&mut self) -> Result<Option<u8>> {
        let byte = self.peek_byte()?;
        if byte.is_some() {
            self.skip_peeked_byte();
        }
        Ok(byte)
    }

    /// Returns the next byte, at a point where the file must not end.
    fn require_byte(&mut self) -> Result<u8> {
        self.next_byte()?.ok_or_else(truncated_dump)
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || !byte.is_ascii()
}

/// Appends what MySQL reads for a backslash that is followed by `escaped`.
fn push_unescaped(text: &mut Vec<u8>, escaped: u8) {
    match escaped {
        b'n' => text.push(b'\n'),
        b'r' => text.push(b'\r'),
        b't' => text.push(b'\t'),
        b'0' => text.push(b'\0'),
        b'b' => text.push(BACKSPACE),
        b'Z' => text.push(CONTROL_Z),
        // The wildcards of `LIKE` keep their backslash.
        b'%' | b'_' => text.extend([b'\\', escaped]),
        other => text.push(other),
    }
}
