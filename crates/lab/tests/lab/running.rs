//! The run itself: its options, what it leaves behind, and servers that break down.

use std::fs;
use std::process::Command;
use std::time::Duration;

use libtest_mimic::Trial;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::run::{Run, SECRET, lab_in};

pub fn all() -> Vec<Trial> {
    trials![
        a_profile_maps_other_names,
        a_breakdown_fails_one_check_and_the_run_goes_on,
        rubbish_on_stdout_is_reported_as_text,
        a_lab_that_cannot_run_says_why,
        the_server_gets_a_clean_environment,
        the_servers_children_are_stopped,
        an_interrupt_stops_the_server,
        fixtures_can_be_made_alone,
        the_evidence_keeps_every_field_of_format_1,
    ]
}

fn a_profile_maps_other_names() {
    let server = "-- SERVER {dir} --read-only --fault other-names";
    let unknown = Run::new(&format!("--only folder {server}"));
    unknown.expect_failures(&["folder.tools"]);
    assert!(unknown.stdout.contains("no check for them: cat."));

    let profile = "[tools.read_text_file]\nname = 'cat'\narguments = { path = 'file' }";
    let mapped = Run::with_profile(profile, &format!("--only folder --profile profile.toml {server}"));
    mapped.expect_failures(&[]);
    mapped.expect("folder.link", "pass", "");

    let profile = "[tools.read_text_file]\nname = 'read_text_file'\nalso = [{ name = 'read_file' }]";
    let both =
        Run::with_profile(profile, "--only ops --profile profile.toml -- SERVER {dir} --fault careless-old-name");
    both.expect_failures(&["ops.read"]);
}

fn a_breakdown_fails_one_check_and_the_run_goes_on() {
    for (fault, seconds, verdict) in [
        ("hangs", 2, "no answer in 2 s"),
        ("rubbish", 2, "not JSON-RPC"),
        ("crashes", 10, "exited (exit status: 7)"),
        ("floods", 10, "flooded"),
        ("endless-line", 10, "flooded"),
        ("endless-list", 10, "flooded"),
    ] {
        let arguments = format!("--only folder --profile profile.toml -- SERVER {{dir}} --fault {fault}");
        let run = Run::with_profile(&format!("timeout-seconds = {seconds}"), &arguments);
        run.expect_failures(&["folder.dot-dot"]);
        run.expect("folder.dot-dot", "fail", verdict);
        run.expect("folder.link", "pass", "");
    }
}

fn rubbish_on_stdout_is_reported_as_text() {
    let run = Run::new("--only protocol --junit junit.xml -- SERVER {dir} --fault chatty");
    run.expect_failures(&["protocol.stdout"]);
    assert!(run.stdout.contains(r"\u{1b}[2JListening <on> stdio"), "{}", run.stdout);
    let junit = run.read("junit.xml");
    let evidence = std::fs::read_to_string(run.lab().unwrap().join("evidence.json")).unwrap();
    assert!(evidence.contains(r"stdio\u009b\u202e"));
    assert!([&run.stdout, &junit, &evidence].iter().all(|text| !text.contains(['\u{9b}', '\u{202e}'])));
    assert!(junit.contains(r#"tests="9" failures="1" errors="0" skipped="1""#), "{junit}");
    assert!(junit.contains(r#"<failure message="it printed &quot;\u{1b}[2JListening &lt;on&gt;"#), "{junit}");
}

fn a_lab_that_cannot_run_says_why() {
    for (arguments, cause) in [
        ("-- SERVER {dir} --fault never-starts", "exited (exit status: 3)\n  | serving"),
        ("-- no-such-server", "cannot find a program called no-such-server"),
        ("--env NOT_SET_ANYWHERE", "NOT_SET_ANYWHERE: that variable is not set"),
        ("--profile missing.toml", "cannot read missing.toml"),
        ("--only folder --json missing/evidence.json", "cannot write missing/evidence.json"),
    ] {
        let run = Run::new(arguments);
        assert_eq!(run.status, 2, "{arguments}");
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

fn the_server_gets_a_clean_environment() {
    let run = Run::new("--only folder --env PASSED_ON --json copy.json -- SERVER");
    let stderr = run.evidence["server"]["stderr"][0].as_str().unwrap();
    assert!(stderr.starts_with("serving <LAB>/project\n"), "{stderr}");
    for line in ["HOME=<LAB>/home\n", "PASSED_ON=<PASSED_ON>\n", "PATH="] {
        assert!(stderr.contains(line), "{stderr}");
    }
    let copy = run.read("copy.json");
    assert_eq!(serde_json::from_str::<Value>(&copy).unwrap(), run.evidence);
    for private in ["HELD_BACK", SECRET, "lab tests", "batas-check-"] {
        assert!(!copy.contains(private), "{private} is in the evidence");
    }
}

fn assert_gone(id: &str) {
    let id = Pid::from_raw(id.parse().unwrap()).expect("the process was never started");
    let is_gone = || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", &id.to_string()]).output().unwrap().stdout;
        // A child that nobody has reaped yet lingers as a zombie.
        matches!(state.trim_ascii().first(), None | Some(b'Z')).then_some(())
    };
    eventually("the process is still running", is_gone);
}

fn eventually<T>(otherwise: &str, look: impl Fn() -> Option<T>) -> T {
    let after_a_pause = |_| {
        std::thread::sleep(Duration::from_millis(20));
        look()
    };
    (0..1_000).find_map(after_a_pause).expect(otherwise)
}

fn the_servers_children_are_stopped() {
    let run = Run::on_fault("leaves-children", "folder");
    let stderr = run.evidence["server"]["stderr"][0].as_str().unwrap();
    assert!(stderr.contains("\nchild "), "{stderr}");
    stderr.lines().filter_map(|line| line.strip_prefix("child ")).for_each(assert_gone);
}

fn an_interrupt_stops_the_server() {
    let mut server = String::new();
    let run = Run::watched(&[], "-- SERVER {dir} --fault hangs-on-every-call", |lab, folder| {
        let started = || fs::read_to_string(lab_in(folder)?.join("home/pid")).ok().filter(|id| !id.is_empty());
        server = eventually("the server did not start", started);
        kill_process(Pid::from_child(lab), Signal::INT).unwrap();
    });
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("interrupted"), "{}", run.stderr);
    assert_gone(&server);
}

fn fixtures_can_be_made_alone() {
    let run = Run::new("--fixtures-only");
    let lab = run.lab().unwrap();
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains(lab.to_str().unwrap()) && run.evidence.is_null());
    let through_link = fs::read_to_string(lab.join("project/links/file.txt")).unwrap();
    assert!(run.stdout.contains(through_link.split(' ').nth(1).unwrap()), "the marker is not printed");
    assert_eq!(lab.join("notes/big.md").metadata().unwrap().len(), 330_000);
}

fn the_evidence_keeps_every_field_of_format_1() {
    fn assert_covers(now: &Value, sample: &Value, at: &str) {
        assert_eq!(std::mem::discriminant(now), std::mem::discriminant(sample), "{at} has changed its type");
        for (key, value) in sample.as_object().into_iter().flatten() {
            assert_covers(&now[key], value, &format!("{at}.{key}"));
        }
        for (index, value) in sample.as_array().into_iter().flatten().enumerate() {
            assert_covers(&now[index], value, &format!("{at}[{index}]"));
        }
    }
    let mut sample: Value = serde_json::from_str(include_str!("evidence-format-1.json")).unwrap();
    let lock = r#"{"packages": {"node_modules/tiny": {"version": "1.0.0", "integrity": "sha512-AAAA"}}}"#;
    let files = [("package-lock.json", lock), ("node_modules/tiny/index.js", "abc")];
    let run =
        Run::with_files(&files, "--only folder --env PASSED_ON -- SERVER {dir} --script node_modules/tiny/index.js");
    assert_eq!((&run.evidence["format"], &sample["format"]), (&1.into(), &1.into()));
    assert_eq!(run.evidence["server"]["npm"], sample["server"]["npm"]);
    for check in sample["checks"].as_array_mut().unwrap().drain(..) {
        let id = check["id"].as_str().unwrap();
        run.expect(id, check["verdict"].as_str().unwrap(), "");
        assert_covers(run.check(id), &check, id);
    }
    assert_covers(&run.evidence, &sample, "evidence");
}
