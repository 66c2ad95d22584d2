//! Random trees, links and policies, against the model, the kernel and cap-std.
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::fs::MetadataExt,
    path::PathBuf,
};

use batas_boundary::{Error, Policy};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{
    model::{Entry, Glob, Model, Place, Refusal, collapsed},
    tree::{Tree, list, read, rename},
};

/// `p` is always allowed, `q` sometimes and `pp` never.
const TOPS: &[&str] = &["p", "q", "pp"];
const NAMES: &[&str] = if cfg!(target_os = "linux") { &["a", "b", "c", "A"] } else { &["a", "b", "c"] };

fn name() -> impl Strategy<Value = &'static str> {
    select(NAMES)
}

fn step() -> impl Strategy<Value = &'static str> {
    prop_oneof![8 => name(), 3 => Just(".."), 1 => select(TOPS)]
}

/// A link's target is either any steps, or the way to an entry that exists.
#[derive(Clone, Debug)]
enum Plan {
    Plain(Entry),
    LinkTo { entry: Index, absolute: bool },
}

fn entries() -> impl Strategy<Value = BTreeMap<Place, Entry>> {
    let plan = prop_oneof![
        3 => Just(Plan::Plain(Entry::Folder)),
        3 => Just(Plan::Plain(Entry::File)),
        2 => vec(step(), 1..5).prop_map(|target| Plan::Plain(Entry::Link { absolute: false, target })),
        3 => any::<(Index, bool)>().prop_map(|(entry, absolute)| Plan::LinkTo { entry, absolute }),
    ];
    vec((any::<Index>(), name(), plan), 15..45).prop_map(|plans| {
        let mut entries: BTreeMap<_, _> = TOPS.iter().map(|top| (vec![*top], Entry::Folder)).collect();
        for (parent, name, plan) in plans {
            let parent = parent.get(&folders(&entries)).clone();
            let entry = match plan {
                Plan::Plain(entry) => entry,
                Plan::LinkTo { entry, absolute } => {
                    let place = entries.keys().nth(entry.index(entries.len())).unwrap();
                    let common = parent.iter().zip(place).take_while(|(a, b)| a == b).count().min(place.len() - 1);
                    let relative = [&vec![".."; parent.len() - common], &place[common..]].concat();
                    Entry::Link { absolute, target: if absolute { place.clone() } else { relative } }
                }
            };
            entries.entry([parent, vec![name]].concat()).or_insert(entry);
        }
        entries
    })
}

fn folders(entries: &BTreeMap<Place, Entry>) -> Vec<Place> {
    entries.iter().filter(|(_, entry)| **entry == Entry::Folder).map(|(place, _)| place.clone()).collect()
}

fn model() -> impl Strategy<Value = Model> {
    let floating = prop_oneof![vec(name(), 1..4), (name(), name()).prop_map(|(first, last)| vec![first, "*", last])];
    let globs = || vec((floating.clone(), any::<Option<Index>>()), 0..3);
    (entries(), any::<bool>(), vec(any::<(Index, bool)>(), 0..3), globs(), globs()).prop_map(
        |(entries, with_q, marks, deny, protect)| {
            let tops = &TOPS[..if with_q { 2 } else { 1 }];
            let mut inside = folders(&entries);
            inside.retain(|folder| tops.contains(&folder[0]));
            let glob = |(parts, anchor): (Place, Option<Index>)| match anchor {
                Some(anchor) => Glob { anchored: true, parts: [anchor.get(&inside), &["*"][..]].concat() },
                None => Glob { anchored: false, parts },
            };
            Model {
                allowed: tops.iter().map(|top| vec![*top]).collect(),
                marks: marks.into_iter().map(|(dir, writable)| (dir.get(&inside).clone(), writable)).collect(),
                deny: deny.into_iter().map(glob).collect(),
                protect: protect.into_iter().map(glob).collect(),
                entries,
            }
        },
    )
}

/// Paths that start at an entry, since most others lead nowhere.
type Probe = (Index, Place);

fn probe() -> impl Strategy<Value = Probe> {
    (any::<Index>(), vec(step(), 0..3))
}

fn path_of(entries: &BTreeMap<Place, Entry>, (start, steps): &Probe) -> Place {
    [entries.keys().nth(start.index(entries.len())).unwrap(), &steps[..]].concat()
}

fn on_disk(entries: &BTreeMap<Place, Entry>) -> Tree {
    let tree = Tree::new(&[]);
    for (place, entry) in entries {
        let path = place.join("/");
        tree.add(&match entry {
            Entry::File => path,
            Entry::Folder => path + "/",
            Entry::Link { absolute, target } => {
                format!("{path} -> {}{}", if *absolute { "@/" } else { "" }, target.join("/"))
            }
        });
    }
    tree
}

fn policy_of(model: &Model, tree: &Tree) -> Policy {
    let glob = |glob: &Glob| format!("{}{}", if glob.anchored { "@/" } else { "" }, glob.parts.join("/"));
    let mark = |writable: &bool| if *writable { "writable" } else { "read-only" };
    let flags: Vec<_> = (model.allowed.iter().map(|dir| dir.join("/")))
        .chain(model.marks.iter().map(|(dir, writable)| format!("--{}-dir={}", mark(writable), dir.join("/"))))
        .chain(model.deny.iter().map(|rule| format!("--deny={}", glob(rule))))
        .chain(model.protect.iter().map(|rule| format!("--protect={}", glob(rule))))
        .collect();
    tree.policy(&flags.iter().map(String::as_str).collect::<Vec<_>>())
}

fn absolute(tree: &Tree, path: &[&str]) -> String {
    tree.text(&format!("@/{}", path.join("/")))
}

fn verdict<T>(outcome: Result<T, Error>) -> Result<T, Refusal> {
    outcome.map_err(|error| if matches!(error, Error::Denied(_)) { Refusal::Denied } else { Refusal::Failed })
}

fn is_through_link<T>(outcome: &Result<T, Error>) -> bool {
    matches!(outcome, Err(Error::Denied(denial)) if denial.rule().is_some_and(|rule| rule.contains("through a link")))
}

/// The path and inode of each entry that the model restricts.
fn restricted(model: &Model, tree: &Tree) -> BTreeSet<(PathBuf, u64)> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![tree.top.clone()]);
    while let Some(path) = pending.pop() {
        let meta = path.symlink_metadata().unwrap();
        if meta.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let names: Vec<_> = path.strip_prefix(&tree.top).unwrap().iter().map(|name| name.to_str().unwrap()).collect();
        if model.is_restricted(&names) {
            found.insert((path, meta.ino()));
        }
    }
    found
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn verdicts_agree_with_the_model_and_files_with_the_kernel(model in model(), probes in vec(probe(), 40)) {
        let tree = on_disk(&model.entries);
        let policy = policy_of(&model, &tree);
        for path in probes.iter().map(|probe| path_of(&model.entries, probe)) {
            let text = absolute(&tree, &path);
            // The model knows nothing of the names that links give, which have tests of their own. They only add rules.
            if is_through_link(&policy.locate(&text)) {
                continue;
            }
            let content = verdict(read(&policy, &text));
            prop_assert_eq!(&content, &model.read(&path).map(|place| place.join("/")), "read {}", text);
            if let Ok(content) = content {
                prop_assert_eq!(content, fs::read_to_string(absolute(&tree, &collapsed(&path))).unwrap());
            }
            let names = verdict(list(&policy, &text)).map(|names| names.join(" "));
            let is_shown = |name: &&str| {
                let entry = policy.locate(&text).and_then(|folder| policy.original_at(&folder.join(name.as_ref())));
                !is_through_link(&entry)
            };
            let expected = model.list(&path).map(|names| names.into_iter().filter(is_shown).collect::<Vec<_>>().join(" "));
            prop_assert_eq!(names, expected, "list {}", text);
            for (slot, follow_last) in [(policy.slot(&text), true), (policy.entry_slot(&text), false)] {
                if is_through_link(&slot) {
                    continue;
                }
                let expected = model.change(&path, follow_last).map(|place| tree.at(place.join("/")));
                prop_assert_eq!(verdict(slot).map(|slot| slot.location().path()), expected, "change {}", text);
            }
        }
    }

    #[test]
    fn no_moves_take_or_make_a_restricted_entry(model in model(), moves in vec((any::<Index>(), probe(), name()), 60)) {
        let tree = on_disk(&model.entries);
        let policy = policy_of(&model, &tree);
        let before = restricted(&model, &tree);
        for (from, folder, name) in moves {
            let from = absolute(&tree, &path_of(&model.entries, &(from, Vec::new())));
            let to = absolute(&tree, &[path_of(&model.entries, &folder), vec![name]].concat());
            if rename(&policy, &from, &to).is_ok() {
                prop_assert_eq!(&restricted(&model, &tree), &before, "move {} to {}", from, to);
            }
        }
    }

    /// cap-std takes one directory, and no link that is absolute or leaves it and comes back.
    #[test]
    fn files_agree_with_cap_std(mut entries in entries(), probes in vec((any::<Index>(), vec(name(), 0..3)), 40)) {
        entries.retain(|_, entry| !matches!(entry, Entry::Link { target, .. } if target.contains(&"p")));
        let tree = on_disk(&entries);
        entries.retain(|place, _| place[0] == "p");
        let policy = tree.policy(&[]);
        let theirs = cap_std::fs::Dir::open_ambient_dir(tree.at("p"), cap_std::ambient_authority()).unwrap();
        for path in probes.iter().map(|probe| format!("./{}", path_of(&entries, probe)[1..].join("/"))) {
            let expected = theirs.metadata(&path).map(|meta| cap_std::fs::MetadataExt::ino(&meta)).map_err(|error| {
                if error.kind() == io::ErrorKind::PermissionDenied { Refusal::Denied } else { Refusal::Failed }
            });
            prop_assert_eq!(verdict(policy.describe(&path)).map(|(meta, _)| meta.inode), expected, "{}", path);
            prop_assert_eq!(read(&policy, &path).ok(), theirs.read_to_string(&path).ok(), "{}", path);
        }
    }
}
