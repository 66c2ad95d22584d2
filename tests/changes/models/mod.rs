//! What models really send to the changing tools.

mod companions;
mod content;
mod paths;
mod reads;
mod relative;

use crate::support::{Disk, Server};

/// A server on a project with these files.
fn serve(flags: &[&str], files: &[(&str, &str)]) -> (Disk, Server) {
    let disk = Disk::new();
    for (path, content) in files {
        disk.write(&format!("project/{path}"), content);
    }
    let server = disk.serve(&[flags, &["project"]].concat());
    (disk, server)
}
