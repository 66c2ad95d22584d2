//! The opaque `version` of a file.

use std::time::SystemTime;

use batas_boundary::Meta;
use xxhash_rust::xxh3::Xxh3Default;

/// Changes with any write, since the kernel sets the change time. The device is left out because
/// replicas see one shared filesystem under different numbers.
pub fn fingerprint(meta: &Meta) -> u64 {
    let nanoseconds =
        |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
    let mut hasher = Xxh3Default::new();
    for part in [meta.lasting_inode(), meta.size, nanoseconds(meta.modified), nanoseconds(meta.changed)] {
        hasher.update(&part.to_le_bytes());
    }
    hasher.digest()
}

pub fn version(meta: &Meta) -> String {
    format!("{:016x}", fingerprint(meta))
}
