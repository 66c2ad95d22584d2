use std::io::Cursor;

use base64::{Engine, prelude::BASE64_STANDARD};
use batas_documents::limits::{MEDIA_BYTES, ORIGINAL_BYTES};
use image::codecs::jpeg::JpegEncoder;
use image::{GenericImageView, ImageEncoder, ImageFormat, Rgb, RgbImage};
use serde_json::json;

use crate::support::{Answer, Disk, assert_has};

const MIB: usize = 1 << 20;

fn media(name: &str, bytes: &[u8], original: bool) -> Answer {
    let disk = Disk::new();
    let path = disk.write(&format!("project/{name}"), bytes);
    disk.serve(&["project"]).call("read_media_file", json!({"path": path, "original": original}))
}

/// The first block's type, MIME type and bytes.
#[track_caller]
fn block(answer: &Answer) -> (&str, &str, Vec<u8>) {
    answer.ok();
    let block = &answer.0["result"]["content"][0];
    let (holder, data) = block.get("resource").map_or((block, "data"), |resource| (resource, "blob"));
    let bytes = BASE64_STANDARD.decode(holder[data].as_str().unwrap()).unwrap();
    (block["type"].as_str().unwrap(), holder["mimeType"].as_str().unwrap(), bytes)
}

fn saved(image: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn small(format: ImageFormat) -> Vec<u8> {
    saved(&RgbImage::new(8, 8), format)
}

fn sound(size: usize) -> Vec<u8> {
    let mut bytes = b"RIFF\0\0\0\0WAVE".to_vec();
    bytes.resize(size, 0);
    bytes
}

#[test]
fn a_small_image_goes_unchanged_under_the_type_of_its_bytes() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
        let answer = media("misnamed.bmp", &small(format), false);
        assert_eq!(block(&answer), ("image", format.to_mime_type(), small(format)));
        assert_eq!(answer.notice(), "");
    }
}

#[test]
fn an_image_that_a_model_would_reject_is_refused() {
    assert_has(media("a.png", &small(ImageFormat::Png)[..45], false).error(), &["is damaged"]);
    let photo = small(ImageFormat::Jpeg);
    assert_has(media("a.jpg", &photo[..photo.len() - 3], false).error(), &["is damaged"]);
    let heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic\0\0\0\0";
    assert_has(media("a.jpg", heic, false).error(), &["image/heif", "Export it as JPEG"]);
}

#[test]
fn an_image_that_claims_too_many_pixels_is_refused() {
    let mut bytes = small(ImageFormat::Bmp);
    bytes[18..26].copy_from_slice(&[30_000u32.to_le_bytes(); 2].concat());
    assert_has(media("a.bmp", &bytes, false).error(), &["memory limit"]);
}

#[test]
fn bmp_and_tiff_are_never_image_blocks() {
    for format in [ImageFormat::Bmp, ImageFormat::Tiff] {
        let answer = media("a", &small(format), false);
        assert!(matches!(block(&answer), ("image", "image/png", _)));
        assert_has(answer.notice(), &["converted from"]);
        assert_eq!(block(&media("a", &small(format), true)), ("resource", format.to_mime_type(), small(format)));
    }
}

#[test]
fn a_scanners_tiff_keeps_its_colours() {
    let mut bytes = saved(&RgbImage::from_pixel(8, 8, Rgb([76, 85, 255])), ImageFormat::Tiff);
    // Those samples are red in YCbCr. The entries for RGB and for the unit of resolution become
    // those for YCbCr and for no subsampling.
    for (tag, entry) in
        [(b"\x06\x01", b"\x06\x01\x03\0\x01\0\0\0\x06\0\0\0"), (b"\x28\x01", b"\x12\x02\x03\0\x02\0\0\0\x01\0\x01\0")]
    {
        let at = memchr::memmem::find(&bytes, tag).unwrap();
        bytes[at..][..entry.len()].copy_from_slice(entry);
    }
    let shown = image::load_from_memory(&block(&media("a.tif", &bytes, false)).2).unwrap();
    assert_eq!(shown.get_pixel(0, 0).0, [254, 0, 0, 255]);
}

#[test]
fn a_tiff_with_a_palette_has_its_colours() {
    // Two pixels of four bits, and then sixteen reds, greens and blues.
    let mut file = b"II*\0\x6A\0\0\0\x1F\0".to_vec();
    file.extend((0..48).flat_map(|index| if index == 1 || index == 47 { [255; 2] } else { [0; 2] }));
    let entries = [
        (256_u16, 1, 2),
        (257, 1, 1),
        (258, 1, 4),
        (259, 1, 1),
        (262, 1, 3),
        (273, 1, 8),
        (279, 1, 1),
        (320, 48_u32, 10_u32),
    ];
    file.extend((entries.len() as u16).to_le_bytes());
    for (tag, count, value) in entries {
        file.extend([&tag.to_le_bytes()[..], &[3, 0], &count.to_le_bytes(), &value.to_le_bytes()].concat());
    }
    file.extend([0; 4]);
    let shown = image::load_from_memory(&block(&media("a.tif", &file, false)).2).unwrap();
    assert_eq!([0, 1].map(|x| shown.get_pixel(x, 0).0), [[255, 0, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn a_large_photo_is_turned_and_scaled() {
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new(&mut photo);
    let quarter_turn = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder.set_exif_metadata(quarter_turn.to_vec()).unwrap();
    let white_at_left = RgbImage::from_fn(3136, 32, |x, _| Rgb([if x < 100 { 255 } else { 0 }; 3]));
    white_at_left.write_with_encoder(encoder).unwrap();

    let answer = media("a.jpg", &photo, false);
    let upright = image::load_from_memory(&block(&answer).2).unwrap();
    assert_eq!(upright.dimensions(), (16, 1568));
    assert!(upright.get_pixel(8, 8)[0] > 200, "the left edge should now be the top");
    assert_has(answer.notice(), &["turned upright, scaled from 32x3136 to 16x1568"]);
    assert_eq!(block(&media("a.jpg", &photo, true)).2, photo);
}

#[test]
fn the_whole_reply_is_under_a_mebibyte_though_it_holds_the_bytes_twice() {
    let mut state = 1u32;
    let noise = RgbImage::from_fn(480, 480, |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [_, colour @ ..] = state.to_le_bytes();
        Rgb(colour)
    });
    for bytes in [saved(&noise, ImageFormat::Png), sound(MEDIA_BYTES), vec![0; MEDIA_BYTES]] {
        let answer = media("a", &bytes, false);
        assert!(!block(&answer).2.is_empty());
        assert_eq!(answer.field("content")[0], answer.0["result"]["content"][0]);
        assert!(answer.0.to_string().len() < MIB);
    }
}

#[test]
fn larger_files_need_original_and_that_has_a_limit_too() {
    let bytes = sound(MEDIA_BYTES + 1);
    assert_has(media("a", &bytes, false).error(), &["original: true"]);
    assert_eq!(block(&media("a", &bytes, true)), ("audio", "audio/wav", bytes));
    assert_has(media("a", &sound(ORIGINAL_BYTES + 1), true).error(), &["only up to 16 MiB"]);
}

#[test]
fn svg_of_any_size_is_text_and_original_gives_all_of_it() {
    let source = format!("<svg>\n{}</svg>\n", "<path d=\"M0 0\"/>\n".repeat(30_000));
    let disk = Disk::new();
    let path = disk.write("project/a.svg", &source);
    let mut server = disk.serve(&["project"]);
    let start = server.call("read_media_file", json!({"path": path}));
    let cursor = start.notice().split('"').nth(1).unwrap();
    let rest = server.pages("read_text_file", json!({"path": path, "cursor": cursor})).concat();
    assert!(format!("{}{rest}", start.ok()) == source);
    assert!(block(&media("a.svg", source.as_bytes(), true)) == ("resource", "image/svg+xml", source.into_bytes()));
}

/// A photo 32 by 16, white at its left, which is to be turned a quarter and says when it was taken.
fn small_turned_photo() -> Vec<u8> {
    let entry = |tag: u16, kind: u16, count: u32, value: u32| {
        [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &value.to_le_bytes()].concat()
    };
    let exif = [
        &b"II*\0\x08\0\0\0\x02\0"[..],
        &entry(0x112, 3, 1, 6),
        &entry(0x8769, 4, 1, 38),
        b"\0\0\0\0\x02\0",
        &entry(0x9003, 2, 20, 68),
        &entry(0x9011, 2, 7, 88),
        b"\0\0\0\x002024:02:29 13:05:09\0-03:30\0",
    ];
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new(&mut photo);
    encoder.set_exif_metadata(exif.concat()).unwrap();
    RgbImage::from_fn(32, 16, |x, _| Rgb([if x < 16 { 255 } else { 0 }; 3])).write_with_encoder(encoder).unwrap();
    photo
}

#[test]
fn a_small_photo_is_turned_too() {
    let answer = media("a.jpg", &small_turned_photo(), false);
    let upright = image::load_from_memory(&block(&answer).2).unwrap();
    assert_eq!(upright.dimensions(), (16, 32));
    assert!(upright.get_pixel(8, 4)[0] > 200 && upright.get_pixel(8, 28)[0] < 50);
    assert_has(answer.notice(), &["was turned upright."]);
}

#[test]
fn file_info_gives_a_photos_pixels_and_date() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for (bytes, ending) in [
        (small_turned_photo(), "\npixels: 16x32\ntaken: 2024-02-29T13:05:09-03:30"),
        (small(ImageFormat::Png), "\npixels: 8x8"),
    ] {
        let answer = server.call("get_file_info", json!({"path": disk.write("project/a", bytes)}));
        assert!(answer.ok().ends_with(ending), "{}", answer.ok());
    }
}

/// A TIFF with a page of 16 by 2 for each text of bits, and half as many rows to the inch as columns.
fn fax(compression: u32, options: u32, is_low_bit_first: bool, pages: &[&str]) -> Vec<u8> {
    let mut file = b"II*\0\x18\0\0\0\xCC\0\0\0\x01\0\0\0\x66\0\0\0\x01\0\0\0".to_vec();
    for (index, bits) in pages.iter().enumerate() {
        let bits = format!("{:0<128}", bits.replace(' ', ""));
        let byte = |at: usize| u8::from_str_radix(&bits[at * 8..][..8], 2).unwrap();
        let strip = (0..16).map(byte).map(|byte| if is_low_bit_first { byte.reverse_bits() } else { byte });
        let strip_at = file.len() as u32 + 2 + 11 * 12 + 4;
        let fill = 1 + u32::from(is_low_bit_first);
        file.extend(11_u16.to_le_bytes());
        for (tag, kind, value) in [
            (256_u16, 4_u16, 16),
            (257, 4, 2),
            (259, 3, compression),
            (262, 3, 0),
            (266, 3, fill),
            (273, 4, strip_at),
            (278, 4, 2),
            (279, 4, 16),
            (282, 5, 8),
            (283, 5, 16),
            (292, 4, options),
        ] {
            file.extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &[1, 0, 0, 0], &value.to_le_bytes()].concat());
        }
        file.extend(if index + 1 < pages.len() { strip_at + 16 } else { 0 }.to_le_bytes());
        file.extend(strip);
    }
    file
}

#[test]
fn a_fax_is_read_in_each_encoding_and_bit_order() {
    // Each row is 8 white and 8 black.
    for (compression, options, bits) in [
        (2, 0, "10011 000101 00000 10011 000101"),
        (3, 0, "000000000001 10011 000101 000000000001 10011 000101"),
        (3, 1, "000000000001 1 10011 000101 000000000001 0 1 1"),
        (4, 0, "001 10011 000101 1 1"),
    ] {
        for is_low_bit_first in [false, true] {
            let answer = media("a.tif", &fax(compression, options, is_low_bit_first, &[bits]), false);
            let shown = image::load_from_memory(&block(&answer).2).unwrap();
            assert_eq!((shown.dimensions(), shown.get_pixel(7, 3)[0], shown.get_pixel(8, 3)[0]), ((16, 4), 255, 0));
        }
    }
}

#[test]
fn a_page_of_a_fax_or_a_pdf_comes_as_a_picture() {
    let disk = Disk::new();
    disk.write("project/a.tif", fax(4, 0, false, &["1 1", "001 10011 000101 1 1"]));
    disk.write("project/a.pdf", super::make::pdf(&["", "0 0 600 800 re f"]));
    disk.write("project/a.png", small(ImageFormat::Png));
    let mut server = disk.serve(&["project"]);
    assert_has(server.call("read_media_file", json!({"path": "a.tif"})).notice(), &["first of 2 pages"]);
    assert_eq!(block(&server.call("read_media_file", json!({"path": "a.pdf"}))).1, "application/pdf");
    let mut page = |path: &str, page: u32| server.call("read_media_file", json!({"path": path, "page": page}));
    for path in ["a.tif", "a.pdf"] {
        let shade = |answer: Answer| image::load_from_memory(&block(&answer).2).unwrap().get_pixel(12, 2)[0];
        assert_eq!((shade(page(path, 1)), shade(page(path, 2))), (255, 0), "{path}");
        assert_has(page(path, 3).error(), &["2"]);
    }
    assert_has(page("a.png", 2).error(), &["Only a PDF or a TIFF"]);
    let for_a_model = disk.serve(&["--agent", "project"]).call("read_media_file", json!({"path": "a.pdf"}));
    assert_eq!(block(&for_a_model).0, "image");
}
