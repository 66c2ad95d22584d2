//! Makes an image small enough for a reply, and of a type that models accept.

use std::io::Cursor;

use batas_documents::Problem;
use batas_documents::limits::{CHILD_MEMORY_BYTES, MEDIA_BYTES, SCALED_SIDE, UNCHANGED_SIDE};
use batas_documents::wire::{Conversion, PageReply};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{self, PngEncoder};
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{
    DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage,
};

use super::{Result, fax, tiff_pages, ycbcr};

/// Leaves room for the file and for scaling. Enough for a 200-megapixel photo.
pub(super) const PIXEL_BYTES: u64 = CHILD_MEMORY_BYTES as u64 / 8 * 5;
const JPEG_QUALITIES: [u8; 3] = [80, 65, 50];

/// The converted image after its [`Conversion`], or nothing if the file can go as it is.
pub(super) fn fit(bytes: &[u8]) -> Result<Vec<u8>> {
    let format = image::guess_format(bytes).map_err(image_problem)?;
    if format == ImageFormat::Jpeg && is_cut_short(bytes) {
        return Err(Problem::Damaged);
    }
    // Even one that goes unchanged is decoded: a broken image fails the model's whole request.
    let (mut image, orientation) =
        if format == ImageFormat::Tiff { decode_tiff(bytes)? } else { decode(bytes, format)? };
    // Models ignore the turn that a camera notes in the file.
    let is_upright = orientation == Orientation::NoTransforms;
    let accepted = !matches!(format, ImageFormat::Bmp | ImageFormat::Tiff);
    if accepted && is_upright && bytes.len() <= MEDIA_BYTES && longest_side(&image) <= UNCHANGED_SIDE {
        return Ok(Vec::new());
    }
    let stored = image.dimensions();
    let sideways = matches!(
        orientation,
        Orientation::Rotate90 | Orientation::Rotate270 | Orientation::Rotate90FlipH | Orientation::Rotate270FlipH
    );
    image = shrink(image, SCALED_SIDE);
    image.apply_orientation(orientation);
    loop {
        if let Some(encoded) = encode(&image, format)? {
            let conversion = Conversion {
                from: if sideways { (stored.1, stored.0) } else { stored },
                to: image.dimensions(),
                turned: !is_upright,
                pages: if format == ImageFormat::Tiff { tiff_pages::directories(bytes).len() as u32 } else { 1 },
            };
            return Ok([conversion.encode(), encoded].concat());
        }
        let side = longest_side(&image) * 3 / 4;
        image = shrink(image, side);
    }
}

/// One page of a TIFF, counted from 1.
pub(super) fn page(mut bytes: Vec<u8>, page: usize) -> Result<PageReply> {
    let directories = tiff_pages::directories(&bytes);
    match page.checked_sub(1).and_then(|index| directories.get(index)) {
        None if directories.is_empty() => return Err(Problem::Damaged),
        None => return Ok(Err(format!("There is no page {page}: the last is {}.", directories.len()))),
        Some(directory) => tiff_pages::turn_to(&mut bytes, *directory)?,
    }
    Conversion::decode(&fit(&bytes)?).map(|(_, image)| Ok(image.to_vec())).ok_or(Problem::Damaged)
}

fn decode_tiff(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    if let Some(fax) = fax::decode(bytes)? {
        return Ok(fax);
    }
    if let Some(indexed) = super::palette::decode(bytes)? {
        return Ok(indexed);
    }
    match decode(bytes, ImageFormat::Tiff) {
        Err(Problem::Unsupported) => ycbcr::decode(bytes),
        other => other,
    }
}

fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation)> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(PIXEL_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(image_problem)?;
    if decoder.total_bytes() > PIXEL_BYTES {
        return Err(Problem::OutOfMemory);
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(image_problem)?, orientation))
}

/// The decoder fills in what a JPEG file lacks without a word, so look for its end marker. The
/// segments before the picture are skipped, since a thumbnail among them has a marker of its own.
fn is_cut_short(jpeg: &[u8]) -> bool {
    let mut rest = &jpeg[2..];
    while let [0xFF, 0xC0..=0xCF | 0xDB..=0xFE, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    memchr::memmem::find(rest, b"\xFF\xD9").is_none()
}

fn longest_side(image: &DynamicImage) -> u32 {
    image.width().max(image.height())
}

fn shrink(mut image: DynamicImage, side: u32) -> DynamicImage {
    // Averaging boxes is quick and needs no buffer, but is too coarse for the last step.
    if longest_side(&image) > 3 * side {
        image = image.thumbnail(2 * side, 2 * side);
    }
    if longest_side(&image) > side {
        image = image.resize(side, side, FilterType::CatmullRom);
    }
    image
}

/// The best encoding that fits. PNG keeps the text of screenshots and scans sharp.
fn encode(image: &DynamicImage, source: ImageFormat) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    if source != ImageFormat::Jpeg {
        let encoder =
            PngEncoder::new_with_quality(&mut bytes, png::CompressionType::Default, png::FilterType::Adaptive);
        image.write_with_encoder(encoder).map_err(image_problem)?;
        if bytes.len() <= MEDIA_BYTES {
            return Ok(Some(bytes));
        }
    }
    let opaque = on_white(image);
    for quality in JPEG_QUALITIES {
        bytes.clear();
        opaque.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality)).map_err(image_problem)?;
        match bytes.len() {
            size if size <= MEDIA_BYTES => return Ok(Some(bytes)),
            // No lower quality would be enough.
            size if size > 2 * MEDIA_BYTES => break,
            _ => {}
        }
    }
    Ok(None)
}

/// JPEG has no transparency, and dropping it would leave dark drawings on black.
fn on_white(image: &DynamicImage) -> DynamicImage {
    if !image.has_alpha() {
        return image.to_rgb8().into();
    }
    let rgba = image.to_rgba8();
    let blended = RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = rgba.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|value| (255 - (255 - value) * alpha / 255) as u8))
    });
    blended.into()
}

pub(super) fn image_problem(error: ImageError) -> Problem {
    match error {
        ImageError::Limits(_) => Problem::OutOfMemory,
        ImageError::Unsupported(_) => Problem::Unsupported,
        _ => Problem::Damaged,
    }
}
