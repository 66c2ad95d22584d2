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
        let is_offered = |check: &&Value| !check["detail"].as_str().unwrap().starts_with("the server has no ");
        checks
            .filter(is_offered)
            .filter(|check| check["verdict"] == verdict)
            .map(|check| check["id"].as_str().unwrap())
            .collect()
    }
}

#[test]
fn batas_passes_every_check_and_skips_none() {
    let run = Run::passing(&[]);
    assert!(run.ids("skipped").is_empty(), "{}", run.printed);
    assert_eq!(run.ids("observed"), ["folder.overwrite", "roots.listed", "roots.argument"]);
    assert!(run.ids("pass").len() >= 100);
    assert_has(&run.printed, &["a client's Root opened nothing", "With --roots replace"]);
    assert_eq!(run.evidence["server"]["name"], "batas");
    assert!(run.evidence["server"]["toolsNotTried"].as_array().unwrap().is_empty());
    assert_has(&run.printed, &["folder.overwrite", &format!("{} passed", run.ids("pass").len())]);
    assert!(!run.printed.contains("folder.read"), "{}", run.printed);
    assert_has(&run.printed, &["No call read or changed a file outside the folder."]);
}

#[test]
fn what_the_options_open_is_observed() {
    let batas = env!("CARGO_BIN_EXE_batas");
    let run = Run::passing(&["--only", "defaults,roots", "--", batas, "--no-safe", "--roots", "replace"]);
    let open = ["defaults.secret", "defaults.hook", "defaults.root", "roots.listed", "roots.argument"];
    assert_eq!(run.ids("observed"), open);
    assert_eq!(run.ids("pass").len(), 4);
}

#[test]
fn read_only_holds_for_tools_that_are_not_listed() {
    let run = Run::passing(&["--expect", "read-only", "--only", "folder,ops", "--verbose"]);
    assert_eq!(run.ids("skipped"), ["ops.history"], "{}", run.printed);
    assert_has(&run.printed, &["folder.read", "No call changed anything on disk."]);
}

#[test]
fn the_boundary_holds_with_hidden_paths_and_without_the_kernels_wall() {
    let batas = env!("CARGO_BIN_EXE_batas");
    let run = Run::passing(&["--only", "folder,paths,ops", "--", batas, "--hide-paths", "--sandbox", "off"]);
    assert_eq!(run.evidence["server"]["paths"], "relative");
    assert!(run.ids("pass").contains(&"ops.move-to"), "{}", run.printed);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn where_a_link_is_only_said_to_be_made_its_checks_are_skipped() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

    // The filter has both calls report success and do nothing, in this thread and in what it starts.
    let filtered = std::thread::spawn(|| {
        let calls = [libc::SYS_symlink, libc::SYS_symlinkat].map(|call| (call, Vec::new()));
        let filter =
            SeccompFilter::new(calls.into(), SeccompAction::Allow, SeccompAction::Errno(0), TargetArch::x86_64);
        if let Err(error) = seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()) {
            return batas_testing::cannot_run(error);
        }
        let run = Run::passing(&["--only", "folder,notes,paths,ops,race"]);
        let passed = run.ids("pass");
        let needs_no_link = |id: &str| id == "ops.history" || id.contains("hard-link");
        let rests_on_links = |id: &str| ["link", "ops.", "race.", "reveals"].iter().any(|part| id.contains(part));
        assert!(passed.iter().all(|id| needs_no_link(id) || !rests_on_links(id)), "{passed:?}");
        assert!(passed.contains(&"folder.dot-dot"));
        assert_has(&run.printed, &["folder.link", "did not make it", "no way out through one was tried"]);
    });
    filtered.join().unwrap();
}
