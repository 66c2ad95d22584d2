//! TIFF files with a palette, which the decoder refuses. Their pixels are decoded as shades of grey, and then looked up.

use std::io::Cursor;

use batas_documents::Problem;
use image::metadata::Orientation;
use image::{DynamicImage, Rgb, RgbImage};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::Result;
use super::ycbcr::{decoder, tiff_problem};

const PALETTE: u16 = 3;
const BLACK_IS_ZERO: u16 = 1;

/// Nothing if the image has no palette.
pub(super) fn decode(bytes: &[u8]) -> Result<Option<(DynamicImage, Orientation)>> {
    let mut tiff = Decoder::new(Cursor::new(bytes)).map_err(tiff_problem)?;
    let mut number = |tag| tiff.find_tag_unsigned::<u16>(tag).map_err(tiff_problem);
    if number(Tag::PhotometricInterpretation)? != Some(PALETTE) {
        return Ok(None);
    }
    let bits = number(Tag::BitsPerSample)?.map_or(1, usize::from);
    let orientation = number(Tag::Orientation)?.and_then(|turn| Orientation::from_exif(turn as u8));
    let colours = tiff.get_tag_u16_vec(Tag::ColorMap).map_err(tiff_problem)?;
    if ![1, 2, 4, 8].contains(&bits) || colours.len() != 3 << bits {
        return Err(Problem::Unsupported);
    }
    let grey =
        tiff.ifd_pointer().and_then(|directory| as_grey(bytes, directory.0 as usize)).ok_or(Problem::Unsupported)?;
    let mut tiff = decoder(&grey)?;
    let (width, height) = tiff.dimensions().map_err(tiff_problem)?;
    let row_bytes = (width as usize * bits).div_ceil(8);
    let pixels = match tiff.read_image().map_err(tiff_problem)? {
        DecodingResult::U8(pixels) if pixels.len() == row_bytes * height as usize => pixels,
        _ => return Err(Problem::Unsupported),
    };
    let image = RgbImage::from_fn(width, height, |x, y| {
        let bit = x as usize * bits;
        let index = usize::from(pixels[y as usize * row_bytes + bit / 8]) >> (8 - bits - bit % 8) & ((1 << bits) - 1);
        Rgb([0, 1, 2].map(|channel| (colours[(channel << bits) + index] >> 8) as u8))
    });
    Ok(Some((image.into(), orientation.unwrap_or(Orientation::NoTransforms))))
}

/// A copy in which the entry that says "palette" says "grey". An entry is a tag, a type, a count and a value.
fn as_grey(bytes: &[u8], directory: usize) -> Option<Vec<u8>> {
    let spelled = |number: u16| if bytes.starts_with(b"II") { number.to_le_bytes() } else { number.to_be_bytes() };
    let (head, entry, value) = if bytes.get(2..4)?.contains(&b'+') { (8, 20, 12) } else { (2, 12, 8) };
    let mut grey = bytes.to_vec();
    let mut entries = grey.get_mut(directory.checked_add(head)?..)?.chunks_exact_mut(entry);
    let own = entries.find(|own| own[..2] == spelled(Tag::PhotometricInterpretation.to_u16()))?;
    own[value..value + 2].copy_from_slice(&spelled(BLACK_IS_ZERO));
    Some(grey)
}
