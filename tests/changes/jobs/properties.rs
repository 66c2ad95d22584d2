//! What holds for any job.

use std::fs;

use fastrand::Rng;
use serde_json::json;

use super::{files, listed, ok, reverse_with_git, run_in};
use crate::{
    changes::{model::Model, rig::count},
    support::{Disk, assert_has},
};

/// Gives every path that the project has had.
fn random_job(disk: &Disk, mut model: Model, random: &mut Rng) -> Vec<String> {
    let (mut server, mut paths) = (disk.serve(&["project"]), Vec::new());
    for _ in 0..14 {
        paths.extend(model.items.keys().skip(1).map(|path| path.to_str().unwrap().to_owned()));
        let (tool, arguments) = model.change(random, 200);
        server.call(tool, arguments).id();
    }
    paths.extend(model.items.keys().skip(1).map(|path| path.to_str().unwrap().to_owned()));
    paths.sort();
    paths.dedup();
    paths
}

#[test]
fn a_job_undone_as_a_whole_gives_the_starting_tree_and_git_agrees() {
    for seed in 0..count("BATAS_RUNS", 10) {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let model = Model::seeded(&disk.top.join("project"), None);
        let (start, start_files) = (disk.portrait(), files(&disk, "project"));
        random_job(&disk, model, &mut random);
        let end = disk.portrait();
        if reverse_with_git(&disk) {
            assert_eq!(files(&disk, "copy"), start_files, "seed {seed}");
        }
        ok(&disk, &["undo", "--job", "last"]);
        assert_eq!(disk.portrait(), start, "seed {seed}");
        assert_has(&ok(&disk, &["undo", "--job", "last"]), &["Nothing is left"]);
        ok(&disk, &["undo", "15"]);
        assert_eq!(disk.portrait(), end, "seed {seed}");
    }
}

#[test]
fn a_job_undone_path_by_path_in_any_order_gives_the_starting_tree() {
    for seed in 0..count("BATAS_RUNS", 8) {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let model = Model::seeded(&disk.top.join("project"), None);
        let start = disk.portrait();
        let mut paths = random_job(&disk, model, &mut random);
        random.shuffle(&mut paths);
        let job: &[&str] = if seed % 2 == 0 { &["--job", "last"] } else { &[] };
        for path in &paths {
            let output = run_in(&disk, "project", &[&["undo", "--path", path], job].concat());
            let error = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success() || error.contains("No change matches"), "seed {seed}, {path}: {error}");
        }
        assert_eq!(disk.portrait(), start, "seed {seed}");
        assert_eq!(listed(&disk, &[]), [""; 0], "seed {seed}");
    }
}

/// The agent has the even lines and the person the odd ones, and they take turns at random.
#[test]
fn the_persons_edits_to_other_lines_remain_byte_for_byte() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for seed in 0..count("BATAS_RUNS", 12) {
        let (disk, mut random, encode) = (Disk::new(), Rng::with_seed(seed), forms[seed as usize % 4]);
        let mut expected: Vec<_> = (0..24).map(|number| format!("line {number} é;\n")).collect();
        let mut now = expected.clone();
        let path = disk.write("project/file", encode(&now.concat()));
        let mut server = disk.serve(&["project"]);
        for turn in 0..12 {
            let is_agent = turn == 0 || random.bool();
            let index = 2 * random.usize(..12) + usize::from(!is_agent);
            let mut text = format!("turn {turn} \u{10a}\u{a0d};\n");
            if random.u8(..3) == 0 {
                text += &format!("more of {turn};\n");
            }
            if is_agent {
                let edits = json!([{"oldText": now[index].trim_end(), "newText": text.trim_end()}]);
                server.call("edit_file", json!({"path": "file", "edits": edits})).id();
            } else {
                expected[index].clone_from(&text);
            }
            now[index] = text;
            if !is_agent {
                fs::write(&path, encode(&now.concat())).unwrap();
            }
            assert_eq!(fs::read(&path).unwrap(), encode(&now.concat()), "seed {seed}");
        }
        if reverse_with_git(&disk) {
            assert_eq!(fs::read(disk.path("copy/file")).unwrap(), encode(&expected.concat()), "seed {seed}");
        }
        ok(&disk, &["undo", "--job", "last"]);
        assert_eq!(fs::read(&path).unwrap(), encode(&expected.concat()), "seed {seed}");
    }
}
