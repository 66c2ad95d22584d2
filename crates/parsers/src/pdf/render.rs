//! A page as a picture, for what its text cannot tell: a scan, a chart or a doubtful table.

use std::io::Cursor;

use batas_documents::Problem;
use batas_documents::limits::SCALED_SIDE;
use batas_documents::wire::Conversion;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use hayro_interpret::InterpreterSettings;
use hayro_interpret::hayro_syntax::page::Page;
use image::{DynamicImage, GrayImage, ImageFormat, RgbImage};

use crate::{Result, picture};

/// A PNG or JPEG file within the limits of a reply.
pub(super) fn render<'a>(page: &'a Page<'a>) -> Result<Vec<u8>> {
    let (width, height) = page.render_dimensions();
    let scale = SCALED_SIDE as f32 / width.max(height);
    // The renderer rounds down, and even a sliver of a page needs one pixel.
    let scale_of = |side: f32| ((side * scale).round().max(1.0) + 0.01) / side;
    let size = PixmapSettings { x_scale: scale_of(width), y_scale: scale_of(height), bg_color: WHITE };
    let pixmap =
        hayro::render(page, &RenderCache::new(), &InterpreterSettings::default(), &RenderSettings::default(), &size);
    let (width, height, pixels) = (pixmap.width().into(), pixmap.height().into(), pixmap.data());
    // Most pages are grey, which takes a third of the room and of the time.
    let image: Option<DynamicImage> = if pixels.iter().all(|pixel| pixel.r == pixel.g && pixel.g == pixel.b) {
        GrayImage::from_raw(width, height, pixels.iter().map(|pixel| pixel.r).collect()).map(Into::into)
    } else {
        let bytes = pixels.iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
        RgbImage::from_raw(width, height, bytes).map(Into::into)
    };
    // An uncompressed TIFF costs a copy, and is then fitted to a reply like any other image.
    let mut tiff = Cursor::new(Vec::new());
    image.ok_or(Problem::Damaged)?.write_to(&mut tiff, ImageFormat::Tiff).map_err(crate::picture::image_problem)?;
    let fitted = picture::fit(tiff.get_ref())?;
    Conversion::decode(&fitted).map(|(_, image)| image.to_vec()).ok_or(Problem::Damaged)
}
