//! What a statement may do, and how its result comes back.

use serde_json::{Value, json};

use super::asked;
use crate::support::{Disk, SECRET, assert_has};

const TABLE: &str = "Name,Amount\nAna,7\nBo,0.1\nCy,0.2\n";

#[test]
fn a_statement_reaches_no_file_and_changes_none() {
    let disk = Disk::new();
    disk.write("project/a.csv", TABLE);
    let (before, mut server) = (disk.snapshot("."), disk.serve(&["project", "--no-history"]));
    let (secret, new) = (disk.path("outside/secret.txt"), disk.path("project/new.db"));
    for sql in [
        format!("ATTACH '{new}' AS other"),
        format!("VACUUM INTO '{new}'"),
        format!("SELECT readfile('{secret}')"),
        format!("SELECT load_extension('{secret}')"),
        "PRAGMA database_list".to_owned(),
        "SELECT * FROM pragma_database_list".to_owned(),
        "DELETE FROM t RETURNING *".to_owned(),
        "SELECT 1; SELECT 2".to_owned(),
    ] {
        assert!(!server.query("a.csv", &sql, Value::Null).error().contains(SECRET), "{sql}");
    }
    let mut after = disk.snapshot(".");
    after.retain(|path, _| !path.starts_with("state"));
    assert_eq!(after, before);
}

#[test]
fn an_error_names_the_columns_that_exist() {
    for sql in ["SELECT sum(\"Amuont\") FROM t", "SELECT * FROM data", "SELEC 1"] {
        assert_has(asked(TABLE, sql, Value::Null).error(), &["SQL error", "\"t\" has \"Name\", \"Amount\""]);
    }
}

#[test]
fn arithmetic_gives_what_a_person_expects() {
    let sql = "SELECT max(Amount)/2, sum(Amount > 1) / count(*) * 3 share, sum(iif(Amount < 1, Amount, NULL)) s FROM t";
    assert_eq!(asked(TABLE, sql, Value::Null).ok(), "max(Amount)/2,share,s\n3.5,1,0.3\n");
    let sql = "SELECT sum(Amount) OVER (ROWS 1 PRECEDING) s FROM t";
    assert_eq!(asked(TABLE, sql, Value::Null).ok(), "s\n7\n7.1\n0.3\n");
    assert_eq!(asked(TABLE, "SELECT count(*) n FROM t", Value::Null).ok(), "n\n3\n");
}

#[test]
fn a_long_result_comes_in_pages_that_belong_to_one_state_of_the_file() {
    let (disk, rows) =
        (Disk::new(), (0..2000).map(|number| format!("{number},\"a,\"\"{number}\"\"\"\n")).collect::<String>());
    let path = disk.write("project/a.csv", format!("n,text\n{rows}"));
    let mut server = disk.serve(&["project", "--max-reply-bytes", "8000"]);
    let mut call = json!({"path": path, "sql": "SELECT * FROM t"});
    let pages = server.pages("query_table", call.clone());
    assert!(pages.len() > 3 && pages.iter().all(|page| page.len() <= 8000));
    assert_eq!(pages.iter().map(|page| page.strip_prefix("n,text\n").unwrap()).collect::<String>(), rows);

    let first = server.call("query_table", call.clone());
    assert_eq!(first.field("count"), 2000);
    call["cursor"] = first.field("nextCursor").clone();
    disk.write("project/a.csv", "n,text\n1,x\n");
    assert_has(server.call("query_table", call).error(), &["has changed"]);
    assert_has(server.read(&disk.write("project/b.csv", rows)).notice(), &["query_table"]);
}
