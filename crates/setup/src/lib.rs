//! Connects batas to an MCP client's configuration.

mod client;
mod disk;
mod error;
mod format;
mod host;
mod program;
mod rivals;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use client::Client;
pub use error::Error;

use disk::ConfigFile;
use format::{Launch, Merged};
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
}

/// Prints the entry for `client` and what it permits. With `write`, also merges it into the
/// client's user-level configuration. Warnings go to stderr.
pub fn run(client: Client, entry: Entry, write: bool) -> Result<(), Error> {
    run_with_notice(client, entry, write, None)
}

/// As [`run`], but says `notice` before all else, unless the entry is refused.
pub fn run_with_notice(client: Client, entry: Entry, write: bool, notice: Option<&str>) -> Result<(), Error> {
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
    let nothing = Launch::new(client, PathBuf::new(), Vec::new())?;
    let (_, merged) = plan(client, &client.config_path(&Host::current()?), &nothing)?;
    Ok(Some(merged.replaced).filter(|words| !words.is_empty()))
}

#[derive(Debug)]
struct Said {
    printed: String,
    warnings: Vec<String>,
}

/// Does the work of [`run`] on any host.
fn set_up(host: &Host, client: Client, entry: Entry, write: bool) -> Result<Said, Error> {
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
    let launch = Launch::new(client, program, entry.args)?;
    let format = client.format();
    let path = client.config_path(host);

    let outcome = match plan(client, &path, &launch) {
        Ok((file, merged)) => {
            warnings.extend(rivals::warnings(client, &path, &merged.others));
            warnings.extend(
                merged
                    .unreadable
                    .map(|reason| format!("{client} will not load {path:?} until you mend this: {reason}")),
            );
            if write { save(client, &file, &merged.text)? } else { invitation(&path) }
        }
        Err(error) if write => return Err(error),
        Err(error) => {
            warnings.push(error.to_string());
            invitation(&path)
        }
    };
    let (snippet, permits) = (format.snippet(&launch), entry.permits.trim_end());
    let parts = if write { [&outcome, permits, snippet.trim_end()] } else { [snippet.trim_end(), permits, &outcome] };
    Ok(Said { printed: parts.join("\n\n"), warnings })
}

fn plan(client: Client, path: &Path, launch: &Launch) -> Result<(ConfigFile, Merged), Error> {
    let file = ConfigFile::read(path)?;
    let merged = client.format().merge(file.text(), launch).map_err(|reason| Error::refused(path, reason))?;
    Ok((file, merged))
}

fn invitation(path: &Path) -> String {
    format!("Add the entry to {path:?}, or run this again with --write.")
}

fn save(client: Client, file: &ConfigFile, text: &str) -> Result<String, Error> {
    let path = file.path();
    if text == file.text() {
        return Ok(format!("{path:?} already has this entry."));
    }
    let backup = file.replace(text)?.map(|backup| format!("The old file is kept as {backup:?}.\n")).unwrap_or_default();
    Ok(format!("Wrote the entry to {path:?}.\n{backup}{}", client.next_step()))
}
