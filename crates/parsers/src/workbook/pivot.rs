//! A pivot table, whose totals are stored as plain numbers in its sheet's cells.

use batas_documents::Problem;
use batas_documents::model::{Address, Area};
use roxmltree::Node;

use crate::Result;
use crate::office::package::Package;
use crate::office::sheets::xlsx::tags::{spliced, tags};
use crate::office::xml::{self, attribute, find, number};

pub(crate) struct Pivot {
    pub name: String,
    pub sheet: usize,
    pub area: Area,
    /// The area without the labels of rows and columns.
    pub totals: Area,
    /// What it sums up, each as a formula would name it.
    pub sources: Vec<String>,
    /// The part that describes its copy of those cells.
    pub cache: String,
    pub awaits_refresh: bool,
}

impl Pivot {
    pub(crate) fn read(package: &Package, part: &str, sheet: usize) -> Result<Option<Self>> {
        let cache = package.source(part)?.targets("pivotCacheDefinition").next().unwrap_or_default().to_owned();
        let sources = package.parsed(&cache, |root| {
            let sources: Vec<_> =
                find(root, &["cacheSource"]).iter().flat_map(Node::descendants).filter_map(source).collect();
            Ok((sources, xml::is_true(attribute(root, "refreshOnLoad"))))
        })?;
        package.parsed(part, |root| {
            let location = find(root, &["location"]).ok_or(Problem::Damaged)?;
            let area = attribute(location, "ref").and_then(Area::parse).ok_or(Problem::Damaged)?;
            let skipped = |name| number(location, name).unwrap_or(0);
            let first = Address {
                row: area.first.row.saturating_add(skipped("firstDataRow")).min(area.last.row),
                column: area.first.column.saturating_add(skipped("firstDataCol")).min(area.last.column),
            };
            let (name, (sources, awaits_refresh)) =
                (attribute(root, "name").unwrap_or_default().to_owned(), sources.unwrap_or_default());
            Ok(Self { name, sheet, area, totals: Area { first, ..area }, sources, cache, awaits_refresh })
        })
    }

    /// The markup of a cache's part, asking to be refreshed when the workbook is opened.
    pub(crate) fn refreshing_cache(markup: &str) -> Result<String> {
        let root = tags(markup).next().ok_or(Problem::Damaged)?;
        Ok(spliced(markup, vec![(root.span(), root.with("refreshOnLoad", 1))]))
    }
}

/// One with a link is in another file.
fn source(node: Node) -> Option<String> {
    if !matches!(xml::name(node), "worksheetSource" | "rangeSet") || xml::link_id(node).is_some() {
        return None;
    }
    let cells = || Some(format!("'{}'!{}", attribute(node, "sheet")?.replace('\'', "''"), attribute(node, "ref")?));
    cells().or_else(|| attribute(node, "name").map(str::to_owned))
}
