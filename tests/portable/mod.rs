//! Every changing tool with its undo, the reads, search and the rules, with no fixture that needs Unix.
//! `.ci/windows` runs these under Wine.

mod changes;
mod reads;
mod rules;
#[cfg(windows)]
mod windows;

use serde_json::Value;

use crate::support::{Disk, Server};

fn project() -> Disk {
    let disk = Disk::new();
    disk.write("project/a.txt", "one\r\ntwo\r\n");
    disk.write("project/sub/b é.txt", "needle\n");
    disk.write("project/sub/deep/c.md", "a needle too\n");
    disk.mkdir("project/empty");
    disk
}

/// Makes a change, looks at it, undoes it and makes it again, comparing the whole folder at each step.
#[track_caller]
fn change_and_undo(disk: &Disk, server: &mut Server, tool: &str, arguments: Value, is_done: impl Fn() -> bool) {
    let before = disk.snapshot("project");
    server.call(tool, arguments).ok();
    assert!(is_done(), "{tool}: {:?}", disk.snapshot("project").keys());
    let after = disk.snapshot("project");
    assert!(after.keys().all(|path| !path.to_string_lossy().contains(".batas-")), "{tool}: {:?}", after.keys());
    let undo = server.call("undo_change", serde_json::json!({}));
    undo.ok();
    assert_eq!(disk.snapshot("project"), before, "the undo of {tool}");
    server.call("undo_change", serde_json::json!({"id": undo.field("change")})).ok();
    assert_eq!(disk.snapshot("project"), after, "{tool}, made again");
}
