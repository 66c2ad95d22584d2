//! An index is one user's, and gives nobody more than they could read.

use serde_json::json;

use super::{ABSENT, assert_same, build, grep, holds, indexes, let_files_settle, opened_during, wait_for_builder};
use crate::{
    changes::rig::chmod,
    documents::make::pdf_of,
    http::service::{Service, eventually, user},
    support::{Disk, Server, assert_has},
};

#[test]
fn each_user_over_http_has_an_index_of_their_own() {
    let disk = Disk::new();
    let config = format!("index = true\n{}{}", user(&disk, "ana"), user(&disk, "bob"));
    for name in ["ana", "bob"] {
        disk.write(&format!("users/{name}/paper.pdf"), pdf_of([format!("needle of {name}")]));
        disk.write(&format!("users/{name}/hay"), "only hay\n");
    }
    let service = Service::start(&disk, &config);
    let_files_settle(&disk);
    for name in ["ana", "bob"] {
        let search = || service.user(name).call("grep_files", grep("needle of", json!({"documents": true})));
        eventually(|| {
            let opened = opened_during(&disk.path("users"), || assert_has(search().ok(), &[&format!("of {name}")]));
            (!opened.contains("hay")).then_some(())
        });
    }
    let mut owners: Vec<_> =
        indexes(&disk).iter().map(|index| ["ana", "bob"].map(|name| holds(index, &format!("of {name}")))).collect();
    owners.sort();
    assert_eq!(owners, [[false, true], [true, false]]);
    assert_ne!(indexes(&disk)[0].parent(), indexes(&disk)[1].parent());
}

#[test]
fn a_file_that_can_no_longer_be_read_is_said_to_be_unreadable() {
    let disk = Disk::new();
    let files = [disk.write("project/hay", "only hay\n"), disk.write("project/paper.pdf", pdf_of(["a needle"]))];
    let commands = [disk.unprivileged(&["project"]), disk.unprivileged(&["--index", "project"])];
    let [mut plain, mut indexed] = commands.map(Server::start);
    let_files_settle(&disk);
    assert_has(&assert_same(&mut plain, &mut indexed, grep("needle", json!({"documents": true}))), &["a needle"]);
    build(&disk, &mut indexed, "");
    files.iter().for_each(|path| chmod(path, 0));
    let text = assert_same(&mut plain, &mut indexed, grep("needle", json!({"documents": true})));
    assert_has(&text, &["No matches found", "2 unreadable files"]);
}

#[test]
fn new_roots_get_an_index_of_their_own() {
    let disk = Disk::new();
    disk.write("project/inner", "only hay\n");
    disk.write("first/former", "only hay\n");
    let_files_settle(&disk);
    let mut server = disk.serve_with_roots(&["--index"], &["first"]);
    server.call("grep_files", grep(ABSENT, json!({}))).ok();
    eventually(|| indexes(&disk).iter().any(|index| holds(index, "former")).then_some(()));
    server.change_roots(disk.roots(&["project"]));
    build(&disk, &mut server, "");
    wait_for_builder(&server.child);
    let mut held: Vec<_> =
        indexes(&disk).iter().map(|index| ["former", "inner"].map(|name| holds(index, name))).collect();
    held.sort();
    assert_eq!(held, [[false, true], [true, false]]);
}
