//! Mode, owner and extended attributes, read from one handle and given to another.

use std::{fs::File, io, time::SystemTime};

pub use system::set_mode;

use crate::Meta;

/// These vouch for one content. The kernel, too, drops or renews them on a write.
const BOUND_TO_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attributes {
    pub mode: u32,
    /// The user and the group; `None` for those of whoever makes the file.
    pub owner: Option<(u32, u32)>,
    /// `None` for the time at which it is written.
    pub modified: Option<SystemTime>,
    /// Names and values. `None` leaves a file with those that the system gives it.
    pub extended: Option<Vec<(Vec<u8>, Vec<u8>)>>,
}

impl Attributes {
    /// All but the extended attributes, which need a handle.
    pub fn basic(meta: &Meta) -> Self {
        Self { mode: meta.mode, owner: Some((meta.owner, meta.group)), modified: Some(meta.modified), extended: None }
    }

    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self { extended: Some(system::extended(file)?), ..Self::basic(&Meta::of(file)?) })
    }

    /// Those that a file keeps when its content changes.
    #[must_use]
    pub fn for_new_content(mut self) -> Self {
        if let Some(extended) = &mut self.extended {
            extended.retain(|(name, _)| !BOUND_TO_CONTENT.contains(&name.as_slice()));
        }
        Self { modified: None, ..self }
    }

    /// Sets all that it can, and fails if anything could not be set.
    pub fn give_to(&self, file: &File) -> io::Result<()> {
        let owned = self.owner.map_or(Ok(()), |owner| system::set_owner(file, owner));
        let extended = self.extended.as_ref().map_or(Ok(()), |extended| system::set_extended(file, extended));
        let dated = self.modified.map_or(Ok(()), |time| system::set_modified(file, time));
        // Under another owner, the set-id bits would lend that owner's rights.
        let mode = if owned.is_ok() { self.mode } else { self.mode & 0o1777 };
        set_mode(file, mode).and(owned).and(extended).and(dated)
    }
}

/// Gives a file's replacement what [`Attributes`] has no place for: on macOS and Windows, its access list and flags.
pub fn carry_over(old: &File, new: &File) -> io::Result<()> {
    crate::sys::carry_over(old, new)
}

#[cfg(unix)]
mod system {
    use std::{
        fs::{File, Permissions},
        io,
        os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    };

    use rustix::{
        fs::{self, XattrFlags},
        io::Errno,
    };

    const MAX_VALUE_BYTES: usize = 64 << 20;
    const ACL_PREFIX: &[u8] = b"system.posix_acl_";

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        // Filesystems without modes refuse any call to set one.
        if file.metadata()?.mode() & 0o7777 == mode {
            Ok(())
        } else {
            file.set_permissions(Permissions::from_mode(mode))
        }
    }

    pub fn set_modified(file: &File, time: std::time::SystemTime) -> io::Result<()> {
        file.set_modified(time)
    }

    pub fn set_owner(file: &File, (owner, group): (u32, u32)) -> io::Result<()> {
        let now = file.metadata()?;
        if (now.uid(), now.gid()) == (owner, group) {
            return Ok(());
        }
        fchown(file, Some(owner), Some(group)).inspect_err(|_| drop(fchown(file, None, Some(group))))
    }

    pub fn extended(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let names = match sized(|buffer| fs::flistxattr(file, buffer)) {
            // rclone has none, and says so with an error of input and output.
            Err(Errno::IO) if crate::sys::filesystem(file).is_some_and(|name| name == "fuse") => return Ok(Vec::new()),
            Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(Vec::new()),
            other => other?,
        };
        let names = names.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        names.map(|name| Ok((name.to_vec(), sized(|buffer| fs::fgetxattr(file, name, buffer))?))).collect()
    }

    pub fn set_extended(file: &File, wanted: &[(Vec<u8>, Vec<u8>)]) -> io::Result<()> {
        let present = extended(file)?;
        let mut outcome = Ok(());
        // A new file inherits its folder's access list, which could let in more people than before. The
        // system's own labels stay.
        let is_removable = |name: &[u8]| name.starts_with(ACL_PREFIX) || name.starts_with(b"user.");
        for (name, _) in present.iter().filter(|pair| is_removable(&pair.0) && !wanted.contains(pair)) {
            outcome = outcome.and(fs::fremovexattr(file, name.as_slice()));
        }
        // An access list comes last, since it may take away the right to set the others.
        let mut missing: Vec<_> = wanted.iter().filter(|pair| !present.contains(pair)).collect();
        missing.sort_by_key(|(name, _)| name.starts_with(ACL_PREFIX));
        for (name, value) in missing {
            outcome = outcome.and(fs::fsetxattr(file, name.as_slice(), value, XattrFlags::empty()));
        }
        Ok(outcome?)
    }

    /// Grows the buffer until the answer fits.
    fn sized(read: impl Fn(&mut [u8]) -> Result<usize, Errno>) -> Result<Vec<u8>, Errno> {
        let mut buffer = vec![0; 256];
        loop {
            match read(&mut buffer) {
                // A full buffer may hold only the start.
                Ok(length) if length < buffer.len() => return Ok(buffer[..length].to_vec()),
                Ok(_) | Err(Errno::RANGE) if buffer.len() < MAX_VALUE_BYTES => buffer.resize(buffer.len() * 8, 0),
                other => return Err(other.err().unwrap_or(Errno::RANGE)),
            }
        }
    }
}

/// A file's other streams stand in for extended attributes.
#[cfg(windows)]
mod system {
    use std::{fs::File, io, time::SystemTime};

    use crate::sys::for_attributes;
    pub use crate::sys::{set_streams as set_extended, streams as extended};

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        let mut permissions = file.metadata()?.permissions();
        if permissions.readonly() == (mode & 0o222 == 0) {
            return Ok(());
        }
        permissions.set_readonly(mode & 0o222 == 0);
        for_attributes(file)?.set_permissions(permissions)
    }

    /// A folder's handle lacks the right. A file's own is tried first, or closing it would set the time again.
    pub fn set_modified(file: &File, time: SystemTime) -> io::Result<()> {
        file.set_modified(time).or_else(|_| for_attributes(file)?.set_modified(time))
    }

    pub fn set_owner(_: &File, _: (u32, u32)) -> io::Result<()> {
        Ok(())
    }
}
