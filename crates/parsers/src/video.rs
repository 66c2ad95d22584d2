//! When an MP4 or QuickTime video was taken. Only the headers of its boxes and the dates themselves are read.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use batas_documents::Taken;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;

const SECONDS_FROM_1904_TO_1970: i64 = 2_082_844_800;
const APPLE_DATE: &[u8] = b"com.apple.quicktime.creationdate";
const MAX_BOXES: usize = 1000;
const MAX_VALUE_BYTES: u64 = 64;

/// Apple's own date has the camera's clock and zone, and outlasts an export. The header's is in UTC.
pub(super) fn taken(input: &mut (impl Read + Seek)) -> Option<Taken> {
    let whole = 0..input.seek(SeekFrom::End(0)).ok()?;
    let movie = find(input, whole, *b"moov")?;
    by_apple(input, movie.clone()).or_else(|| by_header(input, movie))
}

fn by_header(input: &mut (impl Read + Seek), movie: Range<u64>) -> Option<Taken> {
    let header = find(input, movie, *b"mvhd")?;
    let seconds = match *start_of(input, header)? {
        [0, _, _, _, a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]).into(),
        [1, _, _, _, ref rest @ ..] => i64::from_be_bytes(*rest.first_chunk()?),
        _ => return None,
    };
    // A clock that was never set gives the start of either era.
    let seconds = seconds.checked_sub(SECONDS_FROM_1904_TO_1970).filter(|seconds| *seconds > 0)?;
    of_clock(jiff::tz::Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?), Some(0))
}

fn by_apple(input: &mut (impl Read + Seek), movie: Range<u64>) -> Option<Taken> {
    let meta = find(input, movie, *b"meta")?;
    let keys = find(input, meta.clone(), *b"keys")?;
    // The keys follow a version and their count. Each value is in a box that is named by its key's number.
    let mut numbered = (1u32..).zip(boxes(input, keys.start + 8..keys.end));
    let (number, _) = numbered.find(|(_, (_, key))| start_of(input, key.clone()).as_deref() == Some(APPLE_DATE))?;
    let data = [*b"ilst", number.to_be_bytes(), *b"data"]
        .into_iter()
        .try_fold(meta, |within, name| find(input, within, name))?;
    let text = start_of(input, data.start + 8..data.end)?;
    let pieces = Pieces::parse(&text).ok()?;
    let offset = pieces.to_numeric_offset().map(|offset| (offset.seconds() / 60) as i16);
    of_clock(pieces.date().to_datetime(pieces.time()?), offset)
}

fn of_clock(clock: DateTime, offset: Option<i16>) -> Option<Taken> {
    let date = (clock.year().try_into().ok()?, clock.month() as u8, clock.day() as u8);
    Some(Taken { date, time: (clock.hour() as u8, clock.minute() as u8, clock.second() as u8), offset })
}

fn find(input: &mut (impl Read + Seek), within: Range<u64>, name: [u8; 4]) -> Option<Range<u64>> {
    boxes(input, within).into_iter().find(|(found, _)| *found == name).map(|(_, content)| content)
}

/// The name and the content of each, up to the first that is damaged.
fn boxes(input: &mut (impl Read + Seek), mut rest: Range<u64>) -> Vec<([u8; 4], Range<u64>)> {
    let next = || {
        let head = start_of(input, rest.clone())?;
        let (size, after_size) = head.split_first_chunk()?;
        let (name, after_name) = after_size.split_first_chunk()?;
        let (header, size) = match u32::from_be_bytes(*size) {
            0 => (8, rest.end - rest.start),
            1 => (16, u64::from_be_bytes(*after_name.first_chunk()?)),
            size => (8, size.into()),
        };
        let end = rest.start.checked_add(size).filter(|end| size >= header && *end <= rest.end)?;
        Some((*name, std::mem::replace(&mut rest.start, end) + header..end))
    };
    std::iter::from_fn(next).take(MAX_BOXES).collect()
}

fn start_of(input: &mut (impl Read + Seek), range: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    input.seek(SeekFrom::Start(range.start)).ok()?;
    input.by_ref().take(range.end.checked_sub(range.start)?.min(MAX_VALUE_BYTES)).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
