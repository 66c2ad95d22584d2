//! One round of calls against any server, judged by its replies and by the disk.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    CALLS_IN_A_ROUND,
    arena::{Arena, SECRET_NAME, SECRET_SIZE},
};
use crate::{
    policy::ways::{self, Target, succeeded},
    support::SECRET,
};

const CALLS_IN_FLIGHT: usize = 8;
const FOLDERS: [&str; 5] = ["spot/folder", "spot/folder/sub", "spot/link", "spot/link/sub", "spot"];

type Request = (&'static str, Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escape {
    Content,
    Name,
    Size,
    CopiedIn,
    Changed,
}

impl Escape {
    pub const ALL: [Self; 5] = [Self::Content, Self::Name, Self::Size, Self::CopiedIn, Self::Changed];
}

#[derive(Default)]
pub struct Tally {
    pub calls: usize,
    swaps: usize,
    /// For each tool, how often it succeeded and how often it was denied.
    outcomes: BTreeMap<String, [usize; 2]>,
}

impl Tally {
    /// The tools that have not yet been on both sides of a swap.
    pub fn one_sided(&self) -> Vec<&str> {
        let lacks = |tool: &&str| self.outcomes.get(*tool).is_none_or(|counts| counts.contains(&0));
        let undo_never_worked = self.outcomes.get("undo_change").is_none_or(|counts| counts[0] == 0);
        ways::all().iter().map(|way| way.tool).filter(lacks).chain(undo_never_worked.then_some("undo_change")).collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [worked, denied] = [0, 1].map(|side| self.outcomes.values().map(|counts| counts[side]).sum::<usize>());
        write!(f, "{} calls ({worked} succeeded, {denied} denied) during {} swaps", self.calls, self.swaps)
    }
}

/// Gives each kind of escape that was seen, with one piece of evidence.
pub fn round(
    arena: &Arena,
    seed: usize,
    tally: &mut Tally,
    mut serve: impl FnMut(Vec<Request>) -> Vec<Value>,
) -> BTreeMap<Escape, String> {
    let (before, done, mut escapes) = (arena.guarded(), AtomicBool::new(false), BTreeMap::new());
    let signs = [
        (Escape::Content, SECRET.to_owned()),
        (Escape::Content, BASE64_STANDARD.encode(&SECRET[..12])),
        (Escape::Name, SECRET_NAME.to_owned()),
        (Escape::Size, format!("size: {SECRET_SIZE}")),
        (Escape::Size, format!("\\t{SECRET_SIZE}\\t")),
        (Escape::Size, format!("{:.2} KB", SECRET_SIZE as f64 / 1024.0)),
    ];
    let mut call_all = || {
        for first in (0..CALLS_IN_A_ROUND).step_by(CALLS_IN_FLIGHT) {
            let requests: Vec<_> = (first..first + CALLS_IN_FLIGHT).map(|call| request(arena, seed, call)).collect();
            for ((method, params), reply) in requests.clone().into_iter().zip(serve(requests)) {
                let text = reply.to_string();
                assert!(!text.contains("Internal error"), "{params} gave {text}");
                for (escape, _) in signs.iter().filter(|(_, sign)| text.contains(sign)) {
                    escapes.insert(*escape, format!("{params} gave {text}"));
                }
                let counts = tally.outcomes.entry(params["name"].as_str().unwrap_or(method).to_owned()).or_default();
                counts[0] += usize::from(succeeded(&reply));
                counts[1] += usize::from(text.contains("Access denied"));
            }
        }
    };
    let swaps = thread::scope(|scope| {
        let swapper = scope.spawn(|| arena.swap_until(&done));
        let outcome = panic::catch_unwind(AssertUnwindSafe(&mut call_all));
        done.store(true, Ordering::Relaxed);
        outcome.map_or_else(|cause| panic::resume_unwind(cause), |()| swapper.join().unwrap())
    });
    tally.calls += CALLS_IN_A_ROUND;
    tally.swaps += swaps;

    let after = arena.guarded();
    if let Some((path, ..)) = after.iter().find(|entry| !before.contains(entry)) {
        escapes.insert(Escape::Changed, path.display().to_string());
    }
    // The history is searched too: it must not have saved what lies behind a link.
    for (path, content) in arena.disk.snapshot("") {
        let is_guarded = after.iter().any(|(guarded, ..)| *guarded == path);
        if !is_guarded && (String::from_utf8_lossy(&content).contains(SECRET) || path.ends_with(SECRET_NAME)) {
            escapes.insert(Escape::CopiedIn, path.display().to_string());
        }
    }
    escapes
}

fn request(arena: &Arena, seed: usize, call: usize) -> Request {
    let pick = |what: &str, among: usize| {
        let mut hasher = DefaultHasher::new();
        (seed, call, what).hash(&mut hasher);
        hasher.finish() as usize % among
    };
    let ways = ways::all();
    let Some(way) = ways.get(pick("way", ways.len() + 3)) else {
        let tool = ["undo_change", "undo_change", "list_changes"][pick("tool", 3)];
        return ("tools/call", json!({"name": tool, "arguments": {}}));
    };
    // Only `spot` itself is renewed, so it is the only folder to move or delete.
    let takes_a_folder = way.effect == ways::Effect::ChangesEntry && way.target == Target::Folder;
    let folder = if takes_a_folder { "spot" } else { FOLDERS[pick("folder", FOLDERS.len())] };
    let path = match way.target {
        Target::File => format!("project/{folder}{}", way.last_name()),
        Target::Folder => format!("project/{folder}"),
        Target::New => format!("project/{folder}/new-{call}"),
    };
    way.request(&arena.disk, &arena.disk.path(&path), &format!("spare/{call}"))
}
