//! The zip archive of an office file, and the links between its parts.

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read};
use std::ops::Range;
use std::rc::Rc;

use batas_documents::Problem;
use batas_documents::limits::PART_BYTES;
use batas_documents::model::{Element, Origin};
use roxmltree::Node;
use zip::ZipArchive;
use zip::read::ZipFile;
use zip::result::ZipError;

use super::stream::Stream;
use super::xml;
use crate::{Result, damaged};

/// A clone is cheap, and reads on its own, so that two parts can be streamed side by side.
#[derive(Clone)]
pub(crate) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each entry's index, by its [`key`].
    entries: Rc<HashMap<String, usize>>,
}

impl<'a> Package<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let names = archive.file_names().enumerate();
        let entries = names.filter_map(|(index, name)| Some((key(&name.ok()?), index))).collect();
        Ok(Self { archive, entries: Rc::new(entries) })
    }

    fn entry(&mut self, name: &str) -> Result<Option<ZipFile<'_, Cursor<&'a [u8]>>>> {
        let Some(index) = self.entries.get(&key(name)) else {
            return Ok(None);
        };
        match self.archive.by_index(*index) {
            Ok(entry) => Ok(Some(entry)),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => Err(Problem::Encrypted),
            Err(_) => Err(Problem::Damaged),
        }
    }

    /// The name of an [`Element`]'s part.
    pub(crate) fn name_of(&self, part: u32) -> Option<String> {
        Some(self.archive.file_names().nth(part as usize)?.ok()?.to_string())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&key(name))
    }

    /// A part of any size, to be read piece by piece.
    pub(crate) fn stream(&mut self, name: &str) -> Result<Option<Stream<'_>>> {
        Ok(self.entry(name)?.map(|entry| Stream::new(entry.size(), entry)))
    }

    pub(crate) fn part(&self, name: &str) -> Result<String> {
        self.optional(name)?.ok_or(Problem::Damaged)
    }

    pub(crate) fn optional(&self, name: &str) -> Result<Option<String>> {
        Ok(self.bytes(name)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    pub(crate) fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let mut package = self.clone();
        let Some(entry) = package.entry(name)? else {
            return Ok(None);
        };
        let size = entry.size();
        if size > PART_BYTES as u64 {
            return Err(Problem::Expands);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        // The stated size may be a lie. The byte after it also makes the checksum be tested.
        if entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)? as u64 > size {
            return Err(Problem::Damaged);
        }
        Ok(Some(bytes))
    }

    /// What `read` makes of the root element of a part, if there is such a part.
    pub(crate) fn parsed<T>(&self, name: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<Option<T>> {
        self.optional(name)?.map(|part| read(xml::parse(&part)?.root_element())).transpose()
    }

    /// A part's links, or those of the package for an empty name.
    pub(crate) fn source(&self, part: &str) -> Result<Source<'a>> {
        let folder = part.rsplit_once('/').map_or("", |(folder, _)| folder);
        let link = |node: Node| {
            let target = xml::attribute(node, "Target")?;
            let is_external = xml::attribute(node, "TargetMode") == Some("External");
            let link = Link {
                kind: xml::attribute(node, "Type")?.rsplit('/').next()?.to_owned(),
                target: if is_external || target.starts_with('#') {
                    target.to_owned()
                } else {
                    resolve(folder, target)
                },
            };
            Some((xml::attribute(node, "Id")?.to_owned(), link))
        };
        let links = self.parsed(&links_part(part), |root| Ok(root.children().filter_map(link).collect()))?;
        let index = self.entries.get(&key(part)).copied().unwrap_or_default() as u32;
        Ok(Source { package: self.clone(), name: part.to_owned(), index, links: links.unwrap_or_default() })
    }
}

struct Link {
    kind: String,
    target: String,
}

/// A part that is being read, as the start of links to others.
pub(crate) struct Source<'a> {
    pub package: Package<'a>,
    pub name: String,
    /// Its place in the archive.
    index: u32,
    links: BTreeMap<String, Link>,
}

impl Source<'_> {
    /// What the model calls a node of this part.
    pub(crate) fn element(&self, node: Node) -> Element {
        Element { part: self.index, node: node.id().get() }
    }

    /// Of these bytes of a node's text.
    pub(crate) fn origin(&self, node: Node, bytes: Range<usize>) -> Option<Origin> {
        Some(Origin { element: self.element(node), bytes })
    }

    pub(crate) fn target(&self, id: &str) -> Option<&str> {
        Some(&self.links.get(id)?.target)
    }

    /// The address of the link that an element's `r:id` names, unless it leads within the file.
    pub(crate) fn address(&self, node: Node) -> Option<&str> {
        let link = self.links.get(xml::link_id(node)?)?;
        (link.kind != "slide" && !link.target.starts_with('#')).then_some(&link.target)
    }

    pub(crate) fn targets(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.links.values().filter(move |link| link.kind == kind).map(|link| link.target.as_str())
    }

    pub(crate) fn all_targets(&self) -> impl Iterator<Item = &str> {
        self.links.values().map(|link| link.target.as_str())
    }

    /// What `read` makes of the first linked part of a kind.
    pub(crate) fn linked<T>(&self, kind: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<Option<T>> {
        self.targets(kind).next().map_or(Ok(None), |name| self.package.parsed(name, read))
    }
}

/// The name of the part that holds a part's links.
pub(crate) fn links_part(part: &str) -> String {
    let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
    resolve(folder, &format!("_rels/{file}.rels"))
}

/// Names of parts ignore case, and some zip writers on Windows put backslashes in them.
pub(crate) fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').replace("%20", " ").to_ascii_lowercase()
}

pub(crate) fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with(['/', '\\']) { "" } else { folder };
    let mut parts = Vec::new();
    for part in base.split('/').chain(target.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
