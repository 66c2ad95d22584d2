//! New and removed rows of a table.

use roxmltree::{Node, NodeId};

use super::Writer;
use super::tags::{self, around, children_without, elements, raw};
use crate::edit::text::changes::{Format, PARAGRAPH_END};
use crate::edit::{Outcome, refuse};
use crate::office::xml::{children, descendants, find, name};

/// What a new row or cell does not take from its model.
const NOT_INHERITED: &[&str] = &[
    "ins",
    "del",
    "trPrChange",
    "tblHeader",
    "tblPrExChange",
    "vMerge",
    "cellIns",
    "cellDel",
    "cellMerge",
    "tcPrChange",
];

impl<'a> Writer<'_, 'a, '_> {
    pub(super) fn new_row(&mut self, model: Node<'a, 'a>, cells: &[(NodeId, String)]) -> String {
        let mut content = self.inherited(model, "tblPrEx");
        let mut properties = find(model, &["trPr"]).map(|own| children_without(own, NOT_INHERITED)).unwrap_or_default();
        if self.is_tracked() {
            properties += &self.revision("ins", "");
        }
        if !properties.is_empty() {
            content += &self.tag("trPr", "", &properties);
        }
        // PowerPoint has an element for a covered cell too, and Word may wrap a cell in a content control.
        let all: Vec<_> = match self.is_word {
            true => cells.iter().map(|(cell, _)| self.node(*cell)).collect(),
            false => children(model, "tc").collect(),
        };
        for cell in all {
            let words = cells.iter().find(|(id, _)| *id == cell.id()).map_or("", |(_, words)| words);
            content += &self.new_cell(cell, words);
        }
        format!("{}>{content}{}", tags::start_without(model, &["paraId", "textId"]), tags::end_of(model))
    }

    fn new_cell(&mut self, model: Node<'a, 'a>, words: &str) -> String {
        let format = descendants(model, "p").next().map_or(Format::Plain, |first| Format::Like(first.id()));
        let mut paragraphs = String::new();
        for words in words.split(PARAGRAPH_END) {
            let draft = self.new_paragraph(&format, words, model);
            paragraphs += &self.finished(draft);
        }
        let content = if self.is_word {
            self.inherited(model, "tcPr") + &paragraphs
        } else {
            let settings =
                find(model, &["txBody"]).map_or_else(|| self.tag("bodyPr", "", ""), |it| children_without(it, &["p"]));
            self.tag("txBody", "", &(settings + &paragraphs)) + &self.inherited(model, "tcPr")
        };
        format!("{}>{content}{}", tags::start_without(model, &["id", "rowSpan", "vMerge"]), tags::end_of(model))
    }

    fn inherited(&self, model: Node, properties: &str) -> String {
        find(model, &[properties]).map(|own| around(own, &children_without(own, NOT_INHERITED))).unwrap_or_default()
    }

    pub(super) fn removed_row(&mut self, row: Node<'a, 'a>) -> Outcome<String> {
        if !self.is_tracked() {
            return Ok(self.bookmarks(row));
        }
        let own = |path: &[&str]| find(row, path).map(raw).unwrap_or_default();
        let properties = find(row, &["trPr"]).map(|own| children_without(own, &["trPrChange"])).unwrap_or_default();
        let properties = properties + &self.revision("del", "") + own(&["trPr", "trPrChange"]);
        let mut content = own(&["tblPrEx"]).to_owned() + &self.tag("trPr", "", &properties);
        for child in elements(row).filter(|child| !matches!(name(*child), "tblPrEx" | "trPr")) {
            content += &self.element(child)?;
        }
        Ok(around(row, &content))
    }

    /// Whether a table loses all its rows, without which it is not valid.
    pub(super) fn is_emptied(&self, table: Node) -> Outcome<bool> {
        let changes = self.changes;
        let is_own = |row: &Node| row.ancestors().find(|above| name(*above) == "tbl") == Some(table);
        let goes =
            |id| changes.removed.contains(&id) && !changes.before.contains_key(&id) && !changes.after.contains_key(&id);
        let is_emptied = !self.is_tracked() && descendants(table, "tr").filter(is_own).all(|row| goes(row.id()));
        if is_emptied && !self.is_word {
            return refuse("A table on a slide must keep at least one row.");
        }
        Ok(is_emptied)
    }
}
