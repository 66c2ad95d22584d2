//! Flags and config become validated settings once. A slip stops the start: it never widens access.

mod config;
mod options;
pub mod server;
mod work_tree;

use std::{env, ops::RangeInclusive, path::PathBuf};

use batas_boundary::{Policy, Rules, RulesError, absolute, printable_path};
use clap::Args;
pub use config::Config;
pub use options::{Options, RootsMode, Sandbox};

use crate::{failure::Failure, tool_names};

const REPLY_BYTES: RangeInclusive<usize> = 64..=1 << 30;
const DEFAULT_HISTORY_BYTES: u64 = 2 << 30;

#[derive(Args, Clone)]
pub struct Flags {
    /// Read options from this TOML file; flags add to it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

impl Flags {
    /// The settings and policies for one user on stdio.
    pub fn load(&self) -> Result<(Settings, Policies), Failure> {
        let build = |options, config| {
            let mut settings = Settings::new(options, config)?;
            work_tree::start_there(&mut settings.rules);
            Ok((settings.policies()?, settings))
        };
        let (policies, settings) = match self.config.as_deref().map(Config::read).transpose()? {
            Some(config) => {
                let table = config.table()?;
                let options = config.options(&table)?.overlaid(self.options.clone());
                build(options, Some(config.path.clone())).map_err(|fault| config.locate(&table, &fault))?
            }
            None => build(self.options.clone(), None).map_err(Failure::usage)?,
        };
        if settings.has_directories && policies.files.directories().is_empty() {
            return Err(Failure::runtime("none of the directories can be used"));
        }
        Ok((settings, policies))
    }
}

/// Options that cannot be used as given.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    message: String,
    /// The options that may be to blame, and the value, for finding the line in a config.
    keys: Vec<&'static str>,
    value: Option<String>,
}

impl Fault {
    fn new(keys: &[&'static str], message: impl Into<String>) -> Self {
        Self { message: message.into(), keys: keys.to_vec(), value: None }
    }
}

impl From<RulesError> for Fault {
    fn from(error: RulesError) -> Self {
        let (keys, value) = match &error {
            RulesError::Directory { option, path, .. } => (vec![*option], printable_path(path)),
            RulesError::MarkedBothWays(path) => (vec!["writable-dir", "read-only-dir"], printable_path(path)),
            RulesError::ReadOnlyAndWritable(path) => (vec!["writable-dir", "read-only"], printable_path(path)),
            RulesError::Glob { option, glob, .. } => (vec![*option], glob.clone()),
        };
        Self { message: error.to_string(), keys, value: Some(value) }
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub rules: Rules,
    pub has_directories: bool,
    pub roots: RootsMode,
    pub sandbox: Sandbox,
    pub notes: Option<PathBuf>,
    pub disabled_tools: Vec<String>,
    /// `None` leaves it to what the client shows.
    pub max_reply_bytes: Option<usize>,
    pub plain: bool,
    pub agent: bool,
    pub index: bool,
    pub stage: bool,
    pub changes: batas_changes::history::Options,
    pub audit: Option<PathBuf>,
}

pub struct Policies {
    pub files: Policy,
    pub notes: Option<Policy>,
}

impl Settings {
    pub fn new(options: Options, config: Option<PathBuf>) -> Result<Self, Fault> {
        let sandbox = options.sandbox.unwrap_or(Sandbox::Auto);
        let roots = roots_mode(&options, sandbox, config.is_some())?;
        if options.max_reply_bytes.is_some_and(|bytes| !REPLY_BYTES.contains(&bytes)) {
            return Err(Fault::new(&["max-reply-bytes"], "--max-reply-bytes must be between 64 and 1073741824"));
        }
        let tool_names = || tool_names::ALL.iter().copied();
        if let Some(name) = options.disable_tool.iter().find(|name| !tool_names().any(|known| known == *name)) {
            let message = format!("--disable-tool: there is no tool {name:?}{}", suggestion(name, tool_names()));
            return Err(Fault { value: Some(name.clone()), ..Fault::new(&["disable-tool"], message) });
        }
        let has_directories = options.has_directories();
        let safe = options.safe_as_given().unwrap_or(true);
        let state_dir = options.state_dir.as_deref().map(absolute).or_else(default_state_dir);
        if options.stage && (options.no_history || state_dir.is_none()) {
            let message = "--stage keeps its changes with history: it needs a state folder, and no --no-history";
            return Err(Fault::new(&["stage", "no-history"], message));
        }
        let audit = options.audit.as_deref().map(absolute);
        // The default folder may hold another server's history, so it is denied even when not in use.
        let mut private: Vec<_> =
            [config, audit.clone(), state_dir.clone(), default_state_dir()].into_iter().flatten().collect();
        private.dedup();
        let serves_files = has_directories || options.notes.is_none();
        Ok(Self {
            rules: Rules {
                dirs: options.dirs,
                read_only_dirs: options.read_only_dir,
                writable_dirs: options.writable_dir,
                read_only: options.read_only,
                deny: options.deny,
                protect: options.protect,
                safe,
                allow: options.allow,
                hide_paths: options.hide_paths,
                relative_paths: options.agent,
                relative_start: None,
                private,
                notes: options.notes.clone(),
            },
            has_directories,
            roots,
            sandbox,
            notes: options.notes,
            disabled_tools: options.disable_tool,
            max_reply_bytes: options.max_reply_bytes,
            plain: options.plain,
            agent: options.agent,
            index: options.index && serves_files && state_dir.is_some(),
            stage: options.stage && serves_files,
            changes: batas_changes::history::Options {
                state_dir: state_dir.filter(|_| serves_files),
                keep_history: !options.no_history && serves_files,
                history_bytes: options.history_bytes.unwrap_or(DEFAULT_HISTORY_BYTES),
                in_place: options.in_place,
                user: None,
            },
            audit,
        })
    }

    /// Whether `note_read` is all there is.
    pub fn is_notes_only(&self) -> bool {
        self.notes.is_some() && !self.has_directories
    }

    /// Opens the directories, warning of plain ones that cannot be used.
    pub fn policies(&self) -> Result<Policies, Fault> {
        let (files, skipped) = Policy::new(&self.rules)?;
        for (path, error) in skipped {
            tracing::warn!("skipping the directory {}: {error}", printable_path(&path));
        }
        if !self.rules.safe && !self.rules.allow.is_empty() {
            tracing::warn!("--allow does nothing with --no-safe, since it only lifts the rules of --safe");
        }
        Ok(Policies { files, notes: self.notes.clone().map(|dir| self.notes_policy(dir)).transpose()? })
    }

    fn notes_policy(&self, dir: PathBuf) -> Result<Policy, RulesError> {
        let (policy, mut skipped) = Policy::new(&Rules {
            dirs: vec![dir],
            read_only: true,
            hide_paths: true,
            deny: self.rules.deny.clone(),
            safe: self.rules.safe,
            allow: self.rules.allow.clone(),
            private: self.rules.private.clone(),
            ..Rules::default()
        })?;
        skipped.pop().map_or(Ok(policy), |(path, source)| Err(RulesError::Directory { option: "notes", path, source }))
    }
}

fn roots_mode(options: &Options, sandbox: Sandbox, from_config: bool) -> Result<RootsMode, Fault> {
    let fault = |message: &str| Fault::new(&["roots", "confine-roots", "sandbox", "dirs"], message);
    let asked = match options.roots {
        None if options.confine_roots => Some(RootsMode::Confine),
        Some(other) if options.confine_roots && other != RootsMode::Confine => {
            return Err(fault("--confine-roots contradicts --roots; give one of them"));
        }
        asked => asked,
    };
    if !options.has_directories() {
        return match asked {
            _ if options.notes.is_some() => Ok(RootsMode::Ignore),
            _ if sandbox == Sandbox::Strict => {
                Err(fault("--sandbox strict needs directories: Roots can only narrow it"))
            }
            Some(RootsMode::Confine) => Err(fault("Roots cannot be confined without directories; name at least one")),
            Some(RootsMode::Ignore) => Err(fault("with Roots ignored and no directories, there is nothing to serve")),
            None if from_config => {
                Err(fault("the config names no `dirs` to confine Roots to; add some, or set `roots`"))
            }
            _ => Ok(asked.unwrap_or(RootsMode::Replace)),
        };
    }
    Ok(match (asked, sandbox) {
        (None, _) if options.safe == Some(true) => RootsMode::Ignore,
        (None | Some(RootsMode::Replace), Sandbox::Strict) => RootsMode::Confine,
        (Some(RootsMode::Merge), Sandbox::Strict) => RootsMode::Ignore,
        (None, _) if from_config => RootsMode::Confine,
        _ => asked.unwrap_or(RootsMode::Ignore),
    })
}

pub fn default_state_dir() -> Option<PathBuf> {
    let from_environment = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let usual = || match env::consts::OS {
        "windows" => env::var_os("LOCALAPPDATA").map(PathBuf::from),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => Some(env::home_dir()?.join(".local/state")),
    };
    Some(from_environment.or_else(usual)?.join("batas"))
}

/// `; did you mean "…"?` with the nearest of `known`, or nothing if none is near.
pub fn suggestion<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> String {
    let scored = known.map(|name| (strsim::jaro_winkler(given, name), name)).filter(|(score, _)| *score > 0.75);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(String::new, |(_, name)| format!("; did you mean {name:?}?"))
}
