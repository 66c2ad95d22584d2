//! The references to cells in any XML part of a workbook, apart from the cells themselves.
//!
//! The format names cells in few ways: a `ref` or `sqref`, the text of a formula, and some counts of rows or columns.
//! An element whose cells are all deleted goes with them, and so does a list that may not be empty.

use std::ops::Range;

use batas_documents::Problem;
use batas_documents::model::{Address, Area};
use roxmltree::Node;

use super::Reshaping;
use crate::edit::sheet::splice::coded;
use crate::edit::{Outcome, escaped};
use crate::office::sheets::xlsx::tags::{Tag, spliced, tags};
use crate::office::xml::{self, attribute, characters, children, find, number};
use crate::workbook::formula::functions::is_among;
use crate::workbook::formula::moved;
use crate::workbook::formula::reworded::{GONE, Rewording};
use crate::workbook::shift::Shift;
use crate::workbook::table::Table;

const FORMULAS: &str = "f formula formula1 formula2 definedName calculatedColumnFormula totalsRowFormula";
const NEVER_EMPTY: &str = "colBreaks cols conditionalFormattings dataValidations ext extLst hyperlinks ignoredErrors \
    mergeCells protectedRanges rowBreaks sortState sparklineGroups sparklines";
const NOT_UNDERSTOOD: &str =
    "cellWatches controls customSheetViews dataConsolidate oleObjects scenarios smartTags webPublishItems";

pub(super) fn adjusted(markup: &str, reshaping: Reshaping) -> Outcome<String> {
    let document = xml::parse(markup)?;
    let table = reshaping.book.tables.iter().find(|table| table.part == reshaping.part);
    let mut part = Part { markup, reshaping, table, splices: Vec::new() };
    part.visit(document.root_element(), table.map(Table::data), 0)?;
    Ok(spliced(markup, part.splices))
}

struct Part<'a> {
    markup: &'a str,
    reshaping: Reshaping<'a>,
    /// The table that the part describes.
    table: Option<&'a Table>,
    splices: Vec<(Range<usize>, String)>,
}

fn set(tag: &mut String, name: &str, value: impl ToString) {
    *tag = Tag::new(tag).with(name, escaped(&value.to_string()).replace('\'', "&apos;"));
}

impl Part<'_> {
    /// Returns whether the element stays. `covered` are the cells for whose first the formulas in it are written.
    fn visit(&mut self, node: Node, covered: Option<Area>, depth: usize) -> Outcome<bool> {
        if depth > 100 {
            return Err(Problem::Unsupported.into());
        }
        let (name, range, before) = (xml::name(node), node.range(), self.splices.len());
        let old = tags(&self.markup[range.clone()]).next().ok_or(Problem::Damaged)?;
        let own_cells = attribute(node, "sqref").map(str::to_owned).or_else(|| find(node, &["sqref"]).map(characters));
        let covered = self.first_that_stays(own_cells.as_deref()).or(covered);
        let mut tag = old.text.to_owned();
        let mut stays = self.attributes(node, &mut tag)?;
        let (mut count, mut left) = (0, 0);
        for child in node.children().filter(Node::is_element) {
            let is_left = self.visit(child, covered, depth + 1)?;
            stays &= is_left || !matches!(xml::name(child), "sqref" | "sparklines");
            (count, left) = (count + 1, left + usize::from(is_left));
        }
        if name == "tableColumns" {
            left += self.add_columns(node, old.prefix());
        }
        for counter in ["count", "manualBreakCount"].into_iter().filter(|it| left != count && old.get(it).is_some()) {
            set(&mut tag, counter, left);
        }
        if count == 0 && !old.is_empty() {
            let (text, end) = (characters(node), range.start + self.markup[range.clone()].rfind('<').unwrap_or(0));
            match self.text(node, &text, covered) {
                Some(new) if new == text => {}
                Some(new) => self.splices.push((range.start + old.end()..end, escaped(&new))),
                None => stays = false,
            }
        }
        if !stays || (count > 0 && left == 0 && is_among(name, NEVER_EMPTY)) {
            self.splices.truncate(before);
            self.splices.push((range, String::new()));
            return Ok(false);
        }
        if tag != old.text {
            self.splices.push((range.start..range.start + old.end(), tag));
        }
        Ok(true)
    }

    /// Of a list of areas, whose formulas are written for the first.
    fn first_that_stays(&self, list: Option<&str>) -> Option<Area> {
        let (shift, mut areas) = (self.reshaping.shift()?, list?.split_whitespace().filter_map(Area::parse));
        let first = areas.next()?;
        let other = areas.find(|area| shift.area(*area).is_some()).filter(|_| shift.area(first).is_none());
        Some(other.map_or(first, |other| crate::workbook::spanning(first, other)))
    }

    /// Areas with spaces between them. Nothing if all are deleted.
    fn areas(&self, list: &str) -> Option<String> {
        let areas: Vec<_> =
            list.split_whitespace().map(|it| self.reshaping.reworded(it)).filter(|it| it != GONE).collect();
        (!areas.is_empty() || list.trim().is_empty()).then(|| areas.join(" "))
    }

    fn text(&self, node: Node, text: &str, covered: Option<Area>) -> Option<String> {
        let Some(shift) = self.reshaping.shift() else {
            return Some(if is_among(xml::name(node), FORMULAS) {
                self.reshaping.reworded(text)
            } else {
                text.to_owned()
            });
        };
        match xml::name(node) {
            "sqref" => self.areas(text),
            name if is_among(name, FORMULAS) => {
                Some(covered.and_then(|it| self.rule(text, it, shift)).unwrap_or_else(|| self.reshaping.reworded(text)))
            }
            name if name == if shift.is_of_rows { "row" } else { "col" } => {
                Some(corner(node, shift).map_or(text.to_owned(), |it| it.to_string()))
            }
            _ => Some(text.to_owned()),
        }
    }

    /// A formula that is written for the first cell of an area. That cell may be the one that is deleted.
    fn rule(&self, formula: &str, covered: Area, shift: Shift) -> Option<String> {
        let first = shift.area(covered)?.first;
        let survivor = shift.inverse().cell(first)?;
        let text = self.reshaping.reworded(&moved(formula, covered.first, survivor));
        // A table's data still start below its heading when rows are inserted there.
        let is_still = self.table.is_some_and(|table| shift.is_of_rows && shift.resizes(table.area));
        Some(if is_still { moved(&text, first, covered.first) } else { text })
    }

    /// Returns whether the element stays.
    fn attributes(&self, node: Node, tag: &mut String) -> Outcome<bool> {
        let name = xml::name(node);
        // With a link to another file, the location is one in that file.
        let is_formula = |attribute| if attribute == "val" { name == "cfvo" } else { xml::link_id(node).is_none() };
        for (formula, old) in
            ["location", "textlink", "val"].into_iter().filter_map(|it| Some((it, attribute(node, it)?)))
        {
            let new = if is_formula(formula) { self.reshaping.reworded(old) } else { continue };
            if new != old {
                set(tag, formula, new);
            }
        }
        let column = || Some(self.table?.area.first.column + node.prev_siblings().filter(Node::is_element).count() - 1);
        match (self.reshaping.change, name) {
            (Rewording::Headings(table, new), "tableColumn") if table.part == self.reshaping.part => {
                if let Some((_, heading)) = new.iter().find(|(it, _)| Some(*it) == column()) {
                    set(tag, "name", coded(heading).replace('\n', "_x000a_"));
                }
            }
            (Rewording::Shift(shift), "worksheetSource" | "rangeSet") => return self.source(node, tag, shift),
            _ => {}
        }
        let Some(shift) = self.reshaping.shift() else { return Ok(true) };
        let parent = node.parent_element();
        match name {
            _ if is_among(name, NOT_UNDERSTOOD) => return self.reshaping.cannot_adjust(&format!("<{name}>")),
            "selection" | "pivotArea" => return Ok(true),
            "tableColumn" if !shift.is_of_rows => return Ok(column().and_then(|it| shift.line(it)).is_some()),
            "col"
                if !shift.is_of_rows
                    && let Some((min, max)) = number(node, "min").zip(number(node, "max")) =>
            {
                let Some((first, last)) = shift.span((min.saturating_sub(1), max.saturating_sub(1))) else {
                    return Ok(false);
                };
                // New columns look like the one to their left.
                let takes_new = shift.is_insertion && max == shift.first && !xml::is_true(attribute(node, "hidden"));
                set(tag, "min", first + 1);
                set(tag, "max", last + 1 + if takes_new { shift.count } else { 0 });
            }
            "brk" if (parent.map(xml::name) == Some("rowBreaks")) == shift.is_of_rows => {
                let Some(line) = number(node, "id").and_then(|it| shift.line(it)) else { return Ok(false) };
                set(tag, "id", line);
            }
            "pane" if attribute(node, "state").is_some_and(|state| state.starts_with("frozen")) => {
                freeze(node, tag, shift)
            }
            "filterColumn"
                if !shift.is_of_rows
                    && let Some(area) = parent.and_then(|it| Area::parse(attribute(it, "ref")?)) =>
            {
                let column = number(node, "colId").and_then(|it| shift.line(area.first.column.saturating_add(it)));
                let Some((column, area)) = column.zip(shift.area(area)) else { return Ok(false) };
                set(tag, "colId", column.saturating_sub(area.first.column));
            }
            "table" | "autoFilter" if let Some(table) = self.table.filter(|_| attribute(node, "ref").is_some()) => {
                let mut area = shift.area(table.area).ok_or(Problem::Damaged)?;
                let has_totals = table.has_totals && !(shift.is_of_rows && shift.line(table.area.last.row).is_none());
                area.last.row -= usize::from(name == "autoFilter" && has_totals && area.last.row > 0);
                set(tag, "ref", area);
                if !has_totals {
                    *tag = Tag::new(tag).without(&["totalsRowCount"]);
                }
                return Ok(true);
            }
            _ => {}
        }
        for (cells, old) in ["ref", "sqref"].into_iter().filter_map(|it| Some((it, attribute(node, it)?))) {
            match self.areas(old) {
                None if name == "dimension" => set(tag, cells, "A1"),
                Some(new) if name == "mergeCell" && Area::parse(&new).is_some_and(|it| it.first == it.last) => {
                    return Ok(false);
                }
                Some(new) if new == old => {}
                Some(new) => set(tag, cells, new),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// The cells that a pivot table sums up. It has its own list of their columns.
    fn source(&self, node: Node, tag: &mut String, shift: Shift) -> Outcome<bool> {
        let sheet = attribute(node, "sheet").and_then(|name| self.reshaping.book.sheet(name));
        let is_shifted = sheet == Some(shift.sheet) && xml::link_id(node).is_none();
        if let Some(area) = attribute(node, "ref").and_then(Area::parse).filter(|_| is_shifted) {
            let harms = if shift.is_of_rows { shift.line(area.first.row).is_none() } else { shift.resizes(area) };
            match shift.area(area).filter(|_| !harms) {
                Some(area) => set(tag, "ref", area),
                None => return self.reshaping.cannot_adjust(&format!("a pivot table's list of the columns of {area}")),
            }
        }
        Ok(true)
    }

    /// Returns how many were added.
    fn add_columns(&mut self, list: Node, prefix: &str) -> usize {
        let Some((table, shift)) = self.table.zip(self.reshaping.shift()) else { return 0 };
        let headings = table.inserted_headings(shift);
        if let Some(next) = children(list, "tableColumn").nth(shift.first.saturating_sub(table.area.first.column)) {
            let place = next.range().start;
            self.splices.push((place..place, crate::edit::sheet::headings::new_columns(prefix, table, &headings)));
        }
        headings.len()
    }
}

/// The new row or column of a corner of a picture or chart.
fn corner(line: Node, shift: Shift) -> Option<usize> {
    let (corner, name) = (line.parent_element()?, xml::name(line));
    let anchor = corner.parent_element().filter(|it| attribute(*it, "editAs") != Some("absolute"))?;
    let old = |corner| xml::characters_at(anchor, &[corner, name]).trim().parse::<usize>().ok();
    let new = |line| shift.line(line).unwrap_or(shift.first);
    let from = old("from")?;
    if xml::name(corner) == "from" {
        return Some(new(from));
    }
    let to = old("to")?;
    // One whose lines are all deleted keeps its size, so that it is not lost from sight.
    let keeps_size = attribute(anchor, "editAs") == Some("oneCell") || new(to) == new(from);
    Some(if keeps_size { new(from).saturating_add(to.saturating_sub(from)) } else { new(to) })
}

/// The lines that stay in view. They are never fewer than one, since the sheet's other settings name the panes.
fn freeze(pane: Node, tag: &mut String, shift: Shift) {
    let name = if shift.is_of_rows { "ySplit" } else { "xSplit" };
    let Some(count) = number(pane, name).filter(|count| *count > shift.first) else { return };
    let count = shift.span((0, count - 1)).map_or(1, |(_, last)| last + 1);
    set(tag, name, count);
    if let Some(at) = attribute(pane, "topLeftCell").and_then(Address::parse) {
        set(
            tag,
            "topLeftCell",
            if shift.is_of_rows { Address { row: count, ..at } } else { Address { column: count, ..at } },
        );
    }
}
