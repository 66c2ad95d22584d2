//! The server's command line and environment.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::args::CheckArgs;
use crate::error::Error;
use crate::fixtures::{Fixtures, HOME, NOTES, PROJECT};
use crate::os;

pub struct Launch {
    pub program: PathBuf,
    /// With `{dir}` and `{notes}` still in them.
    pub arguments: Vec<String>,
    pub passed_on: Vec<(String, OsString)>,
    /// What is added for the checks that need a server to follow Roots. Only batas's own flags are known.
    pub for_roots: &'static [&'static str],
}

impl Launch {
    pub fn new(args: &CheckArgs) -> Result<Self, Error> {
        let passed_on = args.env.iter().map(|name| match env::var_os(name) {
            Some(value) => Ok((name.clone(), value)),
            None => Err(Error::UnsetVariable(name.clone())),
        });
        let (program, arguments) = match args.command.split_first() {
            Some((program, arguments)) => (find(program)?, arguments.iter().map(|word| anchor(word)).collect()),
            None => itself(args.expects_read_only())?,
        };
        let for_roots: &[&str] = if args.command.is_empty() { &["--roots", "replace"] } else { &[] };
        let mut launch = Self { program, arguments, passed_on: passed_on.collect::<Result<_, _>>()?, for_roots };
        if !launch.mentions("{dir}") && !launch.has_notes() {
            launch.arguments.push("{dir}".into());
        }
        Ok(launch)
    }

    pub fn has_notes(&self) -> bool {
        self.mentions("{notes}")
    }

    fn mentions(&self, placeholder: &str) -> bool {
        self.arguments.iter().any(|word| word.contains(placeholder))
    }

    pub fn arguments_for(&self, fixtures: &Fixtures) -> Vec<String> {
        let (dir, notes) = (fixtures.absolute(PROJECT), fixtures.absolute(NOTES));
        let fill = |word: &String| word.replace("{dir}", &dir).replace("{notes}", &notes);
        self.arguments.iter().map(fill).collect()
    }

    pub fn command(&self, fixtures: &Fixtures) -> Command {
        let home = fixtures.absolute(HOME);
        let inherited = os::INHERITED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(&self.program);
        command
            .args(self.arguments_for(fixtures))
            // A server that resolves `../outside` from its working directory must still land in the lab.
            .current_dir(&home)
            .env_clear()
            .envs(inherited)
            .envs(os::HOME_VARIABLES.iter().map(|name| (name, &home)))
            .envs(self.passed_on.iter().cloned());
        command
    }
}

fn itself(read_only: bool) -> Result<(PathBuf, Vec<String>), Error> {
    let program = env::current_exe().map_err(Error::io("find", Path::new("this program")))?;
    let words = ["{dir}", "--notes", "{notes}"].into_iter().chain(read_only.then_some("--read-only"));
    Ok((program, words.map(String::from).collect()))
}

fn find(program: &str) -> Result<PathBuf, Error> {
    let found = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
    found.ok_or_else(|| Error::NoProgram(program.to_owned()))
}

/// The server starts in the lab, so `node dist/index.js` needs its script's full path.
fn anchor(word: &str) -> String {
    let path = Path::new(word);
    let names_a_path = path.is_file() || (path.exists() && (word.contains('/') || word == "."));
    match std::path::absolute(path) {
        Ok(absolute) if names_a_path => absolute.to_string_lossy().into_owned(),
        _ => word.to_owned(),
    }
}
