//! What a PDF holds apart from its pages: attached files, XFA forms, layers and alternative text.

use std::collections::HashSet;

use batas_documents::model::Block;
use hayro_interpret::hayro_syntax::object::{Array, Dict, MaybeRef, Name, Object};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::xref::XRef;

use super::objects::{DEEPEST, catalog, chain, dicts, file_name, members, words};

/// A mark for each thing that no page shows.
pub(super) fn marks(xref: &XRef) -> Vec<Block> {
    let catalog = catalog(xref);
    let files = attachments(&catalog, xref).into_iter().map(|name| Block::mark("Attached file, not shown", &name));
    let layers = hidden_layers(&catalog, xref).into_iter().map(|name| Block::mark("Hidden layer, not shown", &name));
    let has_xfa = catalog.get::<Dict>("AcroForm").is_some_and(|form| form.contains_key("XFA"));
    let xfa =
        has_xfa.then(|| Block::mark("XFA form, not shown", "it may hold fields and values that these pages lack."));
    files.chain(layers).chain(xfa).collect()
}

fn attachments<'a>(catalog: &Dict<'a>, xref: &'a XRef) -> Vec<String> {
    let root = catalog.get::<Dict>("Names").and_then(|names| names.get::<Dict>("EmbeddedFiles"));
    let (mut nodes, mut seen, mut names) = (Vec::from_iter(root), HashSet::new(), Vec::new());
    while let Some(node) = nodes.pop() {
        if seen.insert(node.data().as_ptr()) {
            let files = dicts(&node, "Names", xref).map(|file| file_name(&Object::Dict(file)));
            names.extend(files.map(|name| name.unwrap_or_else(|| "no name".to_owned())));
            nodes.extend(dicts(&node, "Kids", xref).collect::<Vec<_>>().into_iter().rev());
        }
    }
    names
}

fn hidden_layers<'a>(catalog: &Dict<'a>, xref: &'a XRef) -> Vec<String> {
    let layers = catalog.get::<Dict>("OCProperties").unwrap_or_default();
    let view = layers.get::<Dict>("D").unwrap_or_default();
    let listed = |key| dicts(&view, key, xref).map(|layer| layer.obj_id()).collect::<HashSet<_>>();
    let (on, off) = (listed("ON"), listed("OFF"));
    let starts_off = view.get::<Name>("BaseState").is_some_and(|state| state.as_str() == "OFF");
    dicts(&layers, "OCGs", xref)
        .filter(|layer| off.contains(&layer.obj_id()) || (starts_off && !on.contains(&layer.obj_id())))
        .map(|layer| words(&layer, "Name").unwrap_or_else(|| "no name".to_owned()))
        .collect()
}

/// The entries of the structure tree for one page's marked sections, by their numbers.
pub(super) struct Tags<'a>(Vec<Option<Object<'a>>>);

impl<'a> Tags<'a> {
    pub(super) fn of(page: &Page<'a>) -> Self {
        Self(Self::find(page).map(|tags| members(&tags, page.xref()).collect()).unwrap_or_default())
    }

    fn find(page: &Page<'a>) -> Option<Array<'a>> {
        let (xref, key) = (page.xref(), page.raw().get::<i32>("StructParents")?);
        let mut node = catalog(xref).get::<Dict>("StructTreeRoot")?.get::<Dict>("ParentTree")?;
        for _ in 0..DEEPEST {
            if let Some(pairs) = node.get::<Array>("Nums") {
                let mut pairs = pairs.raw_iter();
                while let Some((number, tags)) = pairs.next().zip(pairs.next()) {
                    if matches!(number, MaybeRef::NotRef(Object::Number(number)) if number.as_i64() == i64::from(key)) {
                        return match tags {
                            MaybeRef::Ref(link) => xref.get(link.into()),
                            MaybeRef::NotRef(tags) => tags.into_array(),
                        };
                    }
                }
                return None;
            }
            let holds = |kid: &Dict| kid.get::<[i32; 2]>("Limits").is_some_and(|[low, high]| low <= key && key <= high);
            node = dicts(&node, "Kids", xref).find(holds)?;
        }
        None
    }

    pub(super) fn alternative_text(&self, number: usize) -> Option<String> {
        let tag = self.0.get(number)?.clone()?.into_dict()?;
        // Further up are whole tables and sections, which are slow to read and describe more than this.
        chain(&tag, "P").take(2).find_map(|tag| words(&tag, "Alt").or_else(|| words(&tag, "ActualText")))
    }
}
