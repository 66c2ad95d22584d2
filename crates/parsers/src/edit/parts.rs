//! Adds parts to a package and takes them out, together with the links and content types that tie them in.

use std::collections::{BTreeMap, BTreeSet};

use batas_documents::Problem;
use roxmltree::Node;

use super::rewrite::Rewrite;
use super::tags::{self, elements};
use super::{Outcome, escaped, exact_part};
use crate::office::package::{Package, key, links_part};
use crate::office::sheets::xlsx::tags::spliced;
use crate::office::xml::{self, attribute};

pub(super) const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const TYPES: &str = "[Content_Types].xml";
const NO_LINKS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>"#;

/// A package, and the changes to it that are not yet written.
pub(super) struct Parts<'a> {
    bytes: &'a [u8],
    pub package: Package<'a>,
    /// It is in the strict variant of the format, which has other namespaces.
    is_strict: bool,
    /// Each part's name and new markup, by its key.
    changed: BTreeMap<String, (String, String)>,
}

impl<'a> Parts<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Outcome<Self> {
        let package = Package::open(bytes)?;
        let is_strict = package.part(&links_part(""))?.contains("purl.oclc.org");
        Ok(Self { bytes, package, is_strict, changed: BTreeMap::new() })
    }

    /// Such as that of `drawingml` and `main`.
    pub(super) fn namespace(&self, family: &str, name: &str) -> String {
        match self.is_strict {
            true => format!("http://purl.oclc.org/ooxml/{family}/{name}"),
            false => format!("http://schemas.openxmlformats.org/{family}/2006/{name}"),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.changed.contains_key(&key(name)) || self.package.has(name)
    }

    pub(super) fn markup(&self, name: &str) -> Outcome<String> {
        self.changed.get(&key(name)).map_or_else(|| exact_part(&self.package, name), |(_, markup)| Ok(markup.clone()))
    }

    fn put(&mut self, name: &str, markup: String) {
        self.changed.insert(key(name), (name.to_owned(), markup));
    }

    /// `change` is given the root, and gives the bytes of the part to replace.
    pub(super) fn change(
        &mut self,
        name: &str,
        change: impl FnOnce(Node) -> Outcome<Vec<(std::ops::Range<usize>, String)>>,
    ) -> Outcome<()> {
        let markup = self.markup(name)?;
        let changes = change(xml::parse(&markup)?.root_element())?;
        self.put(name, spliced(&markup, changes));
        Ok(())
    }

    /// Adds to the end of a part's root. `content` is given the root's prefix.
    pub(super) fn append(&mut self, name: &str, content: impl FnOnce(&str) -> String) -> Outcome<()> {
        self.change(name, |root| Ok(vec![tags::appended(root, &content(tags::prefix(root)))]))
    }

    /// Returns its name, which is `stem` and a number. `kind` is the end of its content type.
    pub(super) fn add(&mut self, stem: &str, kind: &str, markup: String) -> Outcome<String> {
        let name = (1..).map(|number| format!("{stem}{number}.xml")).find(|name| !self.has(name)).unwrap_or_default();
        self.add_as(&name, kind, markup).map(|()| name)
    }

    pub(super) fn add_as(&mut self, name: &str, kind: &str, markup: String) -> Outcome<()> {
        if self.has(name) {
            return Err(Problem::Damaged.into());
        }
        self.put(name, markup);
        let kind = format!("application/vnd.openxmlformats-officedocument.{kind}+xml");
        self.append(TYPES, |p| format!(r#"<{p}Override PartName="/{}" ContentType="{kind}"/>"#, escaped(name)))
    }

    /// Returns the link's id.
    pub(super) fn link(&mut self, from: &str, kind: &str, to: &str) -> Outcome<String> {
        let links = links_part(from);
        if !self.has(&links) {
            self.put(&links, format!("{DECLARATION}{NO_LINKS}"));
        }
        let markup = self.markup(&links)?;
        let document = xml::parse(&markup)?;
        let taken: BTreeSet<_> = elements(document.root_element()).filter_map(|link| attribute(link, "Id")).collect();
        let id = (1..).map(|number| format!("rId{number}")).find(|id| !taken.contains(&**id)).unwrap_or_default();
        let (kinds, to) = (self.namespace("officeDocument", "relationships"), escaped(&relative(from, to)));
        self.append(&links, |p| format!(r#"<{p}Relationship Id="{id}" Type="{kinds}/{kind}" Target="{to}"/>"#))?;
        Ok(id)
    }

    /// For a copy of a part, in the same folder.
    pub(super) fn copy_links(&mut self, from: &str, copy: &str) -> Outcome<()> {
        self.markup(&links_part(from)).map(|links| self.put(&links_part(copy), links))
    }

    pub(super) fn unlink(&mut self, from: &str, id: &str) -> Outcome<()> {
        self.change(&links_part(from), |root| Ok(without(root, |link| attribute(link, "Id") == Some(id))))
    }

    /// The new file, without the parts to which no link leads any more.
    pub(super) fn finish(self) -> Outcome<Vec<u8>> {
        let mut rewrite = Rewrite::of(self.bytes);
        self.changed.into_values().for_each(|(name, markup)| rewrite.put(&name, markup));
        let new = rewrite.finish()?;
        let mut parts = Parts::open(&new)?;
        let gone = &reachable(&self.package)? - &reachable(&parts.package)?;
        if gone.is_empty() {
            return Ok(new);
        }
        let is_gone = |kind: Node| attribute(kind, "PartName").is_some_and(|name| gone.contains(&key(name)));
        parts.change(TYPES, |root| Ok(without(root, is_gone)))?;
        let mut rewrite = Rewrite::of(&new);
        rewrite.put(TYPES, parts.markup(TYPES)?);
        gone.iter().flat_map(|name| [name.clone(), links_part(name)]).for_each(|name| rewrite.remove(&name));
        rewrite.finish()
    }
}

fn without(parent: Node, is_unwanted: impl Fn(Node) -> bool) -> Vec<(std::ops::Range<usize>, String)> {
    elements(parent).filter(|child| is_unwanted(*child)).map(|child| (child.range(), String::new())).collect()
}

/// The keys of the parts that links lead to.
pub(super) fn reachable(package: &Package) -> Outcome<BTreeSet<String>> {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![String::new()]);
    while let Some(part) = waiting.pop() {
        let source = package.source(&part)?;
        waiting.extend(source.all_targets().filter(|it| package.has(it) && found.insert(key(it))).map(str::to_owned));
    }
    Ok(found)
}

/// The way from one part to another.
fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let shared = from[..from.len() - 1].iter().zip(&to).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - 1 - shared) + &to[shared..].join("/")
}
