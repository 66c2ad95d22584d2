//! The options that the commands on history share: whose history, and which changes in it.

use std::path::{Path, PathBuf};

use batas_boundary::{absolute, printable_path, real_directory};
use batas_call::when;
use batas_changes::{history::Recorder, show::Selection, show::WhichJob};
use clap::Args;
use jiff::Timestamp;

use crate::{
    failure::Failure,
    settings::{Config, default_state_dir},
};

// Another argument can conflict with all of these at once, by the name "Select".
#[derive(Args)]
pub struct Select {
    /// Only this job: an id from `batas history --jobs`, or `last`
    #[arg(long, value_name = "ID", value_parser = job)]
    job: Option<WhichJob>,
    /// Only changes since then: 10m, 2h, 3d, or a date or time
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only this file, or what is in this folder (repeatable)
    #[arg(long = "path", value_name = "P")]
    paths: Vec<PathBuf>,
}

impl Select {
    pub fn selection(&self) -> Selection {
        let paths = self.paths.iter().flat_map(|path| real_paths(path)).collect();
        Selection { job: self.job, since: self.since, paths, here: here(), ..Selection::default() }
    }

    /// The last job if nothing is selected.
    pub fn or_last_job(&self) -> Selection {
        let selection = self.selection();
        if selection.is_everything() { Selection { job: Some(WhichJob::Last), ..selection } } else { selection }
    }
}

/// The real path of the folder that the person stands in.
pub fn here() -> Option<PathBuf> {
    real_directory(Path::new(".")).ok()
}

/// A path as history has it, with no links on the way. It need not exist. A link to a folder stands for both.
pub fn real_paths(path: &Path) -> Vec<PathBuf> {
    let path = absolute(path);
    let real = |folder: &Path| Some(real_directory(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    let mut paths = vec![path.ancestors().skip(1).find_map(real).unwrap_or_else(|| path.clone())];
    paths.extend(real_directory(&path).ok().filter(|target| *target != paths[0]));
    paths
}

fn job(text: &str) -> Result<WhichJob, &'static str> {
    match text.parse() {
        Ok(id) => Ok(WhichJob::Id(id)),
        Err(_) if text == "last" => Ok(WhichJob::Last),
        Err(_) => Err("a job is a number from `batas history --jobs`, or `last`"),
    }
}

pub(super) fn moment(text: &str) -> Result<Timestamp, String> {
    when::parse(text).map_err(|error| error.to_string())
}

#[derive(Args)]
pub struct Whose {
    /// Where history lives (default: the platform's state folder)
    #[arg(long, value_name = "P")]
    state_dir: Option<PathBuf>,
    /// Take the state-dir from this config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The history of a user over HTTP, named as in the audit log
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

impl Whose {
    pub fn options(&self) -> Result<batas_changes::history::Options, Failure> {
        let state_dir = self.state_dir.as_deref().map(absolute).or(self.configured_state_dir()?);
        let state_dir = state_dir.or_else(default_state_dir);
        let state_dir =
            state_dir.ok_or_else(|| Failure::usage("there is no state folder; name one with --state-dir"))?;
        Ok(batas_changes::history::Options {
            state_dir: Some(state_dir),
            keep_history: true,
            // The cap is there to bound an agent, and must never keep a person from an undo.
            history_bytes: u64::MAX,
            in_place: false,
            user: self.user.clone(),
        })
    }

    /// Also gives the state folder, for messages. Looking creates nothing, so there may be no history.
    pub fn open(&self) -> Result<(Option<Recorder>, String), Failure> {
        let options = self.options()?;
        let shown = options.state_dir.as_deref().map(printable_path).unwrap_or_default();
        if !options.has_state() {
            return Ok((None, shown));
        }
        match Recorder::open(&options) {
            recorder if recorder.has_history() => Ok((Some(recorder), shown)),
            _ => Err(Failure::runtime(format!("the history in {shown} cannot be opened"))),
        }
    }

    pub fn existing(&self) -> Result<Recorder, Failure> {
        let (recorder, folder) = self.open()?;
        recorder.ok_or_else(|| {
            Failure::runtime(format!("there is no such history in {folder}; see --state-dir and --user"))
        })
    }

    /// The same, once the calls that have reported no end are recorded. It says which checkpoints were missed.
    pub fn up_to_date(&self) -> Result<Recorder, Failure> {
        let recorder = self.existing()?;
        let notes = recorder.close_open_calls(here().as_deref()).map_err(Failure::runtime)?;
        crate::stderr::write(notes.iter().map(|note| format!("{note}\n")).collect::<String>());
        Ok(recorder)
    }

    fn configured_state_dir(&self) -> Result<Option<PathBuf>, Failure> {
        let Some(config) = self.config.as_deref().map(Config::read).transpose()? else { return Ok(None) };
        let mut table = config.table()?;
        // A config for HTTP has keys that are not options.
        *table.get_mut() = table.get_mut().remove_entry("state-dir").into_iter().collect();
        Ok(config.options(&table)?.state_dir)
    }
}
