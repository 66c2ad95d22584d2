//! `--hide-paths`: no host path in any reply, whether the call succeeds or fails.

use serde_json::{Value, json};

use super::{
    refusals::assert_denied,
    ways::{self, NEEDLE, succeeded},
};
use crate::support::Disk;

#[track_caller]
fn assert_hidden(disk: &Disk, reply: &Value) {
    let top_name = disk.top.file_name().unwrap().to_str().unwrap();
    assert!(!reply.to_string().contains(top_name), "{reply}");
}

#[test]
fn no_success_shows_a_host_path() {
    let disk = Disk::new();
    disk.mkdir("project/free");
    disk.mkdir("other/fixed");
    disk.link("project/link", disk.path("other"));
    let flags = ["project", "--roots=replace", "--hide-paths", "--read-only-dir", "other/fixed", "--notes", "other"];
    let mut server = disk.serve_with_roots(&flags, &["project", "other"]);
    for (number, way) in ways::all().iter().enumerate() {
        let name = way.prepare(&disk, &format!("other/{number}"));
        disk.link(&format!("other/{number}/absolute"), disk.path("outside"));
        let reply =
            way.call(&mut server, &disk, &format!("project/link/{number}{name}"), &format!("project/free/{number}"));
        assert!(succeeded(&reply), "{way:?}: {reply}");
        assert_hidden(&disk, &reply);
    }
    for tool in ["list_allowed_directories", "list_changes", "undo_change", "undo_change", "list_changes"] {
        let answer = server.call(tool, json!({}));
        answer.ok();
        assert_hidden(&disk, &answer.0);
    }
    assert_hidden(&disk, &server.call("note_read", json!({"name": "0/absolute/secret.txt"})).0);
    for method in ["tools/list", "resources/list", "resources/templates/list"] {
        assert_hidden(&disk, &server.request(method, json!({})));
    }
}

#[test]
fn no_failure_shows_or_echoes_a_host_path() {
    let disk = Disk::new();
    disk.write("project/kept/file.txt", NEEDLE);
    disk.write("project/holder/vault", NEEDLE);
    disk.write("project/fixed/binary", b"\0\xff");
    disk.link("project/out", disk.path("outside"));
    disk.link("project/dangling", disk.path("project/nothing"));
    disk.link("project/loop", disk.path("project/loop"));
    let rules = ["--deny", &disk.path("project/*/vault"), "--protect", &disk.path("project/kept")];
    let mut server =
        disk.serve(&[&["project", "--hide-paths", "--read-only-dir", "project/fixed"], &rules[..]].concat());
    let (inside, climbing) = (disk.path("project/kept/file.txt"), format!("../../..{}", disk.path("project")));
    let paths = [
        "out/secret.txt",
        "dangling/x",
        "loop/x",
        "kept/file.txt",
        "kept/file.txt/x",
        "holder",
        "holder/vault",
        "fixed/binary",
        "no/such/file",
        "project",
        "~/x",
        &inside,
        &climbing,
    ];
    for (number, way) in ways::all().iter().enumerate() {
        paths.iter().for_each(|path| {
            assert_hidden(&disk, &way.call(&mut server, &disk, path, &format!("project/free-{number}")))
        });
    }
}

#[test]
fn an_absolute_path_is_refused_even_inside() {
    let disk = Disk::new();
    disk.write("project/folder/file.txt", NEEDLE);
    let mut server = disk.serve(&["project", "--hide-paths"]);
    assert_denied(&mut server, &disk, &["project/folder/file.txt", "project/folder/", "project/new+"]);
}

crate::also_staged!(no_failure_shows_or_echoes_a_host_path, an_absolute_path_is_refused_even_inside,);
