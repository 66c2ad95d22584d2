//! The kinds of files that have parts, each known by how the names end. A sidecar that the main file works without,
//! such as a photo's `.xmp`, is no part.

pub struct Set {
    pub what: &'static str,
    pub mains: &'static [&'static str],
    pub parts: &'static [&'static str],
    pub numbered: &'static [Numbered],
    /// Parts that are made again if they are missing.
    pub spares: &'static [&'static str],
    /// The main file holds its parts' names, so they keep them when it is renamed.
    pub names_its_parts: bool,
    pub may_be_deleted_apart: bool,
    /// For a database, which may have any name: what its first 16 bytes hold.
    pub start: &'static [u8],
}

/// Endings such as `.z01`, `.z02`.
pub struct Numbered {
    before: &'static str,
    digits: usize,
    after: &'static str,
    pub first: u32,
}

const fn set(what: &'static str, mains: &'static [&'static str], parts: &'static [&'static str]) -> Set {
    Set {
        what,
        mains,
        parts,
        numbered: &[],
        spares: &[],
        names_its_parts: false,
        may_be_deleted_apart: false,
        start: b"",
    }
}

const fn numbered(before: &'static str, digits: usize, after: &'static str, first: u32) -> Numbered {
    Numbered { before, digits, after, first }
}

const VOLUMES: &str = "the volumes of one archive";
const LOG: &str = "a database and the log that holds its latest rows";

pub const SETS: &[Set] = &[
    Set { spares: &["-shm"], start: b"SQLite format 3", ..set(LOG, &[""], &["-wal", "-journal"]) },
    Set { start: b"DUCK", ..set(LOG, &[""], &[".wal"]) },
    Set { names_its_parts: true, ..set(LOG, &[".mdf"], &["_log.ldf", ".ldf"]) },
    set("a shapefile", &[".shp"], &[".shx", ".dbf", ".prj", ".cpg"]),
    set("a table and its memo fields", &[".dbf"], &[".dbt", ".fpt"]),
    set("a table and its index", &[".myd"], &[".myi", ".frm"]),
    set("subtitles and their index", &[".idx"], &[".sub"]),
    Set { numbered: &[numbered(".z", 2, "", 1)], ..set(VOLUMES, &[".zip"], &[]) },
    Set { numbered: &[numbered(".r", 2, "", 0)], ..set(VOLUMES, &[".rar"], &[]) },
    Set { numbered: &[numbered(".part", 1, ".rar", 2)], ..set(VOLUMES, &[".part1.rar"], &[]) },
    Set { numbered: &[numbered(".part", 2, ".rar", 2)], ..set(VOLUMES, &[".part01.rar"], &[]) },
    Set { numbered: &[numbered(".7z.", 3, "", 2)], ..set(VOLUMES, &[".7z.001"], &[]) },
    Set { numbered: &[numbered(".zip.", 3, "", 2)], ..set(VOLUMES, &[".zip.001"], &[]) },
    Set { names_its_parts: true, ..set("a disc image", &[".cue"], &[".bin"]) },
    Set { names_its_parts: true, ..set("a model and its data", &[".gltf"], &[".bin"]) },
    Set {
        numbered: &[numbered("-s", 3, ".vmdk", 1), numbered("-f", 3, ".vmdk", 1)],
        names_its_parts: true,
        ..set("a virtual disk", &[".vmdk"], &["-flat.vmdk", "-delta.vmdk"])
    },
    // Report generators write these too, and deleting their output is routine.
    Set {
        names_its_parts: true,
        may_be_deleted_apart: true,
        ..set("a saved web page and its pictures", &[".html", ".htm"], &["_files"])
    },
];

impl Set {
    pub fn stem_of_main<'a>(&self, name: &'a str) -> Option<&'a str> {
        self.mains.iter().find_map(|ending| without(name, ending))
    }

    /// What comes before the ending, for each way in which the name could be one of this set.
    pub fn stems_of<'a>(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let fixed = self.mains.iter().chain(self.parts).filter_map(move |ending| without(name, ending));
        fixed.chain(self.numbered.iter().filter_map(move |ending| ending.stem_of(name)))
    }
}

impl Numbered {
    pub fn with(&self, number: u32) -> String {
        format!("{}{number:0digits$}{}", self.before, self.after, digits = self.digits)
    }

    fn stem_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let numbered = without(name, self.after)?;
        let bare = numbered.trim_end_matches(|c: char| c.is_ascii_digit());
        without(bare, self.before).filter(|_| numbered.len() - bare.len() >= self.digits)
    }
}

/// SQLite can leave an empty journal behind. An empty `-wal`, though, means that the database is in use.
pub fn is_idle_when_empty(part: &str) -> bool {
    part.ends_with("-journal")
}

pub fn has_database_ending(name: &str) -> bool {
    [".db", ".db3", ".sqlite", ".sqlite3", ".duckdb"].iter().any(|ending| without(name, ending).is_some())
}

fn without<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    (!stem.is_empty() && end.eq_ignore_ascii_case(ending)).then_some(stem)
}
