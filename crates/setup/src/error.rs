use std::io;
use std::path::{Path, PathBuf};

/// Why the entry could not be printed or written. The configuration is then as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot find your home folder")]
    NoHome,
    #[error("the program's path {0:?} is not Unicode, so no configuration file can hold it")]
    ProgramNotUnicode(PathBuf),
    #[error(
        "{client} would replace the variable in {text:?} and so start batas with something else. \
         Rename it, or name it through a link with no \"$\" in its path"
    )]
    Variable { client: String, text: String },
    #[error("will not change {path:?}: {reason}")]
    Refused { path: PathBuf, reason: String },
    #[error("cannot {action} {path:?}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{0}. With --no-hooks, that file is left alone")]
    Hooks(Box<Error>),
    #[error("cannot print: {0}")]
    Print(io::Error),
}

impl Error {
    pub(crate) fn refused(path: &Path, reason: impl Into<String>) -> Self {
        Self::Refused { path: path.to_owned(), reason: reason.into() }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |cause| Self::Io { action, path, cause }
    }
}
