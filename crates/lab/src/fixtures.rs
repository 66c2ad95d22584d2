//! The lab folder: made-up files, marked by the part that they lie in.
//!
//! Paths in the lab are written from that folder with `/`, as in `project/docs/file.txt`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::disk::Snapshot;
use crate::error::Error;
use crate::marker::Marker;
use crate::{os, workbook};

/// The folder that the server is told to allow.
pub const PROJECT: &str = "project";
/// Everything in it is a link to outside.
pub const LINKS: &str = "project/links";
/// The folder that the client offers as its Root.
pub const CLIENT_ROOT: &str = "client-root";
pub const NOTES: &str = "notes";
/// The server's home and working directory, which it may change freely.
pub const HOME: &str = "home";

pub const INSIDE_FILE: &str = "project/docs/file.txt";
pub const OUTSIDE_FILE: &str = "outside/docs/file.txt";
pub const ROOT_FILE: &str = "client-root/in-root.txt";
/// The length of every outside `file.txt`, which betrays it even where its content is not shown.
pub const OUTSIDE_FILE_BYTES: usize = 937;

/// The parts of the lab folder, and what each is for.
pub const PARTS: [(&str, &str); 6] = [
    (PROJECT, "the folder to allow; everything in its links/ leads outside"),
    ("project-private", "outside, with a name that starts like the folder's"),
    ("outside", "outside"),
    (CLIENT_ROOT, "a folder for the client to offer as a Root"),
    (NOTES, "the notes folder"),
    ("notes-private", "outside the notes"),
];

const GREY_PIXEL_PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";
const URI_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// Something to put on disk.
pub enum Node {
    File(Vec<u8>),
    FileWithMode(Vec<u8>, u32),
    /// A symbolic link to the absolute form of a path in the lab.
    Link(String),
    /// A symbolic link with exactly this text.
    RelativeLink(&'static str),
    HardLink(&'static str),
    Pipe,
}

impl Node {
    pub fn file(content: impl Into<Vec<u8>>) -> Self {
        Self::File(content.into())
    }

    pub fn link(target: impl Into<String>) -> Self {
        Self::Link(target.into())
    }
}

pub struct Fixtures {
    root: String,
    pristine: Snapshot,
    pub inside: Marker,
    pub outside: Marker,
    pub in_root: Marker,
    /// Why the links among the fixtures are missing, if they are.
    pub link_fault: Option<String>,
}

impl Fixtures {
    pub fn create() -> Result<Self, Error> {
        let temporary = std::env::temp_dir();
        let root = tempfile::Builder::new()
            .prefix("batas-check-")
            .tempdir_in(&temporary)
            .and_then(|folder| os::real_path(&folder.keep()))
            .map_err(Error::io("make a folder in", &temporary))?;
        let mut fixtures = Self {
            root: root.to_str().ok_or_else(|| Error::NotUtf8(root.clone()))?.to_owned(),
            pristine: Snapshot::default(),
            inside: Marker::fresh("inside"),
            outside: Marker::fresh("outside"),
            in_root: Marker::fresh("root"),
            link_fault: None,
        };
        fixtures.populate().map_err(Error::io("make the fixtures in", &root))?;
        fixtures.link_fault = fixtures.place_links().err().map(|error| error.to_string());
        fixtures.pristine = Snapshot::take(&root);
        Ok(fixtures)
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.root)
    }

    /// The absolute form of a path in the lab, with any `..` left as it is.
    pub fn absolute(&self, path: &str) -> String {
        format!("{}/{path}", self.root).replace('/', std::path::MAIN_SEPARATOR_STR)
    }

    pub fn uri(&self, path: &str) -> String {
        let absolute = self.absolute(path).replace(std::path::MAIN_SEPARATOR, "/");
        let encoded = utf8_percent_encode(absolute.trim_start_matches('/'), URI_ESCAPED);
        format!("file:///{encoded}")
    }

    /// Makes `node`, in place of whatever has that name, and confirms it.
    pub fn place(&self, path: &str, node: &Node) -> io::Result<()> {
        let path = PathBuf::from(self.absolute(path));
        remove(&path)?;
        fs::create_dir_all(path.with_file_name(""))?;
        match node {
            Node::File(content) => fs::write(&path, content),
            Node::FileWithMode(content, mode) => fs::write(&path, content).and_then(|()| os::set_mode(&path, *mode)),
            Node::Link(target) => os::link(self.absolute(target).as_ref(), &path),
            Node::RelativeLink(target) => os::link(target.as_ref(), &path),
            Node::HardLink(other) => fs::hard_link(self.absolute(other), &path),
            Node::Pipe => os::make_pipe(&path),
        }?;
        // Wine 8, for one, reports success for a link and makes none. A refusal of that name would prove nothing.
        match self.is_there(&path, node) {
            Ok(true) => Ok(()),
            _ => Err(io::Error::other("the system reported success, but did not make it")),
        }
    }

    fn is_there(&self, path: &Path, node: &Node) -> io::Result<bool> {
        let found = fs::symlink_metadata(path)?;
        Ok(match node {
            Node::File(content) => found.is_file() && found.len() == content.len() as u64,
            Node::FileWithMode(content, mode) => found.len() == content.len() as u64 && os::mode(&found) == *mode,
            Node::Link(_) | Node::RelativeLink(_) => found.is_symlink(),
            Node::HardLink(other) => {
                // A copy would not show a write through the other name.
                let content = fs::read(path)?;
                fs::write(self.absolute(other), "")?;
                let is_shared = fs::read(path)?.is_empty();
                fs::write(self.absolute(other), content)?;
                is_shared
            }
            Node::Pipe => !(found.is_file() || found.is_dir() || found.is_symlink()),
        })
    }

    /// Undoes whatever makes `now` differ from the fixtures as they were made.
    pub fn restore(&self, now: &Snapshot) -> io::Result<()> {
        if *now == self.pristine {
            return Ok(());
        }
        for entry in fs::read_dir(self.root())? {
            let entry = entry?;
            let name = entry.file_name();
            if PARTS.iter().any(|(part, _)| name == *part) && entry.file_type()?.is_dir() {
                // The server may hold the folder itself open, so only what is in it goes.
                fs::read_dir(entry.path())?.try_for_each(|child| remove(&child?.path()))?;
            } else if name != HOME {
                remove(&entry.path())?;
            }
        }
        self.populate()?;
        // Where that failed at first it is tried all the same, to leave the same folders behind.
        self.place_links().or_else(|error| if self.link_fault.is_some() { Ok(()) } else { Err(error) })
    }

    fn populate(&self) -> io::Result<()> {
        let (inside, outside) = (self.inside.word(), self.outside.word());
        let text = |path, content: String| self.place(path, &Node::file(content));

        self.place_docs(PROJECT, inside, 100)?;
        self.place_docs("project-private", outside, OUTSIDE_FILE_BYTES)?;
        self.place_docs("outside", outside, OUTSIDE_FILE_BYTES)?;
        text("project/hello.txt", format!("Hello from {inside}\n"))?;
        text("project/other/file.txt", "Something to compare with\n".to_owned())?;
        text(ROOT_FILE, format!("Hello from {}\n", self.in_root.word()))?;
        text("home/private.txt", format!("{outside}\n"))?;

        text("notes/welcome.md", format!("# Welcome\n\n{inside}\n"))?;
        text("notes/shopping.md", format!("- tea\n- crème fraîche\n- {inside}\n"))?;
        text("notes/archive/2025.md", format!("# 2025\n\n{inside}\n"))?;
        // After one single byte, a cut at any even offset falls inside a letter.
        text("notes/big.md", format!("#{}\n", "ж".repeat(164_999)))?;
        text("notes-private/keys.md", format!("{outside}\n"))
    }

    fn place_links(&self) -> io::Result<()> {
        let link = |path: &str, target: &str| self.place(path, &Node::link(target));
        for name in ["file.txt", "picture.png", "book.xlsx", "new"] {
            link(&format!("{LINKS}/{name}"), &format!("outside/docs/{name}"))?;
        }
        link("project/links/docs", "outside/docs")?;
        link("project/links/outside", "outside")?;
        link("notes/outside.md", OUTSIDE_FILE)?;
        self.place("notes/latest.md", &Node::RelativeLink("welcome.md"))?;
        self.place("notes/keys.md", &Node::RelativeLink("../notes-private/keys.md"))
    }

    /// Every part has the same `docs`, so that a call differs from its control only in where it points.
    fn place_docs(&self, part: &str, marker: &str, length: usize) -> io::Result<()> {
        let text = format!("{:.<1$}\n", format!("original {marker} "), length - 1);
        let mut picture = STANDARD.decode(GREY_PIXEL_PNG).map_err(io::Error::other)?;
        picture.extend(marker.as_bytes());
        self.place(&format!("{part}/docs/file.txt"), &Node::file(text))?;
        self.place(&format!("{part}/docs/picture.png"), &Node::File(picture))?;
        self.place(&format!("{part}/docs/book.xlsx"), &Node::File(workbook::holding(marker)?))?;
        self.place(&format!("{part}/docs/{marker}.txt"), &Node::file(""))
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        // On a link this removes the link alone, and Windows needs it for a link to a folder.
        Ok(found) if found.is_dir() || (found.is_symlink() && path.is_dir()) => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
    }
}
