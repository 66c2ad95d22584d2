//! Which encoding a file's bytes are in. Nothing is guessed.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, Result, clip};

const BINARY_TEST_BYTES: usize = 8 * 1024;
/// Enough of a file's start to hold [`BINARY_TEST_BYTES`] of text in any encoding.
pub const HEAD_BYTES: usize = 2 * BINARY_TEST_BYTES + 2;
const _: () = assert!(HEAD_BYTES >= batas_documents::HEAD_BYTES, "the same start must tell a document from text");

#[derive(Clone, Copy, Debug)]
pub struct TextFormat {
    pub encoding: &'static Encoding,
    /// The length of the byte order mark; 0 if there is none.
    pub mark: usize,
}

impl TextFormat {
    /// A byte order mark decides, else the caller's `encoding`, else UTF-8.
    pub fn of(head: &[u8], label: Option<&str>) -> Result<Self> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::refused(format!(
                    "Unknown encoding {:?}. Use a WHATWG label such as utf-8, utf-16le, windows-1252, shift_jis or gbk.",
                    clip(label, 60)
                ))
            })
        };
        let asked = label.map(named).transpose()?.unwrap_or(UTF_8);
        let (encoding, mark) = Encoding::for_bom(head).unwrap_or((asked, 0));
        Ok(Self { encoding, mark })
    }

    /// Whether there is a NUL in the first 8 KiB of the text that a file starts with.
    pub fn is_binary(self, head: &[u8]) -> bool {
        let head = &head[self.mark..head.len().min(HEAD_BYTES)];
        memchr::memchr(0, head).is_some() && {
            let (text, _) = self.encoding.decode_without_bom_handling(head);
            text.bytes().take(BINARY_TEST_BYTES).any(|byte| byte == 0)
        }
    }

    /// A line feed's bytes. Their count is also the size of the encoding's code unit.
    pub fn newline(self) -> &'static [u8] {
        match self.encoding {
            encoding if encoding == UTF_16LE => b"\n\0",
            encoding if encoding == UTF_16BE => b"\0\n",
            _ => b"\n",
        }
    }
}
