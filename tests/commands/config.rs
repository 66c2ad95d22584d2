//! `--config`.

use serde_json::json;

use super::{assert_stops, explained};
use crate::support::Disk;

const SAMPLE: &str = include_str!("../samples/config-format-1.toml");

#[test]
fn the_stored_sample_means_what_the_same_flags_mean() {
    let disk = Disk::new();
    disk.mkdir("conf/project/vendor/patches");
    disk.mkdir("conf/notes");
    let flags = "conf/project --read-only-dir conf/project/vendor --writable-dir conf/project/vendor/patches --safe \
                 --deny *.log --protect Cargo.lock --roots confine --sandbox off --hide-paths --notes conf/notes \
                 --disable-tool read_media_file --state-dir conf/history --audit conf/audit.jsonl";
    let from_flags = explained(&disk, &flags.split(' ').collect::<Vec<_>>());

    for saved in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let config = disk.write("conf/batas.toml", saved);
        let mut from_file = explained(&disk, &["--config", "conf/batas.toml"]);
        from_file["denied"].as_array_mut().unwrap().retain(|rule| rule["glob"] != config);
        assert_eq!(from_file, from_flags);
    }
    disk.write("conf/project/a.txt", "line\n".repeat(1000));
    let answer = disk.serve(&["--config", "conf/batas.toml"]).read("project/a.txt");
    assert!(answer.ok().len() < 1000 && answer.field("content").is_null());
}

#[test]
fn flags_add_to_lists_and_override_single_values() {
    let disk = Disk::new();
    disk.write("batas.toml", "dirs = ['project']\ndeny = ['a']\nroots = 'merge'\nread-only = true");
    let report = explained(&disk, &["--config", "batas.toml", "--deny", "b", "--roots", "ignore", "outside"]);
    let directories: Vec<_> = report["directories"].as_array().unwrap().iter().map(|dir| &dir["writable"]).collect();
    assert_eq!(directories, [false, false]);
    assert_eq!(json!([report["denied"][0]["glob"], report["denied"][1]["glob"]]), json!(["a", "b"]));
    assert_eq!(report["roots"]["mode"], "ignore");
}

#[test]
fn a_fault_stops_the_start_and_names_its_line() {
    let disk = Disk::new();
    for (rest, saying) in [
        ("\nreadonly = true", ["line 3", "\"read-only\""]),
        ("read_only = true", ["line 2", "\"read-only\""]),
        ("read-only = 'yes'", ["line 2", "boolean"]),
        ("roots = 'confined'", ["line 2", "confine"]),
        ("deny = [", ["line 2", "batas.toml"]),
        ("dirs = ['outside']", ["line 2", "duplicate"]),
        ("deny = [\n'a',\n'[z-a]',\n]", ["line 4", "glob"]),
        ("read-only-dir = [\n'outside',\n'gone']", ["line 4", "gone"]),
        ("read-only = true\nwritable-dir = 'project'", ["line 3", "contradicts"]),
        ("format = 2", ["line 2", "format 1"]),
        ("[users.ana]", ["line 2", "--http"]),
    ] {
        disk.write("batas.toml", format!("dirs = ['project']\n{rest}"));
        assert_stops(&disk, &["--config", "batas.toml"], &saying);
    }
    disk.write("batas.toml", "");
    assert_stops(&disk, &["--config", "batas.toml"], &["no `dirs`"]);
    assert_stops(&disk, &["--config", "gone.toml", "project"], &["gone.toml"]);
    disk.write("batas.toml", b"\xff\xfed\0i\0r\0s\0");
    assert_stops(&disk, &["--config", "batas.toml", "project"], &["UTF-8"]);
}

#[test]
fn a_config_inside_an_allowed_directory_is_out_of_reach() {
    let disk = Disk::new();
    disk.write("project/batas.toml", "dirs = ['.']");
    let mut server = disk.serve(&["--config", "project/batas.toml"]);
    server.read("batas.toml").denied();
    server.call("write_file", json!({"path": "batas.toml", "content": "dirs = ['/']"})).denied();
    assert_eq!(disk.read("project/batas.toml"), "dirs = ['.']");
}

#[test]
fn safe_is_on_unless_the_last_word_on_it_turns_it_off() {
    let disk = Disk::new();
    disk.write("project/.env", "A=1");
    disk.write("off.toml", "safe = false");
    disk.write("on.toml", "safe = true");
    disk.write("silent.toml", "");
    for (options, is_safe) in [
        (&[][..], true),
        (&["--no-safe"], false),
        (&["--no-safe", "--safe"], true),
        (&["--safe", "--no-safe"], false),
        (&["--config", "silent.toml"], true),
        (&["--config", "off.toml"], false),
        (&["--config", "off.toml", "--safe"], true),
        (&["--config", "on.toml", "--no-safe"], false),
    ] {
        assert_eq!(disk.serve(&[options, &["project"]].concat()).read(".env").is_error(), is_safe, "{options:?}");
    }
}
