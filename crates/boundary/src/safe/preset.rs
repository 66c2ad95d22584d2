//! Matching the globs of `--safe`, which are asked about every name in every walk and each level of every path.
//!
//! Each is a name with at most one `*`, after some folders. So a name's last byte rules out nearly all of them, and
//! nothing has to be compiled at the start.

const BUCKETS: usize = 64;

pub(crate) struct Preset {
    by_last_byte: [Vec<Glob>; BUCKETS],
    /// Those that end in `*`.
    open_ended: Vec<Glob>,
}

/// In lower case.
struct Glob {
    /// What the path has before the name's `/`. With `**`, anywhere before it.
    folders: String,
    is_at_any_depth: bool,
    start: String,
    /// What follows the `*`; `None` if there is none.
    end: Option<String>,
    rule: String,
}

impl Preset {
    pub fn new<'a>(option: &str, globs: impl IntoIterator<Item = &'a &'a str>) -> Self {
        let mut preset = Self { by_last_byte: std::array::from_fn(|_| Vec::new()), open_ended: Vec::new() };
        for written in globs {
            let path = format!("/{}", written.to_ascii_lowercase());
            let (folders, name) = path.rsplit_once('/').unwrap_or_default();
            let (start, end) = name.split_once('*').map_or((name, None), |(start, end)| (start, Some(end)));
            let glob = Glob {
                folders: folders.trim_end_matches('*').to_owned(),
                is_at_any_depth: folders.ends_with("**"),
                start: start.to_owned(),
                end: end.map(str::to_owned),
                rule: format!("--safe ({option} {written})"),
            };
            match name.as_bytes() {
                [.., b'*'] | [] => preset.open_ended.push(glob),
                [.., last] => preset.by_last_byte[bucket(*last)].push(glob),
            }
        }
        preset
    }

    /// The rule that matches this very path, whatever its parents do.
    pub fn matching(&self, folded_path: &str) -> Option<&str> {
        let (folder, name) = folded_path.rsplit_once('/').unwrap_or(("", folded_path));
        let is_in_folders = |glob: &&Glob| match glob.is_at_any_depth {
            true => folded_path.contains(&glob.folders),
            false => folder.ends_with(&glob.folders),
        };
        self.named(name.as_bytes()).find(is_in_folders).map(|glob| glob.rule.as_str())
    }

    /// Whether a path that ends in this ASCII name could match.
    pub fn may_match(&self, name: &[u8]) -> bool {
        self.named(name).next().is_some()
    }

    fn named<'a>(&'a self, name: &[u8]) -> impl Iterator<Item = &'a Glob> {
        let candidates = name.last().map_or(&[][..], |last| &self.by_last_byte[bucket(*last)]);
        candidates.iter().chain(&self.open_ended).filter(move |glob| match &glob.end {
            None => name.eq_ignore_ascii_case(glob.start.as_bytes()),
            Some(end) => without_end(name, end)
                .and_then(|rest| rest.get(..glob.start.len()))
                .is_some_and(|start| start.eq_ignore_ascii_case(glob.start.as_bytes())),
        })
    }
}

/// The last two bytes that some names can have, in any case of ASCII. One look rules out most other names.
pub(crate) struct Ends([u128; 128]);

impl Ends {
    pub fn of<'a>(globs: impl Iterator<Item = &'a &'a str>) -> Self {
        let mut ends = [0; 128];
        for glob in globs {
            match glob.to_ascii_lowercase().as_bytes() {
                [] => {}
                [last] | [.., b'*', last] => ends[usize::from(*last)] = u128::MAX,
                [.., before, last] => ends[usize::from(*last)] |= 1 << before,
            }
        }
        Self(ends)
    }

    /// `name` is ASCII.
    pub fn may_end(&self, name: &[u8]) -> bool {
        let [.., before, last] = name else { return false };
        self.0[usize::from(last.to_ascii_lowercase())] >> before.to_ascii_lowercase() & 1 == 1
    }
}

fn bucket(byte: u8) -> usize {
    usize::from(byte.to_ascii_lowercase()) % BUCKETS
}

/// What comes before `end`, in any case of ASCII.
pub(crate) fn without_end<'a>(name: &'a [u8], end: &str) -> Option<&'a [u8]> {
    let (rest, last) = name.split_at(name.len().checked_sub(end.len())?);
    last.eq_ignore_ascii_case(end.as_bytes()).then_some(rest)
}
