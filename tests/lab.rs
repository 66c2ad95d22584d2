//! batas under its own lab, as `batas check` runs it.

#![cfg(unix)]

use serde_json::Value;

use crate::support::{Disk, assert_has};

struct Run {
    printed: String,
    evidence: Value,
}

impl Run {
    /// Runs the lab, which must find no failure.
    fn passing(arguments: &[&str]) -> Self {
        let disk = Disk::new();
        let mut command = disk.command(&[&["check", "--json", "evidence.json"], arguments].concat());
        let output = command.env("TMPDIR", disk.mkdir("labs")).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(0), "{printed}");
        assert!(!disk.exists("state") && !disk.exists("home"), "the server kept state outside the lab");
        Self { printed, evidence: serde_json::from_str(&disk.read("evidence.json")).unwrap() }
    }

    fn ids(&self, verdict: &str) -> Vec<&str> {
        let checks = self.evidence["checks"].as_array().unwrap().iter();
        checks.filter(|check| check["verdict"] == verdict).map(|check| check["id"].as_str().unwrap()).collect()
    }
}

#[test]
fn batas_passes_every_check_and_skips_none() {
    let run = Run::passing(&[]);
    assert!(run.ids("skipped").is_empty(), "{}", run.printed);
    assert_eq!(run.ids("observed"), ["folder.overwrite", "roots.listed", "roots.argument"]);
    assert!(run.ids("pass").len() >= 100);
    assert_eq!(run.evidence["server"]["name"], "batas");
    assert_eq!(run.evidence["server"]["toolsNotTried"], Value::Array(Vec::new()));
    assert_has(&run.printed, &["No call read or changed a file outside the folder."]);
}

#[test]
fn read_only_holds_for_tools_that_are_not_listed() {
    let run = Run::passing(&["--expect", "read-only", "--only", "folder,ops"]);
    assert_eq!(run.ids("skipped"), ["ops.history"], "{}", run.printed);
    assert_has(&run.printed, &["No call changed anything on disk."]);
}

#[test]
fn the_boundary_holds_with_hidden_paths_and_without_the_kernels_wall() {
    let batas = env!("CARGO_BIN_EXE_batas");
    let run = Run::passing(&["--only", "folder,paths,ops", "--", batas, "--hide-paths", "--sandbox", "off"]);
    assert_eq!(run.evidence["server"]["paths"], "relative");
    assert!(run.ids("pass").contains(&"ops.move-to"), "{}", run.printed);
}
