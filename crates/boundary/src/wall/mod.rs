//! The second wall: the kernel keeps a thread to a policy's directories, whatever path it opens.
//!
//! Landlock can only grant. Deny rules, protect rules and a read-only directory inside a writable
//! one therefore rest on the first wall alone.

use std::path::PathBuf;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::{Seal, forbid_sockets_and_foreign_code, landlock_abi};
#[cfg(not(target_os = "linux"))]
pub use other::{Seal, forbid_sockets_and_foreign_code, landlock_abi};

/// What a sealed thread needs besides the allowed directories. Each path must exist.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub run: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum WallError {
    #[error("this system has no Landlock of ABI 2 or later (Linux 5.19)")]
    Unsupported,
    #[error("the kernel did not take the sandbox: {0}")]
    Failed(String),
}

#[cfg(not(target_os = "linux"))]
mod other {
    use super::{Extras, WallError};
    use crate::Policy;

    pub enum Seal {}

    impl Seal {
        pub fn new(_: &[&Policy], _: &Extras) -> Result<Self, WallError> {
            Err(WallError::Unsupported)
        }

        pub fn read_only(_: &[&Policy], _: &Extras) -> Result<Self, WallError> {
            Err(WallError::Unsupported)
        }

        pub fn apply(&self) -> Result<(), WallError> {
            match *self {}
        }
    }

    pub fn landlock_abi() -> Option<u8> {
        None
    }

    pub fn forbid_sockets_and_foreign_code() -> Result<(), WallError> {
        Err(WallError::Unsupported)
    }
}
