//! This program beside the released one, on one state folder. `.ci/upgrade` builds that and runs these.

use std::{env, process::Command, thread, time::Duration};

use fastrand::Rng;

use super::model::{self, Model};
use crate::support::{Disk, Server, assert_has};

fn released(disk: &Disk, arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("BATAS_RELEASED").expect("BATAS_RELEASED names the released program"));
    command.args(arguments).current_dir(&disk.top).env("XDG_STATE_HOME", disk.top.join("state"));
    command
}

#[test]
#[ignore = "needs the released program: run .ci/upgrade"]
fn the_released_programs_history_lists_and_undoes_whole_also_while_both_run() {
    for seed in 0..8 {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        let mut servers = vec![Server::start(released(&disk, &["project"]))];
        let mut made = Vec::new();
        for turn in 0..24 {
            if turn == 12 {
                let listed = released(&disk, &["history", "--json"]).output().unwrap().stdout;
                assert_eq!(disk.run(&["history", "--json"]).stdout, listed);
                servers.push(disk.serve(&["project"]));
            }
            let (before, (tool, arguments), which) =
                (disk.portrait(), model.change(&mut random, 2000), turn % servers.len());
            made.push((servers[which].call(tool, arguments).id(), before));
        }
        assert!(made.iter().map(|(id, _)| *id).eq(1..=24) && servers[1].changes().lines().count() == 24);
        for (id, before) in made.into_iter().rev() {
            assert!(disk.run(&["undo"]).status.success(), "seed {seed}, change {id}");
            assert_eq!(disk.portrait(), before, "seed {seed}, change {id}");
        }
        assert_has(servers[0].undo(None).error(), &["no change to undo"]);
        servers[1].undo(48).ok();
        assert_has(servers[0].undo(None).ok(), &["Undid change 1"]);
        assert_has(&String::from_utf8_lossy(&disk.run(&["history", "--purge"]).stdout), &["Removed 50 changes"]);
        assert_eq!(servers[0].changes(), "No changes");
    }
}

#[test]
#[ignore = "needs the released program: run .ci/upgrade"]
fn what_the_released_program_was_killed_in_is_settled() {
    let disk = Disk::new();
    let start = Model::seeded(&disk.top.join("project"), None);
    for seed in 0..100 {
        let (mut model, mut random) = (start.clone(), Rng::with_seed(seed));
        let mut server = Server::start(released(&disk, &["project"]));
        for (tool, arguments) in (0..6).map(|_| model.change(&mut random, 300_000)) {
            server.send_call(tool, arguments);
        }
        thread::sleep(Duration::from_micros(random.u64(..12_000)));
        drop(server);
        let mut server = disk.serve(&["project"]);
        while !server.undo(None).is_error() {}
        assert_eq!(model::read(&start.tops), start.items, "seed {seed}: {}", server.undo(None).text());
    }
}
