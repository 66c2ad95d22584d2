//! The smallest workbook that a server can edit.

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const KINDS: &str = "application/vnd.openxmlformats";

/// Its one cell holds `text`. Nothing is compressed, so a copy of the file shows the text too.
pub fn holding(text: &str) -> io::Result<Vec<u8>> {
    let (main, kinds) =
        (format!("{SCHEMAS}/spreadsheetml/2006/main"), format!("{SCHEMAS}/officeDocument/2006/relationships"));
    let link = |kind: &str, target: &str| {
        format!(
            "<Relationships xmlns='{SCHEMAS}/package/2006/relationships'>\
             <Relationship Id='a' Type='{kinds}/{kind}' Target='{target}'/></Relationships>"
        )
    };
    let types = format!(
        "<Types xmlns='{SCHEMAS}/package/2006/content-types'>\
         <Default Extension='rels' ContentType='{KINDS}-package.relationships+xml'/>\
         <Override PartName='/xl/workbook.xml' ContentType='{KINDS}-officedocument.spreadsheetml.sheet.main+xml'/>\
         <Override PartName='/xl/sheet.xml' ContentType='{KINDS}-officedocument.spreadsheetml.worksheet+xml'/></Types>"
    );
    let workbook = format!(
        "<workbook xmlns='{main}' xmlns:r='{kinds}'><sheets><sheet name='Sheet1' sheetId='1' r:id='a'/></sheets></workbook>"
    );
    let sheet = format!(
        "<worksheet xmlns='{main}'><sheetData>\
         <row r='1'><c r='A1' t='inlineStr'><is><t>{text}</t></is></c></row></sheetData></worksheet>"
    );
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, markup) in [
        ("[Content_Types].xml", types),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", workbook),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "sheet.xml")),
        ("xl/sheet.xml", sheet),
    ] {
        archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        archive.write_all(markup.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
