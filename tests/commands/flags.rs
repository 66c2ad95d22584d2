//! A slip on the command line never starts a server with wider access than was meant.

use super::{assert_stops, printed};
use crate::support::{Disk, assert_has};

#[test]
fn an_unknown_flag_or_value_stops_the_start_with_a_suggestion() {
    let disk = Disk::new();
    assert_stops(&disk, &["--readonly", "project"], &["--read-only"]);
    assert_stops(&disk, &["project", "--roots", "confined"], &["confine"]);
    assert_stops(&disk, &["project", "--disable-tool", "write-file"], &["\"write_file\""]);
}

#[test]
fn options_that_cannot_hold_as_meant_stop_the_start() {
    let disk = Disk::new();
    let cases: [(&[&str], &str); 11] = [
        (&["--confine-roots"], "without directories"),
        (&["--confine-roots", "--roots", "merge", "project"], "contradicts"),
        (&["--read-only-dir", "gone", "project"], "gone"),
        (&["--read-only-dir", "", "project"], "--read-only-dir"),
        (&["--read-only", "--writable-dir", "project"], "contradicts"),
        (&["--read-only-dir", "project", "--writable-dir", "./project/"], "both"),
        (&["--deny", "[z-a]", "project"], "glob"),
        (&["--safe", "--allow", "../up", "project"], "--allow"),
        (&["--notes", "gone"], "gone"),
        (&["--sandbox", "strict"], "needs directories"),
        (&["--max-reply-bytes", "0", "project"], "between"),
    ];
    for (arguments, cause) in cases {
        assert_stops(&disk, arguments, &[cause]);
    }
}

#[test]
fn after_two_dashes_everything_is_a_directory() {
    let disk = Disk::new();
    disk.write("--read-only/a.txt", "dashes");
    disk.write("check/a.txt", "command");
    assert_eq!(disk.serve(&["--", "--read-only"]).read("a.txt").ok(), "dashes");
    assert_eq!(disk.serve(&["--", "check"]).read("a.txt").ok(), "command");
}

#[test]
fn help_fits_two_screens_and_the_manual_has_every_flag() {
    let help = printed(&Disk::new(), &["--help"]);
    assert!(help.lines().count() <= 70 && help.lines().all(|line| line.len() <= 100), "{help}");
    assert_has(&help, &["Examples:"]);
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    for flag in flags {
        assert_has(include_str!("../../docs/policy.md"), &[&format!("`--{flag}")]);
    }
}

#[test]
fn completions_and_the_manual_page_name_the_flags() {
    let disk = Disk::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&printed(&disk, &["completions", shell]), &["read-only-dir", "explain"]);
    }
    assert_has(&printed(&disk, &["man"]), &[".TH batas", "read\\-only\\-dir"]);
}
