//! The paths and diffs in replies under `--agent`.

use serde_json::json;

use super::serve;
use crate::support::{Disk, assert_has};

#[test]
fn replies_name_paths_from_the_first_directory() {
    let (disk, mut server) = serve(&["--agent", "--deny", "key"], &[("src/a", "    one\n")]);
    let (top, file) = (disk.path("project"), disk.path("project/src/a"));
    for (answer, expected) in [
        (server.call("search_files", json!({"path": top, "pattern": "**/a"})), "src/a"),
        (server.call("read_multiple_files", json!({"paths": [file]})), "src/a:\n    one\n\n"),
        (server.edit(&file, "\tone", "\ttwo"), "@@ -1,1 +1,1 @@\n-    one\n+    two\n"),
        (server.write(&disk.path("project/b"), ""), "Successfully wrote to b"),
        (server.transfer("move_file", &file, &disk.path("project/c")), "Successfully moved src/a to c"),
        (server.read(&disk.path("project/absent")), "ENOENT: no such file or directory: absent"),
        (server.read(&disk.path("project/key")), "Access denied - key is covered by a deny rule"),
        (server.read(&top), "Not a regular file: . is a directory"),
    ] {
        assert_eq!(answer.text(), expected);
        assert!(answer.notice().lines().all(|line| line.starts_with("Change ")), "{answer:?}");
    }
    assert_has(&server.changes(), &[" src/a -> c"]);
    assert_has(&String::from_utf8_lossy(&disk.run(&["history"]).stdout), &[&file]);
    assert!(disk.run(&["undo"]).status.success() && disk.exists("project/src/a"));
}

#[test]
fn every_path_that_is_shown_leads_back() {
    let disk = Disk::new();
    let names = ["real/~/a", "real/file:/a", "real/C:/a", "real/'q'", "real/a\nb", "real/ s", "second/a"];
    names.iter().for_each(|name| drop(disk.write(name, name)));
    disk.link("first", "real");
    let mut server = disk.serve(&["--agent", "first", "second"]);
    let mut read = Vec::new();
    for top in [".", &disk.path("second")] {
        let found = server.call("grep_files", json!({"path": top, "pattern": "/", "output": "files"}));
        read.extend(found.ok().lines().map(|path| server.read(path).ok().to_owned()));
    }
    assert!(read.len() == names.len() && names.iter().all(|name| read.iter().any(|text| text == name)), "{read:?}");
    assert_eq!(server.call("search_files", json!({"path": disk.path("real/~"), "pattern": "a"})).ok(), "./~/a");
}

#[test]
fn directories_and_uris_stay_whole_and_hidden_paths_stay_as_they_are() {
    let disk = Disk::new();
    let (blob, docs) = (disk.write("project/blob", [0, 1, 2]), disk.mkdir("project/docs"));
    let mut server = disk.serve(&["--agent", "project", "--read-only-dir", "project/docs"]);
    let listed = server.call("list_allowed_directories", json!({}));
    assert_has(listed.ok(), &[&format!(":\n{}\n", disk.path("project")), &format!("\n  {docs}")]);
    let media = server.call("read_media_file", json!({"path": "blob"}));
    assert_eq!(media.0["result"]["content"][0]["resource"]["uri"], format!("file://{blob}"));
    let mut hidden = disk.serve(&["--agent", "--hide-paths", "project"]);
    assert_eq!(hidden.call("search_files", json!({"path": ".", "pattern": "blob"})).ok(), "project/blob");
}

#[test]
fn ignore_files_above_the_first_directory_count_where_they_are_allowed() {
    let disk = Disk::new();
    for (path, content) in [(".git/HEAD", ""), (".gitignore", "*.log"), ("app/src/a.log", ""), ("app/src/a.py", "")] {
        disk.write(&format!("project/{path}"), content);
    }
    for (directories, expected) in
        [(&["project/app", "project"][..], "src/a.py"), (&["project/app"], "src/a.log\nsrc/a.py")]
    {
        let mut server = disk.serve(&[&["--agent"], directories].concat());
        for path in [".", "src"] {
            assert_eq!(server.call("search_files", json!({"path": path, "pattern": "**/a.*"})).ok(), expected);
        }
    }
}
