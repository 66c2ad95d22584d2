//! The changes that one run makes to a client's files. All are worked out before any is made, so that a file which is
//! refused leaves the others as they were.

use std::path::Path;

use crate::Error;
use crate::disk::ConfigFile;

#[derive(Default)]
pub(crate) struct Edits(Vec<Edit>);

struct Edit {
    file: ConfigFile,
    text: String,
    deletes: bool,
}

impl Edits {
    /// `change` is given the file's text, with earlier changes made. It gives the new text and anything else, or the
    /// reason why not.
    pub fn change<T>(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<(String, T), String>,
    ) -> Result<T, Error> {
        let known = self.0.iter().position(|edit| edit.file.path() == path);
        if known.is_none() {
            let file = ConfigFile::read(path)?;
            self.0.push(Edit { text: file.text().to_owned(), file, deletes: false });
        }
        let last = self.0.len() - 1;
        let edit = &mut self.0[known.unwrap_or(last)];
        let (text, more) = change(&edit.text).map_err(|reason| Error::refused(path, reason))?;
        edit.text = text;
        Ok(more)
    }

    /// For a file in which the changes have left nothing.
    pub fn delete(&mut self, path: &Path) {
        self.0.iter_mut().filter(|edit| edit.file.path() == path).for_each(|it| it.deletes = it.file.can_be_deleted());
    }

    /// Gives a line for each backup.
    pub fn save(&self) -> Result<Vec<String>, Error> {
        let changed = || self.0.iter().filter(|edit| edit.text != edit.file.text());
        changed().try_for_each(|edit| edit.file.check_writable())?;
        let mut lines = Vec::new();
        for Edit { file, text, deletes } in changed() {
            let backup = if *deletes { file.delete().map(|()| None) } else { file.replace(text) }?;
            lines.extend(backup.map(|backup| format!("The old file is kept as {backup:?}.")));
        }
        Ok(lines)
    }
}
