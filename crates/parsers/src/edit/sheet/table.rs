//! A table: a named area with a heading, which formulas refer to by its columns' names.

use std::collections::HashMap;

use batas_documents::Problem;
use batas_documents::model::Area;
use roxmltree::Node;

use crate::Result;
use crate::edit::{Outcome, exact_part};
use crate::office::package::Package;
use crate::office::sheets::xlsx::strings::unescaped;
use crate::office::sheets::xlsx::tags::{Tag, spliced, tags};
use crate::office::xml::{attribute, characters, children, find, is_true, number};

pub(super) struct Table {
    pub name: String,
    pub part: String,
    pub sheet: usize,
    /// With its heading and its totals.
    pub area: Area,
    has_heading: bool,
    pub has_totals: bool,
    /// Its one row below the heading is marked as not yet part of the data.
    pub is_empty: bool,
    /// The formula of each column that has one for all its rows, by the sheet's column.
    pub formulas: Vec<(usize, String)>,
    /// The sheet's column for each name in lower case.
    columns: HashMap<String, usize>,
}

impl Table {
    pub(super) fn read(package: &Package, part: &str, sheet: usize) -> Result<Option<Self>> {
        package.parsed(part, |root| {
            let area = attribute(root, "ref").and_then(Area::parse).ok_or(Problem::Damaged)?;
            let nodes = children(root, "tableColumns").flat_map(|all| children(all, "tableColumn"));
            let nodes: Vec<_> = (area.first.column..=area.last.column).zip(nodes).collect();
            let name = |node: Node| unescaped(attribute(node, "name").unwrap_or_default().to_owned()).to_lowercase();
            let formula = |node: Node| find(node, &["calculatedColumnFormula"]).map(characters);
            Ok(Self {
                name: attribute(root, "displayName").or(attribute(root, "name")).unwrap_or_default().to_owned(),
                part: part.to_owned(),
                sheet,
                area,
                has_heading: number(root, "headerRowCount") != Some(0),
                has_totals: number(root, "totalsRowCount").is_some_and(|count| count > 0),
                is_empty: is_true(attribute(root, "insertRow")),
                formulas: nodes.iter().filter_map(|(column, node)| Some((*column, formula(*node)?))).collect(),
                columns: nodes.iter().map(|(column, node)| (name(*node), *column)).collect(),
            })
        })
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.columns.get(&name.to_lowercase()).copied()
    }

    pub(super) fn is_heading(&self, row: usize) -> bool {
        self.has_heading && row == self.area.first.row
    }

    pub(super) fn is_totals(&self, row: usize) -> bool {
        self.has_totals && row == self.area.last.row
    }

    pub(super) fn first_row_of_data(&self) -> usize {
        self.area.first.row + usize::from(self.has_heading)
    }

    /// The table's part once the table holds data in this area. Its filter covers the same.
    pub(super) fn resized(&self, package: &Package, area: Area) -> Outcome<String> {
        let markup = exact_part(package, &self.part)?;
        let sized = tags(&markup).filter(|tag| !tag.is_end() && matches!(tag.name(), "table" | "autoFilter"));
        // An extension has a `table` of its own, for a description.
        let changes = sized
            .filter(|tag| tag.get("ref").is_some())
            .map(|tag| (tag.span(), Tag::new(&tag.with("ref", area)).without(&["insertRow"])));
        Ok(spliced(&markup, changes.collect()))
    }
}
