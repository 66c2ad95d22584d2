//! A cell that shows an address and links to it. With a new address in it, the link would still lead to the old one.

use batas_documents::model::Address;

use super::changes::Changes;
use super::parts::{links_of, without_elements};
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, exact_part};
use crate::office::sheets::xlsx::tags::{Tag, named, tags};
use crate::workbook::book::Book;

/// The id under which a link's target is listed.
pub(super) fn id(link: Tag<'_>) -> Option<&str> {
    let prefix = link.text.split_once(":id=")?.0.rsplit(char::is_whitespace).next()?;
    link.get(&format!("{prefix}:id"))
}

/// Whether a cell's text is the address that it links to, and no mere label.
pub(super) fn shows(text: &str, target: &str) -> bool {
    let bare = |address: &str| {
        let address = address.trim().to_lowercase();
        let starts = ["mailto:", "https://", "http://", "www."];
        let rest = starts.iter().fold(address.as_str(), |rest, start| rest.trim_start_matches(start));
        rest.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/').to_owned()
    };
    bare(text) == bare(target)
}

/// What follows a sheet's rows, without the links of some cells, which are in reading order.
pub(super) fn without(tail: &str, cells: &[Address]) -> String {
    let is_gone = |tag: Tag| {
        let at = tag.get("ref").and_then(Address::parse);
        tag.name() == "hyperlink" && at.is_some_and(|at| cells.binary_search(&at).is_ok())
    };
    // An empty list is not allowed.
    match named(tail, "hyperlink").all(is_gone) && tags(tail).any(is_gone) {
        true => without_elements(tail, &|tag| tag.name() == "hyperlinks"),
        false => without_elements(tail, &is_gone),
    }
}

/// The old addresses do not stay in the file.
pub(super) fn forget(book: &Book, sheet: usize, changes: &Changes, rewrite: &mut Rewrite) -> Outcome<()> {
    let Some(part) = book.sheets[sheet].part.as_ref().filter(|_| !changes.unused_links.is_empty()) else {
        return Ok(());
    };
    let name = links_of(part);
    let is_unused = |tag: Tag| changes.unused_links.iter().any(|id| tag.get("Id") == Some(id));
    rewrite.put(&name, without_elements(&exact_part(&book.links.package, &name)?, &is_unused));
    Ok(())
}
