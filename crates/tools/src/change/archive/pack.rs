//! The `pack` step.

use std::{
    collections::HashSet,
    io::{self, BufWriter, Cursor, Read, Seek, Write},
    path::{Path, PathBuf},
};

use batas_boundary::{Error as BoundaryError, Kind, ReadFile, printable};
use batas_documents::{
    PackFormat, Packer,
    limits::{ARCHIVE_MEMBERS, UNPACKED_BYTES},
};

use super::{content_of, no_room, scratch_for, skipped};
use crate::{
    Control, Error, Result,
    change::Planner,
    plan::{Content, Plan, Step, survey},
    when::local_zone,
};

pub fn plan_pack(planner: &Planner, paths: &[&str], destination: &str) -> Result<Plan> {
    let target = planner.view.entry_target(destination)?;
    let format = PackFormat::named(target.name())
        .ok_or_else(|| Error::refused("The `destination` of `pack` must end in .zip or .tar.gz."))?;
    if target.meta().is_some() {
        return Err(BoundaryError::Exists(target.shown()).into());
    }
    let (members, size) = find_members(planner, paths)?;
    let content = match scratch_for(planner.cx, size)? {
        Some(scratch) => {
            let written = pack(planner, &members, Packer::new(format, local_zone(), BufWriter::new(scratch)))?;
            content_of(planner.cx, written.into_inner().map_err(|error| no_room(error.into_error()))?)?
        }
        None => Content::of(
            pack(planner, &members, Packer::new(format, local_zone(), Cursor::new(Vec::new())))?.into_inner(),
        ),
    };
    let tops = members.iter().filter(|(name, _)| name.iter().count() == 1);
    let sources = tops.map(|(_, top)| top.place().clone()).collect();
    planner.with_parents(&target, [Step { sources, ..Step::new_file(target.location(), content) }])
}

/// Each file and folder with its name in the archive, and the size of all. The limits are those of reading an archive.
fn find_members(planner: &Planner, paths: &[&str]) -> Result<(Vec<(PathBuf, Step)>, u64)> {
    let (mut members, mut names, mut size, mut links) = (Vec::new(), HashSet::new(), 0_u64, Vec::new());
    for path in paths {
        let top = planner.view.original(path)?;
        if !names.insert(top.name().to_owned()) {
            let name = printable(top.name());
            return Err(Error::refused(format!("Two of the paths are named {name}. Pack a folder that holds both.")));
        }
        let depth = top.location().path().iter().count();
        for entry in survey(&planner.places(), &top, planner.cx.control, &|_| true)? {
            if entry.kind == Kind::Link {
                links.push(entry.place().path().iter().skip(depth - 1).collect());
                continue;
            }
            size = size.saturating_add(entry.old_content().map_or(0, |content| content.size));
            members.push((entry.place().path().iter().skip(depth - 1).collect(), entry));
        }
        if members.len() > ARCHIVE_MEMBERS || size > UNPACKED_BYTES {
            let limits = format!("{ARCHIVE_MEMBERS} members and {} GiB", UNPACKED_BYTES >> 30);
            return Err(Error::refused(format!("An archive can take up to {limits}. Pack it in parts.")));
        }
    }
    if !links.is_empty() {
        planner.notice(skipped(&links));
    }
    Ok((members, size))
}

fn pack<W: Write + Seek>(planner: &Planner, members: &[(PathBuf, Step)], mut packer: Packer<W>) -> Result<W> {
    let control = planner.cx.control;
    for (name, entry) in members {
        control.advance(1)?;
        let original = planner.view.original_at(entry.place())?;
        let added = if entry.kind == Kind::Directory {
            let meta = original.existing()?;
            packer.add_folder(name, meta.mode, meta.modified)
        } else {
            add_file(&mut packer, name, &original.open_file()?, control)
        };
        control.check()?;
        added.map_err(|cause| Error::refused(format!("Cannot pack {}: {cause}.", original.shown())))?;
    }
    packer.finish().map_err(no_room)
}

fn add_file<W: Write + Seek>(
    packer: &mut Packer<W>,
    name: &Path,
    file: &ReadFile,
    control: &Control,
) -> io::Result<()> {
    let meta = file.meta();
    packer.add_file(name, meta.mode, meta.modified, meta.size, Watched { file, control })
}

/// Reports progress through a large file, and stops when the call is cancelled.
struct Watched<'a> {
    file: &'a ReadFile,
    control: &'a Control,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.control.advance(1).map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}
