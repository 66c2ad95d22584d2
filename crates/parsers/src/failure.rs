//! Why an edit or a query cannot be done: a problem with the file, or a sentence for the caller.

use batas_documents::Problem;

/// A sentence names no more cells, rows or sheets than this.
const MAX_NAMED: usize = 8;

#[derive(Clone)]
pub(crate) enum Failure {
    Problem(Problem),
    Refusal(String),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

pub(crate) type Outcome<T> = Result<T, Failure>;

pub(crate) fn refuse<T>(sentence: impl Into<String>) -> Outcome<T> {
    Err(Failure::Refusal(sentence.into()))
}

impl Failure {
    /// A refusal is a reply, and a problem is the process's exit status.
    pub fn sorted<T>(outcome: Outcome<T>) -> crate::Result<Result<T, String>> {
        match outcome {
            Ok(result) => Ok(Ok(result)),
            Err(Self::Refusal(sentence)) => Ok(Err(sentence)),
            Err(Self::Problem(problem)) => Err(problem),
        }
    }

    /// Says which of several files it concerns.
    pub fn about(self, name: &str) -> Self {
        match self {
            Self::Problem(Problem::OutOfMemory) => self,
            Self::Problem(problem) => Self::Refusal(format!("{name} {problem}")),
            Self::Refusal(sentence) => Self::Refusal(format!("{name}: {sentence}")),
        }
    }
}

pub(crate) fn listed(mut names: impl Iterator<Item = String>) -> String {
    let first = names.by_ref().take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
