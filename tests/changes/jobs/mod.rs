//! Jobs, their diffs and their undo, at the terminal.

mod connections;
mod diff;
mod parts;
mod properties;
mod selecting;
mod undoing;

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::Value;

use crate::support::Disk;

/// Runs the program as a person who stands in a folder.
fn run_in(disk: &Disk, folder: &str, arguments: &[&str]) -> Output {
    disk.command(arguments).current_dir(disk.top.join(folder)).stdin(Stdio::null()).output().unwrap()
}

#[track_caller]
fn ok_in(disk: &Disk, folder: &str, arguments: &[&str]) -> String {
    let output = run_in(disk, folder, arguments);
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[track_caller]
fn ok(disk: &Disk, arguments: &[&str]) -> String {
    ok_in(disk, "project", arguments)
}

/// The message of a command that must exit with status 1 and leave the project as it is.
#[track_caller]
fn refused(disk: &Disk, arguments: &[&str]) -> String {
    let before = disk.portrait();
    let output = run_in(disk, "project", arguments);
    assert_eq!((output.status.code(), disk.portrait()), (Some(1), before), "{arguments:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn json(disk: &Disk, arguments: &[&str]) -> Value {
    serde_json::from_str(&ok(disk, &[arguments, &["--json"]].concat())).unwrap()
}

/// The status and relative path of each file of a diff.
#[track_caller]
fn listed(disk: &Disk, selection: &[&str]) -> Vec<String> {
    let (diff, project) = (json(disk, &[&["diff"], selection].concat()), disk.path("project/"));
    let line = |file: &Value| format!("{} {}", file["status"].as_str().unwrap(), file["path"].as_str().unwrap());
    diff["files"].as_array().unwrap().iter().map(|file| line(file).replace(&project, "")).collect()
}

/// Gives the last job's patch to `git apply -R` in a copy of the project, which is `copy`. Says whether Git is there.
#[track_caller]
fn reverse_with_git(disk: &Disk) -> bool {
    let patch = run_in(disk, "project", &["diff"]).stdout;
    assert!(Command::new("cp").args(["-pRP", "project", "copy"]).current_dir(&disk.top).status().unwrap().success());
    let mut git = Command::new("git");
    git.args(["apply", "-R", "--allow-empty"]).current_dir(disk.top.join("copy"));
    git.env("GIT_CEILING_DIRECTORIES", &disk.top).env("HOME", &disk.top);
    let Ok(mut git) = git.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() else {
        batas_testing::cannot_run("git is not installed");
        return false;
    };
    git.stdin.take().unwrap().write_all(&patch).unwrap();
    let output = git.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}\n{}",
        String::from_utf8_lossy(&output.stderr),
        String::from_utf8_lossy(&patch)
    );
    true
}

/// The files and links under a folder, which is all that a patch knows of.
fn files(disk: &Disk, folder: &str) -> Vec<(String, String)> {
    let entries = disk.snapshot(folder).into_iter().filter(|(_, content)| content != b"<dir>");
    let name = |path: &std::path::Path| path.strip_prefix(folder).unwrap().to_string_lossy().into_owned();
    entries.map(|(path, content)| (name(&path), content.escape_ascii().to_string())).collect()
}

fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number};\n")).collect()
}
