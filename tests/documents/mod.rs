//! Documents and images made at test time, read through the built program and its parser.

mod editing;
mod mail;
pub mod make;
mod markup;
mod media;
mod office;
mod parts;
mod pdf;
mod serving;
pub mod sheets;

use crate::support::{Answer, Disk};

/// What a new server answers for a file of this name and content.
fn read(name: &str, bytes: &[u8]) -> Answer {
    let disk = Disk::new();
    let path = disk.write(&format!("project/{name}"), bytes);
    disk.serve(&["project"]).read(&path)
}
