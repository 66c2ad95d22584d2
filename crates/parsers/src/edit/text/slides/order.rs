//! The lists of a presentation that say which slides it has: its own, and those of its sections.

use std::ops::Range;

use batas_documents::Problem;
use roxmltree::Node;

use crate::edit::tags::{self, around, raw};
use crate::edit::{Outcome, differing, refuse};
use crate::office::xml::{self, children, descendants, find};

/// The least id that a slide may have.
const FIRST_ID: usize = 256;

/// An old slide's index, or the id of the link to a new one.
pub(super) type Entry = Result<usize, String>;

fn own_id(entry: Node) -> Option<usize> {
    entry.attributes().find(|it| it.name() == "id" && it.namespace().is_none())?.value().parse().ok()
}

/// `links` is the namespace of a link's id.
pub(super) fn changes(root: Node, entries: &[Entry], links: &str) -> Outcome<Vec<(Range<usize>, String)>> {
    let list = find(root, &["sldIdLst"]);
    let olds: Vec<_> = list.into_iter().flat_map(|list| children(list, "sldId")).collect();
    for (index, gone) in olds.iter().enumerate().filter(|(index, _)| !entries.contains(&Ok(*index))) {
        if descendants(root, "sld").any(|shown| xml::link_id(shown) == xml::link_id(*gone)) {
            return refuse(format!(
                "Slide {} is in a custom show. Take it out of that in PowerPoint first.",
                index + 1
            ));
        }
    }
    let mut free = olds.iter().filter_map(|old| own_id(*old)).max().map_or(FIRST_ID, |last| last.saturating_add(1))..;
    let (p, mut markup, mut ids) = (tags::prefix(root), String::new(), Vec::new());
    for entry in entries {
        let id = entry.as_ref().map_or_else(|_| free.next(), |old| own_id(olds[*old])).unwrap_or_default();
        ids.push(id);
        match entry {
            Ok(old) => markup += raw(olds[*old]),
            Err(link) => markup += &format!(r#"<{p}sldId xmlns:r="{links}" id="{id}" r:id="{link}"/>"#),
        }
    }
    let own = match list {
        Some(list) => (list.range(), around(list, &markup)),
        None => {
            let next =
                find(root, &["sldSz"]).or_else(|| find(root, &["notesSz"])).ok_or(Problem::Damaged)?.range().start;
            (next..next, format!("<{p}sldIdLst>{markup}</{p}sldIdLst>"))
        }
    };
    Ok([own].into_iter().chain(sections(root, &ids)).collect())
}

/// A slide that is new or has moved joins the section of the one before it.
fn sections(root: Node, ids: &[usize]) -> Vec<(Range<usize>, String)> {
    let lists: Vec<_> = descendants(root, "section").filter_map(|section| find(section, &["sldIdLst"])).collect();
    let members =
        lists.iter().enumerate().flat_map(|(section, list)| children(*list, "sldId").map(move |it| (section, it)));
    let (old_sections, old): (Vec<_>, Vec<_>) =
        members.filter_map(|(section, it)| Some((section, own_id(it)?.to_string()))).unzip();
    let new: Vec<_> = ids.iter().map(usize::to_string).collect();
    let [olds, news] = [&old, &new].map(|ids| ids.iter().map(String::as_str).collect::<Vec<_>>());
    let moved: Vec<_> = differing(&olds, &news).into_iter().flat_map(|(_, come)| come).collect();
    let (mut contents, mut section) = (vec![String::new(); lists.len()], 0);
    for (index, id) in news.iter().enumerate().filter(|_| !lists.is_empty()) {
        let own = olds.iter().position(|old| old == id).filter(|_| !moved.contains(&index));
        section = own.map_or(section, |old| old_sections[old]);
        contents[section] += &format!(r#"<{}sldId id="{id}"/>"#, tags::prefix(lists[section]));
    }
    lists.iter().zip(contents).map(|(list, content)| (list.range(), around(*list, &content))).collect()
}
