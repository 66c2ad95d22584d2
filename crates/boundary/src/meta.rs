//! What the disk says about an entry, in the same shape on every system.

use std::{fmt, fs::File, io, time::SystemTime};

/// The device of what is only in an overlay.
const NO_DISK: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Link,
    /// A FIFO, socket or device.
    Special,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
            Self::Special => "special file (a FIFO, socket or device)",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    /// Permission bits, without the file type.
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
    pub links: u64,
    pub device: u64,
    pub inode: u64,
    pub accessed: SystemTime,
    pub modified: SystemTime,
    /// The last change to content or attributes. Unlike `modified`, no Unix program can set it.
    pub changed: SystemTime,
    /// The content is with a cloud service, as iCloud and OneDrive keep it, and a read would download it.
    pub is_offline: bool,
}

impl Meta {
    pub fn of(file: &File) -> io::Result<Self> {
        crate::sys::stat_handle(file)
    }

    /// For something that is in an [`Overlay`](crate::Overlay) and not on the disk. `identity` stands for its inode.
    pub fn unwritten(kind: Kind, size: u64, mode: u32, modified: SystemTime, identity: u64) -> Self {
        Self {
            kind,
            size,
            mode,
            owner: 0,
            group: 0,
            links: 1,
            device: NO_DISK,
            inode: identity,
            accessed: modified,
            modified,
            changed: modified,
            is_offline: false,
        }
    }

    /// For telling later whether a name still leads to this file; 0 where the number would mislead. No disk counts its
    /// files to 2^48. A mount such as rclone's makes such a number from the file's name, and changes it a moment after
    /// a rename.
    pub fn lasting_inode(&self) -> u64 {
        let is_made_up = cfg!(unix) && self.device != NO_DISK && self.inode >> 48 != 0;
        if is_made_up { 0 } else { self.inode }
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Read and write, without truncating.
    Write,
    /// Read, and write at the end.
    Append,
}
