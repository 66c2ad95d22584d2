//! One table in the forms in which people save it. Each gives the clean file's answer, or names what stands in the way.

use serde_json::{Value, json};

use super::asked;
use crate::support::{Disk, assert_has};

const BY_MONTH: &str = "SELECT substr(Date, 1, 7) m, Shop, sum(Amount) s FROM t GROUP BY 1, 2";
const TOTALS: &str = "m,Shop,s\n2025-01,Café,1159.5\n2025-02,Total Wine,20\n";
const SUM: &str = "SELECT sum(b) s, count(*) n FROM t";

#[test]
fn each_usual_form_gives_the_clean_answer_and_says_what_it_left_out() {
    let clean = "Date,Shop,Amount\n2025-01-02,Café,1234.5\n2025-01-31,Café,-75\n2025-02-03,Total Wine,20\n";
    let rows = clean.split_once('\n').unwrap().1;
    let german = "Date;Shop;Amount\n02.01.2025;Café;1.234,50 €\n31.01.2025;Café;75,00-\n03.02.2025;Total Wine;20\n";
    let american =
        "Date,Shop,Amount\n1/2/25,Café,\"$1,234.50\"\n1/31/25 2:30 PM,Café,($75.00)\n2/3/25,Total Wine,$20\n";
    let forms = [
        (clean.to_owned(), ""),
        (format!("\u{feff}{}\x1a", clean.replace('\n', "\r\n")), ""),
        (clean.replace('\n', "\r"), ""),
        (clean.replace("1234.5", "１２３４．５"), ""),
        (clean.replace(',', " ,  "), ""),
        (clean.replace('\n', ",,\n\n,,,,\n"), ""),
        (clean.replace(',', "\t"), "split at tabs"),
        (clean.replace(',', "|"), "split at \"|\""),
        (format!("sep=;\n{german}"), "decimal comma"),
        (american.to_owned(), "month first"),
        (clean.replace("2025-01-31", "31 Jan 2025").replace("2025-01-02", "\"January 2nd, 2025\""), ""),
        (format!("Statement,,\nAccount:,12345,\n\n{clean}"), "starts in row 4"),
        (format!("Konto:;DE1\nVon:;01.01.2025\n{german}"), "starts in row 3"),
        (format!("{clean}Total,,1179.5\n\nPrinted by Ana\n"), "row 5 (\"Total\")"),
        (format!("{clean},,1179.5\n"), "totals or subtotals: row 5"),
        (
            clean.replace("2025-02-03", ",Café total,1159.5\n2025-02-03") + "Grand Total,,1179.5",
            "row 4 (\"Café total\"), row 6",
        ),
        (clean.replace("2025-02-03", "Date,Shop,Amount\n2025-02-03"), "repeat the heading"),
        (format!(" Date ,\"Shop\n\",Amount\n{rows}"), ""),
    ];
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for (number, (text, remark)) in forms.iter().enumerate() {
        let answer = server.query(&disk.write(&format!("project/{number}.csv"), text), BY_MONTH, Value::Null);
        assert_eq!(answer.text(), TOTALS, "{text:?}");
        assert!(
            answer.notice().contains(remark) && answer.notice().is_empty() == remark.is_empty(),
            "{text:?}: {}",
            answer.notice()
        );
    }
    let utf_16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(asked(utf_16, BY_MONTH, Value::Null).ok(), TOTALS);
    let windows: Vec<_> = clean.chars().map(|letter| letter as u8).collect();
    assert_has(asked(&windows, BY_MONTH, Value::Null).error(), &["not UTF-8", "line 2", "`encoding`"]);
    assert_eq!(asked(&windows, BY_MONTH, json!({"encoding": "windows-1252"})).ok(), TOTALS);
}

#[test]
fn a_column_that_can_be_read_in_two_ways_holds_up_only_the_queries_that_use_it() {
    let text = "a;b;c\n01/02/2025;1.200;x\n03/04/2025;3.400;y\n";
    assert_has(asked(text, "SELECT max(a) FROM t", Value::Null).error(), &["\"01/02/2025\" in row 2", "`dateOrder`"]);
    assert_has(asked(text, SUM, Value::Null).error(), &["\"1.200\" in row 2", "`decimal`"]);
    assert_eq!(asked(text, "SELECT max(c) c FROM t", Value::Null).ok(), "c\ny\n");
    let sql = "SELECT max(a) a, sum(b) b FROM t";
    assert_eq!(asked(text, sql, json!({"dateOrder": "dmy", "decimal": ","})).ok(), "a,b\n2025-04-03,4600\n");
    assert_eq!(asked(text, sql, json!({"dateOrder": "mdy", "decimal": "."})).ok(), "a,b\n2025-03-04,4.6\n");
    assert_has(asked(text, "", Value::Null).ok(), &["\"a\" ambiguous", "`dateOrder`", "\"c\" text", "2 rows"]);
    assert_has(asked("a;b\nx;1,5\ny;2.5\n", SUM, Value::Null).error(), &["two ways", "\"2.5\"", "\"1,5\""]);
    assert_has(asked("a\n13/01/2025\n01/13/2025\n", "SELECT a FROM t", Value::Null).error(), &["`dateOrder`"]);
}

#[test]
fn what_does_not_fit_is_counted_and_never_summed() {
    let answer = asked("a,b\nx,10\ny,12 kg\nz,20\nw,n/a\n", "SELECT avg(b) m, count(b) n FROM t", Value::Null);
    assert_eq!(answer.ok(), "m,n\n15,2\n");
    assert_has(answer.notice(), &["2 values", "\"12 kg\" in row 3"]);
    for sql in [SUM, "SELECT b * 2 FROM t", "SELECT avg(c) FROM (SELECT b c FROM t)", "SELECT CAST(t.b AS REAL) FROM t"]
    {
        assert_has(asked("a,b\nx,10 kg\ny,12 kg\n", sql, Value::Null).error(), &["\"10 kg\""]);
    }
    assert_has(asked("a,b\n2025-01-02,2025-03-04\n", "SELECT b - a FROM t", Value::Null).error(), &["julianday"]);
    assert_has(asked("a,b\nx,1\ny,1,200\n", SUM, Value::Null).error(), &["Row 3 has more fields"]);
    assert_has(asked("a,b\nx,\"1\ny,2\n", SUM, Value::Null).error(), &["Row 2", "quote"]);
}

#[test]
fn ids_stay_text_and_percentages_become_shares() {
    let text =
        "a,b,c,d,e\n007,12345678901234567890,12%,1001,TRUE\n12,12345678901234567891,7%,C1002,false\n5,1,1%,1003,\n";
    let answer = asked(text, "SELECT * FROM t", Value::Null);
    assert_eq!(
        answer.ok(),
        "a,b,c,d,e\n007,12345678901234567890,0.12,1001,1\n12,12345678901234567891,0.07,C1002,0\n5,1,0.01,1003,\n"
    );
    assert_has(answer.notice(), &["\"a\" is text", "\"007\""]);
}

#[test]
fn day_numbers_mixed_currencies_and_doubtful_totals_are_named() {
    assert_has(asked("Date\n45659\n", "SELECT * FROM t", Value::Null).notice(), &["date(x + 2415018.5)"]);
    assert_eq!(asked("a\n45659\n", "SELECT date(a + 2415018.5) d FROM t", Value::Null).ok(), "d\n2025-01-02\n");
    assert_has(asked("a,b\nx,$5\ny,€6\n", SUM, Value::Null).notice(), &["mixes currencies ($, €)"]);
    assert_has(asked("a,b,Currency\nx,5,USD\ny,6,EUR\n", SUM, Value::Null).notice(), &["mix currencies (EUR, USD)"]);
    let answer = asked("a,b\nShell,5\nTotal Energies,7\nEsso,1\n", SUM, Value::Null);
    assert_eq!(answer.ok(), "s,n\n13,3\n");
    assert_has(answer.notice(), &["may be totals", "Total Energies"]);
}

#[test]
fn headings_are_found_or_made_up() {
    let first_line =
        |text: &str, more: Value| asked(text, "SELECT * FROM t", more).ok().lines().next().unwrap().to_owned();
    for (text, headings) in [
        ("Region,2023,2024\nNorth,10,20\n", "Region,2023,2024"),
        ("North,10,20\nSouth,30,40\n", "A,B,C"),
        (",x,x\n0,1,2\n1,3,4\n", "A,x,x_2"),
        ("a,,c\nx,y,z\nu,v,w\n", "a,B,c"),
        (",2024,,2025,\nName,In,Out,In,Out\nx,1,2,3,4\n", "Name,2024 In,2024 Out,2025 In,2025 Out"),
        ("name\nAna\nBo\n", "name"),
    ] {
        assert_eq!(first_line(text, Value::Null), headings, "{text:?}");
    }
    assert_eq!(first_line("x,1\ny,2\n", json!({"headerRow": 1})), "x,1");
    assert_eq!(first_line("x,y\nu,v\n", json!({"headerRow": 0})), "A,B");
    assert_eq!(asked("x,y,z\n1,a,b\n2,3,4\n5,6,7\n", SUM, json!({"range": "B2:C3"})).ok(), "s,n\n4,1\n");
}
