//! Globs, joins, workbooks, JSON Lines and databases.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::asked;
use crate::support::{Disk, assert_has};

#[test]
fn a_glob_joins_files_with_the_same_columns_and_each_keeps_its_own_habits() {
    let disk = Disk::new();
    disk.write("project/bank [old]/jan.csv", "Day,Amount\n02/01/2025,1.5\n");
    disk.write("project/bank [old]/feb.csv", "amount;day\n2,5;20/02/2025\n");
    disk.write("project/bank [old]/denied.csv", "Day,Amount\n2025-03-01,100\n");
    let mut server = disk.serve(&["project", "--deny", "denied.csv"]);
    let answer = server.query("bank [old]/*.csv", "SELECT _file f, Day d, Amount a FROM t ORDER BY 2", Value::Null);
    assert_eq!(answer.ok(), "f,d,a\njan.csv,2025-01-02,1.5\nfeb.csv,2025-02-20,2.5\n");
    disk.write("project/bank [old]/other.csv", "Day,Sum\n2025-03-01,1\n");
    assert_has(server.query("*/*.csv", "", Value::Null).error(), &["other.csv has the columns Day, Sum"]);
    assert_has(server.query("*.tsv", "", Value::Null).error(), &["No file matches"]);
    server.query("../outside/*", "", Value::Null).denied();
    let mut server = disk.serve(&["project", "--disable-tool", "search_files"]);
    assert_has(server.query("*/*.csv", "", Value::Null).error(), &["search_files"]);
    assert!(
        !disk.serve(&["project", "--disable-tool", "read_text_file"]).tool_names().contains(&"query_table".to_owned())
    );
}

#[test]
fn two_files_are_joined_in_every_way() {
    let disk = Disk::new();
    disk.write("project/bank.csv", "Ref;Amount\nA1;1,50\nA2;2,00\n");
    disk.write(
        "project/ledger.jsonl",
        "{\"Ref\": \"A1\", \"Booked\": 1.5}\n{\"Booked\": 3, \"Ref\": \"A2\", \"More\": {\"x\": 4}}\n",
    );
    let (mut server, tables) =
        (disk.serve(&["project"]), json!([{"name": "b", "path": "bank.csv"}, {"name": "l", "path": "ledger.jsonl"}]));
    for join in ["JOIN l ON b.Ref = l.Ref", "JOIN l USING (Ref)", "NATURAL JOIN l"] {
        let sql = format!("SELECT Amount, Booked, More->>'x' x FROM b {join} WHERE Amount != Booked");
        assert_eq!(
            server.call("query_table", json!({"tables": tables, "sql": sql})).ok(),
            "Amount,Booked,x\n2,3,4\n",
            "{join}"
        );
    }
    assert_eq!(asked("[{\"a\": \"007\", \"b\": null}]", "SELECT * FROM t", Value::Null).ok(), "a,b\n007,\n");
}

#[test]
fn sheets_go_by_their_names_and_a_result_that_is_missing_is_named() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let rows = "Costs of 2025\n\nDay,Amount\n2025-01-31,5\n2025-02-01,7\n2025-02-02,1";
    server.call("write_file", json!({"path": "a.xlsx", "content": rows})).ok();
    server.call("edit_sheet", json!({"path": "a.xlsx", "sheet": "Other rates", "appendRows": "Rate\n2"})).ok();
    let cells = json!([{"cell": "B6", "formula": "=WEBSERVICE(\"x\")"}]);
    server.call("edit_sheet", json!({"path": "a.xlsx", "cells": cells})).ok();
    let answer = server.query("a.xlsx", "SELECT max(Day) d, sum(Amount * Rate) s FROM t, \"Other rates\"", Value::Null);
    assert_eq!(answer.ok(), "d,s\n2025-02-02,24\n");
    assert_has(answer.notice(), &["not calculated\" in row 6", "starts in row 3"]);
    assert_eq!(server.query("a.xlsx", "SELECT count(*) n FROM Sheet1", Value::Null).ok(), "n\n3\n");
    assert_eq!(server.query("a.xlsx", "SELECT * FROM t", json!({"sheet": "other rates"})).ok(), "Rate\n2\n");
    let described = server.query("a.xlsx", "", Value::Null);
    assert_has(
        described.ok(),
        &["Table \"t\" or \"Sheet1\"", "\"Day\" date, \"Amount\" number", "Table \"Other rates\"", "1 row\n"],
    );
    assert_has(server.query("a.xlsx", "SELECT * FROM Rates", Value::Null).error(), &["\"Other rates\""]);
}

#[test]
fn a_database_is_read_with_the_committed_rows_of_its_log() {
    let disk = Disk::new();
    let writer = Connection::open(disk.path("project/shop.db")).unwrap();
    let setup = "PRAGMA journal_mode = WAL; CREATE TABLE orders (total REAL); INSERT INTO orders VALUES (1);
        PRAGMA wal_checkpoint; INSERT INTO orders VALUES (2); CREATE TABLE notes (text TEXT); PRAGMA cache_size = 1;
        BEGIN; INSERT INTO orders VALUES (100); INSERT INTO notes VALUES (zeroblob(400000));";
    writer.execute_batch(setup).unwrap();
    let mut server = disk.serve(&["project"]);
    for table in ["orders", "t"] {
        assert_eq!(server.query("shop.db", &format!("SELECT sum(total) s FROM {table}"), Value::Null).ok(), "s\n3\n");
    }
    assert_has(
        server.query("shop.db", "", Value::Null).ok(),
        &["\"orders\" or \"t\"", "2 rows", "\"total\" real", "\"notes\""],
    );
    assert_has(server.query("shop.db", "SELECT x FROM t", Value::Null).error(), &["\"orders\" has \"total\""]);
    disk.serve(&["project", "--deny", "*-wal"]).query("shop.db", "SELECT 1", Value::Null).denied();
}

/// Compared each with each, these rows would be past the limit on a query's time.
#[test]
fn a_full_join_of_large_files_finds_what_either_lacks() {
    let (disk, rows) = (Disk::new(), |from: u32| (from..from + 20_000).map(|id| format!("{id}\n")).collect::<String>());
    let tables = [("a", 1), ("b", 2)].map(|(name, from)| {
        json!({"name": name, "path": disk.write(&format!("project/{name}.csv"), format!("id\n{}", rows(from)))})
    });
    let sql = "SELECT id FROM a FULL JOIN b USING (id) WHERE a.id IS NULL OR b.id IS NULL ORDER BY 1";
    assert_eq!(
        disk.serve(&["project"]).call("query_table", json!({"tables": tables, "sql": sql})).ok(),
        "id\n1\n20001\n"
    );
}
