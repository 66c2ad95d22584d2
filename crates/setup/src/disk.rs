//! Reads and replaces a configuration file without ever leaving it torn or lost.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// Claude Code keeps its state in its configuration, which can reach tens of megabytes.
const MAX_MIB: u64 = 128;
const MAX_LINKS: usize = 40;

pub(crate) struct ConfigFile {
    path: PathBuf,
    /// Where `path` leads. Dotfile managers make it a link, which must stay one.
    target: PathBuf,
    existing: Option<(String, Metadata)>,
}

impl ConfigFile {
    /// Reads the file. One that does not exist is empty.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let existing = match fs::metadata(path) {
            Ok(metadata) => Some((read_text(path, &metadata)?, metadata)),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io("read", path)(error)),
        };
        Ok(Self { path: path.to_owned(), target: follow_links(path), existing })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        self.existing.as_ref().map_or("", |(text, _)| text)
    }

    pub fn check_writable(&self) -> Result<(), Error> {
        match &self.existing {
            Some((_, metadata)) if metadata.permissions().readonly() => {
                Err(Error::refused(&self.path, "it is read-only"))
            }
            _ => Ok(()),
        }
    }

    /// For a file that holds nothing of the person's. One that a link leads to is a dotfile manager's to remove.
    pub fn can_be_deleted(&self) -> bool {
        self.path == self.target
    }

    pub fn delete(&self) -> Result<(), Error> {
        fs::remove_file(&self.path).map_err(Error::io("remove", &self.path))
    }

    /// Replaces the file's text, and returns the backup if there was a file.
    pub fn replace(&self, text: &str) -> Result<Option<PathBuf>, Error> {
        let like = self.existing.as_ref().map(|(_, metadata)| metadata);
        self.check_writable()?;
        let staged = stage(&self.target, text.as_bytes(), like).map_err(Error::io("write", &self.target))?;
        let backup = like.map(|like| self.back_up(like)).transpose().map_err(Error::io("back up", &self.path))?;
        // A running client rewrites its own file. Looking again, last of all, leaves only an
        // instant in which its write could be lost.
        if Self::read(&self.path)?.text() != self.text() {
            let reason = "another program has just changed it; try again";
            return Err(Error::refused(&self.path, reason));
        }
        commit(staged, &self.target).map_err(Error::io("write", &self.target))?;
        Ok(backup)
    }

    /// The backup goes beside the link, not its target: it may hold tokens, and the target may be
    /// in a repository. An earlier backup is never replaced.
    fn back_up(&self, like: &Metadata) -> io::Result<PathBuf> {
        let mut staged = stage(&self.path, self.text().as_bytes(), Some(like))?;
        let mut number = 1_u64;
        loop {
            let backup = self.path.with_added_extension(format!("batas-{number}.bak"));
            match staged.persist_noclobber(&backup) {
                Ok(_) => return Ok(backup),
                Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                    staged = failed.file;
                    number += 1;
                }
                Err(failed) => return Err(failed.error),
            }
        }
    }
}

fn read_text(path: &Path, metadata: &Metadata) -> Result<String, Error> {
    if !metadata.is_file() {
        return Err(Error::refused(path, "it is not a regular file"));
    }
    if metadata.len() > MAX_MIB << 20 {
        return Err(Error::refused(path, format!("it is over {MAX_MIB} MiB")));
    }
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    String::from_utf8(bytes).map_err(|_| {
        let reason = "it is not UTF-8 (Windows PowerShell, for one, saves UTF-16); save it as UTF-8";
        Error::refused(path, reason)
    })
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path = folder_of(&path).join(target);
    }
    path
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// The sorted names in a folder; none if it cannot be read.
pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

pub(crate) fn write_atomically(path: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<()> {
    commit(stage(path, bytes, like)?, path)
}

/// Writes a temporary sibling of `path` with the mode and owner of `like`, or else private.
fn stage(path: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    let mut staged = NamedTempFile::with_prefix_in(".batas-", folder_of(path))?;
    staged.write_all(bytes)?;
    if let Some(like) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Under sudo this keeps the file the user's. Anyone else may not give a file away,
            // and already owns the one in their home.
            let _ = fchown(staged.as_file(), Some(like.uid()), Some(like.gid()));
        }
        staged.as_file().set_permissions(like.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn commit(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    // The file is in place by now, and not every system can sync a folder.
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}
