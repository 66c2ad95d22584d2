//! Files that only work together are not parted.

use serde_json::{Value, json};

use super::serve;
use crate::support::assert_has;

const SHOP: [(&str, &str); 3] = [("d/shop.db", "rows"), ("d/shop.db-wal", "new rows"), ("d/shop.db-shm", "index")];

fn step(op: &str, path: &str, destination: &str) -> Value {
    json!({"op": op, "path": path, "destination": destination})
}

#[test]
fn a_database_is_not_parted_from_its_log_in_any_way() {
    for flags in [&[][..], &["--stage"]] {
        let (disk, mut server) = serve(flags, &[&SHOP[..], &[("backup.db", "old rows")]].concat());
        let before = disk.snapshot("project");
        let delete = json!({"op": "delete", "path": "d/shop.db"});
        for answer in [
            server.transfer("move_file", "d/shop.db", "shop.db"),
            server.transfer("move_file", "d/shop.db", "d/store.db"),
            server.transfer("move_file", "d/shop.db-wal", "shop.db-wal"),
            server.transfer("copy_file", "d/shop.db", "copy.db"),
            server.delete("d/shop.db"),
            server.delete("d/shop.db-wal"),
            server.apply(json!([step("pack", "d/shop.db", "a.zip")])),
            server.apply(json!([step("move", "d/shop.db", "a/"), step("move", "d/shop.db-wal", "b/")])),
            server.apply(json!([step("move", "d/shop.db", "a.db"), step("move", "d/shop.db-wal", "./")])),
            server.apply(json!([step("move", "d", "e"), step("move", "e/shop.db", "./")])),
            server.apply(json!([delete, step("copy", "backup.db", "d/shop.db")])),
            server.call("apply_changes", json!({"changes": [delete], "dryRun": true})),
        ] {
            assert_has(answer.error(), &["d/shop.db, ", "d/shop.db-wal", "d/shop.db-shm", "one apply_changes"]);
        }
        disk.run(&["apply"]);
        assert_eq!(disk.snapshot("project"), before);

        server.transfer("move_file", "d", "e").ok();
        server.transfer("move_file", "e/shop.db", "shop.db").error();
        server.transfer("copy_file", "e/shop.db-wal", "look").ok();
        server.apply(json!([step("copy", "e", "f"), step("pack", "e", "e.zip")])).ok();
        server.apply(json!([step("move", "e/shop.db", "g/a.db"), step("move", "e/shop.db-wal", "g/a.db-wal")])).ok();
        server.apply(json!([{"op": "delete", "paths": ["f/shop.db", "f/shop.db-wal"]}])).ok();
        server.delete("e/shop.db-shm").ok();
        disk.run(&["apply"]);
        assert_eq!(disk.read("project/g/a.db-wal"), "new rows");
        assert!(!disk.exists("project/f/shop.db"));
    }
}

#[test]
fn a_database_never_gets_the_log_of_another() {
    let (disk, mut server) = serve(&[], &[("shop.db-wal", "left over"), ("backup", "SQLite format 3\0")]);
    for tool in ["move_file", "copy_file"] {
        assert_has(server.transfer(tool, "backup", "shop.db").error(), &["shop.db-wal is the log of another"]);
    }
    assert!(!disk.exists("project/shop.db"));
    server.apply(json!([{"op": "delete", "path": "shop.db-wal"}, step("move", "backup", "shop.db")])).ok();
}

#[test]
fn other_files_with_parts_go_together_also_among_many() {
    for names in [
        &["History", "History-journal"][..],
        &["a.duckdb", "a.duckdb.wal"],
        &["ROADS.SHP", "ROADS.SHX", "ROADS.DBF"],
        &["a.zip", "a.z01", "a.z02"],
        &["a.7z.001", "a.7z.002"],
        &["a.part1.rar", "a.part2.rar", "a.part3.rar"],
        &["a.cue", "a.bin"],
        &["a.vmdk", "a-s001.vmdk"],
        &["a.html", "a_files"],
    ] {
        let others: Vec<_> = (0..40).map(|number| format!("{number}.txt")).collect();
        let all: Vec<_> = others.iter().map(String::as_str).chain(names.iter().copied()).collect();
        let (disk, mut server) = serve(&[], &all.iter().map(|name| (*name, "SQLite format 3\0")).collect::<Vec<_>>());
        for name in names {
            assert_has(server.apply(json!([step("move", name, "x/")])).error(), names);
        }
        server.apply(json!([{"op": "move", "paths": all[..all.len() - 1], "destination": "x/"}])).error();
        assert!(!disk.exists("project/x"));
        server.apply(json!([{"op": "move", "paths": all, "destination": "x/"}])).ok();
    }
}

#[test]
fn names_that_only_look_like_parts_are_free() {
    let files = [("travel", "a"), ("travel-journal", "b"), ("a.db", "c"), ("a.db-journal", ""), ("p.html", "d")];
    let (_disk, mut server) = serve(&[], &[&files[..], &[("p_files/a.png", "e")]].concat());
    for (from, to) in [("travel", "trip"), ("a.db", "b.db"), ("p.html", "q.html")] {
        server.transfer("move_file", from, to).ok();
    }
}

#[test]
fn an_undo_or_a_part_of_the_stage_does_not_leave_a_log_behind() {
    let (disk, mut server) = serve(&[], &[("a.db", "rows")]);
    let made = [server.transfer("copy_file", "a.db", "b.db").id(), server.transfer("move_file", "a.db", "c.db").id()];
    let logs = ["b.db-wal", "c.db-wal"].map(|name| disk.write(&format!("project/{name}"), "new rows"));
    let before = disk.snapshot("project");
    for id in made {
        assert_has(server.undo(id).error(), &["only works with other files", ".db-wal"]);
    }
    assert_eq!(disk.snapshot("project"), before);
    logs.iter().for_each(|log| std::fs::remove_file(log).unwrap());
    server.undo(None).ok();

    let (disk, mut server) = serve(&["--stage"], &SHOP[..2]);
    server.apply(json!([{"op": "move", "paths": ["d/shop.db", "d/shop.db-wal"], "destination": "./"}])).ok();
    assert!(!disk.run(&["apply", "--path", "project/shop.db"]).status.success());
    assert!(disk.exists("project/d/shop.db"));
    assert!(disk.run(&["apply"]).status.success() && disk.exists("project/shop.db-wal"));
}
