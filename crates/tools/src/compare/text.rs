//! What two files that are not equal say, and how that differs.

use batas_boundary::{ReadFile, printable_path};
use batas_documents::Input;
use memchr::memchr;

use crate::{
    Error, Result,
    diff::{Compared, NotText, compare, unified, without_mark},
    document::FileInput,
    lines::{self, swap, with_lf},
    search::Context,
};

const MAX_BYTES: u64 = 32 << 20;
const MAX_LINES: usize = 1_000_000;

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
    cx.control.advance(1)?;
    let (files, inputs) = ([old, new], [FileInput(old), FileInput(new)]);
    let side = |side: usize| (&inputs[side] as &dyn Input, files[side].shown().file_name().unwrap_or_default());
    let (mut old, mut new) = match compare([side(0), side(1)], MAX_BYTES, cx.documents, cx.control) {
        Ok(Compared::Lines { old, new, .. }) => (without_mark(old), without_mark(new)),
        Ok(Compared::Cells(cells)) => return Ok(cells.print(usize::MAX).0),
        Err(NotText::Binary) => return Ok(format!("Binary files differ ({sizes}).")),
        Err(NotText::TooLarge) => {
            return Ok(format!("The files differ ({sizes}). Lines are compared only up to 32 MiB."));
        }
        Err(NotText::Unreadable(side, cause)) => {
            return Err(Error::refused(format!("Cannot read {}: {cause}", printable_path(files[side].shown()))));
        }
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
            } else {
                *text = with_lf(text).into_owned();
            }
        }
        if from != to {
            let rest = if old == new { "Nothing else differs." } else { "Besides that:\n" };
            remark = format!("The line ends changed from {} to {}. {rest}", from.name(), to.name());
        }
    }
    if lines::count(&old).max(lines::count(&new)) > MAX_LINES {
        return Ok(format!("The files differ ({sizes}), in too many lines to compare."));
    }
    cx.control.advance(1)?;
    Ok(remark + &unified(&old, &new, context))
}
