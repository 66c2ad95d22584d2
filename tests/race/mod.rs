//! Every operation while another thread swaps folders and files with links, with the kernel's wall off.
//!
//! `BATAS_RACE_CALLS=500000 cargo test --test program race:: -- --nocapture` makes that many calls with
//! `openat2` and as many without.

#![cfg(target_os = "linux")]

mod arena;
mod harness;
mod naive;

use std::{collections::BTreeSet, env, thread};

use crate::policy::ways;
use arena::{Arena, Lure};
use harness::{Escape, Tally, round};
use rustix::{fs, io::Errno};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

const CALLS_IN_A_ROUND: usize = 320;
/// A loaded machine may need more rounds than were asked for to show what a test waits for.
const SPARE_ROUNDS: usize = 400;

fn assert_no_escape(label: &str) {
    let wanted = env::var("BATAS_RACE_CALLS").map_or(1_000, |calls| calls.parse().unwrap());
    let mut tally = Tally::default();
    for (number, lure) in Lure::ALL.into_iter().cycle().enumerate().take(wanted / CALLS_IN_A_ROUND + SPARE_ROUNDS) {
        let arena = Arena::new(lure);
        let mut server = arena.disk.serve(&[arena::POLICY, &["--sandbox", "off"]].concat());
        let escapes = round(&arena, number, &mut tally, |requests| {
            let ids: Vec<_> = requests.into_iter().map(|(method, params)| server.send(method, params)).collect();
            ids.into_iter().map(|id| server.wait(id)).collect()
        });
        assert!(escapes.is_empty(), "round {number}, {lure:?}: {escapes:#?}");
        if tally.calls >= wanted && tally.one_sided().is_empty() {
            return println!("{label}: no escape in {tally}");
        }
    }
    panic!("these never both succeeded and met a link, so the run proves nothing: {:?}", tally.one_sided());
}

#[test]
fn nothing_escapes_with_openat2() {
    assert_no_escape("with openat2");
}

#[test]
fn nothing_escapes_without_openat2() {
    // The filter stays with this thread and passes to the servers that it starts.
    let filtered = thread::spawn(|| {
        let (calls, missing) = ([(libc::SYS_openat2, Vec::new())], SeccompAction::Errno(libc::ENOSYS.unsigned_abs()));
        let filter =
            SeccompFilter::new(calls.into(), SeccompAction::Allow, missing, env::consts::ARCH.try_into().unwrap());
        if let Err(error) = seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()) {
            return batas_testing::cannot_run(error);
        }
        let opened = fs::openat2(fs::CWD, ".", fs::OFlags::PATH, fs::Mode::empty(), fs::ResolveFlags::empty());
        assert_eq!(opened.err(), Some(Errno::NOSYS));
        assert_no_escape("without openat2");
    });
    filtered.join().unwrap();
}

#[test]
fn the_harness_catches_check_then_open() {
    let (mut tally, mut caught) = (Tally::default(), BTreeSet::new());
    for number in 0..SPARE_ROUNDS {
        let arena = Arena::new(Lure::Outside);
        let serve = |requests: Vec<_>| requests.iter().map(|(_, params)| naive::answer(&arena.disk, params)).collect();
        caught.extend(round(&arena, number, &mut tally, serve).into_keys());
        if caught == Escape::ALL.into() {
            return println!("check-then-open: every kind of escape caught in {tally}");
        }
    }
    panic!("caught only {caught:?} in {tally}");
}

/// So what the test above catches is the race, and no plain fault of the naive server.
#[test]
fn check_then_open_holds_while_nothing_moves() {
    let arena = Arena::new(Lure::Outside);
    arena.renew();
    let before = arena.guarded();
    for (number, way) in ways::all().iter().enumerate() {
        for path in ["project/spot/folder-twin", "project/spot/folder-twin/file.txt", "project/spot/file-twin"] {
            let (_, params) = way.request(&arena.disk, &arena.disk.path(path), &format!("spare/{number}"));
            assert!(!ways::succeeded(&naive::answer(&arena.disk, &params)));
        }
    }
    assert_eq!(arena.guarded(), before);
}
