//! TIFF in YCbCr, as colour scanners save it and the `image` crate refuses it.

use std::io::Cursor;

use batas_documents::Problem;
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::Result;
use super::picture::PIXEL_BYTES;

pub(super) fn decode(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    let mut decoder = decoder(bytes)?;
    if decoder.colortype().map_err(tiff_problem)? != ColorType::YCbCr(8) {
        return Err(Problem::Unsupported);
    }
    let (width, height) = decoder.dimensions().map_err(tiff_problem)?;
    let orientation =
        decoder.find_tag_unsigned(Tag::Orientation).map_err(tiff_problem)?.and_then(Orientation::from_exif);
    let DecodingResult::U8(samples) = decoder.read_image().map_err(tiff_problem)? else {
        return Err(Problem::Unsupported);
    };
    let mut image = RgbImage::from_raw(width, height, samples).ok_or(Problem::Unsupported)?;
    image.pixels_mut().for_each(|pixel| pixel.0 = to_rgb(pixel.0));
    Ok((image.into(), orientation.unwrap_or(Orientation::NoTransforms)))
}

pub(super) fn decoder(bytes: &[u8]) -> Result<Decoder<Cursor<&[u8]>>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = PIXEL_BYTES as usize;
    Ok(Decoder::new(Cursor::new(bytes)).map_err(tiff_problem)?.with_limits(limits))
}

/// With the coefficients of BT.601, which are TIFF's default and JPEG's.
fn to_rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|shift| (luma + shift + 0.5) as u8)
}

pub(super) fn tiff_problem(error: TiffError) -> Problem {
    match error {
        TiffError::LimitsExceeded => Problem::OutOfMemory,
        TiffError::UnsupportedError(_) => Problem::Unsupported,
        _ => Problem::Damaged,
    }
}
