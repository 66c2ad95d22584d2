//! The facts that `batas explain` gives. Serialised, they are its `--json`.

use std::{ffi::OsStr, path::Path, thread};

use batas_boundary::{
    Policy, printable, printable_path, safe,
    wall::{self, Extras, Seal, WallError},
};
use batas_search::Indexes;
use serde::Serialize;

use super::{
    coverage::{Coverage, Recorders},
    verdict::Verdict,
};
use crate::{
    failure::Failure,
    mcp::tools::{self, Tool},
    settings::{Policies, RootsMode, Sandbox, Settings},
};

const FORMAT: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    format: u32,
    pub directories: Vec<Allowed>,
    pub notes: Option<String>,
    pub roots: Roots,
    pub denied: Vec<Rule>,
    pub not_denied: Vec<Rule>,
    pub protected: Vec<Rule>,
    pub allowed: Vec<Rule>,
    pub hide_paths: bool,
    pub sandbox: Kernel,
    pub tools: Vec<&'static str>,
    pub withheld_tools: Vec<&'static str>,
    pub history: Option<String>,
    /// Whether changes wait for `batas apply`.
    pub stage: bool,
    /// The folder that `--index` fills.
    pub index: Option<String>,
    pub audit: Option<String>,
    pub paths: Vec<Verdict>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wall {
    /// Resolution beneath directory handles, alone.
    Handles,
    /// The handles and Landlock, each on its own.
    Kernel,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Allowed {
    pub path: String,
    pub real_path: String,
    pub writable: bool,
    /// What keeps a call inside it and, if it is read-only, from changing it.
    pub wall: Wall,
    pub coverage: Coverage,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Roots {
    pub mode: RootsMode,
    client_can_widen: bool,
    client_can_narrow: bool,
}

#[derive(Serialize)]
pub struct Rule {
    pub glob: String,
    pub source: &'static str,
    wall: Wall,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kernel {
    pub mode: Sandbox,
    /// Whether a thread took the seal just now.
    pub enforced: bool,
    pub landlock_abi: Option<u8>,
    pub problem: Option<String>,
}

impl Report {
    pub fn new(settings: &Settings, policies: &Policies, paths: &[String]) -> Result<Self, Failure> {
        let sandbox = Kernel::try_out(settings.sandbox, settings.stage, policies)?;
        let (rules, files) = (&settings.rules, &policies.files);
        let preset = |globs: &'static [&str]| Rule::each("--safe", if rules.safe { globs } else { &[] });
        let history = settings.changes.state_dir.as_deref().filter(|_| settings.changes.keep_history);
        let (offered, withheld): (Vec<&Tool>, Vec<&Tool>) =
            tools::all().partition(|tool| tool.is_offered(settings, history.is_some()));
        let recorders = Recorders::of(settings);
        let allowed = files.directories().into_iter().map(|directory| {
            let writable = files.read_only_rule(&directory.real).is_none();
            Allowed {
                path: printable_path(&directory.given),
                real_path: printable_path(&directory.real),
                writable,
                coverage: recorders.coverage(&directory.real),
                wall: if writable {
                    sandbox.around_directories()
                } else {
                    sandbox.against_writing(files, &directory.real)
                },
            }
        });
        Ok(Self {
            format: FORMAT,
            directories: allowed.collect(),
            notes: settings.notes.as_deref().map(|notes| printable_path(&batas_boundary::absolute(notes))),
            roots: Roots {
                mode: settings.roots,
                client_can_widen: matches!(settings.roots, RootsMode::Replace | RootsMode::Merge),
                client_can_narrow: matches!(settings.roots, RootsMode::Replace | RootsMode::Confine),
            },
            denied: Rule::each("--deny", &rules.deny)
                .chain(Rule::each("own files", &rules.private))
                .chain(preset(safe::DENY))
                .collect(),
            not_denied: preset(safe::NOT_DENIED).collect(),
            protected: Rule::each("--protect", &rules.protect).chain(preset(safe::PROTECT)).collect(),
            allowed: Rule::each("--allow", &rules.allow).collect(),
            hide_paths: rules.hide_paths,
            tools: offered.iter().map(|tool| tool.name).collect(),
            withheld_tools: withheld.iter().map(|tool| tool.name).collect(),
            history: history.map(printable_path),
            stage: settings.stage,
            index: settings
                .changes
                .folder()
                .filter(|_| settings.index)
                .map(|own| printable_path(&Indexes::folder_in(&own))),
            audit: settings.audit.as_deref().map(printable_path),
            paths: paths
                .iter()
                .map(|path| Verdict::on(path, settings, policies, &sandbox))
                .collect::<Result<_, _>>()?,
            sandbox,
        })
    }
}

impl Rule {
    /// Landlock cannot subtract, so globs rest on the first wall.
    fn each(source: &'static str, globs: &[impl AsRef<OsStr>]) -> impl Iterator<Item = Self> {
        globs.iter().map(move |glob| Self { glob: printable(glob.as_ref()).into(), source, wall: Wall::Handles })
    }
}

impl Kernel {
    /// Seals a thread that then ends, so as to report what is enforced and not what was asked for.
    fn try_out(mode: Sandbox, is_staged: bool, policies: &Policies) -> Result<Self, Failure> {
        let policies: Vec<_> = [&policies.files].into_iter().chain(&policies.notes).collect();
        let seal = || -> Result<(), WallError> {
            let seal = if is_staged { Seal::read_only } else { Seal::new };
            seal(&policies, &Extras::default())?.apply()?;
            if mode == Sandbox::Strict { wall::forbid_sockets_and_foreign_code() } else { Ok(()) }
        };
        let tried = (mode != Sandbox::Off).then(|| thread::scope(|scope| scope.spawn(seal).join()));
        let tried = tried.transpose().map_err(|_| Failure::runtime("the sandbox could not be tried"))?;
        let enforced = matches!(tried, Some(Ok(())));
        let problem = tried.and_then(Result::err).map(|error| error.to_string());
        Ok(Self { mode, enforced, landlock_abi: wall::landlock_abi().filter(|_| enforced), problem })
    }

    pub fn around_directories(&self) -> Wall {
        if self.enforced { Wall::Kernel } else { Wall::Handles }
    }

    /// The kernel lets a thread write anywhere below a writable directory.
    pub fn against_writing(&self, policy: &Policy, real: &Path) -> Wall {
        let grants = |directory: &Path| real.starts_with(directory) && policy.read_only_rule(directory).is_none();
        if policy.directories().iter().any(|directory| grants(&directory.real)) {
            Wall::Handles
        } else {
            self.around_directories()
        }
    }
}
