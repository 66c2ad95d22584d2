//! What a tool works its plan out with, and the step from that plan to a change.

use std::cell::RefCell;

use batas_boundary::{Location, Policy, ReadFile, Target};

use super::commit::{cause, commit};
use crate::{
    Context, Error, Result,
    apply::{Done, Locked},
    plan::{MAX_DEPTH, Net, Places, Plan, Step},
};

/// How often a call starts again because another has taken the name that it meant to create.
const ATTEMPTS: usize = 32;

pub struct Planner<'a> {
    pub cx: &'a Context<'a>,
    /// The folder as the steps before this one leave it.
    pub view: &'a Policy,
    /// Those steps; `None` for a call that is one step.
    pub earlier: Option<&'a Net>,
    pub makes_parents: bool,
    held: RefCell<Option<Locked>>,
    notices: RefCell<Vec<String>>,
}

impl<'a> Planner<'a> {
    pub fn new(cx: &'a Context<'a>, view: &'a Policy, earlier: Option<&'a Net>, makes_parents: bool) -> Self {
        Self { cx, view, earlier, makes_parents, held: RefCell::default(), notices: RefCell::default() }
    }

    pub fn places(&self) -> Places<'a> {
        Places::new(self.view, None)
    }

    /// Whether the plan goes straight to the disk, and not into an overlay for later steps or calls to read.
    pub fn is_direct(&self) -> bool {
        self.earlier.is_none() && self.cx.stage.is_none()
    }

    pub fn notice(&self, notice: impl Into<String>) {
        self.notices.borrow_mut().push(notice.into());
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    /// Opens the file that is to be changed, if there is one. A call of one step locks it first and keeps the lock, so
    /// that edits from several processes wait for each other rather than fail.
    pub fn open(&self, target: &Target) -> Result<Option<ReadFile>> {
        if target.meta().is_none() {
            return Ok(None);
        }
        if self.is_direct() {
            *self.held.borrow_mut() = Locked::open(&target.slot()?, self.cx.control)?;
        }
        match target.open_file() {
            Err(error) if error.is_missing() => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }

    /// A plan that starts with making the folders above a target.
    pub fn with_parents(&self, target: &Target, steps: impl IntoIterator<Item = Step>) -> Result<Plan> {
        if !self.makes_parents {
            target.check_parent()?;
        }
        folders_and(target.missing_parents(), steps)
    }
}

pub fn folders_and(folders: Vec<Location>, steps: impl IntoIterator<Item = Step>) -> Result<Plan> {
    if folders.len() >= MAX_DEPTH {
        return Err(Error::refused(format!("At most {MAX_DEPTH} levels of folders can be made in one step.")));
    }
    Ok(Plan { steps: folders.into_iter().map(Step::new_folder).chain(steps).collect() })
}

/// Works out a call of one step, and carries it out.
pub fn change<T>(cx: &Context, tool: &str, work_out: impl Fn(&Planner) -> Result<(Plan, T)>) -> Result<(Done, T)> {
    let mut attempts = 0;
    loop {
        let planner = Planner::new(cx, cx.policy, None, cx.makes_parents);
        let (plan, extra) = work_out(&planner)?;
        attempts += 1;
        match commit(cx, cause(cx, tool), plan, planner.held.borrow().as_ref()) {
            Err(Error::Boundary(batas_boundary::Error::Exists(_))) if attempts < ATTEMPTS => {}
            done => {
                return done
                    .map(|done| (Done { notices: [done.notices, planner.take_notices()].concat(), ..done }, extra));
            }
        }
    }
}
