//! Kills, torn and damaged logs, and several servers. `BATAS_KILLS=1000` makes the long run.

use std::{
    fs::{self, File},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::json;

use super::{swap, view};
use crate::{
    changes::{
        model::{self, Model},
        rig::count,
    },
    support::{Answer, Disk, assert_has},
};

#[test]
fn a_kill_while_staging_loses_nothing_that_was_acknowledged() {
    for seed in 0..count("BATAS_KILLS", 12) {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        let (start, mut server, started) = (disk.portrait(), disk.serve_staged(&[]), Instant::now());
        let (tool, arguments) = model.change(&mut random, 30_000);
        server.call(tool, arguments).ok();
        let (pace, mut states) = (started.elapsed(), vec![model.items.clone()]);
        for _ in 0..4 {
            let (tool, arguments) = model.change(&mut random, 30_000);
            server.send_call(tool, arguments);
            states.push(model.items.clone());
        }
        thread::sleep(pace.mul_f64(random.f64() * 2.0));
        server.child.kill().unwrap();
        server.finish();
        let acknowledged = server.unclaimed.drain(..).map(Answer).inspect(|answer| assert!(!answer.is_error())).count();
        assert_eq!(disk.portrait(), start, "seed {seed}");

        let mut server = disk.serve_staged(&[]);
        server.write("after", "the kill").ok();
        server.delete("after").ok();
        disk.approve(&["apply"]);
        let found = model::read(&model.tops);
        assert!(states[acknowledged..].contains(&found), "seed {seed}: {acknowledged} acknowledged");
        assert_eq!(view(&mut server, &model.tops[0], &found), found, "seed {seed}");
    }
}

/// A swap looks the same before and after, so only the protocol can keep it from being made twice.
#[test]
fn a_kill_while_applying_leaves_the_stage_applied_once() {
    let (mut pace, mut midway, kills) = (Duration::from_millis(20), 0, count("BATAS_KILLS", 16));
    for seed in 0..kills {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        let mut server = disk.serve_staged(&[]);
        server.apply(json!(model.steps(&mut random, 6))).ok();
        let [left, right] = ["left", "right"].map(|name| disk.write(&format!("project/{name}"), name));
        let start = disk.portrait();
        server.apply(swap("left", "right")).ok();
        let file = |text: &str| model::Item::File(text.to_owned());
        model.items.extend([(left.into(), file("right")), (right.into(), file("left"))]);

        let mut applying = disk.command(&["apply"]).stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        let is_begun = || disk.history().join("stage-next").exists();
        while !is_begun() && applying.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
        thread::sleep(pace.mul_f64(random.f64()));
        applying.kill().unwrap();
        pace = if applying.wait().unwrap().success() { pace / 2 } else { pace * 5 / 4 };
        midway += usize::from(is_begun());

        match seed % 3 {
            0 => server = disk.serve_staged(&[]),
            1 => drop(disk.approve(&["history"])),
            _ => drop(disk.approve(&["apply"])),
        }
        assert_eq!(view(&mut server, &model.tops[0], &model.items), model.items, "seed {seed}: the view");
        disk.approve(&["apply"]);
        assert_eq!(model::read(&model.tops), model.items, "seed {seed}: the disk");
        disk.approve(&["undo"]);
        assert_eq!(disk.portrait(), start, "seed {seed}: undone");
    }
    println!("{kills} kills: {midway} before the next log was in place");
}

/// The state that a kill leaves just after the last rename in the folder, which random kills seldom hit.
#[test]
fn a_swap_that_was_made_but_not_yet_entered_is_not_made_again() {
    let disk = Disk::new();
    disk.write("project/left", "left");
    disk.write("project/right", "right");
    let mut server = disk.serve_staged(&[]);
    server.apply(swap("left", "right")).ok();
    let at = |name: &str| disk.history().join(name);
    let staged = fs::read(at("stage")).unwrap();
    disk.approve(&["apply"]);
    fs::rename(at("stage"), at("stage-next")).unwrap();
    fs::write(at("stage"), [&staged[..], &[0]].concat()).unwrap();
    fs::rename(at("entries/1"), at("pending/1")).unwrap();

    assert_has(server.read("left").error(), &["interrupted"]);
    assert_has(server.write("new", "text").error(), &["interrupted"]);
    assert_has(&disk.approve(&["apply"]), &["Nothing is staged"]);
    assert_eq!(disk.read("project/left"), "right");
    assert_eq!(server.read("left").ok(), "right");
}

#[test]
fn a_torn_end_is_written_over_and_damage_stops_everything() {
    let disk = Disk::new();
    let mut server = disk.serve_staged(&[]);
    server.write("first", "first").ok();
    let log = disk.history().join("stage");
    let whole = fs::metadata(&log).unwrap().len();
    server.write("second", "second").ok();
    File::options().write(true).open(&log).unwrap().set_len(whole + 50).unwrap();
    server.read("second").error();
    server.write("third", "third").ok();
    assert_eq!(disk.serve_staged(&[]).read("third").ok(), "third");

    let mut bytes = fs::read(&log).unwrap();
    bytes[80] ^= 1;
    fs::write(&log, &bytes).unwrap();
    assert_has(disk.serve_staged(&[]).write("fourth", "fourth").error(), &["damaged"]);
    assert_has(&disk.fail_to_approve(&["apply"]), &["damaged"]);
    assert_eq!(fs::read(&log).unwrap(), bytes);
}

#[test]
fn two_servers_and_the_person_share_one_stage() {
    const LINES: usize = 20;
    let disk = Disk::new();
    disk.write("project/shared", "");
    thread::scope(|scope| {
        for name in ["a", "b"] {
            let mut server = disk.serve_staged(&[]);
            scope.spawn(move || {
                for line in 0..LINES {
                    server.append("shared", &format!("{name}{line}\n")).ok();
                }
            });
        }
        (0..4).for_each(|_| drop(disk.approve(&["apply"])));
    });
    disk.approve(&["apply"]);
    let text = disk.read("project/shared");
    for name in ["a", "b"] {
        let own: Vec<_> = text.lines().filter_map(|line| line.strip_prefix(name)?.parse::<usize>().ok()).collect();
        assert_eq!(own, Vec::from_iter(0..LINES));
    }
}
