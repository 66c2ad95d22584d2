//! .xls and .xlsb files, record by record.

use std::io::{Cursor, Write};

use serde_json::json;

use super::{compound, links, read_with};

fn shorts(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    [shorts(&[kind, fields.concat().len() as u16]), fields.concat()].concat()
}

/// Style 1 is a percentage, font 1 is raised, and string 0 is 10 with a raised 6.
fn xls(sheet: &[Vec<u8>]) -> Vec<u8> {
    let begin = |part| record(0x809, &[&shorts(&[0x600, part, 0, 0, 0, 0, 0, 0])]);
    let font = |script| record(0x31, &[&shorts(&[200, 0, 0, 400, script, 0, 0]), b"\x01\0A"]);
    let style = |format| record(0xE0, &[&shorts(&[0, format]), &[0; 16]]);
    let strings =
        [record(0xFC, &[&shorts(&[1, 0, 1, 0, 3]), b"\x08\x01\x001"]), record(0x3C, &[b"\x0006", &shorts(&[2, 1])])];
    let own_sheet = [record(0x1AE, &[&shorts(&[1, 0x401])]), record(0x17, &[&shorts(&[1, 0, 0, 0])])];
    let globals = |sheet_at: usize| {
        let name = record(0x85, &[&shorts(&[sheet_at as u16, 0, 0]), b"\x01\0S"]);
        [
            begin(0x05),
            font(0),
            font(1),
            style(0),
            style(9),
            name,
            own_sheet.concat(),
            strings.concat(),
            record(0x0A, &[]),
        ]
        .concat()
    };
    compound("Workbook", &[globals(globals(0).len()), begin(0x10), sheet.concat(), record(0x0A, &[])].concat())
}

#[test]
fn an_excel_97_workbook_has_a_grid() {
    let formula = |column, result: f64| {
        record(0x06, &[&shorts(&[1, column, 0]), &result.to_le_bytes(), &shorts(&[2, 0, 0, 3]), b"\x1E\x07\0"])
    };
    let bytes = xls(&[
        record(0x7D, &[&shorts(&[1, 1, 0, 0, 1, 0])]),
        record(0x208, &[&shorts(&[1, 0, 0, 0, 0, 0, 0x20, 0])]),
        record(0x203, &[&shorts(&[0, 0, 1]), &1f64.to_le_bytes()]),
        record(0xFD, &[&shorts(&[0, 2, 0, 0, 0])]),
        formula(0, 7.0),
        formula(1, 0.0),
        record(0xE5, &[&shorts(&[1, 0, 0, 0, 1])]),
        record(0x809, &[&shorts(&[0x600, 0x20, 0, 0, 0, 0, 0, 0])]),
        record(0x1003, &[]),
        record(0x1051, &[&shorts(&[0x201, 0, 0, 11]), b"\x3B", &shorts(&[0, 0, 1, 0, 0])]),
        record(0x1018, &[]),
        record(0x0A, &[]),
        record(0x5D, &[&shorts(&[0x15, 18, 0x19, 4]), &[0; 14]]),
        record(0x1B6, &[&shorts(&[0, 0, 0, 0, 0, 3, 0, 0, 0])]),
        record(0x3C, &[b"\0Why"]),
        record(0x1C, &[&shorts(&[0, 2, 0, 4, 3]), b"\0Ann"]),
    ]);
    assert_eq!(
        read_with("a.xls", &bytes, json!({"sheet": "S"})).ok(),
        "--- Sheet: S ---\n|  | A | B (hidden) | C |\n| 1 | 100% [merged A1:B1] |  | 10^6 |\n\
         | 2 (hidden) | 7 {=7} | [not calculated] {=7} |\n\n\
         [Chart (line)]\n| 1 | 1 |\n| 2 | 7 |\nComment on C1: Ann: Why\n"
    );
}

fn longs(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn wide(text: &str) -> Vec<u8> {
    [longs(&[text.len() as u32]), shorts(&text.encode_utf16().collect::<Vec<_>>())].concat()
}

fn short_record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    let kind = if kind < 0x80 { vec![kind as u8] } else { vec![kind as u8 | 0x80, (kind >> 7) as u8] };
    [kind, vec![fields.concat().len() as u8], fields.concat()].concat()
}

#[test]
fn a_binary_workbook_has_a_grid() {
    let style = |format, font| short_record(47, &[&shorts(&[0, format, font])]);
    let styles = [
        short_record(44, &[&shorts(&[164]), &wide("00000")]),
        short_record(43, &[&shorts(&[200, 0, 400, 0])]),
        short_record(43, &[&shorts(&[200, 8, 400, 0])]),
        style(9, 0),
        short_record(617, &[]),
        style(0, 0),
        style(164, 0),
    ];
    let sheet = [
        short_record(60, &[&longs(&[1, 1, 0, 0]), &shorts(&[1])]),
        short_record(0, &[&longs(&[4, 0]), &shorts(&[0, 0x1000])]),
        short_record(2, &[&longs(&[0, 1, 2134 << 2 | 2])]),
        short_record(18, &[&longs(&[0, 0])]),
        short_record(146, &[]),
        short_record(176, &[&longs(&[4, 5, 0, 0])]),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.bin")]).into_bytes()),
        ("xl/_rels/workbook.bin.rels", links(&[("worksheet", "s.bin")]).into_bytes()),
        ("xl/workbook.bin", short_record(156, &[&longs(&[0, 1]), &wide("r0"), &wide("S")])),
        ("xl/styles.bin", styles.concat()),
        ("xl/sharedStrings.bin", short_record(19, &[&[1], &wide("do not"), &longs(&[1]), &shorts(&[3, 1])])),
        ("xl/s.bin", sheet.concat()),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&content).unwrap();
    }
    let bytes = archive.finish().unwrap().into_inner();
    assert_eq!(
        read_with("a.xlsb", &bytes, json!({"sheet": "S"})).ok(),
        "--- Sheet: S ---\n|  | A | B (hidden) |\n| 5 (hidden) | 02134 [merged A5:A6] | do ~~not~~ |\n"
    );
}
