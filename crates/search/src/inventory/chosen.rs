//! All the files that `find_files` would give, for a step that is about to change them.

use std::{ffi::OsStr, ops::ControlFlow, path::PathBuf};

use batas_boundary::{Dir, printable_path};
use jiff::Timestamp;

use super::{
    FindFilesArgs,
    query::{Files, Query},
    row::Row,
};
use crate::{
    Context, Error, Result, counted,
    key::Key,
    skipped::{Skip, Skipped},
    walk::{Entry, Event, Visitor},
};

/// How the names of folders end that a person sees as one thing, and that break if files are taken out.
const WHOLE_THINGS: &str = ".git .hg .svn .jj .bzr .app .appex .framework .xcframework .bundle .plugin .kext .pkg .dsym \
    .xcodeproj .xcworkspace .xcassets .photoslibrary .aplibrary .musiclibrary .tvlibrary .imovielibrary .fcpbundle \
    .lrdata .lrlibrary .cocatalog .logicx .band .pages .numbers .key .rtfd .scriv .textbundle .sparsebundle .vmwarevm \
    .pvm .utm .gdb .zarr";

pub struct ChosenFile {
    /// From the folder that was searched.
    pub path: PathBuf,
    pub modified: Timestamp,
}

/// In order of name, with notices on what was left out. It refuses past `most` files.
pub fn choose_files(
    cx: &Context,
    top: &Dir,
    args: &FindFilesArgs,
    most: usize,
) -> Result<(Vec<ChosenFile>, Vec<String>)> {
    let query = Query::new(cx, std::slice::from_ref(top), args, Timestamp::now().as_second())?;
    let (mut files, mut ignored, mut whole, mut skipped) = (Vec::new(), (0, None), (0, None), Skipped::default());
    let count = |(count, first): &mut (u64, Option<Key>), key| {
        *count += 1;
        first.get_or_insert(key);
    };
    query.walk.run(&Key::default(), &Chooser { files: Files(&query), top }, |key, event| {
        match event {
            Event::Found(Some(row)) => files.push(ChosenFile {
                path: key.path(),
                modified: Timestamp::from_microsecond(row.modified).unwrap_or_default(),
            }),
            Event::Found(None) => count(&mut whole, key),
            Event::Skipped(Skip::IgnoredMatch) => count(&mut ignored, key),
            Event::Skipped(Skip::Ignored) => {}
            Event::Skipped(reason) => skipped.add(reason, key),
        }
        if files.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    cx.control.check()?;
    if files.len() > most {
        return Err(Error::refused(format!("More than {most} files match. Narrow `path` or `pattern`.")));
    }
    let shown = |key: Key| printable_path(&key.path_under(top.shown()));
    let mut notices = Vec::new();
    if files.is_empty() {
        notices.extend(["No file matches.".to_owned()].into_iter().chain(query.advice()));
    }
    if let (count, Some(first)) = ignored {
        let (count, first) = (counted(count, "matching file", "matching files"), shown(first));
        notices.push(format!("Ignore files hid {count}, such as {first}. gitignore: false takes those too."));
    }
    notices.extend(query.ignored_match.doubt(&skipped));
    if let (count, Some(first)) = whole {
        let (count, first) = (counted(count, "folder that is", "folders that are"), shown(first));
        notices.push(format!("Did not enter {count} one thing, such as {first}. Give one as `path` to look inside."));
    }
    notices.extend(skipped.tell(crate::Reply::default(), true).notices);
    Ok((files, notices))
}

struct Chooser<'a> {
    files: Files<'a>,
    top: &'a Dir,
}

impl Chooser<'_> {
    fn is_one_thing(&self, folder: &Entry) -> bool {
        let name = folder.name.to_string_lossy().to_lowercase();
        let is_of_page = |stem: &str| {
            [".html", ".htm"]
                .iter()
                .any(|ending| self.top.meta_of(OsStr::new(&format!("{stem}{ending}")).as_ref()).is_ok())
        };
        let page_stem = str::from_utf8(folder.relative).ok().and_then(|path| path.strip_suffix("_files"));
        WHOLE_THINGS.split(' ').any(|ending| name.ends_with(ending)) || page_stem.is_some_and(is_of_page)
    }
}

impl Visitor for Chooser<'_> {
    /// `None` for a folder that is one thing.
    type Found = Option<Row>;
    type Scratch = ();

    /// No cursor could go on from a part of them.
    const HEEDS_DEADLINE: bool = false;

    fn excludes(&self, entry: &Entry) -> bool {
        self.files.excludes(entry)
    }

    fn sees_ignored(&self, entry: &Entry) -> bool {
        self.files.sees_ignored(entry)
    }

    fn enters(&self, folder: &Entry) -> bool {
        !self.is_one_thing(folder)
    }

    fn visit(&self, entry: &Entry, scratch: &mut ()) -> Result<Option<Event<Option<Row>>>> {
        // The `.git` of a worktree or a submodule is a file.
        if entry.name == ".git" || (entry.is_folder() && self.is_one_thing(entry)) {
            return Ok((entry.name != ".git" && !entry.is_ignored).then_some(Event::Found(None)));
        }
        Ok(self.files.visit(entry, scratch)?.map(|event| match event {
            Event::Found(row) => Event::Found(Some(row)),
            Event::Skipped(reason) => Event::Skipped(reason),
        }))
    }
}
