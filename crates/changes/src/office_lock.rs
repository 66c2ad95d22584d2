//! The file that an office program puts beside a document while it has that open.
//!
//! The program holds the whole document in memory, so its next save would overwrite any change made meanwhile.

use std::path::PathBuf;

use batas_boundary::{Location, Policy};

use crate::Error;

pub struct OfficeLock {
    pub program: &'static str,
    /// The lock file's path, as the caller may see it.
    pub shown: String,
    pub path: PathBuf,
}

impl OfficeLock {
    pub fn beside(view: &Policy, document: &Location) -> Option<Self> {
        let name = document.beneath.file_name()?;
        let is_table =
            |extension: &&str| document.beneath.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
        if !batas_documents::is_document_name(name) && !["csv", "tsv"].iter().any(is_table) {
            return None;
        }
        lock_names(&name.to_string_lossy()).into_iter().find_map(|(lock, program)| {
            let lock = view.original_at(&document.with_beneath(document.beneath.with_file_name(lock))).ok()?;
            lock.meta().map(|_| Self { program, shown: lock.shown(), path: lock.location().path() })
        })
    }

    pub fn refusal(&self, document: &str) -> Error {
        let Self { program, shown, .. } = self;
        Error::refused(format!(
            "{document} is open in {program}, whose next save would overwrite a change. Nothing was changed. Ask the \
             user to close it. If it is not open, a crash left the lock file {shown}, which can be deleted."
        ))
    }
}

fn lock_names(name: &str) -> Vec<(String, &'static str)> {
    let mut names = vec![(format!(".~lock.{name}#"), "LibreOffice"), (format!("~${name}"), "Microsoft Office")];
    // Word alone drops letters to make room for its `~$`: one from a stem of seven, and two from a longer one.
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let dropped = stem.chars().count().saturating_sub(6).min(2);
    if dropped > 0 && extension.to_ascii_lowercase().starts_with("do") {
        names.push((format!("~${}", name.chars().skip(dropped).collect::<String>()), "Microsoft Office"));
    }
    names
}
