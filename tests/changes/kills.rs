//! The server is killed at random moments during mixed changes. `BATAS_KILLS=1000` makes the long run.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::json;

use super::{
    model::{self, Item, Items, Model},
    rig::count,
};
use crate::support::{Answer, Disk, Server};

const CALLS: usize = 5;

/// Whether each entry is wholly as in one of two states, but for an append that was cut short.
fn is_between(found: &Items, old: &Items, new: &Items, tool: &str) -> bool {
    [found, old, new].into_iter().flat_map(Items::keys).all(|path| {
        match (found.get(path), old.get(path), new.get(path)) {
            (Some(Item::File(found)), Some(Item::File(old)), Some(Item::File(new))) if tool == "append_file" => {
                found.starts_with(old) && new.starts_with(found.trim_end_matches('\u{fffd}'))
            }
            (found, old, new) => found == old || found == new,
        }
    })
}

fn newest_id(listed: &str) -> u64 {
    listed.split(' ').next().unwrap().parse().unwrap_or(0)
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    kill_during_changes(|model, random| model.change(random, 300_000));
}

#[test]
fn after_a_kill_a_plan_of_many_steps_is_wholly_made_or_wholly_not() {
    kill_during_changes(|model, random| {
        let mut steps = model.steps(random, 12);
        // So that it is a change even if the other steps cancel out.
        let marker = model.tops[0].join(format!("made-{}", random.u64(..)));
        model.items.insert(marker.clone(), Item::Folder);
        steps.push(json!({"op": "mkdir", "path": marker}));
        ("apply_changes", json!({"changes": steps}))
    });
}

fn kill_during_changes(change: fn(&mut Model, &mut Rng) -> (&'static str, serde_json::Value)) {
    let disk = Disk::new();
    // Another filesystem where there is one, so that moves have to copy.
    let other = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let other = other.path().canonicalize().unwrap();
    let start = Model::seeded(&disk.top.join("project"), Some(&other));
    let serve = || disk.serve(&["project", other.to_str().unwrap()]);
    let pending = || fs::read_dir(disk.history().join("pending")).unwrap().count();
    let (mut server, mut pace) = (serve(), Duration::from_millis(10));
    let (kills, mut midway, mut committing) = (count("BATAS_KILLS", 48), 0, 0);
    for seed in 0..kills {
        let (mut model, mut random) = (start.clone(), Rng::with_seed(seed));
        let last_id = newest_id(&server.changes());
        let (mut states, mut calls) = (vec![model.items.clone()], Vec::new());
        while calls.len() < CALLS {
            let before = model.clone();
            calls.push(change(&mut model, &mut random));
            states.push(model.items.clone());
            if random.u8(..4) == 0 {
                model = before;
                calls.push(("undo_change", json!({})));
                states.push(model.items.clone());
            }
        }
        let acknowledged = kill_during(&mut server, &calls, &mut random, &mut pace);
        midway += pending();
        let mut killed = model::read(&start.tops);
        killed.retain(|path, _| !path.to_string_lossy().contains("/.batas-"));
        let fits = |at: usize| is_between(&killed, &states[at], &states[at + 1], calls[at].0);
        // Until recovery, a plan of many steps may have entries under temporary names.
        let is_batch = calls[0].0 == "apply_changes";
        assert!(is_batch || (acknowledged.min(calls.len() - 1)..calls.len()).any(fits), "seed {seed}: a file is torn");
        committing += usize::from(!states.contains(&killed));

        server = serve();
        let listed = server.changes();
        let recorded: Vec<_> = listed.lines().take_while(|line| newest_id(line) > last_id).collect();
        let (made, found) = (recorded.len(), model::read(&start.tops));
        let story = format!(
            "seed {seed}, {:?}:\n{}\n{}",
            calls.iter().map(|call| call.0).collect::<Vec<_>>(),
            recorded.join("\n"),
            server.stderr()
        );
        assert!(made >= acknowledged, "an acknowledged change is not in history; {story}");
        assert!(!listed.contains("interrupted"), "{story}");
        assert!(found == states[made], "history and the disk disagree, or litter is left: {:?}; {story}", found.keys());
        assert_eq!(pending(), 0, "{story}");
        while !server.undo_newest().is_error() {}
        assert!(model::read(&start.tops) == start.items, "undoing all did not restore the tree; {story}");
        assert!(server.undo_newest().error().contains("no change to undo"), "{story}");
    }
    println!(
        "{kills} kills: {midway} while a change was in progress, of which {committing} with only a part of it on the disk"
    );
}

/// Gives how many calls were acknowledged. `pace` follows how long a call takes on this machine.
fn kill_during(
    server: &mut Server,
    calls: &[(&str, serde_json::Value)],
    random: &mut Rng,
    pace: &mut Duration,
) -> usize {
    let (spared, started) = (random.usize(..calls.len() - 1), Instant::now());
    for (tool, arguments) in &calls[..spared] {
        server.call(tool, arguments.clone()).ok();
    }
    if spared > 0 {
        *pace = (*pace + started.elapsed() / spared as u32) / 2;
    }
    for (tool, arguments) in &calls[spared..] {
        server.send_call(tool, arguments.clone());
    }
    thread::sleep(pace.mul_f64(random.f64() * 1.5));
    server.child.kill().unwrap();
    server.finish();
    let answers = server.unclaimed.drain(..).map(Answer);
    spared + answers.inspect(|answer| assert!(!answer.is_error(), "{}", answer.text())).count()
}
