//! The records of an .xlsb file's parts, and the comments among them.

use batas_documents::Problem;
use batas_documents::model::{Address, Area};

use super::binary::Fields;
use crate::Result;
use crate::office::package::Package;
use crate::office::stream::Stream;

const COMMENT_AUTHOR: usize = 632;
const BEGIN_COMMENT: usize = 635;
const COMMENT_TEXT: usize = 637;

/// Each comment's cell, author and text.
pub(super) fn comments(package: &Package, part: &str) -> Result<Vec<(Address, String, String)>> {
    let (mut authors, mut comments) = (Vec::new(), Vec::new());
    records(package, part, |kind, fields| {
        match kind {
            COMMENT_AUTHOR => authors.push(string(fields).0),
            BEGIN_COMMENT => {
                let author = authors.get(fields.u32(0)).cloned().unwrap_or_default();
                comments.push((area(fields.from(4)).first, author, String::new()));
            }
            COMMENT_TEXT if let Some(comment) = comments.last_mut() => comment.2 = string(fields.from(1)).0,
            _ => {}
        }
        Ok(true)
    })?;
    Ok(comments)
}

/// Calls `visit` with each record of a part, if there is one, for as long as it returns true.
pub(super) fn records(
    package: &Package,
    part: &str,
    mut visit: impl FnMut(usize, Fields) -> Result<bool>,
) -> Result<()> {
    let mut package = package.clone();
    let Some(mut stream) = package.stream(part)? else { return Ok(()) };
    while let Some((kind, fields)) = record(&mut stream)? {
        if !visit(kind, fields)? {
            break;
        }
    }
    Ok(())
}

pub(super) fn record<'a>(stream: &'a mut Stream) -> Result<Option<(usize, Fields<'a>)>> {
    let Some(kind) = short_number(stream)? else { return Ok(None) };
    let length = short_number(stream)?.ok_or(Problem::Damaged)?;
    Ok(Some((kind, Fields(stream.bytes(length)?.ok_or(Problem::Damaged)?))))
}

/// Seven bits to a byte, whose eighth says that another follows.
fn short_number(stream: &mut Stream) -> Result<Option<usize>> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let Some(&[byte]) = stream.bytes(1)? else { return Ok(None) };
        number |= usize::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok(Some(number))
}

/// A string, and the fields after it. The largest length stands for none.
pub(super) fn string(fields: Fields<'_>) -> (String, Fields<'_>) {
    let units = Some(fields.u32(0)).filter(|units| *units != u32::MAX as usize).unwrap_or(0);
    (fields.from(4).wide(units), fields.from(4).from(units.saturating_mul(2)))
}

pub(super) fn area(fields: Fields) -> Area {
    Area::new((fields.u32(0), fields.u32(4)), (fields.u32(8), fields.u32(12)))
}
