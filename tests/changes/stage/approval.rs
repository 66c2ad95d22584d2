//! The person's commands.

use std::{fs, process::Stdio};

use serde_json::json;

use super::succeeded;
use crate::support::{Disk, assert_has};

#[test]
fn only_the_net_effect_is_applied_and_it_merges_with_the_persons_edits() {
    let disk = Disk::new();
    disk.write("project/file", "a\nb\nc\n");
    let mut server = disk.serve_staged(&[]);
    server.write("passing", "never seen").ok();
    server.edit("file", "a", "A").ok();
    server.delete("passing").ok();
    disk.write("project/file", "a\nb\nC\n");
    assert_has(&disk.approve(&["apply"]), &["as change 1: 1 file changed"]);
    assert_eq!(disk.read("project/file"), "A\nb\nC\n");
    assert_has(&disk.approve(&["apply"]), &["Nothing is staged"]);
    disk.approve(&["undo"]);
    assert_eq!(disk.read("project/file"), "a\nb\nC\n");
}

#[test]
fn a_conflict_changes_nothing_and_what_is_skipped_stays_staged() {
    let disk = Disk::new();
    for name in ["edited", "deleted", "folder/inside"] {
        disk.write(&format!("project/{name}"), "old\n");
    }
    let mut server = disk.serve_staged(&[]);
    for name in ["edited", "taken", "free"] {
        server.write(name, "staged\n").ok();
    }
    server.delete("deleted").ok();
    server.delete("folder").ok();
    let theirs = ["project/edited", "project/taken", "project/deleted", "project/folder/gained"];
    theirs.iter().for_each(|path| drop(disk.write(path, "the person's\n")));
    let start = disk.portrait();
    assert_has(&disk.fail_to_approve(&["apply"]), &["edited", "taken", "deleted", "gained", "--skip-conflicts"]);
    assert_eq!(disk.portrait(), start);

    assert_has(&disk.approve(&["apply", "--skip-conflicts"]), &["edited", "stay staged"]);
    assert_eq!(disk.read("project/free"), "staged\n");
    assert!(theirs.iter().all(|path| disk.read(path) == "the person's\n"));
    assert_eq!(server.read("edited").ok(), "staged\n");
    disk.approve(&["discard", "--path", "project/edited"]);
    assert_eq!(server.read("edited").ok(), "the person's\n");
    assert_eq!(server.read("taken").ok(), "staged\n");
    disk.approve(&["discard"]);
    assert_eq!(server.read("taken").ok(), "the person's\n");
}

#[test]
fn each_step_is_judged_by_the_rules_that_it_was_staged_with() {
    let disk = Disk::new();
    disk.write("project/folder/file", "text");
    let mut strict = disk.serve_staged(&["--deny", "**/*.secret"]);
    strict.transfer("move_file", "folder", "moved").ok();
    let mut lenient = disk.serve_staged(&[]);
    lenient.write("allowed.secret", "text").ok();
    lenient.write("first", "text").ok();
    disk.approve(&["apply", "--path", "project/first"]);

    disk.write("project/folder/late.secret", "text");
    strict.read("moved/late.secret").denied();
    assert_has(&disk.fail_to_approve(&["apply"]), &["Access denied"]);
    disk.approve(&["apply", "--skip-conflicts"]);
    assert!(disk.exists("project/allowed.secret") && !disk.exists("project/moved"));
    fs::remove_file(disk.path("project/folder/late.secret")).unwrap();
    disk.approve(&["apply"]);
    assert!(disk.exists("project/moved/file"));
}

#[test]
fn a_link_that_took_a_folders_place_is_not_followed() {
    let disk = Disk::new();
    disk.mkdir("project/folder");
    disk.serve_staged(&[]).write("folder/new", "text").ok();
    fs::remove_dir(disk.path("project/folder")).unwrap();
    disk.link("project/folder", disk.path("outside"));
    disk.fail_to_approve(&["apply"]);
    assert!(!disk.exists("outside/new"));
}

#[test]
fn a_command_covers_the_directory_that_it_is_run_in() {
    let disk = Disk::new();
    let other = disk.mkdir("other/inner");
    let (mut here, mut there) = (disk.serve_staged(&[]), disk.serve(&["--stage", "other"]));
    let kept = here.write("file", "here").id();
    there.write("file", "there").ok();
    for command in ["apply", "discard"] {
        assert_has(&disk.fail_to_approve(&[command]), &["--path", &disk.path("project"), &disk.path("other")]);
    }
    let inside =
        |command| succeeded(disk.command(&[command]).current_dir(&other).stdin(Stdio::null()).output().unwrap());
    inside("apply");
    assert!(disk.exists("other/file") && !disk.exists("project/file"));
    assert_has(&inside("discard"), &["Nothing is staged"]);
    assert_eq!(here.read("file").ok(), "here");
    here.undo(kept).ok();
}

#[test]
fn a_path_takes_along_what_it_needs() {
    let disk = Disk::new();
    disk.write("project/old/edited", "old");
    let mut server = disk.serve_staged(&[]);
    server.transfer("move_file", "old", "new").ok();
    server.write("new/edited", "new").ok();
    let write = |path: &str| json!({"op": "write", "path": path, "content": "text"});
    server.apply(json!([write("made/a"), write("made/b")])).ok();
    disk.approve(&["apply", "--path", "project/made/a", "--path", "project/new/edited"]);
    assert_eq!(disk.read("project/old/edited"), "new");
    assert!(disk.exists("project/made/a") && !disk.exists("project/made/b"));
    disk.approve(&["apply"]);
    assert!(disk.exists("project/new/edited") && disk.exists("project/made/b"));
}

/// `script` gives the program a terminal, and passes the answer on.
#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_it_asks_and_acts_only_on_what_it_showed() {
    use std::io::{Read, Write};

    let disk = Disk::new();
    let mut server = disk.serve_staged(&[]);
    server.write("shown", "text").ok();
    let ask = |command: &str, answer: &str, meanwhile: &mut dyn FnMut()| {
        let mut script = std::process::Command::new("script");
        script.args(["-qec", &format!("\"$BATAS\" {command}"), "/dev/null"]).env("BATAS", env!("CARGO_BIN_EXE_batas"));
        script.env("XDG_STATE_HOME", disk.top.join("state")).env("SHELL", "/bin/sh").current_dir(&disk.top);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(b"[y/N] ") {
            child.stdout.as_mut().unwrap().read_exact(&mut byte).unwrap();
            shown.push(byte[0]);
        }
        assert_has(&String::from_utf8_lossy(&shown), &["project/shown"]);
        meanwhile();
        child.stdin.as_mut().unwrap().write_all(answer.as_bytes()).unwrap();
        Some(child.wait_with_output().unwrap().status.success())
    };
    let Some(is_done) = ask("discard", "\n", &mut || {}) else { return batas_testing::cannot_run("no `script`") };
    assert!(!is_done);
    assert_eq!(ask("apply", "y\n", &mut || assert!(!server.write("unseen", "text").is_error())), Some(false));
    assert!(!disk.exists("project/shown"));
    assert_eq!(ask("apply", "y\n", &mut || {}), Some(true));
    assert!(disk.exists("project/shown") && disk.exists("project/unseen"));
}

#[test]
fn setup_passes_the_flag_on_and_explain_says_what_holds_it() {
    let disk = Disk::new();
    let output = disk.run(&["setup", "claude-desktop", "--stage", "project"]);
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_has(&printed, &["\"--stage\"", "shell can run `batas apply`"]);
    assert_has(&disk.approve(&["explain", "--stage", "--sandbox", "off", "project"]), &["staged", "No kernel wall"]);
    assert!(!disk.approve(&["explain", "project"]).contains("staged"));
    if batas_boundary::wall::landlock_abi().is_some() {
        assert_has(&disk.approve(&["explain", "--stage", "project"]), &["read-only on the directories"]);
    }
}

#[test]
fn the_diff_shows_what_would_land_and_its_revision_holds_only_until_the_stage_changes() {
    let disk = Disk::new();
    let listed = || serde_json::from_str::<serde_json::Value>(&disk.approve(&["diff", "--staged", "--json"])).unwrap();
    assert_eq!(listed()["files"], json!([]));
    disk.write("project/file", "a\nb\nc\n");
    disk.write("project/old/inside", "text\n");
    let mut server = disk.serve_staged(&[]);
    server.edit("file", "a", "A").ok();
    server.transfer("move_file", "old", "new").ok();
    disk.write("project/file", "a\nb\nC\n");
    assert_has(&disk.approve(&["diff", "--staged"]), &["-a\n+A\n b\n C\n", "rename to new/inside"]);
    let shown = listed();
    assert_eq!((&shown["files"][0]["status"], &shown["files"][1]["status"]), (&json!("modified"), &json!("renamed")));

    server.write("unseen", "text").ok();
    assert_has(&disk.fail_to_approve(&["apply", "--revision", shown["revision"].as_str().unwrap()]), &["revision"]);
    assert!(!disk.exists("project/new"));
    disk.approve(&["apply", "--revision", listed()["revision"].as_str().unwrap()]);
    assert!(disk.exists("project/new") && disk.exists("project/unseen"));
}
