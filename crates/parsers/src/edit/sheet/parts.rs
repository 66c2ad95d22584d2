//! Adds and removes whole parts: a sheet, the order of calculation, and all those of a new workbook.

use batas_documents::Problem;

use super::splice::coded;
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, escaped, exact_part, refuse};
use crate::office::package::{key, resolve};
use crate::office::sheets::xlsx::tags::{Tag, named, spliced, tags};
use crate::workbook::book::Book;

const TYPES: &str = "[Content_Types].xml";
pub(super) const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
/// In UTF-16 units.
const MAX_SHEET_NAME: usize = 31;

/// The name of the part that holds the links of another.
pub(super) fn links_of(part: &str) -> String {
    let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
    resolve(folder, &format!("_rels/{file}.rels"))
}

/// The part with one more element at the end of a list. `element` is given the list's prefix.
fn with_element(markup: &str, list: &str, element: impl Fn(&str) -> String) -> Outcome<String> {
    let end = tags(markup).find(|tag| tag.is_end() && tag.name() == list).ok_or(Problem::Damaged)?;
    Ok(spliced(markup, vec![(end.start..end.start, element(end.prefix()))]))
}

/// The markup without the elements that start with some tags. None of them holds another of its own name.
pub(super) fn without_elements(markup: &str, is_unwanted: &dyn Fn(Tag) -> bool) -> String {
    let (mut all, mut removed) = (tags(markup), Vec::new());
    while let Some(start) = all.find(|tag| !tag.is_end() && is_unwanted(*tag)) {
        let end = if start.is_empty() { None } else { all.find(|tag| tag.is_end() && tag.name() == start.name()) };
        removed.push((start.start..end.unwrap_or(start).end(), String::new()));
    }
    spliced(markup, removed)
}

/// The strict variant of the format has other namespaces.
pub(super) fn main_namespace(book: &Book) -> Outcome<String> {
    let own = book.links.package.parsed(&book.main, |root| Ok(escaped(root.tag_name().namespace().unwrap_or(MAIN))))?;
    Ok(own.ok_or(Problem::Damaged)?)
}

fn links_namespace(book: &Book) -> Outcome<&'static str> {
    Ok(if main_namespace(book)? == MAIN { LINKS } else { "http://purl.oclc.org/ooxml/officeDocument/relationships" })
}

/// The two lists of a workbook's parts: their types, and the workbook's links to them.
pub(super) struct Lists<'a> {
    book: &'a Book<'a>,
    /// Their markup, once either has changed.
    changed: Option<[String; 2]>,
}

impl<'a> Lists<'a> {
    pub(super) fn of(book: &'a Book<'a>) -> Self {
        Self { book, changed: None }
    }

    fn take(&mut self) -> Outcome<[String; 2]> {
        let stored = |name: &str| exact_part(&self.book.links.package, name);
        self.changed.take().map_or_else(|| Ok([stored(TYPES)?, stored(&links_of(&self.book.main))?]), Ok)
    }

    /// Lists a new part, and gives its name and its link's id. `file` names it, with a number once that is taken.
    pub(super) fn add(&mut self, kind: &str, file: impl Fn(&str) -> String) -> Outcome<(String, String)> {
        let (book, [types, links]) = (self.book, self.take()?);
        let folder = book.main.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_free = |file: &String| matches!(book.links.package.clone().stream(&resolve(folder, file)), Ok(None));
        let first = (kind != "worksheet").then(String::new);
        let numbers = first.into_iter().chain((book.sheets.len() + 1..).map(|number| number.to_string()));
        let file = numbers.map(|number| file(&number)).find(is_free);
        let id = (1..).map(|number| format!("rId{number}")).find(|id| book.links.target(id).is_none());
        let (file, id) = file.zip(id).ok_or(Problem::Damaged)?;
        let (part, kinds) = (resolve(folder, &file), links_namespace(book)?);
        let link = |p: &str| format!(r#"<{p}Relationship Id="{id}" Type="{kinds}/{kind}" Target="{file}"/>"#);
        let entry = |p: &str| {
            format!(r#"<{p}Override PartName="/{}" ContentType="{CONTENT_TYPE}.{kind}+xml"/>"#, escaped(&part))
        };
        self.changed = Some([with_element(&types, "Types", entry)?, with_element(&links, "Relationships", link)?]);
        Ok((part, id))
    }

    /// Excel lists every cell that has a formula, and calls a file damaged if the list is wrong. It makes a new list
    /// if there is none.
    pub(super) fn remove_calculation_order(&mut self, rewrite: &mut Rewrite) -> Outcome<()> {
        let Some(part) = self.book.links.targets("calcChain").next() else { return Ok(()) };
        let [types, links] = self.take()?;
        self.changed = Some([
            without_elements(&types, &|tag| tag.get("PartName").is_some_and(|name| key(name) == key(part))),
            without_elements(&links, &|tag| tag.get("Type").is_some_and(|kind| kind.ends_with("/calcChain"))),
        ]);
        rewrite.remove(part);
        Ok(())
    }

    pub(super) fn finish(self, rewrite: &mut Rewrite) {
        if let Some([types, links]) = self.changed {
            rewrite.put(TYPES, types);
            rewrite.put(&links_of(&self.book.main), links);
        }
    }
}

/// The file with an empty sheet after the others.
pub(super) fn with_sheet(bytes: &[u8], book: &Book, name: &str) -> Outcome<Vec<u8>> {
    check_sheet_name(name)?;
    if book.is_structure_locked {
        return refuse(format!("It has no sheet {name:?}, and its structure is protected, so none can be added."));
    }
    let (mut lists, mut rewrite) = (Lists::of(book), Rewrite::of(bytes));
    let (part, link) = lists.add("worksheet", |number| format!("worksheets/sheet{number}.xml"))?;
    let (workbook, kinds) = (exact_part(&book.links.package, &book.main)?, links_namespace(book)?);
    let id = named(&workbook, "sheet").filter_map(|tag| tag.number("sheetId")).max().unwrap_or(0).saturating_add(1);
    let name = escaped(&coded(name));
    let sheet = |p: &str| format!(r#"<{p}sheet xmlns:r="{kinds}" name="{name}" sheetId="{id}" r:id="{link}"/>"#);
    rewrite.put(&book.main, with_element(&workbook, "sheets", sheet)?);
    rewrite.put(&part, empty_sheet(&main_namespace(book)?, ""));
    lists.finish(&mut rewrite);
    rewrite.finish()
}

fn check_sheet_name(name: &str) -> Outcome<()> {
    let is_allowed = (1..=MAX_SHEET_NAME).contains(&name.encode_utf16().count())
        && !name.contains(|c: char| c.is_control() || "[]:*?/\\".contains(c))
        && name.trim_matches('\'') == name
        && !name.eq_ignore_ascii_case("History");
    if is_allowed {
        return Ok(());
    }
    refuse(format!(
        "It has no sheet of that name, and Excel would not accept the name for a new one. Use up to {MAX_SHEET_NAME} \
         characters, none of [ ] : * ? / \\, no ' at either end, and not \"History\"."
    ))
}

fn empty_sheet(namespace: &str, columns: &str) -> String {
    format!(r#"{DECLARATION}<worksheet xmlns="{namespace}"><dimension ref="A1"/>{columns}<sheetData/></worksheet>"#)
}

/// A workbook with one empty sheet, whose columns are so many characters wide.
pub(super) fn empty_workbook(sheet: &str, widths: &[usize]) -> Outcome<Vec<u8>> {
    check_sheet_name(sheet)?;
    let sheet = escaped(&coded(sheet));
    let column = |(number, width)| format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#);
    let columns: String = (1..).zip(widths).map(column).collect();
    let columns = if columns.is_empty() { columns } else { format!("<cols>{columns}</cols>") };
    let links = |all: &[(&str, &str)]| {
        let link = |(id, (kind, to)): (_, &(_, _))| {
            format!(r#"<Relationship Id="rId{id}" Type="{LINKS}/{kind}" Target="{to}"/>"#)
        };
        let all: String = (1..).zip(all).map(link).collect();
        format!(
            r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{all}</Relationships>"#
        )
    };
    let types = format!(
        r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{CONTENT_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{CONTENT_TYPE}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{CONTENT_TYPE}.styles+xml"/>
</Types>"#
    );
    let workbook = format!(
        r#"<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">
<bookViews><workbookView/></bookViews>
<sheets><sheet name="{sheet}" sheetId="1" r:id="rId1"/></sheets>
</workbook>"#
    );
    let styles = format!(
        r#"<styleSheet xmlns="{MAIN}">
<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"#
    );
    let mut rewrite = Rewrite::empty();
    for (name, markup) in [
        (TYPES, types),
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", workbook),
        ("xl/_rels/workbook.xml.rels", links(&[("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")])),
        ("xl/styles.xml", styles),
    ] {
        rewrite.put(name, format!("{DECLARATION}{markup}"));
    }
    rewrite.put("xl/worksheets/sheet1.xml", empty_sheet(MAIN, &columns));
    rewrite.finish()
}
