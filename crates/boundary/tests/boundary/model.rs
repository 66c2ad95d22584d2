//! The contract's rules for paths, on a tree held in memory and in the plainest code that states them.

use std::collections::BTreeMap;

/// Names from the top of the temporary folder.
pub type Place = Vec<&'static str>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Link { absolute: bool, target: Place },
}

#[derive(Clone, Debug)]
pub struct Glob {
    pub anchored: bool,
    /// Each is a name or `*`.
    pub parts: Place,
}

impl Glob {
    fn covers(&self, path: &[&str]) -> bool {
        let matches = |names: &[&str]| {
            names.iter().zip(&self.parts).all(|(name, part)| *part == "*" || name.eq_ignore_ascii_case(part))
        };
        path.windows(self.parts.len()).take(if self.anchored { 1 } else { usize::MAX }).any(matches)
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub entries: BTreeMap<Place, Entry>,
    pub allowed: Vec<Place>,
    /// Whether each marked directory is writable.
    pub marks: BTreeMap<Place, bool>,
    pub deny: Vec<Glob>,
    pub protect: Vec<Glob>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Denied,
    Failed,
}

impl Model {
    pub fn read(&self, path: &[&'static str]) -> Result<Place, Refusal> {
        self.existing(path, &Entry::File).map(|mut way| way.pop().unwrap())
    }

    pub fn list(&self, path: &[&'static str]) -> Result<Vec<&str>, Refusal> {
        let way = self.existing(path, &Entry::Folder)?;
        let inside = self.entries.keys().filter_map(|place| place.split_last());
        let names = inside.filter(|(_, folder)| folder == way.last().unwrap()).map(|(name, _)| *name);
        Ok(names.filter(|name| !way.iter().any(|folder| self.is_denied(&[folder, &[*name][..]].concat()))).collect())
    }

    pub fn change(&self, path: &[&'static str], follow_last: bool) -> Result<Place, Refusal> {
        let way = self.way(collapsed(path), follow_last, &mut 0)?;
        let (place, parent) = way.last().map(|place| (place, &place[..place.len() - 1])).unwrap();
        let is_protected = way.iter().any(|path| self.is_protected(path));
        if is_protected
            || self.marks.contains_key(place)
            || self.is_read_only(place)
            || self.is_read_only(parent)
            || !self.is_inside(parent)
        {
            return Err(Refusal::Denied);
        }
        self.entries.contains_key(parent).then(|| place.clone()).ok_or(Refusal::Failed)
    }

    pub fn is_restricted(&self, place: &[&str]) -> bool {
        !self.is_inside(place) || self.is_denied(place) || self.is_protected(place) || self.is_read_only(place)
    }

    fn existing(&self, path: &[&'static str], kind: &Entry) -> Result<Vec<Place>, Refusal> {
        let way = self.way(collapsed(path), true, &mut 0)?;
        if self.entries.get(way.last().unwrap()) == Some(kind) { Ok(way) } else { Err(Refusal::Failed) }
    }

    /// Each spelling from the path to the place it leads, replacing the first link until none is left.
    fn way(&self, mut path: Place, follow_last: bool, links: &mut usize) -> Result<Vec<Place>, Refusal> {
        let mut way = Vec::new();
        // How many names at the end came from the caller. Only those may be missing.
        let mut own = path.len();
        loop {
            if !self.is_inside(&path) || self.is_denied(&path) {
                return Err(Refusal::Denied);
            }
            way.push(path.clone());
            let end = (1..=path.len()).find(|&end| self.entries.get(&path[..end]) != Some(&Entry::Folder));
            let (start, rest) = path.split_at(end.unwrap_or(path.len()));
            match self.entries.get(start) {
                Some(Entry::Link { absolute, target }) if follow_last || !rest.is_empty() => {
                    *links += 1;
                    if *links > 40 {
                        return Err(Refusal::Failed);
                    }
                    own = own.min(rest.len());
                    let from = if *absolute { &[] } else { &start[..start.len() - 1] };
                    path = [&self.target(from.to_vec(), target, links)?, rest].concat();
                }
                Some(Entry::File) if !rest.is_empty() => return Err(Refusal::Failed),
                None if rest.len() >= own => return Err(Refusal::Failed),
                _ => return Ok(way),
            }
        }
    }

    fn target(&self, mut path: Place, target: &[&'static str], links: &mut usize) -> Result<Place, Refusal> {
        for name in target {
            if *name != ".." {
                path.push(name);
            } else if path.is_empty() {
                // No name in the model leads back from above the top.
                return Err(Refusal::Denied);
            } else {
                path = self.way(path, true, links)?.pop().unwrap();
                (self.entries.get(&path) == Some(&Entry::Folder)).then(|| path.pop()).ok_or(Refusal::Failed)?;
            }
        }
        Ok(path)
    }

    fn is_inside(&self, path: &[&str]) -> bool {
        self.allowed.iter().any(|dir| path.starts_with(dir))
    }

    fn is_denied(&self, path: &[&str]) -> bool {
        self.deny.iter().any(|glob| glob.covers(path))
    }

    fn is_protected(&self, path: &[&str]) -> bool {
        self.protect.iter().any(|glob| glob.covers(path))
    }

    fn is_read_only(&self, path: &[&str]) -> bool {
        self.marks.iter().rfind(|(dir, _)| path.starts_with(dir)).is_some_and(|(_, writable)| !writable)
    }
}

/// A path that climbs above the top comes back empty, which is outside too.
pub fn collapsed(path: &[&'static str]) -> Place {
    let step = |mut place: Place, name: &&'static str| {
        if *name == ".." {
            place.pop()?;
        } else {
            place.push(name);
        }
        Some(place)
    };
    path.iter().try_fold(Vec::new(), step).unwrap_or_default()
}
