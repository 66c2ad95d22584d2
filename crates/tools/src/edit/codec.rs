//! Between a file's bytes and the text that edits match, such that untouched text gives the same bytes again.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memchr;

use crate::{Error, Result, lines::swap, text::TextFormat};

pub struct Codec {
    encoding: &'static Encoding,
    mark: Vec<u8>,
    /// Lines end in a lone CR, as on the classic Mac. The text has LF in its place.
    has_cr_lines: bool,
    /// Not UTF-8, and nobody said what it is. ASCII can still be matched and written.
    pub is_unknown: bool,
}

impl Codec {
    /// For text that is not a file's bytes.
    pub fn plain() -> Self {
        Self { encoding: UTF_8, mark: Vec::new(), has_cr_lines: false, is_unknown: false }
    }

    pub fn decode(mut bytes: Vec<u8>, label: Option<&str>, shown: &str) -> Result<(Self, Vec<u8>)> {
        let format @ TextFormat { encoding, mark } = TextFormat::of(&bytes, label)?;
        if format.is_binary(&bytes) {
            return Err(Error::refused(format!(
                "Cannot edit {shown}: it holds binary data. Pass `encoding` if it is UTF-16 text without a byte order mark."
            )));
        }
        let mark: Vec<_> = bytes.drain(..mark).collect();
        if encoding != UTF_8 {
            let text = encoding.decode_without_bom_handling(&bytes).0.into_owned();
            if !encode(&text, encoding).is_ok_and(|again| again == bytes) {
                return Err(Error::refused(format!(
                    "Cannot edit {shown} as {}: some of its bytes would not survive that encoding. Check `encoding`.",
                    encoding.name()
                )));
            }
            bytes = text.into_bytes();
        }
        let is_unknown = mark.is_empty() && label.is_none() && str::from_utf8(&bytes).is_err();
        let has_cr_lines = memchr(b'\n', &bytes).is_none() && memchr(b'\r', &bytes).is_some();
        if has_cr_lines {
            swap(&mut bytes, b'\r', b'\n');
        }
        Ok((Self { encoding, mark, has_cr_lines, is_unknown }, bytes))
    }

    /// A caller's text in the terms of the decoded file.
    pub fn given<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = text.strip_prefix('\u{feff}').filter(|_| !self.mark.is_empty()).unwrap_or(text);
        if self.has_cr_lines { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
    }

    pub fn encode(&self, mut text: Vec<u8>) -> Result<Vec<u8>> {
        if self.has_cr_lines {
            swap(&mut text, b'\n', b'\r');
        }
        if self.encoding != UTF_8 {
            text = encode(&String::from_utf8_lossy(&text), self.encoding)?.into_owned();
        }
        text.splice(..0, self.mark.iter().copied());
        Ok(text)
    }
}

pub fn encode<'a>(text: &'a str, encoding: &'static Encoding) -> Result<Cow<'a, [u8]>> {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(unit).collect());
    }
    let (bytes, _, is_lossy) = encoding.encode(text);
    if !is_lossy {
        return Ok(bytes);
    }
    let lacking = text.chars().find(|c| !c.is_ascii() && encoding.encode(c.encode_utf8(&mut [0; 4])).2);
    let lacking = lacking.unwrap_or(char::REPLACEMENT_CHARACTER);
    Err(Error::refused(format!("{} has no {lacking:?}, so nothing was written.", encoding.name())))
}
