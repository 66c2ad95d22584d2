//! A stored batch of files: what each is, its filter, and its path.
//!
//! Filters of one length form a group, which is stored crosswise: the first byte of every filter, then the second of
//! every one, and so on. Asking all of a group's files for one run of bytes is then one short read, and so filters
//! never have to be in memory.

use std::{collections::BTreeMap, io};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Content, Query, State,
    filter::{self, Gram},
    folder::{Folder, Name, Stored, damaged},
};

/// A batch is written once it is this large.
pub(super) const FULL_BYTES: usize = 8 << 20;
/// Roughly what a file takes besides its filter and its path.
const RECORD_BYTES: usize = 64;

/// The parts of the stored file. Only tidying needs the paths.
const GROUPS: usize = 0;
const PATHS: usize = 1;
const FILTERS: usize = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    /// 0 for the files that have no filter.
    filter_bytes: usize,
    pub files: Vec<(State, Content)>,
}

pub(super) struct Segment {
    pub name: Name,
    pub file_bytes: usize,
    pub groups: Vec<Group>,
}

impl Segment {
    pub fn read(folder: &Folder, name: Name) -> Option<Self> {
        folder.read(name, |stored| {
            let groups: Vec<Group> = stored.decode(GROUPS)?;
            let is_sound = |Group { filter_bytes, .. }: &Group| {
                *filter_bytes == 0 || (filter_bytes.is_power_of_two() && *filter_bytes <= filter::MAX_BYTES)
            };
            if !groups.iter().all(is_sound) || bytes_of(&groups) != stored.length_of(FILTERS) {
                return Err(damaged());
            }
            Ok(Self { name, file_bytes: stored.file_bytes(), groups })
        })
    }

    /// Which files of a group may match. `None` if that cannot be told.
    pub fn candidates(&self, folder: &Folder, group: usize, query: &Query) -> Option<Vec<bool>> {
        let Group { filter_bytes, files } = self.groups.get(group).filter(|group| group.filter_bytes > 0)?;
        let group_start = bytes_of(&self.groups[..group]);
        let holds = |stored: &Stored, gram: Gram| {
            let (byte, bit) = gram.place(*filter_bytes);
            let start = group_start + byte * files.len();
            Ok(stored.bytes(FILTERS, start..start + files.len())?.iter().map(|byte| byte & bit != 0).collect())
        };
        folder.read(self.name, |stored| query.candidates(files.len(), &|gram| holds(stored, gram)))
    }

    /// Each file's state, with its path beneath the allowed directory.
    pub fn files(&self, folder: &Folder) -> Option<Vec<(State, Vec<u8>)>> {
        let paths: Vec<ByteBuf> = folder.read(self.name, |stored| stored.decode(PATHS))?;
        let states = self.groups.iter().flat_map(|group| &group.files).map(|(state, _)| *state);
        Some(states.zip(paths.into_iter().map(ByteBuf::into_vec)).collect())
    }
}

fn bytes_of(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.filter_bytes.saturating_mul(group.files.len())).fold(0, usize::saturating_add)
}

/// A segment that is being gathered.
#[derive(Default)]
pub(super) struct Batch {
    /// By the length of their filters.
    groups: BTreeMap<usize, Gathered>,
    bytes: usize,
}

#[derive(Default)]
struct Gathered {
    files: Vec<(State, Content)>,
    paths: Vec<ByteBuf>,
    /// One after the other.
    filters: Vec<u8>,
}

impl Batch {
    pub fn add(&mut self, path: &[u8], state: State, content: Content, filter: &[u8]) {
        let group = self.groups.entry(filter.len()).or_default();
        group.files.push((state, content));
        group.paths.push(ByteBuf::from(path));
        group.filters.extend_from_slice(filter);
        self.bytes += RECORD_BYTES + path.len() + filter.len();
    }

    /// About the size of its file.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn write(self, folder: &Folder, name: Name) -> io::Result<()> {
        let (mut groups, mut paths, mut filters) = (Vec::new(), Vec::new(), Vec::with_capacity(self.bytes));
        for (filter_bytes, gathered) in self.groups {
            add_crosswise(&gathered.filters, gathered.files.len(), &mut filters);
            groups.push(Group { filter_bytes, files: gathered.files });
            paths.extend(gathered.paths);
        }
        let groups = postcard::to_allocvec(&groups).map_err(io::Error::other)?;
        let paths = postcard::to_allocvec(&paths).map_err(io::Error::other)?;
        folder.write(name, [&groups, &paths, &filters])
    }
}

fn add_crosswise(filters: &[u8], count: usize, out: &mut Vec<u8>) {
    let (start, filter_bytes) = (out.len(), filters.len() / count);
    out.resize(start + filters.len(), 0);
    // A few rows at a time, which stay in the processor's cache while they are filled.
    for (step, rows) in out[start..].chunks_mut(filter::MIN_BYTES * count).enumerate() {
        for (column, filter) in filters.chunks_exact(filter_bytes).enumerate() {
            for (row, byte) in rows.chunks_exact_mut(count).zip(&filter[step * filter::MIN_BYTES..]) {
                row[column] = *byte;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::filter::Filter, *};

    /// Another hash, filter or layout would make stored indexes miss matches. It needs a new format number.
    #[test]
    fn a_segment_of_format_1_is_still_written_and_read() {
        let sample = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/index-format-1.filters"));
        let all = tempfile::tempdir().unwrap();
        let (folder, name) = (Folder::new(all.path(), 7), Name::Segment(9));
        let mut batch = Batch::default();
        for (number, (path, text)) in (1..).zip([("a/hay", "only hay\n"), ("needle", "a Needle\n")]) {
            let mut filter = Filter::for_file_of(text.len());
            filter.add(text.as_bytes());
            batch.add(
                path.as_bytes(),
                State(number),
                Content::Text { is_utf8: true, longest_line: 9 },
                &filter.finish(),
            );
        }
        batch.add(b"image", State(3), Content::Binary, &[]);
        batch.write(&folder, name).unwrap();
        assert_eq!(std::fs::read(folder.path().join("0000000000000009.filters")).unwrap(), sample.unwrap());

        let segment = Segment::read(&folder, name).unwrap();
        assert_eq!(segment.candidates(&folder, 1, &Query::new("needle", false).unwrap()), Some(vec![false, true]));
        let files = [(3, "image"), (1, "a/hay"), (2, "needle")].map(|(state, path)| (State(state), path.into()));
        assert_eq!(segment.files(&folder).unwrap(), files);
    }
}
