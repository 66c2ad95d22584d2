//! `batas history` and `batas undo`.

use serde_json::{Value, json};

use crate::support::{Disk, assert_has};

#[track_caller]
fn printed(disk: &Disk, arguments: &[&str]) -> String {
    let output = disk.run(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_person_lists_shows_and_undoes() {
    let disk = Disk::new();
    assert_has(&printed(&disk, &["history"]), &["No changes"]);
    assert!(disk.run(&["undo"]).status.code() == Some(1) && !disk.exists("state"));
    let path = disk.write("project/a", "one\ntwo\n");
    let mut server = disk.serve(&["project"]);
    server.edit("a", "two", "three").ok();
    server.delete("a").ok();

    assert_has(&printed(&disk, &["history"]), &["ID", "delete_path", "edit_file", &path]);
    assert_has(&printed(&disk, &["history", "1"]), &["@@ -1,2 +1,2 @@\n one\n-two\n+three\n"]);
    let coloured = disk.command(&["history", "1"]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
    assert_has(&String::from_utf8_lossy(&coloured.stdout), &["\x1b[31m-two", "\x1b[32m+three"]);
    assert_eq!(disk.run(&["undo", "1"]).status.code(), Some(1));
    assert_has(&printed(&disk, &["undo"]), &["Undid change 2"]);
    printed(&disk, &["undo"]);
    assert_eq!(disk.read("project/a"), "one\ntwo\n");

    let listed: Value = serde_json::from_str(&printed(&disk, &["history", "--json"])).unwrap();
    let first = &listed[3];
    let expected = json!({"id": 1, "time": first["time"], "tool": "edit_file", "paths": [path], "undoes": null, "undoneBy": 4, "interrupted": false});
    assert_eq!((first, &listed[0]["undoes"]), (&expected, &json!(1)));
}

#[test]
fn what_an_agent_wrote_cannot_steer_the_terminal() {
    let disk = Disk::new();
    let text = "shown\x1b[2K\rhidden\u{202e}\x7f\n";
    disk.serve(&["project"]).write("na\x1b[1mme\n.txt", text).ok();
    for arguments in [&["history"][..], &["history", "1"], &["undo"]] {
        let output = disk.command(arguments).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.contains(r"na\u{1b}[1mme\n") && !output.contains("\x1b[2K") && !output.contains(['\r', '\u{202e}']),
            "{output}"
        );
    }
    let shown: Value = serde_json::from_str(&printed(&disk, &["history", "--json", "1"])).unwrap();
    assert_has(shown["diff"].as_str().unwrap(), &[text]);
}

#[test]
fn a_purge_leaves_no_secret_and_a_running_server_goes_on() {
    let disk = Disk::new();
    disk.write("project/key", "hunter2");
    let mut server = disk.serve(&["project"]);
    server.delete("key").ok();
    let holds_secret =
        || disk.snapshot("state").values().any(|content| content.windows(7).any(|word| word == b"hunter2"));
    assert!(holds_secret());
    assert_has(&printed(&disk, &["history", "--purge"]), &["Removed 1 change "]);
    assert!(!holds_secret());
    assert_eq!(server.write("a", "text").id(), 2);
}

#[test]
fn the_state_folder_is_found_by_flag_or_config() {
    let disk = Disk::new();
    disk.write("conf/stdio.toml", "dirs = ['../project']\nstate-dir = 'kept'\n");
    disk.write("conf/http.toml", "state-dir = 'kept'\n[users.ana]\ndirs = ['../project']\n");
    disk.serve(&["--config", "conf/stdio.toml"]).write("a", "text").ok();
    assert_has(&printed(&disk, &["history"]), &["No changes"]);
    assert_has(&printed(&disk, &["history", "--state-dir", "conf/kept"]), &["write_file"]);
    assert_has(&printed(&disk, &["history", "--config", "conf/http.toml"]), &["write_file"]);
    assert_has(&printed(&disk, &["history", "--config", "conf/http.toml", "--user", "ana"]), &["No changes"]);
    printed(&disk, &["undo", "--config", "conf/stdio.toml"]);
    assert!(!disk.exists("project/a"));
}
