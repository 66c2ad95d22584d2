//! The model-based tests, staged. `BATAS_STAGE_SEEDS=500` makes the long run.

use fastrand::Rng;
use serde_json::json;

use super::view;
use crate::{
    changes::{
        model::{self, Model},
        rig::count,
    },
    support::{Disk, Server},
};

/// Stages random calls of every tool, batches among them, and takes some back.
fn stage_some(server: &mut Server, model: &mut Model, random: &mut Rng, is_of_batches: bool) {
    for _ in 0..8 {
        let before = model.clone();
        let answer = if is_of_batches {
            let count = random.usize(1..4);
            server.apply(json!(model.steps(random, count)))
        } else {
            let (tool, arguments) = model.change(random, 3000);
            server.call(tool, arguments)
        };
        answer.ok();
        if let Some(id) = answer.field("change").as_u64().filter(|_| random.u8(..4) == 0) {
            let undo = server.undo(id).id();
            if random.bool() {
                *model = before;
            } else {
                server.undo(undo).ok();
            }
        }
    }
}

fn each_seed(check: impl Fn(u64, &Disk, &mut Server, &Model, &mut Rng)) {
    for seed in 0..count("BATAS_STAGE_SEEDS", 12) {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        let (start, mut server) = (disk.portrait(), disk.serve_staged(&[]));
        stage_some(&mut server, &mut model, &mut random, seed % 3 != 0);
        assert_eq!(view(&mut server, &model.tops[0], &model.items), model.items, "seed {seed}: the view");
        assert_eq!(disk.portrait(), start, "seed {seed}: the disk was touched");
        check(seed, &disk, &mut server, &model, &mut random);
    }
}

#[test]
fn the_view_is_the_model_and_so_is_the_disk_once_applied_and_one_undo_gives_the_start() {
    each_seed(|seed, disk, server, model, _| {
        let start = disk.portrait();
        assert_eq!(view(&mut disk.serve_staged(&[]), &model.tops[0], &model.items), model.items, "seed {seed}: anew");
        let is_change = disk.approve(&["apply"]).contains("as change");
        assert_eq!(model::read(&model.tops), model.items, "seed {seed}: applied");
        assert_eq!(view(server, &model.tops[0], &model.items), model.items, "seed {seed}: the view afterwards");
        assert_eq!(server.changes(), "No changes");
        if is_change {
            disk.approve(&["undo"]);
        }
        assert_eq!(disk.portrait(), start, "seed {seed}: undone");
    });
}

#[test]
fn applying_in_parts_never_changes_the_view_and_ends_at_the_model() {
    each_seed(|seed, disk, server, model, random| {
        for _ in 0..3 {
            let paths: Vec<_> = model::read(&model.tops).into_keys().chain(model.items.keys().cloned()).collect();
            let path = random.choice(paths).unwrap();
            disk.approve(&["apply", "--path", path.to_str().unwrap()]);
            assert_eq!(view(server, &model.tops[0], &model.items), model.items, "seed {seed}: after {path:?}");
        }
        disk.approve(&["apply"]);
        assert_eq!(model::read(&model.tops), model.items, "seed {seed}");
    });
}

#[test]
fn what_is_left_after_discarding_a_part_is_applied_as_it_is_shown() {
    each_seed(|seed, disk, server, model, random| {
        let start = disk.portrait();
        let paths: Vec<_> = model::read(&model.tops).into_keys().chain(model.items.keys().cloned()).collect();
        disk.approve(&["discard", "--path", random.choice(paths).unwrap().to_str().unwrap()]);
        assert_eq!(disk.portrait(), start, "seed {seed}");
        let look = |server: &mut Server| {
            let found = server.pages("grep_files", json!({"path": ".", "pattern": "."}));
            (server.pages("directory_tree", json!({"path": "."})), found)
        };
        let shown = look(server);
        disk.approve(&["apply"]);
        assert_eq!(look(&mut disk.serve(&["project"])), shown, "seed {seed}");
    });
}
