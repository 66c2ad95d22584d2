//! `batas explain`.

use batas_boundary::{safe, wall::landlock_abi};
use serde_json::{Value, json};

use super::{explained, printed};
use crate::support::{Disk, assert_has};

const OPTIONS: [&str; 6] = ["--safe", "--deny", "*.log", "--read-only-dir", "project/vendor", "project"];

#[test]
#[cfg(unix)]
fn each_verdict_names_its_rule_and_is_what_the_server_does() {
    let disk = Disk::new();
    disk.link("project/out", "../outside");
    disk.link("project/alias", ".env");
    let outside = disk.path("outside/secret.txt");
    let on_disk = |path| disk.top.join("project").join(path);
    let cases = [
        ("a.txt", "inside"),
        (".env.example", "inside"),
        (".env", "--safe (deny .env)"),
        ("alias", "--safe (deny .env)"),
        ("Build.LOG", "--deny *.log"),
        (".git/config", "--safe (protect .git)"),
        ("vendor/a.txt", "--read-only-dir"),
        ("out/secret.txt", "a link leads outside"),
        (&outside, "outside the allowed"),
    ];
    for (path, _) in cases {
        disk.write(on_disk(path).to_str().unwrap(), "old");
    }
    let mut server = disk.serve(&OPTIONS);
    for (path, rule) in cases {
        let verdict = explained(&disk, &[&OPTIONS[..], &["--path", path]].concat())["paths"][0].take();
        assert_has(verdict["rule"].as_str().unwrap(), &[rule]);
        assert_eq!(verdict["read"], !server.read(path).is_error(), "{path}");
        server.call("write_file", json!({"path": path, "content": "new"}));
        assert_eq!(verdict["write"], disk.read(on_disk(path).to_str().unwrap()) == "new", "{path}");
    }
}

#[test]
fn a_verdict_comes_first_and_the_globs_only_when_asked_for() {
    let disk = Disk::new();
    let asked = ["explain", "--safe", "--allow", "test.pem", "project", "--path", ".env", "--path", "test.pem"];
    let text = printed(&disk, &asked);
    assert!(text.starts_with(".env is denied: it cannot be read or changed.\n") && !text.contains("*.kdbx"), "{text}");
    assert_has(&text, &["--safe (deny .env), which --allow", "test.pem can be read and changed."]);
    let verbose = printed(&disk, &[&asked[..], &["--verbose"]].concat());
    assert!(verbose.starts_with(&text));
    assert_has(&verbose, &["*.kdbx", "Exempt from the rules of --safe"]);
    assert_eq!(explained(&disk, &asked[1..])["allowed"][0]["glob"], "test.pem");
}

#[test]
fn the_kernel_is_named_only_for_rules_that_it_holds() {
    let disk = Disk::new();
    disk.mkdir("project/vendor");
    let walls = |sandbox| {
        let report = explained(&disk, &[&OPTIONS[..], &["--read-only-dir", "outside", "--sandbox", sandbox]].concat());
        let rules = report["directories"].as_array().unwrap().iter().chain([&report["denied"][0]]);
        rules.map(|rule| rule["wall"].clone()).collect::<Value>()
    };
    let kernel = if landlock_abi().is_some() { "kernel" } else { "handles" };
    assert_eq!(walls("auto"), json!([kernel, "handles", kernel, "handles"]));
    assert_eq!(walls("strict"), walls("auto"));
    assert_eq!(walls("off"), json!(["handles", "handles", "handles", "handles"]));
}

#[test]
fn it_says_whether_a_client_can_move_the_boundary() {
    let disk = Disk::new();
    for (option, widens) in [("--plain", false), ("--roots=merge", true), ("--confine-roots", false), ("--safe", false)]
    {
        assert_eq!(explained(&disk, &[option, "project"])["roots"]["clientCanWiden"], widens, "{option}");
    }
    assert_has(&printed(&disk, &["explain", "--roots", "replace", "project"]), &["yes", "Roots replace them"]);
}

#[test]
fn host_paths_and_notes_get_a_verdict_when_a_client_could_not_name_them() {
    let disk = Disk::new();
    let (file, note) = (disk.path("project/a.txt"), disk.path("outside/a.md"));
    let report = explained(&disk, &["--hide-paths", "--notes", "outside", "project", "--path", &file, "--path", &note]);
    let access = |verdict: &Value| json!([verdict["read"], verdict["write"]]);
    assert_eq!(
        report["paths"].as_array().unwrap().iter().map(access).collect::<Value>(),
        json!([[true, true], [true, false]])
    );
}

#[test]
#[cfg(unix)]
fn it_changes_nothing_and_prints_no_control_characters() {
    let disk = Disk::new();
    let hostile = "\u{1b}cname\n  read only";
    disk.mkdir(hostile);
    let before = disk.snapshot("");
    let text = printed(&disk, &["explain", "--audit", "audit.jsonl", "--deny", hostile, "--path", hostile, hostile]);
    assert!(!text.contains('\u{1b}') && !text.contains("\n  read only"), "{text}");
    assert_eq!(disk.snapshot(""), before);
}

#[test]
fn it_and_the_manual_list_the_safe_rules_exactly() {
    let rules = [safe::DENY, safe::NOT_DENIED, safe::PROTECT].concat();
    let text = printed(&Disk::new(), &["explain", "--safe", "project"]);
    assert!(rules.iter().all(|rule| text.split_whitespace().any(|word| word == *rule)), "{text}");

    let manual = include_str!("../../docs/policy.md");
    let rows = manual
        .lines()
        .filter(|line| ["| Denied", "| Not denied", "| Protected"].iter().any(|start| line.starts_with(start)));
    assert_eq!(rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect::<Vec<_>>(), rules);
}
