//! TIFF in the fax encodings, of which the `image` crate reads only one, and that in one bit order.

use std::io::Cursor;

use batas_documents::Problem;
use hayro_ccitt::{DecodeSettings, DecoderContext, EncodingMode};
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage};
use tiff::decoder::Decoder;
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

use super::picture::PIXEL_BYTES;
use super::ycbcr::tiff_problem;
use super::{Result, damaged};

/// Its lowest bit says that rows may be coded against the row above.
const GROUP_3_OPTIONS: Tag = Tag::Unknown(292);
const WHITE: u8 = 255;

/// Nothing if the image is not a fax.
pub(super) fn decode(bytes: &[u8]) -> Result<Option<(DynamicImage, Orientation)>> {
    let mut tiff = Decoder::new(Cursor::new(bytes)).map_err(tiff_problem)?;
    let (width, height) = tiff.dimensions().map_err(tiff_problem)?;
    let mut number = |tag| tiff.find_tag_unsigned::<u32>(tag).map_err(tiff_problem);
    let compression = number(Tag::Compression)?;
    let encoding = match compression {
        // The library reads Group 4 in tiles.
        _ if number(Tag::TileWidth)?.is_some() => return Ok(None),
        Some(3) if number(GROUP_3_OPTIONS)?.is_some_and(|options| options & 1 == 1) => EncodingMode::Group3_2D,
        Some(2 | 3) => EncodingMode::Group3_1D,
        Some(4) => EncodingMode::Group4,
        _ => return Ok(None),
    };
    if u64::from(width) * u64::from(height) > PIXEL_BYTES / 8 {
        return Err(Problem::OutOfMemory);
    }
    let is_low_bit_first = number(Tag::FillOrder)? == Some(2);
    let is_negative = number(Tag::PhotometricInterpretation)? == Some(1);
    let strip_rows = number(Tag::RowsPerStrip)?.unwrap_or(height).clamp(1, height.max(1));
    let orientation = number(Tag::Orientation)?.and_then(|turn| Orientation::from_exif(turn as u8));

    let mut rows = Rows { width: width as usize, pixels: Vec::new() };
    let strips = tiff
        .get_tag_u64_vec(Tag::StripOffsets)
        .map_err(tiff_problem)?
        .into_iter()
        .zip(tiff.get_tag_u64_vec(Tag::StripByteCounts).map_err(tiff_problem)?);
    for ((offset, length), first_row) in strips.zip((0..height).step_by(strip_rows as usize)) {
        let strip = bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        let mut strip = strip.ok_or(Problem::Damaged)?.to_vec();
        if is_low_bit_first {
            strip.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        let settings = DecodeSettings {
            columns: width,
            rows: strip_rows.min(height - first_row),
            end_of_block: true,
            end_of_line: compression == Some(3),
            rows_are_byte_aligned: compression == Some(2),
            encoding,
            strict: false,
        };
        hayro_ccitt::decode(&strip, &mut rows, &mut DecoderContext::new(settings)).map_err(damaged)?;
    }
    let mut image = GrayImage::from_raw(width, height, rows.pixels).ok_or(Problem::Damaged)?;
    if is_negative {
        imageops::invert(&mut image);
    }
    // An ordinary fax has half as many rows to the inch as columns, and would look squashed.
    let mut resolution = |tag| match tiff.find_tag(tag) {
        Ok(Some(Value::Rational(dots, inches))) => Some(f64::from(dots) / f64::from(inches)),
        _ => None,
    };
    let stretch = resolution(Tag::XResolution).zip(resolution(Tag::YResolution)).map(|(across, down)| across / down);
    if let Some(stretch) = stretch.filter(|stretch| (0.4..0.8).contains(stretch) || (1.25..2.5).contains(stretch)) {
        image = imageops::resize(&image, width, (f64::from(height) * stretch).ceil() as u32, FilterType::Triangle);
    }
    Ok(Some((image.into(), orientation.unwrap_or(Orientation::NoTransforms))))
}

struct Rows {
    width: usize,
    pixels: Vec<u8>,
}

impl hayro_ccitt::Decoder for Rows {
    fn push_row(&mut self, changes: &[u32]) {
        let start = self.pixels.len();
        let ends = changes.iter().map(|column| *column as usize).chain([self.width]);
        for (end, shade) in ends.zip([WHITE, 0].into_iter().cycle()) {
            self.pixels.resize(start + end, shade);
        }
    }
}
