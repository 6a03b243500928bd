//! The words, texts and signs of a MySQL dump. Nothing is ever executed.

use std::io::{BufRead, BufReader};

use crate::tables::text::Text;
use crate::tables::{from_io, unreadable};
use crate::{Error, Result, message};

#[derive(Debug, PartialEq)]
pub enum Token {
    /// A keyword, a bare name or a number.
    Word(String),
    /// In any kind of quotes, without them.
    Quoted(String),
    Sign(u8),
}

pub struct Tokens<'a>(BufReader<Text<'a>>);

pub fn cut_off() -> Error {
    unreadable(message!("import-dump-cut-off"))
}

impl<'a> Tokens<'a> {
    pub fn new(text: Text<'a>) -> Self {
        Self(BufReader::new(text))
    }

    /// The limit on a row's length begins again.
    pub fn end_row(&self) {
        self.0.get_ref().row_bytes.set(0);
    }

    fn byte_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        let byte = self
            .0
            .fill_buf()
            .map_err(from_io)?
            .first()
            .copied()
            .filter(|byte| is_wanted(*byte));
        self.0.consume(usize::from(byte.is_some()));
        Ok(byte)
    }

    fn byte(&mut self) -> Result<u8> {
        self.byte_if(|_| true)?.ok_or_else(cut_off)
    }

    fn takes(&mut self, wanted: u8) -> Result<bool> {
        Ok(self.byte_if(|byte| byte == wanted)?.is_some())
    }

    pub fn next(&mut self) -> Result<Option<Token>> {
        let is_in_word =
            |byte: u8| byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || !byte.is_ascii();
        while let Some(first) = self.byte_if(|_| true)? {
            match first {
                _ if first.is_ascii_whitespace() => {}
                _ if first == b'#' || (first == b'-' && self.takes(b'-')?) => {
                    _ = self.0.skip_until(b'\n').map_err(from_io)?
                }
                b'/' if self.takes(b'*')? => while !(self.byte()? == b'*' && self.takes(b'/')?) {},
                b'\'' | b'"' | b'`' => {
                    return self.quoted(first).map(|text| Some(Token::Quoted(text)));
                }
                _ if is_in_word(first) => {
                    let mut word = vec![first];
                    while let Some(byte) = self.byte_if(is_in_word)? {
                        word.push(byte);
                    }
                    return Ok(Some(Token::Word(
                        String::from_utf8_lossy(&word).into_owned(),
                    )));
                }
                sign => return Ok(Some(Token::Sign(sign))),
            }
        }
        Ok(None)
    }

    fn quoted(&mut self, quote: u8) -> Result<String> {
        let mut text = Vec::new();
        loop {
            match self.byte()? {
                b'\\' if quote != b'`' => match self.byte()? {
                    b'n' => text.push(b'\n'),
                    b'r' => text.push(b'\r'),
                    b't' => text.push(b'\t'),
                    b'0' => text.push(0),
                    b'b' => text.push(8),
                    b'Z' => text.push(26),
                    wildcard @ (b'%' | b'_') => text.extend([b'\\', wildcard]),
                    other => text.push(other),
                },
                byte if byte == quote && !self.takes(quote)? => {
                    return Ok(String::from_utf8_lossy(&text).into_owned());
                }
                byte => text.push(byte),
            }
        }
    }
}
