//! The `query` step.

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server, assert_has};

const TABLE: &str = "Id,Note,Day,Amount\n007,=1+1,31.01.2025,-1.5\n008,Café,01.02.2025,2\n";

fn save(server: &mut Server, destination: &str) -> Answer {
    let write = json!({"op": "write", "path": "in.csv", "content": TABLE});
    let query = json!({"op": "query", "path": "in.csv", "sql": "SELECT * FROM t", "destination": destination});
    server.call("apply_changes", json!({"changes": [write, query, {"op": "delete", "path": "in.csv"}]}))
}

#[test]
fn a_saved_result_reads_back_the_same_and_its_text_stays_text() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for name in ["out/a.csv", "out/a.xlsx"] {
        assert_has(save(&mut server, name).notice(), &["has 2 rows"]);
        let back = server.query(name, "SELECT * FROM t", Value::Null);
        assert_eq!(back.ok(), "Id,Note,Day,Amount\n007,=1+1,2025-01-31,-1.5\n008,Café,2025-02-01,2\n");
    }
    assert!(disk.read("project/out/a.csv").starts_with("\u{feff}Id,Note,Day,Amount\n007,'=1+1,2025-01-31,-1.5\n"));
    assert!(!server.read("out/a.xlsx").ok().contains("not calculated"));
    server.call("undo_change", json!({})).ok();
    assert!(!disk.exists("project/out/a.xlsx"));
}

#[test]
fn a_result_never_takes_the_place_of_a_file_or_gets_round_a_disabled_tool() {
    let disk = Disk::new();
    disk.write("project/a.csv", "mine");
    let before = disk.snapshot("project");
    assert_has(save(&mut disk.serve(&["project"]), "a.csv").error(), &["already exists"]);
    assert_has(save(&mut disk.serve(&["project"]), "a.txt").error(), &[".csv or .xlsx"]);
    for tool in ["query_table", "read_text_file"] {
        save(&mut disk.serve(&["project", "--disable-tool", tool]), "b.csv").denied();
    }
    assert_eq!(disk.snapshot("project"), before);
}
