//! What two files that are not equal say, and how that differs.

use std::io::{Read, Seek};

use batas_boundary::{ReadFile, printable_path};
use batas_documents::{Kind, Part};
use encoding_rs::UTF_8;
use memchr::{memchr, memmem};

use super::unified::unified;
use crate::{
    Context, Error, Result,
    read::document,
    search::{swap, with_lf},
    text::{HEAD_BYTES, TextFormat},
};

const MAX_BYTES: u64 = 32 << 20;

enum Side {
    Text(Vec<u8>),
    Binary,
    TooLarge,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum LineEnd {
    Lf,
    CrLf,
    Cr,
}

impl LineEnd {
    /// That of the first line, if it has one.
    fn of(text: &[u8]) -> Option<Self> {
        match memchr(b'\n', text) {
            Some(at) if text[..at].ends_with(b"\r") => Some(Self::CrLf),
            Some(_) => Some(Self::Lf),
            None => memchr(b'\r', text).map(|_| Self::Cr),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Lf => "LF",
            Self::CrLf => "CR LF",
            Self::Cr => "CR",
        }
    }
}

/// The hunks of a unified diff, or a sentence on why there are none.
pub(super) fn difference(cx: &Context, old: &ReadFile, new: &ReadFile, context: usize) -> Result<String> {
    let sizes = format!("{} and {} bytes", old.meta().size, new.meta().size);
    let (mut old, mut new) = match (read(cx, old)?, read(cx, new)?) {
        (Side::Text(old), Side::Text(new)) => (old, new),
        (Side::Binary, _) | (_, Side::Binary) => return Ok(format!("Binary files differ ({sizes}).")),
        _ => return Ok(format!("The files differ ({sizes}). Lines are compared only up to 32 MiB.")),
    };
    if old == new {
        return Ok("The text is the same. Only the encoding, or a document's form or pictures, can differ.".to_owned());
    }
    // Otherwise every line would differ, and in a way that cannot be seen.
    let ends = LineEnd::of(&old).zip(LineEnd::of(&new));
    let mut remark = String::new();
    if let Some((from, to)) = ends.filter(|(from, to)| from != to || *from == LineEnd::Cr) {
        for (text, end) in [(&mut old, from), (&mut new, to)] {
            if end == LineEnd::Cr {
                swap(text, b'\r', b'\n');
            } else if memmem::find(text, b"\r\n").is_some() {
                *text = with_lf(text);
            }
        }
        if from != to {
            let rest = if old == new { "Nothing else differs." } else { "Besides that:\n" };
            remark = format!("The line ends changed from {} to {}. {rest}", from.name(), to.name());
        }
    }
    let hunks = unified(&old, &new, context, cx.control)?;
    Ok(hunks
        .map_or_else(|| format!("The files differ ({sizes}), in too many lines to compare."), |hunks| remark + &hunks))
}

fn read(cx: &Context, mut file: &ReadFile) -> Result<Side> {
    cx.control.advance(1)?;
    let (mut bytes, size) = (Vec::new(), file.meta().size);
    file.rewind().and_then(|()| file.take(HEAD_BYTES as u64).read_to_end(&mut bytes)).map_err(|e| file.fault(e))?;
    if let Some(kind) = Kind::of(&bytes, file.shown().file_name().unwrap_or_default()) {
        return match document(cx, file, kind, &Part::default(), &|| false) {
            Ok(extract) if extract.text.len() as u64 > MAX_BYTES => Ok(Side::TooLarge),
            Ok(extract) => Ok(Side::Text([extract.text.trim_end_matches('\n'), "\n"].concat().into_bytes())),
            Err(cause) => Err(Error::refused(format!("Cannot read {}: {cause}", printable_path(file.shown())))),
        };
    }
    let format = TextFormat::of(&bytes, None)?;
    if format.is_binary(&bytes) {
        return Ok(Side::Binary);
    }
    if size > MAX_BYTES {
        return Ok(Side::TooLarge);
    }
    bytes.reserve(size as usize);
    file.take(size.saturating_sub(bytes.len() as u64)).read_to_end(&mut bytes).map_err(|source| file.fault(source))?;
    bytes.drain(..format.mark);
    if format.encoding != UTF_8 {
        bytes = format.encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
    }
    Ok(Side::Text(bytes))
}
