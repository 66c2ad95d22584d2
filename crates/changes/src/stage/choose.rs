//! The stage as the person at the terminal sees it: its net effect, and the part of that which a command is about.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::{Kind, Location, Policy, printable_path};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    live,
    log::Log,
    record::{Record, Terms, in_force, locations, net_effect},
    unreadable,
};
use crate::{
    Control, Error, Result,
    apply::recover,
    history::{History, Recorder},
    own_files::bytes_of,
    plan::{Needs, Plan, Step},
    show::{short_path, tally},
};

/// The revision of a stage that has never been used.
pub const NO_REVISION: &str = "0000000000000000";

/// Which part of the stage a command is about. Paths are absolute and real.
#[derive(Clone, Debug, Default)]
pub struct StagedPaths {
    /// A folder covers what is in it.
    pub paths: Vec<PathBuf>,
    /// With no paths, the known directory around this is meant.
    pub working_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Takes along what the chosen steps need.
    Apply,
    /// Takes along what needs the chosen steps.
    Discard,
}

/// A part of the stage. Nothing else can change the stage while this is held.
pub struct Chosen<'a> {
    pub(super) recorder: &'a Recorder,
    pub(super) history: &'a History,
    pub(super) log: Option<Log>,
    /// The net effect of the whole stage. Each step's causes are the ids of its records.
    pub(super) plan: Plan,
    pub(super) marked: Vec<bool>,
    /// A step that stays staged, with other contents than the log has.
    pub(super) amended: Option<usize>,
    /// The policy of the server in whose chat the person is; `None` at the terminal.
    pub(super) reach: Option<Policy>,
    /// The paths that were meant; none for everything.
    pub(super) paths: Vec<PathBuf>,
    /// All the terms in the stage, and for each step the indexes of those that it was staged under.
    pub(super) terms: Vec<Terms>,
    pub(super) terms_of: Vec<BTreeSet<usize>>,
    _turn: File,
}

impl Recorder {
    /// Settles what a killed process left first, so that the stage agrees with the disk.
    pub fn staged(&self, scope: &StagedPaths, action: Action) -> Result<Chosen<'_>> {
        self.staged_within(scope, action, None)
    }

    /// The same, without the steps that a policy would not let be made, and those that need them.
    pub(crate) fn staged_within(
        &self,
        scope: &StagedPaths,
        action: Action,
        reach: Option<&Policy>,
    ) -> Result<Chosen<'_>> {
        let history = self.history()?;
        let turn = live::lock(history, &Control::default())?;
        recover(self, reach);
        live::settle(history)?;
        let log = Log::read(&history.stage_path(), None, &history.store).map_err(unreadable)?;
        let records = in_force(log.as_ref().map_or(&[], |log| &log.records));
        let plan = net_effect(&records);
        let (terms, terms_of) = terms_of_steps(&records, &plan);
        let paths = match &scope.paths[..] {
            [] => self.meant_directory(&records, &plan, scope.working_dir.as_deref())?.into_iter().collect(),
            paths => paths.to_vec(),
        };
        let is_meant = |step: &Step| paths.is_empty() || locations(step).any(|at| is_within(&at.path(), &paths));
        let mut marked: Vec<_> = plan.steps.iter().map(is_meant).collect();
        let (needs, reach) = (Needs::of(&plan), reach.map(Policy::for_many_paths));
        match action {
            Action::Apply => needs.add_needed(&mut marked),
            Action::Discard => needs.add_dependent(&mut marked),
        }
        if let Some(policy) = &reach {
            let is_refused = |at| crate::undo::is_out_of_reach(policy, at);
            let mut refused: Vec<_> = plan.steps.iter().map(|step| locations(step).any(is_refused)).collect();
            needs.add_dependent(&mut refused);
            marked.iter_mut().zip(refused).for_each(|(is_marked, is_refused)| *is_marked &= !is_refused);
        }
        Ok(Chosen {
            recorder: self,
            history,
            log,
            plan,
            marked,
            amended: None,
            reach,
            paths,
            terms,
            terms_of,
            _turn: turn,
        })
    }

    /// `None` for the whole stage.
    fn meant_directory(&self, records: &[&Arc<Record>], plan: &Plan, here: Option<&Path>) -> Result<Option<PathBuf>> {
        let mut known: BTreeSet<_> = self.directories()?.into_iter().collect();
        known.extend(directories(records.iter().flat_map(|record| record.locations())));
        if let Some(around) = known.into_iter().rfind(|known| here.is_some_and(|here| here.starts_with(known))) {
            return Ok(Some(around));
        }
        let mut staged: Vec<_> = directories(plan.steps.iter().flat_map(locations)).into_iter().collect();
        staged.dedup_by(|inner, outer| inner.starts_with(outer));
        if staged.len() <= 1 {
            return Ok(None);
        }
        let lines: String = staged.iter().map(|directory| format!("\n  {}", printable_path(directory))).collect();
        Err(Error::refused(format!(
            "Several directories have staged work. Run this in one, or name it with --path:{lines}"
        )))
    }
}

impl Chosen<'_> {
    /// Changes whenever the stage does.
    pub fn revision(&self) -> String {
        let revision = |log: &Log| format!("{:016x}", xxh3_64(&bytes_of(&[log.generation, log.end])));
        self.log.as_ref().map_or_else(|| NO_REVISION.to_owned(), revision)
    }

    /// Refuses unless the stage is still as it was shown.
    pub fn expect_revision(&self, revision: &str) -> Result<()> {
        if revision == self.revision() {
            return Ok(());
        }
        Err(Error::refused("The stage is no longer at that revision. Nothing was changed. Look at it again."))
    }

    pub fn is_empty(&self) -> bool {
        !self.marked.contains(&true)
    }

    /// A scope that goes on meaning the same paths, whatever else is staged later; `None` if nothing is chosen.
    pub fn scope(&self) -> Option<StagedPaths> {
        let paths = match &self.paths[..] {
            [] => directories(self.plan.steps.iter().flat_map(locations)).into_iter().collect(),
            paths => paths.to_vec(),
        };
        (!self.is_empty()).then_some(StagedPaths { paths, working_dir: None })
    }

    /// Such as "2 files made, 1 folder moved".
    pub fn tally(&self) -> String {
        tally(&self.part())
    }

    /// A line for each thing that is made, changed, moved or deleted. A folder stands for what is made or deleted in it.
    /// Paths below `here` are relative to it.
    pub fn lines(&self, here: Option<&Path>) -> Vec<String> {
        let part = self.part();
        let tops: BTreeSet<_> = part.tops().into_iter().map(Location::path).collect();
        let line = |step: &Step| {
            let shown =
                |at: &Location| short_path(&at.path(), here) + if step.kind == Kind::Directory { "/" } else { "" };
            match (&step.from, &step.to) {
                (Some(from), Some(to)) if step.is_move => {
                    let changed = if step.is_rewrite() { ", changed" } else { "" };
                    Some(format!("move    {} -> {}{changed}", shown(from), shown(to)))
                }
                (Some(_), Some(to)) => Some(format!("change  {}", shown(to))),
                (None, Some(to)) => tops.contains(&to.path()).then(|| format!("make    {}", shown(to))),
                (Some(from), None) => tops.contains(&from.path()).then(|| format!("delete  {}", shown(from))),
                (None, None) => None,
            }
        };
        part.steps.iter().filter_map(line).collect()
    }

    pub fn part(&self) -> Plan {
        self.plan.clone().split(&self.marked).0
    }
}

pub(super) fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

pub(super) fn directories<'a>(locations: impl Iterator<Item = &'a Location>) -> BTreeSet<PathBuf> {
    locations.map(|location| &location.directory).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn terms_of_steps(records: &[&Arc<Record>], plan: &Plan) -> (Vec<Terms>, Vec<BTreeSet<usize>>) {
    let (mut all, mut by_record, mut by_place) = (Vec::<Terms>::new(), HashMap::new(), HashMap::new());
    let key = |id: u64, step: &Step| (id, step.from.is_some(), step.place().path());
    for Record { head, plan } in records.iter().map(|record| record.as_ref()) {
        let index_of = |terms: &Terms| {
            all.iter().position(|known| known == terms).unwrap_or_else(|| {
                all.push(terms.clone());
                all.len() - 1
            })
        };
        let indexes: Vec<_> = head.terms.iter().map(index_of).collect();
        for step in plan.steps.iter().filter(|_| indexes.len() > 1) {
            let own = step.causes.iter().filter_map(|index| indexes.get(*index as usize).copied());
            by_place.insert(key(head.id, step), own.collect::<Vec<_>>());
        }
        by_record.insert(head.id, indexes);
    }
    let of_step = |step: &Step| {
        let of_cause = |id: &u64| by_place.get(&key(*id, step)).or_else(|| by_record.get(id));
        step.causes.iter().filter_map(of_cause).flatten().copied().collect()
    };
    (all, plan.steps.iter().map(of_step).collect())
}
