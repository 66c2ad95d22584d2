//! Why a call failed. Each message gives the cause and the way forward, and is fit to show to the caller.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Boundary(#[from] batas_boundary::Error),
    /// Any path in the message must come from a handle's `shown`.
    #[error("{0}")]
    Refused(String),
    /// Several refusals, of which the policy made at least one.
    #[error("{0}")]
    Denied(String),
    /// A refusal that freeing some room would lift.
    #[error("{0}")]
    StateFolderFull(String),
    #[error("The call was cancelled or timed out. Nothing was changed.")]
    Abandoned,
}

impl Error {
    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }

    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Boundary(batas_boundary::Error::Denied(_)) | Self::Denied(_))
    }

    pub fn special(shown: &str) -> Self {
        Self::refused(format!("{shown} is a special file (a FIFO, socket or device), which cannot be saved or copied."))
    }

    /// One error that names up to `most` of these, each with its step's number if it has one. `None` if there are none.
    pub fn of_many(errors: Vec<(Option<u64>, Self)>, most: usize) -> Option<Self> {
        let is_denial = errors.iter().any(|(_, error)| error.is_denial());
        let line = |(number, error): &(Option<u64>, Self)| match number {
            Some(number) => format!("Step {number}: {error}"),
            None => error.to_string(),
        };
        let mut lines: Vec<_> = errors.iter().take(most).map(line).collect();
        lines.dedup();
        if errors.len() > most {
            let numbers: Vec<_> =
                errors[most..].iter().filter_map(|(number, _)| Some((*number)?.to_string())).collect();
            lines.push(
                format!("And {} more: {}", errors.len() - most, numbers.join(", "))
                    .trim_end_matches([':', ' '])
                    .to_owned(),
            );
        }
        let opening = if is_denial { "Access denied - nothing was changed." } else { "Nothing was changed." };
        let message = format!("{opening}\n{}", lines.join("\n"));
        let error = if is_denial { Self::Denied(message) } else { Self::Refused(message) };
        (!errors.is_empty()).then_some(error)
    }
}
