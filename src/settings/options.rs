//! The options as given. One definition serves the command line and the config file.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};

const BOUNDARY: &str = "Boundary";
const REPLIES: &str = "Tools and replies";
const CHANGES: &str = "Changes and records";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RootsMode {
    Replace,
    Confine,
    Merge,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sandbox {
    Auto,
    Strict,
    Off,
}

#[derive(Args, Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// A directory that may be read and changed
    #[arg(value_name = "DIR")]
    #[serde(deserialize_with = "one_or_many")]
    pub dirs: Vec<PathBuf>,

    /// Keep secrets unread and files that run code unchanged (default)
    #[arg(long, num_args = 0, default_missing_value = "true", overrides_with = "no_safe", help_heading = BOUNDARY)]
    pub safe: Option<bool>,
    /// Open secrets and files that run code, too
    #[arg(long, help_heading = BOUNDARY)]
    pub no_safe: bool,
    /// Offer no tool that changes files
    #[arg(long, overrides_with = "read_only", help_heading = BOUNDARY)]
    pub read_only: bool,
    /// A directory that may only be read
    #[arg(long, value_name = "P", allow_hyphen_values = true, help_heading = BOUNDARY)]
    #[serde(deserialize_with = "one_or_many")]
    pub read_only_dir: Vec<PathBuf>,
    /// A directory that may be changed, even inside a read-only one
    #[arg(long, value_name = "P", help_heading = BOUNDARY)]
    #[serde(deserialize_with = "one_or_many")]
    pub writable_dir: Vec<PathBuf>,
    /// What matches cannot be read, listed or changed
    #[arg(long, value_name = "GLOB", help_heading = BOUNDARY)]
    #[serde(deserialize_with = "one_or_many")]
    pub deny: Vec<String>,
    /// What matches can be read, but not changed or created
    #[arg(long, value_name = "GLOB", help_heading = BOUNDARY)]
    #[serde(deserialize_with = "one_or_many")]
    pub protect: Vec<String>,
    /// Lift the rules of --safe for what matches
    #[arg(long, value_name = "GLOB", help_heading = BOUNDARY)]
    #[serde(deserialize_with = "one_or_many")]
    pub allow: Vec<String>,
    /// What a client's Roots do: ignore (default), confine, merge or replace
    #[arg(long, value_name = "MODE", hide_possible_values = true, help_heading = BOUNDARY)]
    pub roots: Option<RootsMode>,
    /// The same as --roots confine
    #[arg(long, overrides_with = "confine_roots", help_heading = BOUNDARY)]
    pub confine_roots: bool,
    /// The kernel's wall: auto (default), strict or off
    #[arg(long, value_name = "MODE", hide_possible_values = true, help_heading = BOUNDARY)]
    pub sandbox: Option<Sandbox>,
    /// Show no host path in any reply
    #[arg(long, help_heading = BOUNDARY)]
    pub hide_paths: bool,

    /// Shorter replies from the reference server's tools
    #[arg(long, help_heading = REPLIES)]
    pub agent: bool,
    /// Offer note_read on this directory
    #[arg(long, value_name = "DIR", help_heading = REPLIES)]
    pub notes: Option<PathBuf>,
    /// Neither list nor run this tool
    #[arg(long, value_name = "NAME", help_heading = REPLIES)]
    #[serde(deserialize_with = "one_or_many")]
    pub disable_tool: Vec<String>,
    /// The most text in one reply (default 32768)
    #[arg(long, value_name = "N", help_heading = REPLIES)]
    pub max_reply_bytes: Option<usize>,
    /// Send text only, without structuredContent
    #[arg(long, help_heading = REPLIES)]
    pub plain: bool,
    /// Keep what makes repeated searches fast, in the state folder
    #[arg(long, help_heading = REPLIES)]
    pub index: bool,

    /// Hold changes back until you run `batas apply`
    #[arg(long, help_heading = CHANGES)]
    pub stage: bool,
    /// Overwrite files in place: keeps hard links, is not atomic
    #[arg(long, help_heading = CHANGES)]
    pub in_place: bool,
    /// Keep no history, and so offer no undo or delete
    #[arg(long, help_heading = CHANGES)]
    pub no_history: bool,
    /// The cap on history (default 2147483648)
    #[arg(long, value_name = "N", help_heading = CHANGES)]
    pub history_bytes: Option<u64>,
    /// Where history lives (default: the platform's state folder)
    #[arg(long, value_name = "P", help_heading = CHANGES)]
    pub state_dir: Option<PathBuf>,
    /// Append a JSON line for every call
    #[arg(long, value_name = "FILE", help_heading = CHANGES)]
    pub audit: Option<PathBuf>,
}

impl Options {
    pub fn has_directories(&self) -> bool {
        !(self.dirs.is_empty() && self.read_only_dir.is_empty() && self.writable_dir.is_empty())
    }

    /// What was said about `--safe`, if anything.
    pub fn safe_as_given(&self) -> Option<bool> {
        self.safe.or(self.no_safe.then_some(false))
    }

    /// Adds `later`'s lists and switches to these, and lets its single values win.
    #[must_use]
    pub fn overlaid(self, later: Self) -> Self {
        let later_sets_roots = later.roots.is_some() || later.confine_roots || later.safe == Some(true);
        let safe = later.safe_as_given().or(self.safe_as_given());
        let (roots, confine_roots) =
            if later_sets_roots { (later.roots, later.confine_roots) } else { (self.roots, self.confine_roots) };
        Self {
            dirs: [self.dirs, later.dirs].concat(),
            safe: safe.filter(|is_on| *is_on),
            no_safe: safe == Some(false),
            read_only: self.read_only || later.read_only,
            read_only_dir: [self.read_only_dir, later.read_only_dir].concat(),
            writable_dir: [self.writable_dir, later.writable_dir].concat(),
            deny: [self.deny, later.deny].concat(),
            protect: [self.protect, later.protect].concat(),
            allow: [self.allow, later.allow].concat(),
            roots,
            confine_roots,
            sandbox: later.sandbox.or(self.sandbox),
            hide_paths: self.hide_paths || later.hide_paths,
            agent: self.agent || later.agent,
            notes: later.notes.or(self.notes),
            disable_tool: [self.disable_tool, later.disable_tool].concat(),
            max_reply_bytes: later.max_reply_bytes.or(self.max_reply_bytes),
            plain: self.plain || later.plain,
            index: self.index || later.index,
            stage: self.stage || later.stage,
            in_place: self.in_place || later.in_place,
            no_history: self.no_history || later.no_history,
            history_bytes: later.history_bytes.or(self.history_bytes),
            state_dir: later.state_dir.or(self.state_dir),
            audit: later.audit.or(self.audit),
        }
    }

    /// Makes every path absolute, starting relative ones at `folder`. An empty path stays empty, and so unusable.
    #[must_use]
    pub fn relative_to(mut self, folder: &Path) -> Self {
        let lists = [&mut self.dirs, &mut self.read_only_dir, &mut self.writable_dir].into_iter().flatten();
        let single = [&mut self.notes, &mut self.state_dir, &mut self.audit].into_iter().flatten();
        for path in lists.chain(single).filter(|path| !path.as_os_str().is_empty()) {
            *path = batas_boundary::absolute(&if path.starts_with("~") { path.clone() } else { folder.join(&path) });
        }
        self
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum OneOrMany<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}
