//! The only code that writes in a user's folder: it carries out a plan, all of it or none.
//!
//! No filesystem changes many names at one instant, so "all or none" rests on making every call reversible and writing
//! them all down first:
//!
//! 1. `check` judges every place and compares the plan with the disk. It reports all that is wrong at once.
//! 2. `script` turns the plan into calls, nearly all of them renames. Nothing is destroyed by them: what is deleted is
//!    only renamed aside, and old contents are saved first.
//! 3. `build` makes everything new under temporary names, and `save` puts the old state into history.
//! 4. The plan and the script are synced to a pending entry. From here on the call cannot be cancelled.
//! 5. `run` makes the calls. If one fails, those before it are reversed.
//! 6. What was set aside is removed, and the entry joins history.
//!
//! After a kill, `recover` finds the pending entry. If the disk shows every call made, it does step 6. Otherwise it
//! reverses the calls, with the code that step 5 uses. `withdraw` keeps that from removing anything of the person's.

mod build;
mod check;
mod discard;
mod journal;
mod lock;
mod recover;
mod run;
mod save;
mod script;
mod shelve;
mod withdraw;

use std::io::ErrorKind;

use batas_boundary::{Location, Policy, disk::Flush};
pub use check::{Problem, check, check_write_permission, refusal};
use journal::Journal;
pub use lock::{Locked, changed_meanwhile};
pub(crate) use recover::recover;
use run::Runner;
use script::Obstacles;

use crate::{
    Control, Error, Reply, Result,
    history::{Call, Intent, Phase, Recorder, Script, StoredLocation, StoredRules, Undoing},
    own_files::side_by_side,
    plan::{Places, Plan, Stamp},
    signals::ChangeInProgress,
    version::version,
};

/// Who makes a change, and under which rules.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub policy: &'a Policy,
    pub control: &'a Control,
    pub recorder: &'a Recorder,
    pub in_place: bool,
}

/// What a change is recorded as.
pub struct Cause {
    pub tool: String,
    pub client: String,
    pub connection: u64,
    /// The connection whose job it joins, where that is not its own.
    pub joins: Option<u64>,
    pub undoing: Option<Undoing>,
    pub covers_secrets: bool,
    /// The rules to record, where they are not those of the actor's policy.
    pub rules: Option<StoredRules>,
    /// The cap to count against, where it is not that of the actor's history.
    pub cap: Option<u64>,
    /// What a summary names if the plan has no steps.
    pub places: Vec<Location>,
    /// Whether the steps' causes are the numbers that the caller gave them.
    pub has_numbered_steps: bool,
}

impl Cause {
    pub fn new(tool: &str, client: String, connection: u64) -> Self {
        let (joins, undoing, covers_secrets, rules, cap, places, has_numbered_steps) = Default::default();
        Self {
            tool: tool.to_owned(),
            client,
            connection,
            joins,
            undoing,
            covers_secrets,
            rules,
            cap,
            places,
            has_numbered_steps,
        }
    }
}

/// What there is to say about a change.
#[derive(Default)]
pub struct Done {
    pub id: Option<u64>,
    pub bytes: u64,
    /// Of the file, if the plan wrote just one.
    pub version: Option<String>,
    pub notices: Vec<String>,
}

impl Done {
    pub fn reply(self, text: impl Into<String>) -> Reply {
        let mut reply =
            Reply { notices: self.notices, change: self.id, bytes_written: Some(self.bytes), ..Reply::new(text) };
        reply.fields.extend(self.version.map(|version| ("version".to_owned(), version.into())));
        reply
    }
}

/// What all parts of one change share.
struct Work<'a> {
    places: &'a Places<'a>,
    control: &'a Control,
    /// The lock that the tool took before it read the file.
    held: Option<&'a Locked>,
}

impl Work<'_> {
    /// Runs `then` with the file at a location locked; with `None` if no file is there.
    fn with_lock<T>(&self, location: &Location, then: impl FnOnce(Option<&Locked>) -> Result<T>) -> Result<T> {
        match self.held.filter(|held| held.slot.location().path() == location.path()) {
            Some(held) => then(Some(held)),
            None => then(Locked::open(&self.places.slot(location)?, self.control)?.as_ref()),
        }
    }

    /// As [`Self::with_lock`], where the file has to be there.
    fn with_file<T>(&self, location: &Location, then: impl FnOnce(&Locked) -> Result<T>) -> Result<T> {
        self.with_lock(location, |locked| then(locked.ok_or_else(|| changed_meanwhile(&self.places.shown(location)))?))
    }
}

/// Why an attempt ended with nothing changed.
enum Setback {
    Refusal(Error),
    /// The disk turned a call down in a way that another script can get round.
    Obstacle,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Refusal(error)
    }
}

pub fn apply(actor: Actor, cause: &Cause, mut plan: Plan, held: Option<&Locked>) -> Result<Done> {
    if plan.steps.is_empty() && cause.undoing.is_none() {
        return Ok(Done::default());
    }
    let policy = actor.policy.for_many_paths();
    let places = Places::new(&policy, actor.recorder.shelf());
    let work = Work { places: &places, control: actor.control, held };
    refusal(check(&places, &plan, actor.control)?, &plan, cause.has_numbered_steps)?;
    let notices = shelve::shelve_what_is_too_large(&work, actor.recorder, &mut plan)?;
    let mut obstacles = Obstacles::foreseen(&work, &plan);
    let mut in_progress = ChangeInProgress::begin("the change in progress was not made");
    loop {
        match attempt(actor, &work, cause, &mut plan, &mut obstacles) {
            Ok(done) => {
                in_progress.outcome = "the change in progress was finished first, and `batas history` lists it";
                return Ok(Done { notices: [notices, done.notices].concat(), ..done });
            }
            Err(Setback::Refusal(error)) => return Err(error),
            Err(Setback::Obstacle) => {}
        }
    }
}

fn attempt(
    actor: Actor,
    work: &Work,
    cause: &Cause,
    original: &mut Plan,
    obstacles: &mut Obstacles,
) -> Result<Done, Setback> {
    // Saving fills a plan with offsets into this attempt's entry, so a later attempt starts from the original.
    let mut plan = original.clone();
    let mut journal = Journal::begin(actor, work, cause, save::demand(&plan, cause))?;
    shelve::name_after(journal.id(), work.places, &mut plan);
    let (mut script, new_trees) = script::write(work, &plan, obstacles)?;
    journal.describe(intent(actor, work, cause, &plan, &script, &new_trees))?;

    let mut flush = Flush::default();
    let mut built = build::build(actor, work, &mut plan, &mut script, &new_trees, obstacles, &mut flush)?;
    drop(new_trees);
    save::save(work, &mut journal, &mut plan, &script, cause)?;
    journal.record(&plan, &script, if script.first.is_empty() { Phase::Second } else { Phase::First })?;
    side_by_side(built.has_work, || built.sync(&mut flush), || journal.sync())?;
    if plan.steps.iter().any(|step| step.deleted().is_some()) {
        refusal(check::check_deletions(work.places, &plan, work.control)?, &plan, cause.has_numbered_steps)?;
    }
    actor.control.begin_commit()?;

    let mut runner = Runner { work, plan: &mut plan, flush, notices: Vec::new(), is_plan_amended: false };
    if let Err(failure) = runner.run(&script, &mut journal) {
        let is_whole = runner.reverse(&script, failure.made, &mut journal) && !failure.is_torn;
        if !is_whole {
            return Err(journal.interrupted(&plan, &script, &failure.cause).into());
        }
        let call = script.first.iter().chain(&script.second).nth(failure.made);
        if !call.is_some_and(|call| obstacles.learn(call, &failure.cause)) {
            return Err(failure.cause.into());
        }
        // The files that were put back hold what was seen, but under a new inode or time.
        for (index, call) in script.first.iter().enumerate().take(failure.made + 1) {
            if index == failure.made && matches!(call, Call::Replace { .. }) {
                break;
            }
            if let Call::Replace { step, .. } | Call::Overwrite { step } = call {
                let step = &mut original.steps[*step];
                step.seen = step.seen.and(work.places.original(step.place())?.meta().map(Stamp::of));
            }
        }
        return Err(Setback::Obstacle);
    }
    let synced = runner.conclude(&script, &mut journal);
    let mut done = Done { notices: [built.notices, runner.notices].concat(), bytes: built.bytes, ..Done::default() };
    if let Err(cause) = synced {
        done.notices.push(format!("The change is made, but may not survive a power cut: {cause}"));
    }
    if let Some(file) = plan.steps.last().filter(|step| step.new_content().is_some()).and_then(|step| step.to.as_ref())
    {
        done.version = work.places.original(file).ok().and_then(|file| file.meta().map(version));
    }
    match journal.finish() {
        Ok(id) => done.id = id,
        Err(cause) => done.notices.push(format!("History cannot list this change yet: {cause}")),
    }
    Ok(done)
}

fn intent(actor: Actor, work: &Work, cause: &Cause, plan: &Plan, script: &Script, trees: &[script::NewTree]) -> Intent {
    let tops = if plan.steps.is_empty() { cause.places.iter().collect() } else { plan.tops() };
    let replacements = script.first.iter().chain(&script.second).filter_map(|call| match call {
        Call::Replace { step, temporary } | Call::SetAttributes { step, temporary } => {
            Some(script::spot(plan.steps[*step].place(), Some(*temporary)))
        }
        _ => None,
    });
    Intent {
        undoing: cause.undoing.clone(),
        places: tops.into_iter().filter(|top| !work.places.is_shelved(top)).cloned().map(StoredLocation).collect(),
        rules: cause.rules.clone().unwrap_or_else(|| StoredRules::of(actor.policy.rules())),
        in_place: actor.in_place,
        covers_secrets: cause.covers_secrets,
        built: trees.iter().map(|tree| tree.spot.clone()).chain(replacements).collect(),
        ..Intent::new(cause.tool.clone(), cause.client.clone(), cause.connection)
    }
}

fn io_kind(error: &Error) -> Option<ErrorKind> {
    if let Error::Boundary(error) = error { error.io_kind() } else { None }
}
