//! Connects batas to an MCP client: the entry in its configuration, and the hooks around its own tools.

mod client;
mod disk;
mod edits;
mod error;
mod format;
mod hooks;
mod host;
mod other_servers;
mod program;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use client::Client;
pub use error::Error;
pub use hooks::{Action, Call, Event, Hooks, Moment};

use edits::Edits;
use format::{Launch, Merged, MergedHooks};
use hooks::HookCommand;
use host::Host;

/// The name of the entry in every client's configuration.
const NAME: &str = "batas";

/// How a client should start batas.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The absolute path of the running program.
    pub program: PathBuf,
    /// Its arguments, with every path absolute.
    pub args: Vec<String>,
    /// What those arguments permit, for a person to read.
    pub permits: String,
    /// With `None`, any hooks of batas's that the client has are taken out.
    pub hooks: Option<Hooks>,
}

/// Prints the entry for `client` and what it permits. With `write`, also merges it and the hooks into the client's
/// user-level configuration. `notice` is said before all else, unless the entry is refused. Warnings go to stderr.
pub fn run(client: Client, entry: Entry, write: bool, notice: Option<&str>) -> Result<(), Error> {
    let said = set_up(&Host::current()?, client, entry, write)?;
    let mut lead: String = notice.map(|notice| format!("{notice}\n\n")).unwrap_or_default();
    if !write {
        // Stdout starts with the entry itself, so that a script can take it from there.
        let outcome = format!("Nothing was changed. This is the entry for {client}:");
        writeln!(io::stderr(), "{}{outcome}\n", std::mem::take(&mut lead)).map_err(Error::Print)?;
    }
    writeln!(io::stdout(), "{lead}{}", said.printed).map_err(Error::Print)?;
    said.warnings.iter().try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}")).map_err(Error::Print)
}

/// The command and arguments of the entry that `client` has now, if it has one.
pub fn current_entry(client: Client) -> Result<Option<Vec<String>>, Error> {
    // Merging finds the old entry on its way, and the merged text is not saved.
    let nothing = client.launch(PathBuf::new(), Vec::new())?;
    let (merged, _) = merge_entry(&mut Edits::default(), client, &client.config_path(&Host::current()?), &nothing)?;
    Ok(Some(merged.replaced).filter(|words| !words.is_empty()))
}

/// The options and directories of the hooks that `client` has now, if it has any.
pub fn current_hooks(client: Client, program: &Path) -> Result<Option<Vec<String>>, Error> {
    let (host, program) = (Host::current()?, program.to_str());
    let replaced = merge_hooks(&mut Edits::default(), &host, client, program, None)?.and_then(|it| it.hooks.replaced);
    Ok(replaced.and_then(|line| HookCommand::new(client, host.platform, program).arguments_in(&line)))
}

/// Takes the entry and the hooks out of the client's configuration or, without `write`, only looks. It gives a line
/// for each thing.
pub fn remove(client: Client, program: &Path, write: bool) -> Result<Vec<String>, Error> {
    take_out(&Host::current()?, client, program, write)
}

fn take_out(host: &Host, client: Client, program: &Path, write: bool) -> Result<Vec<String>, Error> {
    let (mut edits, path) = (Edits::default(), client.config_path(host));
    let had_entry = edits.change(&path, |text| {
        Ok(client.format().without_entry(text)?.map_or_else(|| (text.to_owned(), false), |rest| (rest, true)))
    })?;
    let hooks = merge_hooks(&mut edits, host, client, program.to_str(), None)?;
    let entry = had_entry.then(|| format!("{} the entry from {path:?}.", removal_verb(write)));
    let mut lines: Vec<_> = entry.into_iter().chain(hooks.and_then(|hooks| hooks.removal(write))).collect();
    if write {
        lines.extend(edits.save()?);
    }
    Ok(lines)
}

fn removal_verb(write: bool) -> &'static str {
    if write { "Removed" } else { "With --write, this removes" }
}

#[derive(Debug)]
struct Output {
    printed: String,
    warnings: Vec<String>,
}

/// Does the work of [`run`] on any host.
fn set_up(host: &Host, client: Client, entry: Entry, write: bool) -> Result<Output, Error> {
    let mut warnings = Vec::new();
    let mut program = entry.program;
    if program::is_in_runner_cache(&program) {
        if write {
            program = program::keep_a_copy(host, &program)?;
        } else {
            warnings.push(
                "this program is in a package runner's cache, which may be emptied at any time. \
                 Install batas, or add --write, which keeps a copy of the program."
                    .to_owned(),
            );
        }
    }
    let hooks = entry.hooks.as_ref().map(|it| Ok((client.launch(program.clone(), it.args.clone())?, it)));
    let hooks = hooks.transpose()?;
    let launch = client.launch(program, entry.args)?;
    let (mut edits, path) = (Edits::default(), client.config_path(host));
    let mut outcome = format!("Add the entry to {path:?}, or run this again with --write.");
    match merge_entry(&mut edits, client, &path, &launch) {
        Ok((merged, is_new)) => {
            warnings.extend(other_servers::warnings(client, &path, &merged.others));
            let unreadable = |reason| format!("{client} will not load {path:?} until you mend this: {reason}");
            warnings.extend(merged.unreadable.map(unreadable));
            if write && is_new {
                outcome = format!("Wrote the entry to {path:?}.\n{}", client.next_step());
            } else if write {
                outcome = format!("{path:?} already has this entry.");
            }
        }
        Err(error) if write => return Err(error),
        Err(error) => warnings.push(error.to_string()),
    }
    let wanted = hooks.as_ref().map(|(launch, hooks)| (launch, *hooks));
    let about_hooks = match (merge_hooks(&mut edits, host, client, Some(&launch.command), wanted), wanted) {
        (Ok(Some(merged)), Some((_, hooks))) => {
            let (path, obstacle) = (&merged.path, merged.hooks.obstacle.as_ref());
            warnings
                .extend(obstacle.map(|it| format!("{client} will run no hook in {path:?} until you mend this: {it}")));
            Some(merged.addition(client, hooks, write))
        }
        (Ok(merged), _) => merged.and_then(|merged| merged.removal(write)),
        (Err(error), Some(_)) if write => return Err(Error::Hooks(Box::new(error))),
        (Err(error), _) => {
            warnings.push(error.to_string());
            None
        }
    };
    if write {
        edits.save()?.iter().for_each(|line| outcome.extend(["\n", line]));
    }
    let snippet = client.format().snippet(&launch);
    let mut parts = [Some(&*outcome), about_hooks.as_deref(), Some(entry.permits.trim_end()), Some(snippet.trim_end())];
    if !write {
        parts.reverse();
    }
    warnings.dedup();
    Ok(Output { printed: parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"), warnings })
}

/// Also gives whether that changes the file.
fn merge_entry(edits: &mut Edits, client: Client, path: &Path, launch: &Launch) -> Result<(Merged, bool), Error> {
    edits.change(path, |old| {
        let mut merged = client.format().merge(old, launch)?;
        let new = std::mem::take(&mut merged.text);
        let is_new = new != old;
        Ok((new, (merged, is_new)))
    })
}

struct HooksInFile {
    path: PathBuf,
    hooks: MergedHooks,
    is_new: bool,
    next_step: &'static str,
}

/// Gives the client the `wanted` hooks, or takes batas's out. `None` for a client that has no hooks.
fn merge_hooks(
    edits: &mut Edits,
    host: &Host,
    client: Client,
    program: Option<&str>,
    wanted: Option<(&Launch, &Hooks)>,
) -> Result<Option<HooksInFile>, Error> {
    let Some((path, support)) = client.hooks_path(host).zip(client.hook_support()) else { return Ok(None) };
    let command = HookCommand::new(client, host.platform, program);
    let (line, wanted) =
        wanted.map(|(launch, hooks)| (command.line(launch), support.hooks(&hooks.own_tools))).unwrap_or_default();
    let (hooks, is_new) = edits.change(&path, |old| {
        let mut hooks = support.file.merge(old, &wanted, &line, &|line| command.arguments_in(line).is_some())?;
        let new = std::mem::take(&mut hooks.text);
        let is_new = new != old;
        Ok((new, (hooks, is_new)))
    })?;
    if hooks.is_bare && is_new && wanted.is_empty() {
        edits.delete(&path);
    }
    Ok(Some(HooksInFile { path, hooks, is_new, next_step: support.next_step }))
}

impl HooksInFile {
    fn addition(&self, client: Client, hooks: &Hooks, write: bool) -> String {
        let (path, covers) = (&self.path, hooks.covers.trim_end());
        let purpose = format!("so that what {client}'s own shell and file tools change can be reviewed and undone in:");
        match (write, self.is_new) {
            (_, false) => format!("{path:?} already has the hooks,\n{purpose}\n{covers}"),
            (true, true) => format!("Added hooks to {path:?},\n{purpose}\n{covers}\n{}", self.next_step),
            (false, true) => {
                format!(
                    "With --write, this also adds hooks to {path:?},\n{purpose}\n{covers}\n--no-hooks leaves them out."
                )
            }
        }
    }

    fn removal(&self, write: bool) -> Option<String> {
        self.is_new.then(|| format!("{} the hooks from {:?}.", removal_verb(write), self.path))
    }
}
