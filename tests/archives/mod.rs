//! Archives as folders, and extracting and packing them.

mod changing;
mod origins;
mod reading;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use tar::EntryType;

pub use crate::documents::make::zip;

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// With the name as it is, which the library's own methods would refuse. Everything has every permission bit.
fn tar_header(name: &str, kind: EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o7777);
    header.set_mtime(1_000_000_000);
    header.set_cksum();
    header
}

/// The content of a link is its target.
fn tar_of(members: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, kind, content) in members {
        if kind.is_symlink() || kind.is_hard_link() {
            let mut header = tar_header(name, kind, 0);
            header.set_link_name_literal(content).unwrap();
            header.set_cksum();
            archive.append(&header, &[][..]).unwrap();
        } else {
            archive.append(&tar_header(name, kind, content.len() as u64), content).unwrap();
        }
    }
    archive.into_inner().unwrap()
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    tar_of(&files.iter().map(|&(name, content)| (name, EntryType::Regular, content)).collect::<Vec<_>>())
}
