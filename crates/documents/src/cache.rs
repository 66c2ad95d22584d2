//! What the child has read, kept so that paging does not parse a document again.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use crate::Input;

/// Keeps the search through the entries short when documents are tiny.
const MAX_ENTRIES: usize = 1024;
const ENDING_BYTES: usize = 2048;

/// One state of one file. The cache serves every user, so a key can be made only by reading the file.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Key {
    identity: String,
    size: u64,
    /// Inodes are reused, and some filesystems have coarse clocks or no inodes. A zip archive ends
    /// with its parts' checksums, and a PDF with its offsets and identifier.
    ending: Vec<u8>,
}

impl Key {
    /// `version` is whatever else the caller knows to change with the file.
    pub(crate) fn new(input: &dyn Input, version: &str) -> io::Result<Self> {
        let size = input.size()?;
        let ending = input.bytes_at(size.saturating_sub(ENDING_BYTES as u64), ENDING_BYTES)?;
        Ok(Self { identity: input.identity()? + version, size, ending })
    }
}

struct Entry<K, V> {
    key: K,
    value: Arc<V>,
    bytes: usize,
}

/// Drops what was used longest ago.
pub(crate) struct Cache<K, V> {
    newest_first: VecDeque<Entry<K, V>>,
    bytes: usize,
    max_bytes: usize,
}

impl<K: PartialEq, V> Cache<K, V> {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { newest_first: VecDeque::new(), bytes: 0, max_bytes }
    }

    pub(crate) fn get(&mut self, key: &K) -> Option<Arc<V>> {
        let index = self.newest_first.iter().position(|entry| entry.key == *key)?;
        let entry = self.newest_first.remove(index)?;
        let value = Arc::clone(&entry.value);
        self.newest_first.push_front(entry);
        Some(value)
    }

    /// `bytes` is the memory that the value takes.
    pub(crate) fn insert(&mut self, key: K, value: Arc<V>, bytes: usize) {
        if self.get(&key).is_some() {
            return;
        }
        self.bytes += bytes;
        self.newest_first.push_front(Entry { key, value, bytes });
        while (self.bytes > self.max_bytes || self.newest_first.len() > MAX_ENTRIES)
            && let Some(oldest) = self.newest_first.pop_back()
        {
            self.bytes -= oldest.bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn drops_the_least_recently_used_when_full() {
        let mut cache = Cache::new(8);
        cache.insert(1, Arc::new(()), 4);
        cache.insert(2, Arc::new(()), 4);
        cache.get(&1);
        cache.insert(3, Arc::new(()), 4);
        assert_eq!([1, 2, 3].map(|key| cache.get(&key).is_some()), [true, false, true]);
    }

    #[test]
    fn files_that_differ_only_in_content_have_different_keys() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let key = |content| {
            std::fs::write(&file, content).unwrap();
            file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            Key::new(file.as_file(), "1").unwrap()
        };
        assert!(key("ana's") == key("ana's"));
        assert!(key("ana's") != key("bob's"));
    }

    #[test]
    fn a_file_that_cannot_be_read_has_no_key() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(Key::new(&File::options().write(true).open(&file).unwrap(), "1").is_err());
    }

    #[test]
    fn empty_texts_do_not_pile_up() {
        let mut cache = Cache::new(8);
        (0..2 * MAX_ENTRIES).for_each(|key| cache.insert(key, Arc::new(()), 0));
        assert_eq!(cache.newest_first.len(), MAX_ENTRIES);
    }
}
