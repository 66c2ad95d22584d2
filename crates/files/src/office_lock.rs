//! The file that an office program puts beside a document while it has that open.
//!
//! The program holds the whole document in memory, so its next save would overwrite any change made meanwhile.

use batas_boundary::{Location, Policy};

pub(crate) struct OfficeLock {
    pub program: &'static str,
    /// The lock file's path, as the caller may see it.
    pub shown: String,
}

impl OfficeLock {
    pub fn beside(view: &Policy, document: &Location) -> Option<Self> {
        let name = document.beneath.file_name()?.to_string_lossy();
        lock_names(&name).into_iter().find_map(|(lock, program)| {
            let lock = view.original_at(&document.with_beneath(document.beneath.with_file_name(lock))).ok()?;
            lock.meta().map(|_| Self { program, shown: lock.shown() })
        })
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
