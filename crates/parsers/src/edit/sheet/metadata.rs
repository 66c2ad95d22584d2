//! The part that marks an array formula as one of today's, which spills and is shown without braces.

use batas_documents::Problem;

use super::parts::{DECLARATION, Lists, main_namespace};
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, exact_part, refuse};
use crate::office::sheets::xlsx::tags::{named, spliced, tags};
use crate::workbook::book::Book;

const KIND: &str = "XLDAPR";

/// The number that such a cell has as its `cm`. The part is made or extended if it has no such entry.
pub(super) fn spill_mark(book: &Book, lists: &mut Lists, rewrite: &mut Rewrite) -> Outcome<usize> {
    let Some(part) = book.links.targets("sheetMetadata").next() else {
        let content = format!(r#"<metadataTypes count="1">{}</metadataTypes>{}"#, kind(""), entries("", 1));
        let part = lists.add("sheetMetadata", |number| format!("metadata{number}.xml"))?.0;
        rewrite.put(&part, format!(r#"{DECLARATION}<metadata xmlns="{}">{content}</metadata>"#, main_namespace(book)?));
        return Ok(1);
    };
    let markup = exact_part(&book.links.package, part)?;
    let kinds: Vec<_> = named(&markup, "metadataType").collect();
    if let Some(list) = named(&markup, "cellMetadata").next() {
        let own = kinds.iter().position(|tag| tag.get("name") == Some(KIND)).map(|index| index + 1);
        let mut listed = tags(&markup[list.end()..]).take_while(|tag| tag.name() != "cellMetadata");
        let mut count = 0;
        let found = listed.find(|tag| {
            count += usize::from(tag.name() == "bk" && !tag.is_end());
            tag.name() == "rc" && own.is_some() && tag.number("t") == own
        });
        let why = "Its cells have metadata of a kind that is not known, so a formula over arrays cannot be added.";
        return found.map_or_else(|| refuse(why), |_| Ok(count));
    }
    let list = named(&markup, "metadataTypes").next().ok_or(Problem::Damaged)?;
    let end = |name| tags(&markup).filter(|tag| tag.is_end() && tag.name() == name).last();
    let end_of_kinds = end("metadataTypes").ok_or(Problem::Damaged)?;
    let before = ["futureMetadata", "mdxMetadata", "metadataStrings"].into_iter().find_map(end);
    let (place, prefix) = (before.unwrap_or(end_of_kinds).end(), list.prefix());
    let changes = vec![
        (list.span(), list.with("count", kinds.len() + 1)),
        (end_of_kinds.start..end_of_kinds.start, kind(prefix)),
        (place..place, entries(prefix, kinds.len() + 1)),
    ];
    rewrite.put(part, spliced(&markup, changes));
    Ok(1)
}

fn kind(p: &str) -> String {
    let kept_by = ["copy", "pasteAll", "pasteValues", "merge", "splitFirst", "rowColShift", "clearFormats"];
    let flags = kept_by.iter().chain(&["clearComments", "assign", "coerce", "cellMeta"]);
    let flags: String = flags.map(|flag| format!(r#" {flag}="1""#)).collect();
    format!(r#"<{p}metadataType name="{KIND}" minSupportedVersion="120000"{flags}/>"#)
}

/// `kind` is the place of [`KIND`] among the part's kinds, from 1.
fn entries(p: &str, kind: usize) -> String {
    let namespace = "http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray";
    let properties = format!(r#"<xda:dynamicArrayProperties xmlns:xda="{namespace}" fDynamic="1" fCollapsed="0"/>"#);
    let extension = format!(r#"<{p}ext uri="{{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}}">{properties}</{p}ext>"#);
    format!(
        "<{p}futureMetadata name=\"{KIND}\" count=\"1\"><{p}bk><{p}extLst>{extension}</{p}extLst></{p}bk>\
         </{p}futureMetadata><{p}cellMetadata count=\"1\"><{p}bk><{p}rc t=\"{kind}\" v=\"0\"/></{p}bk></{p}cellMetadata>"
    )
}
